//! Finds the ground that lies straight along an axis from a point.

use crate::geom::{Cell, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// Returns a place for each run of open cells in a world point's row and column. It is in the run's
    /// nearest cell, where the line from the point along that axis passes the cell's centre.
    pub fn along_axes(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Vec<Place>, Interrupted> {
        let frame = self.frame;
        let mut places = Vec::new();
        for is_column in [false, true] {
            let orient = |point: Vec2| if is_column { point.transposed() } else { point };
            let (lines, length, count) = if is_column {
                (&self.open.columns, frame.rows, frame.columns)
            } else {
                (&self.open.rows, frame.columns, frame.rows)
            };
            let at = orient(frame.in_cells(point));
            // These casts saturate, so a point far outside stays outside.
            let (own, line) = (at.x.floor() as i32, at.y.floor() as i32);
            for run in
                (0..count).contains(&line).then(|| lines.runs(line, 0..length, true)).into_iter().flatten()
            {
                watchdog.spend(4 * self.sight_work(at, at))?;
                let cell = Cell::new(own.clamp(run.start, run.end - 1), line);
                let cell = if is_column { cell.transposed() } else { cell };
                let centre = self.place_at(Spot::centre_of(cell));
                // A radius can make the level point illegal, though the centre is not.
                let level = self.place(orient(Vec2::new(orient(centre.point).x, orient(point).y)));
                places.push(level.map_or(centre, |place| self.steadied(place)));
            }
        }
        Ok(places)
    }
}
