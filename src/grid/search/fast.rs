//! Runs the fast search where it applies, and has the exact search check its short paths.
//!
//! A few steps of detour to a portal are a large share of a short path. So the exact search's path is taken instead if it
//! is very short, or much cheaper. Both tests only become surer along that path, so a character that asks again on its way
//! is not handed back and forth between the two searches.

use super::Search;
use super::links::LinkEdges;
use crate::search::{Cost, Ending};
use crate::watchdog::{Interrupted, Watchdog};

/// The exact search's path is taken if it has at most this many steps.
const EXACT_STEPS: usize = 32;
/// It is also taken if it costs at most this share of the fast search's.
const MUCH_CHEAPER: f64 = 0.92;
/// The exact search may expand this many nodes for the first of those, and for the second.
const EXPANSIONS_IF_NEAR: u32 = 16_384;
const EXPANSIONS: u32 = 3072;

impl Search<'_> {
    /// Runs the fast search if it applies, and returns whether it has left a path to the goal in `legs`.
    pub(super) fn over_portals(&mut self, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let (reach, goal) = (self.reach, self.goal);
        let Some((search, query)) = reach.fast_search() else { return Ok(false) };
        let has_static_path =
            reach.static_path.spots.last().is_some_and(|&end| goal.only_spot() == Some(end));
        if has_static_path && !reach.ground.changes.has_costs {
            return Ok(false);
        }
        let search = &mut *search.borrow_mut();
        let Some((steps, cost)) = search.find(query, goal, self.max_expansions, self.legs, watchdog)? else {
            return Ok(false);
        };
        if steps <= query.checked_steps() {
            let (start, nearest) = (query.start.doubled(), goal.spots.nearest_to(query.start.doubled()));
            let is_near =
                nearest.x.abs_diff(start.x).max(nearest.y.abs_diff(start.y)) as usize <= 2 * EXACT_STEPS;
            let may_be_short = is_near && steps <= 3 * EXACT_STEPS / 2;
            self.check(
                search.promising_links.as_ref().unwrap_or(self.link_edges),
                cost,
                may_be_short,
                watchdog,
            )?;
        }
        Ok(true)
    }

    /// Replaces the fast search's path, which has this `cost`, if the exact search's is to be taken.
    fn check(
        &mut self,
        link_edges: &LinkEdges,
        cost: Cost,
        may_be_short: bool,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let Self { reach, goal, .. } = *self;
        let (fast_cost, fast_legs) = (self.legs.cost(reach.ground), self.legs.0.split_off(0));
        let max_expansions =
            self.max_expansions.min(if may_be_short { EXPANSIONS_IF_NEAR } else { EXPANSIONS });
        self.scratch.ceiling = Some(if may_be_short { cost } else { (cost as f64 * MUCH_CHEAPER) as Cost });
        let ending =
            Search { reach, goal, link_edges, max_expansions, scratch: self.scratch, legs: self.legs }
                .exactly(watchdog);
        self.scratch.ceiling = None;
        let is_taken = ending? == Ending::Reached
            && (self.legs.step_count() <= EXACT_STEPS
                || self.legs.cost(reach.ground) <= fast_cost * MUCH_CHEAPER);
        if !is_taken {
            self.legs.0.clear();
            self.legs.0.extend(fast_legs);
        }
        Ok(())
    }
}
