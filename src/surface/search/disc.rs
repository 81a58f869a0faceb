//! Finds the cheapest centre to reach of those that are near enough to a goal, for a surface whose static paths are the cheapest.
//!
//! Those are found far sooner than a search of steps would come to the disc, but each leads to one floor. So this is a branch and
//! bound: the cost of one centre gives a lower bound for each that can walk straight to it.

use super::steps::walk_cost;
use super::subgoal_scan::is_direct;
use super::{FloorPath, Goal};
use crate::geom::Vec3;
use crate::search::{Cost, Ending};
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, mark};
use crate::watchdog::{Interrupted, Watchdog};

/// A disc is small if its box has at most this many cells, which is a radius of about 15. Another search is quicker for a larger one.
const MOST_CELLS: usize = 1 << 10;
/// The search of steps is also quicker from a start that is within this many of the disc's widths.
const NEAR_WIDTHS: i32 = 2;
/// It takes over, too, after this many static searches.
const MOST_SEARCHES: usize = 32;

impl Ground<'_> {
    /// Returns the middle and the radius of a goal's disc, if [`Self::entry_to_disc`] serves it.
    pub(super) fn small_disc(&self, goal: Goal) -> Option<(Vec3, f64)> {
        goal.within
            .filter(|_| self.surface.graph.is_some() && self.bounds_of(goal).cell_count() <= MOST_CELLS)
    }

    /// Returns the open floor at which the cheapest static path to a goal ends, or `None` if a search of steps should find it. `path`
    /// is scratch.
    pub(super) fn entry_to_disc(
        &self,
        (start, goal, disc): (FloorId, Goal, (Vec3, f64)),
        mut max_expansions: u32,
        path: &mut FloorPath,
        watchdog: &mut Watchdog,
    ) -> Result<Option<FloorId>, Interrupted> {
        let (floors, bare, bounds) = (&self.floors, self.without_match(), self.bounds_of(goal));
        if bounds.grown(NEAR_WIDTHS * bounds.columns().len() as i32).contains(floors.cell(start)) {
            return Ok(None);
        }
        watchdog.spend(16 * bounds.cell_count())?;
        let costs = self.surface.rules.terrain_step_costs[usize::from(floors[start].terrain)];
        // Each floor that may be the cheapest has here a lower bound on its cost.
        let (mut waiting, mut best, mut floor) =
            (self.entries(start, goal, disc), (Cost::MAX, None), goal.floor);
        for _ in 0..MOST_SEARCHES {
            let ends = (start, Goal { floor, within: None });
            let cost = match bare
                .find_static_path(ends, max_expansions, path, watchdog)?
                .map(|found| found.ending)
            {
                Some(Ending::Reached) => bare.static_cost_of(&path.floors),
                Some(Ending::NoWay) => Cost::MAX,
                _ => break,
            };
            max_expansions = max_expansions.saturating_sub(path.scratch.expansions);
            best = if cost < best.0 { (cost, Some(floor)) } else { best };
            watchdog.spend(32 * waiting.len())?;
            waiting.retain_mut(|(bound, other)| {
                let walk = walk_cost(costs, floors.cell(*other), floors.cell(floor));
                let offered = if cost == Cost::MAX { cost } else { cost.saturating_sub(walk) };
                if offered > *bound && is_direct(floors, *other, floor) {
                    *bound = offered;
                }
                *bound < best.0
            });
            let Some(&(_, next)) = waiting.iter().min() else { return Ok(best.1) };
            floor = next;
        }
        Ok(None)
    }

    /// Lists the open centres of a goal's disc at which a path may first be in it, each with a bound of 0.
    fn entries(&self, start: FloorId, goal: Goal, (middle, distance): (Vec3, f64)) -> Vec<(Cost, FloorId)> {
        let (floors, has_links) = (&self.floors, !self.state.links.all.is_empty());
        let (mut inside, mut most_rise) = (Vec::new(), 0.0_f64);
        for cell in self.bounds_of(goal).grown(1).cells() {
            for floor in floors.in_cell(cell).filter(|&floor| floors[floor].is(mark::OPEN)) {
                let point = self.in_world(self.centre(floor));
                most_rise = most_rise.max((point.z - middle.z).abs());
                inside.extend(
                    self.is_near(point, middle, distance)
                        .then_some((floor, point.plan().distance(middle.plan()))),
                );
            }
        }
        // A step is under 1.5 cells long, so each that leads to a centre within this of the middle starts in the disc too.
        let core =
            (distance * distance - most_rise * most_rise).max(0.0).sqrt() - 1.5 * floors.frame.cell_size;
        let is_entry = |&(floor, away): &(FloorId, f64)| {
            (away > core || floor == start || floors[floor].is(mark::OFF_MESH_LINK))
                && self.is_open(floor)
                && (has_links || self.region(floor) == self.region(start))
        };
        inside.into_iter().filter(is_entry).map(|(floor, _)| (0, floor)).collect()
    }
}
