//! Links as jump point search sees them: cells at which its scans must stop.

use super::links::LinkEdges;
use crate::geom::{Cell, CellBox};
use crate::search::link_heuristic::LinkHeuristic;
use crate::search::octile::Octile;

pub struct LinkStops<'a> {
    pub link_edges: &'a LinkEdges,
    pub heuristic: LinkHeuristic,
    /// The entries, sorted, as row and column and as column and row.
    entries: [Vec<(i32, i32)>; 2],
}

impl<'a> LinkStops<'a> {
    pub fn new(link_edges: &'a LinkEdges, octile: Octile, goal: CellBox) -> Self {
        let by_row: Vec<(i32, i32)> = link_edges.0.iter().map(|edge| (edge.from.cell.y, edge.from.cell.x)).collect();
        let mut by_column: Vec<(i32, i32)> = by_row.iter().map(|&(row, column)| (column, row)).collect();
        by_column.sort_unstable();
        Self {
            link_edges,
            heuristic: LinkHeuristic::new(octile, goal, link_edges.with_costs()),
            entries: [by_row, by_column],
        }
    }

    /// The column of the next entry along a row, or `goal` if that is ahead and nearer.
    pub fn first_in_row(&self, from: Cell, dx: i32, goal: Option<i32>) -> Option<i32> {
        first_ahead(&self.entries[0], (from.y, from.x), dx, goal)
    }

    pub fn first_in_column(&self, from: Cell, dy: i32, goal: Option<i32>) -> Option<i32> {
        first_ahead(&self.entries[1], (from.x, from.y), dy, goal)
    }
}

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
