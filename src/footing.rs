//! The geometric questions that queries are made of. The grid and the mesh each answer them all.
//!
//! Points and distances are in world units. Where the mesh gives any legal point, the grid gives a cell centre.

use crate::geom::Vec2;
use crate::meter::{Meter, Stopped};
use crate::scene::{Fall, Link, MOST_WARNINGS, Terrain};
use crate::search::Ending;

/// In cells: how far from a wall a computed point is set.
pub const STAND_OFF: f64 = 0.01;
/// In cells: the most that a glancing move is taken back along its own line to get that clear.
pub const LONGEST_RETREAT: f64 = 0.05;

/// A legal point that a route can start or end at.
pub trait Located: Copy {
    fn point(self) -> Vec2;
}

/// A walk area as one kind of character sees it in one match.
pub trait Footing {
    type Place: Located;
    type Reach<'a>: Reachable<Self::Place>
    where
        Self: 'a;

    fn is_legal(&self, point: Vec2) -> bool;
    fn is_legal_segment(&self, a: Vec2, b: Vec2, meter: &mut Meter) -> Result<bool, Stopped>;
    fn is_jump(&self, from: Vec2, to: Vec2, meter: &mut Meter) -> Result<bool, Stopped>;

    /// The point itself, if a route can end at it.
    fn place(&self, point: Vec2) -> Option<Self::Place>;
    fn nearest(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Self::Place>, Stopped>;
    fn nearest_corner(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Self::Place>, Stopped>;
    /// Where lines from the point along both axes first meet each stretch of ground, in any order.
    fn along_axes(&self, point: Vec2, meter: &mut Meter) -> Result<Vec<Self::Place>, Stopped>;
    /// The nearest legal point that no wall or shut door parts from an illegal one, if one is near.
    fn way_out(&self, point: Vec2, meter: &mut Meter) -> Result<Option<Vec2>, Stopped>;
    fn ground_below(&self, point: Vec2, fall: Fall, meter: &mut Meter) -> Result<Option<Vec2>, Stopped>;
    /// From a legal point. `None` if the whole way is legal.
    fn sweep(&self, start: Vec2, target: Vec2, meter: &mut Meter) -> Result<Option<Contact>, Stopped>;

    fn is_within(&self, place: Self::Place, middle: Vec2, distance: f64) -> bool;
    fn reach(&self, start: Self::Place, meter: &mut Meter) -> Result<Self::Reach<'_>, Stopped>;

    /// Says by number which are set.
    fn flags(&self) -> &[bool];
    /// Those that the profile may use.
    fn links(&self) -> &[Link];
    /// `links` are all the area's.
    fn summary(&self, links: &[Link], profile: &str, meter: &mut Meter) -> Result<Summary, Stopped>;
    fn picture(&self, meter: &mut Meter) -> Result<Picture, Stopped>;
}

/// The ground that walks, jumps and links lead to from one start.
pub trait Reachable<Place> {
    fn includes(&mut self, place: Place, meter: &mut Meter) -> Result<bool, Stopped>;
    fn nearest(&mut self, point: Vec2, meter: &mut Meter) -> Result<Place, Stopped>;
    fn nearest_corner(&mut self, point: Vec2, meter: &mut Meter) -> Result<Place, Stopped>;
    /// Hands the cheapest path to `read`, which saves copying it out of this thread's buffers.
    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped>;
}

#[derive(Clone, Copy, Debug)]
pub struct PathRequest<Place> {
    /// It can be reached.
    pub end: Place,
    /// A middle and a distance. The path may end anywhere that near, as `end` is.
    pub within: Option<(Vec2, f64)>,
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
    /// With its place in [`Footing::links`].
    Link(usize),
}

pub struct Path<'a> {
    pub ending: Ending,
    /// From the start. Neighbours differ.
    pub waypoints: &'a [(Vec2, Movement)],
    pub cost: f64,
}

/// Where a straight move ends early.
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

pub enum Picture {
    /// One bit a cell, row after row.
    Cells(Vec<u8>),
    /// The corners, terrain and island of each.
    Boxes(Vec<(Vec<Vec2>, Terrain, u32)>),
}

impl Summary {
    /// Adds the warnings that both back ends give. `is_off_ground` judges one end of a link.
    pub fn checked(mut self, links: &[Link], is_off_ground: impl Fn(&Link, Vec2) -> bool) -> Self {
        if self.islands == 0 {
            self.warnings.insert(0, "there is no ground for this profile".to_owned());
        }
        let unusable = links.iter().enumerate().filter_map(|(index, link)| {
            let (end, _) = [("entry", link.entry), ("exit", link.exit)]
                .into_iter()
                .find(|&(_, end)| is_off_ground(link, end))?;
            Some(format!(
                "{} cannot be used: its {end} is not on legal ground",
                piece("links", index, &link.name)
            ))
        });
        self.warnings.extend(unusable.take(MOST_WARNINGS));
        self
    }
}

/// A shape or a link, as a warning names it.
pub fn piece(list: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{list}[{index}]") } else { format!("{list}[{index}] {name:?}") }
}
