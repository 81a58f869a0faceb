//! What a request's obstacles add to a route, on the smallest and the largest benchmark map.

use anyhow::Result;
use footpath::proto::{Obstacle, RouteRequest, World, obstacle};
use support::{Map, centre, navigator, race};

fn main() -> Result<()> {
    println!(
        "| Map | Obstacles | Route, µs | Added, µs | Of that, drawing them, µs |\n| --- | ---: | ---: | ---: | ---: |"
    );
    for name in ["den520d", "Berlin_0_1024"] {
        let map = Map::load(name)?;
        let (navigator, mut random) = (navigator(&map.scene)?, fastrand::Rng::with_seed(1));
        let mut without = None;
        for count in [0, 1, 50, 500] {
            let mut requests = map.requests();
            for request in &mut requests {
                let unit = |id: u32| Obstacle {
                    id: id.to_string(),
                    geometry: Some(obstacle::Geometry::At(centre(map.random_cell(&mut random)))),
                    ..Default::default()
                };
                request.world =
                    Some(World { obstacles: (0..count).map(unit).collect(), ..Default::default() });
                navigator.route(request)?;
            }
            // A route to its own start pays for the obstacles and for no search.
            let standing: Vec<RouteRequest> = requests
                .iter()
                .map(|request| RouteRequest { goal: request.start, ..request.clone() })
                .collect();
            let [whole, fixed] = race(
                requests.len(),
                [&|input| navigator.route(&requests[input]).is_ok(), &|input| {
                    navigator.route(&standing[input]).is_ok()
                }],
            )
            .map(|time| time.mean);
            let (base, fixed_base) = *without.get_or_insert((whole, fixed));
            println!("| {name} | {count} | {whole:.1} | {:.1} | {:.1} |", whole - base, fixed - fixed_base);
        }
    }
    Ok(())
}
