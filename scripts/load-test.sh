#!/usr/bin/env bash
# Load-tests a release build on loopback with ghz, and fails on any status but OK.
#
# Needs Linux, jq, and either ghz or Go to build it.
# CALLS sets the calls in each run, and ROUNDS how often health and Route are compared. Many short
# runs are steadier than a few long ones on a machine whose speed drifts.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/server.sh
source scripts/server.sh

calls=${CALLS:-10000}
rounds=${ROUNDS:-31}
target_dir=$(cargo metadata --format-version 1 --no-deps | jq -r .target_directory)
export PATH="$PATH:$target_dir/tools"
hash ghz 2>/dev/null || GOBIN="$target_dir/tools" go install github.com/bojand/ghz/cmd/ghz@v0.121.0
cargo build --locked --release
start_server "$target_dir/release/footpath" scenes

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

# ghz counts failed calls in its rate, and exits with 0 whatever they were.
check() {
    if ! jq -e '.count > 0 and .statusCodeDistribution == {OK: .count}' "$scratch/$1.report" >/dev/null; then
        echo "$1 had calls that failed:" >&2
        jq '{statusCodeDistribution, errorDistribution}' "$scratch/$1.report" >&2
        exit 1
    fi
}

# row LABEL REPORT CPU
row() {
    jq -r --arg name "$1" --arg cpu "$3" '
        def ms(share): .latencyDistribution[] | select(.percentage == share) | .latency / 1e4 | round / 100;
        "| \($name) | \(.count) | \(.rps | round) | \(ms(50)) | \(ms(99)) | \($cpu) |"' "$scratch/$2.report"
}

server_nanoseconds() {
    awk '{ total += $1 } END { printf "%.0f", total }' "/proc/$server_pid"/task/*/schedstat
}

# measure REPORT METHOD REQUESTS: sets cpu to the server's microseconds a call.
measure() {
    local before
    before=$(server_nanoseconds)
    load "$@" --total "$calls" --concurrency 64 --connections 4
    cpu=$(jq -n "($(server_nanoseconds) - $before) / 100 / $calls | round / 10")
    check "$1"
}

navigation=footpath.v1.NavigationService
ratios=()
for ((round = 0; round < rounds; round++)); do
    measure health grpc.health.v1.Health/Check health
    health_cpu=$cpu
    measure route $navigation/Route route
    ratios+=("$(jq -n "$cpu / ([$health_cpu, 0.1] | max) * 100 | round / 100")")
done

echo "| Call | Calls | Calls a second | Median, ms | 99th percentile, ms | Server CPU, µs a call |"
echo "| --- | ---: | ---: | ---: | ---: | ---: |"
row "Health check" health "$health_cpu"
row Route route "$cpu"
measure nearest $navigation/NearestLegal point
row NearestLegal nearest "$cpu"
measure drop $navigation/DropTarget point
row DropTarget drop "$cpu"
measure rebuild footpath.v1.SceneService/RebuildGrid rebuild
row RebuildGrid rebuild "$cpu"

load beside footpath.v1.SceneService/RebuildGrid rebuild --duration 5s --rps 200 --concurrency 1 &
rebuilder=$!
load during $navigation/Route route --duration 5s --concurrency 64 --connections 4
wait "$rebuilder"
check during
check beside
row "Route during rebuilds" during ""
row "Those rebuilds" beside ""

median=$(printf '%s\n' "${ratios[@]}" | jq -s 'sort | .[length / 2 | floor]')
printf '\nServer CPU of a Route over that of a health check: %s, the median of %s (target 1.3)\n' "$median" "${ratios[*]}"
[[ $(jq -n "$median <= 1.3") == true ]]
