//! Batches of plain routes over gRPC on loopback, beside Detour in process. No server is asked the same twice.

use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::{BatchRequest, Outcome, Query, RouteRequest, answer, query};
use footpath::server::Server;
use footpath::tonic::transport::Channel;
use rustix::thread::{CpuSet, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};
use support::{Cell, Detour, Map, centre, geometric_mean, named_maps_or, navigator, percentile};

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
const ROUTES_A_BATCH: usize = 200;
/// Each round has a new server, which answers each published scenario of a map once each way.
const ROUNDS: usize = 7;
const TARGET: f64 = 2.5;

fn cpu_micros(clock: ClockId) -> f64 {
    let time = clock_gettime(clock);
    time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
}

/// Asks for routes in batches, and returns how many are complete.
async fn ask(
    client: &mut NavigationServiceClient<Channel>,
    map: &Map,
    all: &[(Cell, Cell)],
) -> Result<usize> {
    let mut complete = 0;
    for ends in all.chunks(ROUTES_A_BATCH) {
        let route = |&(start, goal)| RouteRequest {
            start: Some(centre(start)),
            goal: Some(centre(goal)),
            ..Default::default()
        };
        let queries =
            ends.iter().map(|ends| Query { query: Some(query::Query::Route(route(ends))) }).collect();
        let request = BatchRequest { scene: map.scene.name.clone(), queries, ..Default::default() };
        for answer in client.batch(request).await?.into_inner().answers {
            complete += usize::from(
                matches!(answer.answer, Some(answer::Answer::Route(route)) if route.outcome() == Outcome::Complete),
            );
        }
    }
    Ok(complete)
}

/// Returns the microseconds of CPU for a route: of the server, of this thread as its client, and of Detour.
async fn round(map: &Map, detour: &Detour, random: &mut Rng) -> Result<[f64; 3]> {
    let navigator = Arc::new(navigator(&map.scene)?);
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let address = format!("http://{}", listener.local_addr()?);
    let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    server.spawn(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        Server::new(navigator).run(listener, std::future::pending()).await.map_err(anyhow::Error::from)
    });
    let mut client = NavigationServiceClient::connect(address).await?;
    let mut all =
        Vec::from_iter(map.scenarios.iter().flat_map(|&(start, goal)| [(start, goal), (goal, start)]));
    random.shuffle(&mut all);
    // Other routes start the server's threads and touch their memory, as in a server that has been running.
    let others =
        Vec::from_iter((0..8 * ROUTES_A_BATCH).map(|_| (map.random_cell(random), map.random_cell(random))));
    ask(&mut client, map, &others).await?;
    std::hint::black_box(others.iter().take(ROUTES_A_BATCH).filter_map(|&ends| detour.route(ends)).count());

    let before = [ClockId::ProcessCPUTime, ClockId::ThreadCPUTime].map(cpu_micros);
    ensure!(ask(&mut client, map, &all).await? == all.len(), "{}: a route is not complete", map.scene.name);
    let after = [ClockId::ProcessCPUTime, ClockId::ThreadCPUTime].map(cpu_micros);
    std::hint::black_box(all.iter().filter_map(|&ends| detour.route(ends)).count());
    let by_detour = cpu_micros(ClockId::ThreadCPUTime) - after[1];
    server.shutdown_background();
    let by_client = after[1] - before[1];
    Ok([after[0] - before[0] - by_client, by_client, by_detour].map(|micros| micros / all.len() as f64))
}

fn main() -> Result<()> {
    // The server has one core, so a batch gains nothing from running in parallel.
    let mut core = CpuSet::new();
    core.set(0);
    sched_setaffinity(None, &core)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    println!(
        "| Map | Server, µs a route | Client, µs | Detour, µs | Detour over the server |\n| --- |{}",
        " ---: |".repeat(4)
    );
    let (maps, mut ratios, mut random) = (named_maps_or(&OTHER_MAPS), Vec::new(), Rng::with_seed(1));
    for name in &maps {
        let map = Map::load(name)?;
        let detour = Detour::new(&map, 0)?;
        let rounds = (0..ROUNDS)
            .map(|_| runtime.block_on(round(&map, &detour, &mut random)))
            .collect::<Result<Vec<_>>>()?;
        let [server, client, theirs] =
            [0, 1, 2].map(|index| percentile(rounds.iter().map(|times| times[index]).collect(), 50));
        println!("| {name} | {server:.1} | {client:.1} | {theirs:.1} | {:.2} |", theirs / server);
        ratios.push(theirs / server);
    }
    let mean = geometric_mean(&ratios);
    println!("{mean:.2} times faster than Detour, as a geometric mean (target {TARGET})");
    ensure!(mean >= TARGET || maps != OTHER_MAPS, "the target is missed");
    Ok(())
}
