//! Follows a straight line from box to box, exactly.

use super::Boxes;
use super::lattice::LatticePoint;
use super::locate::Location;
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

pub enum Raycast {
    Arrived(Location),
    /// The share of the way that is clear, and a unit vector away from the wall that ends it.
    Blocked(f64, Vec2),
}

impl Boxes {
    /// `visit` is given each box, and the share of the way at which the line leaves it.
    pub fn raycast(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(u32, f64),
    ) -> Result<Raycast, Interrupted> {
        let (start, ray, mut polygon) = (from.at, to - from.at, from.polygon);
        loop {
            let sides = self.polygon(polygon).sides();
            watchdog.spend(4 * sides.len())?;
            let exit = sides.map(|side| (side, self.edge(side))).find(|&(_, [right, left])| {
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
                let (normals, ray) = ([self.normal(walls.0), self.normal(walls.1)], ray.as_vec2());
                // Of two walls at a corner, the one that the line runs into less squarely lets a slide go on.
                let rank =
                    |normal: Vec2| if normal.dot(ray) < 0.0 { -normal.dot(ray) } else { f64::INFINITY };
                return Ok(Raycast::Blocked(
                    fraction,
                    normals[usize::from(rank(normals[1]) < rank(normals[0]))],
                ));
            };
            polygon = beyond;
        }
    }

    /// Where a walk ends, if nothing is in its way.
    pub fn raycast_to(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Location>, Interrupted> {
        Ok(match self.raycast(from, to, watchdog, |_, _| {})? {
            Raycast::Arrived(location) => Some(location),
            Raycast::Blocked(..) => None,
        })
    }

    pub fn has_line_of_sight(
        &self,
        from: Location,
        to: Location,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        Ok(self.raycast_to(from, to.at, watchdog)?.is_some_and(|end| self.is_same(end, to)))
    }

    pub fn is_same(&self, a: Location, b: Location) -> bool {
        a.at == b.at && (a.polygon == b.polygon || self.polygons_at(b).contains(&a.polygon))
    }

    /// The unit vector from a side into its box.
    pub fn normal(&self, side: u32) -> Vec2 {
        let [a, b] = self.edge(side);
        (b - a).as_vec2().unit().expect("the ends of a side differ").leftward()
    }
}
