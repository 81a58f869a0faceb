#!/usr/bin/env bash
# Builds, lints and tests the C, C# and JavaScript bindings and their examples. Run `cargo test` first, which records the answers
# that each must give.
#
# Needs Rust with the target wasm32-unknown-unknown, a C compiler, clang-tidy, valgrind, the .NET 8 SDK, Node and Chromium.
set -euo pipefail
footpath=$(realpath "${1:?usage: check-bindings.sh BINARY}")
cd "$(dirname "$0")/.."
# shellcheck source=scripts/server.sh
source scripts/server.sh
# shellcheck source=scripts/bindings.sh
source scripts/bindings.sh
start_server "$footpath" scenes
export LD_LIBRARY_PATH="$PWD/target/debug" no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"

cargo build --locked -p footpath-c --lib --tests
cargo test --locked -p footpath-c --lib
# The engine works in 64-bit floats. Only rstar has a 32-bit logarithm, by which it shapes its trees.
if nm --dynamic --undefined-only target/debug/libfootpath_c.so | grep -E ' (a?(sin|cos|tan)h?|atan2|sincos|hypot|exp2?|log(2|10)?|cbrt)(@|$)'; then
    echo "The engine must take these from the libm crate, since the system's differ between platforms." >&2
    exit 1
fi

clang-tidy --quiet --checks=-clang-analyzer-security.insecureAPI.* bindings/c/tests/*.c examples/c/*.c -- "${c_flags[@]}"
compile_c bindings/c/tests/replay.c -Ltarget/debug -lfootpath_c
compile_c bindings/c/tests/misuse.c -Ltarget/debug -lfootpath_c -pthread
compile_c examples/c/walk.c target/debug/libfootpath_c.a -lm
"$scratch/replay" "$record"
valgrind=(valgrind --quiet --error-exitcode=1 --leak-check=full "--show-leak-kinds=definite,indirect" "--errors-for-leak-kinds=definite,indirect")
"${valgrind[@]}" "$scratch/misuse"
"${valgrind[@]}" "$scratch/walk" | grep -x 'The walk took 17 frames.'

compile_csharp bindings/csharp/Tests~/Replay.csproj
compile_csharp examples/csharp/Follow.csproj
dotnet "$scratch/csharp/Replay.dll" "$record"
dotnet "$scratch/csharp/Follow.dll" "http://$address" 2 | {
    read -r before
    curl --no-progress-meter --fail --output /dev/null "http://$address/footpath.v1.SceneService/RebuildGrid" \
        --json '{"scene": "playground", "patch": {"add": {"blocked": [{"rect": {"x": 300, "y": 450, "width": 20, "height": 90}}]}}}'
    read -r after
    grep -x '.*"x":350.0,.*"revision":1.*"x":299.9,.*"revision":2.*' <<<"$before $after"
}

cargo clippy --locked -p footpath-c --target wasm32-unknown-unknown -- -D warnings
# The modules for the other kinds differ only in a constant, and each takes minutes to build.
export FOOTPATH_KINDS="${FOOTPATH_KINDS:-grid}"
install_game
(cd "$scratch/game" && npx esbuild test/replay.js --bundle --format=esm --outdir=public --log-level=warning)
FOOTPATH_BINARY="$footpath" node --test "$scratch/game/test/package.test.js"
