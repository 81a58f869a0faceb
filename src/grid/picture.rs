//! Draws a window of a grid's cells, with their terrain and islands.

use std::ops::Range;

use super::ground::Ground;
use crate::backend::picture::{Framing, Picture, Window};
use crate::geom::{Cell, Frame};
use crate::scene::{Area, Layer, Shape, Terrain, WALL};
use crate::watchdog::{Interrupted, Watchdog};

/// A picture of up to this many bits is quick enough to pack and encode on an async thread.
const QUICK_BITS: usize = 512 * 512;

impl Ground<'_> {
    /// Draws the window that `framing` asks for, under this match.
    pub fn draw(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        let window = framing.cells_of(self.frame);
        let bits_per_cell = 1 + 8 * usize::from(framing.has_terrain) + 32 * usize::from(framing.has_islands);
        if window.cell_count() * bits_per_cell > QUICK_BITS {
            watchdog.before_blocking()?;
        }
        let walkable = self.open.rows.packed(window.columns.clone(), window.rows.clone());
        let mut picture = Picture { walkable, ..Picture::default() };
        if framing.has_terrain {
            picture.terrain =
                TerrainWindow::draw(framing.area, self.frame, &window, &self.world.flags, watchdog)?;
        }
        if framing.has_islands {
            picture.islands = self.islands_in(&window, watchdog)?;
        }
        Ok(Picture { window: Some(window), ..picture })
    }

    /// Returns the island of each open cell of the window, row after row. If the match closes any cell, the
    /// whole grid is labelled again.
    fn islands_in(&self, window: &Window, watchdog: &mut Watchdog) -> Result<Vec<u32>, Interrupted> {
        let now = self.changes.inflated.map(|inflated| self.grid.open.rows.without(&inflated.rows));
        let relabelled = now.as_ref().map(|now| self.relabel(now, watchdog)).transpose()?;
        let (open, islands) =
            now.as_ref().zip(relabelled.as_ref()).unwrap_or((&self.grid.open.rows, &self.grid.islands));
        let mut numbers = Vec::new();
        for row in window.rows.clone() {
            watchdog.spend(window.columns.len())?;
            for run in open.bits().runs(row, window.columns.clone(), true) {
                numbers.resize(numbers.len() + run.len(), islands.of(open, Cell::new(run.start, row)));
            }
        }
        Ok(numbers)
    }
}

/// This holds the terrain of a window while it is drawn. A compiled grid keeps terrain only if its profile
/// needs it, so the area is rasterised again.
struct TerrainWindow<'a> {
    frame: &'a Frame,
    window: &'a Window,
    flags: &'a [bool],
    terrain: Vec<Terrain>,
}

impl<'a> TerrainWindow<'a> {
    fn draw(
        area: &Area,
        frame: &'a Frame,
        window: &'a Window,
        flags: &'a [bool],
        watchdog: &mut Watchdog,
    ) -> Result<Vec<Terrain>, Interrupted> {
        let mut drawn = Self { frame, window, flags, terrain: vec![WALL; window.cell_count()] };
        for (layer, shapes) in [(&area.mask, &area.walkable), (&area.paint, &area.blocked)] {
            layer.iter().try_for_each(|layer| drawn.draw_layer(layer, watchdog))?;
            shapes.iter().try_for_each(|shape| drawn.draw_shape(shape, watchdog))?;
        }
        Ok(drawn.terrain)
    }

    fn draw_layer(&mut self, layer: &Layer, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let Window { columns, rows } = self.window;
        let (shift_x, shift_y) = self.frame.mask_shift;
        let mask_shift = (shift_x - i64::from(columns.start), shift_y - i64::from(rows.start));
        let part =
            Frame { columns: columns.len() as i32, rows: rows.len() as i32, mask_shift, ..*self.frame };
        layer.cells.runs_in(&part).try_for_each(|(run, row, mark)| {
            let in_grid = run.start + columns.start..run.end + columns.start;
            self.fill(row + rows.start, in_grid, layer.terrains[usize::from(mark)]);
            watchdog.spend(2 + run.len() / 4)
        })
    }

    fn draw_shape(&mut self, shape: &Shape, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        watchdog.spend(16)?;
        if !shape.condition.holds(self.flags) {
            return Ok(());
        }
        shape.geometry.for_each_span(self.frame, |row, columns| {
            watchdog.spend(4 + columns.len() / 16).map(|()| self.fill(row, columns, shape.terrain))
        })
    }

    /// Sets the terrain of the part of a run that is inside the window.
    fn fill(&mut self, row: i32, columns: Range<i32>, terrain: Terrain) {
        let within = columns.start.max(self.window.columns.start)..columns.end.min(self.window.columns.end);
        if self.window.rows.contains(&row) && !within.is_empty() {
            self.terrain[self.window.index(Cell::new(within.start, row))..][..within.len()].fill(terrain);
        }
    }
}
