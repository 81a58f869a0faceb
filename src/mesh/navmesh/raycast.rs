//! Follows a straight line from box to box, exactly.

use super::Boxes;
use super::lattice::LatticePoint;
use super::locate::Location;
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

/// How a raycast ended.
pub enum Raycast {
    Arrived(Location),
    /// A wall ends the ray after `fraction` of its length. `normal` is a unit vector away from that wall.
    Blocked {
        fraction: f64,
        normal: Vec2,
    },
}

impl Boxes {
    /// Follows the segment from `from` to `to` until it ends or meets a wall. `visit` is given each box in
    /// turn, and the fraction of the segment at which the ray leaves it.
    pub fn raycast(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(u32, f64),
    ) -> Result<Raycast, Interrupted> {
        let start = from.at;
        let ray = to - from.at;
        let mut polygon = from.polygon;
        loop {
            watchdog.spend(4 * self.polygon(polygon).sides().len())?;
            let exit = self.edges(polygon).find(|&(_, [right, left])| {
                ray.cross(right - start) <= 0
                    && ray.cross(left - start) >= 0
                    && right.side_of_line(left, to) < 0
            });
            let Some((side, [right, left])) = exit else {
                visit(polygon, 1.0);
                return Ok(Raycast::Arrived(Location { at: to, polygon }));
            };
            let (inside, outside) =
                (right.side_of_line(left, start) as f64, right.side_of_line(left, to) as f64);
            let fraction = inside / (inside - outside);
            visit(polygon, fraction);
            let corner = [(side, right), (self.next(side), left)]
                .into_iter()
                .find(|&(_, end)| ray.cross(end - start) == 0);
            let beyond = match corner {
                None => self.beyond(side),
                Some((leaving, at)) => {
                    let leads_on = |&side: &u32| {
                        let (after, before) =
                            (self.edge(side)[1] - at, self.side(self.previous(side)).start - at);
                        after.cross(ray) >= 0 && ray.cross(before) >= 0
                    };
                    self.fan(leaving).find(leads_on).map(|side| self.side(side).polygon)
                }
            };
            let Some(beyond) = beyond else {
                let walls = corner.and_then(|(leaving, _)| self.walls_at(leaving)).unwrap_or((side, side));
                let normals = [self.normal(walls.0), self.normal(walls.1)];
                let ray = ray.as_vec2();
                // Of two walls at a corner, the one that the line runs into less squarely lets a slide go on.
                let rank =
                    |normal: Vec2| if normal.dot(ray) < 0.0 { -normal.dot(ray) } else { f64::INFINITY };
                let normal = normals[usize::from(rank(normals[1]) < rank(normals[0]))];
                return Ok(Raycast::Blocked { fraction, normal });
            };
            polygon = beyond;
        }
    }

    /// Returns the location at which a raycast arrives, or `None` if a wall is in its way.
    pub fn raycast_to(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Location>, Interrupted> {
        Ok(match self.raycast(from, to, watchdog, |_, _| {})? {
            Raycast::Arrived(location) => Some(location),
            Raycast::Blocked { .. } => None,
        })
    }

    /// Whether a straight walk from `from` arrives at `to`, on the same side of any walls that touch there.
    pub fn has_line_of_sight(
        &self,
        from: Location,
        to: Location,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        Ok(self.raycast_to(from, to.at, watchdog)?.is_some_and(|end| self.is_same(end, to)))
    }

    /// Whether two locations are at one point, with no wall between them.
    pub fn is_same(&self, a: Location, b: Location) -> bool {
        a.at == b.at && (a.polygon == b.polygon || self.polygons_at(b).contains(&a.polygon))
    }

    /// Returns the unit vector that points from a side into its box.
    pub fn normal(&self, side: u32) -> Vec2 {
        let [a, b] = self.edge(side);
        (b - a).as_vec2().unit().expect("the ends of a side differ").leftward()
    }
}
