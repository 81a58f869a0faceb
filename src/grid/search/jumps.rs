//! Finds a character's jumps over terrain that it cannot enter. A jump that works one way also works the
//! other.

use crate::geom::{Cell, Vec2};
use crate::grid::ground::Ground;
use crate::watchdog::{Interrupted, Watchdog};

/// These are the four straight directions, as (dx, dy).
pub const AXES: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

impl Ground<'_> {
    /// Returns where a jump from an open cell in one of the [`AXES`] lands, and adds to `work`. Returns
    /// `None` if the profile cannot jump, or if the gap is missing, too long or holds something that cannot
    /// be jumped over.
    pub fn jump(&self, from: Cell, dx: i32, dy: i32, work: &mut usize) -> Option<Cell> {
        let max_cells = self.rules.jump?.max_cells;
        let margin = self.clearance.margin();
        let inside = self.frame.all_cells();
        let is_gap =
            |cell: Cell| self.terrain(cell).can_jump_over && !self.mark(self.frame.index(cell)).is_hard();
        let mut at = from.offset(dx, dy);
        let mut gap = 0;
        while !self.open.is_open(at) {
            // The take-off is legal, so the cells to either side are inside the grid if this one is.
            if !inside.contains(at) {
                return None;
            }
            *work += 2 + 2 * margin as usize;
            let mut body = (-margin..=margin).map(|side| at.offset(side * dy, side * dx));
            gap += u32::from(!self.enterable.is_open(at));
            if gap > max_cells || !body.all(|cell| self.enterable.is_open(cell) || is_gap(cell)) {
                return None;
            }
            at = at.offset(dx, dy);
        }
        (gap > 0).then_some(at)
    }

    /// Whether a jump leads from the cell of one world point to the cell of another.
    pub fn is_jump(&self, from: Vec2, to: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let mut work = 4 * self.sight_work(from, from);
        let cell_of = |point: Vec2| self.place(point)?.spot.as_centre();
        let (Some(from), Some(to)) = (cell_of(from), cell_of(to)) else {
            return Ok(false);
        };
        let heading = ((to.x - from.x).signum(), (to.y - from.y).signum());
        let lands = AXES.contains(&heading) && self.jump(from, heading.0, heading.1, &mut work) == Some(to);
        watchdog.spend(work).map(|()| lands)
    }
}
