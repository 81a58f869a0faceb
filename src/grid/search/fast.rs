//! Runs the fast search where it applies, and has the exact search check its short paths.
//!
//! A few steps of detour to a portal are a large share of a short path. So the exact search's path is taken instead if it
//! keeps near the goal, or is much cheaper. A much cheaper one is taken only if the fast search would not undo it from any step
//! along it. Otherwise a character that asks again on its way could be handed back and forth between the two searches. A path of
//! any length is checked if the portal graph may have mispriced a jump or a link.

use super::Search;
use super::goal::Goal;
use crate::grid::narrow::spot::Spot;
use crate::grid::path::legs::{Leg, LegKind, Legs};
use crate::grid::portals::route::{FastSearch, Query};
use crate::search::{Cost, Ending};
use crate::watchdog::{Interrupted, Watchdog};

/// The exact search's path is taken if it has no link and keeps within this many cells of the goal.
const EXACT_STEPS: usize = 32;
/// It is also taken if it costs at most this share of the fast search's.
const MUCH_CHEAPER: f64 = 0.92;
/// The exact search may expand this many nodes, which is about all the cells within [`EXACT_STEPS`].
const EXPANSIONS: u32 = 4096;
/// It may expand this many if the fast search's path is itself nearly that short, or has four-way steps.
const MORE_EXPANSIONS: u32 = 16_384;

/// Whether a goal is within [`EXACT_STEPS`] of a spot, with nothing in the way.
fn is_near(spot: Spot, goal: &Goal) -> bool {
    let nearest = goal.spots.nearest_to(spot.doubled());
    nearest.x.abs_diff(spot.x).max(nearest.y.abs_diff(spot.y)) as usize <= 2 * EXACT_STEPS
}

/// Whether a path has no link, and every spot of it [is near](is_near) the goal.
fn keeps_near(legs: &[Leg], goal: &Goal) -> bool {
    legs.iter().all(|leg| !matches!(leg.kind, LegKind::Link(_)) && is_near(leg.from, goal))
}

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
        let is_near = is_near(query.start, goal);
        if !is_near && steps > query.checked_steps() && !search.may_be_mispriced {
            return Ok(true);
        }

        let (fast_cost, fast_legs) = (self.legs.cost(reach.ground), self.legs.0.split_off(0));
        let allowed = match (is_near && steps <= 3 * EXACT_STEPS / 2) || reach.ground.rules.four_way {
            _ if search.may_be_mispriced => u32::MAX,
            true => MORE_EXPANSIONS,
            false => EXPANSIONS,
        };
        let max_expansions = allowed.min(self.max_expansions - search.expansions);
        let link_edges = search.promising_links.as_ref().unwrap_or(self.link_edges);
        self.scratch.ceiling = Some(if is_near { cost } else { (cost as f64 * MUCH_CHEAPER) as Cost });
        let ending =
            Search { reach, goal, link_edges, max_expansions, scratch: self.scratch, legs: self.legs }
                .exactly(watchdog);
        self.scratch.ceiling = None;
        let is_taken = ending? == Ending::Reached
            && (keeps_near(&self.legs.0, goal)
                || (self.legs.cost(reach.ground) <= fast_cost * MUCH_CHEAPER
                    && self.is_never_undone(search, query, watchdog)?));
        if !is_taken {
            self.legs.0.clear();
            self.legs.0.extend(fast_legs);
        }
        Ok(true)
    }

    /// Whether, from every spot of the path in `legs`, the fast search's path would be replaced too, or would cost little more
    /// and not lead back. This takes a search from each, but is seldom needed.
    #[cold]
    fn is_never_undone(
        &self,
        search: &mut FastSearch,
        query: Query,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let (ground, mut rest, mut other) = (query.ground, Legs(self.legs.0.clone()), Legs::default());
        for leg in &self.legs.0 {
            let on_the_way = leg.spots().filter(|&spot| leg.is_on_foot() && spot != leg.to);
            for start in on_the_way.chain([leg.to]) {
                if start == leg.to {
                    rest.0.remove(0);
                } else {
                    rest.0[0].from = start;
                }
                if keeps_near(&rest.0, self.goal) {
                    return Ok(true);
                }
                other.0.clear();
                let found = search.find(
                    Query { start, ..query },
                    self.goal,
                    self.max_expansions,
                    &mut other,
                    watchdog,
                )?;
                let Some((steps, _)) = found else { continue };
                let is_undone = match rest.cost(ground) <= other.cost(ground) * MUCH_CHEAPER {
                    true => {
                        !is_near(start, self.goal)
                            && steps > query.checked_steps()
                            && !search.may_be_mispriced
                    }
                    false => rest.sets_off_against(&other),
                };
                if is_undone {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
