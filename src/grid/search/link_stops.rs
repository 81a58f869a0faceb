//! Shows links to JPS as cells at which its scans must stop.

use super::links::{Heuristic, LinkEdges};
use crate::geom::Cell;
use crate::sort::SharedSort;

pub struct LinkStops<'a> {
    pub link_edges: &'a LinkEdges,
    pub heuristic: &'a Heuristic,
    /// These are the cells at which links are entered, sorted twice: as (row, column) and as (column, row).
    entries: [Vec<(i32, i32)>; 2],
}

impl<'a> LinkStops<'a> {
    pub fn new(link_edges: &'a LinkEdges, heuristic: &'a Heuristic) -> Self {
        let by_row: Vec<(i32, i32)> = link_edges
            .all
            .iter()
            .filter_map(|edge| edge.from.spot.as_centre())
            .map(|cell| (cell.y, cell.x))
            .collect();
        debug_assert!(by_row.is_sorted());
        let mut by_column: Vec<(i32, i32)> = by_row.iter().map(|&(row, column)| (column, row)).collect();
        by_column.shared_sort();
        Self { link_edges, heuristic, entries: [by_row, by_column] }
    }

    /// Returns the nearest column ahead that is a link's entry or is `goal`, if there is one. It ignores
    /// walls.
    pub fn first_in_row(&self, from: Cell, dx: i32, goal: Option<i32>) -> Option<i32> {
        first_ahead(&self.entries[0], (from.y, from.x), dx, goal)
    }

    /// Returns the nearest row ahead that is a link's entry or is `goal`, if there is one. It ignores walls.
    pub fn first_in_column(&self, from: Cell, dy: i32, goal: Option<i32>) -> Option<i32> {
        first_ahead(&self.entries[1], (from.x, from.y), dy, goal)
    }
}

/// Scans along a row or a column. `from` and each of `entries` are the number of that line and a position on
/// it.
fn first_ahead(entries: &[(i32, i32)], from: (i32, i32), direction: i32, goal: Option<i32>) -> Option<i32> {
    let next = if direction > 0 {
        entries.get(entries.partition_point(|&entry| entry <= from))
    } else {
        entries[..entries.partition_point(|&entry| entry < from)].last()
    };
    let distance = |stop: &i32| (stop - from.1) * direction;
    let entry = next.filter(|entry| entry.0 == from.0).map(|entry| entry.1);
    entry.into_iter().chain(goal).filter(|stop| distance(stop) > 0).min_by_key(distance)
}
