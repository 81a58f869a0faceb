//! Tells whether a start may be near a *watershed*: a place from which two ways of about one cost set off in opposite directions.
//!
//! The search chooses its way before it knows of the detours. At a watershed, two neighbouring starts could then each be sent toward
//! the other, and a character that asks on every tick would go to and fro. So a repaired path is kept only if a second search, whose
//! first move must lead backward, finds nothing as cheap.

use smallvec::SmallVec;

use super::graph::PortalSearchGraph;
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::Vec2;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::steps::{Step, total_cost};
use crate::search::octile::STRAIGHT;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::watchdog::{Interrupted, Watchdog};

/// A way's direction is that of its first this many steps. One step says little, since paths of the same cost order theirs differently.
const FIRST_STEPS: usize = 4;
/// Where a diagonal step saves nothing, a rival may cost this many steps more through portals than it would through live tiles.
const PORTAL_STEPS: Cost = 4;
/// A start is taken to be at a watershed if the second search needs more expansions than this.
const MOST_EXPANSIONS: u32 = 1024;

/// Returns how far a path gets in its [`FIRST_STEPS`], in half cells.
pub fn direction_of(path: &[Step]) -> Vec2 {
    let (from, to) = (path[0].to, path[FIRST_STEPS.min(path.len() - 1)].to);
    Vec2::new((to.x - from.x).into(), (to.y - from.y).into())
}

/// This graph has only some of the moves from its start.
struct Backward<'a> {
    graph: &'a PortalSearchGraph<'a>,
    start: Node,
    first_moves: SmallVec<[(Node, Cost); 32]>,
}

impl Graph for Backward<'_> {
    const IS_INCONSISTENT: bool = PortalSearchGraph::IS_INCONSISTENT;

    fn node_limit(&self) -> usize {
        self.graph.node_limit()
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.graph.is_goal(node)
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        self.graph.heuristic(node)
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        if node != self.start {
            return self.graph.successors(node, parent, visit);
        }
        self.first_moves.iter().for_each(|&(next, cost)| visit(next, cost));
        self.first_moves.len()
    }
}

impl PortalSearchGraph<'_> {
    /// Whether a path that sets off against a repaired one might be cheaper.
    #[inline(never)]
    pub fn may_have_rival(
        &self,
        path: &[Step],
        scratch: &mut Scratch,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let from = path[0].to;
        // A right angle counts as behind only at the last of those steps.
        let is_behind = |way: [Spot; FIRST_STEPS]| {
            way.iter().zip(&path[1..]).enumerate().any(|(index, (to, ahead))| {
                let along = |from: i32, a: i32, b: i32| i64::from(a - from) * i64::from(b - from);
                along(from.x, ahead.to.x, to.x) + along(from.y, ahead.to.y, to.y)
                    < i64::from(index == FIRST_STEPS - 1)
            })
        };
        let has_ties = self.ground.rules.octile.diagonal() >= 2 * STRAIGHT;
        let margin =
            if has_ties { self.ground.step_costs(from.cell())[0].saturating_mul(PORTAL_STEPS) } else { 0 };
        let (start, most) = (self.node_of(from), total_cost(path).saturating_add(margin));
        let mut first_moves = SmallVec::new();
        with_best_instructions(
            #[inline(always)]
            || {
                self.successors(start, start, |next, cost| first_moves.push((next, cost)));
                first_moves.retain(|&mut (next, cost): &mut (Node, Cost)| {
                    cost.saturating_add(self.heuristic(next)) < most && is_behind(self.on_the_way(from, next))
                });
                scratch.ceiling = Some(most);
                let backward = Backward { graph: self, start, first_moves };
                let ending = astar(&backward, start, MOST_EXPANSIONS, scratch, watchdog);
                scratch.ceiling = None;
                Ok(ending? != Ending::NoWay)
            },
        )
    }

    /// Returns the spots of the first steps of the move from the start to a node. Its end stands in for any that it lacks.
    fn on_the_way(&self, start: Spot, next: Node) -> [Spot; FIRST_STEPS] {
        let (portals, end) = (self.portals, self.spot(next));
        let form = portals.tiles.shared(start, end).map(|tile| self.states.form_of(tile, portals));
        let way = form.and_then(|form| {
            let (_, field) = portals.graph.portals_of(form).find(|&(portal, _)| portal == next)?;
            Some((form, field, portals.tile_node(form, start)?))
        });
        let mut spots = [end; FIRST_STEPS];
        if let Some((form, field, node)) = way {
            let mut slots = spots.iter_mut();
            portals.follow(form, field, (node, start), |spot, _| {
                slots.next().into_iter().for_each(|slot| *slot = spot)
            });
        }
        spots
    }
}
