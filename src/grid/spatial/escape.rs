//! Finds where a character goes when it is on ground but not on a legal point: under another unit, or too
//! near a wall. The nearest legal centre may be on the wall's far side, and a move must not pass through.

use crate::geom::{Cell, Vec2};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::jumps::AXES;
use crate::search::nearest_first;
use crate::watchdog::{Interrupted, Watchdog};

/// The search gives up after this many cells. An obstacle that large is no unit, and the usual snap deals
/// with it.
const MOST_CELLS: usize = 1 << 16;

impl Ground<'_> {
    /// Returns the nearest legal centre or middle that no wall or shut door parts from a world point. Returns `None` if
    /// the point is itself in a wall or a shut door, or if no such spot is near.
    pub fn way_out(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Vec2>, Interrupted> {
        let compiled = self.grid.enterable().minus(None);
        let is_shut = |cell: Cell| self.changes.shut.iter().any(|(cells, _)| cells.contains(cell));
        let is_ground =
            |cell: Cell| self.enterable.is_open(cell) || (compiled.is_open(cell) && !is_shut(cell));
        let Some(first) = self.frame.cell_at(point).filter(|&cell| is_ground(cell)) else { return Ok(None) };

        // A node is a row and then a column, so that ties go as in any snap.
        let at = self.frame.in_cells(point);
        let cell_of = |(y, x): (i32, i32)| Cell::new(x, y);
        let beside = |(y, x): (i32, i32)| {
            AXES.into_iter().map(move |(dx, dy)| (y + dy, x + dx)).filter(|&next| is_ground(cell_of(next)))
        };
        let outward = nearest_first((first.y, first.x), |node| at.distance(cell_of(node).centre()), beside);
        let lattice = self.lattice();
        let distance = |spot: &Spot| at.distance(spot.position());
        let mut best: Option<Spot> = None;
        for cell in outward.map(cell_of).take(MOST_CELLS) {
            watchdog.spend(64 + self.changes.shut.len())?;
            let centre = Spot::centre_of(cell);
            // No spot that touches a cell is a whole cell nearer than its centre.
            if best.is_some_and(|best| distance(&centre) > distance(&best) + 1.0) {
                break;
            }
            if self.open.is_open(cell) {
                best = best.filter(|middle| distance(middle) < distance(&centre)).or(Some(centre));
                break;
            }
            if self.may_be_narrow() && self.enterable.is_open(cell) {
                watchdog.spend(lattice.work())?;
                let middles = centre.around(1).filter(|&spot| lattice.is_middle(spot));
                best = best.into_iter().chain(middles).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            }
        }
        Ok(best.map(|spot| self.place_at(spot).point))
    }
}
