//! The true shortest path over uniform ground, by the Polyanya algorithm.
//!
//! The search carries a funnel of sight from a root through one portal after another, and each corner that a funnel
//! can bend round becomes a root. A funnel's rays pass through dots, so no test of sides is ever rounded.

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

/// The directions from `right` anticlockwise to `left`, both included: more than none and less than half a turn.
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
    /// Its place in [`Buffers::least`]: that of a corner, or after those, of a hop's exit. Otherwise [`NONE`].
    slot: u32,
    /// The caller's or the scene's own point, which is returned as it was written.
    point: Option<Vec2>,
}

#[derive(Clone, Copy)]
enum SearchNode {
    /// Through this side, into its box.
    Observable(u32, Interval),
    NonObservable(Interval),
    AllDirections,
    Goal,
}

#[derive(Default)]
struct Scratch {
    roots: Vec<Root>,
    nodes: Vec<(u32, SearchNode)>,
    /// The bits of positive doubles sort as the doubles do. Of equals, the latest step comes first.
    queue: BinaryHeap<(Reverse<u64>, u32)>,
    /// The least cost of a root in each slot. All are infinite between searches.
    best_costs: Vec<f64>,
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
    /// Gives the last root of the path.
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let (problem, slots) = (self.problem, self.boxes.corners.len() + self.problem.link_edges.len());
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

    /// A funnel that has only one way on takes it at once, without the queue.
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

    /// Looks across the box of a side: one that the cone comes in through, or with `is_at_root` one that leaves the root.
    #[inline]
    fn expand_in_polygon(&mut self, root: u32, side: u32, interval: Interval, is_at_root: bool) {
        let (boxes, problem, from) =
            (self.boxes, self.problem, self.scratch.roots[root as usize].location.at);
        let number = boxes.side(side).polygon;
        let polygon = boxes.polygon(number);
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

    fn expand_all_directions(&mut self, root: u32) {
        let (boxes, problem, location) =
            (self.boxes, self.problem, self.scratch.roots[root as usize].location);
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

    /// The start of this side is in sight. It matters if it is a corner that hides ground.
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

    fn push_destination(&mut self, parent: u32, Destination { place, link_edge }: Destination) {
        let Root { location: from, cost, .. } = self.scratch.roots[parent as usize];
        let there = Root::at(place, cost + from.at.distance(place.location.at), parent);
        let Some(index) = link_edge else {
            let root = self.add_root(there);
            return self.push(root, SearchNode::Goal, 0.0);
        };
        let (link_edge, slot) = (&self.problem.link_edges[index], self.boxes.corners.len() + index);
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

    /// A lower bound on the way from a root to the end, through the part of a side that a cone takes in.
    #[inline]
    fn interval_heuristic(&self, from: LatticePoint, side: u32, interval: Interval) -> f64 {
        let ([left, right], origin) = (self.boxes.edge(side).map(|end| end - from), Vec2::new(0.0, 0.0));
        let (span, height) = (left - right, right.cross(left) as f64);
        let end = |ray: LatticePoint| origin.along(ray.as_vec2(), height / ray.cross(span) as f64);
        let (span, mut goal) = (span.as_vec2(), from.as_vec2().to(self.problem.goal));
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

    fn legs_to(&self, last: u32) -> Vec<Leg> {
        let (roots, mut legs) = (&self.scratch.roots, Vec::new());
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
