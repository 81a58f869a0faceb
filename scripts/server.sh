# shellcheck shell=bash
# Sourced by the other scripts.

# start_server BINARY ARGUMENT...
# Serves on a free loopback port until the script exits. Sets address, server_pid and scratch.
start_server() {
    scratch=$(mktemp -d)
    # The log must exist before it is first read, which may be before the server has started.
    : >"$scratch/server.log"
    FOOTPATH_STORE="$scratch/footpath.db" "$1" serve --listen 127.0.0.1:0 "${@:2}" >"$scratch/server.log" 2>&1 &
    server_pid=$!
    trap 'kill "$server_pid" 2>/dev/null && wait "$server_pid"; rm -rf "$scratch"' EXIT
    for _ in {1..300}; do
        address=$(sed -n 's/^Listening on //p' "$scratch/server.log")
        [[ -z "$address" ]] || return 0
        kill -0 "$server_pid" 2>/dev/null || break
        sleep 0.1
    done
    cat "$scratch/server.log" >&2
    echo "The server did not start." >&2
    return 1
}
