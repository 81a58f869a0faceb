#!/usr/bin/env bash
# Builds the package into dist. Run it as `npm run build`. It needs Rust with the target wasm32-unknown-unknown.
# FOOTPATH_KINDS may name fewer kinds of scene to build a module for, which saves about two minutes of CPU for each.
set -euo pipefail
cd "$(dirname "$0")"

# build_module NAME: each module has a target folder of its own, so that they build side by side and stay built.
build_module() {
    local target="${CARGO_TARGET_DIR:-../../target}/modules/$1"
    cargo rustc --locked -p footpath-c --target wasm32-unknown-unknown --profile wasm --crate-type cdylib --target-dir "$target"
    # Functions of like names have like code, so that order compresses best. Very large functions compress badly.
    wasm-opt -Oz --one-caller-inline-max-function-size 20 --reorder-functions-by-name --strip-debug --strip-producers \
        "$target/wasm32-unknown-unknown/wasm/footpath_c.wasm" --output "dist/$1.wasm"
}

buf generate
tsc
cp ../../LICENSE-* dist

unset FOOTPATH_ONLY_KIND
build_module footpath &
builds=($!)
for kind in ${FOOTPATH_KINDS:-grid walk_boxes surfaces}; do
    FOOTPATH_ONLY_KIND=$kind build_module "footpath-$kind" &
    builds+=($!)
done
for build in "${builds[@]}"; do
    wait "$build"
done
