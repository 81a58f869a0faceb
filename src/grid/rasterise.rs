//! Draws a walk area into cells, and notes what looks like a mistake.

use super::bitmap::Bitmap;
use crate::geom::Frame;
use crate::meter::{Meter, Stopped};
use crate::scene::{Area, Mask, Shape};

/// The rest are counted, so that a summary stays small.
const MOST_WARNINGS: usize = 20;

/// Returns the open cells and the warnings.
pub fn rasterise(area: &Area, frame: &Frame, meter: &mut Meter) -> Result<(Bitmap, Vec<String>), Stopped> {
    let mut canvas =
        Canvas { frame, open: Bitmap::new(frame.columns, frame.rows), warnings: Vec::new(), left_out: 0 };
    if let Some(mask) = &area.mask {
        canvas.draw_mask("mask", mask, meter)?;
    }
    canvas.draw_shapes("walkable", &area.walkable, true, meter)?;
    if let Some(paint) = &area.paint {
        canvas.draw_mask("paint", paint, meter)?;
    }
    canvas.draw_shapes("blocked", &area.blocked, false, meter)?;
    if let Some(paint) = &area.paint {
        canvas.check_paint_shows(paint);
    }
    if canvas.left_out > 0 {
        canvas.warnings.push(format!("and {} more warnings", canvas.left_out));
    }
    Ok((canvas.open, canvas.warnings))
}

struct Canvas<'a> {
    frame: &'a Frame,
    open: Bitmap,
    warnings: Vec<String>,
    left_out: usize,
}

impl Canvas<'_> {
    fn warn(&mut self, text: impl FnOnce() -> String) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(text());
        } else {
            self.left_out += 1;
        }
    }

    fn draw_mask(&mut self, layer: &str, mask: &Mask, meter: &mut Meter) -> Result<(), Stopped> {
        let mut drawn = 0;
        for (columns, row, mark) in mask.runs_in(self.frame) {
            meter.spend(2 + columns.len() / 4)?;
            drawn += columns.len();
            self.open.fill(row, columns, mark == Mask::GROUND);
        }
        let outside = mask.marked_cells() - drawn;
        if outside > 0 {
            self.warn(|| format!("{layer} has {} outside the scene's bounds", cells(outside)));
        }
        Ok(())
    }

    fn draw_shapes(
        &mut self,
        layer: &str,
        shapes: &[Shape],
        value: bool,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        for (index, shape) in shapes.iter().enumerate() {
            let mut words = 0;
            shape.geometry.for_each_span(self.frame, |row, columns| {
                words += 1 + columns.len() / 64;
                self.open.fill(row, columns, value);
            });
            meter.spend(16 + words)?;
            if words == 0 {
                self.warn(|| {
                    let name =
                        if shape.name.is_empty() { String::new() } else { format!(" {:?}", shape.name) };
                    format!(
                        "{layer}[{index}]{name} takes no cell: it lies outside the grid or between cell \
                         centres; for something thin, use a line or a smaller cell_size"
                    )
                });
            }
        }
        Ok(())
    }

    fn check_paint_shows(&mut self, paint: &Mask) {
        let open = &self.open;
        let hidden: usize = (paint.runs_in(self.frame).filter(|&(_, _, mark)| mark == Mask::GROUND))
            .map(|(columns, row, _)| columns.filter(|&column| !open.get(column, row)).count())
            .sum();
        if hidden > 0 {
            self.warn(|| format!("paint has {} of ground hidden under blocked shapes", cells(hidden)));
        }
    }
}

fn cells(count: usize) -> String {
    format!("{count} cell{}", if count == 1 { "" } else { "s" })
}
