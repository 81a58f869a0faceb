#!/usr/bin/env bash
# Times the same recorded calls in Rust and through each binding. It needs what check-bindings.sh needs.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# shellcheck source=scripts/bindings.sh
source scripts/bindings.sh
export LD_LIBRARY_PATH="$PWD/target/release"
repeats=${REPEATS:-30}

{
    cargo build --locked --release -p footpath-c --lib --example native
    compile_c bindings/c/tests/replay.c -Ltarget/release -lfootpath_c
    compile_csharp bindings/csharp/Tests~/Replay.csproj
    install_game
} >&2
echo "| Caller | MoveAlong, µs | Route, µs | Steer, µs |"
echo "| --- | ---: | ---: | ---: |"
target/release/examples/native "$record" "$repeats"
"$scratch/replay" "$record" "$repeats"
dotnet "$scratch/csharp/Replay.dll" "$record" "$repeats"
node "$scratch/game/test/bench.js" "$record" "$repeats"
printf '\n| Module | kB | Gzipped |\n| --- | ---: | ---: |\n'
largest=0
for module in bindings/js/dist/*.wasm; do
    gzipped=$(gzip -9 <"$module" | wc -c)
    echo "| ${module##*/} | $(($(wc -c <"$module") / 1000)) | $((gzipped / 1000)) |"
    [[ $module == */footpath.wasm ]] || largest=$((gzipped > largest ? gzipped : largest))
done
if ((largest >= 600000)); then
    echo "A module for one kind of scene must be under 600 kB gzipped." >&2
    exit 1
fi
