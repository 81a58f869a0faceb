#!/usr/bin/env bash
# Load-tests a release build on loopback with ghz, and fails on any status but OK.
#
# CALLS sets the calls in each run, and ROUNDS how often health and Route are compared. Many short
# runs are steadier than a few long ones on a machine whose speed drifts.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/ghz.sh
source scripts/ghz.sh

calls=${CALLS:-10000}
rounds=${ROUNDS:-31}

# row LABEL REPORT CPU
row() {
    jq -r --arg name "$1" --arg cpu "$3" '
        def ms(share): .latencyDistribution[] | select(.percentage == share) | .latency / 1e4 | round / 100;
        "| \($name) | \(.count) | \(.rps | round) | \(ms(50)) | \(ms(99)) | \($cpu) |"' "$scratch/$2.report"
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

# curl sends one request over and over, and the query string only counts them.
before=$(server_nanoseconds)
curl --no-progress-meter --fail --fail-early --noproxy '*' --parallel --parallel-immediate --parallel-max 64 \
    --json "$(jq -c '.[1]' "$scratch/route.json")" "http://$address/$navigation/Route?[1-$calls]" >/dev/null
echo "| Route as JSON, over HTTP/1.1 | $calls | | | | $(jq -n "($(server_nanoseconds) - $before) / 100 / $calls | round / 10") |"

load beside footpath.v1.SceneService/RebuildGrid rebuild --duration 5s --rps 200 --concurrency 1 &
rebuilder=$!
load during $navigation/Route route --duration 5s --concurrency 64 --connections 4
wait "$rebuilder"
check during
check beside
row "Route during rebuilds" during ""
row "Those rebuilds" beside ""

median=$(printf '%s\n' "${ratios[@]}" | jq -s 'sort | .[length / 2 | floor]')
printf '\nServer CPU of a Route over that of a health check: %s, the median of %s\n' "$median" "${ratios[*]}"
