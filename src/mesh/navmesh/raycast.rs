//! Follows a straight line from box to box, exactly.

use super::Boxes;
use super::lattice::Dot;
use super::locate::Spot;
use crate::geom::Vec2;
use crate::watchdog::{Interrupted, Watchdog};

pub enum Walked {
    Arrived(Spot),
    /// The share of the way that is clear, and a unit vector away from the wall that ends it.
    Blocked(f64, Vec2),
}

impl Boxes {
    /// `visit` is given each box, and the share of the way at which the line leaves it.
    pub fn walk(
        &self,
        from: Spot,
        to: Dot,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(u32, f64),
    ) -> Result<Walked, Interrupted> {
        let (start, way, mut polygon) = (from.dot, to - from.dot, from.polygon);
        loop {
            let sides = self.polygon(polygon).sides();
            watchdog.spend(4 * sides.len())?;
            let exit = sides.map(|side| (side, self.edge(side))).find(|&(_, [right, left])| {
                way.cross(right - start) <= 0 && way.cross(left - start) >= 0 && right.side(left, to) < 0
            });
            let Some((side, [right, left])) = exit else {
                visit(polygon, 1.0);
                return Ok(Walked::Arrived(Spot { dot: to, polygon }));
            };
            let (inside, outside) = (right.side(left, start) as f64, right.side(left, to) as f64);
            let share = inside / (inside - outside);
            visit(polygon, share);
            let corner = [(side, right), (self.next(side), left)]
                .into_iter()
                .find(|&(_, end)| way.cross(end - start) == 0);
            let beyond = match corner {
                None => self.beyond(side),
                Some((leaving, at)) => {
                    let leads_on = |&side: &u32| {
                        let (after, before) =
                            (self.edge(side)[1] - at, self.side(self.previous(side)).start - at);
                        after.cross(way) >= 0 && way.cross(before) >= 0
                    };
                    self.fan(leaving).find(leads_on).map(|side| self.side(side).polygon)
                }
            };
            let Some(beyond) = beyond else {
                let walls = corner.and_then(|(leaving, _)| self.walls_at(leaving)).unwrap_or((side, side));
                let (normals, way) = ([self.normal(walls.0), self.normal(walls.1)], way.float());
                // Of two walls at a corner, the one that the line runs into less squarely lets a slide go on.
                let rank =
                    |normal: Vec2| if normal.dot(way) < 0.0 { -normal.dot(way) } else { f64::INFINITY };
                return Ok(Walked::Blocked(share, normals[usize::from(rank(normals[1]) < rank(normals[0]))]));
            };
            polygon = beyond;
        }
    }

    /// Where a walk ends, if nothing is in its way.
    pub fn walk_to(&self, from: Spot, to: Dot, watchdog: &mut Watchdog) -> Result<Option<Spot>, Interrupted> {
        Ok(match self.walk(from, to, watchdog, |_, _| {})? {
            Walked::Arrived(spot) => Some(spot),
            Walked::Blocked(..) => None,
        })
    }

    pub fn sees(&self, from: Spot, to: Spot, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        Ok(self.walk_to(from, to.dot, watchdog)?.is_some_and(|end| self.is_same(end, to)))
    }

    pub fn is_same(&self, a: Spot, b: Spot) -> bool {
        a.dot == b.dot && (a.polygon == b.polygon || self.around(b).contains(&a.polygon))
    }

    /// The unit vector from a side into its box.
    pub fn normal(&self, side: u32) -> Vec2 {
        let [a, b] = self.edge(side);
        (b - a).float().unit().expect("the ends of a side differ").leftward()
    }
}
