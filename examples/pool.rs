//! Plays through the `pool` scene with an actor, against a real server.
//!
//! `cargo run --example pool` starts its own. To use another, add its URL: `-- http://127.0.0.1:50051`.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use footpath::actor::{Event, Pointer, Settings, State, Surroundings, Walk};
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::{Point, PutSceneRequest};
use footpath::server::Server;
use footpath::tonic::transport::Channel;
use footpath::{Actor, Limits, Navigator, read_scenes};

const FRAME_SECONDS: f64 = 1.0 / 60.0;

/// It stands on a ledge behind the actor, off the ground.
const BOTTLE: Point = Point::new(160.0, 425.0);
const BOTTLE_RADIUS: f64 = 15.0;

struct Game {
    actor: Actor,
    client: NavigationServiceClient<Channel>,
}

impl Game {
    /// The actor has the first refusal. A press that it leaves goes to the hotspots, and then to the ground.
    fn pointer(&mut self, event: Pointer) -> Result<()> {
        if let (false, Pointer::Press(at)) = (self.actor.pointer(event)?, event) {
            let mut walk = Walk::to(at);
            if (at.x - BOTTLE.x).hypot(at.y - BOTTLE.y) <= BOTTLE_RADIUS {
                walk = Walk::to(BOTTLE).tagged("bottle").stopping_within(20.0);
            }
            self.actor.walk(walk)?;
        }
        Ok(())
    }

    fn tap(&mut self, at: Point) -> Result<()> {
        self.pointer(Pointer::Press(at))?;
        self.pointer(Pointer::Release(at))
    }

    /// A game would not wait for the calls, but hand over each answer in whichever frame it came.
    async fn play_until_idle(&mut self, what: &str) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for frame in 1..3600 {
            while let Some(question) = self.actor.next_question() {
                let answer = self.client.batch(question.request).await;
                self.actor.answer(question.ticket, answer.map(|response| response.into_inner()));
            }
            events.extend(self.actor.update(FRAME_SECONDS)?);
            if self.actor.state() == State::Idle {
                let Point { x, y, .. } = self.actor.position();
                println!("{what}: {events:?}, at {x},{y} after {frame} frames");
                return Ok(events);
            }
        }
        bail!("{what}: the actor never came to rest")
    }

    fn is_in_the_shade(&self) -> bool {
        let Point { x, y, .. } = self.actor.position();
        (60.0..260.0).contains(&x) && (430.0..580.0).contains(&y)
    }
}

async fn play(url: String) -> Result<()> {
    let actor =
        Actor::new(Point::new(160.0, 490.0), Surroundings::new("pool", "shade"), Settings::default())?;
    let mut game = Game { actor, client: NavigationServiceClient::connect(url).await? };

    game.tap(BOTTLE)?;
    ensure!(
        game.play_until_idle("Tap the bottle through the actor").await?
            == [Event::Arrived(Some("bottle".into()))]
    );

    let feet = game.actor.position();
    game.pointer(Pointer::Press(feet))?;
    game.pointer(Pointer::Drag(Point::new(600.0, 100.0)))?;
    game.pointer(Pointer::Release(Point::new(600.0, 100.0)))?;
    let events = game.play_until_idle("Drop the actor over the sunny side").await?;
    ensure!(
        events.ends_with(&[Event::Grabbed, Event::Released, Event::Landed, Event::Recovered])
            && game.is_in_the_shade()
    );

    game.actor.set_surroundings(Surroundings::new("pool", "poolside"));
    game.tap(Point::new(700.0, 520.0))?;
    ensure!(
        game.play_until_idle("Open the poolside and walk there").await? == [Event::Arrived(None)]
            && !game.is_in_the_shade()
    );

    game.actor.set_surroundings(Surroundings::new("pool", "shade"));
    game.actor.let_fall();
    game.play_until_idle("Reset").await?;
    ensure!(game.is_in_the_shade());
    Ok(())
}

/// Gives its URL.
async fn start_server() -> Result<String> {
    let navigator = Navigator::new();
    for file in read_scenes([concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/pool.toml")], &Limits::default())? {
        navigator.put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() })?;
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(Server::new(Arc::new(navigator)).run(listener, std::future::pending()));
    Ok(url)
}

#[tokio::main]
async fn main() -> Result<()> {
    match std::env::args().nth(1) {
        Some(url) => play(url).await,
        None => play(start_server().await?).await,
    }
}

#[tokio::test]
async fn the_playthrough_ends_in_the_shade() -> Result<()> {
    play(start_server().await?).await
}
