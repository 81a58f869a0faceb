#!/usr/bin/env bash
# Builds the package into dist. Run it as `npm run build`. It needs Rust with the target wasm32-unknown-unknown.
set -euo pipefail
cd "$(dirname "$0")"

cargo rustc --locked -p footpath-c --target wasm32-unknown-unknown --profile wasm --crate-type cdylib
buf generate
tsc
cp "${CARGO_TARGET_DIR:-../../target}/wasm32-unknown-unknown/wasm/footpath_c.wasm" dist/footpath.wasm
cp ../../LICENSE-* dist
