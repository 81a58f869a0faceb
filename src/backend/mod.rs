//! What the three back ends have in common: the traits that queries are written against, and the code that they share.
//!
//! A back end is the geometry of one kind of scene: `grid`, `mesh` (walk boxes) or `surface`. Data passes through each of
//! them in the same order:
//!
//! 1. It compiles a walk area for one profile. [`terrain`] resolves the profile's terrains, [`rules`] adds what a search
//!    over cells needs, and [`links`] picks the links that the profile may use.
//! 2. It lays a match's flags and obstacles over that, and hands the query a [`Backend`].
//! 3. The query asks that for legal points and straight walks, or for a [`Reachable`] from a start, and then for a [`Path`].
//!    One with many ends asks for a [`flood`], prunes by [`lower_bound`]s, and draws its points by [`random`].
//! 4. `GetGrid` asks for a [`picture`] and a [`Summary`], to which [`link_warnings`] adds.
//!
//! [`thread_scratch`] and [`cpu_dispatch`] keep the hot loops free of allocation and on wide instructions, and [`prefetch`] from
//! waiting for memory.
//!
//! Points and distances are in world units, with z up. Where walk boxes return any legal point, the two back ends with
//! cells return a cell centre. A method that takes a [`Watchdog`] fails only if that stops it.

pub mod cpu_dispatch;
pub mod flood;
pub mod link_warnings;
pub mod links;
pub mod lower_bound;
pub mod picture;
pub mod prefetch;
pub mod random;
pub mod rules;
pub mod terrain;
pub mod thread_scratch;

use crate::geom::{Vec2, Vec3};
use crate::scene::{Fall, Link};
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};
use flood::goals::{Choice, GoalsRequest};
use flood::{Flood, FloodRequest, Sampling, Scattered};
use lower_bound::LowerBounds;
use picture::{Framing, Picture};

/// WebAssembly has no threads, and its modules are smaller without the code that would share work out to them.
pub const HAS_THREADS: bool = !cfg!(target_family = "wasm");

/// A computed point is set this far from a wall, in cells.
pub const STAND_OFF: f64 = 0.01;
/// A move that glances off a wall is taken back along its own line to get [`STAND_OFF`] clear, but by no more than
/// this many cells.
pub const LONGEST_RETREAT: f64 = 0.05;

/// On ground with cells, the end of a link is joined to a node that is at most this many cells away.
pub const LINK_LEEWAY: f64 = 4.0;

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

/// The geometric questions that queries are made of, asked of a walk area as one profile sees it in one match.
pub trait Backend {
    /// This is [`Vec2`] on flat scenes and [`Vec3`] on surfaces.
    type Point: Position;
    /// A place is a legal point together with what the back end needs to start a search there.
    type Place: Located<Point = Self::Point>;
    type Reach<'a>: Reachable<Self::Place>
    where
        Self: 'a;
    type Flood<'a>: Flood<Self::Place>
    where
        Self: 'a;

    /// Returns the point, at the height of the ground under it, or `None` if it is not legal.
    fn settled(&self, point: Self::Point) -> Option<Self::Point>;
    /// Whether a character can walk straight from `a` to `b`. It is false if either end is not legal.
    fn is_legal_segment(
        &self,
        a: Self::Point,
        b: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted>;
    /// Whether the profile can jump from the cell of one point to the cell of the other in this match.
    fn is_jump(
        &self,
        from: Self::Point,
        to: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted>;

    /// Returns the point as a place at the height of the ground, or `None` if no route can start or end at it.
    fn place(&self, point: Self::Point) -> Option<Self::Place>;
    /// Returns the place nearest to a point by straight-line distance, or `None` if there is no ground at all.
    fn nearest(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Place>, Interrupted>;
    /// Returns where `SNAP_CROSS` goes when no ground lies along the axes: the nearest corner of a walk box, or
    /// elsewhere [`Self::nearest`]. It is `None` if there is no ground at all.
    fn nearest_corner(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Place>, Interrupted>;
    /// Returns, in any order, the places at which lines from the point along x and y first meet each stretch of
    /// ground. The list is empty if they meet none.
    fn along_axes(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<Self::Place>, Interrupted>;
    /// Frees a character that stands under an obstacle or too near a wall. It returns the nearest legal point that the
    /// character can get to without crossing a wall or a shut door. It is `None` if the character is not on the ground
    /// at all, or no such point is near.
    fn way_out(
        &self,
        point: Self::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Point>, Interrupted>;
    /// Frees a character as [`Self::way_out`] does, but by the least distance. A move uses it, because a move need not
    /// start at a cell's centre. It is `None` if the back end knows of no such point.
    fn nudged(&self, _point: Self::Point) -> Option<Self::Point> {
        None
    }
    /// Returns where a thing lands that falls straight from a point, or `None` if there is no ground in its way.
    fn ground_below(
        &self,
        point: Self::Point,
        fall: Fall,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Point>, Interrupted>;
    /// Walks straight from a legal point toward `target`, as seen from above, and returns where the walk ends.
    fn sweep(
        &self,
        start: Self::Point,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Sweep<Self::Point>, Interrupted>;
    /// Returns where [`Self::sweep`] ends if nothing is in its way, and otherwise `None`. It is quicker, since it does not find
    /// out what that is. A back end with floors must follow the ground in a method of its own.
    fn walk(
        &self,
        start: Self::Point,
        target: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self::Point>, Interrupted> {
        let end = Vec3::from(target).into();
        Ok(self.is_legal_segment(start, end, watchdog)?.then_some(end))
    }
    /// Returns how a move goes on from `stop`, where a sweep met a wall with this `normal`. `push` is the unit vector along
    /// the move as it was asked for.
    fn deflection(
        &self,
        _stop: Self::Point,
        _normal: Vec2,
        _push: Vec2,
        _: &mut Watchdog,
    ) -> Result<Deflection, Interrupted> {
        Ok(Deflection::Slide)
    }
    /// Whether `point`, which is straight over or under the result of [`Self::settled`], counts as on that floor. A
    /// flat scene has only one.
    fn is_on_floor_of(&self, _point: Self::Point, _settled: Self::Point) -> bool {
        true
    }

    /// Whether a route with `stop_within` of `distance` from `middle` may end at the place.
    fn is_within(&self, place: Self::Place, middle: Self::Point, distance: f64) -> bool;
    /// Returns the ground that can be reached from a start. It works out no more than it is asked.
    fn reach(&self, start: Self::Place, watchdog: &mut Watchdog) -> Result<Self::Reach<'_>, Interrupted>;
    /// Returns the costs from or toward some sources. It works out no more than it is asked.
    fn flood<'a>(
        &'a self,
        request: FloodRequest<'a, Self::Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self::Flood<'a>, Interrupted>;
    /// Returns a list of places that are spread evenly over all the ground.
    fn scatter(
        &self,
        sampling: Sampling,
        watchdog: &mut Watchdog,
    ) -> Result<Scattered<'_, Self::Place>, Interrupted>;
    /// Returns the lower bounds on the costs between [`Self::node_position`]s in this match.
    fn lower_bounds(&self) -> LowerBounds;
    /// Returns where the cost of a route from or to a place is measured, as seen from above.
    fn node_position(&self, place: Self::Place) -> Vec2;
    /// Returns how many expansions of [`Reachable::with_path_to_any`] take about as long as a route to one goal. It is
    /// `u32::MAX` if such a route has no quicker search.
    fn expansions_per_route(&self) -> u32;

    /// Whether all the ground that the profile can enter costs the same in this match.
    fn is_uniform(&self) -> bool;
    /// Returns whether each flag is set in this match, by the flag's number in the walk area.
    fn flags(&self) -> &[bool];
    /// Returns the links that the profile may use, whatever the flags.
    fn links(&self) -> &[Link];
    /// Counts the ground and its islands in this match. With obstacles this may read all of the ground.
    fn summary(&self, watchdog: &mut Watchdog) -> Result<Summary, Interrupted>;
    /// Returns the layers of the ground that `framing` asks for, within its window.
    fn picture(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted>;
}

/// The ground that walks, jumps and links lead to from one start.
pub trait Reachable<Place: Located> {
    /// Whether some route leads from the start to the place.
    fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted>;
    /// Returns the reachable place nearest to a point. There always is one, since the start is reachable.
    fn nearest(&mut self, point: Place::Point, watchdog: &mut Watchdog) -> Result<Place, Interrupted>;
    /// Returns [`Backend::nearest_corner`] of the reachable ground alone.
    fn nearest_corner(&mut self, point: Place::Point, watchdog: &mut Watchdog) -> Result<Place, Interrupted>;
    /// Whether the start may see ground that its own node does not lead to. The questions above then make it join the search at
    /// another node where that helps, and paths set off from there.
    fn may_join_elsewhere(&self) -> bool {
        false
    }
    /// Whether it has done so.
    fn has_joined_elsewhere(&self) -> bool {
        false
    }
    /// Makes the start join the search at its own node again.
    fn rejoin(&mut self) {}
    /// Searches for the cheapest path from the start and hands it to `read`, which saves copying it out of this
    /// thread's buffers. A search that gives up still has a path, to the nearest point that it found.
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Place::Point>) -> T,
    ) -> Result<T, Interrupted>;
    /// Searches once for the cheapest path to any of many goals, and hands it to `read` with that goal's index.
    fn with_path_to_any<T>(
        &self,
        _: &GoalsRequest<Place>,
        _: &mut Watchdog,
        _read: impl FnOnce(usize, Path<Place::Point>) -> T,
    ) -> Result<Choice<T>, Interrupted> {
        Ok(Choice::Undecided)
    }
}

/// Where a path is to end, and how it is to be searched for and smoothed.
#[derive(Clone, Copy)]
pub struct PathRequest<Place: Located> {
    /// The caller must have found that this place can be reached.
    pub end: Place,
    /// With a middle and a distance, the path may end anywhere that near the middle. `end` is such a place.
    pub within: Option<(Place::Point, f64)>,
    pub max_expansions: u32,
    pub smoothing: Smoothing,
}

/// How a path of cells becomes waypoints, with the default already resolved.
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
    /// The number is the link's index in [`Backend::links`].
    Link(usize),
}

/// The result of a search.
pub struct Path<'a, Point = Vec2> {
    pub ending: Ending,
    /// The first is the start, and no two in a row are the same point.
    pub waypoints: &'a [(Point, Movement)],
    /// This is what the search minimised, in world units times the terrain's factor.
    pub cost: f64,
}

/// Where a straight move ends.
#[derive(Clone, Copy)]
pub struct Sweep<Point> {
    /// The straight walk from the start to here is legal.
    pub stop: Point,
    /// This unit vector points away from what was hit. It is `None` if the walk got to its target.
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
    /// The straight walk from the start to here is legal.
    pub stop: Vec2,
    /// This unit vector points away from what was hit. It is zero if the walk could not begin.
    pub normal: Vec2,
}

/// How a move goes on once it has met a wall.
pub enum Deflection {
    /// The wall is as it was met, and the move slides along it.
    Slide,
    /// What was met is a step in the cells of a slanted wall, and the move is square on to that wall.
    Stop,
    /// What was met is such a step, and the move goes round it. It goes `length` world units in the unit `direction`, at
    /// the fraction `speed` of its own speed, and is then pushed on as before.
    Sidestep { direction: Vec2, length: f64, speed: f64 },
}

/// The figures of `GridSummary` that only a back end can count.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub walkable_cells: u32,
    pub boxes: u32,
    pub islands: u32,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}
