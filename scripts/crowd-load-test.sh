#!/usr/bin/env bash
# Sends the ticks of the crowds benchmark's gap to a release build with ghz, and prints how many such matches a core holds.
#
# Needs what that benchmark needs. CALLS sets the number of calls.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/ghz.sh
source scripts/ghz.sh

calls=${CALLS:-4000}
match="$target_dir/tmp/crowd.json"
[[ -f $match ]] || cargo bench -p footpath-benches --features detour --bench crowds -- Gap
jq '{scene}' "$match" | curl --no-progress-meter --fail --noproxy '*' --json @- "http://$address/footpath.v1.SceneService/PutScene" >/dev/null
jq .ticks "$match" >"$scratch/steer.json"

before=$(server_nanoseconds)
load steer footpath.v1.NavigationService/Steer steer --total "$calls" --concurrency 4 --connections 2
check steer
jq -rn "(($(server_nanoseconds) - $before) / 1e3 / $calls) as \$cpu |
    \"A tick takes \(\$cpu | round) µs of the server's CPU, so a core holds \(1e6 / 20 / \$cpu | floor) matches at 20 ticks a second.\""
