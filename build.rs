//! Generates the messages, their JSON mapping and the gRPC clients from `proto/`, without `protoc`, and lists
//! the files of the inspector.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use prost::Message;

const PACKAGE: &str = ".footpath.v1";
const FILES: [&str; 4] = [
    "footpath/v1/actor.proto",
    "footpath/v1/scene.proto",
    "footpath/v1/navigation_service.proto",
    "footpath/v1/scene_service.proto",
];

/// Messages that only the server builds, besides those whose name ends in `Response`.
const RESPONSE_PARTS: [&str; 14] = [
    "ActorEvent",
    "ActorQuestion",
    "AgentStep",
    "Answer",
    "Blocker",
    "CellWindow",
    "CostField",
    "Failure",
    "FileInfo",
    "Floors",
    "GridSummary",
    "Probe",
    "SceneInfo",
    "WalkBox",
];

/// The inspector's files are served if they have one of these extensions. The others are for type checking.
const CONTENT_TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".svg", "image/svg+xml"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    if cfg!(feature = "server") {
        list_inspector_files(&out_dir)?;
    }
    generate_messages(&out_dir)
}

/// Writes the table that `src/server/inspector.rs` includes.
fn list_inspector_files(out_dir: &Path) -> Result<(), Box<dyn Error>> {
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
    Ok(fs::write(out_dir.join("inspector_files.rs"), format!("&[\n{}]", rows.concat()))?)
}

fn generate_messages(out_dir: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=proto");
    let descriptors = protox::compile(FILES, ["proto"])?;
    let encoded = descriptors.encode_to_vec();
    fs::write(out_dir.join("descriptors.bin"), &encoded)?;

    let mut config = prost_build::Config::new();
    // Sorted maps keep encodings, and the order in which faults are found, the same on every run.
    config.btree_map(["."]);
    config.enum_attribute(".", "#[non_exhaustive]");
    let mut enums = Vec::new();
    for file in &descriptors.file {
        enums.extend(file.enum_type.iter().map(|item| item.name().to_owned()));
        for name in file.message_type.iter().map(|message| message.name()) {
            if name.ends_with("Response") || RESPONSE_PARTS.contains(&name) {
                config.message_attribute(format!("{PACKAGE}.{name}"), "#[non_exhaustive]");
            }
        }
    }
    // Only the clients are generated: a public server trait could never gain a method.
    #[cfg(feature = "server")]
    config.service_generator(tonic_prost_build::configure().build_server(false).service_generator());
    config.compile_fds(descriptors)?;

    // pbjson refuses an enum value's short name, so enums get the mapping in `src/proto/enums.rs`.
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .btree_map(["."])
        .emit_fields()
        .exclude(enums.iter().map(|name| format!("{PACKAGE}.{name}")))
        .build(&[PACKAGE])?;
    let mut mappings = String::new();
    for name in &enums {
        writeln!(mappings, "json_enum!({name});")?;
    }
    fs::write(out_dir.join("enums.rs"), mappings)?;
    use_own_numbers(&out_dir.join("footpath.v1.serde.rs"))
}

/// Makes the generated code read numbers with `src/proto/numbers.rs`. pbjson has no option for that.
fn use_own_numbers(generated: &Path) -> Result<(), Box<dyn Error>> {
    const PBJSON_NUMBER: &str = "::pbjson::private::NumberDeserialize";
    let code = fs::read_to_string(generated)?;
    if !code.contains(PBJSON_NUMBER) {
        return Err(format!("pbjson no longer reads numbers with {PBJSON_NUMBER}").into());
    }
    Ok(fs::write(generated, code.replace(PBJSON_NUMBER, "crate::proto::numbers::Number"))?)
}
