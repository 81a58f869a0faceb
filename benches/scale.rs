//! How the time and memory of a compile, and the time of a route, grow with the map.

use anyhow::{Context, Result, ensure};
use footpath::proto::rebuild_grid_request::Change;
use footpath::proto::{Mask, Patch, RebuildGridRequest, Search, WalkArea};
use footpath::{Limits, read_scenes};
use support::{Built, Cell, Map, build, navigator, race};

const QUERIES: usize = 40;

/// Prints a row of the table. The fast search gets terrain too. The routes are between random open cells.
fn measure(
    label: &str,
    (mut map, search): (Map, Search),
    side: i32,
    is_open: impl Fn(Cell) -> bool,
) -> Result<Built> {
    (map.columns, map.rows) = (side, side);
    map.open = (0..side).flat_map(|y| (0..side).map(move |x| (x, y))).map(is_open).collect();
    let row = |cells: &[bool]| cells.iter().map(|&open| if open { '.' } else { '#' }).collect();
    map.area().mask =
        Some(Mask { rows: map.open.chunks(side as usize).map(row).collect(), ..Default::default() });
    if search == Search::Fast {
        map.add_patches()?;
        map.profile().set_search(search);
    }
    let mut random = fastrand::Rng::with_seed(1);
    map.queries =
        (0..QUERIES).map(|_| (map.random_cell(&mut random), map.random_cell(&mut random))).collect();

    let ((navigator, built), requests) = (build(|| navigator(&map.scene))?, map.requests());
    let [route] = race(QUERIES, [&|input| navigator.route(&requests[input]).is_ok()]);
    let [kept, peak] = [built.bytes, built.peak_bytes].map(|bytes| bytes as f64 / 1e6);
    println!("| {label} | {side} | {:.0} | {kept:.1} | {peak:.1} | {:.0} |", built.millis, route.mean);
    Ok(built)
}

/// Microseconds to paint or erase a few cells of the playground.
fn playground_rebuild() -> Result<f64> {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../scenes/playground.toml");
    let navigator =
        navigator(&read_scenes([file], &Limits::default())?.pop().context("there is no scene")?.scene)?;
    let stroke = |input: usize| {
        let paint =
            Mask { rows: vec![["###", "___"][input].into()], column: 40, row: 50, ..Default::default() };
        let patch =
            Patch { add: Some(WalkArea { paint: Some(paint), ..Default::default() }), ..Default::default() };
        navigator.rebuild_grid(RebuildGridRequest {
            scene: "playground".into(),
            change: Some(Change::Patch(patch)),
            ..Default::default()
        })
    };
    ensure!(stroke(0)?.revision + 1 == stroke(1)?.revision, "a stroke changed nothing");
    Ok(race(2, [&|input| stroke(input).is_ok()])[0].mean)
}

fn main() -> Result<()> {
    println!(
        "| Map | Side | Compile, ms | Kept, MB | Peak, MB | Route, µs |\n| --- | ---: | ---: | ---: | ---: | ---: |"
    );
    let mut is_within_target = true;
    for name in ["Berlin_0_1024", "Aurora"] {
        let tile = Map::load(name)?;
        for side in [1024, 2048, 4096] {
            let is_open = |(x, y): Cell| tile.is_open((x % tile.columns, y % tile.rows));
            let built = measure(&format!("{name}, tiled"), (Map::load(name)?, Search::Exact), side, is_open)?;
            is_within_target &= side > 1024 || (built.millis <= 300.0 && built.peak_bytes <= 32_000_000);
        }
    }
    let tile = Map::load("Berlin_0_1024")?;
    for side in [1024, 2048, 4096] {
        let is_open = |(x, y): Cell| tile.is_open((x % tile.columns, y % tile.rows));
        let map = (Map::load("Berlin_0_1024")?, Search::Fast);
        measure("Berlin_0_1024, tiled, with terrain and the fast search", map, side, is_open)?;
    }
    for side in [1024, 4096] {
        measure("A pillar in every other cell", (Map::load("Aurora")?, Search::Exact), side, |(x, y)| {
            x % 2 == 0 || y % 2 == 0
        })?;
    }
    for side in [1024, 4096] {
        let is_open = |(x, y): Cell| fastrand::Rng::with_seed((y * side + x) as u64).u32(..1000) != 0;
        measure("A pillar in one cell of 1,000", (Map::load("Aurora")?, Search::Exact), side, is_open)?;
    }
    let rebuild = playground_rebuild()?;
    println!("\nA rebuild of the playground takes {rebuild:.0} µs.");
    ensure!(
        is_within_target && rebuild <= 1000.0,
        "a target is missed: 300 ms and 32 MB at 1024, and 1 ms for a rebuild"
    );
    Ok(())
}
