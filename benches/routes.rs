//! A whole `Navigator` route beside the `pathfinding` crate's A*, on the Moving AI maps.

mod support;

use anyhow::{Result, ensure};
use pathfinding::prelude::astar;
use support::{Cell, Map, chosen_maps, geometric_mean, mean_micros, navigator};

const TARGET_RATIO: f64 = 40.0;

/// The default profile's costs, as integers.
const STRAIGHT: u32 = 10;
const DIAGONAL: u32 = 14;

fn main() -> Result<()> {
    println!("| Map | footpath, µs | `pathfinding`, µs | Ratio |\n| --- | ---: | ---: | ---: |");
    let mut ratios = Vec::new();
    for name in chosen_maps() {
        let map = Map::load(&name)?;
        let (navigator, requests) = (navigator(&map.scene)?, map.requests());
        for (request, query) in requests.iter().zip(&map.queries) {
            let cost = (navigator.route(request)?.cost * f64::from(STRAIGHT)).round() as u32;
            ensure!(Some(cost) == peer_route(&map, query), "{name}: the costs of {query:?} differ");
        }
        let ours = mean_micros(&requests, |request| navigator.route(request));
        let theirs = mean_micros(&map.queries, |query| peer_route(&map, query));
        println!("| {name} | {ours:.1} | {theirs:.0} | {:.1} |", theirs / ours);
        ratios.push(theirs / ours);
    }
    println!("\nGeometric mean of the ratios: {:.1} (target {TARGET_RATIO})", geometric_mean(&ratios));
    Ok(())
}

/// The same moves, costs and heuristic, with no allocation for successors.
fn peer_route(map: &Map, &(start, goal): &(Cell, Cell)) -> Option<u32> {
    let successors = |&(x, y): &Cell| {
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)].into_iter().filter_map(
            move |(dx, dy)| {
                let is_diagonal = dx != 0 && dy != 0;
                let is_legal = map.is_open((x + dx, y + dy))
                    && (!is_diagonal || (map.is_open((x + dx, y)) && map.is_open((x, y + dy))));
                is_legal.then_some(((x + dx, y + dy), if is_diagonal { DIAGONAL } else { STRAIGHT }))
            },
        )
    };
    let octile = |&(x, y): &Cell| {
        let (dx, dy) = (x.abs_diff(goal.0), y.abs_diff(goal.1));
        STRAIGHT * dx.max(dy) + (DIAGONAL - STRAIGHT) * dx.min(dy)
    };
    astar(&start, successors, octile, |&cell| cell == goal).map(|(_, cost)| cost)
}
