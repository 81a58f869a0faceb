#!/usr/bin/env bash
# Lints and type-checks each example client, runs it against the given binary, and compares what it prints.
#
# Needs Rust, Python, Go, Node, buf, staticcheck and godot3-server.
set -euo pipefail
footpath=$(realpath "${1:?usage: check-examples.sh BINARY}")
cd "$(dirname "$0")/.."
# shellcheck source=scripts/server.sh
source scripts/server.sh
start_server "$footpath" scenes
export FOOTPATH_URL="http://$address" no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"

# prints TEXT COMMAND...
prints() {
    local printed
    printed=$("${@:2}")
    # Godot names itself first.
    diff <(echo "$1") <(grep -v '^Godot Engine\|^ *$' <<<"$printed")
    echo "${*:2} prints what it should."
}

route=$'OUTCOME_COMPLETE\n150, 400\n235, 445\n500, 500'
prints "$route" cargo run --quiet --example route -- "$FOOTPATH_URL"

cd examples/python
python3 -m venv .venv
PATH="$PWD/.venv/bin:$PATH"
pip install --quiet --disable-pip-version-check -r requirements.txt -r requirements-check.txt
python -m grpc_tools.protoc -I ../../proto --python_out=. --mypy_out=quiet:. --grpc_python_out=. --mypy_grpc_out=quiet:. \
    ../../proto/footpath/v1/*.proto
ruff check --quiet --no-cache .
ruff format --check --quiet --no-cache .
mypy --strict --follow-imports=silent --cache-dir="$scratch/mypy" tick.py
prints $'The west squad has packed tightly round 690, 500.\nThe east squad has packed tightly round 100, 450.' python tick.py "$address"

cd ../go
buf generate
diff /dev/null <(gofmt -d main.go)
go vet .
staticcheck .
prints $'with []: OUTCOME_PARTIAL at 105, 35\nwith [gate_open]: OUTCOME_COMPLETE at 145, 35' go run . "$address"

cd ../typescript
npm ci --silent
npm run --silent build
prints 'pool, revision 1
poolside: the ball falls to 600, 435
shade: the ball is moved to 255, 435
winter: the ball is refused: variant: the scene has no variant "winter"; choose from "poolside", "shade"' \
    npm start --silent -- "$FOOTPATH_URL"

cd ..
gdlint godot3 godot4
prints "$route" env HOME="$scratch" timeout 60 godot3-server --script godot3/route.gd
if [[ $(godot --version 2>/dev/null) == 4.* ]]; then
    prints "$route" env HOME="$scratch" timeout 60 godot --headless --script godot4/route.gd
else
    echo "There is no Godot 4 here, so its script was only linted."
fi
