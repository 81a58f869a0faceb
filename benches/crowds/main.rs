//! Crowds moved by `Steer`, dtCrowd and ORCA. An argument keeps only the crowds whose names start with it.
//!
//! It leaves a picture of the gap in `target/tmp`, and that match's requests for `scripts/crowd-load-test.sh`.

mod engines;
mod picture;
// The tests use more of these two than the benchmark does.
#[allow(dead_code)]
#[path = "../../tests/suite/crowd/scenes.rs"]
mod scenes;
#[path = "../../tests/suite/crowd/tally.rs"]
mod tally;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use footpath::proto::*;
use scenes::{Setup, TICK, idler, quarry};
use serde_json::json;
use support::{Map, navigator};
use tally::Tally;

/// Each crowd but the chasers is played from this many starting layouts.
const LAYOUTS: u64 = 5;
/// A match lasts this many seconds.
const MATCH_TIME: f64 = 60.0;
/// The CPU is that of the first so many seconds, in which the crowds are on the move.
const BUSY_TIME: f64 = 20.0;
/// A chaser has arrived once it is this near, since 2,000 of them need a circle of about two thirds of this radius.
const PACK_RANGE: f64 = 45.0;

type Start = fn(&Setup) -> Result<engines::Engine>;
const ENGINES: [(&str, Start); 3] =
    [("Steer", engines::steer), ("dtCrowd", engines::dt_crowd), ("ORCA", engines::orca)];

/// One engine's match.
struct Played {
    tally: Tally,
    /// This is the mean time of a tick, in milliseconds.
    cpu: f64,
    /// This counts the agents' steps that ended off legal ground, or crossed any.
    illegal: usize,
}

/// Plays a match with each of some engines. They take turns, a second of the match at a time.
fn play(setup: &Setup, starts: &[(&str, Start)], is_chase: bool) -> Result<Vec<Played>> {
    let (judge, mut matches) = (navigator(&setup.scene)?, Vec::new());
    for (_, start) in starts {
        let mut tally = Tally::new(setup);
        tally.range = if is_chase { PACK_RANGE } else { tally.range };
        matches.push((start(setup)?, setup.request.clone(), Played { tally, cpu: 0.0, illegal: 0 }));
    }
    for _ in 0..MATCH_TIME as usize {
        for (engine, request, played) in &mut matches {
            for _ in 0..(1.0 / TICK) as usize {
                let (x, y) = quarry(played.tally.seconds);
                request
                    .agents
                    .iter_mut()
                    .filter(|_| is_chase)
                    .for_each(|agent| agent.aim = Some(agent::Aim::Goal(Point::new(x, y))));
                let started = Instant::now();
                engine(request)?;
                if played.tally.seconds < BUSY_TIME {
                    played.cpu += started.elapsed().as_secs_f64() * 1e3 * TICK / BUSY_TIME;
                }
                played.tally.add(&request.agents, TICK, |_| true);
            }
        }
    }
    for (_, _, played) in &mut matches {
        for track in &played.tally.tracks {
            let ray = |ends: &[Point]| RaycastRequest {
                start: Some(ends[0]),
                target: Some(ends[1]),
                ..Default::default()
            };
            let queries = track
                .windows(2)
                .map(|ends| Query { query: Some(query::Query::Raycast(ray(ends))) })
                .collect();
            let (scene, world) = (setup.scene.name.clone(), setup.request.world.clone());
            let answers = judge.batch(&BatchRequest { scene, world, queries, ..Default::default() })?.answers;
            played.illegal += answers
                .iter()
                .filter(|ray| !matches!(&ray.answer, Some(answer::Answer::Raycast(ray)) if ray.clear))
                .count();
        }
    }
    Ok(matches.into_iter().map(|(.., played)| played).collect())
}

/// Prints a row for each engine, with the worst of the layouts, and returns whether `Steer` meets the gap's targets.
fn report(name: &str, layouts: &[Vec<Played>]) -> bool {
    let worst = |engine: usize, of: fn(&Played) -> f64| {
        layouts.iter().map(|played| of(&played[engine])).fold(0.0, f64::max)
    };
    let cpu =
        |engine: usize| layouts.iter().map(|played| played[engine].cpu).sum::<f64>() / layouts.len() as f64;
    let time = |seconds: f64| if seconds.is_finite() { format!("{seconds:.1}") } else { "never".into() };
    let measures: [fn(&Played) -> f64; 6] = [
        |played| played.tally.arrival_of(90),
        |played| played.tally.arrival_of(100),
        |played| played.tally.reversals_each(),
        |played| played.tally.overlap,
        |played| played.tally.speed,
        |played| played.illegal as f64,
    ];
    for (engine, (label, _)) in ENGINES.iter().enumerate().take(layouts[0].len()) {
        let [most, all, reversals, overlap, speed, illegal] = measures.map(|of| worst(engine, of));
        let (most, all, cpu) = (time(most), time(all), cpu(engine));
        println!(
            "| {name} | {label} | {most} | {all} | {reversals:.1} | {overlap:.2} | {speed:.2} | {illegal} | {cpu:.2} |"
        );
    }
    let targets = [20.0, MATCH_TIME, 2.0, 0.1, 1.0 + 1e-6, 0.0];
    measures.into_iter().zip(targets).all(|(of, target)| worst(0, of) <= target) && cpu(0) <= cpu(1) / 2.0
}

/// Writes the scene of the gap, and every tenth request while its crowds are on the move.
fn write_requests(path: &Path, setup: &Setup) -> Result<()> {
    let (mut engine, mut request, mut ticks) = (engines::steer(setup)?, setup.request.clone(), Vec::new());
    for _ in 0..(BUSY_TIME / TICK) as usize / 10 {
        ticks.push(request.clone());
        (0..10).try_for_each(|_| engine(&mut request))?;
    }
    Ok(std::fs::write(path, json!({"scene": setup.scene, "ticks": ticks}).to_string())?)
}

/// Returns the microseconds that a tick takes for each agent, when all start on one spot.
fn on_one_spot(count: usize) -> Result<f64> {
    let floor = scenes::floor_plan("grid", &[[0.0, 0.0, 200.0, 200.0]], &[], json!({}));
    let setup = Setup::new(floor, vec![idler((100.0, 100.0)); count]);
    let (mut engine, mut request, started) = (engines::steer(&setup)?, setup.request, Instant::now());
    (0..40).try_for_each(|_| engine(&mut request))?;
    Ok(started.elapsed().as_secs_f64() * 1e6 / 40.0 / count as f64)
}

fn main() -> Result<()> {
    let (map, folder) = (Map::load("den520d")?, Path::new(env!("CARGO_TARGET_TMPDIR")));
    let is_chosen = |name: &str| {
        std::env::args().nth(1).is_none_or(|word| word.starts_with('-') || name.starts_with(&word))
    };
    let crowds: [(&str, &dyn Fn(u64) -> Setup); 6] = [
        ("Gap", &|seed| Setup::gap(map.scene.clone(), seed)),
        ("Circle", &|seed| Setup::circle("grid", seed)),
        ("Junction", &|seed| Setup::junction("grid", seed)),
        ("Corridor", &|seed| Setup::corridor("grid", (2.0, 12.0), seed)),
        ("Stairs", &Setup::stairs),
        ("Chase", &|seed| Setup::chase("grid", 2000, seed)),
    ];
    println!(
        "| Crowd | Engine | Nine in ten, s | All, s | Reversals | Overlap | Speed | Illegal steps | CPU a tick, ms |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    let mut holds = true;
    for (name, setup) in crowds.into_iter().filter(|(name, _)| is_chosen(name)) {
        let (count, engines) = if name == "Chase" { (1, &ENGINES[..2]) } else { (LAYOUTS, &ENGINES[..]) };
        let layouts = (0..count)
            .map(|seed| play(&setup(seed), engines, name == "Chase"))
            .collect::<Result<Vec<_>>>()?;
        holds &= report(name, &layouts) || name != "Gap";
        if name == "Gap" {
            picture::write(&folder.join("crowd.svg"), &setup(0), &layouts[0][0].tally)?;
            write_requests(&folder.join("crowd.json"), &setup(0))?;
        }
    }
    if is_chosen("Spot") {
        let (few, many) = (on_one_spot(256)?, on_one_spot(4096)?);
        println!(
            "\nOn one spot, a tick takes {few:.1} µs for each of 256 agents, and {many:.1} for each of 4096."
        );
    }
    ensure!(holds, "a target is missed in the gap");
    Ok(())
}
