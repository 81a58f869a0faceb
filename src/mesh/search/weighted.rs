//! A path that is near the cheapest over ground of several costs.
//!
//! A* over points along the portals finds a corridor, and [`refract`] finds the cheapest way through that.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use super::problem::{Quest, Target};
use super::refract::{Crossing, refract};
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::navmesh::NONE;
use crate::mesh::navmesh::lattice::{Dot, Lattice};
use crate::mesh::navmesh::locate::Spot;
use crate::mesh::path::Leg;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// Points on a portal are this share of the route's straight length apart, or of their distance from the start if
/// that is more. So a long portal has few, and has them where they matter.
const SPACING: f64 = 1.0 / 24.0;
/// In clearances: the least straight length that the spacing goes by.
const SHORTEST_ROUTE: f64 = 100.0;

#[derive(Clone, Copy)]
enum Kind {
    /// On this side or its twin, whichever has the lower number.
    Portal(u32),
    Start(Place),
    Target(Target),
    /// Of this hop.
    Exit(usize),
}

#[derive(Clone, Copy)]
struct Node {
    at: Vec2,
    kind: Kind,
    cost: f64,
    parent: u32,
    /// The box between its parent and it.
    through: u32,
}

struct Search<'a> {
    quest: &'a Quest<'a>,
    nodes: Vec<Node>,
    /// The nodes on each portal that has been met.
    portals: HashMap<u32, Range<usize>>,
    /// The least cost so far at each hop's exit, and after those at the end.
    least: Vec<f64>,
    /// The bits of positive doubles sort as the doubles do. With each node is the cost that it was queued at.
    queue: BinaryHeap<Reverse<(u64, u32, u64)>>,
}

pub fn search(quest: &Quest, watchdog: &mut Watchdog) -> Result<(Ending, Vec<Leg>), Interrupted> {
    let (nodes, portals, queue) = Default::default();
    let mut search =
        Search { quest, nodes, portals, least: vec![f64::INFINITY; quest.hops.len() + 1], queue };
    let (ending, last) = search.run(watchdog)?;
    Ok((ending, search.legs_to(last, ending, watchdog)?))
}

impl Search<'_> {
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let (quest, boxes) = (self.quest, self.quest.ground.boxes);
        self.add(Node {
            at: quest.start.spot.dot.float(),
            kind: Kind::Start(quest.start),
            cost: 0.0,
            parent: NONE,
            through: NONE,
        });
        let (mut expansions, mut nearest) = (0, (f64::INFINITY, 0));
        while let Some(Reverse((_, number, cost))) = self.queue.pop() {
            let node = self.nodes[number as usize];
            let polygons = match node.kind {
                _ if node.cost.to_bits() != cost => continue,
                Kind::Target(Target { hop: None, .. }) => return Ok((Ending::Reached, number)),
                _ if expansions == quest.max_expansions => return Ok((Ending::OutOfExpansions, nearest.1)),
                Kind::Target(Target { hop: Some(hop), .. }) => {
                    let (at, cost) =
                        (quest.hops[hop].to.spot.dot.float(), node.cost + quest.cost_of(&quest.hops[hop]));
                    self.add(Node { at, kind: Kind::Exit(hop), cost, parent: number, through: NONE });
                    continue;
                }
                Kind::Start(place) => boxes.around(place.spot),
                Kind::Exit(hop) => boxes.around(quest.hops[hop].to.spot),
                // Its parent has a straight way to all of the box between them.
                Kind::Portal(side) => [Some(boxes.side(side).polygon), boxes.beyond(side)]
                    .into_iter()
                    .flatten()
                    .filter(|&polygon| polygon != node.through)
                    .collect(),
            };
            expansions += 1;
            if node.at.distance(quest.middle) < nearest.0 {
                nearest = (node.at.distance(quest.middle), number);
            }
            for polygon in polygons {
                watchdog.spend(self.cross(number, polygon))?;
            }
        }
        Ok((Ending::NoWay, nearest.1))
    }

    /// Offers every point of a box to a node on it. Gives the work done.
    fn cross(&mut self, parent: u32, through: u32) -> usize {
        let (quest, ground, from) = (self.quest, self.quest.ground, self.nodes[parent as usize]);
        let factor = ground.rule(through).factor / ground.mesh.least_factor;
        let cost_at = |at: Vec2| from.cost + from.at.distance(at) * factor;
        let rim = (quest.slack > 0.0).then(|| {
            quest
                .middle
                .along(quest.middle.to(from.at), (quest.slack / quest.middle.distance(from.at)).min(1.0))
        });
        let rim = rim.and_then(Lattice::dot_near).filter(|&dot| {
            ground.boxes.holds(through, dot) && ground.boxes.is_own(Spot { dot, polygon: through })
        });
        let rim = rim.map(|dot| Target { place: ground.at(Spot { dot, polygon: through }), hop: None });
        for target in quest.targets_in(through).chain(rim) {
            let (at, slot) = (target.place.spot.dot.float(), target.hop.unwrap_or(quest.hops.len()));
            if cost_at(at) < self.least[slot] {
                self.least[slot] = cost_at(at);
                self.add(Node { at, kind: Kind::Target(target), cost: cost_at(at), parent, through });
            }
        }
        let mut work = 64;
        for side in ground.boxes.polygon(through).sides() {
            let Some(twin) = ground.boxes.twin(side) else { continue };
            let points = self.points_on(side.min(twin));
            work += 16 + 4 * points.len();
            for number in points {
                let node = &mut self.nodes[number];
                if cost_at(node.at) < node.cost {
                    (node.cost, node.parent, node.through) = (cost_at(node.at), parent, through);
                    self.enqueue(number);
                }
            }
        }
        work
    }

    fn points_on(&mut self, side: u32) -> Range<usize> {
        let (quest, nodes) = (self.quest, &mut self.nodes);
        let lay = || {
            let ([a, b], start) =
                (quest.ground.boxes.edge(side).map(Dot::float), quest.start.spot.dot.float());
            let straight = (start.distance(quest.middle) - quest.slack)
                .max(SHORTEST_ROUTE * quest.ground.mesh.lattice.clearance);
            let foot = start.nearest_on(a, b);
            let mut points = vec![a, b, foot, quest.middle.nearest_on(a, b)];
            for end in [a, b] {
                let mut at = foot;
                while let step = SPACING * straight.max(at.distance(start))
                    && at.distance(end) > 1.5 * step
                {
                    at = at.along(at.to(end), step / at.distance(end));
                    points.push(at);
                }
            }
            let first = nodes.len();
            let distinct = points
                .iter()
                .enumerate()
                .filter(|&(index, point)| index > 3 || !points[..index].contains(point));
            nodes.extend(distinct.map(|(_, &at)| Node {
                at,
                kind: Kind::Portal(side),
                cost: f64::INFINITY,
                parent: NONE,
                through: NONE,
            }));
            first..nodes.len()
        };
        self.portals.entry(side).or_insert_with(lay).clone()
    }

    fn add(&mut self, node: Node) {
        self.nodes.push(node);
        self.enqueue(self.nodes.len() - 1);
    }

    fn enqueue(&mut self, number: usize) {
        let node = &self.nodes[number];
        let heuristic = if matches!(node.kind, Kind::Target(Target { hop: None, .. })) {
            0.0
        } else {
            self.quest.heuristic(node.at)
        };
        self.queue.push(Reverse(((node.cost + heuristic).to_bits(), number as u32, node.cost.to_bits())));
    }

    /// Each stretch between links is refracted by itself.
    fn legs_to(&self, last: u32, ending: Ending, watchdog: &mut Watchdog) -> Result<Vec<Leg>, Interrupted> {
        let (quest, boxes) = (self.quest, self.quest.ground.boxes);
        let mut path: Vec<&Node> =
            std::iter::successors(self.nodes.get(last as usize), |node| self.nodes.get(node.parent as usize))
                .collect();
        path.reverse();
        let (mut legs, mut crossings, mut from) = (Vec::new(), Vec::new(), quest.start.spot);
        for (index, node) in path.iter().enumerate().skip(1) {
            if !matches!(path[index - 1].kind, Kind::Portal(_)) {
                from.polygon = node.through;
            }
            let to = match node.kind {
                Kind::Portal(side) => {
                    let side =
                        if boxes.side(side).polygon == node.through { side } else { boxes.side(side).twin };
                    if index + 1 < path.len() {
                        crossings.push(Crossing { side, at: node.at });
                        continue;
                    }
                    // The search ran out here. A corner of the box is surely on the ground.
                    let spot = |dot: Dot| Spot { dot, polygon: node.through };
                    let wishes = [node.at, boxes.middle(node.through)].map(Dot::nearest_to).map(spot);
                    let found = wishes
                        .into_iter()
                        .find(|&spot| boxes.holds(spot.polygon, spot.dot) && boxes.is_own(spot));
                    quest.ground.at(found.unwrap_or(spot(boxes.side(side).start)))
                }
                Kind::Target(target) => target.place,
                Kind::Exit(hop) => {
                    legs.push(quest.hop(hop));
                    from = quest.hops[hop].to.spot;
                    continue;
                }
                Kind::Start(_) => continue,
            };
            let may_move_end = index + 1 == path.len() && ending == Ending::Reached;
            legs.extend(refract(quest, from, &std::mem::take(&mut crossings), to, may_move_end, watchdog)?);
        }
        Ok(legs)
    }
}
