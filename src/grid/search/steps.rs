//! Holds a path as its single moves, which is the form in which the fast search mends it.

use super::astar::StepGraph;
use super::goal::Goal;
use super::links::LinkEdges;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::octile::Numbering;
use crate::search::{Cost, Ending, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// This is a step between neighbouring centres.
    Whole,
    Half,
    Jump,
    /// This is the cheapest link between the two spots.
    Link,
}

/// A step is how a path gets to a spot from the one before. The first of a path is its start, and counts as a link.
#[derive(Clone, Copy)]
pub struct Step {
    pub to: Spot,
    pub cost: Cost,
    pub kind: StepKind,
    /// Whether it was found under the match. Otherwise it may be blocked, or cost more.
    pub is_live: bool,
    /// Whether the path was made to pass here, as at a portal, so that a better way may pass beside it.
    pub is_joint: bool,
}

impl Step {
    pub fn start(at: Spot) -> Self {
        Self { to: at, cost: 0, kind: StepKind::Link, is_live: true, is_joint: false }
    }

    /// Returns the step, half step or jump between two spots, under the match.
    #[inline]
    pub fn live(from: Spot, to: Spot, ground: &Ground) -> Self {
        let (dx, dy) = (from.x.abs_diff(to.x), from.y.abs_diff(to.y));
        let (kind, cost) = match dx.max(dy) {
            2 => (StepKind::Whole, ground.step_cost(to.cell(), dx == dy)),
            1 => (StepKind::Half, ground.half_step_cost(from, to, Some(ground.factor_at(to)))),
            _ => (StepKind::Jump, ground.rules.jump_cost(from.cell(), to.cell())),
        };
        Self { to, cost, kind, is_live: true, is_joint: false }
    }
}

/// Returns the sum of the steps' costs.
#[inline]
pub fn total_cost(steps: &[Step]) -> Cost {
    steps.iter().fold(0, |sum, step| step.cost.saturating_add(sum))
}

/// Appends the cheapest steps and jumps from one open centre to another, and returns whether it found them within
/// `max_expansions`.
pub fn push_cheapest_steps(
    ground: &Ground,
    (from, to): (Spot, Spot),
    max_expansions: u32,
    steps: &mut Vec<Step>,
    scratch: &mut Scratch,
    watchdog: &mut Watchdog,
) -> Result<bool, Interrupted> {
    let (goal, no_links, numbering) = (Goal::at(to), LinkEdges::default(), Numbering::new(ground.frame));
    let graph = StepGraph::new(ground, &no_links, &goal);
    if astar(&graph, from.node(numbering), max_expansions, scratch, watchdog)? != Ending::Reached {
        return Ok(false);
    }
    for pair in scratch.path().windows(2) {
        let [from, to] = [pair[0], pair[1]].map(|node| Spot::of_node(node, numbering));
        steps.push(Step::live(from, to, ground));
    }
    Ok(true)
}

impl Ground<'_> {
    /// Whether one step, half step or jump leads from a spot to another under the match.
    pub fn has_move(&self, from: Spot, to: Spot) -> bool {
        let (dx, dy) = ((to.x - from.x).signum(), (to.y - from.y).signum());
        let is_diagonal = dx != 0 && dy != 0;
        match from.as_centre().zip(to.as_centre()) {
            Some((from, _)) if !self.open.is_open(from) || (dx, dy) == (0, 0) => false,
            Some((from, to)) if to == from.offset(dx, dy) => {
                self.open.can_step(from, dx, dy) && !(is_diagonal && self.rules.four_way)
            }
            Some((from, to)) => !is_diagonal && self.jump(from, dx, dy, &mut 0) == Some(to),
            None => self.is_edge_open(from, to),
        }
    }
}
