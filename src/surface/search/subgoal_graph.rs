//! A simple subgoal graph (Uras, Koenig and Hernández, 2013), searched by A* with the ALT heuristic. It is for ground
//! that costs the same throughout, where it finds paths as cheap as a search of single steps does.
//!
//! A subgoal is a floor with two steps at a right angle and no diagonal between them, or the end of an off-mesh link.
//! Between subgoals a cheapest path can take its steps in any order, so the graph needs an edge only where a fan of
//! diagonal-first walks meets no other subgoal first. The paper calls such a pair direct-h-reachable.

use smallvec::SmallVec;

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::error::Error;
use crate::geom::Cell;
use crate::search::landmarks::{LandmarkDistances, Landmarks, UndirectedGraph};
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{Floor, FloorId, Floors, mark};
use crate::watchdog::{Interrupted, Watchdog};

/// A surface with more than one subgoal to this many floors gets no graph, unless they are few in any case.
const FLOORS_PER_SUBGOAL: usize = 8;
/// This many subgoals are allowed however few floors there are.
const SUBGOALS_ON_ANY_SURFACE: usize = 200_000;
/// A thread finds the edges of this many subgoals at a time.
const CHUNK_SUBGOALS: usize = 128;

/// A scan with this bit ends at a subgoal, whose number is in the other bits. A scan without it is its count of
/// steps.
const AT_SUBGOAL: u32 = 1 << 31;

#[derive(Debug)]
pub struct SubgoalGraph {
    /// The subgoals, sorted by floor. A subgoal's index is its node.
    subgoals: Vec<Subgoal>,
    /// Each floor has a scan for each side, which says where straight steps that way end. These take the place of the
    /// paper's clearance values.
    scans: Vec<[u32; 4]>,
    /// Each subgoal has a list here of those that are direct-h-reachable from it.
    edges: Csr<Node>,
    landmarks: Landmarks,
    /// The costs of a straight step and of a diagonal one.
    step_costs: [Cost; 2],
}

#[derive(Clone, Copy, Debug)]
struct Subgoal {
    floor: FloorId,
    coords: [u16; 2],
}

impl Subgoal {
    #[inline(always)]
    fn cell(self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }
}

#[inline(always)]
pub fn is_subgoal(floors: &Floors, floor: FloorId) -> bool {
    let steps = floors[floor].steps;
    let right_angles = steps & (steps >> 1 & 7 | steps << 3) & 0xF;
    right_angles != steps >> 4 || floors[floor].is(mark::OFF_MESH_LINK)
}

/// Returns the heading and count of the diagonal steps from one cell to another, and then those of the straight
/// steps.
#[inline]
pub fn octile_steps(from: Cell, to: Cell) -> [(usize, i32); 2] {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    let diagonals = dx.abs().min(dy.abs());
    let diagonal = if dy > 0 { 5 - usize::from(dx > 0) } else { 6 + usize::from(dx > 0) };
    let straight = if dx.abs() > dy.abs() { 2 * usize::from(dx < 0) } else { 1 + 2 * usize::from(dy < 0) };
    [(diagonal, diagonals), (straight, dx.abs().max(dy.abs()) - diagonals)]
}

impl SubgoalGraph {
    /// Returns `None` if the profile's terrains differ in cost, if it moves only four ways, or if there are too many
    /// subgoals.
    pub fn build(surface: &Surface, context: &BuildContext) -> Result<Option<Self>, Error> {
        let floors = &surface.floors;
        let rules = &surface.rules;
        let Some(factor) = rules.uniform_factor.filter(|_| !rules.four_way) else { return Ok(None) };
        let subgoals = floors.ids().filter(|&floor| is_subgoal(floors, floor));
        let subgoals: Vec<Subgoal> =
            subgoals.map(|floor| Subgoal { floor, coords: floors[floor].coords }).collect();
        if subgoals.len() > SUBGOALS_ON_ANY_SURFACE.max(floors.all.len() / FLOORS_PER_SUBGOAL) {
            return Ok(None);
        }
        let step_costs = rules.step_costs(factor);
        let scans = vec![[0; 4]; floors.all.len()];
        let mut graph =
            Self { subgoals, scans, edges: Csr::default(), landmarks: Landmarks::default(), step_costs };
        graph.measure_scans(floors);
        graph.edges = Csr::concat(context.map_chunks(graph.subgoals.len(), CHUNK_SUBGOALS, |chunk| {
            let mut edges = Csr::default();
            let mut found = SmallVec::new();
            for subgoal in &graph.subgoals[chunk] {
                graph.find_neighbours(floors, subgoal.floor, &mut found);
                edges.push(found.drain(..));
            }
            Ok(edges)
        })?);
        graph.landmarks = graph.choose_landmarks(surface, context)?;
        Ok(Some(graph))
    }

    pub fn size_in_bytes(&self) -> usize {
        let nodes = size_of_val(&*self.subgoals) + self.landmarks.size_in_bytes();
        nodes + size_of_val(&*self.scans) + self.edges.size_in_bytes()
    }

    /// Returns the node of a floor, which must be a subgoal.
    #[inline]
    fn subgoal(&self, floor: FloorId) -> Node {
        debug_assert!(self.subgoals.binary_search_by_key(&floor, |subgoal| subgoal.floor).is_ok());
        self.subgoals.partition_point(|subgoal| subgoal.floor < floor) as Node
    }

    /// Fills in the scans, each from that of the next floor. Sides 0 and 1 lead to later floors and the others to
    /// earlier ones, so it takes a pass in each direction.
    fn measure_scans(&mut self, floors: &Floors) {
        // Each subgoal has here the scan that ends at it, and any other floor has 0.
        let mut endings = vec![0; floors.all.len()];
        for (subgoal, node) in self.subgoals.iter().zip(0..) {
            endings[subgoal.floor as usize] = AT_SUBGOAL | node;
        }
        let scans = &mut self.scans[..endings.len()];
        let mut extend = |floor: usize, own: &Floor, side: usize| {
            if own.can_step(side) {
                let next = own.next[side] as usize;
                scans[floor][side] = match (endings[next], scans[next][side]) {
                    (0, scan) => scan + u32::from(scan < AT_SUBGOAL),
                    (ending, _) => ending,
                };
            }
        };
        for (floor, own) in floors.all.iter().enumerate() {
            extend(floor, own, 2);
            extend(floor, own, 3);
        }
        for (floor, own) in floors.all.iter().enumerate().rev() {
            extend(floor, own, 0);
            extend(floor, own, 1);
        }
    }

    /// Adds to `found` each subgoal that is direct-h-reachable from a floor.
    fn find_neighbours(&self, floors: &Floors, from: FloorId, found: &mut SmallVec<[Node; 64]>) {
        // This adds the subgoal that a scan meets within `most` steps, and returns how far the next scans may go.
        let look = |floor: FloorId, side: usize, most: u32, found: &mut SmallVec<[Node; 64]>| {
            if most == 0 {
                return 0;
            }
            let scan = self.scans[floor as usize][side % 4];
            if scan < AT_SUBGOAL {
                return scan.min(most);
            }
            let steps = u32::from(
                self.subgoals[(scan - AT_SUBGOAL) as usize].coords[side % 2]
                    .abs_diff(floors[floor].coords[side % 2]),
            );
            if steps <= most {
                found.push(scan - AT_SUBGOAL);
            }
            most.min(steps - 1)
        };
        let lengths = [0, 1, 2, 3].map(|side| look(from, side, u32::MAX, found));
        for side in 0..4 {
            let mut at = from;
            let mut most = [lengths[side], lengths[(side + 1) % 4]];
            while floors[at].can_step(side + 4) {
                at = floors.step(at, side + 4);
                if is_subgoal(floors, at) {
                    found.push(self.subgoal(at));
                    break;
                }
                most = [look(at, side, most[0], found), look(at, side + 1, most[1], found)];
            }
        }
    }

    /// Returns the octile distance between two cells, as a search cost.
    #[inline(always)]
    fn cost(&self, a: Cell, b: Cell) -> Cost {
        let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        Cost::from(dx.abs_diff(dy)) * self.step_costs[0] + Cost::from(dx.min(dy)) * self.step_costs[1]
    }

    /// Chooses the landmarks. Every off-mesh link counts both ways, whatever the flags, so the bound holds for any
    /// query.
    fn choose_landmarks(&self, surface: &Surface, context: &BuildContext) -> Result<Landmarks, Error> {
        let mut weighted_edges = Csr::default();
        for (subgoal, node) in self.subgoals.iter().zip(0..) {
            let walk = |&next: &Node| (next, self.cost(subgoal.cell(), self.subgoals[next as usize].cell()));
            let links = surface
                .off_mesh_links
                .leaving(subgoal.floor)
                .iter()
                .map(|link| (self.subgoal(link.to), link.cost));
            weighted_edges.push(self.edges.get(node).iter().map(walk).chain(links));
        }
        let unit_costs =
            self.step_costs.into_iter().chain(surface.off_mesh_links.all().iter().map(|link| link.cost));
        Ok(Landmarks::choose(&weighted_edges, unit_costs, &mut context.watchdog())?.0)
    }

    /// Appends to `path` the floors of the cheapest path, taking no notice of obstacles. Each leads to the next by an
    /// off-mesh link, or by diagonal steps and then straight ones.
    pub fn search(
        &self,
        ground: &Ground,
        (start, goal): (FloorId, FloorId),
        max_expansions: u32,
        (scratch, path): (&mut Scratch, &mut Vec<FloorId>),
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let floors = ground.floors;
        let has_shortcuts = ground.surface.off_mesh_links.shortcuts().next().is_some();
        let is_direct = is_direct(floors, start, goal);
        if is_direct && !has_shortcuts {
            path.extend([start, goal]);
            return Ok(Ending::Reached);
        }
        with_best_instructions(
            #[inline(always)]
            || {
                let mut last_subgoals = self.around(floors, goal);
                let mut goal_distances = LandmarkDistances::UNKNOWN;
                let goal_cell = floors[goal].cell();
                for &subgoal in &last_subgoals {
                    goal_distances.improve(
                        self.landmarks.of(subgoal),
                        self.cost(self.subgoals[subgoal as usize].cell(), goal_cell),
                    );
                }
                last_subgoals.sort_unstable();
                let first = self.subgoals.len() as Node;
                let query = QueryGraph {
                    graph: self,
                    ground,
                    start,
                    goal: goal_cell,
                    goal_offset: ground.offset_cost(goal),
                    first,
                    is_direct,
                    has_shortcuts,
                    last_subgoals,
                    goal_distances,
                };
                let ending = astar(&query, first, max_expansions, scratch, watchdog)?;
                let floor = |node: Node| {
                    self.subgoals
                        .get(node as usize)
                        .map_or(if node == first { start } else { goal }, |subgoal| subgoal.floor)
                };
                path.extend(scratch.path().iter().map(|&node| floor(node)));
                Ok(ending)
            },
        )
    }

    /// Returns the subgoals by which a path from a floor joins the graph.
    #[inline(always)]
    fn around(&self, floors: &Floors, floor: FloorId) -> SmallVec<[Node; 64]> {
        let mut found = SmallVec::new();
        if is_subgoal(floors, floor) {
            found.push(self.subgoal(floor))
        } else {
            self.find_neighbours(floors, floor, &mut found)
        }
        found
    }
}

impl UndirectedGraph for Csr<(Node, Cost)> {
    fn node_count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) {
        self.get(node).iter().for_each(|&(next, cost)| visit(next, cost));
    }
}

/// Whether steps lead from one floor to another, the diagonal ones first.
#[inline]
pub fn is_direct(floors: &Floors, from: FloorId, to: FloorId) -> bool {
    let mut at = from;
    for (heading, count) in octile_steps(floors[from].cell(), floors[to].cell()) {
        for _ in 0..count {
            if !floors[at].can_step(heading) {
                return false;
            }
            at = floors.step(at, heading);
        }
    }
    at == to
}

/// The subgoal graph with two more nodes for one query: the start, numbered after the subgoals, and then the goal.
struct QueryGraph<'a> {
    graph: &'a SubgoalGraph,
    ground: &'a Ground<'a>,
    start: FloorId,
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
}

impl Graph for QueryGraph<'_> {
    fn node_limit(&self) -> usize {
        self.first as usize + 2
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node > self.first
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        let graph = self.graph;
        match graph.subgoals.get(node as usize) {
            Some(_) if self.has_shortcuts => graph.landmarks.bound(node, &self.goal_distances),
            Some(subgoal) => {
                let offsets = self.ground.offset_cost(subgoal.floor) + self.goal_offset;
                let open_ground = graph.cost(subgoal.cell(), self.goal).saturating_sub(offsets);
                graph.landmarks.bound(node, &self.goal_distances).max(open_ground)
            }
            None => 0,
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let graph = self.graph;
        let floors = self.ground.floors;
        let Some(subgoal) = graph.subgoals.get(node as usize) else {
            let cell = floors[self.start].cell();
            for &next in &graph.around(floors, self.start) {
                visit(next, graph.cost(cell, graph.subgoals[next as usize].cell()));
            }
            if self.is_direct {
                visit(self.first + 1, graph.cost(cell, self.goal));
            }
            return 64;
        };
        let cell = subgoal.cell();
        let edges = graph.edges.get(node);
        // Unless an off-mesh link ends here, a cheapest path never turns back.
        let before =
            graph.subgoals.get(parent as usize).map_or(floors[self.start].cell(), |subgoal| subgoal.cell());
        let has_links = floors[subgoal.floor].is(mark::OFF_MESH_LINK);
        let heading = if has_links { (0, 0) } else { (cell.x - before.x, cell.y - before.y) };
        for &next in edges {
            let far = graph.subgoals[next as usize].cell();
            if heading.0 * (far.x - cell.x) + heading.1 * (far.y - cell.y) >= 0 {
                visit(next, graph.cost(cell, far));
            }
        }
        if has_links {
            let links = self.ground.surface.off_mesh_links.leaving(subgoal.floor).iter();
            links
                .filter(|link| self.ground.is_enabled(link, false))
                .for_each(|link| visit(graph.subgoal(link.to), link.cost));
        }
        if self.last_subgoals.binary_search(&node).is_ok() {
            visit(self.first + 1, graph.cost(cell, self.goal));
        }
        edges.len()
    }
}
