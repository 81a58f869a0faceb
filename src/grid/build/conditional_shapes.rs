//! The shapes that depend on flags, cut down once to the cells that each can change.
//!
//! The compiled grid has every cell open that any flags could open. A request's flags then only ever
//! close cells, as its obstacles do, so what is known of the compiled grid stays a bound.

use crate::backend::rules::Rules;
use crate::geom::{CellBox, Frame};
use crate::grid::bitmap::Bitmap;
use crate::scene::{Area, Condition, Shape, Terrain};
use crate::watchdog::{Interrupted, Watchdog};

#[derive(Debug)]
pub struct ConditionalShape {
    pub condition: Condition,
    pub terrain: Terrain,
    /// Its cells, but for those that a later layer always covers.
    pub boxes: Vec<CellBox>,
}

#[derive(Debug, Default)]
pub struct ConditionalShapes {
    /// In the order in which they are drawn.
    pub shapes: Vec<ConditionalShape>,
    /// The cells that are open in the compiled grid only because one of the shapes may open them.
    pub closed_without_shapes: Vec<CellBox>,
}

impl ConditionalShapes {
    /// Also opens in `enterable` every cell that one of them can open.
    pub fn new(
        area: &Area,
        frame: &Frame,
        rules: &Rules,
        enterable: &mut Bitmap,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let mut conditional_shapes = Self::default();
        if area.shapes().all(|shape| shape.condition.is_constant()) {
            return Ok(conditional_shapes);
        }
        // From the top layer down.
        let mut covered = Bitmap::new(frame.columns, frame.rows);
        conditional_shapes.add_layer(&area.blocked, &mut covered, frame, watchdog)?;
        for (columns, row, _) in area.paint.iter().flat_map(|paint| paint.cells.runs_in(frame)) {
            covered.fill(row, columns, true);
        }
        conditional_shapes.add_layer(&area.walkable, &mut covered, frame, watchdog)?;
        conditional_shapes.shapes.reverse();

        let opening = conditional_shapes.shapes.iter().filter(|shape| rules.terrains.of(shape.terrain).can_enter);
        for cells in opening.flat_map(|shape| &shape.boxes) {
            for row in cells.rows() {
                watchdog.spend(4 + cells.columns().len() / 64)?;
                for columns in enterable.bits().runs(row, cells.columns(), false) {
                    CellBox::run(row, columns).stack_on(&mut conditional_shapes.closed_without_shapes);
                }
                enterable.fill(row, cells.columns(), true);
            }
        }
        Ok(conditional_shapes)
    }

    fn add_layer(
        &mut self,
        shapes: &[Shape],
        covered: &mut Bitmap,
        frame: &Frame,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        for shape in shapes.iter().rev() {
            let mut boxes = Vec::new();
            shape.geometry.for_each_span(frame, |row, columns| {
                watchdog.spend(4 + columns.len() / 64)?;
                if shape.condition.is_constant() {
                    covered.fill(row, columns, true);
                } else {
                    covered
                        .bits()
                        .runs(row, columns, false)
                        .for_each(|run| CellBox::run(row, run).stack_on(&mut boxes));
                }
                Ok(())
            })?;
            if !boxes.is_empty() {
                boxes.shrink_to_fit();
                self.shapes.push(ConditionalShape { condition: shape.condition, terrain: shape.terrain, boxes });
            }
        }
        Ok(())
    }

    pub fn size_in_bytes(&self) -> usize {
        let boxes: usize = self.shapes.iter().map(|shape| size_of_val(&*shape.boxes)).sum();
        boxes + size_of_val(&*self.shapes) + size_of_val(&*self.closed_without_shapes)
    }
}
