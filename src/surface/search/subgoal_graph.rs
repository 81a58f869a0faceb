//! A simple subgoal graph (Uras, Koenig and Hernández, 2013), searched by A* with the ALT heuristic. It is for ground
//! that costs the same throughout, where it finds paths as cheap as a search of single steps does.
//!
//! A subgoal is a floor with two steps at a right angle and no diagonal between them, or the end of an off-mesh link. The graph
//! is built with no flag set. Where flags have changed a tile, a search scans anew from the subgoals whose edges that may affect,
//! and does without the landmarks.

use smallvec::SmallVec;

use super::steps::{StepGraph, walk_cost};
use super::subgoal_scan::{is_direct, scan_fan};
use super::{Goal, PathNode};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::error::Error;
use crate::geom::Cell;
use crate::search::landmarks::{LandmarkDistances, Landmarks};
use crate::search::trees::UndirectedGraph;
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::sort::SharedSort;
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::flags::flag_bit;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::tile::PAGE_FLOORS;
use crate::watchdog::{Interrupted, Watchdog};

/// A surface with more than one subgoal to this many floors gets no graph, unless they are few in any case.
const FLOORS_PER_SUBGOAL: usize = 8;
/// This many subgoals are allowed however few floors there are.
const SUBGOALS_ON_ANY_SURFACE: usize = 200_000;
/// With the fast search, a surface gets this graph too only if it has at most this many floors. On a larger one the fans are
/// long, and the portals are quicker.
const FLOORS_BESIDE_PORTALS: usize = 1 << 18;
/// A thread finds the edges of this many subgoals at a time.
const CHUNK_SUBGOALS: usize = 128;

#[derive(Debug)]
pub struct SubgoalGraph {
    /// The subgoals, row after row. A subgoal's index is its node.
    subgoals: Vec<Subgoal>,
    /// Each page has here a bit for each of its subgoals, and the index in `nodes` of the first.
    pages: Vec<(u64, u32)>,
    /// These are the nodes in the order of their floors' numbers.
    nodes: Vec<Node>,
    /// Each subgoal has a list here of those that are direct-h-reachable from it.
    edges: Csr<Node>,
    /// Each subgoal has here the union of the [`flag_bit`] of each flag that may change its edges.
    flag_bits: Vec<u64>,
    landmarks: Landmarks,
    /// The costs of a straight step and of a diagonal one.
    step_costs: [Cost; 2],
}

#[derive(Clone, Copy, Debug)]
struct Subgoal {
    floor: FloorId,
    coords: [u16; 2],
    marks: u16,
}

impl Subgoal {
    #[inline(always)]
    fn cell(self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }
}

impl SubgoalGraph {
    /// Returns `None` if the profile's terrains differ in cost, if it moves only four ways, or if there are too many
    /// subgoals.
    pub fn build(
        surface: &Surface,
        has_portals: bool,
        context: &BuildContext,
    ) -> Result<Option<Self>, Error> {
        let (ground, rules) = (Ground::new(surface, &surface.unflagged, &[]), &surface.rules);
        let floors = &ground.floors;
        let is_wanted = !rules.four_way && (!has_portals || floors.id_limit() <= FLOORS_BESIDE_PORTALS);
        let Some(factor) = rules.uniform_factor.filter(|_| is_wanted) else { return Ok(None) };
        let (in_order, mut pages) =
            (Vec::from_iter(floors.subgoals()), vec![(0, 0); floors.totals().page as usize]);
        for (index, &floor) in in_order.iter().enumerate().rev() {
            let page = &mut pages[(floor / PAGE_FLOORS) as usize];
            *page = (page.0 | 1 << (floor % PAGE_FLOORS), index as u32);
        }
        if in_order.len() > SUBGOALS_ON_ANY_SURFACE.max(floors.id_limit() / FLOORS_PER_SUBGOAL) {
            return Ok(None);
        }
        let mut ranked =
            Vec::from_iter(in_order.iter().zip(0..).map(|(&floor, index)| (floors.key(floor), floor, index)));
        ranked.shared_sort();
        let mut nodes = in_order;
        ranked.iter().zip(0..).for_each(|(&(.., index), node)| nodes[index] = node);
        let subgoals = ranked
            .iter()
            .map(|&(key, floor, _)| Subgoal { floor, coords: [key.x, key.y], marks: floors[floor].marks })
            .collect();
        let (edges, flag_bits, landmarks) = Default::default();
        let mut graph = Self {
            subgoals,
            pages,
            nodes,
            edges,
            flag_bits,
            landmarks,
            step_costs: rules.step_costs(factor),
        };
        graph.find_edges(&ground, context)?;
        let mut link_edges = Csr::default();
        for subgoal in &graph.subgoals {
            let links = (subgoal.marks & mark::OFF_MESH_LINK != 0).then(|| ground.all_links(subgoal.floor));
            link_edges.push(links.into_iter().flatten().map(|link| (graph.node_of(link.to), link.cost)));
        }
        // Every off-mesh link counts both ways, whatever its flags, so the bounds hold for any query that changes no tile.
        let unit_costs = graph.step_costs.into_iter().chain(link_edges.items().iter().map(|&(_, cost)| cost));
        graph.landmarks = Landmarks::choose(&(&graph, &link_edges), unit_costs, &mut context.watchdog())?.0;
        Ok(Some(graph))
    }

    fn find_edges(&mut self, ground: &Ground, context: &BuildContext) -> Result<(), Error> {
        let floors = &ground.floors;
        let mut tile_bits = vec![0; floors.tile_limit()];
        for (&tile, flags) in floors.tiling.flagged.iter().zip(&ground.surface.forms.flags_of_tiles) {
            flags.iter().for_each(|&flag| tile_bits[tile as usize] |= flag_bit(flag));
        }
        let chunks = context.map_chunks(self.subgoals.len(), CHUNK_SUBGOALS, |chunk| {
            let (mut edges, mut flag_bits, mut found) = (Csr::default(), Vec::new(), Vec::new());
            let bits_of = |floor: FloorId| tile_bits[floors.page(floor).tile as usize];
            for &Subgoal { floor, .. } in &self.subgoals[chunk] {
                let mut bits = bits_of(floor);
                scan_fan(
                    floors,
                    floor,
                    |other| found.push(self.node_of(other)),
                    |seen| bits |= bits_of(seen),
                );
                edges.push(found.drain(..));
                flag_bits.push(bits);
            }
            Ok((edges, flag_bits))
        })?;
        let (edges, flag_bits): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
        (self.edges, self.flag_bits) = (Csr::concat(edges), flag_bits.concat());
        Ok(())
    }

    pub fn size_in_bytes(&self) -> usize {
        let nodes = size_of_val(&*self.subgoals) + size_of_val(&*self.nodes) + size_of_val(&*self.flag_bits);
        nodes + size_of_val(&*self.pages) + self.edges.size_in_bytes() + self.landmarks.size_in_bytes()
    }

    /// Returns the node of a floor, which must be a subgoal. Those of the tiles that flags have changed are numbered on from the
    /// start and the goal.
    #[inline(always)]
    fn node_of(&self, floor: FloorId) -> Node {
        let Some(&(bits, earlier)) = self.pages.get((floor / PAGE_FLOORS) as usize) else {
            return self.subgoals.len() as Node + 2 + (floor - self.pages.len() as u32 * PAGE_FLOORS);
        };
        debug_assert!(bits >> (floor % PAGE_FLOORS) & 1 == 1);
        self.nodes[(earlier + (bits & ((1 << (floor % PAGE_FLOORS)) - 1)).count_ones()) as usize]
    }

    /// Fills `path` with the cheapest path over ground that has no obstacles. Unless it must be whole, it may list only the
    /// subgoals. Each leads to the next by an off-mesh link, or by diagonal steps and then straight ones.
    pub fn search(
        &self,
        ground: &Ground,
        ends @ (start, goal): (FloorId, FloorId),
        (max_expansions, is_whole): (u32, bool),
        (scratch, path): (&mut Scratch, &mut Vec<PathNode>),
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let rules = &ground.surface.rules;
        let has_shortcuts = ground.state.links.shortcuts().next().is_some()
            || rules.jump.is_some_and(|jump| jump.cost < rules.cheapest_terrain);
        let is_direct = is_direct(&ground.floors, start, goal);
        path.clear();
        path.push(PathNode::walked(start));
        if is_direct && !has_shortcuts {
            scratch.expansions = 0;
            self.push_leg(ground, (start, goal), true, path);
            return watchdog.spend(path.len()).map(|()| Ending::Reached);
        }
        with_best_instructions(
            #[inline(always)]
            || {
                let query = QueryGraph::new(self, ground, ends, (is_direct, has_shortcuts));
                let ending = astar(&query, query.first, max_expansions, scratch, watchdog)?;
                // A direct walk may pass subgoals, whose corners a straight line between its ends would not clear.
                let is_whole = is_whole || scratch.path().len() == 2;
                for pair in scratch.path().windows(2) {
                    self.push_leg(
                        ground,
                        (query.subgoal(pair[0]).floor, query.subgoal(pair[1]).floor),
                        is_whole,
                        path,
                    );
                }
                watchdog.spend(path.len()).map(|()| ending)
            },
        )
    }

    /// Appends the way along one edge.
    #[inline]
    fn push_leg(
        &self,
        ground: &Ground,
        (at, to): (FloorId, FloorId),
        is_whole: bool,
        path: &mut Vec<PathNode>,
    ) {
        let floors = &ground.floors;
        let (a, b) = (floors.cell(at), floors.cell(to));
        let link = ground
            .cheaper_link(at, to, || is_direct(floors, at, to).then(|| walk_cost(self.step_costs, a, b)));
        if link.is_some() || !is_whole {
            return path.extend((at != to).then_some(PathNode { floor: to, link }));
        }
        ground.push_walk(at, to, path);
    }

    /// Returns the octile distance between two cells, as a search cost.
    #[inline(always)]
    fn cost(&self, a: Cell, b: Cell) -> Cost {
        let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        Cost::from(dx.abs_diff(dy)) * self.step_costs[0] + Cost::from(dx.min(dy)) * self.step_costs[1]
    }
}

/// The graph is measured together with a list of each subgoal's off-mesh links.
impl UndirectedGraph for (&SubgoalGraph, &Csr<(Node, Cost)>) {
    fn node_count(&self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) {
        let (graph, links) = *self;
        let cell = graph.subgoals[node as usize].cell();
        graph
            .edges
            .get(node)
            .iter()
            .for_each(|&next| visit(next, graph.cost(cell, graph.subgoals[next as usize].cell())));
        links.get(node).iter().for_each(|&(next, cost)| visit(next, cost));
    }
}

/// The subgoal graph with two more nodes for one query: the start, numbered after the subgoals, and then the goal.
struct QueryGraph<'a> {
    graph: &'a SubgoalGraph,
    ground: &'a Ground<'a>,
    ends: [FloorId; 2],
    goal: Cell,
    /// The octile distance goes by cells, so it may be this much too high if the goal is in a passage.
    goal_offset: Cost,
    /// The start's node.
    first: Node,
    /// Whether the start has an edge straight to the goal.
    is_direct: bool,
    /// Whether some link is cheaper than walking, so that the octile distance is no lower bound.
    has_shortcuts: bool,
    /// The subgoals that have an edge to the goal, in ascending order.
    last_subgoals: SmallVec<[Node; 64]>,
    goal_distances: LandmarkDistances,
    /// This gives the bounds where flags have changed tiles and there are shortcuts.
    steps: Option<StepGraph<'a>>,
}

impl<'a> QueryGraph<'a> {
    #[inline(always)]
    fn new(
        graph: &'a SubgoalGraph,
        ground: &'a Ground<'a>,
        (start, goal): (FloorId, FloorId),
        (is_direct, has_shortcuts): (bool, bool),
    ) -> Self {
        let is_changed = ground.floors.is_changed();
        let mut query = Self {
            graph,
            ground,
            ends: [start, goal],
            goal: ground.floors.cell(goal),
            goal_offset: ground.offset_cost(goal),
            first: graph.subgoals.len() as Node,
            is_direct,
            has_shortcuts,
            last_subgoals: SmallVec::new(),
            goal_distances: LandmarkDistances::UNKNOWN,
            steps: (is_changed && has_shortcuts)
                .then(|| StepGraph::new(ground, Goal { floor: goal, within: None })),
        };
        query.last_subgoals = query.around(goal, ground.floors[goal].is(mark::SUBGOAL));
        query.last_subgoals.sort_quickly();
        for &node in query.last_subgoals.iter().filter(|_| !is_changed) {
            query.goal_distances.improve(
                graph.landmarks.of(node),
                graph.cost(graph.subgoals[node as usize].cell(), query.goal),
            );
        }
        query
    }

    /// Returns the subgoals that are direct-h-reachable from a floor, or only the floor itself.
    #[inline(never)]
    fn around(&self, floor: FloorId, is_only_itself: bool) -> SmallVec<[Node; 64]> {
        let mut found = SmallVec::new();
        match is_only_itself {
            true => found.push(self.graph.node_of(floor)),
            false => {
                scan_fan(&self.ground.floors, floor, |other| found.push(self.graph.node_of(other)), |_| {})
            }
        }
        found
    }

    /// Returns where any node is.
    #[inline(always)]
    fn subgoal(&self, node: Node) -> Subgoal {
        self.graph.subgoals.get(node as usize).copied().unwrap_or_else(|| {
            let (floors, later) = (&self.ground.floors, node - self.first);
            let floor = self
                .ends
                .get(later as usize)
                .copied()
                .unwrap_or_else(|| later - 2 + self.graph.pages.len() as u32 * PAGE_FLOORS);
            let key = floors.key(floor);
            Subgoal { floor, coords: [key.x, key.y], marks: floors[floor].marks }
        })
    }
}

impl Graph for QueryGraph<'_> {
    fn node_limit(&self) -> usize {
        self.first as usize + 2 + self.ground.floors.id_limit()
            - self.graph.pages.len() * PAGE_FLOORS as usize
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.first + 1
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn heuristic(&self, node: Node) -> Cost {
        if node.wrapping_sub(self.first) < 2 {
            return 0;
        }
        let (graph, subgoal) = (self.graph, self.subgoal(node));
        let by_landmarks = if self.ground.floors.is_changed() {
            0
        } else {
            graph.landmarks.bound(node, &self.goal_distances)
        };
        if self.has_shortcuts {
            return self.steps.as_ref().map_or(by_landmarks, |steps| steps.heuristic(subgoal.floor));
        }
        let offset =
            if subgoal.marks & mark::MIDDLE == 0 { 0 } else { self.ground.offset_cost(subgoal.floor) };
        by_landmarks.max(graph.cost(subgoal.cell(), self.goal).saturating_sub(offset + self.goal_offset))
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (graph, subgoal) = (self.graph, self.subgoal(node));
        let (cell, is_start) = (subgoal.cell(), node == self.first);
        let scanned;
        let (edges, work) = match graph.flag_bits.get(node as usize) {
            Some(bits) if bits & self.ground.state.flag_bits == 0 => (graph.edges.get(node), 0),
            _ => {
                scanned = self.around(subgoal.floor, is_start && subgoal.marks & mark::SUBGOAL != 0);
                (&scanned[..], 256 + 16 * scanned.len())
            }
        };
        // Unless an off-mesh link ends here, a cheapest path never turns back.
        let (before, has_links) = (self.subgoal(parent).cell(), subgoal.marks & mark::OFF_MESH_LINK != 0);
        let heading = if has_links { (0, 0) } else { (cell.x - before.x, cell.y - before.y) };
        for &next in edges {
            let far = self.subgoal(next).cell();
            if heading.0 * (far.x - cell.x) + heading.1 * (far.y - cell.y) >= 0 {
                visit(next, graph.cost(cell, far));
            }
        }
        if has_links && !is_start {
            self.ground.for_each_link(subgoal.floor, false, |link| visit(graph.node_of(link.to), link.cost));
        }
        if if is_start { self.is_direct } else { self.last_subgoals.binary_search(&node).is_ok() } {
            visit(self.first + 1, graph.cost(cell, self.goal));
        }
        work + edges.len()
    }
}
