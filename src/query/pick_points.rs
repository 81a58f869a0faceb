//! `PickPoints`: random points to wander to or spawn on, and places to flee to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rstar::RTree;

use super::flood::FloodLimits;
use super::{MOST_POINTS, Query, View, address_from_fields, distance, max_cost, optional_point, point_list};
use crate::backend::flood::{Flood, FloodRequest, Sampling};
use crate::backend::random::shuffled;
use crate::backend::{Backend, Located, Position, Reachable};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{PickPointsRequest, PickPointsResponse};
use crate::scene::{Layout, values};
use crate::search::dijkstra::COST_TOLERANCE;
use crate::watchdog::Watchdog;

/// With no `max_cost`, ground of up to this many nodes round the start is listed. On more, it is quicker to draw from all the
/// ground and test each draw.
const FEW_NODES: u32 = 4096;
/// A threat that shares the start's node is moved on by up to this many half cells.
const MOST_HALF_CELLS: u32 = 16;
/// Trying one place costs this much, in a watchdog's units.
const DRAW_WORK: usize = 128;

pub struct Checked {
    start: Option<Vec3>,
    away_from: Vec<Vec3>,
    max_cost: f64,
    limits: FloodLimits,
}

/// The points that have been picked.
struct Picks<Point> {
    points: Vec<Point>,
    /// This holds the same points. It is empty if there is no spacing to keep.
    tree: RTree<[f64; 3]>,
    spacing: f64,
    count: usize,
}

impl<Point: Position> Picks<Point> {
    fn has_room_for(&self, point: Point) -> bool {
        let Vec3 { x, y, z } = point.in_3d();
        // Points that are just the spacing apart may both be picked.
        let nearest = self.spacing * (1.0 - COST_TOLERANCE);
        self.tree.size() == 0
            || self.tree.locate_within_distance([x, y, z], nearest * nearest).next().is_none()
    }

    /// Adds a point, and returns whether that makes enough.
    fn add(&mut self, point: Point) -> bool {
        if self.spacing > 0.0 {
            let Vec3 { x, y, z } = point.in_3d();
            self.tree.insert([x, y, z]);
        }
        self.points.push(point);
        self.points.len() == self.count
    }
}

impl Query for PickPointsRequest {
    type Checked = Checked;
    type Response = PickPointsResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        let checked = Checked {
            start: optional_point(self.start, "start", limits)?,
            away_from: point_list(&self.away_from, "away_from", limits)?,
            max_cost: max_cost(self.max_cost)?,
            limits: FloodLimits::of(limits),
        };
        values::not_negative(self.min_cost, &Field::top("min_cost"))?;
        values::not_negative(self.spacing, &Field::top("spacing"))?;
        let (name, problem) = if self.count as usize > MOST_POINTS {
            ("count", format!("must be at most {MOST_POINTS}, not {}", self.count))
        } else if self.min_cost > checked.max_cost {
            (
                "min_cost",
                format!("must be at most max_cost, which is {}, not {}", checked.max_cost, self.min_cost),
            )
        } else if self.start.is_none() && (self.min_cost > 0.0 || self.max_cost.is_some()) {
            ("start", "is required with min_cost or max_cost, which are measured from it".to_owned())
        } else if self.seed != 0 && !self.away_from.is_empty() {
            ("seed", "does not go with away_from, whose points are not random".to_owned())
        } else {
            return Ok(checked);
        };
        Err(Field::top(name).invalid(problem).into())
    }

    fn answer<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<PickPointsResponse, Error> {
        let start = checked.start.map(|start| view.start(view.point(start), watchdog)).transpose()?;
        let count = self.count.max(1) as usize;
        let picks = &mut Picks { points: Vec::new(), tree: RTree::new(), spacing: self.spacing, count };
        let sampling = Sampling::Even { seed: self.seed, count };
        if !checked.away_from.is_empty() {
            self.flee((checked, view), start, picks, watchdog)?;
        } else if !start
            .map_or(Ok(false), |start| self.pick_near((checked, view), (start, sampling), picks, watchdog))?
        {
            self.pick_anywhere((checked, view), (start, sampling), picks, watchdog)?;
        }
        let points = picks.points.iter().map(|&point| view.message(point)).collect();
        Ok(PickPointsResponse { points, revision: view.revision })
    }
}

impl PickPointsRequest {
    fn is_far_enough(&self, cost: f64) -> bool {
        cost >= self.min_cost * (1.0 - COST_TOLERANCE)
    }

    /// Picks from the places of a flood. Returns false, with nothing picked, if they are too many to be worth listing.
    fn pick_near<G: Backend>(
        &self,
        (checked, view): (&Checked, &View<G>),
        (start, sampling): (G::Place, Sampling),
        picks: &mut Picks<G::Point>,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        let sources = [start];
        let mut request = checked.limits.request(&sources, checked.max_cost);
        if self.max_cost.is_none() {
            request = FloodRequest { max_expansions: request.max_expansions.min(FEW_NODES), ..request };
        }
        let mut flood = view.ground.flood(request, watchdog)?;
        let count = flood.list_places(sampling, watchdog)?;
        let takes_any = self.max_cost.is_none() && self.min_cost == 0.0;
        for index in shuffled(count, self.seed) {
            watchdog.spend(DRAW_WORK)?;
            let Some(place) = flood.listed(index).filter(|place| picks.has_room_for(place.point())) else {
                continue;
            };
            let fits =
                takes_any || flood.arrival(place, watchdog)?.is_some_and(|way| self.is_far_enough(way.cost));
            if flood.is_cut_short() || (fits && picks.add(place.point())) {
                break;
            }
        }
        if flood.is_cut_short() && self.max_cost.is_none() {
            (picks.points, picks.tree) = Default::default();
            return Ok(false);
        }
        checked.limits.check(flood.is_cut_short(), "max_cost").map(|()| true)
    }

    /// Picks from all the ground, or from all that a start can reach.
    fn pick_anywhere<G: Backend>(
        &self,
        (checked, view): (&Checked, &View<G>),
        (start, sampling): (Option<G::Place>, Sampling),
        picks: &mut Picks<G::Point>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        let (ground, sources) = (view.ground, start.as_slice());
        let mut reach = start.map(|start| ground.reach(start, watchdog)).transpose()?;
        let mut too_near = (self.min_cost > 0.0)
            .then(|| ground.flood(checked.limits.request(sources, self.min_cost), watchdog))
            .transpose()?;
        let (count, place_at) = ground.scatter(sampling, watchdog)?;
        for index in shuffled(count, self.seed) {
            watchdog.spend(DRAW_WORK)?;
            let Some(place) = place_at(index).filter(|place| picks.has_room_for(place.point())) else {
                continue;
            };
            let way = too_near.as_mut().map_or(Ok(None), |flood| flood.arrival(place, watchdog))?;
            if way.is_none_or(|way| self.is_far_enough(way.cost))
                && reach.as_mut().map_or(Ok(true), |reach| reach.includes(place, watchdog))?
                && picks.add(place.point())
            {
                break;
            }
        }
        if start.is_none() && picks.points.is_empty() {
            // The ground is nothing but narrow places, or there is none and this fails.
            picks.add(view.nearest(Vec3::new(0.0, 0.0, 0.0).into(), watchdog)?.point());
        }
        checked.limits.check(too_near.is_some_and(|flood| flood.is_cut_short()), "min_cost")
    }

    /// Picks the places that cost the threats most to reach. With a start, only those count that it reaches no later than
    /// they do, since the cheapest way to such a place never passes a threat.
    fn flee<G: Backend>(
        &self,
        (checked, view): (&Checked, &View<G>),
        start: Option<G::Place>,
        picks: &mut Picks<G::Point>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        let (ground, mut threats) = (view.ground, view.starts(&checked.away_from, watchdog)?);
        for (threat, &given) in threats.iter_mut().zip(&checked.away_from) {
            if let Some(start) =
                start.filter(|&start| ground.node_position(start) == ground.node_position(*threat))
            {
                *threat = beyond(view, start, view.point(given), watchdog)?.unwrap_or(*threat);
            }
        }
        let mut theirs = ground.flood(checked.limits.request(&threats, f64::INFINITY), watchdog)?;
        let request = checked.limits.request(start.as_slice(), checked.max_cost);
        let mut own = start.map(|_| ground.flood(request, watchdog)).transpose()?;
        let count = own.as_mut().unwrap_or(&mut theirs).list_places(Sampling::Extremes, watchdog)?;
        checked.limits.check(own.as_ref().is_some_and(Flood::is_cut_short), "max_cost")?;
        let mut ranked = Vec::new();
        for index in 0..count {
            watchdog.spend(DRAW_WORK)?;
            let Some(place) = own.as_ref().unwrap_or(&theirs).listed(index) else { continue };
            let cost = own
                .as_mut()
                .map_or(Ok(Some(0.0)), |own| own.arrival(place, watchdog).map(|way| Some(way?.cost)))?;
            let Some(cost) = cost.filter(|&cost| self.is_far_enough(cost)) else { continue };
            // Ground that no threat can reach is the safest, and of that the farthest in a straight line.
            let (is_safe, lead) = match theirs.arrival(place, watchdog)? {
                Some(way) if way.cost * (1.0 + COST_TOLERANCE) < cost => continue,
                Some(way) => (false, way.cost),
                None => {
                    watchdog.spend(4 * threats.len())?;
                    let gaps = threats.iter().map(|threat| distance(threat.point(), place.point()));
                    (true, gaps.fold(f64::INFINITY, f64::min))
                }
            };
            // The bits of positive doubles sort as the doubles do.
            ranked.push((is_safe, lead.to_bits(), Reverse(index as u32)));
        }
        checked
            .limits
            .check(theirs.is_cut_short() || own.as_ref().is_some_and(Flood::is_cut_short), "away_from")?;
        let mut ranked = BinaryHeap::from(ranked);
        while let Some((.., Reverse(index))) = ranked.pop() {
            watchdog.spend(DRAW_WORK)?;
            let point = own.as_ref().unwrap_or(&theirs).listed(index as usize).map(Located::point);
            if point.is_some_and(|point| picks.has_room_for(point) && picks.add(point)) {
                break;
            }
        }
        Ok(())
    }
}

/// Returns the first place with another node on the line from a start through a threat that shares its node. From that node
/// itself the threat would tie with the start everywhere, and a flight could go straight through it.
fn beyond<G: Backend>(
    view: &View<G>,
    start: G::Place,
    threat: G::Point,
    watchdog: &mut Watchdog,
) -> Result<Option<G::Place>, Error> {
    let (Layout::Cells(frame) | Layout::Surfaces(frame)) = &view.scene.layout else { return Ok(None) };
    let (ground, at) = (view.ground, threat.in_3d());
    let Some(heading) = start.point().in_3d().plan().to(at.plan()).unit() else { return Ok(None) };
    let points =
        (1..=MOST_HALF_CELLS).map(|step| at.plan().along(heading, f64::from(step) * frame.cell_size / 2.0));
    let mut places = points.filter_map(|point| ground.place(Vec3::above(point, at.z).into()));
    let Some(place) = places.find(|&place| ground.node_position(place) != ground.node_position(start)) else {
        return Ok(None);
    };
    // A threat on legal ground is not moved through a wall. Any other is within its own obstacle, whose far side this is.
    let is_sound =
        ground.settled(threat).is_none() || ground.is_legal_segment(threat, place.point(), watchdog)?;
    Ok(is_sound.then_some(place))
}
