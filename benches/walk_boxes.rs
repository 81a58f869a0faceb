//! A whole `Navigator` route on walk boxes beside `polyanya`, on the Moving AI maps traced into polygons.

use anyhow::{Result, ensure};
use footpath::proto::{CheckPathRequest, Obstacle, Outcome, PutSceneRequest, RouteRequest, World, obstacle};
use footpath::{Limits, Navigator};
use support::{AnyAngle, Map, build, centre, chosen_maps, island, judge, race, traced};

const UNITS: usize = 50;

/// Gives how many times faster footpath is.
fn measure(name: &str) -> Result<f64> {
    let mut map = Map::load(name)?;
    let middle = map.queries[map.queries.len() / 2].0;
    let (on_mesh, scene) = (island(&map, middle), traced(&map, middle));
    map.queries = map.queries.iter().copied().filter(|query| on_mesh[map.index(query.0)]).collect();

    let mut limits = Limits::default();
    // The outline of a whole map is one polygon.
    limits.max_outline_points = 1 << 20;
    let ((ours, boxes), our_build) = build(|| {
        let navigator = Navigator::with_limits(limits.clone())?;
        let stored =
            navigator.put_scene(PutSceneRequest { scene: Some(scene.clone()), ..Default::default() })?;
        Ok((navigator, stored.variants["default"].boxes))
    })?;
    let (peer, peer_build) = build(|| Ok(AnyAngle::new(&map, middle)))?;

    let (requests, mut random) = (map.requests(), fastrand::Rng::with_seed(1));
    let unit = |_| Obstacle {
        geometry: Some(obstacle::Geometry::At(centre(map.random_cell(&mut random)))),
        radius: 1.0,
        ..Default::default()
    };
    let world = Some(World { obstacles: (0..UNITS).map(unit).collect(), ..Default::default() });
    let crowded: Vec<_> =
        requests.iter().map(|request| RouteRequest { world: world.clone(), ..request.clone() }).collect();

    crowded.iter().try_for_each(|request| ours.route(request).map(drop))?;
    let mut longest = 0.0_f64;
    for (request, &query) in requests.iter().zip(&map.queries) {
        let route = ours.route(request)?;
        let check =
            CheckPathRequest { scene: name.into(), waypoints: route.waypoints.clone(), ..Default::default() };
        ensure!(
            route.outcome() == Outcome::Complete && ours.check_path(&check)?.valid,
            "{name}: no legal route for {query:?}"
        );
        // The peer's lengths are single precision.
        let ratio =
            peer.route(query).filter(|&length| length > 0.0).map_or(1.0, |length| route.cost / length);
        ensure!(ratio <= 1.0 + 1e-5, "{name}: the route for {query:?} is {ratio} times the peer's");
        longest = longest.max((ratio - 1.0).abs());
    }
    let [own, other, among_units] = race(
        requests.len(),
        [
            &|input| ours.route(&requests[input]).is_ok(),
            &|input| peer.route(map.queries[input]).is_some(),
            &|input| ours.route(&crowded[input]).is_ok(),
        ],
    );
    let [own_build, other_build] =
        [our_build, peer_build].map(|built| format!("{:.0} / {:.1}", built.millis, built.bytes as f64 / 1e6));
    let ratio = other.mean / own.mean;
    println!(
        "| {name} | {boxes} | {:.0} | {:.0} | {ratio:.1} | {longest:.0e} | {:.0} | {own_build} | {other_build} |",
        own.mean, other.mean, among_units.mean
    );
    Ok(ratio)
}

fn main() -> Result<()> {
    println!(
        "| Map | Boxes | footpath, µs | `polyanya`, µs | Times faster | Lengths differ by | With {UNITS} units, µs | footpath, ms / MB | `polyanya`, ms / MB |"
    );
    println!("| --- |{}", " ---: |".repeat(8));
    let ratios = chosen_maps().iter().map(|name| measure(name)).collect::<Result<Vec<_>>>()?;
    ensure!(ratios.iter().all(|&ratio| ratio >= 1.0), "polyanya is faster on a map");
    judge("Walk boxes beside polyanya", &ratios, 1.0)
}
