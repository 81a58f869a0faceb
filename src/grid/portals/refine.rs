//! Turns a path of portals back into single steps, by following the flow fields.

use super::graph::PortalSearchGraph;
use super::joins::Join;
use super::lines::straight_walk;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::steps::{Step, StepKind, total_cost};
use crate::search::portals::flow_fields::FlowField;
use crate::search::portals::{NO_TILE, Tile, cost_of};
use crate::search::{Cost, Node};

impl PortalSearchGraph<'_> {
    /// Fills `steps` with the path that a search of this graph has found.
    pub fn list_steps(&self, nodes: &[Node], steps: &mut Vec<Step>) {
        steps.clear();
        steps.push(Step::start(self.spot(nodes[0])));
        for &[from, to] in nodes.windows(2).filter_map(|pair| pair.first_chunk()) {
            let ends = (self.spot(from), self.spot(to));
            if to == self.goal_node {
                self.push_last_join(from, steps);
            } else if ends.0 != ends.1 {
                self.push_edge((from, to), ends, steps);
            }
            if let Some(last) = steps.last_mut() {
                last.is_joint = to < self.goal_node || (to > self.goal_node && !last.is_live);
            }
        }
    }

    /// Appends the cheapest of the ways by which the graph leads from one node to another.
    fn push_edge(&self, (from, to): (Node, Node), (start, end): (Spot, Spot), steps: &mut Vec<Step>) {
        let graph = &self.portals.graph;
        let link = self.link_edges.cheapest(start, end).map(|edge| edge.cost);
        let take_link =
            |steps: &mut Vec<Step>| steps.push(Step { cost: link.unwrap_or(0), ..Step::start(end) });
        let is_live = self.live_tile_of(start).is_some();
        if from > self.goal_node && is_live {
            let joins = (steps.len() == 1 && to < self.goal_node).then(|| self.joins_over_lines(start));
            let joins = joins.into_iter().flatten().filter(|(_, join)| join.portal == to);
            if let Some((on_line, join)) = joins.min_by_key(|(_, join)| join.cost)
                && link.is_none_or(|link| join.cost <= link)
            {
                for to in straight_walk(start, on_line) {
                    steps.push(Step::live(steps[steps.len() - 1].to, to, self.ground));
                }
                return self.push_way(join.tile, join.field, on_line, steps);
            }
            let is_own_move = to > self.goal_node && (link.is_none() || self.ground.has_move(start, end));
            return match is_own_move.then(|| Step::live(start, end, self.ground)) {
                Some(step) if link.is_none_or(|link| step.cost <= link) => steps.push(step),
                _ => take_link(steps),
            };
        }
        if from > self.goal_node && to > self.goal_node {
            let walk = || straight_walk(start, end).map(|to| whole(to, self.costs.steps_into(to)[0]));
            let beats = |link: Cost| {
                let is_straight =
                    start.is_centre() && end.is_centre() && (start.x == end.x || start.y == end.y);
                is_straight
                    && self.ground.is_edge_open(start, end)
                    && total_cost(&Vec::from_iter(walk())) <= link
            };
            return if link.is_none_or(beats) { steps.extend(walk()) } else { take_link(steps) };
        }
        let way = if from < self.goal_node {
            let edges = graph.edges_with_tiles(from).filter(|&(edge, tile)| {
                edge.to == to && (self.is_compiled(tile) || (tile == NO_TILE && !is_live))
            });
            edges.map(|(edge, tile)| (cost_of(edge.weight), tile)).min()
        } else if link.is_some()
            || self.portals.tiles.shared(start, end) != self.portals.tiles.last_shared(start, end)
        {
            let joins = self.portals.joins(start, self.costs, self.states);
            joins.iter().filter(|join| join.portal == to).map(|join| (join.cost, join.tile)).min()
        } else {
            self.portals.tiles.shared(start, end).map(|tile| (0, self.states.form_of(tile, self.portals)))
        };
        match way.filter(|&(cost, _)| link.is_none_or(|link| cost <= link)) {
            None => take_link(steps),
            Some((_, NO_TILE)) => steps.push(self.irregular(start, end)),
            Some((_, tile)) => {
                let field = graph.portals_of(tile).find(|&(portal, _)| portal == to).map(|(_, field)| field);
                self.push_way(tile, field.expect("an edge ends at a portal of its tile"), start, steps);
            }
        }
    }

    /// Appends the way from a portal to the goal, which is the goal's own way to that portal, backward.
    fn push_last_join(&self, portal: Node, steps: &mut Vec<Step>) {
        let joins =
            self.goal_joins.iter().filter(|join| join.portal == portal && self.is_compiled(join.tile));
        let &Join { tile, field, .. } =
            joins.min_by_key(|join| join.cost).expect("only a join leads to the goal's node");
        let (goal, first) = (self.spot(self.goal_node), steps.len());
        self.push_way(tile, field, goal, steps);
        let (mut to, steps_into) = (goal, self.portals.step_costs_in(tile, self.costs));
        for step in &mut steps[first..] {
            let from = step.to;
            *step = if step.kind == StepKind::Whole {
                whole(to, steps_into(to)[usize::from(from.x != to.x && from.y != to.y)])
            } else {
                self.irregular(from, to)
            };
            to = from;
        }
        steps[first..].reverse();
    }

    /// Appends the steps of a flow field from a spot.
    #[inline]
    fn push_way(&self, tile: Tile, field: FlowField, mut at: Spot, steps: &mut Vec<Step>) {
        let node = self.portals.tile_node(tile, at).expect("the way starts at a node");
        let steps_into = self.portals.step_costs_in(tile, self.costs);
        self.portals.follow(
            tile,
            field,
            (node, at),
            #[inline(always)]
            |to, heading| {
                steps.push(match heading {
                    Some(heading) => whole(to, steps_into(to)[usize::from(heading % 2)]),
                    None => self.irregular(at, to),
                });
                at = to;
            },
        );
    }

    fn irregular(&self, from: Spot, to: Spot) -> Step {
        let kind = if from.is_centre() && to.is_centre() { StepKind::Jump } else { StepKind::Half };
        Step { to, cost: self.costs.irregular(from, to), kind, is_live: false, is_joint: false }
    }
}

#[inline(always)]
fn whole(to: Spot, cost: Cost) -> Step {
    Step { to, cost, kind: StepKind::Whole, is_live: false, is_joint: false }
}
