# shellcheck shell=bash
# Sourced by the load tests. Builds a release, serves the example scenes, and writes requests for ghz.
#
# Needs Linux, curl, jq, and either ghz or Go to build it.

# shellcheck source=scripts/server.sh
source scripts/server.sh

target_dir=$(cargo metadata --format-version 1 --no-deps | jq -r .target_directory)
export PATH="$PATH:$target_dir/tools"
hash ghz 2>/dev/null || GOBIN="$target_dir/tools" go install github.com/bojand/ghz/cmd/ghz@v0.121.0
cargo build --locked --release
footpath="$target_dir/release/footpath"
start_server "$footpath" scenes

# requests NAME FILTER: a thousand requests from a jq filter, in which `spot(n)` is a point on the screen.
requests() {
    jq -n "def spot(n): {x: (n * 7919 % 800), y: (n * 6007 % 600)}; [range(1000) | $2]" >"$scratch/$1.json"
}
requests health '{}'
requests route '{scene: "playground", start: spot(.), goal: spot(. * 31 + 17)}'
requests point '{scene: "playground", point: spot(.)}'
requests rebuild '{scene: "playground", patch: {add: {paint: {rows: [if . % 2 == 0 then "###" else "___" end], column: 40, row: 50}}}}'

# load REPORT METHOD REQUESTS GHZ_FLAG...
load() {
    ghz --insecure --call "$2" --data-file "$scratch/$3.json" --disable-template-data --duration-stop wait \
        --format json --output "$scratch/$1.report" "${@:4}" "$address"
}

# check REPORT [STATUS]: fails on any status but OK and that one. ghz itself exits with 0 whatever they were.
check() {
    if ! jq -e --arg also "${2:-OK}" '.statusCodeDistribution | .OK > 0 and (keys - ["OK", $also] == [])' \
        "$scratch/$1.report" >/dev/null; then
        echo "$1 had calls that failed:" >&2
        jq '{statusCodeDistribution, errorDistribution}' "$scratch/$1.report" >&2
        exit 1
    fi
}

server_nanoseconds() {
    awk '{ total += $1 } END { printf "%.0f", total }' "/proc/$server_pid"/task/*/schedstat
}
