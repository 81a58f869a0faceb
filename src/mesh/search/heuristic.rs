//! Lower bounds on the cost to the goal, which know of walls by the landmarks and hold however cheap a link is.
//!
//! Dijkstra's algorithm runs backward from the goal over the links, with a lower bound in place of each walk. It stops after
//! the few entries that are nearest to the goal. The bound at a point is the least of walking to the goal, walking to one of
//! those entries, and the cost from the next nearest.

use super::reach::Reach;
use crate::geom::Vec2;
use crate::mesh::landmarks::Site;
use crate::mesh::links::other_end;
use crate::watchdog::{Interrupted, Watchdog};

/// At most this many entries get bounds of their own, since each adds to the work at every corner.
const MOST_ENTRIES: usize = 64;
/// Fewer do if that would mean comparing more than this many pairs of links.
const MOST_PAIRS: usize = 1 << 17;

/// Points and costs are in a search's units.
pub struct Heuristic {
    goal: Site,
    /// Each of these entries has a lower bound on the cost from it by way of its link. The lowest comes first.
    entries: Vec<(Site, f64)>,
    /// This is such a bound for all the other entries.
    by_other_links: f64,
    /// This is such a bound for the shortcuts, which are the links that cost less than a straight walk between their ends.
    by_shortcuts: f64,
}

impl Heuristic {
    pub fn new(reach: &Reach, goal: Site, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let ends = &*reach.link_ends;
        let (mut cheapest, mut nearest) = (f64::INFINITY, f64::INFINITY);
        let mut waiting = Vec::with_capacity(reach.entries.len());
        for &entry in &reach.entries {
            let exit = &ends[other_end(entry)];
            waiting.push((exit.cost + exit.site.bound(&goal), entry));
            if exit.cost < ends[entry].place.location.at.distance(exit.place.location.at) {
                cheapest = cheapest.min(exit.cost);
                nearest = nearest.min(goal.straight_from(exit.place.location.at.as_vec2()));
            }
        }

        let most = MOST_ENTRIES.min(MOST_PAIRS / waiting.len().max(1));
        let mut entries = Vec::new();
        while entries.len() < most
            && let Some(least) = (0..waiting.len()).min_by_key(|&index| waiting[index].0.to_bits())
        {
            watchdog.spend(4 * waiting.len())?;
            let (onward, settled) = waiting.swap_remove(least);
            let site = ends[settled].site;
            for (bound, entry) in &mut waiting {
                let exit = &ends[other_end(*entry)];
                if exit.cost + onward < *bound {
                    *bound = bound.min(exit.cost + exit.site.bound(&site) + onward);
                }
            }
            entries.push((site, onward));
        }
        let by_other_links = waiting.iter().map(|&(bound, _)| bound).fold(f64::INFINITY, f64::min);
        Ok(Self { goal, entries, by_other_links, by_shortcuts: cheapest + nearest })
    }

    /// Returns a lower bound on the cost from any entry by way of its link.
    #[inline]
    pub fn by_links(&self) -> f64 {
        self.entries.first().map_or(f64::INFINITY, |&(_, onward)| onward)
    }

    /// Returns a lower bound on the cost from a site.
    #[inline]
    pub fn at_site(&self, site: &Site) -> f64 {
        let mut least = site.bound(&self.goal).min(self.by_other_links);
        for (entry, onward) in &self.entries {
            if *onward >= least {
                break;
            }
            least = least.min(site.bound(entry) + onward);
        }
        least.max(self.at_point(site.at))
    }

    /// Returns a lower bound on the cost from a point, which knows of no walls.
    #[inline]
    pub fn at_point(&self, point: Vec2) -> f64 {
        self.goal.straight_from(point).min(self.by_shortcuts)
    }

    /// Returns a lower bound on the cost to the goal, given lower bounds on the distances to the goal's
    /// centre and to any link. `to_links` is called only if a shortcut could matter.
    #[inline]
    pub fn given(&self, to_goal: f64, to_links: impl FnOnce() -> f64) -> f64 {
        let straight = (to_goal - self.goal.radius).max(0.0);
        if self.by_shortcuts < straight { straight.min(to_links() + self.by_shortcuts) } else { straight }
    }
}
