#!/usr/bin/env bash
# Runs the README's curl and grpcurl calls against the given binary, and compares what they print.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/server.sh
source scripts/server.sh

start_server "${1:?usage: check-readme.sh BINARY}" scenes
export no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"
for tool in curl grpcurl; do
    example=$(sed -n "/^\$ $tool/,/^[\`\$]/p" README.md | sed '$d')
    call=$(sed '/[^\\]$/q' <<<"$example")
    printed=$(bash -c "$(sed "1s/^. //; s/^curl/& --no-progress-meter/; s/127.0.0.1:50051/$address/" <<<"$call")")
    diff <(echo "${example#"$call"$'\n'}") <(echo "$printed")
done
echo "The README's calls print what the README shows."
