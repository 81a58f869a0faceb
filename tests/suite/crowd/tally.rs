//! Measures a crowd from its positions alone, so that it can judge any engine.

use footpath::proto::{Agent, Point, agent};

use super::scenes::Setup;

/// A move counts toward reversals if it is at least this share of the agent's top speed.
const LEAST_MOVE: f64 = 0.1;
/// Agents that differ in height by this much are on different floors.
const HEIGHT: f64 = 1.0;

pub struct Tally {
    pub radii: Vec<f64>,
    /// Each agent's positions, from its start.
    pub tracks: Vec<Vec<Point>>,
    pub seconds: f64,
    /// This counts the turns of over 120 degrees, of all the agents.
    pub reversals: usize,
    /// This is the deepest overlap so far, as a share of the two radii's sum.
    pub overlap: f64,
    /// This is the greatest speed so far, as a share of `max_speed`.
    pub speed: f64,
    /// An agent has arrived once it is this near to its goal. It is 8 at first.
    pub range: f64,
    /// Each agent first arrived at this time.
    pub arrivals: Vec<f64>,
    headings: Vec<(f64, f64)>,
}

pub fn level_distance(a: Point, b: Point) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

pub fn goal_of(agent: &Agent) -> Option<Point> {
    if let Some(agent::Aim::Goal(goal)) = agent.aim { Some(goal) } else { None }
}

impl Tally {
    pub fn new(Setup { scene, request }: &Setup) -> Self {
        let profile = |agent: &Agent| {
            scene.profiles.get(if agent.profile.is_empty() { "default" } else { &agent.profile })
        };
        Self {
            radii: request
                .agents
                .iter()
                .map(|agent| profile(agent).map_or(0.0, |profile| profile.radius))
                .collect(),
            tracks: request.agents.iter().map(|agent| Vec::from_iter(agent.at)).collect(),
            seconds: 0.0,
            reversals: 0,
            overlap: 0.0,
            speed: 0.0,
            range: 8.0,
            arrivals: vec![f64::INFINITY; request.agents.len()],
            headings: vec![(0.0, 0.0); request.agents.len()],
        }
    }

    /// Adds a tick, after which the agents are as given. Those for which `is_walking` is false may move in any way.
    pub fn add(&mut self, agents: &[Agent], seconds: f64, is_walking: impl Fn(usize) -> bool) {
        self.seconds += seconds;
        let mut walkers = Vec::new();
        for (index, agent) in agents.iter().enumerate() {
            let (from, to) = (*self.tracks[index].last().unwrap(), agent.at.unwrap());
            self.tracks[index].push(to);
            if goal_of(agent)
                .is_some_and(|goal| level_distance(to, goal) <= self.range && (to.z - goal.z).abs() < HEIGHT)
            {
                self.arrivals[index] = self.arrivals[index].min(self.seconds);
            }
            if is_walking(index) {
                walkers.push((to, self.radii[index]));
                let (length, (x, y)) = (level_distance(from, to), self.headings[index]);
                // Positions are held as 32-bit floats.
                let rounding = 2.0 * f64::from(f32::EPSILON) * to.x.abs().max(to.y.abs());
                self.speed = self.speed.max((length - rounding) / (agent.max_speed * seconds));
                if length > LEAST_MOVE * agent.max_speed * seconds {
                    let heading = ((to.x - from.x) / length, (to.y - from.y) / length);
                    self.reversals += usize::from(heading.0 * x + heading.1 * y < -0.5);
                    self.headings[index] = heading;
                }
            }
        }
        walkers.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let widest = 2.0 * self.radii.iter().copied().fold(0.0, f64::max);
        for (index, &(at, radius)) in walkers.iter().enumerate() {
            for &(other, other_radius) in
                walkers[index + 1..].iter().take_while(|other| other.0.x < at.x + widest)
            {
                if (at.z - other.z).abs() < HEIGHT && (at.y - other.y).abs() < widest {
                    self.overlap =
                        self.overlap.max(1.0 - level_distance(at, other) / (radius + other_radius));
                }
            }
        }
    }

    /// Returns the time by which this share of the agents had arrived, in hundredths.
    pub fn arrival_of(&self, share: usize) -> f64 {
        let mut times = self.arrivals.clone();
        times.sort_by(f64::total_cmp);
        times[(times.len() * share).div_ceil(100) - 1]
    }

    pub fn reversals_each(&self) -> f64 {
        self.reversals as f64 / self.tracks.len() as f64
    }
}
