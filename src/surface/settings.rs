//! What a profile and a grid contribute to the shape of the tiles. Two surfaces can share tiles only if these are equal.

use super::build::rasterise::column::HEIGHT_TOLERANCE;
use super::geometry::clearance::Clearance;
use crate::backend::STAND_OFF;
use crate::backend::rules::Rules;
use crate::geom::{Frame, f32_error};
use crate::scene::{Build, Profile};

/// A jump may run along this many radii of ground that is too near an edge, as it does beside a slanting shore.
const RUN_UP_RADII: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub frame: Frame,
    pub build: Build,
    pub clearance: Clearance,
    /// A jump clears up to this many cells that cannot be entered. It is `None` if the profile has nothing to jump over.
    pub jump_cells: Option<u32>,
}

impl Settings {
    pub fn new(frame: &Frame, profile: &Profile, rules: &Rules) -> Self {
        let jump_cells = rules.jump.map(|jump| jump.max_cells.min(frame.columns.max(frame.rows) as u32));
        Self {
            frame: *frame,
            build: profile.build,
            clearance: Clearance::new(profile.radius, frame),
            jump_cells,
        }
    }

    /// Returns how far above or below the ground a legal point may be at about this height, in world units. It is more
    /// than 0 even if `max_step` is 0, because a route's legs may be a little off the ground.
    #[inline]
    pub fn leeway(&self, height: f64) -> f64 {
        let size = self.frame.cell_size;
        let rounding = (f32_error(height, size) + 2.0 * self.clearance.rounding) * size;
        self.build.max_step.max(2.0 * STAND_OFF * size) + HEIGHT_TOLERANCE + rounding
    }

    /// Returns the most cells between the two ends of a jump.
    pub fn longest_jump(&self) -> u32 {
        self.jump_cells.map_or(0, |cells| cells + RUN_UP_RADII * (self.clearance.radius.ceil() as u32 + 1))
    }
}
