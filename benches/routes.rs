//! A whole `Navigator` route beside the `pathfinding` crate's A*, on the Moving AI maps.

use anyhow::{Result, ensure};
use support::{Map, STRAIGHT, chosen_maps, judge, navigator, plain_astar, time};

fn main() -> Result<()> {
    println!("| Map | footpath, µs | `pathfinding`, µs | Ratio |\n| --- | ---: | ---: | ---: |");
    let mut ratios = Vec::new();
    for name in chosen_maps() {
        let map = Map::load(&name)?;
        let (navigator, requests) = (navigator(&map.scene)?, map.requests());
        for (request, &query) in requests.iter().zip(&map.queries) {
            let cost = (navigator.route(request)?.cost * f64::from(STRAIGHT)).round() as u32;
            ensure!(Some(cost) == plain_astar(&map, query, |_| 1), "{name}: the costs of {query:?} differ");
        }
        let ours = time(&requests, |request| navigator.route(request)).mean;
        let theirs = time(&map.queries, |&query| plain_astar(&map, query, |_| 1)).mean;
        println!("| {name} | {ours:.1} | {theirs:.0} | {:.1} |", theirs / ours);
        ratios.push(theirs / ours);
    }
    judge("Beside `pathfinding`", &ratios, 40.0)
}
