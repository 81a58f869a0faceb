//! Stores what a request changes about a cell, besides closing it.

use crate::geom::{Cell, CellBox, Frame};
use crate::scene::Terrain;

/// A mark packs these fields, from the low bits up: the terrain that a flag gave the cell (8 bits), whether
/// one did (1), whether a hard obstacle is on it (1), its visits (6), and the number of its costliest soft
/// obstacle plus one (16).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u32);

impl Mark {
    pub const NONE: Self = Self(0);
    const HAS_TERRAIN: u32 = 1 << 8;
    const HARD: u32 = 1 << 9;
    const VISIT: u32 = 1 << 10;
    const MOST_VISITS: u32 = 63;

    /// Returns the terrain that a conditional shape gave the cell, if one did.
    #[inline]
    pub fn terrain(self) -> Option<Terrain> {
        (self.0 & Self::HAS_TERRAIN != 0).then_some(self.0 as Terrain)
    }

    pub fn with_terrain(self, terrain: Terrain) -> Self {
        Self(self.0 & !0xFF | Self::HAS_TERRAIN | u32::from(terrain))
    }

    /// Whether a hard obstacle is on the cell. This is recorded only for a profile that can jump.
    pub fn is_hard(self) -> bool {
        self.0 & Self::HARD != 0
    }

    pub fn with_hard(self) -> Self {
        Self(self.0 | Self::HARD)
    }

    #[inline]
    pub fn visits(self) -> u32 {
        (self.0 / Self::VISIT) & Self::MOST_VISITS
    }

    /// Sets the count of visits, which stops at 63.
    pub fn with_visits(self, visits: u32) -> Self {
        Self(self.0 & !(Self::MOST_VISITS * Self::VISIT) | (visits.min(Self::MOST_VISITS) * Self::VISIT))
    }

    /// Returns the index, in the world's obstacles, of the costliest soft obstacle on the cell.
    #[inline]
    pub fn soft_obstacle(self) -> Option<usize> {
        (self.0 as usize >> 16).checked_sub(1)
    }

    pub fn with_soft_obstacle(self, number: usize) -> Self {
        debug_assert!(number < usize::from(u16::MAX));
        Self(self.0 & 0xFFFF | (number as u32 + 1) << 16)
    }
}

/// This holds a mark for each cell. They are plain integers, because only those are allocated as untouched
/// zero pages.
#[derive(Default)]
pub struct Marks(Vec<u32>);

impl Marks {
    /// Makes room for a frame's cells. Growing discards the marks, so they must then all be [`Mark::NONE`].
    pub fn fit(&mut self, frame: &Frame) {
        if self.0.len() < frame.cell_count() {
            self.0 = vec![0; frame.cell_count()];
        }
    }

    #[inline]
    pub fn at(&self, index: usize) -> Mark {
        Mark(self.0[index])
    }

    #[inline]
    pub fn change(&mut self, cells: CellBox, frame: &Frame, change: impl Fn(Mark) -> Mark) {
        for row in cells.rows() {
            let marks = &mut self.0[frame.index(Cell::new(cells.low.x, row))..][..cells.columns().len()];
            marks.iter_mut().for_each(|mark| *mark = change(Mark(*mark)).0);
        }
    }
}
