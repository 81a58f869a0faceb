//! Surfaces beside Recast, Detour and `pathfinding`, on Recast's own two sample levels.

use anyhow::{Result, ensure};
use footpath::proto::{
    GetGridRequest, Obstacle, Outcome, Point, Profile, RouteRequest, RouteResponse, Search, Smoothing, World,
    obstacle,
};
use footpath::{Limits, Navigator, read_scenes};
use support::{Agent, Detour, FloorGraph, build, navigator, on_one_core, race, test_data};

/// The defaults of Recast's sample.
const AGENT: Agent = Agent { cell_size: 0.3, radius: 0.6, height: 2.0, max_step: 0.9, max_slope: 45.0 };
const PAIRS: usize = 1000;
const OBSTACLES: usize = 50;

/// The number that a setting is written as.
fn exactly(value: f32) -> Result<f64> {
    Ok(value.to_string().parse()?)
}

fn length_from_above(route: &RouteResponse) -> f64 {
    route.waypoints.windows(2).map(|leg| (leg[1].x - leg[0].x).hypot(leg[1].z - leg[0].z)).sum()
}

/// Moves the ends of a request from the centres of their cells to other legal points there, as a game's 32-bit floats would be.
fn off_centre(
    navigator: &Navigator,
    request: RouteRequest,
    random: &mut fastrand::Rng,
) -> Result<RouteRequest> {
    loop {
        let mut shift = |value: f64| f64::from(value as f32 + AGENT.cell_size * (random.f32() - 0.5));
        let [start, goal] = [request.start, request.goal]
            .map(|end| end.map(|at| Point::new_3d(shift(at.x), at.y, shift(at.z))));
        let moved = RouteRequest { start, goal, ..request.clone() };
        let route = navigator.route(&moved)?;
        if !route.start_snapped && !route.goal_snapped {
            return Ok(moved);
        }
    }
}

fn measure(name: &str) -> Result<()> {
    let path = test_data()?.join(format!("levels/obj/{name}.obj"));
    let mut scene = read_scenes([path], &Limits::default())?.remove(0).scene;
    let [radius, height, max_step, max_slope] =
        [AGENT.radius, AGENT.height, AGENT.max_step, AGENT.max_slope].map(exactly);
    let profile = Profile {
        radius: radius?,
        height: Some(height?),
        max_step: Some(max_step?),
        max_slope: Some(max_slope?),
        ..Default::default()
    };
    scene.profiles.insert("fast".into(), Profile { search: Some(Search::Fast.into()), ..profile.clone() });
    scene.profiles.insert("default".into(), profile);
    scene.cell_size = Some(exactly(AGENT.cell_size)?);
    let mut all_fast = scene.clone();
    all_fast.profiles.insert("default".into(), scene.profiles["fast"].clone());
    let (_, fast_alone) = on_one_core(|| build(|| navigator(&all_fast)))?;
    let (ours, alone) = on_one_core(|| build(|| navigator(&scene)))?;
    let by_recast =
        || Detour::of_meshes(scene.variants["default"].meshes.iter().map(|mesh| (mesh, 1)), AGENT, 0);
    let detour = by_recast()?;
    let [shared_millis, recast_millis] =
        race(1, [&|_| navigator(&scene).is_ok(), &|_| by_recast().is_ok()]).map(|time| time.mean / 1e3);

    let floors =
        FloorGraph::new(ours.get_grid(&GetGridRequest { scene: name.into(), ..Default::default() })?)?;
    let common: Vec<usize> =
        (0..floors.centres.len()).filter(|&floor| detour.covers(floors.centres[floor])).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut any = || common[random.usize(..common.len())];
    let ends = |pair: [usize; 2]| pair.map(|floor| floors.centres[floor]);
    let request = |pair: [usize; 2]| {
        let [start, goal] = ends(pair).map(Some);
        RouteRequest { scene: name.into(), start, goal, ..Default::default() }
    };
    let taut = |pair| RouteRequest { smoothing: Smoothing::Taut.into(), ..request(pair) };
    let (mut joined, mut only, mut ratios, mut waypoints) = (Vec::new(), [0; 2], [0.0; 2], 0);
    let mut cheaper = 0;
    for pair in (0..PAIRS).map(|_| [any(), any()]).filter(|pair| pair[0] != pair[1]) {
        let route = ours.route(&request(pair))?;
        let tenths = (route.cost * 10.0 / f64::from(AGENT.cell_size)).round() as u32;
        let cost = (route.outcome() == Outcome::Complete).then_some(tenths);
        // The peer sees only the floors, so a route through a narrow passage may cost less, or be the only one.
        let by_floors = floors.cost(pair);
        ensure!(
            cost.unwrap_or(u32::MAX) <= by_floors.unwrap_or(u32::MAX),
            "{name}: the route of {:?} costs more",
            ends(pair)
        );
        cheaper += usize::from(cost != by_floors);
        match (cost, detour.route_on_level(ends(pair))) {
            (Some(_), Some(theirs)) => {
                ratios[0] += length_from_above(&route) / theirs;
                ratios[1] += length_from_above(&ours.route(&taut(pair))?) / theirs;
                waypoints += route.waypoints.len();
                joined.push(pair);
            }
            (Some(_), None) => only[0] += 1,
            (None, Some(_)) => only[1] += 1,
            (None, None) => {}
        }
    }

    let unit = |_| Obstacle {
        geometry: Some(obstacle::Geometry::At(floors.centres[any()])),
        radius: 0.6,
        ..Default::default()
    };
    let world = Some(World { obstacles: (0..OBSTACLES).map(unit).collect(), ..Default::default() });
    let crowded = |pair| RouteRequest { world: world.clone(), ..request(pair) };
    let fast = |request| RouteRequest { profile: "fast".into(), ..request };
    let mut off_centres = Vec::new();
    for &pair in &joined {
        off_centres.push(off_centre(&ours, fast(request(pair)), &mut random)?);
    }
    let all =
        |make: &dyn Fn([usize; 2]) -> RouteRequest| Vec::from_iter(joined.iter().map(|&pair| make(pair)));
    let [exact, quick] = [all(&request), all(&|pair| fast(request(pair)))];
    let [exact_taut, quick_taut] = [all(&taut), all(&|pair| fast(taut(pair)))];
    let [exact_among, quick_among] = [all(&crowded), all(&|pair| fast(crowded(pair)))];
    // The target's contenders race alone. The machine's speed would drift while the slow ones took their turns in between.
    let [quick, quick_off, by_detour] = race(
        joined.len(),
        [
            &|input| ours.route(&quick[input]).is_ok(),
            &|input| ours.route(&off_centres[input]).is_ok(),
            &|input| detour.route_on_level(ends(joined[input])).is_some(),
        ],
    )
    .map(|time| time.mean);
    let [plain, tight, among, quick_tight, quick_among, by_astar] = race(
        joined.len(),
        [
            &|input| ours.route(&exact[input]).is_ok(),
            &|input| ours.route(&exact_taut[input]).is_ok(),
            &|input| ours.route(&exact_among[input]).is_ok(),
            &|input| ours.route(&quick_taut[input]).is_ok(),
            &|input| ours.route(&quick_among[input]).is_ok(),
            &|input| floors.cost(joined[input]).is_some(),
        ],
    )
    .map(|time| time.mean);

    let [longer, longer_taut] = ratios.map(|sum| 100.0 * (sum / joined.len() as f64 - 1.0));
    let (megabytes, agreed) = (|bytes: usize| bytes as f64 / 1e6, PAIRS - only[0] - only[1]);
    println!("{name}: {} floors, {} of them on Detour's mesh", floors.centres.len(), common.len());
    println!("  Build: {shared_millis:.1} ms, or {:.1} on one core; Recast {recast_millis:.1}", alone.millis);
    println!(
        "  Memory: {:.2} MB, at the most {:.2}; Detour {:.2}",
        megabytes(alone.bytes),
        megabytes(alone.peak_bytes),
        megabytes(detour.bytes)
    );
    println!(
        "  Reach: {agreed} of {PAIRS} pairs agree; joined only by footpath {}, only by Detour {}",
        only[0], only[1]
    );
    println!(
        "  Length beside Detour's, over {} routes: {longer:+.2}%, taut {longer_taut:+.2}%",
        joined.len()
    );
    println!(
        "  Route: {plain:.1} µs with {} waypoints, taut {tight:.1}, among {OBSTACLES} units {among:.0}",
        waypoints / joined.len()
    );
    println!(
        "  With the fast search: {quick:.2} µs, off the centres {quick_off:.2}, taut {quick_tight:.1}, among {OBSTACLES} units \
         {quick_among:.0}; its build takes {:.1} ms on one core and keeps {:.2} MB",
        fast_alone.millis,
        megabytes(fast_alone.bytes)
    );
    println!(
        "  Detour {by_detour:.2} µs (the fast search takes {:.2} times that); pathfinding {by_astar:.0} ({:.0} times ours)",
        quick / by_detour,
        by_astar / plain
    );
    println!("  Cheaper than the floors alone allow, by a narrow passage: {cheaper} routes");
    ensure!(quick <= 2.0 * by_detour, "{name}: fast routes take over twice as long as Detour's");
    ensure!(longer <= 2.0, "{name}: routes are over 2% longer than Detour's");
    ensure!(by_astar >= 3.0 * plain, "{name}: routes are not 3 times faster than pathfinding's");
    ensure!(shared_millis <= recast_millis, "{name}: the build is slower than Recast's");
    Ok(())
}

fn main() -> Result<()> {
    ["dungeon", "nav_test"].map(measure).into_iter().collect()
}
