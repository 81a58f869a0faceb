//! Many matches at once against a server that has one core. It needs Linux, and a second core for itself.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::*;
use footpath::server::Server;
use footpath::tonic::transport::Channel;
use support::{DOORS, Map, RADIUS, UNITS, centre, door, navigator};
use tokio::task::JoinSet;
use tokio::time::Instant;

const MAP: &str = "den520d";
const MATCHES: u32 = 200;
const TICKS_A_SECOND: u32 = 20;
const ROUTES_A_TICK: usize = 2;
const CHECKS_A_TICK: usize = 5;
const CONNECTIONS: u32 = 4;
const SECONDS: u32 = 20;
/// Cells a tick.
const SPEED: f64 = 0.25;

type Client = NavigationServiceClient<Channel>;

/// The map has terrain and doors, and its character has a radius and takes the fast search.
fn game_map() -> Result<Map> {
    let mut map = Map::load(MAP)?;
    map.add_doors()?;
    map.add_patches()?;
    map.profile().radius = RADIUS;
    map.profile().set_search(Search::Fast);
    Ok(map)
}

struct Match {
    map: Arc<Map>,
    random: Rng,
    /// Each unit's position, and then the rest of its route.
    units: Vec<Vec<Waypoint>>,
    shut: Vec<bool>,
    tick: usize,
    partial_routes: usize,
}

impl Match {
    fn new(map: &Arc<Map>, seed: u32) -> Self {
        let mut random = Rng::with_seed(seed.into());
        let mut stand = |_| {
            let Point { x, y, .. } = centre(map.random_cell(&mut random));
            vec![Waypoint { x, y, ..Default::default() }]
        };
        let units = (0..UNITS).map(&mut stand).collect();
        let shut = (0..DOORS).map(|_| random.bool()).collect();
        Self { map: Arc::clone(map), random, units, shut, tick: 0, partial_routes: 0 }
    }

    fn advance(&mut self) {
        self.tick += 1;
        if self.tick.is_multiple_of(TICKS_A_SECOND as usize) {
            self.shut[self.random.usize(..DOORS)] ^= true;
        }
        for route in self.units.iter_mut().filter(|route| route.len() > 1) {
            let (dx, dy) = (route[1].x - route[0].x, route[1].y - route[0].y);
            let share = SPEED / dx.hypot(dy);
            if share >= 1.0 {
                route.remove(0);
            } else {
                (route[0].x, route[0].y) = (route[0].x + dx * share, route[0].y + dy * share);
            }
        }
    }

    /// The units whose turn it is, at `count` a tick.
    fn turns(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        (self.tick * count..(self.tick + 1) * count).map(|turn| turn % UNITS)
    }

    fn batch(&mut self) -> BatchRequest {
        let position = |unit: usize| Point::new(self.units[unit][0].x, self.units[unit][0].y);
        let obstacle = |unit: usize| Obstacle {
            id: unit.to_string(),
            geometry: Some(obstacle::Geometry::At(position(unit))),
            ..Default::default()
        };
        let checks = self.turns(CHECKS_A_TICK).map(|unit| {
            let (ignore, waypoints) = (vec![unit.to_string()], self.units[unit].clone());
            query::Query::CheckPath(CheckPathRequest { ignore, waypoints, ..Default::default() })
        });
        let routes = self.turns(ROUTES_A_TICK).map(|unit| {
            let (start, goal) = (Some(position(unit)), Some(centre(self.map.random_cell(&mut self.random))));
            query::Query::Route(RouteRequest {
                ignore: vec![unit.to_string()],
                start,
                goal,
                ..Default::default()
            })
        });
        let flags = (0..DOORS).filter(|&number| self.shut[number]).map(door).collect();
        BatchRequest {
            scene: MAP.into(),
            world: Some(World { flags, obstacles: (0..UNITS).map(obstacle).collect(), ..Default::default() }),
            queries: routes.chain(checks).map(|query| Query { query: Some(query) }).collect(),
            ..Default::default()
        }
    }

    /// Plays one tick, and returns how long its call took.
    async fn play(&mut self, client: &mut Client) -> Result<Duration> {
        self.advance();
        let (batch, sent) = (self.batch(), Instant::now());
        let answers = client.batch(batch).await?.into_inner().answers;
        let latency = sent.elapsed();
        ensure!(answers.len() == ROUTES_A_TICK + CHECKS_A_TICK, "answers are missing");
        let mut routed = self.turns(ROUTES_A_TICK);
        for answer in answers {
            match (answer.answer, routed.next()) {
                (Some(answer::Answer::Route(route)), Some(unit)) => {
                    self.partial_routes += usize::from(route.outcome() == Outcome::Partial);
                    self.units[unit] = route.waypoints;
                }
                (Some(answer::Answer::CheckPath(_)), None) => {}
                (other, _) => bail!("unexpected answer: {other:?}"),
            }
        }
        Ok(latency)
    }
}

/// User and system time, which Linux reports in hundredths of a second.
fn cpu_seconds(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let ticks: Result<Vec<f64>, _> = stat.split_whitespace().skip(13).take(2).map(str::parse).collect();
    Ok(ticks?.iter().sum::<f64>() / 100.0)
}

/// Prints a row of the table, and returns the batches a second. With no `tick`, each match goes flat out.
async fn run(label: &str, tick: Option<Duration>, address: &str, server: u32) -> Result<f64> {
    let (map, mut clients, mut matches) = (Arc::new(game_map()?), Vec::new(), JoinSet::new());
    for _ in 0..CONNECTIONS {
        clients.push(Client::connect(format!("http://{address}")).await?);
    }
    let (started, cpu_before) = (Instant::now(), cpu_seconds(server)?);
    for number in 0..MATCHES {
        let (mut game, mut client) =
            (Match::new(&map, number), clients[(number % CONNECTIONS) as usize].clone());
        matches.spawn(async move {
            let mut latencies = Vec::new();
            for count in 0..SECONDS * TICKS_A_SECOND {
                if let Some(tick) = tick {
                    tokio::time::sleep_until(started + tick * count + tick * number / MATCHES).await;
                }
                latencies.push(game.play(&mut client).await?);
            }
            anyhow::Ok((latencies, game.partial_routes))
        });
    }
    let (mut latencies, mut partial_routes) = (Vec::new(), 0);
    for result in matches.join_all().await {
        let (own, partial) = result?;
        latencies.extend(own);
        partial_routes += partial;
    }
    let (batches, cpu) = (latencies.len() as f64, cpu_seconds(server)? - cpu_before);
    let rate = batches / started.elapsed().as_secs_f64();
    latencies.sort_unstable();
    let [median, slow] =
        [50, 99].map(|percent| latencies[latencies.len() * percent / 100].as_secs_f64() * 1e3);
    let partial = 100.0 * partial_routes as f64 / batches / ROUTES_A_TICK as f64;
    println!("| {label} | {rate:.0} | {:.0} | {median:.2} | {slow:.2} | {partial:.0}% |", batches / cpu);
    Ok(rate)
}

/// Serves until standard input closes, which it does however the benchmark ends.
fn serve() -> Result<()> {
    let navigator = Arc::new(navigator(&game_map()?.scene)?);
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        println!("{}", listener.local_addr()?);
        let input_closed = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
        Ok(Server::new(navigator).run(listener, async { drop(input_closed.await) }).await?)
    })
}

fn main() -> Result<()> {
    if env::args().any(|argument| argument == "serve") {
        return serve();
    }
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0"]).arg(env::current_exe()?).arg("serve");
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run taskset")?;
    let mut address = String::new();
    BufReader::new(server.stdout.take().context("the server has no output")?).read_line(&mut address)?;
    let mut pin = Command::new("taskset");
    ensure!(
        pin.args(["--pid", "--cpu-list", "1", &std::process::id().to_string()]).output()?.status.success(),
        "there is no second core"
    );

    println!(
        "| Pace | Batches a second | For each second of server CPU | Median, ms | 99th percentile, ms | Partial routes |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let tick = Duration::from_secs(1) / TICKS_A_SECOND;
    let rate = runtime.block_on(run("20 ticks a second", Some(tick), address.trim(), server.id()))?;
    runtime.block_on(run("Flat out", None, address.trim(), server.id()))?;
    drop(runtime);
    server.wait()?;
    ensure!(rate >= 0.99 * f64::from(MATCHES * TICKS_A_SECOND), "the server did not keep up");
    Ok(())
}
