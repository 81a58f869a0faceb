//! Checks that whatever worked with an earlier release still works.
//!
//! Each release has a folder in `tests/releases`, whose README says what is in it. The tests here read every such
//! folder.

#[cfg(feature = "server")]
mod commands;
mod routes;
mod rust_api;

use std::path::PathBuf;

fn release_folders() -> Vec<PathBuf> {
    let entries = std::fs::read_dir("tests/releases").unwrap();
    let folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty(), "tests/releases has no release");
    folders
}
