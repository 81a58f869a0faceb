//! The search problem: the start, the goal, the links and the heuristic.
//!
//! A search measures costs in lattice units, scaled so that the cheapest ground has a factor of 1.

use super::reach::{LinkEdge, Reach};
use crate::backend::PathRequest;
use crate::geom::{Extent, Vec2};
use crate::mesh::build::weld::ROUNDING;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::navmesh::lattice::{Lattice, LatticePoint};
use crate::mesh::navmesh::locate::Location;
use crate::mesh::path::Leg;
use crate::mesh::snap::FARTHEST_FOR_MARGIN;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// A link's cost is capped at this, which keeps sums of costs finite.
const HIGHEST_LINK_COST: f64 = 1e100;

/// A place that a search goes straight to once it is in sight: an end of the path, or the entry of a link.
#[derive(Clone, Copy)]
pub struct Destination {
    pub place: Place,
    /// This is the index of the link edge that starts here. With `None`, the path ends here.
    pub link_edge: Option<usize>,
}

/// One path request, prepared for either search.
pub struct Problem<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// The request says that the path may end here.
    end: LatticePoint,
    pub link_edges: &'a [LinkEdge],
    pub max_expansions: u32,
    /// Each destination is listed once with every box that holds it, and the list is sorted by box.
    destinations: Vec<(u32, Destination)>,
    /// These are the numbers that those boxes have in `Boxes::dead_ends`, sorted.
    dead_end_numbers: Vec<u32>,
    /// The goal is a disc with this centre, in lattice units. The path may end anywhere in it.
    pub goal: Vec2,
    /// The radius is in lattice units, and is zero if the path must end at one point.
    pub goal_radius: f64,
    /// This is a lower bound on the cost to the goal from the entry of any shortcut, which is a link that is
    /// cheaper than walking. It is infinite if there is none.
    shortcut_bound: f64,
}

impl<'a> Problem<'a> {
    pub fn new(
        reach: &'a Reach<'a>,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let ground = reach.ground;
        let lattice = &reach.ground.mesh.lattice;
        // The disc is shrunk by as much as rounding can add, so that the path's end is surely within the
        // distance.
        let disc = request.within.map(|(goal, distance)| {
            (lattice.to_lattice(goal), distance * lattice.scale * (1.0 - 1e-12) - ROUNDING)
        });
        let (goal, goal_radius) = disc
            .filter(|&(_, goal_radius)| goal_radius > 0.0)
            .unwrap_or((request.end.location.at.as_vec2(), 0.0));
        let start = reach.start;
        let link_edges = reach.link_edges.as_slice();
        let max_expansions = request.max_expansions;
        let mut problem = Self {
            ground,
            start,
            end: request.end.location.at,
            link_edges,
            max_expansions,
            destinations: Vec::new(),
            dead_end_numbers: Vec::new(),
            goal,
            goal_radius,
            shortcut_bound: f64::INFINITY,
        };

        let (mut cheapest, mut nearest) = (f64::INFINITY, f64::INFINITY);
        for (index, link_edge) in link_edges.iter().enumerate() {
            problem.add(link_edge.from, Some(index));
            if problem.link_cost(link_edge) < link_edge.from.location.at.distance(link_edge.to.location.at) {
                (cheapest, nearest) = (
                    cheapest.min(problem.link_cost(link_edge)),
                    nearest.min(problem.straight_from(link_edge.to.location.at.as_vec2())),
                );
            }
        }
        problem.shortcut_bound = cheapest + nearest;
        problem.add(request.end, None);
        if goal_radius > 0.0 {
            problem.add_wall_crossings(reach, watchdog)?;
        }
        problem.destinations.sort_by_key(|&(polygon, _)| polygon);
        problem.dead_end_numbers =
            problem.destinations.iter().map(|&(polygon, _)| ground.boxes.dead_ends.number(polygon)).collect();
        problem.dead_end_numbers.sort_unstable();
        Ok(problem)
    }

    fn add(&mut self, place: Place, link_edge: Option<usize>) {
        self.destinations.extend(
            self.ground
                .boxes
                .polygons_at(place.location)
                .into_iter()
                .map(|polygon| (polygon, Destination { place, link_edge })),
        );
    }

    /// Adds a destination wherever a wall crosses the goal's rim. The shortest path into a disc either heads
    /// for its centre or ends at such a point.
    fn add_wall_crossings(&mut self, reach: &Reach, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let ground = self.ground;
        let boxes = self.ground.boxes;
        for polygon in boxes
            .intersecting(Extent::around(&[self.goal]).grown(self.goal_radius))
            .filter(|&polygon| reach.has(polygon))
        {
            watchdog.spend(200)?;
            for wall in boxes.polygon(polygon).sides().filter(|&side| boxes.twin(side).is_none()) {
                let [a, b] = boxes.edge(wall);
                let normal = boxes.normal(wall);
                let along = Vec2::new(normal.y, -normal.x);
                let offset = a.as_vec2().to(self.goal);
                let half_chord = (self.goal_radius.powi(2) - offset.dot(normal).powi(2)).sqrt();
                let crossings = [-half_chord, half_chord].map(|shift| offset.dot(along) + shift);
                for distance in
                    crossings.into_iter().filter(|distance| (0.0..=a.distance(b)).contains(distance))
                {
                    boxes
                        .locate(a.as_vec2().along(along, distance))
                        .into_iter()
                        .for_each(|location| self.add(ground.place_at(location), None));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn destinations_in(&self, polygon: u32) -> impl Iterator<Item = Destination> {
        let from = self.destinations.partition_point(|&(other, _)| other < polygon);
        self.destinations[from..]
            .iter()
            .take_while(move |&&(other, _)| other == polygon)
            .map(|&(_, destination)| destination)
    }

    /// Whether crossing a side into its own box leads only to a dead end that holds no destination. It is
    /// never so if the goal has a radius, as the path may then end in any box.
    #[inline]
    pub fn is_dead_end(&self, side: u32) -> bool {
        let boxes = self.ground.boxes;
        boxes.dead_ends.behind(boxes.side(side).polygon, side).is_some_and(|behind| {
            let first = self.dead_end_numbers.partition_point(|&number| number < behind.start);
            self.goal_radius == 0.0
                && self.dead_end_numbers.get(first).is_none_or(|&number| number >= behind.end)
        })
    }

    /// Returns what taking a link costs, in the search's units.
    pub fn link_cost(&self, link_edge: &LinkEdge) -> f64 {
        let mesh = self.ground.mesh;
        (mesh.links[link_edge.link].cost * mesh.lattice.scale / mesh.least_factor).min(HIGHEST_LINK_COST)
    }

    #[inline]
    fn straight_from(&self, point: Vec2) -> f64 {
        (point.distance(self.goal) - self.goal_radius).max(0.0)
    }

    /// Returns a lower bound on the cost to the goal from a point in lattice units.
    #[inline]
    pub fn heuristic(&self, point: Vec2) -> f64 {
        self.straight_from(point).min(self.shortcut_bound)
    }

    /// Returns a lower bound on the cost to the goal, given lower bounds on the distances to the goal's
    /// centre and to any link. `to_links` is called only if a shortcut could matter.
    #[inline]
    pub fn heuristic_of(&self, to_goal: f64, to_links: impl FnOnce() -> f64) -> f64 {
        let straight = (to_goal - self.goal_radius).max(0.0);
        if self.shortcut_bound < straight { straight.min(to_links() + self.shortcut_bound) } else { straight }
    }

    /// Returns where a straight walk toward the goal's centre first comes within its radius. Returns `None`
    /// if the goal has no radius or the walk is not legal.
    pub fn straight_to_goal(
        &self,
        from: Place,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let at = from.location.at.as_vec2();
        let distance = at.distance(self.goal);
        if self.goal_radius == 0.0 || distance <= self.goal_radius + 2.0 {
            return Ok((self.goal_radius > 0.0).then_some(from));
        }
        let Some(rim) =
            Lattice::checked_round(self.goal.along(self.goal.to(at), self.goal_radius / distance))
        else {
            return Ok(None);
        };
        Ok(self
            .ground
            .boxes
            .raycast_to(from.location, rim, watchdog)?
            .filter(|&location| self.ground.boxes.is_canonical(location))
            .map(|location| self.ground.place_at(location)))
    }

    /// Returns where a path should end instead, if the search chose an end that lacks the margin. That happens on the
    /// goal's rim, and where a search gave up.
    pub fn end_with_margin(
        &self,
        legs: &[Leg],
        ending: Ending,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Place>, Interrupted> {
        let is_chosen = |leg: &&Leg| leg.link.is_none() && leg.to.location.at != self.end;
        let Some(end) = legs.last().filter(is_chosen).map(|leg| leg.to.location) else { return Ok(None) };
        let accept = |at: LatticePoint| {
            ending != Ending::Reached || at.as_vec2().distance(self.goal) <= self.goal_radius
        };
        let moved =
            self.ground.with_margin(end, self.end.as_vec2(), FARTHEST_FOR_MARGIN, accept, watchdog)?;
        Ok(moved.filter(|&moved| moved != end).map(|moved| self.ground.place_at(moved)))
    }

    /// Returns the leg for a straight walk. `factor` is the terrain's own cost factor, not one relative to
    /// the cheapest.
    pub fn walk_leg(&self, from: Location, to: Place, factor: f64) -> Leg {
        Leg {
            to,
            link: None,
            cost: from.at.distance(to.location.at) * factor / self.ground.mesh.lattice.scale,
        }
    }

    /// Returns the leg that takes the link edge with this index.
    pub fn link_leg(&self, link_edge: usize) -> Leg {
        let LinkEdge { to, link, .. } = self.link_edges[link_edge];
        Leg { to, link: Some(link), cost: self.ground.mesh.links[link].cost }
    }
}
