//! Draws the parts of a walk area that do not depend on flags, and warns of what looks like a mistake.

use std::ops::Range;

use crate::backend::rules::Rules;
use crate::geom::{Cell, Frame};
use crate::grid::bitmap::Bitmap;
use crate::scene::{Area, Layer, MOST_WARNINGS, Shape, Terrain, WALL, piece};
use crate::watchdog::{Interrupted, Watchdog};

/// A raster holds the cells and the warnings that drawing an area produces.
pub struct Raster<'a> {
    frame: &'a Frame,
    rules: &'a Rules,
    pub enterable: Bitmap,
    /// This holds each cell's terrain. It is empty if the rules do not need it.
    pub terrain: Vec<Terrain>,
    pub warnings: Vec<String>,
    warnings_left_out: usize,
}

impl<'a> Raster<'a> {
    /// Draws the mask, the walkable shapes, the paint and the blocked shapes, each over the ones before.
    pub fn draw(
        area: &Area,
        frame: &'a Frame,
        rules: &'a Rules,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let mut raster = Self {
            frame,
            rules,
            enterable: Bitmap::new(frame.columns, frame.rows),
            terrain: vec![WALL; if rules.needs_terrain() { frame.cell_count() } else { 0 }],
            warnings: Vec::new(),
            warnings_left_out: 0,
        };
        if let Some(mask) = &area.mask {
            raster.draw_layer("mask", mask, watchdog)?;
        }
        raster.draw_shapes("walkable", &area.walkable, watchdog)?;
        if let Some(paint) = &area.paint {
            raster.draw_layer("paint", paint, watchdog)?;
        }
        raster.draw_shapes("blocked", &area.blocked, watchdog)?;
        if let Some(paint) = &area.paint {
            raster.check_paint_shows(paint);
        }
        if raster.warnings_left_out > 0 {
            raster.warnings.push(format!("and {} more warnings", raster.warnings_left_out));
        }
        Ok(raster)
    }

    fn warn(&mut self, text: impl FnOnce() -> String) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(text());
        } else {
            self.warnings_left_out += 1;
        }
    }

    #[inline]
    fn fill(&mut self, row: i32, columns: Range<i32>, terrain: Terrain) {
        if !self.terrain.is_empty() {
            self.terrain[self.frame.index(Cell::new(columns.start, row))..][..columns.len()].fill(terrain);
        }
        self.enterable.fill(row, columns, self.rules.terrains.of(terrain).can_enter);
    }

    fn draw_layer(&mut self, name: &str, layer: &Layer, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let mut drawn = 0;
        for (columns, row, mark) in layer.cells.runs_in(self.frame) {
            watchdog.spend(2 + columns.len() / 4)?;
            drawn += columns.len();
            self.fill(row, columns, layer.terrains[usize::from(mark)]);
        }
        let outside = layer.cells.marked_cells() - drawn;
        if outside > 0 {
            self.warn(|| format!("{name} has {} outside the scene's bounds", cells(outside)));
        }
        Ok(())
    }

    /// Draws the unconditional shapes of a layer, and warns of any shape, conditional or not, that takes no
    /// cell.
    fn draw_shapes(
        &mut self,
        layer: &str,
        shapes: &[Shape],
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for (index, shape) in shapes.iter().enumerate() {
            let mut takes_a_cell = false;
            watchdog.spend(16)?;
            shape.geometry.for_each_span(self.frame, |row, columns| {
                takes_a_cell = true;
                watchdog.spend(4 + columns.len() / 64)?;
                if shape.condition.is_constant() {
                    self.fill(row, columns, shape.terrain);
                }
                Ok(())
            })?;
            if !takes_a_cell {
                self.warn(|| {
                    format!(
                        "{} takes no cell: it lies outside the grid or between cell centres; for something \
                         thin, use a line or a smaller cell_size",
                        piece(layer, index, &shape.name)
                    )
                });
            }
        }
        Ok(())
    }

    /// Warns if blocked shapes hide painted cells that the profile could have entered.
    fn check_paint_shows(&mut self, paint: &Layer) {
        let enterable = self.enterable.bits();
        let rules = self.rules;
        let hidden: usize = (paint.cells.runs_in(self.frame))
            .filter(|&(_, _, mark)| rules.terrains.of(paint.terrains[usize::from(mark)]).can_enter)
            .flat_map(|(columns, row, _)| enterable.runs(row, columns, false))
            .map(|columns| columns.len())
            .sum();
        if hidden > 0 {
            self.warn(|| format!("paint has {} of ground hidden under blocked shapes", cells(hidden)));
        }
    }
}

fn cells(count: usize) -> String {
    format!("{count} cell{}", if count == 1 { "" } else { "s" })
}
