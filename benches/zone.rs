//! A whole outdoor zone beside tiled Recast and Detour: its build, its memory, its routes, its doors and its patches.

use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::rebuild_grid_request::Change;
use footpath::proto::*;
use rustix::time::{ClockId, clock_gettime};
use support::{
    Agent, Detour, OFF_ROAD_COST, ZONE_DOORS, Zone, build, navigator, on_one_core, percentile, race,
    zone_door,
};

/// Recast rounds the radius up to whole cells, so its cells are half the radius.
const AGENT: Agent = Agent { cell_size: 0.175, radius: 0.35, height: 1.8, max_step: 0.3, max_slope: 45.0 };
const RECAST_TILE_CELLS: u16 = 128;
const ZONE: Zone = Zone { side: 500.0 };
const ROUTES: usize = 100;
const UNITS: usize = 50;

/// Returns a result with the milliseconds of CPU time that all threads took for it.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let now = || clock_gettime(ClockId::ProcessCPUTime);
    let (before, result, after) = (now(), work()?, now());
    Ok((result, (after.tv_sec - before.tv_sec) as f64 * 1e3 + (after.tv_nsec - before.tv_nsec) as f64 / 1e6))
}

fn route_between([start, goal]: [Point; 2]) -> RouteRequest {
    RouteRequest { scene: "zone".into(), start: Some(start), goal: Some(goal), ..Default::default() }
}

/// Returns the milliseconds of the first route through the building under each set of shut doors.
fn first_queries(ours: &Navigator) -> Result<Vec<f64>> {
    let [x, z] = ZONE.site();
    let through =
        route_between([Point::new_3d(x - 5.0, 0.0, z + 7.0), Point::new_3d(x + 15.0, 3.0, z + 10.0)]);
    let first = |shut: usize| {
        let flags = (0..ZONE_DOORS).filter(|door| shut >> door & 1 == 1).map(zone_door).collect();
        Ok(timed(|| {
            Ok(ours.route(&RouteRequest {
                world: Some(World { flags, ..Default::default() }),
                ..through.clone()
            })?)
        })?
        .1)
    };
    (1..1 << ZONE_DOORS).rev().map(first).collect()
}

fn add_crate(ours: &Navigator, at: Point) -> Result<f64> {
    let walls =
        vec![Wall { center: Some(at), size: Some(Point::new_3d(1.0, 1.0, 1.0)), ..Default::default() }];
    let patch = Patch { add: Some(WalkArea { walls, ..Default::default() }), ..Default::default() };
    let request =
        RebuildGridRequest { scene: "zone".into(), change: Some(Change::Patch(patch)), ..Default::default() };
    Ok(timed(|| Ok(ours.rebuild_grid(request)?))?.1)
}

/// Prints the times of routes of some length, and returns Detour's over that of the fast search.
fn routes(ours: &Navigator, detour: &Detour, length: f64) -> Result<f64> {
    let (mut random, mut requests, mut costs, mut waypoints) = (Rng::with_seed(2), Vec::new(), Vec::new(), 0);
    while requests.len() < ROUTES {
        let ends = ZONE.random_ends(length, &mut random);
        let route = ours.route(&route_between(ends))?;
        if route.outcome() != Outcome::Complete || detour.route_on_level(ends).is_none() {
            continue;
        }
        // The units stand on the way, or a few metres from it.
        let unit = |_| {
            let at = route.waypoints[random.usize(..route.waypoints.len())].point();
            let [x, z] = [at.x, at.z].map(|value| value + length.min(100.0) * (0.1 * random.f64() - 0.05));
            Obstacle {
                geometry: Some(obstacle::Geometry::At(Point::new_3d(x, ZONE.height(x, z), z))),
                radius: 0.35,
                ..Default::default()
            }
        };
        let world = Some(World {
            obstacles: (0..UNITS.min(length as usize / 4)).map(unit).collect(),
            ..Default::default()
        });
        let taut = RouteRequest { smoothing: Smoothing::Taut.into(), ..route_between(ends) };
        if requests.len() < ROUTES / 10 {
            costs.push(
                route.cost
                    / ours.route(&RouteRequest { profile: "exact".into(), ..route_between(ends) })?.cost,
            );
        }
        waypoints += route.waypoints.len();
        requests.push((ends, [route_between(ends), taut, RouteRequest { world, ..route_between(ends) }]));
    }
    let ask = |input: usize, kind: usize| ours.route(&requests[input].1[kind]).is_ok();
    let times = race(
        ROUTES,
        [&|input| ask(input, 0), &|input| ask(input, 1), &|input| ask(input, 2), &|input| {
            detour.route_on_level(requests[input].0).is_some()
        }],
    );
    let [plain, taut, among, theirs] = times.map(|time| format!("{:.0} / {:.0}", time.mean, time.slow));
    let (mean, worst) = (costs.iter().sum::<f64>() / costs.len() as f64, percentile(costs, 100));
    let excess = format!("{:.1}% / {:.1}%", 100.0 * (mean - 1.0), 100.0 * (worst - 1.0));
    println!("| {length} m | {plain} | {taut} | {among} | {theirs} | {} | {excess} |", waypoints / ROUTES);
    Ok(times[3].mean / times[0].mean)
}

fn main() -> Result<()> {
    let (mut scene, mut faults) = (ZONE.scene(), Vec::new());
    let mut hold = |holds: bool, target: &'static str| faults.extend((!holds).then_some(target));
    let compile = timed(|| navigator(&scene))?.1;
    let exact = Profile { search: None, ..scene.profiles["default"].clone() };
    scene.profiles.insert("exact".into(), exact);
    let ours = navigator(&scene)?;
    let meshes = scene.variants["default"]
        .meshes
        .iter()
        .map(|mesh| (mesh, if mesh.terrain.is_some() { 1 } else { OFF_ROAD_COST }));
    let (detour, recast) = timed(|| Detour::of_meshes(meshes, AGENT, RECAST_TILE_CELLS))?;
    println!("Build, ms of CPU: {compile:.0}; Recast {recast:.0}");
    hold(compile <= recast, "the build is no slower than Recast's");

    let with_every_state = || navigator(&ZONE.scene()).and_then(|ours| first_queries(&ours).map(|_| ours));
    // A first run leaves this thread's search memory in place, which belongs to no scene.
    let all = on_one_core(|| with_every_state().and_then(|_| build(with_every_state)))?.1.bytes as f64 / 1e6;
    let theirs = detour.bytes as f64 / 1e6;
    println!("Memory kept after every set of flags, with the scene itself, MB: {all:.1}; Detour {theirs:.1}");
    hold(all <= 40.0, "it keeps 40 MB at most");

    let firsts = first_queries(&ours)?;
    let (median, worst) = (percentile(firsts.clone(), 50), percentile(firsts, 100));
    println!(
        "First query with new flags, ms: median {median:.2}, worst {worst:.1}, which is 1/{:.0} of a compile",
        compile / worst
    );
    hold(worst < compile / 100.0, "new flags take under a hundredth of a compile");

    println!(
        "\n| Route | Fast, µs | Taut | Among units | Detour | Waypoints | Cost over exact |\n| --- |{}",
        " ---: |".repeat(6)
    );
    routes(&ours, &detour, 10.0)?;
    routes(&ours, &detour, 50.0)?;
    hold(routes(&ours, &detour, 400.0)? >= 1.0, "a route of 400 m is no slower than Detour's");

    let (ours, mut random) = (navigator(&ZONE.scene())?, Rng::with_seed(3));
    let patches: Result<Vec<f64>> =
        (0..5).map(|_| add_crate(&ours, ZONE.random_ends(1.0, &mut random)[0])).collect();
    let patch = percentile(patches?, 50);
    println!("\nA patch that adds a crate, ms: {patch:.0}, which is 1/{:.0} of a compile", compile / patch);
    hold(patch < compile / 5.0, "a patch takes under a fifth of a compile");

    let large = Zone { side: 2000.0 }.scene();
    let started = Instant::now();
    let (large, built) = on_one_core(|| build(|| navigator(&large)))?;
    let (growth, bytes) = (started.elapsed().as_secs_f64() * 1e3 / compile, built.bytes as f64 / 1e6);
    let requests = Vec::from_iter(
        (0..20).map(|_| route_between(Zone { side: 2000.0 }.random_ends(1600.0, &mut random))),
    );
    let [route] = race(requests.len(), [&|input| large.route(&requests[input]).is_ok()]);
    println!(
        "A zone of 2 km, with 16 times the area: {growth:.1} times the build, {bytes:.0} MB, and {:.0} µs for 1,600 m",
        route.mean
    );
    hold(growth <= 16.0 * 1.1 && bytes <= 16.0 * all, "a zone grows no faster than its area");
    ensure!(faults.is_empty(), "these targets are missed: {}", faults.join("; "));
    Ok(())
}
