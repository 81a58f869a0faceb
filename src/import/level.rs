//! The kinds of level file, and what every reader is given and ends in.

use std::path::Path;

use super::files::Library;
use super::text::{Misread, decode_leniently};
use super::{cells, ldtk, obj, png, sniff, tiled};
use crate::limits::Limits;
use crate::proto::{self, SceneKind, Selector};

/// The scene that a level is read for.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub kind: SceneKind,
    /// `None` leaves it to the file.
    pub cell_size: Option<f64>,
    pub bounds: Option<proto::Rect>,
}

/// What to read of a file.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// As the [`Library`] knows the file.
    pub file: &'a str,
    pub selectors: &'a [Selector],
    pub target: Target,
    pub limits: &'a Limits,
}

/// What a reader has to say.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    /// The rules that it went by.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Remarks {
    pub fn add_to(self, summary: &mut proto::GridSummary) {
        summary.notes.extend(self.notes);
        summary.warnings.extend(self.warnings);
    }
}

#[derive(Default)]
pub struct Level {
    pub area: proto::WalkArea,
    /// That of its mask.
    pub cell_size: Option<f64>,
    pub remarks: Remarks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelFormat {
    MovingAi,
    Walk,
    Obj,
    Tiled,
    Ldtk,
    Png,
}

impl LevelFormat {
    pub const EXTENSIONS: &str = ".tmx, .tmj, .ldtk, .png, .obj, .map or .walk";

    /// By its name alone. A `.json` file may be a level too.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "map" => Some(Self::MovingAi),
            "walk" => Some(Self::Walk),
            "obj" => Some(Self::Obj),
            "tmx" | "tmj" => Some(Self::Tiled),
            "ldtk" => Some(Self::Ldtk),
            "png" => Some(Self::Png),
            _ => None,
        }
    }

    pub fn of_json(bytes: &[u8]) -> Option<Self> {
        sniff::json(bytes).level_format()
    }

    /// `level` names one of an LDtk project's.
    pub fn read(
        self,
        bytes: &[u8],
        level: &str,
        order: Order,
        library: &mut Library,
    ) -> Result<Level, Misread> {
        let of_cells = |(mask, cell_size): (proto::Mask, f64)| {
            let area = proto::WalkArea { mask: Some(mask), ..Default::default() };
            Level { area, cell_size: Some(cell_size), ..Level::default() }
        };
        match self {
            Self::MovingAi => cells::read_moving_ai(bytes, order.limits).map(of_cells),
            Self::Walk => cells::read_walk(bytes, order.limits).map(of_cells),
            Self::Obj => {
                let meshes = vec![obj::read(&decode_leniently(bytes)?, order.limits)?];
                Ok(Level { area: proto::WalkArea { meshes, ..Default::default() }, ..Level::default() })
            }
            Self::Tiled => tiled::read(bytes, order, library),
            Self::Ldtk => ldtk::Project::parse(bytes, order.limits)?.read_one(level, order, library),
            Self::Png => png::read(bytes, order),
        }
    }
}

impl sniff::Json {
    pub fn level_format(self) -> Option<LevelFormat> {
        match self {
            Self::Tiled => Some(LevelFormat::Tiled),
            Self::Ldtk => Some(LevelFormat::Ldtk),
            Self::Scene | Self::Other => None,
        }
    }
}
