//! The cheapest path from a start to a goal that it can reach, as waypoints.

pub mod funnel;
pub mod hull;
pub mod legs;
pub mod smooth;
pub mod taut;
pub mod waypoints;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::backend::{Path, PathRequest};
use crate::grid::ground::Place;
use crate::grid::search::Search;
use crate::grid::search::goal::Goal;
use crate::grid::search::reach::Reach;
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};
use legs::Legs;
use waypoints::Waypoints;

/// What a thread keeps from one path to the next.
#[derive(Default)]
struct Buffers {
    scratch: Scratch,
    legs: Legs,
    waypoints: Waypoints,
}

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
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
        let Buffers { scratch, legs, waypoints } = &mut *ThreadScratch::take(&BUFFERS);
        let ending =
            Search { reach: self, goal, max_expansions: *max_expansions, scratch, legs }.run(watchdog)?;
        let end = (disc.is_none() && ending == Ending::Reached).then_some(end.point);
        waypoints.build(ground, (self.start, end), &legs.0, request.smoothing, watchdog)?;
        Ok(read(Path { ending, waypoints: &waypoints.output, cost: legs.cost(ground) }))
    }
}
