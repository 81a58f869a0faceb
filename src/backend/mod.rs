//! The geometric questions that queries are made of. Each back end answers them all.
//!
//! Points and distances are in world units. Where the mesh gives any legal point, the others give a cell centre.

pub mod cpu_dispatch;
pub mod link_warnings;
pub mod links;
pub mod picture;
pub mod rules;
pub mod terrain;
pub mod thread_scratch;

use crate::backend::picture::{Framing, Picture};
use crate::geom::{Vec2, Vec3};
use crate::scene::{Fall, Link};
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// In cells: how far from a wall a computed point is set.
pub const STAND_OFF: f64 = 0.01;
/// In cells: the most that a glancing move is taken back along its own line to get that clear.
pub const LONGEST_RETREAT: f64 = 0.05;

/// A point with as many dimensions as its back end has.
pub trait Position: Copy + From<Vec3> + Into<Vec3> {
    #[inline]
    fn in_3d(self) -> Vec3 {
        self.into()
    }
}

impl Position for Vec2 {}
impl Position for Vec3 {}

/// A legal point that a route can start or end at.
pub trait Located: Copy {
    type Point: Position;

    fn point(self) -> Self::Point;
}

/// A walk area as one kind of character sees it in one match.
pub trait Backend {
    type Point: Position;
    type Place: Located<Point = Self::Point>;
    type Reach<'a>: Reachable<Self::Place>
    where
        Self: 'a;

    /// The point, set on the ground, if it is legal.
    fn settled(&self, point: Self::Point) -> Option<Self::Point>;
    fn is_legal_segment(
        &self,
        a: Self::Point,
        b: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted>;
    fn is_jump(
        &self,
        from: Self::Point,
        to: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted>;

    /// The point, set on the ground, if a route can end at it.
    fn place(&self, point: Self::Point) -> Option<Self::Place>;
    fn nearest(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Place>, Interrupted>;
    fn nearest_corner(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Place>, Interrupted>;
    /// Where lines from the point along both axes first meet each stretch of ground, in any order.
    fn along_axes(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<Self::Place>, Interrupted>;
    /// The nearest legal point that no wall or shut door parts from an illegal one, if one is near.
    fn way_out(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Point>, Interrupted>;
    /// The same for a move, which needs no cell centre, if the back end has a nearer point than that.
    fn nudged(&self, _point: Self::Point) -> Option<Self::Point> {
        None
    }
    fn ground_below(
        &self,
        point: Self::Point,
        fall: Fall,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Point>, Interrupted>;
    /// A straight walk from a legal point, to or over another.
    fn sweep(
        &self,
        start: Self::Point,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Sweep<Self::Point>, Interrupted>;
    /// Whether a point over or under a settled one is on the same floor.
    fn is_on_floor_of(&self, _point: Self::Point, _settled: Self::Point) -> bool {
        true
    }

    fn is_within(&self, place: Self::Place, middle: Self::Point, distance: f64) -> bool;
    fn reach(&self, start: Self::Place, watchdog: &mut Watchdog) -> Result<Self::Reach<'_>, Interrupted>;

    /// Says by number which are set.
    fn flags(&self) -> &[bool];
    /// Those that the profile may use.
    fn links(&self) -> &[Link];
    fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted>;
    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted>;
}

/// The ground that walks, jumps and links lead to from one start.
pub trait Reachable<Place: Located> {
    fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted>;
    fn nearest(&mut self, point: Place::Point, watchdog: &mut Watchdog) -> Result<Place, Interrupted>;
    fn nearest_corner(&mut self, point: Place::Point, watchdog: &mut Watchdog) -> Result<Place, Interrupted>;
    /// Hands the cheapest path to `read`, which saves copying it out of this thread's buffers.
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Place::Point>) -> T,
    ) -> Result<T, Interrupted>;
}

#[derive(Clone, Copy)]
pub struct PathRequest<Place: Located> {
    /// It can be reached.
    pub end: Place,
    /// A middle and a distance. The path may end anywhere that near, as `end` is.
    pub within: Option<(Place::Point, f64)>,
    pub max_expansions: u32,
    pub smoothing: Smoothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    None,
    LineOfSight,
    Taut,
}

/// How a waypoint is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Walk,
    Slide,
    Jump,
    /// With its place in [`Backend::links`].
    Link(usize),
}

pub struct Path<'a, Point = Vec2> {
    pub ending: Ending,
    /// From the start. Neighbours differ.
    pub waypoints: &'a [(Point, Movement)],
    pub cost: f64,
}

/// Where a straight move ends.
pub struct Sweep<Point> {
    /// The way there is legal.
    pub stop: Point,
    /// A unit vector away from what was hit, if anything was.
    pub normal: Option<Vec2>,
}

impl Sweep<Vec2> {
    pub fn of(contact: Option<Contact>, target: Vec2) -> Self {
        match contact {
            Some(Contact { stop, normal }) => Self { stop, normal: Some(normal) },
            None => Self { stop: target, normal: None },
        }
    }
}

/// Where a straight move on flat ground ends early.
pub struct Contact {
    /// The way there is legal.
    pub stop: Vec2,
    /// A unit vector away from what was hit.
    pub normal: Vec2,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub walkable_cells: u32,
    pub boxes: u32,
    pub islands: u32,
    pub warnings: Vec<String>,
}
