//! The fast search beside Detour and the exact search, with what a real match adds to a map.

use anyhow::{Result, ensure};
use fastrand::Rng;
use footpath::proto::{CheckPathRequest, Movement, Outcome, RouteRequest, RouteResponse, Search};
use support::{
    Detour, GAME_MAPS, Map, RADIUS, Timing, build, geometric_mean, named_maps_or, navigator, percentile,
    race, write_chart,
};

const LINKS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Empty,
    Terrain,
    FourWays,
    HardUnits,
    SoftUnits,
}

/// Each case has its title, and how many times faster than Detour it must be on the game maps.
const CASES: [(Case, &str, f64); 5] = [
    (Case::Empty, "Empty, uniform ground", 2.5),
    (Case::Terrain, "Terrain", 1.5),
    (Case::FourWays, "Terrain and four ways, the first 16 waypoints", 1.0),
    (Case::HardUnits, "Terrain, a radius, 8 links, 16 doors and 50 hard units", 1.0),
    (Case::SoftUnits, "The same with soft units", 0.5),
];

struct Row {
    /// These are of the fast search and of Detour.
    times: [Timing; 2],
    /// Each is a route's weighted length over the exact search's.
    ours: Vec<f64>,
    theirs: Vec<f64>,
    /// The fast search adds this many milliseconds and bytes to a compile.
    graph: (f64, usize),
}

/// Returns a route's length, weighted by its terrain. A link counts at its own cost.
fn weighted_length(map: &Map, route: &RouteResponse) -> f64 {
    let links = &map.scene.variants["default"].links;
    let legs = route.waypoints.windows(2).map(|leg| match leg[1].movement() {
        Movement::Link => {
            links.iter().find(|link| link.name == leg[1].link).and_then(|link| link.cost).unwrap_or(0.0)
        }
        _ => map.weighted_length(leg[0].point(), leg[1].point()),
    });
    legs.sum()
}

fn measure(name: &str, case: Case) -> Result<Row> {
    let mut map = Map::load(name)?;
    let is_match = matches!(case, Case::HardUnits | Case::SoftUnits);
    if is_match {
        map.add_doors()?;
    }
    if case != Case::Empty {
        map.add_patches()?;
    }
    map.profile().four_way = case == Case::FourWays;
    let mut requests = map.requests();
    if is_match {
        map.profile().radius = RADIUS;
        map.add_links(LINKS);
        let random = &mut Rng::with_seed(3);
        requests
            .iter_mut()
            .for_each(|request| request.world = Some(map.random_match(case == Case::SoftUnits, random)));
    }
    let detour = Detour::new(&map, is_match.into())?;
    map.profile().set_search(Search::Exact);
    let (exact, without) = build(|| navigator(&map.scene))?;
    map.profile().set_search(Search::Fast);
    let (fast, with) = build(|| navigator(&map.scene))?;

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (request, &query) in requests.iter().zip(&map.queries) {
        let (route, best) = (fast.route(request)?, exact.route(request)?);
        let is_same_end =
            route.waypoints.last().map(|end| end.point()) == best.waypoints.last().map(|end| end.point());
        ensure!(
            route.outcome == best.outcome && is_same_end,
            "{name}: the searches end {query:?} differently"
        );
        let (world, waypoints) = (request.world.clone(), route.waypoints.clone());
        let check = CheckPathRequest { scene: name.into(), world, waypoints, ..Default::default() };
        ensure!(fast.check_path(&check)?.valid, "{name}: the route of {query:?} is not legal");
        let least = weighted_length(&map, &best);
        if least > 0.0 {
            ours.push(weighted_length(&map, &route) / least);
            let is_comparable =
                matches!(case, Case::Empty | Case::Terrain) && best.outcome() == Outcome::Complete;
            if let Some(corners) = detour.corners(query).filter(|_| is_comparable) {
                theirs.push(
                    corners.windows(2).map(|leg| map.weighted_length(leg[0], leg[1])).sum::<f64>() / least,
                );
            }
        }
    }
    let max_waypoints = if case == Case::FourWays { 16 } else { 0 };
    let requests =
        Vec::from_iter(requests.into_iter().map(|request| RouteRequest { max_waypoints, ..request }));
    let times = race(
        requests.len(),
        [&|input| fast.route(&requests[input]).is_ok(), &|input| detour.route(map.queries[input]).is_some()],
    );
    Ok(Row {
        times,
        ours,
        theirs,
        graph: (with.millis - without.millis, with.bytes.saturating_sub(without.bytes)),
    })
}

/// Returns how many hundredths the mean of some ratios is over 1.
fn mean_excess(ratios: &[f64]) -> f64 {
    100.0 * (ratios.iter().sum::<f64>() / ratios.len() as f64 - 1.0)
}

fn main() -> Result<()> {
    let maps = named_maps_or(&GAME_MAPS);
    let (mut summary, mut faults) = (Vec::new(), Vec::new());
    for (case, title, target) in CASES {
        println!("{title}\n");
        println!(
            "| Map | footpath, µs | Detour, µs | Times faster | Over exact: mean / worst | Detour's mean | Graph, ms / MB |"
        );
        println!("| --- |{}", " ---: |".repeat(6));
        let (mut ratios, mut all_ours, mut all_theirs) = (Vec::new(), Vec::new(), Vec::new());
        for name in &maps {
            let Row { times, ours, theirs, graph } = measure(name, case)?;
            let [own, peer] = times.map(|time| format!("{:.1} / {:.0}", time.mean, time.slow));
            let (ratio, mean) = (times[1].mean / times[0].mean, mean_excess(&ours));
            let worst = 100.0 * (percentile(ours.clone(), 100) - 1.0);
            let detours =
                if theirs.is_empty() { String::new() } else { format!("{:.1}%", mean_excess(&theirs)) };
            println!(
                "| {name} | {own} | {peer} | {ratio:.2} | {mean:.1}% / {worst:.1}% | {detours} | {:.0} / {:.1} |",
                graph.0,
                graph.1 as f64 / 1e6
            );
            faults.extend(
                (mean > 2.0 || worst > 10.0).then(|| format!("{title}: routes on {name} cost too much")),
            );
            ratios.push(ratio);
            all_ours.extend(ours);
            all_theirs.extend(theirs);
        }
        let ratio = geometric_mean(&ratios);
        println!("\n{ratio:.2} times faster than Detour, as a geometric mean (target {target})\n");
        faults
            .extend((ratio < target && maps == GAME_MAPS).then(|| format!("{title}: the target is missed")));
        let is_costlier = case == Case::Terrain && mean_excess(&all_ours) > mean_excess(&all_theirs);
        faults.extend(is_costlier.then(|| format!("{title}: routes cost more than Detour's")));
        summary.push((title, ratio));
    }
    if let Some(path) = std::env::var_os("CHART") {
        write_chart(path.as_ref(), &summary)?;
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}
