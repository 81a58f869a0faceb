#!/usr/bin/env bash
# Overloads a release build on loopback with ghz, and then runs it for a long time with rebuilds.
#
# It fails on any status but OK and RESOURCE_EXHAUSTED, on memory that keeps growing, and on a small route's
# median of a millisecond or more. OVERLOAD and SOAK set the seconds of the two runs.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/ghz.sh
source scripts/ghz.sh

route=footpath.v1.NavigationService/Route
rebuild=footpath.v1.SceneService/RebuildGrid

# Random terrain costs leave no shortcut to a search. SIDE sets how long one across the map takes.
side=${SIDE:-470}
awk -v side="$side" 'BEGIN {
    print "cell_size = 1\nprofiles.default.terrain_costs.mud = 5\n[variants.default.mask]\nlegend.m = \"mud\"\nrows = ["
    for (y = 0; y < side; y++) { row = ""; for (x = 0; x < side; x++) row = row (rand() < 0.5 ? "m" : "."); print "\"" row "\"," }
    print "]"
}' >"$scratch/swamp.toml"
"$footpath" push --server "$address" "$scratch/swamp.toml" >/dev/null
requests long "{scene: \"swamp\", start: {x: (. % 9), y: 0}, goal: {x: ($side - 1), y: ($side - 1 - . % 7)}}"
requests repaint '{scene: "swamp", patch: {add: {paint: {rows: [if . % 2 == 0 then "###" else "___" end], column: 40, row: 50}}}}'

# row LABEL REPORT
row() {
    check "$2" ResourceExhausted
    jq -r --arg name "$1" '
        def ms(status; share): [.details[] | select(.status == status) | .latency] | sort
            | if length == 0 then "" else .[length * share | floor] / 1e4 | round / 100 end;
        "| \($name) | \(.rps | round) | \(.statusCodeDistribution.OK) | \(ms("OK"; 0.5)) | \(ms("OK"; 0.99))"
            + " | \(.statusCodeDistribution.ResourceExhausted // 0) | \(ms("ResourceExhausted"; 0.5)) |"' "$scratch/$2.report"
}

# together NAME SECONDS: waits for the loads that were started, and notes the server's memory meanwhile.
together() {
    for ((second = 0; second < $2; second++)); do
        sleep 1
        awk '/VmRSS/ { print $2 / 1024 }' "/proc/$server_pid/status"
    done | jq -s --arg name "$1" '{$name, fifths: [range(5) as $n | .[length * $n / 5 | floor:length * ($n + 1) / 5 | floor] | max * 10 | round / 10]}' >>"$scratch/memory.json"
    wait "${loads[@]}"
    loads=()
}

loads=()
# start REPORT METHOD REQUESTS SECONDS RATE: calls at a steady rate, whether or not earlier calls are answered.
start() {
    load "$1" "$2" "$3" --duration "$4s" --rps "$5" --async --concurrency 4 --connections 4 &
    loads+=($!)
}

echo "| Calls | Sent a second | OK | Median, ms | 99th percentile, ms | Refused | Median refusal, ms |"
echo "| --- | ---: | ---: | ---: | ---: | ---: | ---: |"
load alone $route long --total 200 --concurrency 1
row "Long searches, one at a time" alone
load capacity $route long --duration 10s --concurrency 16 --connections 4
row "Long searches, 16 at a time" capacity
capacity=$(jq '.rps | round' "$scratch/capacity.report")
load quiet $route route --duration 5s --rps 200 --concurrency 1
row "Small routes alone" quiet

seconds=${OVERLOAD:-60}
start overload $route long "$seconds" $((capacity * 2))
start beside $route route "$seconds" 200
together Overload "$seconds"
row "Overload: long searches at twice that rate" overload
row "Overload: small routes beside them" beside

seconds=${SOAK:-600}
start soak_long $route long "$seconds" $((capacity / 3))
start soak_small $route route "$seconds" 1000
start soak_rebuild $rebuild rebuild "$seconds" 20
start soak_repaint $rebuild repaint "$seconds" 5
together "Long run" "$seconds"
row "Long run: long searches" soak_long
row "Long run: small routes" soak_small
row "Long run: rebuilds of the small scene" soak_rebuild
row "Long run: rebuilds of the large scene" soak_repaint

echo
jq -r '"\(.name): peak resident MiB in each fifth of the time: \(.fifths | join(", "))"' "$scratch/memory.json"
echo "Memory is flat, within a tenth from the second fifth to the last:"
jq -se 'all(.fifths[4] <= .fifths[1] * 1.1)' "$scratch/memory.json"
echo "A small route's median beside the overload is under a millisecond:"
check beside
jq -e '.latencyDistribution[] | select(.percentage == 50) | .latency < 1e6' "$scratch/beside.report"
