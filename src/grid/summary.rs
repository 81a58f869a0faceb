//! Counts a grid's open cells and islands under one match.

use super::bitmap::Bitmap;
use super::build::islands::Islands;
use super::ground::Ground;
use super::narrow::marks::NarrowPlaces;
use crate::backend::Summary;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// Returns the counts, with the compile's warnings. This reads the whole grid if the match closes any
    /// cell.
    pub fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted> {
        let compiled = &self.grid.open.rows;
        let warnings = self.grid.warnings.clone();
        let now: Option<Bitmap> = self.changes.inflated.map(|inflated| compiled.without(&inflated.rows));
        let walkable_cells = now.as_ref().map_or(self.grid.open_cells, Bitmap::count_ones);
        let islands = match &now {
            Some(now) => self.relabel(now, watchdog)?.count(),
            None => self.grid.islands.count(),
        };
        Ok(Summary { walkable_cells, boxes: 0, islands, warnings, notes: Vec::new() })
    }

    /// Labels the islands of the whole grid under this match. `open` must hold the cells that it leaves open.
    pub fn relabel(&self, open: &Bitmap, watchdog: &mut Watchdog) -> Result<Islands, Interrupted> {
        let lattice = self.lattice();
        let spots = match self.grid.narrow_places {
            Some(_) => NarrowPlaces::find(&lattice, self.frame, watchdog)?.1,
            None => Vec::new(),
        };
        Islands::label(open, &lattice, &spots, watchdog)
    }
}
