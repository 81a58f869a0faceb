//! The search problem: the start, the goal, the links and the heuristic.
//!
//! A search measures costs in lattice units, scaled so that the cheapest ground has a factor of 1.

use super::heuristic::Heuristic;
use super::reach::Reach;
use crate::backend::PathRequest;
use crate::geom::{Extent, Vec2};
use crate::mesh::build::weld::ROUNDING;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::links::LinkEnd;
use crate::mesh::navmesh::lattice::{Lattice, LatticePoint};
use crate::mesh::navmesh::locate::Location;
use crate::mesh::path::Leg;
use crate::mesh::snap::FARTHEST_FOR_MARGIN;
use crate::search::Ending;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// One path request, prepared for either search.
pub struct Problem<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// The request says that the path may end here.
    end: LatticePoint,
    pub link_ends: &'a [LinkEnd],
    /// These are the indices of the ends at which a link can be taken.
    pub entries: &'a [usize],
    pub max_expansions: u32,
    /// A search goes straight to one of these ends of the path once it is in sight. Each is listed once with every box that
    /// holds it, and the list is sorted by box.
    destinations: Vec<(u32, Place)>,
    /// These are the numbers that the mesh's dead ends give to the boxes of the path's end and of the entries, sorted.
    dead_end_numbers: Vec<u32>,
    /// The goal is a disc with this centre, in lattice units. The path may end anywhere in it.
    pub goal: Vec2,
    /// The radius is in lattice units, and is zero if the path must end at one point.
    pub goal_radius: f64,
    pub heuristic: Heuristic,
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
        let mesh = ground.mesh;
        let site = match goal_radius {
            0.0 => mesh.site_of(request.end.location),
            _ => {
                mesh.landmarks.within(&mesh.boxes, &mesh.compiled_near(goal, goal_radius), goal, goal_radius)
            }
        };
        let mut dead_end_numbers = Vec::new();
        for place in reach.entries.iter().map(|&entry| reach.link_ends[entry].place).chain([request.end]) {
            watchdog.spend(64)?;
            let polygons = mesh.compiled_at(place.location);
            dead_end_numbers.extend(polygons.iter().map(|&polygon| mesh.dead_ends.number(polygon)));
        }
        dead_end_numbers.sort_unstable();
        dead_end_numbers.dedup();
        let mut problem = Self {
            ground,
            start: reach.start,
            end: request.end.location.at,
            link_ends: &reach.link_ends,
            entries: &reach.entries,
            max_expansions: request.max_expansions,
            destinations: Vec::new(),
            dead_end_numbers,
            goal,
            goal_radius,
            heuristic: Heuristic::new(reach, site, watchdog)?,
        };
        problem.add(request.end);
        if goal_radius > 0.0 {
            problem.add_wall_crossings(reach, watchdog)?;
        }
        problem.destinations.shared_sort_by_key(|&(polygon, _)| polygon);
        Ok(problem)
    }

    fn add(&mut self, place: Place) {
        let polygons = self.ground.boxes.polygons_at(place.location);
        self.destinations.extend(polygons.into_iter().map(|polygon| (polygon, place)));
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
                        .for_each(|location| self.add(ground.place_at(location)));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn destinations_in(&self, polygon: u32) -> impl Iterator<Item = Place> {
        let from = self.destinations.partition_point(|&(other, _)| other < polygon);
        self.destinations[from..]
            .iter()
            .take_while(move |&&(other, _)| other == polygon)
            .map(|&(_, destination)| destination)
    }

    /// Whether crossing a side into its own box leads only to a dead end that holds no destination and no entry. It is
    /// never so if the goal has a radius, as the path may then end in any box.
    #[inline]
    pub fn is_dead_end(&self, side: u32) -> bool {
        let boxes = self.ground.boxes;
        self.ground.mesh.dead_ends.behind(boxes.side(side).polygon, side).is_some_and(|behind| {
            let first = self.dead_end_numbers.partition_point(|&number| number < behind.start);
            self.goal_radius == 0.0
                && self.dead_end_numbers.get(first).is_none_or(|&number| number >= behind.end)
        })
    }

    /// Returns the highest cost at which the entry of a link could still lead to a path as cheap as `best`.
    #[inline]
    pub fn entry_limit(&self, best: f64) -> f64 {
        if best.is_finite() { best - self.heuristic.by_links() } else { best }
    }

    /// Returns a lower bound on the cost to the goal from the corner that starts a side.
    pub fn bound_at_corner(&self, side: u32) -> f64 {
        let (mesh, vertex) = (self.ground.mesh, self.ground.boxes.side(side));
        if mesh.landmarks.is_empty() && self.entries.is_empty() {
            self.heuristic.at_point(vertex.start.as_vec2())
        } else if side < mesh.boxes.sides.count() {
            self.heuristic.at_site(&mesh.landmarks.at_corner(&mesh.boxes, side))
        } else {
            self.heuristic.at_site(&mesh.site_of(Location { at: vertex.start, polygon: vertex.polygon }))
        }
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

    /// Returns the leg that takes a link to the end with this index.
    pub fn link_leg(&self, exit: usize) -> Leg {
        let LinkEnd { place, link, .. } = self.link_ends[exit];
        Leg { to: place, link: Some(link), cost: self.ground.mesh.links[link].cost }
    }
}
