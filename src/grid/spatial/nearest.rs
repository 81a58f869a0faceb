//! Finds the open cell's centre, or the middle of a narrow place, that is nearest to a point.

use crate::geom::{Cell, CellBox, Vec2};
use crate::grid::bitmap::bits::Bits;
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// Returns the legal centre or middle nearest to a world point, or `None` if there is none.
    pub fn nearest_place(&self, point: Vec2, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        let Some(within) = self.grid.islands.bounds else { return Ok(None) };
        self.nearest_place_where(point, within, |_| true, watchdog)
    }

    /// Returns the nearest legal centre or middle that `accept` passes, in the cells of `within`. `accept` must
    /// give one answer for a whole run of open cells. A tie goes to a centre.
    pub fn nearest_place_where(
        &self,
        point: Vec2,
        within: CellBox,
        accept: impl Fn(Spot) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let at = self.frame.in_cells(point);
        let centre =
            nearest_open(&self.open.rows, at, within, |cell| accept(Spot::centre_of(cell)), watchdog)?;
        let mut best = centre.map(Spot::centre_of);
        let mut least = best.map_or(f64::INFINITY, |spot| at.distance(spot.position()));
        let is_near =
            |cells: CellBox| at.distance(cells.nearest_to(Cell::holding(at)).centre()) <= least + 1.0;
        // A middle touches no open cell, so it is never nearer than the centre of the point's own.
        if centre.is_none_or(|cell| Some(cell) != self.frame.cell_at(point))
            && let Some(marks) = self.narrow_marks_where(&is_near, watchdog)?
        {
            let (unmarked, lattice) = (marks.unmarked().rows, self.lattice());
            // A middle on the far edge of a box's last cell is held by the next.
            let within =
                CellBox { high: self.frame.all_cells().nearest_to(within.high.offset(1, 1)), ..within };
            for y in Axis::new(at.y, within.low.y, within.high.y).outward() {
                let across = ((f64::from(y) + 0.5 - at.y).abs() - 0.5).max(0.0);
                if across > least {
                    break;
                }
                // These casts saturate, so a point far outside stays outside.
                let along = (least * least - across * across).sqrt() + 1.0;
                let columns =
                    within.low.x.max((at.x - along) as i32)..within.high.x.min((at.x + along) as i32) + 1;
                watchdog.spend(8 + columns.len() / 64)?;
                for x in unmarked.runs(y, columns, false).flatten() {
                    watchdog.spend(lattice.work())?;
                    for spot in [(0, 0), (1, 0), (0, 1)].map(|(dx, dy)| Spot::new(2 * x + dx, 2 * y + dy)) {
                        let distance = at.distance(spot.position());
                        let wins_tie = best.is_some_and(|best| !best.is_centre() && spot < best);
                        if (distance < least || (distance == least && wins_tie))
                            && lattice.is_middle(spot)
                            && accept(spot)
                        {
                            (best, least) = (Some(spot), distance);
                        }
                    }
                }
            }
        }
        Ok(best.map(|spot| self.place_at(spot)))
    }
}

/// Searches outward from `target`, in cells, a row at a time and each row a word at a time, until
/// no row is left that could hold a nearer cell. Ties go to the lower row, then the lower column.
///
/// Only cells in `within` that `accept` passes count. It must answer alike for a whole run of cells.
fn nearest_open(
    open: &Bits,
    target: Vec2,
    within: CellBox,
    accept: impl Fn(Cell) -> bool,
    watchdog: &mut Watchdog,
) -> Result<Option<Cell>, Interrupted> {
    let columns = Axis::new(target.x, within.low.x, within.high.x);
    let rows = Axis::new(target.y, within.low.y, within.high.y);
    // The best cell so far is held as its excess, row and column, so that comparing tuples breaks ties.
    let mut best = (f64::INFINITY, i32::MAX, i32::MAX);
    for y in rows.outward() {
        let row_excess = rows.excess(y);
        if row_excess > best.0 {
            break;
        }
        // A column `n` from the closest has an excess of at least n * (n - 1).
        let half_width = (best.0 - row_excess).sqrt().min(f64::from(open.width)) as i32 + 2;
        let (left, right) = (
            (columns.closest - half_width).max(columns.low),
            (columns.closest + half_width).min(columns.high),
        );
        let mut runs_passed = 0;
        let mut takes = |x: &i32| {
            runs_passed += 1;
            accept(Cell::new(*x, y))
        };
        let leftward = std::iter::successors(open.find_backward(y, columns.closest, left, true), |&x| {
            open.find_backward(y, open.find_backward(y, x, left, false)?, left, true)
        })
        .find(&mut takes);
        let rightward = std::iter::successors(open.find_forward(y, columns.closest + 1, right, true), |&x| {
            open.find_forward(y, open.find_forward(y, x, right, false)?, right, true)
        })
        .find(&mut takes);
        for x in leftward.into_iter().chain(rightward) {
            let candidate = (row_excess + columns.excess(x), y, x);
            if candidate < best {
                best = candidate;
            }
        }
        watchdog.spend(8 + (right - left) as usize / 64 + 4 * runs_passed)?;
    }
    Ok(best.0.is_finite().then(|| Cell::new(best.2, best.1)))
}

/// An axis is the columns or the rows `low..=high`, with the target's coordinate and the index closest to it.
struct Axis {
    target: f64,
    closest: i32,
    low: i32,
    high: i32,
}

impl Axis {
    fn new(target: f64, low: i32, high: i32) -> Self {
        // A target on an edge is as close to the index below it, which wins the tie.
        Self { target, closest: ((target.ceil() - 1.0) as i32).clamp(low, high), low, high }
    }

    /// Returns how much the squared distance to the centre of `index` exceeds that of the closest. Using the
    /// square itself would round the other axis away when the target is far outside the grid.
    fn excess(&self, index: i32) -> f64 {
        f64::from(index - self.closest) * (f64::from(index + self.closest + 1) - 2.0 * self.target)
    }

    /// Lists every index, nearest first.
    fn outward(&self) -> impl Iterator<Item = i32> {
        let mut down = (self.low..=self.closest).rev().peekable();
        let mut up = (self.closest + 1..=self.high).peekable();
        std::iter::from_fn(move || match (down.peek(), up.peek()) {
            (Some(&below), Some(&above)) if self.excess(above) < self.excess(below) => up.next(),
            (Some(_), _) => down.next(),
            (None, _) => up.next(),
        })
    }
}
