//! Turns a match into stamps: boxes of cells, each with what it does to them.

use crate::geom::{CellBox, Frame};
use crate::grid::Grid;
use crate::grid::bitmap::Bitmap;
use crate::scene::{Obstacle, Terrain, World};
use crate::watchdog::{Interrupted, Watchdog};

/// After a request, memory for more stamps than this is freed.
const STAMPS_KEPT: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The flags leave the cells closed.
    Shut,
    /// A conditional shape gives the cells this terrain.
    Terrain(Terrain),
    /// The obstacle with this index covers the cells.
    Obstacle(usize),
}

/// A stamp is a box of cells and what a match does to them.
pub type Stamp = (CellBox, Effect);

#[derive(Default)]
pub struct Stamps {
    /// The [`Effect::Shut`] stamps come first. Terrains follow in drawing order, and then obstacles.
    pub all: Vec<Stamp>,
    /// This holds the box around each obstacle's cells, or `None` if it is off the grid.
    pub around_obstacles: Vec<Option<CellBox>>,
    /// This is scratch for the boxes that are being gathered.
    boxes: Vec<CellBox>,
}

impl Stamps {
    /// Collects the stamps of a match. `blank` is a clear bitmap of the grid's size to work in, and is left
    /// clear.
    pub fn gather(
        &mut self,
        grid: &Grid,
        world: &World,
        blank: &mut Bitmap,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        debug_assert!(self.all.is_empty() && self.around_obstacles.is_empty());
        self.gather_conditional_shapes(grid, &world.flags, blank, watchdog)?;
        (world.obstacles.iter().enumerate())
            .try_for_each(|(number, obstacle)| self.gather_obstacle(number, obstacle, &grid.frame, watchdog))
    }

    /// Returns the stamps of the cells that flags have closed.
    pub fn shut(&self) -> &[Stamp] {
        &self.all[..self.all.partition_point(|&(_, effect)| effect == Effect::Shut)]
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.all.shrink_to(STAMPS_KEPT);
        self.boxes.clear();
        self.boxes.shrink_to(STAMPS_KEPT);
        self.around_obstacles.clear();
    }

    fn gather_conditional_shapes(
        &mut self,
        grid: &Grid,
        flags: &[bool],
        closed: &mut Bitmap,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let conditional_shapes = &grid.conditional_shapes;
        let rules = &grid.rules;
        let present = (conditional_shapes.shapes.iter().filter(|shape| shape.condition.holds(flags)))
            .flat_map(|shape| shape.boxes.iter().map(|&cells| (cells, shape.terrain)));
        let layers = (conditional_shapes.closed_without_shapes.iter().map(|&cells| (cells, true)))
            .chain(present.clone().map(|(cells, terrain)| (cells, !rules.terrains.of(terrain).can_enter)));
        watchdog.spend(
            conditional_shapes.shapes.len()
                + layers.clone().map(|(cells, _)| work_to_fill(cells)).sum::<usize>(),
        )?;

        let shut = layers.clone().filter(|&(_, is_shut)| is_shut).map(|(cells, _)| cells);
        self.boxes.clear();
        if layers.clone().all(|(_, is_shut)| is_shut) {
            self.boxes.extend(shut);
        } else {
            // One shape may open what an earlier one shut, so draw them in order and read what is left.
            layers.for_each(|(cells, is_shut)| closed.fill_box(cells, is_shut));
            for cells in shut {
                for row in cells.rows() {
                    closed
                        .bits()
                        .runs(row, cells.columns(), true)
                        .for_each(|run| CellBox::run(row, run).stack_on(&mut self.boxes));
                }
                closed.fill_box(cells, false);
            }
        }
        self.all.extend(self.boxes.iter().map(|&cells| (cells, Effect::Shut)));
        if rules.needs_terrain() {
            // Only a jump asks what closed cells are made of.
            let is_read = |&(_, terrain): &_| rules.jump.is_some() || rules.terrains.of(terrain).can_enter;
            self.all
                .extend(present.filter(is_read).map(|(cells, terrain)| (cells, Effect::Terrain(terrain))));
        }
        Ok(())
    }

    /// Adds an obstacle's stamps. It always covers the cell of its middle, however small it is.
    #[inline(always)]
    fn gather_obstacle(
        &mut self,
        number: usize,
        obstacle: &Obstacle,
        frame: &Frame,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        watchdog.spend(8)?;
        let middle = frame.cell_at(obstacle.middle).map(CellBox::of);
        let Some(geometry) = &obstacle.geometry else {
            if let Some(cells) = middle {
                self.all.push((cells, Effect::Obstacle(number)));
            }
            self.around_obstacles.push(middle);
            return Ok(());
        };
        let boxes = &mut self.boxes;
        boxes.clear();
        geometry.for_each_span(frame, |row, columns| {
            CellBox::run(row, columns).stack_on(boxes);
            watchdog.spend(4)
        })?;
        boxes.extend(middle.filter(|middle| !boxes.iter().any(|cells| cells.contains(middle.low))));
        self.all.extend(boxes.iter().map(|&cells| (cells, Effect::Obstacle(number))));
        self.around_obstacles.push(boxes.iter().copied().reduce(CellBox::union));
        Ok(())
    }
}

/// Estimates the work of filling a box in a bitmap and its transpose.
#[inline]
pub fn work_to_fill(cells: CellBox) -> usize {
    let (width, height) = (cells.columns().len(), cells.rows().len());
    2 * (width + height) + width * height / 64
}
