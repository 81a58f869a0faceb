//! Finds the true shortest path over ground of one cost, by Polyanya (Cui, Harabor and Grastien, 2017).
//!
//! A search node is a *root*, where the path last turned, and an *interval* of a portal that is visible from
//! it. Expanding a node projects the interval across the next box. The parts of further portals that the root
//! can see are its *observable* successors. Each corner that hides ground becomes the root of a
//! *non-observable* successor.
//!
//! A node is dropped if a cheaper way is known to its root, or to all of its interval by way of a corner. The landmarks
//! bound the cost from each corner.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::arrivals::{Arrivals, Walk};
use super::problem::Problem;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::links::other_end;
use crate::mesh::navmesh::interval::{Interval, Seen, Window, beyond_rounding};
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::locate::Location;
use crate::mesh::navmesh::{Boxes, NONE};
use crate::mesh::path::Leg;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// A point at which the path turns, starts or ends.
#[derive(Clone, Copy)]
struct Root {
    location: Location,
    cost: f64,
    parent: u32,
    kind: RootKind,
    /// This is the world point, if the caller or the scene gave one, so that it is returned exactly as it was
    /// written.
    point: Option<Vec2>,
}

#[derive(Clone, Copy)]
enum RootKind {
    /// The path turns at the corner with this number.
    Corner(u32),
    /// The path leaves a link at the end with this index.
    LinkExit(u32),
    /// The path starts, ends or enters a link.
    Other,
}

/// What a search knows of one corner.
#[derive(Clone, Copy)]
struct CornerState {
    /// This is the least cost at which the search has seen it.
    cost: f64,
    /// This is the heuristic there, or NaN until that is needed.
    bound: f64,
}

const UNSEEN: CornerState = CornerState { cost: f64::INFINITY, bound: f64::NAN };

/// What remains to be explored from a root.
#[derive(Clone, Copy)]
enum SearchNode {
    /// The root sees this interval of this side, and the search goes on into the side's box.
    Observable(u32, Interval),
    /// The root is a corner that this wall leaves, and this interval was hidden from the root before it.
    NonObservable(u32, Interval),
    /// The root is the start or a link's exit, so the path may leave it in any direction.
    AllDirections,
    /// The root is an end of the path.
    Goal,
}

/// The memory that each thread keeps from one search to the next.
#[derive(Default)]
struct Scratch {
    roots: Vec<Root>,
    /// Each node comes with the index of its root.
    nodes: Vec<(u32, SearchNode)>,
    /// The open list holds the bits of each node's f-value, which sort as positive doubles do, and the node's
    /// index. Of equals, the latest comes first.
    queue: BinaryHeap<(Reverse<u64>, u32)>,
    /// All the corners are [`UNSEEN`] between searches.
    corners: Vec<CornerState>,
    /// These are the corners that this search may have changed.
    changed: Vec<u32>,
    /// These are the links that are about to be taken, as [`Arrivals::visit`] lists them.
    taken: Vec<(usize, f64)>,
    /// These are the observable successors of the node that is being expanded, each as a side and an
    /// interval.
    observable: Vec<(u32, Interval)>,
}

thread_local! {
    static SCRATCH: ScratchSlot<Scratch> = const { ScratchSlot::new(None) };
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    boxes: &'a Boxes,
    scratch: &'a mut Scratch,
    arrivals: Arrivals<'a>,
    /// This is the cost of the cheapest whole path that has been queued.
    best: f64,
    /// This much work on links has yet to be reported to the watchdog.
    work: usize,
}

/// Returns how the search ended, and the legs of the shortest path. If the goal was not reached, they lead to
/// the root that is nearest to it.
pub fn search(problem: &Problem, watchdog: &mut Watchdog) -> Result<(Ending, Vec<Leg>), Interrupted> {
    let scratch = &mut *ThreadScratch::take(&SCRATCH);
    let arrivals = Arrivals::new(problem);
    let mut search =
        Search { problem, boxes: problem.ground.boxes, scratch, arrivals, best: f64::INFINITY, work: 0 };
    let found = search.run(watchdog).map(|(ending, last)| (ending, search.legs_to(last)));
    let Scratch { roots, nodes, queue, corners, changed, observable, .. } = search.scratch;
    changed.drain(..).for_each(|corner| corners[corner as usize] = UNSEEN);
    roots.clear();
    nodes.clear();
    queue.clear();
    observable.clear();
    found
}

impl Search<'_> {
    /// Returns how the search ended, and the index of the path's last root.
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let problem = self.problem;
        let corners = self.boxes.corners.count() as usize;
        if self.scratch.corners.len() < corners {
            self.scratch.corners.resize(corners, UNSEEN);
        }
        let first = self.add_root(Root::at(problem.start, 0.0, NONE));
        self.push(first, SearchNode::AllDirections, 0.0);
        let mut expansions = 0;
        let ending = loop {
            let Some((_, index)) = self.scratch.queue.pop() else { break Ending::NoWay };
            let (number, node) = self.scratch.nodes[index as usize];
            let root = self.scratch.roots[number as usize];
            let least = match root.kind {
                RootKind::Corner(corner) => self.scratch.corners[corner as usize].cost,
                RootKind::LinkExit(end) => self.arrivals.cost(end as usize),
                RootKind::Other => root.cost,
            };
            if least < root.cost {
                continue;
            }
            match node {
                SearchNode::Goal => return Ok((Ending::Reached, number)),
                _ if expansions == problem.max_expansions => break Ending::OutOfExpansions,
                SearchNode::Observable(side, interval) => {
                    self.expand_observable(number, side, interval, watchdog)?
                }
                SearchNode::NonObservable(wall, interval) => {
                    for side in self.boxes.fan(wall) {
                        self.expand_in_polygon(number, side, interval, true);
                    }
                }
                SearchNode::AllDirections => self.expand_all_directions(number),
            }
            if problem.goal_radius > 0.0
                && !matches!(node, SearchNode::Observable(..))
                && let Some(place) = problem.straight_to_goal(self.place_of(&root), watchdog)?
            {
                self.push_destination(number, place);
            }
            watchdog.spend(64 * (1 + self.scratch.observable.len()) + std::mem::take(&mut self.work))?;
            while let Some((side, interval)) = self.scratch.observable.pop() {
                self.push_observable(number, side, interval);
            }
            expansions += 1;
        };
        let distance = |root: &Root| root.location.at.as_vec2().distance(problem.goal);
        let nearest = (0..).zip(&self.scratch.roots).min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        Ok((ending, nearest.map_or(first, |(number, _)| number)))
    }

    /// Expands an interval, and goes on expanding without the queue for as long as there is exactly one
    /// observable successor. The paper calls this intermediate pruning.
    fn expand_observable(
        &mut self,
        root: u32,
        mut side: u32,
        mut interval: Interval,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        loop {
            self.expand_in_polygon(root, side, interval, false);
            let [only] = self.scratch.observable[..] else { return Ok(()) };
            self.scratch.observable.clear();
            (side, interval) = only;
            watchdog.spend(32)?;
        }
    }

    /// Projects an interval across the box of `side`, and generates the successors there. The interval comes
    /// in through that side, or with `is_at_root` the side starts at the root.
    fn expand_in_polygon(&mut self, root: u32, side: u32, interval: Interval, is_at_root: bool) {
        let from = self.scratch.roots[root as usize].location.at;
        self.visit_places(root, self.boxes.side(side).polygon, Some(interval));
        self.boxes.project(from, side, interval, is_at_root, |seen| self.see(root, seen));
    }

    /// Generates the successors of a root in every box that holds it.
    fn expand_all_directions(&mut self, root: u32) {
        let location = self.scratch.roots[root as usize].location;
        for polygon in self.boxes.polygons_at(location) {
            self.visit_places(root, polygon, None);
            self.boxes.look_round(location.at, polygon, |seen| self.see(root, seen));
        }
    }

    #[inline(always)]
    fn see(&mut self, root: u32, seen: Seen) {
        match seen {
            Seen::Portal(side, _) if self.problem.is_dead_end(side) => {}
            Seen::Portal(side, interval) => self.scratch.observable.push((side, interval)),
            Seen::Corner(side) => self.push_non_observable(root, side),
        }
    }

    /// Goes from a root to the destinations and the links of a box: those within an interval, or with `None` all of them.
    #[inline(always)]
    fn visit_places(&mut self, root: u32, polygon: u32, interval: Option<Interval>) {
        let problem = self.problem;
        let Root { location: Location { at: from, .. }, cost, .. } = self.scratch.roots[root as usize];
        let is_in_sight = |at: LatticePoint| interval.is_none_or(|interval| interval.holds(at - from));
        for place in problem.destinations_in(polygon).filter(|place| is_in_sight(place.location.at)) {
            self.push_destination(root, place);
        }
        if !self.arrivals.is_empty() {
            let walk = Walk {
                polygon,
                from: from.as_vec2(),
                cost,
                factor: 1.0,
                limit: problem.entry_limit(self.best),
            };
            self.work += self.arrivals.visit(&walk, is_in_sight, &mut self.scratch.taken);
            while let Some((entry, cost)) = self.scratch.taken.pop() {
                self.push_link(root, entry, cost);
            }
        }
    }

    /// Queues an interval of a side, unless a corner has a cheaper way to all of it.
    fn push_observable(&mut self, root: u32, side: u32, interval: Interval) {
        let Root { location: Location { at: from, .. }, cost, .. } = self.scratch.roots[root as usize];
        let window = self.boxes.window(from, side, interval);
        if window.is_dominated(cost, |corner| self.scratch.corners[corner as usize].cost) {
            return;
        }
        let mut heuristic = self.straight_heuristic(from, side, interval, &window);
        // The straight bound is weak among links. Without them, the corners' bounds cost more time here than they save.
        for ((corner, lead), leaving) in window.corners.into_iter().zip([self.boxes.next(side), side]) {
            if corner != NONE && !self.arrivals.is_empty() {
                heuristic = heuristic.max(lead + self.bound_at(corner, leaving));
            }
        }
        self.push(root, SearchNode::Observable(side, interval), heuristic);
    }

    /// Records that `parent` sees the corner at the start of `side`. It queues a non-observable successor there if the
    /// corner hides ground, and this is the cheapest path to it so far.
    #[inline]
    fn push_non_observable(&mut self, parent: u32, side: u32) {
        let vertex = self.boxes.side(side);
        let Root { location: from, cost, .. } = self.scratch.roots[parent as usize];
        let cost = cost + from.at.distance(vertex.start);
        let least = &mut self.scratch.corners[vertex.corner as usize].cost;
        // Paths that differ only by rounding would have all that lies beyond the corner searched twice.
        if beyond_rounding(cost) >= *least {
            return;
        }
        self.scratch.changed.push(vertex.corner);
        let corner = &self.boxes.corners[vertex.corner];
        let Some(hidden) = Interval::hidden_by(corner, vertex.start - from.at) else {
            // A path that cannot turn here must not shut out one that can and is as cheap.
            *least = least.min(beyond_rounding(beyond_rounding(cost)));
            return;
        };
        *least = cost;
        let location = Location { at: vertex.start, polygon: vertex.polygon };
        let root = self.add_root(Root {
            location,
            cost,
            parent,
            kind: RootKind::Corner(vertex.corner),
            point: None,
        });
        let heuristic = self.bound_at(vertex.corner, side);
        self.push(root, SearchNode::NonObservable(corner.side, hidden), heuristic);
    }

    /// Queues the end of the path, at a destination that `parent` can see.
    fn push_destination(&mut self, parent: u32, place: Place) {
        let Root { location: from, cost, .. } = self.scratch.roots[parent as usize];
        let cost = cost + from.at.distance(place.location.at);
        self.best = self.best.min(cost);
        let root = self.add_root(Root::at(place, cost, parent));
        self.push(root, SearchNode::Goal, 0.0);
    }

    /// Queues the exit of a link, whose entry `parent` reaches at `cost`.
    fn push_link(&mut self, parent: u32, entry: usize, cost: f64) {
        let (ends, exit) = (self.problem.link_ends, other_end(entry));
        let (at_exit, heuristic) =
            (cost + ends[entry].cost, self.problem.heuristic.at_site(&ends[exit].site));
        if at_exit + heuristic <= self.best {
            let entered = self.add_root(Root::at(ends[entry].place, cost, parent));
            let kind = RootKind::LinkExit(exit as u32);
            let left = self.add_root(Root { kind, ..Root::at(ends[exit].place, at_exit, entered) });
            self.push(left, SearchNode::AllDirections, heuristic);
        }
    }

    /// Returns the heuristic at a corner, which starts `side`.
    #[inline]
    fn bound_at(&mut self, corner: u32, side: u32) -> f64 {
        let bound = &mut self.scratch.corners[corner as usize].bound;
        if bound.is_nan() {
            *bound = self.problem.bound_at_corner(side);
            self.scratch.changed.push(corner);
        }
        *bound
    }

    /// Returns a lower bound on the cost from the root at `from` to the goal, by way of an interval of a
    /// side. It knows of no walls.
    #[inline]
    fn straight_heuristic(&self, from: LatticePoint, side: u32, interval: Interval, window: &Window) -> f64 {
        let [left, right] = self.boxes.edge(side);
        let origin = Vec2::new(0.0, 0.0);
        let span = (left - right).as_vec2();
        let mut goal = from.as_vec2().to(self.problem.goal);
        // A goal on the root's side is as far, by way of the side, as its mirror image beyond.
        let nearside = span.leftward().dot((right - from).as_vec2().to(goal));
        if nearside > 0.0 {
            goal = goal.along(span.leftward(), -2.0 * nearside / span.dot(span));
        }
        let by = |end: usize| window.distances[end] + window.ends[end].distance(goal);
        let to_goal = if interval.right.as_vec2().leftward().dot(goal) < 0.0
            || interval.left.as_vec2().leftward().dot(goal) > 0.0
        {
            by(0).min(by(1))
        } else {
            origin.distance(goal)
        };
        self.problem
            .heuristic
            .given(to_goal, || origin.distance(origin.nearest_on(window.ends[0], window.ends[1])))
    }

    #[inline]
    fn add_root(&mut self, root: Root) -> u32 {
        self.scratch.roots.push(root);
        self.scratch.roots.len() as u32 - 1
    }

    #[inline]
    fn push(&mut self, root: u32, node: SearchNode, heuristic: f64) {
        debug_assert!(heuristic >= 0.0, "the bits of a negative cost would sort wrongly");
        let Scratch { roots, nodes, queue, .. } = &mut self.scratch;
        queue.push((Reverse((roots[root as usize].cost + heuristic).to_bits()), nodes.len() as u32));
        nodes.push((root, node));
    }

    fn place_of(&self, root: &Root) -> Place {
        root.point.map_or_else(
            || self.problem.ground.place_at(root.location),
            |point| Place { point, location: root.location },
        )
    }

    /// Returns the legs from the start to a root.
    fn legs_to(&self, last: u32) -> Vec<Leg> {
        let roots = &self.scratch.roots;
        let mut legs = Vec::new();
        let mut root = &roots[last as usize];
        while let Some(parent) = roots.get(root.parent as usize) {
            legs.push(match root.kind {
                RootKind::LinkExit(exit) => self.problem.link_leg(exit as usize),
                _ => self.problem.walk_leg(
                    parent.location,
                    self.place_of(root),
                    self.problem.ground.mesh.least_factor,
                ),
            });
            root = parent;
        }
        legs.reverse();
        legs
    }
}

impl Root {
    fn at(place: Place, cost: f64, parent: u32) -> Self {
        Self { location: place.location, cost, parent, kind: RootKind::Other, point: Some(place.point) }
    }
}
