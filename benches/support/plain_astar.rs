//! The `pathfinding` crate's A*, with footpath's moves and heuristic and no allocation for successors.

use pathfinding::prelude::astar;

use crate::map::{Cell, Map};

/// The peer's integer for a straight step. A diagonal is 1.4 of these.
pub const STRAIGHT: u32 = 10;
const DIAGONAL: u32 = 14;

/// The cost of the cheapest path. `factor` is the cost of entering a cell, and 1 at the least.
#[inline]
pub fn plain_astar(
    map: &Map,
    (start, goal): (Cell, Cell),
    factor: impl Fn(Cell) -> u32 + Copy,
) -> Option<u32> {
    let successors = |&(x, y): &Cell| {
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)].into_iter().filter_map(
            move |(dx, dy)| {
                let (next, is_diagonal) = ((x + dx, y + dy), dx != 0 && dy != 0);
                let is_legal = map.is_open(next)
                    && (!is_diagonal || (map.is_open((x + dx, y)) && map.is_open((x, y + dy))));
                is_legal.then(|| (next, factor(next) * if is_diagonal { DIAGONAL } else { STRAIGHT }))
            },
        )
    };
    let octile = |&(x, y): &Cell| {
        let (dx, dy) = (x.abs_diff(goal.0), y.abs_diff(goal.1));
        STRAIGHT * dx.max(dy) + (DIAGONAL - STRAIGHT) * dx.min(dy)
    };
    astar(&start, successors, octile, |&cell| cell == goal).map(|(_, cost)| cost)
}
