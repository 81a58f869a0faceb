//! The true shortest path over uniform ground, by the Polyanya algorithm.
//!
//! The search carries a funnel of sight from a root through one portal after another, and each corner that a funnel
//! can bend round becomes a root. A funnel's rays pass through dots, so no test of sides is ever rounded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::problem::{Quest, Target};
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::navmesh::lattice::Dot;
use crate::mesh::navmesh::locate::Spot;
use crate::mesh::navmesh::{Boxes, NONE};
use crate::mesh::path::Leg;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// The directions from `right` anticlockwise to `left`, both included: more than none and less than half a turn.
#[derive(Clone, Copy)]
struct Cone {
    right: Dot,
    left: Dot,
}

/// A point at which the path turns, starts or ends.
#[derive(Clone, Copy)]
struct Root {
    spot: Spot,
    cost: f64,
    parent: u32,
    /// Its place in [`Buffers::least`]: that of a corner, or after those, of a hop's exit. Otherwise [`NONE`].
    slot: u32,
    /// The caller's or the scene's own point, which is returned as it was written.
    point: Option<Vec2>,
}

#[derive(Clone, Copy)]
enum Step {
    /// Through this side, into its box.
    Through(u32, Cone),
    RoundCorner(Cone),
    AllAround,
    Finish,
}

#[derive(Default)]
struct Buffers {
    roots: Vec<Root>,
    steps: Vec<(u32, Step)>,
    /// The bits of positive doubles sort as the doubles do. Of equals, the latest step comes first.
    queue: BinaryHeap<(Reverse<u64>, u32)>,
    /// The least cost of a root in each slot. All are infinite between searches.
    least: Vec<f64>,
    onward: Vec<(u32, Cone)>,
}

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
}

struct Search<'a> {
    quest: &'a Quest<'a>,
    boxes: &'a Boxes,
    buffers: &'a mut Buffers,
}

pub fn search(quest: &Quest, watchdog: &mut Watchdog) -> Result<(Ending, Vec<Leg>), Interrupted> {
    let buffers = &mut *ThreadScratch::take(&BUFFERS);
    let mut search = Search { quest, boxes: quest.ground.boxes, buffers };
    let found = search.run(watchdog).map(|(ending, last)| (ending, search.legs_to(last)));
    let Buffers { roots, steps, queue, least, onward } = search.buffers;
    roots
        .drain(..)
        .filter(|root| root.slot != NONE)
        .for_each(|root| least[root.slot as usize] = f64::INFINITY);
    steps.clear();
    queue.clear();
    onward.clear();
    found
}

impl Search<'_> {
    /// Gives the last root of the path.
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let (quest, slots) = (self.quest, self.boxes.corners.len() + self.quest.hops.len());
        if self.buffers.least.len() < slots {
            self.buffers.least.resize(slots, f64::INFINITY);
        }
        let first = self.add_root(Root::at(quest.start, 0.0, NONE));
        self.push(first, Step::AllAround, 0.0);
        let mut expansions = 0;
        let ending = loop {
            let Some((_, index)) = self.buffers.queue.pop() else { break Ending::NoWay };
            let (number, step) = self.buffers.steps[index as usize];
            let root = self.buffers.roots[number as usize];
            if root.slot != NONE && self.buffers.least[root.slot as usize] < root.cost {
                continue;
            }
            match step {
                Step::Finish => return Ok((Ending::Reached, number)),
                _ if expansions == quest.max_expansions => break Ending::OutOfExpansions,
                Step::Through(side, cone) => self.look_through(number, side, cone, watchdog)?,
                Step::RoundCorner(cone) => {
                    let boxes = self.boxes;
                    for side in boxes.fan(boxes.corners[root.slot as usize].side) {
                        self.look_in(number, side, cone, true);
                    }
                }
                Step::AllAround => self.look_all_around(number),
            }
            if quest.slack > 0.0
                && !matches!(step, Step::Through(..))
                && let Some(place) = quest.straight_end(self.place_of(&root), watchdog)?
            {
                self.see_target(number, Target { place, hop: None });
            }
            watchdog.spend(64 * (1 + self.buffers.onward.len()))?;
            while let Some((side, cone)) = self.buffers.onward.pop() {
                let heuristic = self.estimate_through(root.spot.dot, side, cone);
                self.push(number, Step::Through(side, cone), heuristic);
            }
            expansions += 1;
        };
        let distance = |root: &Root| root.spot.dot.float().distance(quest.middle);
        let nearest = (0..).zip(&self.buffers.roots).min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        Ok((ending, nearest.map_or(first, |(number, _)| number)))
    }

    /// A funnel that has only one way on takes it at once, without the queue.
    fn look_through(
        &mut self,
        root: u32,
        mut side: u32,
        mut cone: Cone,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        loop {
            self.look_in(root, side, cone, false);
            let [only] = self.buffers.onward[..] else { return Ok(()) };
            self.buffers.onward.clear();
            (side, cone) = only;
            watchdog.spend(32)?;
        }
    }

    /// Looks across the box of a side: one that the cone comes in through, or with `is_at_root` one that leaves the root.
    #[inline]
    fn look_in(&mut self, root: u32, side: u32, cone: Cone, is_at_root: bool) {
        let (boxes, quest, from) = (self.boxes, self.quest, self.buffers.roots[root as usize].spot.dot);
        let number = boxes.side(side).polygon;
        let polygon = boxes.polygon(number);
        let within = |dot: Dot| (cone.right.cross(dot - from), (dot - from).cross(cone.left));
        for target in quest.targets_in(number) {
            if matches!(within(target.place.spot.dot), (0.., 0..)) {
                self.see_target(root, target);
            }
        }

        let next = |side: u32| if side + 1 == polygon.end { polygon.first } else { side + 1 };
        let mut current = next(side);
        let mut near = boxes.side(current).start;
        let mut near_within = within(near);
        if is_at_root && matches!(near_within, (0.., 0..)) {
            self.see_corner(root, current);
        }
        while current != side {
            let following = next(current);
            let far = boxes.side(following).start;
            let far_within = within(far);
            let twin = boxes.side(current).twin;
            let starts_inside = near_within.0 >= 0 && near_within.1 > 0;
            if twin != NONE
                && (starts_inside || (near_within.0 < 0 && far_within.0 > 0))
                && from.side(near, far) > 0
                && !quest.is_dead_end(twin)
            {
                let right = if starts_inside { near - from } else { cone.right };
                let left = if far_within.1 >= 0 { far - from } else { cone.left };
                self.buffers.onward.push((twin, Cone { right, left }));
            }
            if following != side && matches!(far_within, (0.., 0..)) {
                self.see_corner(root, following);
            }
            (current, near, near_within) = (following, far, far_within);
        }
    }

    fn look_all_around(&mut self, root: u32) {
        let (boxes, quest, spot) = (self.boxes, self.quest, self.buffers.roots[root as usize].spot);
        for polygon in boxes.around(spot) {
            quest.targets_in(polygon).for_each(|target| self.see_target(root, target));
            for side in boxes.polygon(polygon).sides() {
                self.see_corner(root, side);
                let [right, left] = boxes.edge(side).map(|end| end - spot.dot);
                self.buffers.onward.extend(
                    boxes
                        .twin(side)
                        .filter(|_| right.cross(left) > 0)
                        .map(|twin| (twin, Cone { right, left })),
                );
            }
        }
    }

    /// The start of this side is in sight. It matters if it is a corner that hides ground.
    #[inline]
    fn see_corner(&mut self, parent: u32, side: u32) {
        let side = self.boxes.side(side);
        let Some(corner) = self.boxes.corners.get(side.corner as usize) else { return };
        let Root { spot: from, cost, .. } = self.buffers.roots[parent as usize];
        let ahead = side.start - from.dot;
        let hidden = match (ahead.cross(corner.after), ahead.cross(corner.before)) {
            (0.., 1..) => Cone { right: ahead, left: corner.before },
            (..0, ..=0) => Cone { right: corner.after, left: ahead },
            _ => return,
        };
        let cost = cost + from.dot.distance(side.start);
        if cost < self.buffers.least[side.corner as usize] {
            let spot = Spot { dot: side.start, polygon: side.polygon };
            let root = self.add_root(Root { spot, cost, parent, slot: side.corner, point: None });
            self.push(root, Step::RoundCorner(hidden), self.quest.heuristic(spot.dot.float()));
        }
    }

    fn see_target(&mut self, parent: u32, Target { place, hop }: Target) {
        let Root { spot: from, cost, .. } = self.buffers.roots[parent as usize];
        let there = Root::at(place, cost + from.dot.distance(place.spot.dot), parent);
        let Some(index) = hop else {
            let root = self.add_root(there);
            return self.push(root, Step::Finish, 0.0);
        };
        let (hop, slot) = (&self.quest.hops[index], self.boxes.corners.len() + index);
        let cost = there.cost + self.quest.cost_of(hop);
        if cost < self.buffers.least[slot] {
            let entry = self.add_root(there);
            let exit = self.add_root(Root { slot: slot as u32, ..Root::at(hop.to, cost, entry) });
            self.push(exit, Step::AllAround, self.quest.heuristic(hop.to.spot.dot.float()));
        }
    }

    /// A lower bound on the way from a root to the end, through the part of a side that a cone takes in.
    #[inline]
    fn estimate_through(&self, from: Dot, side: u32, cone: Cone) -> f64 {
        let ([left, right], origin) = (self.boxes.edge(side).map(|end| end - from), Vec2::new(0.0, 0.0));
        let (span, height) = (left - right, right.cross(left) as f64);
        let end = |ray: Dot| origin.along(ray.float(), height / ray.cross(span) as f64);
        let (span, mut goal) = (span.float(), from.float().to(self.quest.middle));
        // A goal on the root's side is as far, by way of the side, as its mirror image beyond.
        let nearside = span.leftward().dot(right.float().to(goal));
        if nearside > 0.0 {
            goal = goal.along(span.leftward(), -2.0 * nearside / span.dot(span));
        }
        let by = |end: Vec2| origin.distance(end) + end.distance(goal);
        let to_middle = if cone.right.float().leftward().dot(goal) < 0.0
            || cone.left.float().leftward().dot(goal) > 0.0
        {
            by(end(cone.right)).min(by(end(cone.left)))
        } else {
            origin.distance(goal)
        };
        self.quest
            .heuristic_of(to_middle, || origin.distance(origin.nearest_on(end(cone.right), end(cone.left))))
    }

    #[inline]
    fn add_root(&mut self, root: Root) -> u32 {
        if root.slot != NONE {
            self.buffers.least[root.slot as usize] = root.cost;
        }
        self.buffers.roots.push(root);
        self.buffers.roots.len() as u32 - 1
    }

    #[inline]
    fn push(&mut self, root: u32, step: Step, heuristic: f64) {
        let Buffers { roots, steps, queue, .. } = &mut self.buffers;
        queue.push((Reverse((roots[root as usize].cost + heuristic).to_bits()), steps.len() as u32));
        steps.push((root, step));
    }

    fn place_of(&self, root: &Root) -> Place {
        root.point.map_or_else(|| self.quest.ground.at(root.spot), |point| Place { point, spot: root.spot })
    }

    fn legs_to(&self, last: u32) -> Vec<Leg> {
        let (roots, mut legs) = (&self.buffers.roots, Vec::new());
        let mut root = &roots[last as usize];
        while let Some(parent) = roots.get(root.parent as usize) {
            legs.push(
                match (root.slot as usize).checked_sub(self.boxes.corners.len()).filter(|_| root.slot != NONE)
                {
                    Some(hop) => self.quest.hop(hop),
                    None => {
                        self.quest.walk(parent.spot, self.place_of(root), self.quest.ground.mesh.least_factor)
                    }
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
        Self { spot: place.spot, cost, parent, slot: NONE, point: Some(place.point) }
    }
}
