//! Batches of plain routes over gRPC on loopback, beside Detour in process. No query is asked twice.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::{BatchRequest, Outcome, Query, RouteRequest, answer, query};
use footpath::server::Server;
use rustix::thread::{CpuSet, sched_setaffinity};
use support::{Cell, Detour, Map, centre, geometric_mean, island, named_maps_or, navigator, percentile};

/// footpath's index is not tuned on these.
const OTHER_MAPS: [&str; 10] = [
    "lak303d",
    "ost003d",
    "orz900d",
    "den602d",
    "AR0602SR",
    "BigGameHunters",
    "Boston_1_512",
    "London_1_1024",
    "32room_000",
    "maze512-32-0",
];
const BATCHES: usize = 60;
const ROUTES_A_BATCH: usize = 256;
const TARGET: f64 = 2.5;

/// Returns the median microseconds for a route of a whole call, and of Detour.
async fn measure(name: &str) -> Result<[f64; 2]> {
    let map = Map::load(name)?;
    let (detour, joined) = (Detour::new(&map, 0)?, island(&map, map.queries[map.queries.len() / 2].0));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}", listener.local_addr()?);
    let server =
        tokio::spawn(Server::new(Arc::new(navigator(&map.scene)?)).run(listener, std::future::pending()));
    let mut client = NavigationServiceClient::connect(address).await?;

    let mut random = fastrand::Rng::with_seed(1);
    let mut any_cell = || -> Cell {
        loop {
            let cell = map.random_cell(&mut random);
            if joined[map.index(cell)] {
                return cell;
            }
        }
    };
    let micros = |time: Duration| time.as_secs_f64() * 1e6 / ROUTES_A_BATCH as f64;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..BATCHES {
        let ends = Vec::from_iter((0..ROUTES_A_BATCH).map(|_| (any_cell(), any_cell())));
        let route = |&(start, goal)| RouteRequest {
            start: Some(centre(start)),
            goal: Some(centre(goal)),
            ..Default::default()
        };
        let queries =
            ends.iter().map(|ends| Query { query: Some(query::Query::Route(route(ends))) }).collect();
        let started = Instant::now();
        let answers = client
            .batch(BatchRequest { scene: name.into(), queries, ..Default::default() })
            .await?
            .into_inner()
            .answers;
        times[0].push(micros(started.elapsed()));
        let complete = answers.iter().filter(|answer| {
            matches!(&answer.answer, Some(answer::Answer::Route(route)) if route.outcome() == Outcome::Complete)
        });
        ensure!(complete.count() == ROUTES_A_BATCH, "{name}: a route is not complete");

        let started = Instant::now();
        std::hint::black_box(ends.iter().filter_map(|&ends| detour.route(ends)).count());
        times[1].push(micros(started.elapsed()));
    }
    server.abort();
    Ok(times.map(|times| percentile(times, 50)))
}

fn main() -> Result<()> {
    // The client and the server share one core, so a batch gains nothing from running in parallel.
    let mut core = CpuSet::new();
    core.set(0);
    sched_setaffinity(None, &core)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    println!("| Map | A whole call, µs a route | Detour, µs | Times faster |\n| --- | ---: | ---: | ---: |");
    let (maps, mut ratios) = (named_maps_or(&OTHER_MAPS), Vec::new());
    for name in &maps {
        let [ours, theirs] = runtime.block_on(measure(name))?;
        println!("| {name} | {ours:.1} | {theirs:.1} | {:.2} |", theirs / ours);
        ratios.push(theirs / ours);
    }
    let mean = geometric_mean(&ratios);
    println!("{mean:.2} times faster than Detour, as a geometric mean (target {TARGET})");
    ensure!(mean >= TARGET || maps != OTHER_MAPS, "the target is missed");
    Ok(())
}
