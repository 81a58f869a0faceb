//! A whole `Navigator` route on walk boxes beside `polyanya`, on the Moving AI maps traced into polygons. A second table
//! sets routes with many links, and among packed units, beside plain ones.

use anyhow::{Result, ensure};
use footpath::proto::{
    BatchRequest, CheckPathRequest, Link, Obstacle, Outcome, Point, PutSceneRequest, Query, RouteRequest,
    Scene, World, obstacle, query,
};
use footpath::{Limits, Navigator};
use support::{AnyAngle, Cell, Map, build, centre, chosen_maps, island, judge, race, traced};

const UNITS: usize = 50;
/// The packed units stand in a square with this many on a side.
const PACKED_SIDE: usize = 20;
/// The second table times this many of a map's routes, and its batch has as many.
const FEW: usize = 8;

/// Gives a map with only the queries on its main island, a cell of that island, and the island as a scene.
fn load(name: &str) -> Result<(Map, Cell, Scene)> {
    let mut map = Map::load(name)?;
    let middle = map.queries[map.queries.len() / 2].0;
    let (on_mesh, scene) = (island(&map, middle), traced(&map, middle));
    map.queries = map.queries.iter().copied().filter(|query| on_mesh[map.index(query.0)]).collect();
    Ok((map, middle, scene))
}

/// Gives a navigator that has the scene, and the number of its boxes.
fn compile(scene: &Scene) -> Result<(Navigator, u32)> {
    let mut limits = Limits::default();
    // The outline of a whole map is one polygon.
    limits.max_outline_points = 1 << 20;
    let navigator = Navigator::with_limits(limits)?;
    let stored = navigator.put_scene(PutSceneRequest { scene: Some(scene.clone()), ..Default::default() })?;
    Ok((navigator, stored.variants["default"].boxes))
}

/// Gives how many times faster footpath is.
fn measure(name: &str) -> Result<f64> {
    let (map, middle, scene) = load(name)?;
    let ((ours, boxes), our_build) = build(|| compile(&scene))?;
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

/// Gives the scene with links that run both ways between random cells, each for the cost of five steps.
fn with_links(map: &Map, scene: &Scene, count: usize) -> Scene {
    let (mut scene, mut random) = (scene.clone(), fastrand::Rng::with_seed(2));
    let ends = std::iter::repeat_with(|| (map.random_cell(&mut random), map.random_cell(&mut random)));
    let links = ends.filter(|(entry, exit)| entry != exit).take(count).map(|(entry, exit)| Link {
        entry: Some(centre(entry)),
        exit: Some(centre(exit)),
        cost: Some(5.0),
        two_way: true,
        ..Default::default()
    });
    scene.variants.entry("default".into()).or_default().links.extend(links);
    scene
}

/// Gives a square of units round a cell, with narrow gaps between them. Each unit's id is its index.
fn packed(middle: Cell) -> Vec<Obstacle> {
    let offset = |place: usize| 2.2 * (place as f64 - (PACKED_SIDE / 2) as f64);
    let unit = |index: usize| {
        let (x, y) = (offset(index % PACKED_SIDE), offset(index / PACKED_SIDE));
        let at = Point::new(centre(middle).x + x, centre(middle).y + y);
        Obstacle {
            id: index.to_string(),
            geometry: Some(obstacle::Geometry::At(at)),
            radius: 1.0,
            ..Default::default()
        }
    };
    (0..PACKED_SIDE * PACKED_SIDE).map(unit).collect()
}

/// Prints a row of the second table.
fn measure_matches(name: &str) -> Result<()> {
    let (map, middle, scene) = load(name)?;
    let ours = compile(&scene)?.0;
    let few_links = compile(&with_links(&map, &scene, 40))?.0;
    let many_links = compile(&with_links(&map, &scene, 4096))?.0;
    let all = map.requests();
    let plain: Vec<RouteRequest> =
        (0..FEW).map(|index| all[(2 * index + 1) * all.len() / (2 * FEW)].clone()).collect();

    // Each of these routes is for one of the units in the middle row, which ignores itself.
    let units = packed(middle);
    let of_unit = |(index, request): (usize, &RouteRequest)| {
        let unit = &units[PACKED_SIDE * PACKED_SIDE / 2 + (PACKED_SIDE - FEW) / 2 + index];
        let Some(obstacle::Geometry::At(at)) = unit.geometry else { unreachable!("the units are round") };
        RouteRequest {
            start: Some(at),
            goal: request.goal,
            ignore: vec![unit.id.clone()],
            ..Default::default()
        }
    };
    let routes: Vec<RouteRequest> = plain.iter().enumerate().map(of_unit).collect();
    let world = Some(World { obstacles: units, ..Default::default() });
    let alone: Vec<RouteRequest> = routes
        .iter()
        .map(|route| RouteRequest { scene: name.into(), world: world.clone(), ..route.clone() })
        .collect();
    let queries = routes.into_iter().map(|route| Query { query: Some(query::Query::Route(route)) }).collect();
    let batch = BatchRequest { scene: name.into(), world, queries, ..Default::default() };
    alone.iter().try_for_each(|request| ours.route(request).map(drop))?;
    ours.batch(&batch)?;

    let [own, few, many, among_packed] = race(
        FEW,
        [
            &|input| ours.route(&plain[input]).is_ok(),
            &|input| few_links.route(&plain[input]).is_ok(),
            &|input| many_links.route(&plain[input]).is_ok(),
            &|input| ours.route(&alone[input]).is_ok(),
        ],
    );
    let [batched] = race(1, [&|_| ours.batch(&batch).is_ok()]);
    println!(
        "| {name} | {:.0} | {:.1} | {:.1} | {:.1} | {:.2} |",
        own.mean,
        few.mean / own.mean,
        many.mean / own.mean,
        among_packed.mean / own.mean,
        batched.mean / (FEW as f64 * among_packed.mean)
    );
    Ok(())
}

fn main() -> Result<()> {
    println!(
        "| Map | Boxes | footpath, µs | `polyanya`, µs | Times faster | Lengths differ by | With {UNITS} units, µs | footpath, ms / MB | `polyanya`, ms / MB |"
    );
    println!("| --- |{}", " ---: |".repeat(8));
    let ratios = chosen_maps().iter().map(|name| measure(name)).collect::<Result<Vec<_>>>()?;
    println!(
        "\n| Map | A plain route, µs | With 40 links, times that | With 4,096 links | Among 400 packed units | A batch of those, over the same alone |"
    );
    println!("| --- |{}", " ---: |".repeat(5));
    chosen_maps().iter().try_for_each(|name| measure_matches(name))?;
    ensure!(ratios.iter().all(|&ratio| ratio >= 1.0), "polyanya is faster on a map");
    judge("Walk boxes beside polyanya", &ratios, 1.0)
}
