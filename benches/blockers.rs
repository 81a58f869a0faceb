//! What it costs to say what is in the way, on the game maps.

use std::time::Instant;

use anyhow::{Result, ensure};
use footpath::proto::*;
use support::{GAME_MAPS, Map, centre, named_maps_or, navigator, percentile, race};

/// At this radius, many of a map's routes are cut off by a gap.
const WIDE: f64 = 2.5;
const ROUTES: usize = 10;

fn milliseconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    println!("| Map | Compile, ms | An obstacle, ms | A narrow gap, ms | A move: clear / with a hit, µs |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for name in named_maps_or(&GAME_MAPS) {
        let mut map = Map::load(&name)?;
        map.profile().radius = WIDE;
        let (ours, compile) = milliseconds(|| navigator(&map.scene));
        let (ours, mut times) = (ours?, [Vec::new(), Vec::new()]);
        for &(start, goal) in map.queries.iter().rev() {
            let mut request = RouteRequest {
                scene: name.clone(),
                start: Some(centre(start)),
                goal: Some(centre(goal)),
                ..Default::default()
            };
            let route = ours.route(&request)?;
            let is_narrow = route.outcome() == Outcome::Partial;
            if times[usize::from(is_narrow)].len() < ROUTES {
                if !is_narrow {
                    let end = route.waypoints.last().map(Waypoint::point);
                    request.obstacles = vec![Obstacle {
                        geometry: end.map(obstacle::Geometry::At),
                        radius: 3.0,
                        ..Default::default()
                    }];
                    (request.start, request.goal, request.max_snap) =
                        (route.waypoints.first().map(Waypoint::point), end, Some(1.0));
                }
                let (explained, time) =
                    milliseconds(|| ours.route(&RouteRequest { explain: true, ..request }));
                ensure!(!explained?.blockers.is_empty(), "a route on {name} has no blockers");
                times[usize::from(is_narrow)].push(time);
            }
        }
        let [obstacle, gap] =
            times.map(
                |times| {
                    if times.is_empty() { "none".into() } else { format!("{:.1}", percentile(times, 50)) }
                },
            );

        let mut moves = Vec::new();
        for &(start, goal) in &map.queries {
            let ray = RaycastRequest {
                scene: name.clone(),
                start: Some(centre(start)),
                target: Some(centre(goal)),
                ..Default::default()
            };
            if let RaycastResponse { stop: Some(stop), normal: Some(normal), .. } = ours.raycast(&ray)? {
                let toward = |sign: f64| {
                    Some(Point::new(stop.x + sign * 0.2 * normal.x, stop.y + sign * 0.2 * normal.y))
                };
                moves.push([1.0, -1.0].map(|sign| MoveAlongRequest {
                    scene: name.clone(),
                    start: Some(stop),
                    target: toward(sign),
                    ..Default::default()
                }));
            }
        }
        let ask = |input: usize, kind: usize| ours.move_along(&moves[input][kind]).is_ok();
        let [clear, hit] =
            race(moves.len(), [&|input| ask(input, 0), &|input| ask(input, 1)]).map(|time| time.mean);
        println!("| {name} | {compile:.1} | {obstacle} | {gap} | {clear:.2} / {hit:.2} |");
    }
    Ok(())
}
