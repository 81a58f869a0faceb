//! Moves a character in a straight line until something is in the way.

use super::raycast::CollisionFilter;
use crate::backend::{LONGEST_RETREAT, STAND_OFF, Sweep};
use crate::geom::{Vec2, Vec3};
use crate::surface::geometry::barrier::{Hit, Ray};
use crate::surface::geometry::clearance::Clearance;
use crate::surface::ground::{Ground, Spot};
use crate::surface::tiles::traverse::Stride;

impl Ground<'_> {
    /// Moves from a legal spot, which is at `start` in the world, straight toward a world position. It adds to `work` in a
    /// watchdog's units.
    pub fn sweep_from(&self, from: Spot, start: Vec3, target: Vec2, work: &mut usize) -> Sweep<Vec3> {
        let ray = Ray::new(from.at, self.floors.frame.in_cells(target));
        let blocked = match self.raycast(from.floor, &ray, CollisionFilter::Legal, |_| *work += 6) {
            Ok(floor) => {
                let end = Spot { floor, at: ray.end };
                let stop = Vec3::above(target, self.floors.height_at(floor, ray.end));
                if self.is_safe(end) || (self.allows(end) && self.locate(stop.as_f32()).is_some()) {
                    return Sweep { stop, normal: None };
                }
                Hit {
                    distance: ray.length,
                    normal: self.grazed(end, ray.direction).unwrap_or(-ray.direction),
                }
            }
            Err(hit) => hit,
        };
        let hit = self.first_contact(from, &ray).unwrap_or(blocked);
        let Clearance { radius, safe, .. } = *self.clearance();
        let stand_off = STAND_OFF + radius - safe;
        let distance = hit.distance - (stand_off / hit.normal.dot(ray.direction).abs()).min(LONGEST_RETREAT);
        let mut stop = if distance > 0.0 { self.safe_end(from, ray.at(distance)) } else { None };
        // A start that is only just legal steps out, or a slide from there could be rounded into the wall.
        if stop.is_none() && !self.is_safe(from) {
            stop = self.safe_end(from, from.at.along(hit.normal, STAND_OFF));
        }
        Sweep { stop: stop.map_or(start, |stop| self.in_world(stop)), normal: Some(hit.normal) }
    }

    /// Returns the normal of the wall beside a spot that is only just legal, for a move along a unit vector. That move need not
    /// point into the wall at all, so it has no contact of its own.
    fn grazed(&self, spot: Spot, direction: Vec2) -> Option<Vec2> {
        let probe = |side: Vec2| self.first_contact(spot, &Ray::new(spot.at, spot.at.along(side, STAND_OFF)));
        probe(direction.leftward()).or_else(|| probe(-direction.leftward())).map(|hit| hit.normal)
    }

    /// Returns where a ray first comes within the safe clearance of a barrier or an obstacle, or leaves the floors.
    fn first_contact(&self, from: Spot, ray: &Ray) -> Option<Hit> {
        let (mut first, stride_bits) = (None, |floor, page: &_, _: &_| self.stride_bits(floor, page));
        let ended = self.floors.traverse(
            from.floor,
            ray,
            stride_bits,
            |Stride { floor, tile, record, enter, leave }| {
                let of_obstacles = self.obstacles.as_ref().and_then(|obstacles| obstacles.hit(floor, ray));
                let hits = tile
                    .barriers
                    .near(record.list)
                    .map(|barrier| ray.hit_segment(barrier.ends, self.clearance().safe));
                // What is listed on this floor says nothing of the floors before it.
                let here = hits
                    .fold(of_obstacles, Hit::earlier)
                    .map(|hit| Hit { distance: hit.distance.max(enter), ..hit });
                first = Hit::earlier(first, here);
                first.filter(|hit| hit.distance <= leave).map_or(Ok(()), Err)
            },
        );
        ended.err()
    }

    /// Returns the end of a straight walk, if the walk is legal and its end is safe.
    fn safe_end(&self, from: Spot, at: Vec2) -> Option<Spot> {
        let floor = self.floor_at_end(from.floor, &Ray::new(from.at, at), CollisionFilter::Legal)?;
        Some(Spot { floor, at }).filter(|&end| self.is_safe(end))
    }
}
