//! The cheapest path from a start to a goal that it can reach, as waypoints.

use std::cell::RefCell;

use super::engines::Search;
use super::goal::Goal;
use super::ground::Place;
use super::legs::Legs;
use super::reach::Reach;
use super::waypoints::Waypoints;
use crate::footing::{Path, PathRequest};
use crate::meter::{Meter, Stopped};
use crate::search::{Ending, Scratch};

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
        request: &PathRequest<Place>,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped> {
        let (ground, PathRequest { end, max_expansions, .. }) = (self.ground, request);
        let disc = request.within.and_then(|(middle, distance)| Goal::within(distance, middle, ground.frame));
        let goal = &disc.unwrap_or(Goal::at(end.cell));
        BUFFERS.with_borrow_mut(|Buffers { scratch, legs, waypoints }| {
            let ending =
                Search { reach: self, goal, max_expansions: *max_expansions, scratch, legs }.run(meter)?;
            let end = (disc.is_none() && ending == Ending::Reached).then_some(end.point);
            waypoints.lay(ground, (self.start, end), &legs.0, request.smoothing, meter)?;
            Ok(read(Path { ending, waypoints: &waypoints.laid, cost: legs.cost(ground) }))
        })
    }
}
