#!/usr/bin/env bash
# Checks that footpath can be installed as the docs say. Run it with the oldest supported Rust first in PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
    echo "$1" >&2
    exit 1
}

rust_version=$(rustc --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
for file in README.md Dockerfile; do
    grep -qF "Rust $rust_version or later" "$file" || fail "$file must say \"Rust $rust_version or later\"."
done

binaries=$(cargo metadata --locked --no-deps --format-version 1 | grep -oF '"kind":["bin"]' | wc -l)
((binaries == 1)) || fail "The workspace has $binaries binaries, but 'cargo install --git' needs footpath to be the only one."

# Checking the packaged copy finds both code that needs a newer Rust and any file that the package leaves out.
export CARGO_TARGET_DIR="$PWD/target/oldest-rust"
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
rm -rf "$CARGO_TARGET_DIR/package"
cargo package --locked --no-verify --allow-dirty
# Without -m the files keep a fixed date, and cargo would take an earlier run's result for them.
tar -xmzf "$CARGO_TARGET_DIR"/package/footpath-*.crate -C "$unpacked" --strip-components 1
CARGO_PROFILE_DEV_DEBUG=false cargo check --locked --manifest-path "$unpacked/Cargo.toml"
