//! The kinds of level file, and what every reader is given and ends in.

use crate::limits::Limits;
use crate::proto::{self, SceneKind, Selector};

/// The scene that a level is read for.
#[derive(Clone, Copy, Default)]
pub struct SceneSettings {
    pub kind: SceneKind,
    /// `None` leaves it to the file.
    pub cell_size: Option<f64>,
    pub bounds: Option<proto::Rect>,
}

/// What to read of a file.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// As the [`FileLoader`] knows the file.
    pub file: &'a str,
    pub selectors: &'a [Selector],
    pub scene: SceneSettings,
    pub limits: &'a Limits,
}

/// What a reader has to say.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// The rules that it went by.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Diagnostics {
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
    pub diagnostics: Diagnostics,
}
