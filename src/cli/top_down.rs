//! Reads the cells and floors of a `GetGrid` answer as they are seen from above.

use std::collections::BTreeMap;

use crate::proto::{GetGridResponse, Point, UpAxis};
use crate::sort::SharedSort;

/// A walkable cell of a flat grid, or a floor.
pub struct WalkableCell {
    pub column: usize,
    pub row: usize,
    /// The floor's number within its cell, counted upward from 0.
    pub floor: usize,
    pub height: f64,
}

/// Returns the walkable cells or floors, in the order of the answer's `islands`. The answer must cover the
/// whole grid.
pub fn walkable_cells(grid: &GetGridResponse) -> impl Iterator<Item = WalkableCell> {
    let window = grid.window.unwrap_or_default();
    let floors = grid.floors.as_ref();
    let columns = window.columns as usize;
    let mut heights = floors.into_iter().flat_map(|floors| &floors.heights);
    let count = move |cell: usize| match floors {
        Some(floors) => floors.counts[cell] as usize,
        None => usize::from(grid.walkable[cell / 8] >> (cell % 8) & 1),
    };
    (0..columns * window.rows as usize)
        .flat_map(move |cell| (0..count(cell)).map(move |floor| (cell, floor)))
        .map(move |(cell, floor)| {
            let height = heights.next().map_or(0.0, |&height| height.into());
            WalkableCell { column: cell % columns, row: cell / columns, floor, height }
        })
}

/// Returns each island's number and size, the largest first. A size is a count of cells or floors, or an area of walk boxes.
pub fn islands_by_size(grid: &GetGridResponse) -> Vec<(u32, f64)> {
    let boxes = grid.polygons.iter().map(|each| {
        let edges = each.points.iter().zip(each.points.iter().cycle().skip(1));
        (each.island, edges.map(|(from, to)| from.x * to.y - from.y * to.x).sum::<f64>() / 2.0)
    });
    let mut sizes = BTreeMap::new();
    for (island, size) in boxes.chain(grid.islands.iter().map(|&island| (island, 1.0))) {
        *sizes.entry(island).or_insert(0.0) += size;
    }
    let mut sizes = Vec::from_iter(sizes);
    sizes.shared_sort_by(|a, b| b.1.total_cmp(&a.1));
    sizes
}

/// Converts a point of the scene to one with x along the columns, y along the rows and z up. It is its own
/// inverse.
pub fn from_above(grid: &GetGridResponse, point: Point) -> Point {
    let is_y_up = grid.floors.is_some() && grid.up() == UpAxis::Y;
    if is_y_up { Point::new_3d(point.x, point.z, point.y) } else { point }
}
