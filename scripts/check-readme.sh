#!/usr/bin/env bash
# Runs the README's grpcurl call against the given binary, and compares what it prints.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/server.sh
source scripts/server.sh

start_server "${1:?usage: check-readme.sh BINARY}" scenes
example=$(sed -n '/^\$ grpcurl/,/^```/p' README.md | sed '$d')
call=$(sed '/[^\\]$/q' <<<"$example")
diff <(echo "${example#"$call"$'\n'}") <(bash -c "$(sed "1s/^. //; s/127.0.0.1:50051/$address/" <<<"$call")")
echo "The README's call prints what the README shows."
