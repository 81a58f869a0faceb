//! Finds the true shortest path over ground of one cost, by Polyanya (Cui, Harabor and Grastien, 2017).
//!
//! A search node is a *root*, where the path last turned, and an *interval* of a portal that is visible from
//! it. Expanding a node projects the interval across the next box. The parts of further portals that the root
//! can see are its *observable* successors. Each corner that hides ground becomes the root of a
//! *non-observable* successor.
//!
//! Unlike in the paper, an interval is kept as two rays from the root. Both pass through lattice points, so
//! no orientation test is ever rounded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::problem::{Destination, Problem};
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::locate::Location;
use crate::mesh::navmesh::{Boxes, NONE};
use crate::mesh::path::Leg;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// The directions from a root, from `right` anticlockwise to `left`, both included. They span more than
/// nothing and less than half a turn.
#[derive(Clone, Copy)]
struct Interval {
    right: LatticePoint,
    left: LatticePoint,
}

/// A point at which the path turns, starts or ends.
#[derive(Clone, Copy)]
struct Root {
    location: Location,
    cost: f64,
    parent: u32,
    /// This is its index in [`Scratch::best_costs`]: a corner's number, or the count of corners plus the
    /// index of the link edge that ends here. Any other root has [`NONE`].
    slot: u32,
    /// This is the world point, if the caller or the scene gave one, so that it is returned exactly as it was
    /// written.
    point: Option<Vec2>,
}

/// What remains to be explored from a root.
#[derive(Clone, Copy)]
enum SearchNode {
    /// The root sees this interval of this side, and the search goes on into the side's box.
    Observable(u32, Interval),
    /// The root is a corner, and this interval was hidden from the root before it.
    NonObservable(Interval),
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
    /// This holds the least cost so far of a root in each slot, for root-level pruning. All are infinite
    /// between searches.
    best_costs: Vec<f64>,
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
}

/// Returns how the search ended, and the legs of the shortest path. If the goal was not reached, they lead to
/// the root that is nearest to it.
pub fn search(problem: &Problem, watchdog: &mut Watchdog) -> Result<(Ending, Vec<Leg>), Interrupted> {
    let scratch = &mut *ThreadScratch::take(&SCRATCH);
    let mut search = Search { problem, boxes: problem.ground.boxes, scratch };
    let found = search.run(watchdog).map(|(ending, last)| (ending, search.legs_to(last)));
    let Scratch { roots, nodes, queue, best_costs, observable } = search.scratch;
    roots
        .drain(..)
        .filter(|root| root.slot != NONE)
        .for_each(|root| best_costs[root.slot as usize] = f64::INFINITY);
    nodes.clear();
    queue.clear();
    observable.clear();
    found
}

impl Search<'_> {
    /// Returns how the search ended, and the index of the path's last root.
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let problem = self.problem;
        let slots = self.boxes.corners.len() + self.problem.link_edges.len();
        if self.scratch.best_costs.len() < slots {
            self.scratch.best_costs.resize(slots, f64::INFINITY);
        }
        let first = self.add_root(Root::at(problem.start, 0.0, NONE));
        self.push(first, SearchNode::AllDirections, 0.0);
        let mut expansions = 0;
        let ending = loop {
            let Some((_, index)) = self.scratch.queue.pop() else { break Ending::NoWay };
            let (number, node) = self.scratch.nodes[index as usize];
            let root = self.scratch.roots[number as usize];
            if root.slot != NONE && self.scratch.best_costs[root.slot as usize] < root.cost {
                continue;
            }
            match node {
                SearchNode::Goal => return Ok((Ending::Reached, number)),
                _ if expansions == problem.max_expansions => break Ending::OutOfExpansions,
                SearchNode::Observable(side, interval) => {
                    self.expand_observable(number, side, interval, watchdog)?
                }
                SearchNode::NonObservable(interval) => {
                    let boxes = self.boxes;
                    for side in boxes.fan(boxes.corners[root.slot as usize].side) {
                        self.expand_in_polygon(number, side, interval, true);
                    }
                }
                SearchNode::AllDirections => self.expand_all_directions(number),
            }
            if problem.goal_radius > 0.0
                && !matches!(node, SearchNode::Observable(..))
                && let Some(place) = problem.straight_to_goal(self.place_of(&root), watchdog)?
            {
                self.push_destination(number, Destination { place, link_edge: None });
            }
            watchdog.spend(64 * (1 + self.scratch.observable.len()))?;
            while let Some((side, interval)) = self.scratch.observable.pop() {
                let heuristic = self.interval_heuristic(root.location.at, side, interval);
                self.push(number, SearchNode::Observable(side, interval), heuristic);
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
    #[inline]
    fn expand_in_polygon(&mut self, root: u32, side: u32, interval: Interval, is_at_root: bool) {
        let boxes = self.boxes;
        let problem = self.problem;
        let from = self.scratch.roots[root as usize].location.at;
        debug_assert!(!is_at_root || boxes.side(side).start == from, "the side starts at the root");
        let number = boxes.side(side).polygon;
        let polygon = boxes.polygon(number);
        // Neither number is negative if the point is within the interval. The first tests the right ray and
        // the second the left.
        let within = |at: LatticePoint| (interval.right.cross(at - from), (at - from).cross(interval.left));
        for destination in problem.destinations_in(number) {
            if matches!(within(destination.place.location.at), (0.., 0..)) {
                self.push_destination(root, destination);
            }
        }

        let next = |side: u32| if side + 1 == polygon.end { polygon.first } else { side + 1 };
        let mut current = next(side);
        let mut near = boxes.side(current).start;
        let mut near_within = within(near);
        if is_at_root && matches!(near_within, (0.., 0..)) {
            self.push_non_observable(root, current);
        }
        while current != side {
            let following = next(current);
            let far = boxes.side(following).start;
            let far_within = within(far);
            let twin = boxes.side(current).twin;
            let starts_inside = near_within.0 >= 0 && near_within.1 > 0;
            if twin != NONE
                && (starts_inside || (near_within.0 < 0 && far_within.0 > 0))
                && from.side_of_line(near, far) > 0
                && !problem.is_dead_end(twin)
            {
                let right = if starts_inside { near - from } else { interval.right };
                let left = if far_within.1 >= 0 { far - from } else { interval.left };
                self.scratch.observable.push((twin, Interval { right, left }));
            }
            if following != side && matches!(far_within, (0.., 0..)) {
                self.push_non_observable(root, following);
            }
            (current, near, near_within) = (following, far, far_within);
        }
    }

    /// Generates the successors of a root in every box that holds it.
    fn expand_all_directions(&mut self, root: u32) {
        let boxes = self.boxes;
        let problem = self.problem;
        let location = self.scratch.roots[root as usize].location;
        for polygon in boxes.polygons_at(location) {
            problem.destinations_in(polygon).for_each(|destination| self.push_destination(root, destination));
            for side in boxes.polygon(polygon).sides() {
                self.push_non_observable(root, side);
                let [right, left] = boxes.edge(side).map(|end| end - location.at);
                self.scratch.observable.extend(
                    boxes
                        .twin(side)
                        .filter(|_| right.cross(left) > 0)
                        .map(|twin| (twin, Interval { right, left })),
                );
            }
        }
    }

    /// Queues a non-observable successor at the start of `side`, which `parent` can see. It does nothing
    /// unless that point is a corner that hides ground, and this is the cheapest path to it so far.
    #[inline]
    fn push_non_observable(&mut self, parent: u32, side: u32) {
        let side = self.boxes.side(side);
        let Some(corner) = self.boxes.corners.get(side.corner as usize) else { return };
        let Root { location: from, cost, .. } = self.scratch.roots[parent as usize];
        let ahead = side.start - from.at;
        let hidden = match (ahead.cross(corner.after), ahead.cross(corner.before)) {
            (0.., 1..) => Interval { right: ahead, left: corner.before },
            (..0, ..=0) => Interval { right: corner.after, left: ahead },
            _ => return,
        };
        let cost = cost + from.at.distance(side.start);
        if cost < self.scratch.best_costs[side.corner as usize] {
            let location = Location { at: side.start, polygon: side.polygon };
            let root = self.add_root(Root { location, cost, parent, slot: side.corner, point: None });
            self.push(root, SearchNode::NonObservable(hidden), self.problem.heuristic(location.at.as_vec2()));
        }
    }

    /// Queues the end of the path, or the exit of a link, for a destination that `parent` can see.
    fn push_destination(&mut self, parent: u32, Destination { place, link_edge }: Destination) {
        let Root { location: from, cost, .. } = self.scratch.roots[parent as usize];
        let there = Root::at(place, cost + from.at.distance(place.location.at), parent);
        let Some(index) = link_edge else {
            let root = self.add_root(there);
            return self.push(root, SearchNode::Goal, 0.0);
        };
        let link_edge = &self.problem.link_edges[index];
        let slot = self.boxes.corners.len() + index;
        let cost = there.cost + self.problem.link_cost(link_edge);
        if cost < self.scratch.best_costs[slot] {
            let entry = self.add_root(there);
            let exit = self.add_root(Root { slot: slot as u32, ..Root::at(link_edge.to, cost, entry) });
            self.push(
                exit,
                SearchNode::AllDirections,
                self.problem.heuristic(link_edge.to.location.at.as_vec2()),
            );
        }
    }

    /// Returns a lower bound on the cost from the root at `from` to the goal, by way of an interval of a
    /// side.
    #[inline]
    fn interval_heuristic(&self, from: LatticePoint, side: u32, interval: Interval) -> f64 {
        let [left, right] = self.boxes.edge(side).map(|end| end - from);
        let origin = Vec2::new(0.0, 0.0);
        let span = left - right;
        let height = right.cross(left) as f64;
        let end = |ray: LatticePoint| origin.along(ray.as_vec2(), height / ray.cross(span) as f64);
        let span = span.as_vec2();
        let mut goal = from.as_vec2().to(self.problem.goal);
        // A goal on the root's side is as far, by way of the side, as its mirror image beyond.
        let nearside = span.leftward().dot(right.as_vec2().to(goal));
        if nearside > 0.0 {
            goal = goal.along(span.leftward(), -2.0 * nearside / span.dot(span));
        }
        let by = |end: Vec2| origin.distance(end) + end.distance(goal);
        let to_goal = if interval.right.as_vec2().leftward().dot(goal) < 0.0
            || interval.left.as_vec2().leftward().dot(goal) > 0.0
        {
            by(end(interval.right)).min(by(end(interval.left)))
        } else {
            origin.distance(goal)
        };
        self.problem.heuristic_of(to_goal, || {
            origin.distance(origin.nearest_on(end(interval.right), end(interval.left)))
        })
    }

    #[inline]
    fn add_root(&mut self, root: Root) -> u32 {
        if root.slot != NONE {
            self.scratch.best_costs[root.slot as usize] = root.cost;
        }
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
            legs.push(
                match (root.slot as usize).checked_sub(self.boxes.corners.len()).filter(|_| root.slot != NONE)
                {
                    Some(link_edge) => self.problem.link_leg(link_edge),
                    None => self.problem.walk_leg(
                        parent.location,
                        self.place_of(root),
                        self.problem.ground.mesh.least_factor,
                    ),
                },
            );
            root = parent;
        }
        legs.reverse();
        legs
    }
}

impl Root {
    fn at(place: Place, cost: f64, parent: u32) -> Self {
        Self { location: place.location, cost, parent, slot: NONE, point: Some(place.point) }
    }
}
