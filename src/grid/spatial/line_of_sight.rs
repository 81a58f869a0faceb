//! Tests whether a straight walk stays on open cells, reading the run that it touches in each row at once.

use crate::geom::{Cell, Vec2};
use crate::grid::bitmap::BAND;
use crate::grid::bitmap::bits::Bits;
use crate::grid::bitmap::planes::Cells;
use crate::search::octile::diagonal_first_turn;

/// A segment that passes this close to a corner, in cells, is taken to go through it, which covers the
/// rounding of its ends to world units and back. A segment between two cell centres either hits a corner or
/// misses it by four times this or more, so for those the test is exact.
pub const CORNER_MARGIN: f64 = 1.0 / (1 << 19) as f64;

/// Fixed-point numbers have this many fractional bits. Over a grid's longest side they drift far less than
/// the margin.
const FRACTION: u32 = 40;
const ONE: f64 = (1_u64 << FRACTION) as f64;

/// A slope is clamped to this many columns a row, which is more than any grid has. Only a segment that
/// crosses into one new row can be flatter.
const FLATTEST: f64 = (1 << 16) as f64;

/// Whether a segment touches only open cells, counting any corner within `margin` of it as touched. Both ends
/// are inside the grid. All are in cells, and the margin is at least [`CORNER_MARGIN`].
#[inline]
pub fn in_sight(cells: &Cells, a: Vec2, b: Vec2, margin: f64) -> bool {
    if (b.x - a.x).abs() >= (b.y - a.y).abs() {
        runs_are_open(&cells.rows, cells.bands(false), a, b, margin)
    } else {
        runs_are_open(&cells.columns, cells.bands(true), a.transposed(), b.transposed(), margin)
    }
}

/// Whether the walk from one open cell to another that takes its diagonal steps first is legal.
#[inline]
pub fn is_walk_open(cells: &Cells, from: Cell, to: Cell) -> bool {
    let turn = diagonal_first_turn(from, to);
    // The straight part is the quicker to test.
    let straight = if turn.y == to.y {
        cells.rows.is_run_open(to.y, turn.x.min(to.x), turn.x.max(to.x))
    } else {
        cells.columns.is_run_open(to.x, turn.y.min(to.y), turn.y.max(to.y))
    };
    straight && in_sight(cells, from.centre(), turn.centre(), CORNER_MARGIN)
}

/// Whether the run that a segment touches in each row is open. Where it passes from one row to the next, the
/// cell on each side must be open, and at a corner the two on each side.
fn runs_are_open(open: &Bits, bands: Option<Bits>, a: Vec2, b: Vec2, margin: f64) -> bool {
    let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
    let (first_row, last_row) = (low.y as i32, high.y as i32);
    let (first_column, last_column) = (low.x as i32, high.x as i32);
    let mut entered_at = first_column;
    if first_row < last_row {
        let (dx, dy) = (high.x - low.x, high.y - low.y);
        let slope = (dx / dy).clamp(-FLATTEST, FLATTEST);
        let step = (slope * ONE) as i64;
        let margin = ((margin * (dx.abs() + dy) / dy).min(FLATTEST).copysign(dx) * ONE) as i64;
        let mut crossing = ((low.x + (f64::from(first_row + 1) - low.y) / dy * dx) * ONE) as i64;
        let (left, right) = (first_column.min(last_column), first_column.max(last_column));
        let column = |x: i64| ((x >> FRACTION) as i32).max(left).min(right);
        let mut row = first_row;
        while row < last_row {
            // Away from walls, one run of a band stands for all its rows.
            if let Some(bands) = bands.as_ref().filter(|_| row % BAND == 0 && row + BAND <= last_row) {
                let beyond = crossing + step * i64::from(BAND - 1);
                let left_at = column(beyond + margin);
                if bands.is_run_open(row / BAND, entered_at.min(left_at), entered_at.max(left_at)) {
                    (entered_at, crossing, row) = (column(beyond - margin), beyond + step, row + BAND);
                    continue;
                }
            }
            let left_at = column(crossing + margin);
            if !open.is_run_open(row, entered_at.min(left_at), entered_at.max(left_at)) {
                return false;
            }
            entered_at = column(crossing - margin);
            crossing += step;
            row += 1;
        }
    }
    open.is_run_open(last_row, entered_at.min(last_column), entered_at.max(last_column))
}

/// Tests as [`in_sight`] does, but with no margin at corners, so it accepts exactly the segments that are
/// legal.
pub fn is_exactly_in_sight(cells: &Cells, a: Vec2, b: Vec2) -> bool {
    if in_sight(cells, a, b, CORNER_MARGIN) {
        return true;
    }
    let (mut at, end) = (Cell::holding(a), Cell::holding(b));
    let (dx, dy) = ((end.x - at.x).signum(), (end.y - at.y).signum());
    while at != end {
        let corner = Vec2::new((at.x + dx.max(0)).into(), (at.y + dy.max(0)).into());
        // This is positive if the line passes the corner into the next column, and negative if into the next
        // row.
        let side = match (at.x == end.x, at.y == end.y) {
            (true, _) => -1.0,
            (_, true) => 1.0,
            _ => a.side_of_line(b, corner) * f64::from(dx * dy),
        };
        let step = (if side >= 0.0 { dx } else { 0 }, if side <= 0.0 { dy } else { 0 });
        if !(cells.is_open(at) && cells.can_step(at, step.0, step.1)) {
            return false;
        }
        at = at.offset(step.0, step.1);
    }
    cells.is_open(end)
}
