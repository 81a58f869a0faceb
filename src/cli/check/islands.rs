//! Lists the separate pieces of ground in what `GetGrid` gives.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::top_down::{from_above, walkable_cells};
use crate::proto::{GetGridResponse, Point};

#[derive(Serialize)]
pub struct Island {
    /// The number of its cells, floors or walk boxes.
    pub size: usize,
    /// A legal point on the island.
    pub at: Point,
}

/// Returns the islands, largest first. The grid must have been fetched with `with_islands`.
pub fn of(grid: &GetGridResponse) -> Vec<Island> {
    let boxes = grid.polygons.iter().map(|polygon| {
        let mean = |axis: fn(&Point) -> f64| {
            polygon.points.iter().map(axis).sum::<f64>() / polygon.points.len() as f64
        };
        (polygon.island, Point::new(mean(|point| point.x), mean(|point| point.y)))
    });
    let bounds = grid.bounds.unwrap_or_default();
    let middle = |index: usize| (index as f64 + 0.5) * grid.cell_size;
    let centres = walkable_cells(grid).map(|walkable| {
        from_above(
            grid,
            Point::new_3d(
                bounds.x + middle(walkable.column),
                bounds.y + middle(walkable.row),
                walkable.height,
            ),
        )
    });
    let mut by_number = BTreeMap::new();
    for (number, at) in boxes.chain(grid.islands.iter().copied().zip(centres)) {
        by_number.entry(number).or_insert(Island { size: 0, at }).size += 1;
    }
    let mut islands: Vec<Island> = by_number.into_values().collect();
    islands.sort_by_key(|island| std::cmp::Reverse(island.size));
    islands
}
