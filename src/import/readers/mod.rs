//! The readers of level files, one for each format, and the choice between them.
//!
//! [`LevelFormat::of`] chooses the format by a file's extension, and [`LevelFormat::read`] calls its reader.
//! `text_grid` makes a walk area directly, and `obj` and `gltf` sort triangles into meshes. `tiled`, `ldtk` and `png`
//! read files that hold art too, so they draw what the selectors choose on a
//! [`Canvas`](super::common::canvas::Canvas).

pub mod gltf;
pub mod ldtk;
pub mod obj;
pub mod png;
mod text_grid;
pub mod tiled;

use std::path::Path;

use super::common::files::FileLoader;
use super::common::level::{Level, ReadOptions};
use super::common::parse_error::ParseError;
use super::common::text::decode_lossy;
use crate::proto;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelFormat {
    MovingAi,
    Walk,
    Obj,
    Gltf,
    Tiled,
    Ldtk,
    Png,
}

impl LevelFormat {
    pub const EXTENSIONS: &str = ".tmx, .tmj, .ldtk, .png, .glb, .gltf, .obj, .map or .walk";

    /// Tells the format by the file's extension. A `.json` file gives `None`, though its contents may be a level.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "map" => Some(Self::MovingAi),
            "walk" => Some(Self::Walk),
            "obj" => Some(Self::Obj),
            "gltf" | "glb" => Some(Self::Gltf),
            "tmx" | "tmj" => Some(Self::Tiled),
            "ldtk" => Some(Self::Ldtk),
            "png" => Some(Self::Png),
            _ => None,
        }
    }

    /// Returns the end of a message about a file that is no level: what to use instead, if its extension is a known one.
    pub fn advice_for(path: &Path) -> &'static str {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str().unwrap_or_default() {
            "fbx" | "dae" | "3ds" | "stl" | "ply" | "usd" | "usda" | "usdc" | "usdz" | "max" | "ma"
            | "mb" => "; export the level as glTF, or convert it with Blender",
            "blend" => "; in Blender, use File > Export > glTF 2.0",
            "tscn" | "scn" | "tres" => {
                "; in Godot, use Scene > Export As > glTF 2.0 Scene, or save a 2D level as a PNG mask"
            }
            "unity" | "prefab" => "; in Unity, export the level as glTF, as with the glTFast package",
            "umap" | "uasset" => "; in Unreal, use File > Export All, and choose glTF",
            "jpg" | "jpeg" | "bmp" | "gif" | "tga" | "webp" | "psd" | "ase" | "aseprite" => {
                "; save the mask as a PNG"
            }
            "tsx" | "tsj" | "tx" | "tj" | "world" | "tiled-project" => {
                "; this is a part of a Tiled project, so name one of its maps"
            }
            "ldtkl" => "; this is one level of an LDtk project, so name its .ldtk file",
            "ogmo" | "oel" | "yy" | "csv" => "; save the level as a Tiled map, or its walls as a PNG mask",
            _ => "",
        }
    }

    pub fn is_3d(self) -> bool {
        matches!(self, Self::Obj | Self::Gltf)
    }

    /// Reads a file of this format. `level` names a level of an LDtk project, and is empty if there is only one.
    pub fn read(
        self,
        bytes: &[u8],
        level: &str,
        options: ReadOptions,
        loader: &mut FileLoader,
    ) -> Result<Level, ParseError> {
        let of_cells = |(mask, cell_size): (proto::Mask, f64)| {
            let area = proto::WalkArea { mask: Some(mask), ..Default::default() };
            Level { area, cell_size: Some(cell_size), ..Level::default() }
        };
        match self {
            Self::MovingAi => text_grid::read_moving_ai(bytes, options.limits).map(of_cells),
            Self::Walk => text_grid::read_walk(bytes, options.limits).map(of_cells),
            Self::Obj => obj::read(&decode_lossy(bytes), options),
            Self::Gltf => gltf::read(bytes, options, loader),
            Self::Tiled => tiled::read(bytes, options, loader),
            Self::Ldtk => ldtk::Project::parse(bytes, options.limits)?.read_one(level, options, loader),
            Self::Png => png::read(bytes, options),
        }
    }
}
