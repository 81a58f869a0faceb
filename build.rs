//! Writes the table of the inspector's files that `src/server/inspector.rs` includes.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// The inspector's files are served if they have one of these extensions. The others are for type checking.
const CONTENT_TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".svg", "image/svg+xml"),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    if !cfg!(feature = "server") {
        return Ok(());
    }
    println!("cargo:rerun-if-changed=inspector");
    let mut rows = Vec::new();
    for entry in fs::read_dir("inspector")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // Editors and macOS leave hidden files beside the real ones.
        if !name.starts_with('.')
            && let Some((_, content_type)) =
                CONTENT_TYPES.iter().find(|(extension, _)| name.ends_with(extension))
        {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/inspector/", {name:?})"#);
            rows.push(format!("({name:?}, {content_type:?}, include_str!({path})),\n"));
        }
    }
    // A folder's order differs between machines, and the binary should not.
    rows.sort();
    let table = PathBuf::from(env::var("OUT_DIR")?).join("inspector_files.rs");
    Ok(fs::write(table, format!("&[\n{}]", rows.concat()))?)
}
