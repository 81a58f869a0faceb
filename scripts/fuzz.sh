#!/usr/bin/env bash
# Runs fuzz targets side by side, each for FUZZ_SECONDS (600), starting from the tests' own level files.
# Usage: scripts/fuzz.sh [TARGET...]. It needs a C++ compiler. Findings and logs are left in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=("$@")
((${#targets[@]})) || targets=(tmx tmj ldtk png obj gltf cells)
host=$(rustc -vV | sed -n 's/^host: //p')
coverage=(level=4 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="--cfg fuzzing -Coverflow-checks -Cdebug-assertions -Copt-level=1 -Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --release -p footpath-fuzz --examples --target "$host" --target-dir target/fuzz

runs=()
for target in "${targets[@]}"; do
    mkdir -p "target/fuzz/corpus/$target"
    "target/fuzz/$host/release/examples/$target" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=20 -max_len=8192 \
        -artifact_prefix="target/fuzz/$target-" "target/fuzz/corpus/$target" tests/fixtures/levels fuzz/seeds \
        >"target/fuzz/$target.log" 2>&1 &
    runs+=($!)
done
status=0
for index in "${!runs[@]}"; do
    wait "${runs[index]}" || status=1
    printf '%s: %s\n' "${targets[index]}" "$(tail -n 1 "target/fuzz/${targets[index]}.log")"
done
exit "$status"
