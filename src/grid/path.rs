//! The cheapest path from a start to a goal that it can reach, as waypoints.

use std::cell::RefCell;

use super::engines::Search;
use super::goal::Goal;
use super::ground::Place;
use super::legs::Legs;
use super::reach::Reach;
use super::waypoints::Waypoints;
use crate::backend::{Path, PathRequest};
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};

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
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let (ground, PathRequest { end, max_expansions, .. }) = (self.ground, request);
        let disc = request.within.and_then(|(middle, distance)| Goal::within(distance, middle, ground.frame));
        let goal = &disc.unwrap_or(Goal::at(end.cell));
        BUFFERS.with_borrow_mut(|Buffers { scratch, legs, waypoints }| {
            let ending =
                Search { reach: self, goal, max_expansions: *max_expansions, scratch, legs }.run(watchdog)?;
            let end = (disc.is_none() && ending == Ending::Reached).then_some(end.point);
            waypoints.lay(ground, (self.start, end), &legs.0, request.smoothing, watchdog)?;
            Ok(read(Path { ending, waypoints: &waypoints.laid, cost: legs.cost(ground) }))
        })
    }
}
