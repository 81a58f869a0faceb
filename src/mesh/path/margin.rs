//! Keeps every leg of a path the margin away from the walls, so that it stays legal as 32-bit floats.
//!
//! Turns are already set clear of their own corners, which is nearly always enough. But a leg may graze a corner at which
//! it does not turn, and a gap may be narrower than the clearance. A leg along a border may also need to change sides,
//! where the cheaper ground does. Such a leg is replaced by the best path over a few points round the vertices that it
//! comes near, which A* finds on their visibility graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::FRAC_PI_4;

use super::{COST_LEEWAY, Leg, WIDEST_TURN};
use crate::geom::Vec2;
use crate::mesh::ground::Ground;
use crate::mesh::navmesh::lattice::{Lattice, LatticePoint};
use crate::mesh::navmesh::locate::Location;
use crate::mesh::navmesh::margin::{crosses, distance_to, passes};
use crate::mesh::navmesh::raycast::Raycast;
use crate::mesh::navmesh::{NONE, Side};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A leg is led round at most this many pivots: those of its own turns, and then the nearest.
const MOST_PIVOTS: usize = 96;
/// A thorough search has over three times as many points for each pivot, and so takes only this many of them.
const MOST_THOROUGH_PIVOTS: usize = 34;
/// Points are also tried this many clearances straight out from a corner, as a sharp one needs.
const FAR_TURNS: [f64; 2] = [3.0, 12.0];
/// A turn costs as much as walking this many clearances, so that none is made without need.
const TURN_COST: f64 = 4.0;
/// A leg with half the margin costs three times this many clearances more. The cost grows with the inverse square of the
/// room, so the middle of a narrow gap is best.
const GRAZE_COST: f64 = 16.0;
/// A leg that rounding makes illegal costs this many clearances more, which is more than any graze.
const ILLEGAL_COST: f64 = 1e9;

/// How hard a leg is mended.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// The path may turn only at three points out from each corner, and must keep the whole margin. That is nearly
    /// always enough on ground of one cost.
    Plain,
    /// The path may turn all round each pivot, and keeps as much of the margin as it can.
    Thorough,
}

impl Ground<'_> {
    /// Mends the legs that lack the margin, or have strayed onto costlier ground. The first leg only holds the start, and
    /// `exact` holds the legs as they were before their turns were moved. The start, the end and the ends of links stay
    /// where they are.
    pub fn keep_margin(
        &self,
        legs: &mut Vec<Leg>,
        exact: &[Leg],
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let mut index = 1;
        while index < legs.len() {
            let is_turn = |index: usize| {
                index > 0
                    && legs[index].link.is_none()
                    && legs.get(index + 1).is_some_and(|next| next.link.is_none())
            };
            if self.is_sound(legs[index - 1].to.location, legs[index], is_turn(index), watchdog)? {
                index += 1;
                continue;
            }
            // The turns at both ends of the leg may move, so the legs beside it are replaced too.
            let first = index - 1 - usize::from(is_turn(index - 1));
            let last = index + usize::from(is_turn(index));
            let points: Vec<Location> = [first, last]
                .into_iter()
                .chain(first + 1..last)
                .map(|index| legs[index].to.location)
                .collect();
            let own = points[2..].iter().filter_map(|turn| {
                exact.iter().map(|leg| leg.to.location).min_by_key(|own| own.at.distance(turn.at).to_bits())
            });
            let mut pivots: Vec<Location> = Vec::new();
            for pivot in own.chain(self.pivots_near(&legs[first..=last], watchdog)?) {
                pivots.extend(pivots.iter().all(|other| other.at != pivot.at).then_some(pivot));
            }
            let turns = self.turns_round(&pivots, &points, watchdog)?;
            debug_assert!(turns.is_some(), "the legs that are replaced are legal");
            let turns = turns.unwrap_or_else(|| points[2..last - first + 1].to_vec());
            // The last leg gets what is left of the cost, so that it is found unsound if the new legs cost too much in all.
            let mut end = Leg { cost: legs[first + 1..=last].iter().map(|leg| leg.cost).sum(), ..legs[last] };
            let mut mended = Vec::new();
            for (&from, &turn) in points[..1].iter().chain(&turns).zip(&turns) {
                let cost = self.segment_cost(from, turn.at, watchdog)?.map_or(0.0, |(_, cost)| cost);
                mended.push(Leg { to: self.place_at(turn), link: None, cost });
                end.cost -= cost;
            }
            // If the leg after this one was replaced, its end has not been checked yet.
            let is_next_unseen = last > index;
            legs.splice(first + 1..=last, mended.into_iter().chain([end]));
            index = first + turns.len() + 2 - usize::from(is_next_unseen);
        }
        Ok(())
    }

    /// Returns the turns of a safe path from the first of `given` to the second, which may turn at the others and round the
    /// pivots. Returns `None` if no path is legal.
    fn turns_round(
        &self,
        pivots: &[Location],
        given: &[Location],
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec<Location>>, Interrupted> {
        let corners: Vec<_> = pivots.iter().filter_map(|&pivot| self.boxes.corner_at(pivot)).collect();
        let mut attempt = |effort: Effort, most: usize| {
            let mut points = given.to_vec();
            for &pivot in pivots.iter().take(most) {
                self.push_points_round(pivot, effort, &mut points, watchdog)?;
            }
            self.safest_turns(&points, &corners, effort, watchdog)
        };
        if self.mesh.is_uniform
            && let Some(turns) = attempt(Effort::Plain, MOST_PIVOTS)?
        {
            return Ok(Some(turns));
        }
        attempt(Effort::Thorough, MOST_THOROUGH_PIVOTS)
    }

    /// Whether a leg has the margin, and still costs about what the search found. `is_turn` says that it ends at a turn.
    fn is_sound(
        &self,
        from: Location,
        leg: Leg,
        is_turn: bool,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let (lattice, to) = (&self.mesh.lattice, leg.to.location);
        if leg.link.is_some() {
            return Ok(true);
        }
        let has_margin = self.room(from, to, is_turn, watchdog)? == Some(lattice.margin);
        if !has_margin || self.mesh.is_uniform {
            return Ok(has_margin);
        }
        let leeway = COST_LEEWAY + 4.0 * WIDEST_TURN * lattice.clearance / from.at.distance(to.at).max(1.0);
        Ok(self
            .segment_cost(from, to.at, watchdog)?
            .is_some_and(|(_, cost)| cost <= leg.cost * (1.0 + leeway)))
    }

    /// Returns the corners that lie within two clearances of the legs after the first. With several costs it also returns
    /// the vertices of borders, since a leg that runs along one must stay on its cheaper side.
    fn pivots_near(&self, legs: &[Leg], watchdog: &mut Watchdog) -> Result<Vec<Location>, Interrupted> {
        let (boxes, range) = (self.boxes, 2.0 * self.mesh.lattice.clearance);
        let mut pivots: Vec<(f64, Location)> = Vec::new();
        for pair in legs.windows(2) {
            let (from, to) = (pair[0].to.location, pair[1].to.location.at);
            for side in boxes.sides_near(from, to, range, watchdog)? {
                let &Side { start: at, polygon, corner, .. } = boxes.side(side);
                let is_border = boxes
                    .beyond(side)
                    .is_some_and(|beyond| self.rule(beyond).factor != self.rule(polygon).factor);
                let distance = distance_to(at, [from.at, to]);
                if (corner != NONE || is_border)
                    && distance <= range
                    && pivots.iter().all(|(_, other)| other.at != at)
                {
                    pivots.push((distance, Location { at, polygon }));
                }
            }
        }
        pivots.shared_sort_by_float(|item| item.0);
        Ok(pivots.into_iter().take(MOST_PIVOTS).map(|(_, pivot)| pivot).collect())
    }

    /// Returns the least distance from a leg to a corner that it passes, and with `is_turn` from its end to any wall. It is
    /// at most the margin, in lattice units. Returns `None` if the leg is not legal.
    fn room(
        &self,
        from: Location,
        to: Location,
        is_turn: bool,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        match self.boxes.room_along(from, to, self.mesh.lattice.margin, watchdog)? {
            Some(room) if is_turn => self.boxes.room_at(to, room, watchdog).map(Some),
            room => Ok(room),
        }
    }

    /// Appends points round a pivot at which a path might turn. Each is a clearance from it, or half way to a wall that is
    /// near. They depend on the pivot alone, so a route that is asked for again from one of them goes on as before.
    fn push_points_round(
        &self,
        pivot: Location,
        effort: Effort,
        points: &mut Vec<Location>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (boxes, lattice) = (self.boxes, &self.mesh.lattice);
        let away = boxes.away_from_corner(pivot).unwrap_or(Vec2::new(1.0, 0.0));
        let is_thorough = effort == Effort::Thorough;
        let ring = (0..8).filter(|eighths| is_thorough || matches!(eighths, 0 | 1 | 7));
        let ring = ring.map(|eighths| (away.turned(f64::from(eighths) * FRAC_PI_4), 1.0));
        // Cheap ground may reach the pivot as a wedge that is too thin to hold a point of the ring.
        let wedges = boxes.bisectors_at(pivot).filter(|_| !self.mesh.is_uniform);
        let far = wedges.chain(is_thorough.then_some(away));
        let far = far.flat_map(|direction| FAR_TURNS.map(|clearances| (direction, clearances)));
        for (direction, clearances) in ring.chain(far) {
            let distance = clearances * lattice.clearance;
            let along = |distance: f64| {
                Lattice::clamped_toward(pivot.at, pivot.at.as_vec2().along(direction, distance))
            };
            let free = match boxes.raycast(pivot, along(2.0 * distance), watchdog, |_, _| {})? {
                Raycast::Arrived(_) => 1.0,
                Raycast::Blocked { fraction, .. } => fraction,
            };
            let point = boxes.raycast_to(pivot, lattice.as_f32(along(free * distance)), watchdog)?;
            points
                .extend(point.filter(|point| free > 0.0 && points.iter().all(|other| other.at != point.at)));
        }
        Ok(())
    }

    /// Returns the turns of the best path from the first of `points` to the second, by way of any others, or `None` if no
    /// path is legal. The near `corners`, with the far ends of their walls, rule out most legs without a raycast.
    fn safest_turns(
        &self,
        points: &[Location],
        corners: &[[LatticePoint; 3]],
        effort: Effort,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec<Location>>, Interrupted> {
        let turn_cost = TURN_COST * self.mesh.lattice.clearance;
        let is_open = |from: usize, to: usize| {
            let (a, b) = (points[from].at, points[to].at);
            let band = (self.mesh.lattice.margin * a.distance(b)) as i64;
            corners.iter().all(|&[before, at, after]| {
                let sides = [a.side_of_line(b, before), a.side_of_line(b, at), a.side_of_line(b, after)];
                let grazes = effort == Effort::Plain && sides[1].abs() < band && passes([a, b], at);
                let is_blocked = |end, side: i64| (side ^ sides[1]) < 0 && crosses([a, b], [at, end]);
                !(grazes || is_blocked(before, sides[0]) || is_blocked(after, sides[2]))
            })
        };
        // A point that cannot see the end is at least two legs from it.
        let legs_left = |point: usize| {
            if point == 1 {
                0.0
            } else if is_open(point, 1) {
                1.0
            } else {
                2.0
            }
        };
        let heuristic: Vec<f64> = (0..points.len())
            .map(|point| points[point].at.distance(points[1].at) + legs_left(point) * turn_cost)
            .collect();
        // A settled point has its cost and its parent. An edge is first queued at its length, and is only tested when it
        // comes up. It is then queued again with its true cost. The costs are the bits of positive doubles.
        let mut settled: Vec<Option<(f64, usize)>> = vec![None; points.len()];
        let mut least_offered = vec![f64::INFINITY; points.len()];
        let mut queue = BinaryHeap::from([Reverse((0, 0, 0, Some(0)))]);
        while let Some(Reverse((_, point, parent, cost))) = queue.pop() {
            if settled[point].is_some() {
                continue;
            }
            let Some(cost) = cost.map(f64::from_bits) else {
                let before = settled[parent].map_or(0.0, |(cost, _)| cost);
                if is_open(parent, point)
                    && let Some(cost) =
                        self.leg_cost(points[parent], points[point], point != 1, effort, watchdog)?
                {
                    let cost = before + turn_cost + cost;
                    queue.push(Reverse((
                        (cost + heuristic[point]).to_bits(),
                        point,
                        parent,
                        Some(cost.to_bits()),
                    )));
                }
                continue;
            };
            settled[point] = Some((cost, parent));
            if point == 1 {
                break;
            }
            watchdog.spend((16 + corners.len()) * points.len())?;
            for next in (1..points.len()).filter(|&next| settled[next].is_none()) {
                let least = cost + turn_cost + points[point].at.distance(points[next].at) + heuristic[next];
                // An edge that is no better than one already queued will seldom come up, and is not worth a test now.
                if least >= least_offered[next] || is_open(point, next) {
                    least_offered[next] = least_offered[next].min(least);
                    queue.push(Reverse((least.to_bits(), next, point, None)));
                }
            }
        }
        let parent = |point: usize| settled[point].map(|(_, parent)| parent);
        let backward = std::iter::successors(parent(1), |&point| parent(point));
        let mut turns: Vec<Location> =
            backward.take_while(|&point| point != 0).map(|point| points[point]).collect();
        turns.reverse();
        Ok(settled[1].map(|_| turns))
    }

    /// Returns the cost of a leg in a search's units, with what it is charged for lacking the margin. Returns `None` if it
    /// is not legal, or has too little room for the effort.
    fn leg_cost(
        &self,
        from: Location,
        to: Location,
        is_turn: bool,
        effort: Effort,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        let lattice = &self.mesh.lattice;
        let room = self.room(from, to, is_turn, watchdog)?;
        let Some(room) = room.filter(|&room| effort == Effort::Thorough || room == lattice.margin) else {
            return Ok(None);
        };
        let mut charge = GRAZE_COST * ((lattice.margin / room).min(100.0).powi(2) - 1.0);
        if room < lattice.margin && !self.is_legal_as_f32(from.at, to.at, watchdog)? {
            charge += ILLEGAL_COST;
        }
        if self.mesh.is_uniform {
            return Ok(Some(from.at.distance(to.at) + charge * lattice.clearance));
        }
        let cost = self.segment_cost(from, to.at, watchdog)?;
        Ok(cost.map(|(_, cost)| cost * lattice.scale / self.mesh.least_factor + charge * lattice.clearance))
    }
}
