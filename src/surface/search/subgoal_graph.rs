//! A graph of corners with landmarks, for ground that costs the same throughout. It gives the costs that steps give.
//!
//! A corner is a floor with two steps at a right angle and no diagonal between them, or the end of a hop. Between
//! corners a cheapest path can take its steps in any order, so the graph needs an edge only where a fan of
//! diagonal-first walks meets no other corner first. This is Uras, Koenig and Hernández's simple subgoal graph.

use smallvec::SmallVec;

use crate::backend::cpu_dispatch::with_best_instructions;
use crate::error::Error;
use crate::geom::Cell;
use crate::search::landmarks::{LandmarkDistances, Landmarks, UndirectedGraph};
use crate::search::{Cost, Ending, Graph, Node, Scratch, astar};
use crate::surface::Surface;
use crate::surface::build::context::Workshop;
use crate::surface::geometry::csr::Lists;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, Floors, mark};
use crate::watchdog::{Interrupted, Watchdog};

/// A level with more corners than one to so many floors has no index, unless they are few in any case.
const FLOORS_PER_CORNER: usize = 8;
const CORNERS_ON_ANY_LEVEL: usize = 200_000;
const SHARE_CORNERS: usize = 128;

/// In a lane, this goes with the number of the corner that it ends at. Without it, a lane is its count of steps.
const AT_CORNER: u32 = 1 << 31;

#[derive(Debug)]
pub struct Index {
    /// In the order of their floors.
    corners: Vec<Corner>,
    /// For each floor and side, how steps that way end.
    lanes: Vec<[u32; 4]>,
    edges: Lists<Node>,
    landmarks: Landmarks,
    /// Of a straight step and of a diagonal one.
    step_costs: [Cost; 2],
}

#[derive(Clone, Copy, Debug)]
struct Corner {
    floor: FloorId,
    place: [u16; 2],
}

impl Corner {
    #[inline(always)]
    fn cell(self) -> Cell {
        Cell::new(self.place[0].into(), self.place[1].into())
    }
}

#[inline(always)]
pub fn is_corner(floors: &Floors, floor: FloorId) -> bool {
    let steps = floors[floor].steps;
    let right_angles = steps & (steps >> 1 & 7 | steps << 3) & 0xF;
    right_angles != steps >> 4 || floors[floor].is(mark::HOPS)
}

/// The headings of the diagonal and the straight steps between two cells, each with its count.
#[inline]
pub fn runs(from: Cell, to: Cell) -> [(usize, i32); 2] {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    let diagonals = dx.abs().min(dy.abs());
    let diagonal = if dy > 0 { 5 - usize::from(dx > 0) } else { 6 + usize::from(dx > 0) };
    let straight = if dx.abs() > dy.abs() { 2 * usize::from(dx < 0) } else { 1 + 2 * usize::from(dy < 0) };
    [(diagonal, diagonals), (straight, dx.abs().max(dy.abs()) - diagonals)]
}

impl Index {
    pub fn build(surface: &Surface, workshop: &Workshop) -> Result<Option<Self>, Error> {
        let (floors, rules) = (&surface.floors, &surface.rules);
        let Some(factor) = rules.uniform_factor.filter(|_| !rules.four_way) else { return Ok(None) };
        let corners = floors.ids().filter(|&floor| is_corner(floors, floor));
        let corners: Vec<Corner> =
            corners.map(|floor| Corner { floor, place: floors[floor].place }).collect();
        if corners.len() > CORNERS_ON_ANY_LEVEL.max(floors.all.len() / FLOORS_PER_CORNER) {
            return Ok(None);
        }
        let step_costs = rules.step_costs(factor);
        let (lanes, (edges, landmarks)) = (vec![[0; 4]; floors.all.len()], Default::default());
        let mut index = Self { corners, lanes, edges, landmarks, step_costs };
        index.measure_lanes(floors);
        index.edges = Lists::joined(workshop.share_out(index.corners.len(), SHARE_CORNERS, |share| {
            let (mut edges, mut found) = (Lists::default(), SmallVec::new());
            for corner in &index.corners[share] {
                index.fan(floors, corner.floor, &mut found);
                edges.push(found.drain(..));
            }
            Ok(edges)
        })?);
        index.landmarks = index.choose_landmarks(surface, workshop)?;
        Ok(Some(index))
    }

    pub fn size_in_bytes(&self) -> usize {
        let nodes = size_of_val(&*self.corners) + self.landmarks.size_in_bytes();
        nodes + size_of_val(&*self.lanes) + self.edges.size_in_bytes()
    }

    /// Of a floor that is one.
    #[inline]
    fn corner(&self, floor: FloorId) -> Node {
        self.corners.partition_point(|corner| corner.floor < floor) as Node
    }

    /// Sides 0 and 1 lead to later floors, and the others to earlier ones.
    fn measure_lanes(&mut self, floors: &Floors) {
        for floor in floors.ids() {
            self.extend_lane(floors, floor, 2);
            self.extend_lane(floors, floor, 3);
        }
        for floor in floors.ids().rev() {
            self.extend_lane(floors, floor, 0);
            self.extend_lane(floors, floor, 1);
        }
    }

    #[inline(always)]
    fn extend_lane(&mut self, floors: &Floors, floor: FloorId, side: usize) {
        if floors[floor].can_step(side) {
            let next = floors[floor].next[side];
            self.lanes[floor as usize][side] = match self.lanes[next as usize][side] {
                _ if is_corner(floors, next) => AT_CORNER | self.corner(next),
                lane => lane + u32::from(lane < AT_CORNER),
            };
        }
    }

    /// Adds each corner that a floor has an edge to.
    fn fan(&self, floors: &Floors, from: FloorId, found: &mut SmallVec<[Node; 64]>) {
        // Gives how far the lanes beyond this one may go.
        let look = |floor: FloorId, side: usize, most: u32, found: &mut SmallVec<[Node; 64]>| {
            let lane = self.lanes[floor as usize][side % 4];
            if lane < AT_CORNER {
                return lane.min(most);
            }
            let steps = u32::from(
                self.corners[(lane - AT_CORNER) as usize].place[side % 2]
                    .abs_diff(floors[floor].place[side % 2]),
            );
            if steps <= most {
                found.push(lane - AT_CORNER);
            }
            most.min(steps - 1)
        };
        let lengths = [0, 1, 2, 3].map(|side| look(from, side, u32::MAX, found));
        for side in 0..4 {
            let (mut at, mut most) = (from, [lengths[side], lengths[(side + 1) % 4]]);
            while floors[at].can_step(side + 4) {
                at = floors.step(at, side + 4);
                if is_corner(floors, at) {
                    found.push(self.corner(at));
                    break;
                }
                most = [look(at, side, most[0], found), look(at, side + 1, most[1], found)];
            }
        }
    }

    #[inline(always)]
    fn cost(&self, a: Cell, b: Cell) -> Cost {
        let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        Cost::from(dx.abs_diff(dy)) * self.step_costs[0] + Cost::from(dx.min(dy)) * self.step_costs[1]
    }

    /// Every hop counts both ways, whatever the flags, so the bound holds for any of them.
    fn choose_landmarks(&self, surface: &Surface, workshop: &Workshop) -> Result<Landmarks, Error> {
        let mut ways = Lists::default();
        for (corner, node) in self.corners.iter().zip(0..) {
            let walk = |&next: &Node| (next, self.cost(corner.cell(), self.corners[next as usize].cell()));
            let hops = surface.hops.leaving(corner.floor).iter().map(|hop| (self.corner(hop.to), hop.cost));
            ways.push(self.edges.get(node).iter().map(walk).chain(hops));
        }
        let unit_costs = self.step_costs.into_iter().chain(surface.hops.all().iter().map(|hop| hop.cost));
        Ok(Landmarks::choose(&ways, unit_costs, &mut workshop.watchdog())?.0)
    }

    /// Leaves in `path` the floors between which the cheapest path takes a hop, or steps in a fan. It takes no
    /// notice of obstacles.
    pub fn search(
        &self,
        ground: &Ground,
        (start, goal): (FloorId, FloorId),
        max_expansions: u32,
        (scratch, path): (&mut Scratch, &mut Vec<FloorId>),
        watchdog: &mut Watchdog,
    ) -> Result<Ending, Interrupted> {
        let (floors, has_shortcuts) = (ground.floors, ground.surface.hops.shortcuts().next().is_some());
        let has_hops = !ground.surface.hops.all().is_empty();
        let is_direct = is_direct(floors, start, goal);
        if is_direct && !has_hops {
            path.extend([start, goal]);
            return Ok(Ending::Reached);
        }
        with_best_instructions(
            #[inline(always)]
            || {
                let (mut last_corners, mut goal_distances, goal_cell) =
                    (self.around(floors, goal), LandmarkDistances::UNKNOWN, floors[goal].cell());
                for &corner in &last_corners {
                    goal_distances.improve(
                        self.landmarks.of(corner),
                        self.cost(self.corners[corner as usize].cell(), goal_cell),
                    );
                }
                last_corners.sort_unstable();
                let first = self.corners.len() as Node;
                let graph = Joined {
                    index: self,
                    ground,
                    start,
                    goal: goal_cell,
                    first,
                    is_direct,
                    has_shortcuts,
                    last_corners,
                    goal_distances,
                };
                let ending = astar(&graph, first, max_expansions, scratch, watchdog)?;
                let floor = |node: Node| {
                    self.corners
                        .get(node as usize)
                        .map_or(if node == first { start } else { goal }, |corner| corner.floor)
                };
                path.extend(scratch.path().iter().map(|&node| floor(node)));
                Ok(ending)
            },
        )
    }

    /// The corners by which a path from a floor joins the graph.
    #[inline(always)]
    fn around(&self, floors: &Floors, floor: FloorId) -> SmallVec<[Node; 64]> {
        let mut found = SmallVec::new();
        if is_corner(floors, floor) {
            found.push(self.corner(floor))
        } else {
            self.fan(floors, floor, &mut found)
        }
        found
    }
}

impl UndirectedGraph for Lists<(Node, Cost)> {
    const TIES_GO_TO_LATEST: bool = true;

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
    for (heading, count) in runs(floors[from].cell(), floors[to].cell()) {
        for _ in 0..count {
            if !floors[at].can_step(heading) {
                return false;
            }
            at = floors.step(at, heading);
        }
    }
    at == to
}

/// The index with two more nodes: the start, numbered after the corners, and then the goal.
struct Joined<'a> {
    index: &'a Index,
    ground: &'a Ground<'a>,
    start: FloorId,
    goal: Cell,
    /// The start's number.
    first: Node,
    is_direct: bool,
    has_shortcuts: bool,
    /// Those with an edge to the goal, in order.
    last_corners: SmallVec<[Node; 64]>,
    goal_distances: LandmarkDistances,
}

impl Graph for Joined<'_> {
    fn node_limit(&self) -> usize {
        self.first as usize + 2
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node > self.first
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        let index = self.index;
        match index.corners.get(node as usize) {
            Some(_) if self.has_shortcuts => index.landmarks.bound(node, &self.goal_distances),
            Some(corner) => {
                index.landmarks.bound(node, &self.goal_distances).max(index.cost(corner.cell(), self.goal))
            }
            None if node == self.first => index.cost(self.ground.floors[self.start].cell(), self.goal),
            None => 0,
        }
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (index, floors) = (self.index, self.ground.floors);
        let Some(corner) = index.corners.get(node as usize) else {
            let cell = floors[self.start].cell();
            for &next in &index.around(floors, self.start) {
                visit(next, index.cost(cell, index.corners[next as usize].cell()));
            }
            if self.is_direct {
                visit(self.first + 1, index.cost(cell, self.goal));
            }
            return 64;
        };
        let (cell, edges) = (corner.cell(), index.edges.get(node));
        // Unless a hop ends here, a cheapest path never turns back.
        let before =
            index.corners.get(parent as usize).map_or(floors[self.start].cell(), |corner| corner.cell());
        let has_hops = floors[corner.floor].is(mark::HOPS);
        let heading = if has_hops { (0, 0) } else { (cell.x - before.x, cell.y - before.y) };
        for &next in edges {
            let far = index.corners[next as usize].cell();
            if heading.0 * (far.x - cell.x) + heading.1 * (far.y - cell.y) >= 0 {
                visit(next, index.cost(cell, far));
            }
        }
        if has_hops {
            let hops = self.ground.surface.hops.leaving(corner.floor).iter();
            hops.filter(|hop| self.ground.is_offered(hop, false))
                .for_each(|hop| visit(index.corner(hop.to), hop.cost));
        }
        if self.last_corners.binary_search(&node).is_ok() {
            visit(self.first + 1, index.cost(cell, self.goal));
        }
        edges.len()
    }
}
