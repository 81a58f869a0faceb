//! The parts of a glTF 2.0 file that say where its triangles are. Materials give only their names, and the rest is never read.

use gltf::json::{Accessor, Buffer, Index, Mesh, Node, buffer};
use serde::Deserialize;

use crate::error::quoted;
use crate::import::common::parse_error::ParseError;
use crate::import::document::editor_json;
use crate::limits::Limits;

const GLB_MAGIC: &[u8] = b"glTF";
const GLB_HEADER_BYTES: u32 = 12;

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
const QUANTIZATION: &str = "KHR_mesh_quantization";
/// An extension that has one of these words in its name cannot move a triangle.
const HARMLESS_WORDS: [&str; 7] = ["material", "texture", "light", "animation", "technique", "audio", "xmp"];

#[derive(Deserialize)]
struct Asset {
    version: String,
}

#[derive(Deserialize)]
pub struct Material {
    pub name: Option<String>,
}

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<Node>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    asset: Option<Asset>,
    extensions_required: Vec<String>,
    pub scene: usize,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<buffer::View>,
    pub buffers: Vec<Buffer>,
}

pub fn draco_refusal() -> String {
    format!(
        "its meshes are compressed with Draco ({DRACO}), which footpath does not read; export it again without that, as by \
         clearing Data > Compression in Blender's exporter"
    )
}

impl Document {
    /// Parses either form of the file, and returns a GLB's binary chunk too.
    pub fn parse(bytes: &[u8], limits: &Limits) -> Result<(Self, Option<Vec<u8>>), ParseError> {
        if !bytes.starts_with(GLB_MAGIC) {
            return Ok((editor_json::parse::<Self>(bytes, limits)?.checked()?, None));
        }
        let broken = |problem: String| {
            ParseError::new(format!("this is not a whole GLB file of version 2: {problem}"))
        };
        // The crate subtracts the header from the file's stated length without a check.
        if bytes
            .get(8..)
            .and_then(<[u8]>::first_chunk)
            .is_none_or(|&length| u32::from_le_bytes(length) < GLB_HEADER_BYTES)
        {
            return Err(broken("its header is broken".to_owned()));
        }
        let glb = gltf::Glb::from_slice(bytes).map_err(|error| broken(error.to_string()))?;
        let document: Self =
            editor_json::parse(&glb.json, limits).map_err(|error| ParseError::new(error.problem))?;
        Ok((document.checked()?, glb.bin.map(Vec::from)))
    }

    fn checked(self) -> Result<Self, ParseError> {
        match &self.asset {
            Some(Asset { version }) if version.split('.').next() == Some("2") => {}
            Some(Asset { version }) => {
                return Err(ParseError::new(format!(
                    "it is glTF {}; export it as glTF 2.0",
                    quoted(version)
                )));
            }
            None => return Err(ParseError::new("it has no `asset`, so it is no glTF file")),
        }
        let is_known = |name: &str| {
            [INSTANCING, QUANTIZATION].contains(&name)
                || MESHOPT.contains(&name)
                || HARMLESS_WORDS.iter().any(|word| name.contains(word))
        };
        match self.extensions_required.iter().find(|name| !is_known(name)) {
            Some(name) if name == DRACO => Err(ParseError::new(draco_refusal())),
            Some(name) => Err(ParseError::new(format!(
                "it requires the extension {}, which footpath does not read; export it without that",
                quoted(name)
            ))),
            None => Ok(self),
        }
    }
}

/// Returns an item of one of the document's lists. `noun` says what the list holds.
pub fn item<'a, T>(list: &'a [T], index: usize, noun: &str) -> Result<&'a T, String> {
    list.get(index)
        .ok_or_else(|| format!("there is no {noun} {index}; the file has {}, counted from 0", list.len()))
}
