//! From a path of floors to waypoints.

pub mod height_profile;
pub mod smooth;
pub mod taut;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::backend::{Movement, Path, PathRequest, Smoothing};
use crate::geom::Vec3;
use crate::search::Ending;
use crate::surface::ground::{Ground, Place, Spot};
use crate::surface::heightfield::FloorId;
use crate::surface::search::links::Hop;
use crate::surface::search::reach::Reach;
use crate::surface::search::subgoal_graph::runs;
use crate::surface::search::{Goal, Trail};
use crate::watchdog::{Interrupted, Watchdog};
use height_profile::Relief;
use smooth::Smoother;

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
}

#[derive(Default)]
struct Buffers {
    stops: Vec<Stop>,
    kept: Vec<Stop>,
    relief: Relief,
    waypoints: Vec<(Vec3, Movement)>,
}

/// A point at which a route may turn.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub spot: Spot,
    /// In world units, if it is a caller's point or a link's, which must come back unchanged.
    pub given: Option<Vec3>,
    pub movement: Movement,
    /// The weighted length of the route up to it, where that counts.
    pub weight: f64,
    /// In cells: the length of the path of steps up to it.
    pub paces: f64,
}

impl Stop {
    fn at(spot: Spot, movement: Movement) -> Self {
        Self { spot, given: None, movement, weight: 0.0, paces: 0.0 }
    }

    fn of(place: Place, movement: Movement) -> Self {
        Self { given: Some(place.point), ..Self::at(place.spot, movement) }
    }
}

impl Reach<'_> {
    pub fn path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Interrupted> {
        let (ground, mut trail, mut buffers) = (self.ground, Trail::take(), ThreadScratch::take(&BUFFERS));
        let Buffers { stops, kept, relief, waypoints } = &mut *buffers;
        let is_there = |place: Place| {
            request.within.is_some_and(|(middle, distance)| ground.is_near(place.point, middle, distance))
        };
        waypoints.clear();
        waypoints.push((self.start.point, Movement::Walk));
        if is_there(self.start) || self.start.point == request.end.point {
            return Ok(read(Path { ending: Ending::Reached, waypoints, cost: 0.0 }));
        }
        let goal = Goal { floor: request.end.centre, within: request.within };
        let smoother = Smoother::new(ground);
        trail.must_be_whole = smoother.is_priced || request.smoothing == Smoothing::None;
        let ending = ground.find(self.start.centre, goal, request.max_expansions, &mut trail, watchdog)?;

        let last = ground.place_at_centre(trail.floors[trail.floors.len() - 1].0);
        let end = if ending == Ending::Reached && !is_there(last) { request.end } else { last };
        ground.lay_stops((self.start, end), &trail.floors, stops);
        if request.smoothing != Smoothing::None {
            smoother.smooth(stops, kept, request.smoothing == Smoothing::Taut, watchdog)?;
        }
        for leg in stops.windows(2) {
            let (from, to) = (
                waypoints[waypoints.len() - 1].0,
                leg[1].given.unwrap_or_else(|| ground.in_world(leg[1].spot)),
            );
            if let Movement::Walk | Movement::Slide = leg[1].movement {
                relief.trace(ground, leg[0].spot, leg[1].spot.at, watchdog)?;
                relief.for_each_bend(ground, (from.z, to.z), |bend| waypoints.push((bend, leg[1].movement)));
            }
            waypoints.extend((from != to).then_some((to, leg[1].movement)));
        }
        Ok(read(Path { ending, waypoints, cost: ground.cost_of(&trail.floors) }))
    }
}

impl Ground<'_> {
    fn lay_stops(
        &self,
        (start, end): (Place, Place),
        path: &[(FloorId, Option<Hop>)],

        stops: &mut Vec<Stop>,
    ) {
        let can_slide = self.surface.rules.can_slide;
        let leaving =
            |floor: FloorId| if can_slide && self.slides(floor) { Movement::Slide } else { Movement::Walk };
        stops.clear();
        stops.push(Stop::of(start, Movement::Walk));
        let mut before = start.centre;
        for &(floor, hop) in path {
            let centre = self.centre(floor);
            match hop.map(|hop| (hop.link, self.ends_of(&hop))) {
                Some((Some((link, _)), Some((entry, exit)))) => {
                    push_end(stops, entry, leaving(before));
                    stops.extend([
                        Stop::of(exit, Movement::Link(link as usize)),
                        Stop::at(centre, leaving(floor)),
                    ]);
                }
                Some(_) => stops.push(Stop::at(centre, Movement::Jump)),

                None => stops.push(Stop::at(centre, leaving(before))),
            }
            before = floor;
        }
        push_end(stops, end, leaving(before));
    }

    fn cost_of(&self, path: &[(FloorId, Option<Hop>)]) -> f64 {
        let (rules, size) = (&self.surface.rules, self.floors.frame.cell_size);
        let uniform = rules.uniform_factor.filter(|_| !self.has_surcharges());
        // Straight and diagonal steps are added up apart, so that rounding does not build up over a long path.
        let (mut steps, mut hops) = ([0.0; 2], 0.0);
        for pair in path.windows(2) {
            let (from, to) = (self.floors[pair[0].0].cell(), self.floors[pair[1].0].cell());
            match pair[1].1.map(|hop| hop.link) {
                None => {
                    let ([diagonal, straight], factor) =
                        (runs(from, to), uniform.unwrap_or_else(|| self.factor(pair[1].0)));
                    steps = [
                        steps[0] + f64::from(straight.1) * factor,
                        steps[1] + f64::from(diagonal.1) * factor,
                    ];
                }
                Some(None) => {
                    hops +=
                        from.centre().distance(to.centre()) * size * rules.jump.map_or(0.0, |jump| jump.cost)
                }
                Some(Some((link, _))) => hops += self.surface.links[link as usize].cost,
            }
        }
        (steps[0] + steps[1] * rules.diagonal_cost) * size + hops
    }
}

/// The last little way from a centre is covered as the way to the centre was.
fn push_end(stops: &mut Vec<Stop>, end: Place, otherwise: Movement) {
    let earlier = stops
        .last()
        .map(|stop| stop.movement)
        .filter(|movement| matches!(movement, Movement::Walk | Movement::Slide));
    stops.push(Stop::of(end, earlier.unwrap_or(otherwise)));
}
