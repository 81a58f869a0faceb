//! A game's loop, which holds every tick to the rules.

use footpath::Navigator;
use footpath::proto::*;

use super::scenes::Setup;
use super::tally::Tally;

pub struct Game {
    pub navigator: Navigator,
    pub request: SteerRequest,
    pub steps: Vec<AgentStep>,
    pub tally: Tally,
    /// This counts the steps that needed a new route.
    pub routes: usize,
    /// This counts the steps that were snapped.
    pub snaps: usize,
    /// The tally has z up, and this scene has y up.
    has_y_up: bool,
}

/// Returns a point as a game holds it.
pub fn held(point: Option<Point>) -> Option<Point> {
    point
        .map(|Point { x, y, z }| Point::new_3d(f64::from(x as f32), f64::from(y as f32), f64::from(z as f32)))
}

impl Game {
    pub fn new(setup: Setup) -> Self {
        let (navigator, has_y_up) =
            (Navigator::new(), setup.scene.kind() == SceneKind::Surfaces && setup.scene.up() != UpAxis::Z);
        let mut upright = setup.clone();
        upright.request.agents = with_z_up(&setup.request.agents, has_y_up);
        navigator.put_scene(PutSceneRequest { scene: Some(setup.scene), ..Default::default() }).unwrap();
        Self {
            navigator,
            request: setup.request,
            steps: Vec::new(),
            tally: Tally::new(&upright),
            routes: 0,
            snaps: 0,
            has_y_up,
        }
    }

    /// Plays one tick. No agent may go too fast, or anywhere that it could not walk straight to, unless it is crossing.
    pub fn tick(&mut self) {
        self.steps = self.navigator.steer(&self.request).unwrap().steps;
        let is_walking =
            |index: usize| self.steps[index].state() != AgentState::Crossing && !self.steps[index].snapped;
        let (mut rays, mut walkers) = (Vec::new(), Vec::new());
        for (index, (agent, step)) in self.request.agents.iter_mut().zip(&self.steps).enumerate() {
            assert!(step.memo.len() <= 256);
            assert_eq!(step.crossing.is_some(), step.state() == AgentState::Crossing);
            if is_walking(index) && agent.at != step.at {
                for (start, target) in [(agent.at, step.at), (held(step.at), held(step.at))] {
                    let ray = RaycastRequest {
                        profile: agent.profile.clone(),
                        start,
                        target,
                        ..Default::default()
                    };
                    rays.push(Query { query: Some(query::Query::Raycast(ray)) });
                    walkers.push(index);
                }
            }
            (agent.at, agent.velocity, agent.memo) = (held(step.at), held(step.velocity), step.memo.clone());
            self.routes += usize::from(step.routed);
            self.snaps += usize::from(step.snapped);
        }
        let (scene, world) = (self.request.scene.clone(), self.request.world.clone());
        let batch = BatchRequest { scene, world, queries: rays, ..Default::default() };
        for (index, answer) in self.navigator.batch(&batch).unwrap().answers.into_iter().enumerate() {
            let is_clear =
                matches!(answer.answer, Some(answer::Answer::Raycast(RaycastResponse { clear: true, .. })));
            assert!(is_clear, "agent {} leaves legal ground: {:?}", walkers[index], batch.queries[index]);
        }
        self.tally.add(&with_z_up(&self.request.agents, self.has_y_up), self.request.seconds, is_walking);
        assert!(self.tally.speed <= 1.0 + 1e-6, "an agent goes at {} times its max_speed", self.tally.speed);
    }

    /// Plays until something holds, and returns whether it did within so many seconds.
    pub fn until(&mut self, seconds: f64, mut holds: impl FnMut(&mut Self) -> bool) -> bool {
        (0..(seconds / self.request.seconds).round() as usize).any(|_| {
            self.tick();
            holds(self)
        })
    }

    pub fn play(&mut self, seconds: f64) {
        self.until(seconds, |_| false);
    }

    pub fn is_still(&self) -> bool {
        self.tally.tracks.iter().all(|track| track[track.len() - 1] == track[track.len() - 2])
    }

    /// Plays until every agent that has a goal has arrived and all stand still, and then checks that they stay so.
    #[track_caller]
    pub fn finish_within(&mut self, seconds: f64) {
        let is_done =
            |(agent, step): (&Agent, &AgentStep)| agent.aim.is_none() || step.state() == AgentState::Arrived;
        let is_over =
            |game: &mut Self| game.is_still() && game.request.agents.iter().zip(&game.steps).all(is_done);
        if !self.until(seconds, is_over) {
            let late = self.request.agents.iter().zip(&self.steps).filter(|&pair| !is_done(pair));
            panic!(
                "these are late: {:?}",
                Vec::from_iter(late.map(|(agent, step)| (&agent.id, step.at, step.state())))
            );
        }
        assert!(!self.until(1.0, |game| !is_over(game)), "the crowd stirs again");
        assert!(self.tally.overlap <= 0.1, "two discs overlap by {}", self.tally.overlap);
    }

    pub fn at(&self, agent: usize) -> Point {
        self.request.agents[agent].at.unwrap()
    }
}

fn with_z_up(agents: &[Agent], has_y_up: bool) -> Vec<Agent> {
    let upright = |point: Point| if has_y_up { Point::new_3d(point.x, point.z, point.y) } else { point };
    let aim = |agent: &Agent| super::tally::goal_of(agent).map(|goal| agent::Aim::Goal(upright(goal)));
    let brief = |agent: &Agent| Agent {
        at: agent.at.map(upright),
        aim: aim(agent),
        profile: agent.profile.clone(),
        max_speed: agent.max_speed,
        ..Default::default()
    };
    agents.iter().map(brief).collect()
}
