//! Measures how near a point or a legal segment comes to the walls. Everything here is in lattice units.

use std::collections::BTreeSet;

use super::lattice::LatticePoint;
use super::locate::Location;
use super::raycast::Raycast;
use super::{Boxes, Edge, NONE};
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

/// Returns the distance from a point to a segment.
pub fn distance_to(point: LatticePoint, [a, b]: Edge) -> f64 {
    point.as_vec2().distance(point.as_vec2().nearest_on(a.as_vec2(), b.as_vec2()))
}

/// Whether a point is beside a segment, and neither behind its start nor beyond its end.
#[inline]
pub fn passes([a, b]: Edge, point: LatticePoint) -> bool {
    (point - a).dot(b - a) > 0 && (point - b).dot(a - b) > 0
}

/// Whether two segments cross at a point that is an end of neither.
#[inline]
pub fn crosses(first: Edge, second: Edge) -> bool {
    let straddles =
        |[a, b]: Edge, [c, d]: Edge| a.side_of_line(b, c).signum() * a.side_of_line(b, d).signum() < 0;
    straddles(first, second) && straddles(second, first)
}

/// Whether two segments come within `range` of each other.
#[inline(always)]
pub fn are_within(first: Edge, second: Edge, range: f64) -> bool {
    let ([a, b], [c, d]) = (first, second);
    if a == b {
        return distance_to(a, second) <= range;
    }
    // Most segments lie wholly to one side of a band along the first.
    let (band, sides) = ((range * a.distance(b)) as i64, (a.side_of_line(b, c), a.side_of_line(b, d)));
    if sides.0.min(sides.1) > band || sides.0.max(sides.1) < -band {
        return false;
    }
    crosses(first, second)
        || [(c, first), (d, first), (a, second), (b, second)]
            .into_iter()
            .any(|(end, edge)| distance_to(end, edge) <= range)
}

impl Boxes {
    /// Lists the sides that are within `range` of the segment from `from` to `to`, by a flood fill through the portals that
    /// are. So it lists none that lie beyond another wall.
    pub fn sides_near(
        &self,
        from: Location,
        to: LatticePoint,
        range: f64,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<u32>, Interrupted> {
        let (mut near, mut seen, mut waiting) =
            (Vec::new(), BTreeSet::from([from.polygon]), vec![from.polygon]);
        while let Some(polygon) = waiting.pop() {
            watchdog.spend(32 * self.polygon(polygon).sides().len())?;
            for (side, _) in self.edges(polygon).filter(|&(_, edge)| are_within([from.at, to], edge, range)) {
                waiting.extend(self.beyond(side).filter(|&beyond| seen.insert(beyond)));
                near.push(side);
            }
        }
        Ok(near)
    }

    /// Returns the distance from a location to the nearest wall, or `range` if that is less.
    pub fn room_at(
        &self,
        location: Location,
        range: f64,
        watchdog: &mut Watchdog,
    ) -> Result<f64, Interrupted> {
        let is_far = |(_, [a, b]): (u32, Edge)| {
            (a.side_of_line(b, location.at) as f64).powi(2) > range * range * (b - a).dot(b - a) as f64
        };
        if self.edges(location.polygon).all(is_far) {
            return Ok(range);
        }
        let sides = self.sides_near(location, location.at, range, watchdog)?;
        let walls = sides.into_iter().filter(|&side| self.twin(side).is_none());
        Ok(walls.map(|wall| distance_to(location.at, self.edge(wall))).fold(range, f64::min))
    }

    /// Returns the distance from a straight walk to the nearest corner that it passes, or `range` if that is less. Returns
    /// `None` if the walk is not legal. A corner that is behind the start or beyond the end is not passed.
    pub fn room_along(
        &self,
        from: Location,
        to: Location,
        range: f64,
        watchdog: &mut Watchdog,
    ) -> Result<Option<f64>, Interrupted> {
        // A corner can be near only if some box on the way has a vertex near the line, which is quick to rule out.
        let band = (range * from.at.distance(to.at)) as i64;
        let mut may_graze = false;
        let raycast = self.raycast(from, to.at, watchdog, |polygon, _| {
            let is_near = |side: u32| from.at.side_of_line(to.at, self.side(side).start).abs() <= band;
            may_graze |= self.polygon(polygon).sides().any(is_near);
        })?;
        if !matches!(raycast, Raycast::Arrived(end) if self.is_same(end, to)) {
            return Ok(None);
        }
        let sides = if may_graze { self.sides_near(from, to.at, range, watchdog)? } else { Vec::new() };
        let corners = sides
            .iter()
            .map(|&side| self.side(side))
            .filter(|side| side.corner != NONE)
            .map(|side| side.start);
        let passed = corners.filter(|&at| passes([from.at, to.at], at));
        Ok(Some(passed.map(|at| distance_to(at, [from.at, to.at])).fold(range, f64::min)))
    }

    /// Returns the unit vector that points straight away from the walls at a location, or `None` if it is not a corner.
    pub fn away_from_corner(&self, location: Location) -> Option<Vec2> {
        let (leaving, arriving) = self.walls_at(self.side_from(location)?)?;
        self.normal(leaving).along(self.normal(arriving), 1.0).unit()
    }

    /// Returns a corner between the far ends of its two walls, or `None` if the location is not a corner.
    pub fn corner_at(&self, location: Location) -> Option<[LatticePoint; 3]> {
        let side = self.side_from(location).filter(|&side| self.side(side).corner != NONE)?;
        let (leaving, arriving) = self.walls_at(side)?;
        Some([self.side(arriving).start, location.at, self.edge(leaving)[1]])
    }

    /// Lists a unit vector into the middle of each box that has a vertex at a location.
    pub fn bisectors_at(&self, location: Location) -> impl Iterator<Item = Vec2> {
        let fan = self.side_from(location).into_iter().flat_map(|side| self.fan(side));
        fan.filter_map(|side| self.normal(side).along(self.normal(self.previous(side)), 1.0).unit())
    }

    /// Returns the side of a location's box that starts there, or `None` if it is not at a vertex.
    fn side_from(&self, location: Location) -> Option<u32> {
        self.polygon(location.polygon).sides().find(|&side| self.side(side).start == location.at)
    }
}
