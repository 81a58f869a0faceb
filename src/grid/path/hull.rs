//! Pulls a path of cells in toward the corners that it goes round (string pulling).
//!
//! A search takes all its diagonal steps first, so its path swings out to a turn that may be far from any
//! wall. Line of sight can only keep or drop that turn. Here it is replaced by the cells at the corners that
//! really are in the way, at the cost of one word scan for each diagonal step.

use crate::geom::{Cell, Vec2};
use crate::grid::bitmap::BAND;
use crate::grid::bitmap::planes::Cells;

/// Extends `points`, which end at the first of `turns`, by a legal polyline of centres, in cells, to the last.
/// Returns the work done. A turn stays unless `costs_no_more(new, old)` accepts the polyline that would
/// replace it.
pub fn pull_string(
    cells: &Cells,
    turns: &[Cell],
    points: &mut Vec<Vec2>,
    costs_no_more: impl Fn(&[Vec2], &[Vec2]) -> bool,
) -> usize {
    let mut rest = turns;
    let mut work = 0;
    while let [from, turn, after @ ..] = rest {
        let first = points.len() - 1;
        match after {
            [to, ..] if is_diagonal_then_straight(*from, *turn, *to) => {
                work += push_hull(cells, *from, *to, points)
            }
            // A walk that needed no search may be straight first.
            [to] if is_diagonal_then_straight(*to, *turn, *from) => {
                points[first] = to.centre();
                work += push_hull(cells, *to, *from, points);
                points[first..].reverse();
            }
            _ => {}
        }
        if points.len() > first + 1
            && costs_no_more(&points[first..], &[*from, *turn, after[0]].map(Cell::centre))
        {
            rest = after;
        } else {
            points.truncate(first + 1);
            points.push(turn.centre());
            rest = &rest[1..];
        }
    }
    work
}

/// Whether a diagonal leg is followed by a straight one along either of its axes.
fn is_diagonal_then_straight(from: Cell, turn: Cell, to: Cell) -> bool {
    let (dx, dy) = (turn.x - from.x, turn.y - from.y);
    let (onward_x, onward_y) = (to.x - turn.x, to.y - turn.y);
    dx != 0 && dy != 0 && (onward_x == 0 || onward_y == 0) && dx * onward_x + dy * onward_y > 0
}

/// Appends the convex hull of the cells diagonally off the corners that lie between the diagonal-first walk
/// and the straight line, and then `to`. `points` must end at `from`, and that walk must be legal. Returns
/// the work done.
fn push_hull(cells: &Cells, from: Cell, to: Cell, points: &mut Vec<Vec2>) -> usize {
    debug_assert_eq!(points.last(), Some(&from.centre()));
    let is_steep = (to.y - from.y).abs() > (to.x - from.x).abs();
    let orient = |cell: Cell| if is_steep { cell.transposed() } else { cell };
    let open = if is_steep { &cells.columns } else { &cells.rows };
    let (from, to) = (orient(from), orient(to));
    let bands = cells.bands(is_steep);
    let (length, rise) = ((to.x - from.x).abs(), (to.y - from.y).abs());
    let (dx, dy) = ((to.x - from.x).signum(), (to.y - from.y).signum());

    let first = points.len();
    let inward = f64::from(if is_steep { -dx * dy } else { dx * dy });
    let mut add_to_hull = |cell: Cell| {
        let next = orient(cell).centre();
        while points.len() > first
            && let [.., a, b] = points[..]
            && ((b.x - a.x) * (next.y - a.y) - (b.y - a.y) * (next.x - a.x)) * inward >= 0.0
        {
            points.pop();
        }
        points.push(next);
    };
    let slope = f64::from(length) / f64::from(rise);
    let mut step = 0;
    // A wall beyond this many columns has its corner on the other side of the straight line.
    let far_at = |step: i32| (slope * f64::from(step + 1)) as i32 + 2;
    while step < rise {
        let (row, near, far) = (from.y + step * dy, step + 2, far_at(step));
        if let Some(bands) =
            bands.as_ref().filter(|_| (row + i32::from(dy < 0)) % BAND == 0 && step + BAND <= rise)
        {
            let (a, b) = (from.x + dx * near, from.x + dx * far_at(step + BAND - 1).min(length));
            if bands.is_run_open(row / BAND, a.min(b), a.max(b)) {
                step += BAND;
                continue;
            }
        }
        step += 1;
        let wall = if dx > 0 {
            open.find_forward(row, from.x + near, from.x + far.min(length), false)
        } else {
            open.find_backward(row, from.x - near, from.x - far.min(length), false)
        };
        if let Some(wall) = wall {
            add_to_hull(Cell::new(wall - dx, row + dy));
        }
    }
    add_to_hull(to);
    2 * rise as usize
}
