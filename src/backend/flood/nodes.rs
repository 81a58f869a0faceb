//! Floods the nodes of a back end with cells.

use super::{Arrival, CostField, Flood, FloodRequest, NOT_REACHED, NodeGraph, Sampling};
use crate::backend::{Located, Movement, Position};
use crate::geom::{Cell, CellBox};
use crate::search::Node;
use crate::search::dijkstra::Dijkstra;
use crate::watchdog::{Interrupted, Watchdog};

/// To find a route's first waypoints, this many of its nodes are smoothed, and then four times as many until they are enough.
const FIRST_HORIZON: usize = 32;

type Point<G> = <<G as NodeGraph>::Place as Located>::Point;

pub struct NodeFlood<'a, G: NodeGraph> {
    graph: G,
    request: FloodRequest<'a, G::Place>,
    /// These are the search's sources, each with its index among the request's.
    sources: Vec<(G::Place, usize)>,
    search: Dijkstra,
    listed: Vec<Node>,
}

impl<'a, G: NodeGraph> NodeFlood<'a, G> {
    /// The graph must run backward if the request is toward its sources.
    pub fn new(
        graph: G,
        request: FloodRequest<'a, G::Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let as_end = |&source| if request.toward_sources { source } else { graph.as_start(source) };
        let mut sources = Vec::from_iter(request.sources.iter().map(as_end).zip(0..));
        for index in 0..if request.toward_sources { 0 } else { sources.len() } {
            let others = graph.other_starts(sources[index].0, |_| true, watchdog)?;
            sources.extend(others.into_iter().map(|other| (other, index)));
        }
        let bounds = graph.bounds(request.max_cost, request.max_expansions);
        let search = Dijkstra::new(&graph, sources.iter().map(|&(source, _)| graph.node_of(source)), bounds);
        Ok(Self { graph, request, sources, search, listed: Vec::new() })
    }

    /// Returns the first waypoints of the route between a place that has been reached and its source.
    fn waypoints(
        &self,
        place: G::Place,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<(Point<G>, Movement)>, Interrupted> {
        let (graph, FloodRequest { toward_sources, max_waypoints, smoothing, .. }) =
            (&self.graph, self.request);
        let mut back = self.search.path_back_from(graph.node_of(place));
        let source_at = |node: Node| self.sources[self.search.origin(node).source()].0;
        let (mut nodes, mut horizon) =
            (Vec::new(), if G::HAS_UNKNOWN_GAPS { usize::MAX - 1 } else { FIRST_HORIZON });
        if !toward_sources {
            nodes.extend(&mut back);
            nodes.reverse();
        }
        let start = if toward_sources { place } else { source_at(nodes[0]) };
        loop {
            nodes.extend(back.by_ref().take((horizon + 1).saturating_sub(nodes.len())));
            watchdog.spend(8 * nodes.len())?;
            let (is_whole, near) = (nodes.len() <= horizon, &nodes[..nodes.len().min(horizon)]);
            let end = match near[near.len() - 1] {
                last if !is_whole => graph.place_at(last),
                last if toward_sources => source_at(last),
                _ => place,
            };
            let found = graph.with_path(near, (start, end), smoothing, watchdog, |path| {
                // The horizon is no turn of the route, so it must not be among the waypoints.
                (is_whole || path.waypoints.len() - 1 > max_waypoints)
                    .then(|| path.waypoints.iter().copied().take(max_waypoints + 1).collect())
            })?;
            if let Some(waypoints) = found {
                return Ok(waypoints);
            }
            horizon *= 4;
        }
    }
}

impl<G: NodeGraph> Flood<G::Place> for NodeFlood<'_, G> {
    fn arrival(
        &mut self,
        place: G::Place,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arrival<Point<G>>>, Interrupted> {
        let mut place = if self.request.toward_sources { self.graph.as_start(place) } else { place };
        self.search.settle(&self.graph, Some(self.graph.node_of(place)), watchdog)?;
        if self.request.toward_sources && self.search.cost(self.graph.node_of(place)).is_none() {
            let others = self.graph.other_starts(place, |node| self.search.cost(node).is_some(), watchdog)?;
            place = others.first().copied().unwrap_or(place);
        }
        let node = self.graph.node_of(place);
        let Some(cost) = self.search.cost(node) else { return Ok(None) };
        Ok(Some(Arrival {
            cost: cost * self.graph.frame().cell_size,
            source: self.sources[self.search.origin(node).source()].1,
            waypoints: if self.request.max_waypoints > 0 {
                self.waypoints(place, watchdog)?
            } else {
                Vec::new()
            },
        }))
    }

    fn list_places(&mut self, _: Sampling, watchdog: &mut Watchdog) -> Result<usize, Interrupted> {
        self.search.settle(&self.graph, None, watchdog)?;
        let found = self.search.found();
        // Narrow places have more nodes to their area than the rest, so they count only if there is nothing else.
        self.listed = found.iter().copied().filter(|&node| self.graph.cell_of(node).is_some()).collect();
        if self.listed.is_empty() {
            self.listed = found.to_vec();
        }
        Ok(self.listed.len())
    }

    fn listed(&self, index: usize) -> Option<G::Place> {
        Some(self.graph.place_at(self.listed[index]))
    }

    fn reached_cells(&mut self, watchdog: &mut Watchdog) -> Result<Option<CellBox>, Interrupted> {
        self.search.settle(&self.graph, None, watchdog)?;
        let cells = self.search.found().iter().filter_map(|&node| self.graph.cell_of(node));
        Ok(cells.map(CellBox::of).reduce(CellBox::union))
    }

    fn field(&self, cells: CellBox, watchdog: &mut Watchdog) -> Result<CostField, Interrupted> {
        let (count, cell_size) = (cells.cell_count(), self.graph.frame().cell_size);
        let mut field = CostField {
            costs: Vec::with_capacity(count),
            steps: Vec::with_capacity(count),
            ..CostField::default()
        };
        for y in cells.rows() {
            watchdog.spend(4 * cells.columns().len())?;
            for x in cells.columns() {
                let before = field.costs.len();
                for node in self.graph.centres_of(Cell::new(x, y)) {
                    let cost = self.search.cost(node);
                    field.costs.push(cost.map_or(-1.0, |cost| (cost * cell_size) as f32));
                    field.steps.push(cost.map_or(NOT_REACHED, |_| self.search.origin(node).back()));
                    if G::HAS_FLOORS {
                        field.heights.push(self.graph.place_at(node).point().in_3d().z as f32);
                    }
                }
                if G::HAS_FLOORS {
                    field.counts.push((field.costs.len() - before) as u32);
                }
            }
        }
        Ok(field)
    }

    fn is_cut_short(&self) -> bool {
        self.search.is_cut_short
    }
}
