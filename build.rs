//! Generates the messages, their JSON mapping and the gRPC clients from `proto/`, without `protoc`.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use prost::Message;

const PACKAGE: &str = ".footpath.v1";
const FILES: [&str; 3] =
    ["footpath/v1/scene.proto", "footpath/v1/navigation_service.proto", "footpath/v1/scene_service.proto"];

/// Messages that only the server builds, besides those whose name ends in `Response`.
const RESPONSE_PARTS: [&str; 7] =
    ["Answer", "CellWindow", "Failure", "Floors", "GridSummary", "SceneInfo", "WalkBox"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=proto");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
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
