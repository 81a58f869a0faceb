//! Turns the cheapest path of cells into the waypoints of an answer.
//!
//! The search writes its path as [`legs`]: straight stretches, jumps and links, from which the cost is added
//! up. [`waypoints`] splits them at each slide, jump and link, and smooths the walks in between as the
//! request asks:
//!
//! 1. [`ends`] leaves out the nodes that a start has already passed, and those beyond an end.
//! 2. [`hull`] does string pulling. It replaces the turn of each diagonal-first walk by a convex hull of the
//!    corners in the way.
//! 3. [`smooth`] drops every turn whose neighbours have line of sight, unless that would raise its [`segment_cost`].
//! 4. For taut smoothing, [`taut`] moves the turns from cell centres up to the corners. It uses the
//!    [`funnel`] algorithm (Lee and Preparata, 1984), or bisection where a radius or costs rule that out.

pub mod ends;
pub mod funnel;
pub mod hull;
pub mod legs;
pub mod segment_cost;
pub mod smooth;
pub mod taut;
pub mod waypoints;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::backend::{Path, PathRequest, Smoothing};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;
use crate::grid::search::Search;
use crate::grid::search::goal::Goal;
use crate::grid::search::links::LinkEdges;
use crate::grid::search::reach::Reach;
use crate::search::{Ending, Scratch};
use crate::watchdog::{Interrupted, Watchdog};
use legs::Legs;
use waypoints::Waypoints;

/// A thread reuses this memory from one path to the next.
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
    /// Finds the cheapest path and hands it to `read`, which saves copying it out of this thread's buffers.
    pub fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let ground = self.ground;
        let PathRequest { end, max_expansions, .. } = request;
        let disc = request.within.and_then(|(middle, distance)| Goal::within(distance, middle, ground));
        let goal = &disc.unwrap_or(Goal::at(end.spot));
        let Buffers { scratch, legs, waypoints } = &mut *ThreadScratch::take(&BUFFERS);
        let ending = Search {
            reach: self,
            goal,
            link_edges: &self.link_edges,
            max_expansions: *max_expansions,
            scratch,
            legs,
        }
        .run(watchdog)?;
        let end = (disc.is_none() && ending == Ending::Reached).then_some(end.point);
        let cost = legs.cost(ground);
        waypoints.build(ground, (self.start, end), &mut legs.0, request.smoothing, watchdog)?;
        Ok(read(Path { ending, waypoints: &waypoints.output, cost }))
    }
}

impl Ground<'_> {
    /// Turns a path of single moves into waypoints, and hands them to `read`.
    pub fn with_path_along<T>(
        &self,
        (spots, link_edges): (impl Iterator<Item = Spot> + Clone, &LinkEdges),
        (start, end): (Place, Place),
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let Buffers { legs, waypoints, .. } = &mut *ThreadScratch::take(&BUFFERS);
        legs.0.clear();
        spots.clone().zip(spots.skip(1)).for_each(|(from, to)| legs.push_move(self, link_edges, from, to));
        let cost = legs.cost(self);
        waypoints.build(self, (start, Some(end.point)), &mut legs.0, smoothing, watchdog)?;
        Ok(read(Path { ending: Ending::Reached, waypoints: &waypoints.output, cost }))
    }
}
