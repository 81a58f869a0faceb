//! A whole `Navigator` route beside Detour, `polyanya` and `pathfinding`, on the Moving AI maps.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use footpath::proto::{CheckPathRequest, RouteRequest, Smoothing};
use support::{AnyAngle, Built, Detour, Map, STRAIGHT, Timing};
use support::{build, chosen_maps, island, judge, navigator, plain_astar, race};

const ENGINES: [&str; 5] = ["footpath", "footpath, taut", "Detour", "`polyanya`", "`pathfinding`"];

struct Results {
    map: String,
    /// These are in the order of [`ENGINES`].
    times: [Timing; 5],
    /// Of all the routes that every engine found, over the true shortest.
    lengths: [f64; 5],
    /// Of footpath, Detour and `polyanya`.
    builds: [Built; 3],
    /// Queries for which Detour or `polyanya` gave no whole route. They are timed all the same.
    missed: [usize; 2],
}

fn measure(name: &str) -> Result<Results> {
    let map = Map::load(name)?;
    let (ours, our_build) = build(|| navigator(&map.scene))?;
    let (detour, mut detour_build) = build(|| Detour::new(&map, 0))?;
    detour_build.bytes = detour.bytes;
    let middle = map.queries[map.queries.len() / 2].0;
    let (any_angle, any_angle_build) = build(|| Ok(AnyAngle::new(&map, middle)))?;
    let on_mesh = island(&map, middle);
    let requests = map.requests();
    let taut: Vec<_> = requests
        .iter()
        .map(|request| RouteRequest { smoothing: Smoothing::Taut.into(), ..request.clone() })
        .collect();

    let (mut totals, mut missed) = ([0.0; 5], [0; 2]);
    let any_angle_route = |input: usize| {
        on_mesh[map.index(map.queries[input].0)].then(|| any_angle.route(map.queries[input]))?
    };
    for (input, &query) in map.queries.iter().enumerate() {
        let routes = [ours.route(&requests[input])?, ours.route(&taut[input])?];
        let cost = plain_astar(&map, query, |_| 1).context("pathfinding found no route")?;
        ensure!(
            (routes[0].cost * f64::from(STRAIGHT)).round() == f64::from(cost),
            "{name}: the costs of {query:?} differ"
        );
        for route in &routes {
            let check = CheckPathRequest {
                scene: name.into(),
                waypoints: route.waypoints.clone(),
                ..Default::default()
            };
            ensure!(ours.check_path(&check)?.valid, "{name}: the route of {query:?} is not legal");
        }
        ensure!(routes[1].length <= routes[0].length, "{name}: the taut route of {query:?} is the longer");
        let peers = [detour.route(query), any_angle_route(input)];
        missed.iter_mut().zip(peers).for_each(|(missed, length)| *missed += usize::from(length.is_none()));
        let [Some(by_detour), Some(shortest)] = peers else { continue };
        // The mesh's corners may be a hundredth of a cell off, and its lengths are single precision.
        ensure!(
            shortest <= routes[1].length * 1.001,
            "{name}: polyanya's {shortest} for {query:?} is not the shortest"
        );
        let cells =
            ours.route(&RouteRequest { smoothing: Smoothing::None.into(), ..requests[input].clone() })?;
        let lengths = [routes[0].length, routes[1].length, by_detour, shortest, cells.length];
        totals.iter_mut().zip(lengths).for_each(|(total, length)| *total += length);
    }

    let times = race(
        requests.len(),
        [
            &|input| ours.route(&requests[input]).is_ok(),
            &|input| ours.route(&taut[input]).is_ok(),
            &|input| detour.route(map.queries[input]).is_some(),
            &|input| any_angle_route(input).is_some(),
            &|input| plain_astar(&map, map.queries[input], |_| 1).is_some(),
        ],
    );
    let (lengths, builds) =
        (totals.map(|total| total / totals[3]), [our_build, detour_build, any_angle_build]);
    Ok(Results { map: name.to_owned(), times, lengths, builds, missed })
}

fn print_table(
    title: &str,
    columns: &[&str],
    results: &[Results],
    cells: impl Fn(&Results) -> Vec<String>,
) -> Result<()> {
    let mut table =
        format!("{title}\n\n| Map | {} |\n| --- |{}\n", columns.join(" | "), " ---: |".repeat(columns.len()));
    for row in results {
        writeln!(table, "| {} | {} |", row.map, cells(row).join(" | "))?;
    }
    println!("{table}");
    Ok(())
}

fn main() -> Result<()> {
    let results = chosen_maps().iter().map(|name| measure(name)).collect::<Result<Vec<_>>>()?;
    let micros = |time: f64| format!("{time:.*}", usize::from(time < 100.0));
    print_table("Microseconds a route: the mean, and the 99th percentile", &ENGINES, &results, |row| {
        row.times.map(|time| format!("{} / {}", micros(time.mean), micros(time.slow))).into()
    })?;
    let columns = [ENGINES[0], ENGINES[1], ENGINES[2], "Unsmoothed", "No route: Detour / `polyanya`"];
    print_table("Length beyond the true shortest", &columns, &results, |row| {
        let excess = [0, 1, 2, 4].map(|engine| format!("{:.2}%", (row.lengths[engine] - 1.0) * 100.0));
        excess.into_iter().chain([format!("{} / {}", row.missed[0], row.missed[1])]).collect()
    })?;
    print_table(
        "Milliseconds to build, and megabytes kept",
        &[ENGINES[0], ENGINES[2], ENGINES[3]],
        &results,
        |row| row.builds.map(|built| format!("{:.0} / {:.1}", built.millis, built.bytes as f64 / 1e6)).into(),
    )?;

    let ratios = |ours: usize, peer: usize| -> Vec<f64> {
        results.iter().map(|row| row.times[peer].mean / row.times[ours].mean).collect()
    };
    let verdicts = [
        judge("Default smoothing beside Detour", &ratios(0, 2), 3.0),
        judge("Taut beside Detour", &ratios(1, 2), 2.0),
        judge("Default smoothing beside pathfinding", &ratios(0, 4), 40.0),
    ];
    ensure!(ratios(0, 2).iter().all(|&ratio| ratio >= 1.0), "Detour is faster on a map");
    ensure!(results.iter().all(|row| row.lengths[1] <= 1.01), "taut routes are over 1% too long on a map");
    verdicts.into_iter().collect()
}
