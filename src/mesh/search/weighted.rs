//! Finds a path that is near the cheapest over ground of several costs.
//!
//! A* over Steiner points, which are samples along the portals, finds a corridor. [`refract`] then finds the
//! cheapest path through that corridor.
//!
//! A point that the path's last turn can see is priced by the straight line from there, as in Theta* (Nash et al., 2007).
//! Otherwise a corridor of many thin boxes would seem dear, for zigzagging from sample to sample.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use super::arrivals::{Arrivals, Walk};
use super::problem::Problem;
use super::refract::{Crossing, refract};
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::links::other_end;
use crate::mesh::navmesh::NONE;
use crate::mesh::navmesh::lattice::{Lattice, LatticePoint};
use crate::mesh::navmesh::locate::Location;
use crate::mesh::path::Leg;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// Points on a portal are this fraction of the route's straight length apart, or of their distance from the
/// start if that is more. So a long portal has few, and has them where they matter.
const SPACING: f64 = 1.0 / 24.0;
/// For the spacing, a route counts as at least this many clearances long.
const SHORTEST_ROUTE: f64 = 100.0;

#[derive(Clone, Copy)]
enum NodeKind {
    /// The node is on this side, which has a lower number than its twin.
    Portal(u32),
    Start(Place),
    /// The node is an end of the path.
    Destination(Place),
    /// The node is the end with this index, where a link is entered. It is never queued.
    LinkEntry(usize),
    /// The node is the end with this index, where a link is left.
    LinkExit(usize),
}

#[derive(Clone, Copy)]
struct Node {
    /// The position is in lattice units.
    at: Vec2,
    kind: NodeKind,
    cost: f64,
    /// This is the heuristic.
    bound: f64,
    parent: u32,
    /// The path from the parent crosses this box. It is [`NONE`] at the start and at a link's exit.
    through: u32,
    /// The path comes straight from this turn, if there is one. It is `None` but on a portal.
    sight: Option<Sight>,
}

/// What a turn of the path can see through the portals since, over ground of one cost.
#[derive(Clone, Copy)]
struct Sight {
    turn: Vec2,
    /// This is the cost of the path up to the turn.
    cost: f64,
    /// It sees between the directions of these two points, which are on its right and on its left.
    edges: [Vec2; 2],
}

impl Sight {
    /// Returns what a turn sees through a portal, or `None` if it is in line with that.
    fn through(turn: Vec2, cost: f64, [a, b]: [Vec2; 2]) -> Option<Self> {
        let side = turn.side_of_line(a, b);
        (side.abs() > a.distance(b)).then_some(Self {
            turn,
            cost,
            edges: if side > 0.0 { [a, b] } else { [b, a] },
        })
    }

    fn holds(&self, point: Vec2) -> bool {
        let side = |edge: Vec2| self.turn.to(edge).leftward().dot(self.turn.to(point));
        side(self.edges[0]) >= 0.0 && side(self.edges[1]) <= 0.0
    }

    /// Returns what is left of it through one more portal, of which it must hold a point.
    fn narrowed(&self, portal: [Vec2; 2]) -> Option<Self> {
        let next = Self::through(self.turn, self.cost, portal)?;
        let edges =
            [0, 1].map(|end| if self.holds(next.edges[end]) { next.edges[end] } else { self.edges[end] });
        Some(Self { edges, ..next })
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    nodes: Vec<Node>,
    /// This holds the range of nodes on each portal that has been sampled.
    portals: HashMap<u32, Range<usize>>,
    arrivals: Arrivals<'a>,
    /// This is the cost of the cheapest whole path that has been queued.
    best: f64,
    /// The open list holds each node's f-value, its index, and the cost that it was queued at, which shows up
    /// stale entries. The costs are the bits of positive doubles, which sort as the doubles do.
    queue: BinaryHeap<Reverse<(u64, u32, u64)>>,
}

/// Returns how the search ended, and the legs of the path. If the goal was not reached, they lead to the
/// expanded node that is nearest to it.
pub fn search(problem: &Problem, watchdog: &mut Watchdog) -> Result<(Ending, Vec<Leg>), Interrupted> {
    let (nodes, portals, queue) = Default::default();
    let mut search =
        Search { problem, nodes, portals, arrivals: Arrivals::new(problem), best: f64::INFINITY, queue };
    let (ending, last) = search.run(watchdog)?;
    Ok((ending, search.legs_to(last, ending, watchdog)?))
}

impl Search<'_> {
    /// Returns how the search ended, and the index of the path's last node.
    fn run(&mut self, watchdog: &mut Watchdog) -> Result<(Ending, u32), Interrupted> {
        let problem = self.problem;
        let boxes = self.problem.ground.boxes;
        self.add(Node {
            at: problem.start.location.at.as_vec2(),
            kind: NodeKind::Start(problem.start),
            cost: 0.0,
            bound: 0.0,
            parent: NONE,
            through: NONE,
            sight: None,
        });
        let mut expansions = 0;
        let mut nearest = (f64::INFINITY, 0);
        while let Some(Reverse((_, number, cost))) = self.queue.pop() {
            let node = self.nodes[number as usize];
            let polygons = match node.kind {
                _ if node.cost.to_bits() != cost => continue,
                NodeKind::LinkExit(exit) if self.arrivals.cost(exit) < node.cost => continue,
                NodeKind::Destination(_) => return Ok((Ending::Reached, number)),
                _ if expansions == problem.max_expansions => return Ok((Ending::OutOfExpansions, nearest.1)),
                NodeKind::Start(place) => boxes.polygons_at(place.location),
                NodeKind::LinkEntry(end) | NodeKind::LinkExit(end) => {
                    boxes.polygons_at(problem.link_ends[end].place.location)
                }
                // The box that the path came through is skipped, since the parent reaches all of it in a
                // straight line.
                NodeKind::Portal(side) => [Some(boxes.side(side).polygon), boxes.beyond(side)]
                    .into_iter()
                    .flatten()
                    .filter(|&polygon| polygon != node.through)
                    .collect(),
            };
            expansions += 1;
            // The children keep a copy as their parent. Their costs hold for this corridor, and the node may yet get another.
            let number = self.nodes.len() as u32;
            self.nodes.push(node);
            if node.at.distance(problem.goal) < nearest.0 {
                nearest = (node.at.distance(problem.goal), number);
            }
            for polygon in polygons {
                watchdog.spend(self.expand_in_polygon(number, polygon))?;
            }
        }
        Ok((Ending::NoWay, nearest.1))
    }

    /// Relaxes the edges from a node to every destination and portal point of the box `through`. Returns the
    /// work done, in a watchdog's units.
    fn expand_in_polygon(&mut self, parent: u32, through: u32) -> usize {
        let problem = self.problem;
        let ground = self.problem.ground;
        let from = self.nodes[parent as usize];
        let factor = ground.rule(through).factor / ground.mesh.least_factor;
        let sight = from.sight.filter(|_| ground.rule(from.through).factor == ground.rule(through).factor);
        let cost_by = |sight: Option<Sight>, at: Vec2| {
            let (turn, cost) = sight.map_or((from.at, from.cost), |sight| (sight.turn, sight.cost));
            cost + turn.distance(at) * factor
        };
        let rim = (problem.goal_radius > 0.0).then(|| {
            problem.goal.along(
                problem.goal.to(from.at),
                (problem.goal_radius / problem.goal.distance(from.at)).min(1.0),
            )
        });
        let rim = rim.and_then(Lattice::checked_round).filter(|&at| {
            ground.boxes.holds(through, at) && ground.boxes.is_canonical(Location { at, polygon: through })
        });
        let rim = rim.map(|at| ground.place_at(Location { at, polygon: through }));
        for place in problem.destinations_in(through).chain(rim) {
            let at = place.location.at.as_vec2();
            let cost = cost_by(sight.filter(|sight| sight.holds(at)), at);
            if cost < self.best {
                self.best = cost;
                self.add(Node {
                    at,
                    kind: NodeKind::Destination(place),
                    cost: self.best,
                    bound: 0.0,
                    parent,
                    through,
                    sight: None,
                });
            }
        }
        let mut taken = Vec::new();
        let walk = Walk {
            polygon: through,
            from: from.at,
            cost: from.cost,
            factor,
            limit: problem.entry_limit(self.best),
        };
        let mut work = 64 + self.arrivals.visit(&walk, |_| true, &mut taken);
        for (entry, cost) in taken {
            let (entered, left) = (&problem.link_ends[entry], &problem.link_ends[other_end(entry)]);
            let kind = NodeKind::LinkEntry(entry);
            self.nodes.push(Node {
                at: entered.site.at,
                kind,
                cost,
                bound: 0.0,
                parent,
                through,
                sight: None,
            });
            self.add(Node {
                at: left.site.at,
                kind: NodeKind::LinkExit(other_end(entry)),
                cost: cost + entered.cost,
                bound: problem.heuristic.at_site(&left.site),
                parent: self.nodes.len() as u32 - 1,
                through: NONE,
                sight: None,
            });
        }
        for side in ground.boxes.polygon(through).sides() {
            let Some(twin) = ground.boxes.twin(side) else { continue };
            let points = self.points_on(side.min(twin));
            work += 16 + 4 * points.len();
            let portal = ground.boxes.edge(side).map(LatticePoint::as_vec2);
            let sight =
                sight.filter(|_| !matches!(from.kind, NodeKind::Portal(own) if own == side.min(twin)));
            for number in points {
                let node = &mut self.nodes[number];
                let sight = sight.filter(|sight| sight.holds(node.at));
                let cost = cost_by(sight, node.at);
                if cost < node.cost {
                    (node.cost, node.parent, node.through) = (cost, parent, through);
                    node.sight = sight.map_or_else(
                        || Sight::through(from.at, from.cost, portal),
                        |sight| sight.narrowed(portal),
                    );
                    self.enqueue(number);
                }
            }
        }
        work
    }

    /// Returns the range of nodes on a portal, which it samples on first use.
    fn points_on(&mut self, side: u32) -> Range<usize> {
        let problem = self.problem;
        let nodes = &mut self.nodes;
        let sample = || {
            let boxes = problem.ground.boxes;
            let [a, b] = boxes.edge(side).map(LatticePoint::as_vec2);
            let [at_a, at_b] = [side, boxes.next(side)].map(|side| {
                if boxes.side(side).corner == NONE { 0.0 } else { problem.bound_at_corner(side) }
            });
            let start = problem.start.location.at.as_vec2();
            let straight = (start.distance(problem.goal) - problem.goal_radius)
                .max(SHORTEST_ROUTE * problem.ground.mesh.lattice.clearance);
            let foot = start.nearest_on(a, b);
            let mut points = vec![a, b, foot, problem.goal.nearest_on(a, b)];
            for end in [a, b] {
                let mut at = foot;
                while let spacing = SPACING * straight.max(at.distance(start))
                    && at.distance(end) > 1.5 * spacing
                {
                    at = at.along(at.to(end), spacing / at.distance(end));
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
                kind: NodeKind::Portal(side),
                cost: f64::INFINITY,
                bound: problem.heuristic.at_point(at).max(at_a - a.distance(at)).max(at_b - b.distance(at)),
                parent: NONE,
                through: NONE,
                sight: None,
            }));
            first..nodes.len()
        };
        self.portals.entry(side).or_insert_with(sample).clone()
    }

    fn add(&mut self, node: Node) {
        self.nodes.push(node);
        self.enqueue(self.nodes.len() - 1);
    }

    fn enqueue(&mut self, number: usize) {
        let node = &self.nodes[number];
        self.queue.push(Reverse(((node.cost + node.bound).to_bits(), number as u32, node.cost.to_bits())));
    }

    /// Returns the legs from the start to a node. Each stretch between links is refracted by itself.
    fn legs_to(&self, last: u32, ending: Ending, watchdog: &mut Watchdog) -> Result<Vec<Leg>, Interrupted> {
        let problem = self.problem;
        let boxes = self.problem.ground.boxes;
        let mut path: Vec<&Node> =
            std::iter::successors(self.nodes.get(last as usize), |node| self.nodes.get(node.parent as usize))
                .collect();
        path.reverse();
        let mut legs = Vec::new();
        let mut crossings = Vec::new();
        let mut from = problem.start.location;
        for (index, node) in path.iter().enumerate().skip(1) {
            if !matches!(path[index - 1].kind, NodeKind::Portal(_)) {
                from.polygon = node.through;
            }
            let to = match node.kind {
                NodeKind::Portal(side) => {
                    let side =
                        if boxes.side(side).polygon == node.through { side } else { boxes.side(side).twin };
                    if index + 1 < path.len() {
                        crossings.push(Crossing { side, at: node.at });
                        continue;
                    }
                    // The search ran out here. A corner of the box is surely on the ground.
                    let location = |at: LatticePoint| Location { at, polygon: node.through };
                    let candidates =
                        [node.at, boxes.centre(node.through)].map(LatticePoint::nearest_to).map(location);
                    let found = candidates.into_iter().find(|&location| {
                        boxes.holds(location.polygon, location.at) && boxes.is_canonical(location)
                    });
                    problem.ground.place_at(found.unwrap_or(location(boxes.side(side).start)))
                }
                NodeKind::Destination(place) => place,
                NodeKind::LinkEntry(entry) => problem.link_ends[entry].place,
                NodeKind::LinkExit(exit) => {
                    legs.push(problem.link_leg(exit));
                    from = problem.link_ends[exit].place.location;
                    continue;
                }
                NodeKind::Start(_) => continue,
            };
            let may_move_end = index + 1 == path.len() && ending == Ending::Reached;
            legs.extend(refract(problem, from, &std::mem::take(&mut crossings), to, may_move_end, watchdog)?);
        }
        Ok(legs)
    }
}
