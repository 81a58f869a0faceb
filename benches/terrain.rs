//! Routes over terrain costs beside the `pathfinding` crate's A* with the same costs.

use anyhow::{Result, ensure};
use fastrand::Rng;
use support::{FACTORS, Map, STRAIGHT, chosen_maps, judge, navigator, plain_astar, race};

/// The peer takes tens of milliseconds a query, so only every so many are run.
const QUERY_STEP: usize = 3;

/// Round patches of 3 to 24 cells in radius, which together cover about two thirds of the map.
fn patches(map: &Map, random: &mut Rng) -> Vec<u8> {
    let mut factors = vec![1; map.open.len()];
    for _ in 0..map.open.len() / 640 {
        let (x, y, radius) = (random.i32(0..map.columns), random.i32(0..map.rows), random.i32(3..=24));
        let factor = FACTORS[random.usize(1..FACTORS.len())];
        for (dx, dy) in (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy))) {
            if dx * dx + dy * dy <= radius * radius && map.is_open((x + dx, y + dy)) {
                factors[map.index((x + dx, y + dy))] = factor;
            }
        }
    }
    factors
}

/// Another terrain in each cell, which leaves no uniform ground to take advantage of.
fn speckles(map: &Map, random: &mut Rng) -> Vec<u8> {
    map.open.iter().map(|_| FACTORS[random.usize(..FACTORS.len())]).collect()
}

/// The mean microseconds of footpath and of the peer.
fn compare(name: &str, terrain: fn(&Map, &mut Rng) -> Vec<u8>) -> Result<(f64, f64)> {
    let mut map = Map::load(name)?;
    map.queries = map.queries.iter().copied().step_by(QUERY_STEP).collect();
    let factors = terrain(&map, &mut Rng::with_seed(1));
    map.set_terrain(factors.clone())?;

    let (navigator, requests) = (navigator(&map.scene)?, map.requests());
    let peer = |&query: &_| plain_astar(&map, query, |cell| factors[map.index(cell)].into());
    for (request, query) in requests.iter().zip(&map.queries) {
        let cost = (navigator.route(request)?.cost * f64::from(STRAIGHT)).round() as u32;
        ensure!(Some(cost) == peer(query), "{name}: the costs of {query:?} differ");
    }
    let [ours, theirs] = race(
        requests.len(),
        [&|input| navigator.route(&requests[input]).is_ok(), &|input| peer(&map.queries[input]).is_some()],
    );
    Ok((ours.mean, theirs.mean))
}

fn main() -> Result<()> {
    println!(
        "| Map | Patches: footpath, µs | `pathfinding`, µs | Ratio | Speckles: footpath, µs | `pathfinding`, µs | Ratio |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    let mut ratios = [Vec::new(), Vec::new()];
    for name in chosen_maps() {
        print!("| {name} |");
        for (terrain, ratios) in [patches, speckles].into_iter().zip(&mut ratios) {
            let (ours, theirs) = compare(&name, terrain)?;
            print!(" {ours:.0} | {theirs:.0} | {:.1} |", theirs / ours);
            ratios.push(theirs / ours);
        }
        println!();
    }
    judge("Patches", &ratios[0], 3.0).and(judge("Speckles", &ratios[1], 3.0))
}
