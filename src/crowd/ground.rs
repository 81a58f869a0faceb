//! What a crowd asks of the scene.

use super::route::Route;
use crate::backend::{Movement, Sweep};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::watchdog::Watchdog;

/// A waypoint of a route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub at: Vec3,
    /// Whether it is reached by a jump or a link.
    pub is_crossed_to: bool,
}

impl Stop {
    pub fn walked_to(at: Vec3) -> Self {
        Self { at, is_crossed_to: false }
    }
}

/// Where a whole route ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AtGoal,
    /// It ends within `stop_within` of the goal, or where the goal was snapped to.
    NearGoal,
    CutOff,
}

/// A jump or a link, in the direction in which it is taken.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub from: Vec3,
    pub to: Vec3,
    pub movement: Movement,
    pub cost: f64,
    /// Whether the match's flags allow it.
    pub is_open: bool,
}

/// A standing agent that a route must go round.
#[derive(Clone, Copy)]
pub struct Disc {
    pub at: Vec3,
    pub radius: f64,
}

/// Where a route is to go.
#[derive(Clone, Copy, PartialEq)]
pub struct Passage {
    pub goal: Vec3,
    pub stop_within: f64,
}

/// What holds for all of a profile's ground in one match.
#[derive(Clone, Copy)]
pub struct Traits {
    /// Whether a straight walk is always the cheapest way, so that an agent may skip to any waypoint that it can see.
    pub allows_shortcuts: bool,
    /// This is a checksum of the match's flags and obstacles.
    pub world: u32,
}

/// The scene as one profile sees it in one match. Points are in the internal axes.
pub trait Ground {
    fn traits(&self) -> Traits;
    /// Returns the point at the height of the ground, or `None` if it is not legal.
    fn settled(&self, point: Vec3) -> Option<Vec3>;

    /// Returns the node at which a search would start for a legal point. On a grid it is a cell's centre.
    fn node_near(&self, point: Vec3) -> Option<Vec2>;
    /// Returns the legal point that an agent starts from, and whether it had to be snapped there.
    fn legal_start(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<(Vec3, bool), Error>;
    /// Whether a straight walk from a legal point ends at another, and on its floor.
    fn sees(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<bool, Error>;
    /// Whether a straight walk from a legal point gets to a position, on whichever floor.
    fn is_clear(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<bool, Error>;
    /// Walks straight from a legal point until something is in the way.
    fn sweep(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec3>, Error>;
    /// Returns where a move from a legal point ends if it slides along walls, as in `MoveAlong`.
    fn slide(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<Vec3, Error>;

    /// Returns a route from each of some legal points.
    fn routes(&self, starts: &[Vec3], passage: Passage, watchdog: &mut Watchdog)
    -> Result<Vec<Route>, Error>;
    /// Returns a route that goes round some discs, or `None` if they cut the goal off.
    fn detour(
        &self,
        start: Vec3,
        passage: Passage,
        discs: &[Disc],
        watchdog: &mut Watchdog,
    ) -> Result<Option<Route>, Error>;

    /// Returns the cheapest jump or link between two points, or `None` if the profile has none there.
    fn crossing(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<Option<Crossing>, Error>;
    /// Returns a jump or a link whose line passes through a point, in the direction of a unit vector.
    fn crossing_through(
        &self,
        point: Vec3,
        direction: Vec3,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Crossing>, Error>;
}
