//! Turns a path of floors into waypoints.
//!
//! 1. This file runs the search, and makes a [`Vertex`] of each centre on the path and each end of a link.
//! 2. `resume` drops the first vertices if the start is already past them.
//! 3. `smooth` drops the vertices that line of sight makes needless, which is known as string pulling. `pocket` may then
//!    have it keep the first step.
//! 4. `taut`, if it is asked for, moves the remaining turns off the centres and up to the corners that they go round.
//! 5. `height_profile` follows the ground under each leg, and adds a waypoint wherever its slope changes enough.
//!
//! For a path from the labels of the fast search, `corners` takes the place of steps 2 and 3, and has done most of step 5 ahead.
//!
//! The cost that is reported is that of the path of floors, before smoothing.

pub mod corners;
pub mod height_profile;
mod pocket;
mod resume;
mod shift;
pub mod smooth;
pub mod taut;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::backend::{Movement, Path, PathRequest, Smoothing};
use crate::geom::{Cell, Vec3};
use crate::search::Ending;
use crate::surface::ground::{Ground, Place, Spot};
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::search::links::OffMeshLink;
use crate::surface::search::reach::Reach;
use crate::surface::search::steps::octile_steps;
use crate::surface::search::{Finder, FloorPath, Goal, PathNode};
use crate::surface::tiles::{Authored, LinkKind};
use crate::watchdog::{Interrupted, Watchdog};
use height_profile::HeightProfile;
use smooth::Smoother;

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
}

#[derive(Default)]
struct Buffers {
    vertices: Vec<Vertex>,
    kept: Vec<Vertex>,
    height_profile: HeightProfile,
    waypoints: Vec<(Vec3, Movement)>,
}

/// A point at which a route may turn.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub spot: Spot,
    /// The exact world point, if it is a caller's or a link's, which must come back unchanged.
    pub given: Option<Vec3>,
    /// How the vertex is reached from the one before.
    pub movement: Movement,
    /// The length of the route up to here, in cells, weighted by the floors' cost factors. It is 0 unless
    /// [`Smoother::is_weighted`].
    pub weight: f64,
    /// The length of the path of steps up to here, in cells.
    pub step_length: f64,
    /// Whether the path's steps lead here from the vertex before, all over ground of one terrain.
    pub is_over_one_terrain: bool,
    /// Whether the leg to here only joins a given point to its node, and so is no part of the path of steps.
    pub is_joining: bool,
}

impl Vertex {
    fn at(spot: Spot, movement: Movement) -> Self {
        Self {
            spot,
            given: None,
            movement,
            weight: 0.0,
            step_length: 0.0,
            is_over_one_terrain: false,
            is_joining: false,
        }
    }

    /// Whether it is reached by a walk or a slide.
    fn is_on_foot(&self) -> bool {
        matches!(self.movement, Movement::Walk | Movement::Slide)
    }

    fn of(place: Place, movement: Movement) -> Self {
        Self { given: Some(place.point), ..Self::at(place.spot, movement) }
    }
}

impl Reach<'_> {
    /// Finds the route that `request` asks for, and lends it to `read`.
    pub fn path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Interrupted> {
        let ground = self.ground;
        let mut floor_path = self.path.take().unwrap_or_else(FloorPath::take);
        let is_there = |place: Place| {
            request.within.is_some_and(|(middle, distance)| ground.is_near(place.point, middle, distance))
        };
        if is_there(self.start) || self.start.point == request.end.point {
            return Ok(read(Path {
                ending: Ending::Reached,
                waypoints: &[(self.start.point, Movement::Walk)],
                cost: 0.0,
            }));
        }
        let goal = Goal { floor: request.end.centre, within: request.within };
        floor_path.must_be_whole = ground.surface.rules.can_slide || request.smoothing == Smoothing::None;
        let ending =
            ground.find_path((self.start.centre, goal), request.max_expansions, &mut floor_path, watchdog)?;

        let last = ground.place_at_centre(floor_path.floors[floor_path.floors.len() - 1].floor);
        let end = if ending == Ending::Reached && !is_there(last) { request.end } else { last };
        let search = (goal, request.max_expansions, ending);
        ground.with_waypoints((&mut floor_path, search), (self.start, end), request.smoothing, watchdog, read)
    }
}

impl Ground<'_> {
    /// Turns a path of floors into waypoints, and lends them to `read`. The path comes with the goal and the budget of its search,
    /// and how that ended.
    #[inline]
    pub fn with_waypoints<T>(
        &self,
        (floor_path, (goal, max_expansions, ending)): (&mut FloorPath, (Goal, u32, Ending)),
        (start, end): (Place, Place),
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Interrupted> {
        // A game that holds the end as 32-bit floats gets no nearer than this, and may then be on the other side of a ledge.
        if start.point == end.point
            || (floor_path.floors.len() == 1 && start.point.plan() == end.point.as_f32().plan())
        {
            return Ok(read(Path { ending, waypoints: &[(start.point, Movement::Walk)], cost: 0.0 }));
        }
        let cost = self.cost_of(&floor_path.floors);
        let buffers = &mut *ThreadScratch::take(&BUFFERS);
        let mut is_from_corners =
            self.find_turns((start, end), floor_path, (smoothing, false), buffers, watchdog)?;
        if smoothing != Smoothing::None
            && ending == Ending::Reached
            && let Some(pocket) = self.pocket_on(&buffers.vertices)
        {
            let keeps_step =
                self.leads_back(pocket, (goal, max_expansions), (floor_path, buffers), watchdog)?;
            is_from_corners =
                self.find_turns((start, end), floor_path, (smoothing, keeps_step), buffers, watchdog)?;
        }
        let Buffers { vertices, height_profile, waypoints, .. } = buffers;
        waypoints.clear();
        waypoints.push((start.point, Movement::Walk));
        let known = self
            .surface
            .labels
            .as_ref()
            .filter(|_| is_from_corners && smoothing != Smoothing::Taut)
            .map(|(_, legs)| legs);
        self.floors.prefetch_heights(vertices.iter().map(|vertex| vertex.spot.at));
        for leg in vertices.windows(2) {
            let from = waypoints[waypoints.len() - 1].0;
            let to = leg[1].given.unwrap_or_else(|| self.in_world(leg[1].spot));
            if let Some(bends) = known.and_then(|legs| legs.bends(&leg[0], &leg[1])) {
                let first = waypoints.len();
                waypoints.extend(bends.iter().map(|&bend| (bend, Movement::Walk)));
                if leg[0].spot.floor > leg[1].spot.floor {
                    waypoints[first..].reverse();
                }
            } else if leg[1].is_on_foot() {
                height_profile.trace(self, leg[0].spot, leg[1].spot.at, watchdog)?;
                let is_first_leg = waypoints.len() == 1;
                height_profile.for_each_bend(self, (from.z, to.z), is_first_leg, |bend| {
                    waypoints.push((bend, leg[1].movement))
                });
            }
            waypoints.extend((from != to).then_some((to, leg[1].movement)));
        }
        Ok(read(Path { ending, waypoints, cost }))
    }

    /// Leaves in the buffers the vertices of the smoothed route along a path, and returns whether `corners` has found them.
    fn find_turns(
        &self,
        ends: (Place, Place),
        path: &mut FloorPath,
        (smoothing, keeps_first_step): (Smoothing, bool),
        Buffers { vertices, kept, .. }: &mut Buffers,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        if path.finder == Finder::Portals && self.is_changed() && !path.must_be_whole {
            self.keep_only_turns(&mut path.floors);
        }
        let is_from_corners = path.finder == Finder::Labels
            && smoothing != Smoothing::None
            && !keeps_first_step
            && self.smooth_corners(ends, &path.floors, vertices, watchdog)?;
        if !is_from_corners {
            self.list_vertices(ends, &path.floors, vertices);
            self.skip_what_is_passed(vertices);
            if smoothing != Smoothing::None {
                let start = (keeps_first_step && vertices.len() > 2).then(|| vertices.remove(0));
                Smoother::new(self).smooth(vertices, kept, smoothing == Smoothing::Taut, watchdog)?;
                start.into_iter().for_each(|start| vertices.insert(0, start));
                self.skip_what_is_passed(vertices);
            }
        } else if smoothing == Smoothing::Taut {
            Smoother::new(self).tighten(vertices, 0, watchdog)?;
        }
        Ok(is_from_corners)
    }

    /// Drops the floors at which a path goes straight on over the same terrain, so that there are fewer to smooth. It keeps
    /// those beside a corner or an obstacle, where a smoothed route may turn.
    fn keep_only_turns(&self, path: &mut Vec<PathNode>) {
        let describe = |node: &PathNode| (self.floors.cell(node.floor), self.floors[node.floor].terrain);
        let (mut count, mut before, mut own) =
            (1, describe(&path[0]), describe(&path[path.len().min(2) - 1]));
        for index in 1..path.len() {
            let after = path.get(index + 1).map_or(own, describe);
            let heading = |from: Cell, to: Cell| (to.x.cmp(&from.x), to.y.cmp(&from.y));
            let goes_on = heading(before.0, own.0) == heading(own.0, after.0)
                && [before.1, after.1] == [own.1; 2]
                && path[index..].iter().take(2).all(|node| node.link.is_none());
            let floor = path[index].floor;
            let is_by_obstacle = self.obstacles.as_ref().is_some_and(|obstacles| obstacles.is_near(floor));
            if !goes_on
                || self.floors[floor].is(mark::SUBGOAL)
                || is_by_obstacle
                || self.may_have_surcharge(floor)
            {
                path[count] = path[index];
                count += 1;
            }
            (before, own) = (own, after);
        }
        path.truncate(count);
    }

    /// Fills `vertices` with the unsmoothed route from `start`, along a path of floors, to `end`.
    fn list_vertices(&self, (start, end): (Place, Place), path: &[PathNode], vertices: &mut Vec<Vertex>) {
        let can_slide = self.surface.rules.can_slide;
        let leaving =
            |floor: FloorId| if can_slide && self.slides(floor) { Movement::Slide } else { Movement::Walk };
        vertices.clear();
        vertices.push(Vertex::of(start, Movement::Walk));
        let mut before = start.centre;
        for &PathNode { floor, link } in path {
            let centre = self.centre(floor);
            match link.map(|link| (link.kind, self.ends_of(&link))) {
                Some((LinkKind::Authored(Authored { index, .. }), Some((entry, exit)))) => {
                    push_end(vertices, entry, leaving(before));
                    vertices.extend([
                        Vertex::of(exit, Movement::Link(index as usize)),
                        Vertex { is_joining: true, ..Vertex::at(centre, leaving(floor)) },
                    ]);
                }
                Some((LinkKind::Jump, _)) => vertices.push(Vertex::at(centre, Movement::Jump)),
                _ => vertices.push(Vertex {
                    is_joining: vertices.len() == 1,
                    is_over_one_terrain: link.is_none()
                        && self.floors[before].terrain == self.floors[floor].terrain,
                    ..Vertex::at(centre, leaving(before))
                }),
            }
            before = floor;
        }
        push_end(vertices, end, leaving(before));
    }

    /// Returns the cost of a path of floors. A world unit of ground whose cost factor is 1 costs 1.
    fn cost_of(&self, path: &[PathNode]) -> f64 {
        let rules = &self.surface.rules;
        let size = self.floors.frame.cell_size;
        let uniform = rules.uniform_factor.filter(|_| !self.has_surcharges());
        // Straight and diagonal steps are added up apart, so that rounding does not build up over a long path.
        let mut steps = [0.0; 2];
        let mut link_costs = 0.0;
        for pair in path.windows(2) {
            let (from, to) = (self.floors.cell(pair[0].floor), self.floors.cell(pair[1].floor));
            match &pair[1].link {
                None => {
                    let [diagonal, straight] = octile_steps(from, to);
                    let factor = uniform.unwrap_or_else(|| self.factor(pair[1].floor));
                    steps = [
                        steps[0] + f64::from(straight.1) * factor,
                        steps[1] + f64::from(diagonal.1) * factor,
                    ];
                }
                Some(OffMeshLink { kind: LinkKind::Authored(Authored { index, .. }), .. }) => {
                    link_costs += self.surface.links[*index as usize].cost
                }
                Some(link) => {
                    let link = OffMeshLink { from: pair[0].floor, to: pair[1].floor, ..*link };
                    link_costs += self.true_cost(&link) * size
                }
            }
        }
        (steps[0] + steps[1] * rules.diagonal_cost) * size + link_costs
    }
}

/// Adds a place that is near the last centre. It is reached as that centre was if that was on foot, and by
/// `otherwise` if not.
fn push_end(vertices: &mut Vec<Vertex>, end: Place, otherwise: Movement) {
    let earlier = vertices
        .last()
        .map(|vertex| vertex.movement)
        .filter(|movement| matches!(movement, Movement::Walk | Movement::Slide));
    vertices.push(Vertex { is_joining: true, ..Vertex::of(end, earlier.unwrap_or(otherwise)) });
}
