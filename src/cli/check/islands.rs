//! Lists the separate pieces of ground in what `GetGrid` gives.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::top_down::{from_above, islands_by_size, walkable_cells};
use crate::proto::{Blocker, GetGridResponse, Point, RouteRequest};
use crate::{Error, Navigator};

/// An island is large if it has at least one part in this many of the largest one's ground.
const LARGE_SHARE: f64 = 100.0;

#[derive(Serialize)]
pub struct Island {
    /// The number of its cells, floors or walk boxes.
    pub size: usize,
    /// A legal point on the island.
    pub at: Point,
    /// What parts it from the largest, if it is large itself and no route leads to it from there.
    pub blockers: Vec<Blocker>,
    #[serde(skip)]
    is_large: bool,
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
        by_number
            .entry(number)
            .or_insert(Island { size: 0, at, blockers: Vec::new(), is_large: false })
            .size += 1;
    }
    let sizes = islands_by_size(grid);
    let ranked = sizes.iter().filter_map(|(number, size)| {
        Some(Island { is_large: size * LARGE_SHARE >= sizes[0].1, ..by_number.remove(number)? })
    });
    ranked.collect()
}

/// Finds what parts each large island from the first. `asked` names the scene and the variant.
pub fn explain(islands: &mut [Island], navigator: &Navigator, asked: &RouteRequest) -> Result<(), Error> {
    let Some((main, others)) = islands.split_first_mut() else { return Ok(()) };
    for island in others.iter_mut().filter(|island| island.is_large) {
        let request = RouteRequest {
            start: Some(main.at),
            goal: Some(island.at),
            require_complete: true,
            explain: true,
            ..asked.clone()
        };
        island.blockers = match navigator.route(&request) {
            // A level that is too tangled to explain is not at fault.
            Err(Error::LimitExceeded { .. }) => Vec::new(),
            route => route?.blockers,
        };
    }
    Ok(())
}
