//! Floods, chasers, ranges and the nearest of many goals, on the game maps with terrain.

use anyhow::{Result, ensure};
use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use pathfinding::prelude::dijkstra_all;
use support::{Cell, GAME_MAPS, Map, centre, geometric_mean, named_maps_or, navigator, race};

const CHASERS: usize = 500;
const GOALS: usize = 40;
const ERRANDS: usize = 100;
const RANGE: f64 = 30.0;

/// Lists the steps from a cell, with their costs in tenths.
fn steps(map: &Map, (x, y): Cell) -> impl Iterator<Item = (Cell, u32)> {
    let headings = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
    let is_legal = move |&(dx, dy): &Cell| {
        [(dx, dy), (dx, 0), (0, dy)].iter().all(|(dx, dy)| map.is_open((x + dx, y + dy)))
    };
    headings.into_iter().filter(is_legal).map(move |(dx, dy)| {
        let next = (x + dx, y + dy);
        (next, u32::from(map.factors[map.index(next)]) * if dx != 0 && dy != 0 { 14 } else { 10 })
    })
}

fn flood_from(map: &Map, source: Cell) -> FloodRequest {
    FloodRequest { scene: map.scene.name.clone(), sources: vec![centre(source)], ..Default::default() }
}

fn route(map: &Map, start: Cell, goal: Option<Point>) -> RouteRequest {
    RouteRequest { scene: map.scene.name.clone(), start: Some(centre(start)), goal, ..Default::default() }
}

/// Returns the microseconds of a whole flood, and those of the peer's.
fn whole_map(map: &Map, ours: &Navigator, source: Cell) -> Result<[f64; 2]> {
    let request = FloodRequest { with_cells: true, ..flood_from(map, source) };
    let peer = || dijkstra_all(&source, |&cell| steps(map, cell));
    let field = ours.flood(&request)?.cells.unwrap_or_default();
    let cost_at = |(x, y): Cell| {
        field.costs[((y as u32 - field.row) * field.columns + x as u32 - field.column) as usize]
    };
    ensure!(
        peer().iter().all(|(&cell, &(_, cost))| (cost_at(cell) * 10.0).round() as u32 == cost),
        "the costs differ"
    );
    Ok(race(1, [&|_| ours.flood(&request).is_ok(), &|_| peer().is_empty()]).map(|time| time.mean))
}

/// Returns the microseconds for all the chasers by one flood, and by a route each.
fn chasers(map: &Map, ours: &Navigator, hero: Cell, cells: &[Cell]) -> [f64; 2] {
    let probes = cells.iter().copied().map(centre).collect();
    let flood = FloodRequest { toward_sources: true, probes, max_waypoints: 1, ..flood_from(map, hero) };
    let routes = Vec::from_iter(
        cells.iter().map(|&cell| RouteRequest { max_waypoints: 1, ..route(map, cell, Some(centre(hero))) }),
    );
    race(1, [&|_| ours.flood(&flood).is_ok(), &|_| routes.iter().all(|route| ours.route(route).is_ok())])
        .map(|time| time.mean)
}

/// Returns the microseconds of a route to the nearest of many goals, and of the winning route alone.
fn errands(map: &Map, ours: &Navigator, profile: &str, cell: &mut impl FnMut() -> Cell) -> Result<[f64; 2]> {
    let mut requests = Vec::new();
    for _ in 0..ERRANDS {
        let (start, goals) = (cell(), Vec::from_iter((0..GOALS).map(|_| centre(cell()))));
        let many = RouteRequest { goals, profile: profile.into(), ..route(map, start, None) };
        let winner = many.goals[ours.route(&many)?.goal_index() as usize];
        requests.push([many, RouteRequest { profile: profile.into(), ..route(map, start, Some(winner)) }]);
    }
    let ask = |input: usize, kind: usize| ours.route(&requests[input][kind]).is_ok();
    Ok(race(ERRANDS, [&|input| ask(input, 0), &|input| ask(input, 1)]).map(|time| time.mean))
}

/// Returns the microseconds of the same ranges on a map of 256 cells a side, and on one of 4096 that repeats it.
fn ranges() -> Result<[f64; 2]> {
    let mut random = Rng::with_seed(4);
    let mut row = || String::from_iter((0..256).map(|_| ['#', '~', '~', '.'][random.usize(..12).min(3)]));
    let rows = Vec::from_iter((0..256).map(|_| row()));
    let [small, large] = [1, 16].map(|times| {
        let rows = rows.iter().cycle().take(256 * times).map(|row| row.repeat(times)).collect();
        let mask = Mask { rows, legend: [("~".into(), "mud".into())].into(), ..Default::default() };
        let profile = Profile { terrain_costs: [("mud".into(), 3.0)].into(), ..Default::default() };
        navigator(&Scene {
            name: "range".into(),
            cell_size: Some(1.0),
            variants: [("default".into(), WalkArea { mask: Some(mask), ..Default::default() })].into(),
            profiles: [("default".into(), profile)].into(),
            ..Default::default()
        })
    });
    let (small, large) = (small?, large?);
    let cells = Vec::from_iter((0..100).map(|_| (random.i32(32..224), random.i32(32..224))));
    let ask = |ours: &Navigator, input: usize, stride: i32| {
        let (dx, dy) = (stride * (input as i32 % 16), stride * (input as i32 / 7));
        let sources = vec![centre((cells[input].0 + dx, cells[input].1 + dy))];
        let request = FloodRequest {
            scene: "range".into(),
            sources,
            max_cost: Some(RANGE),
            with_cells: true,
            ..Default::default()
        };
        ours.flood(&request).is_ok()
    };
    Ok(race(cells.len(), [&|input| ask(&small, input, 0), &|input| ask(&large, input, 256)])
        .map(|time| time.mean))
}

fn main() -> Result<()> {
    println!(
        "| Map | Whole flood / `pathfinding`, ms | Chasers: flood / routes, ms | Nearest goal / its route, µs | The same, fast |"
    );
    println!("| --- | ---: | ---: | ---: | ---: |");
    let mut ratios = [const { Vec::new() }; 4];
    for name in named_maps_or(&GAME_MAPS) {
        let mut map = Map::load(&name)?;
        map.add_patches()?;
        let fast = Profile { search: Some(Search::Fast.into()), ..map.profile().clone() };
        map.profile().search = None;
        map.scene.profiles.insert("fast".into(), fast);
        let (ours, mut random, hero) =
            (navigator(&map.scene)?, Rng::with_seed(1), map.queries[map.queries.len() - 1].0);
        let mut island = Vec::from_iter(dijkstra_all(&hero, |&cell| steps(&map, cell)).into_keys());
        island.sort_unstable();
        let mut cell = || island[random.usize(..island.len())];
        let times = [
            whole_map(&map, &ours, hero)?.map(|time| time / 1e3),
            chasers(&map, &ours, hero, &Vec::from_iter((0..CHASERS).map(|_| cell()))).map(|time| time / 1e3),
            errands(&map, &ours, "default", &mut cell)?,
            errands(&map, &ours, "fast", &mut cell)?,
        ];
        println!("| {name} | {} |", times.map(|[own, other]| format!("{own:.1} / {other:.1}")).join(" | "));
        ratios.iter_mut().zip(times).for_each(|(ratios, [own, other])| ratios.push(other / own));
    }
    let [whole, chasers, exact, fast] = ratios.map(|ratios| geometric_mean(&ratios));
    let [small, large] = ranges()?;
    let results = [
        (whole >= 4.0, format!("A whole flood is {whole:.1} times faster than the peer's (target 4)")),
        (chasers >= 15.0, format!("Chasers are {chasers:.0} times faster by a flood (target 15)")),
        (
            exact.min(fast) >= 1.0 / 3.0,
            format!(
                "The nearest goal takes {:.1} times its route, or {:.1} if fast (target 3)",
                1.0 / exact,
                1.0 / fast
            ),
        ),
        (
            large <= 1.5 * small,
            format!(
                "A range takes {small:.0} µs on the small map, and {large:.0} on the large (target 1.5 times)"
            ),
        ),
    ];
    results.iter().for_each(|(_, text)| println!("{text}"));
    ensure!(results.iter().all(|&(holds, _)| holds), "a target is missed");
    Ok(())
}
