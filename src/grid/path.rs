//! The cheapest path from a start to a goal that it can reach, as waypoints.

use std::cell::RefCell;

use super::engines::Search;
use super::goal::Goal;
use super::legs::Legs;
use super::reach::Reach;
use super::waypoints::{Movement, Waypoints};
use crate::geom::Vec2;
use crate::meter::{Meter, Stopped};
use crate::search::{Ending, Scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    None,
    LineOfSight,
    Taut,
}

#[derive(Clone, Copy, Debug)]
pub struct PathRequest {
    pub goal: Goal,
    /// The world point to end at once the goal is reached. Without it, the centre of the cell.
    pub end: Option<Vec2>,
    pub max_expansions: u32,
    pub smoothing: Smoothing,
}

pub struct Path<'a> {
    pub ending: Ending,
    /// In world units, from the start. Neighbours differ.
    pub waypoints: &'a [(Vec2, Movement)],
    /// Of the cells, in world units.
    pub cost: f64,
}

/// What a thread keeps from one path to the next.
#[derive(Default)]
struct Buffers {
    scratch: Scratch,
    legs: Legs,
    waypoints: Waypoints,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

impl Reach<'_> {
    /// Hands the path to `read`, which saves copying it out of this thread's buffers.
    pub fn with_path<T>(
        &self,
        request: &PathRequest,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped> {
        let (ground, PathRequest { goal, max_expansions, .. }) = (self.ground, request);
        BUFFERS.with_borrow_mut(|Buffers { scratch, legs, waypoints }| {
            let ending =
                Search { reach: self, goal, max_expansions: *max_expansions, scratch, legs }.run(meter)?;
            let end = request.end.filter(|_| ending == Ending::Reached);
            waypoints.lay(ground, (self.start, end), &legs.0, request.smoothing, meter)?;
            Ok(read(Path { ending, waypoints: &waypoints.laid, cost: legs.cost(ground) }))
        })
    }
}
