//! What every reader of a level file is given, and what it returns.

use crate::limits::Limits;
use crate::proto::{self, SceneKind, Selector};

/// The settings of the scene that a level is read for, which decide how the level is drawn.
#[derive(Clone, Copy, Default)]
pub struct SceneSettings {
    pub kind: SceneKind,
    pub up: proto::UpAxis,
    /// With `None`, the cells have the size that suits the file.
    pub cell_size: Option<f64>,
    pub bounds: Option<proto::Rect>,
}

/// The options tell a reader which parts of a file to read, and for what scene.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// The file has this name in the [`FileLoader`](super::files::FileLoader).
    pub file: &'a str,
    pub selectors: &'a [Selector],
    pub scene: SceneSettings,
    pub limits: &'a Limits,
}

/// A reader's notes and warnings, which end up in the summary of the variant.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// The notes say which conventions the reader went by.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Diagnostics {
    pub fn add_to(self, summary: &mut proto::GridSummary) {
        summary.notes.extend(self.notes.iter().map(|note| format!("read {note}")));
        summary.warnings.extend(self.warnings);
    }
}

/// The contents of a level file.
#[derive(Default)]
pub struct Level {
    pub area: proto::WalkArea,
    /// This is the cell size of the area's mask, in world units. It is `None` if there is no mask.
    pub cell_size: Option<f64>,
    pub diagnostics: Diagnostics,
}
