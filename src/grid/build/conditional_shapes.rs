//! Cuts each shape that depends on flags down to the cells that it can change, once, at compile time.
//!
//! The compiled grid has every cell open that any flags could open. A request's flags then only ever close
//! cells, as its obstacles do. So cells on different compiled islands are never joined by a walk, and no walk
//! is shorter than on the compiled grid.

use crate::backend::rules::Rules;
use crate::geom::{CellBox, Frame};
use crate::grid::bitmap::Bitmap;
use crate::scene::{Area, Condition, Shape, Terrain};
use crate::watchdog::{Interrupted, Watchdog};

/// A conditional shape, such as a door, gives its cells a terrain while its condition holds.
#[derive(Debug)]
pub struct ConditionalShape {
    pub condition: Condition,
    pub terrain: Terrain,
    /// These cover the shape's cells, except those that something unconditional is drawn over.
    pub boxes: Vec<CellBox>,
}

#[derive(Debug, Default)]
pub struct ConditionalShapes {
    /// The shapes are in drawing order, so a later one covers an earlier one.
    pub shapes: Vec<ConditionalShape>,
    /// These cells are enterable in the compiled grid only because one of the shapes may open them.
    pub closed_without_shapes: Vec<CellBox>,
}

impl ConditionalShapes {
    /// Collects an area's conditional shapes, and sets in `enterable` every cell that one of them can open.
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
        // The layers are read from the top down, so that `covered` holds what hides each shape.
        let mut covered = Bitmap::new(frame.columns, frame.rows);
        conditional_shapes.add_layer(&area.blocked, &mut covered, frame, watchdog)?;
        for (columns, row, _) in area.paint.iter().flat_map(|paint| paint.cells.runs_in(frame)) {
            covered.fill(row, columns, true);
        }
        conditional_shapes.add_layer(&area.walkable, &mut covered, frame, watchdog)?;
        conditional_shapes.shapes.reverse();

        let opening =
            conditional_shapes.shapes.iter().filter(|shape| rules.terrains.of(shape.terrain).can_enter);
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

    /// Goes through a layer's shapes, last first. It adds the unconditional ones to `covered`, and keeps the
    /// uncovered part of the others.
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
                self.shapes.push(ConditionalShape {
                    condition: shape.condition,
                    terrain: shape.terrain,
                    boxes,
                });
            }
        }
        Ok(())
    }

    pub fn size_in_bytes(&self) -> usize {
        let boxes: usize = self.shapes.iter().map(|shape| size_of_val(&*shape.boxes)).sum();
        boxes + size_of_val(&*self.shapes) + size_of_val(&*self.closed_without_shapes)
    }
}
