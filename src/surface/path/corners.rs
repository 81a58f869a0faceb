//! Smooths a path that lists only corners, as the labels give it.
//!
//! Such a path is tight against the squares between centres, but the real walls are up to a cell farther off, so a few of its turns
//! are needless. Casting a ray past each turn, and following the ground under each leg, would be most of the work of the route. So
//! the compile notes what holds each turn in place, and the waypoints of the legs between corners.

use super::Vertex;
use super::height_profile::HeightProfile;
use super::smooth::Smoother;
use crate::backend::Movement;
use crate::geom::{Cell, CellBox, Vec2, Vec3};
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::{Ground, Place, Spot};
use crate::surface::heightfield::{FloorId, HEADINGS, NO_FLOOR};
use crate::surface::search::PathNode;
use crate::surface::search::visibility::SightLabels;
use crate::surface::tiles::Floors;
use crate::surface::tiles::tile::PAGE_FLOORS;
use crate::watchdog::{Interrupted, Watchdog};

/// No more legs are kept once they have this many bends, which take 6 MB.
const MOST_BENDS: usize = 1 << 18;

/// A path that turns twice within this many cells of its start may come back past it, as on a stair whose treads are narrower than a
/// cell. Only the usual smoothing looks past several turns at once, and a character that was sent round them would never get on.
const TIGHT_TURNS: i32 = 2;

#[derive(Debug, Default)]
pub struct CornerLegs {
    /// Each page has here its corners, each with its *pivot*: the point of a barrier that a turn there goes round.
    pivots: Csr<(FloorId, Vec2)>,
    /// Each page has here the ends of some legal legs whose lower-numbered floor is on it, that floor first.
    ends: Csr<[FloorId; 2]>,
    /// Each of those legs has here the world points between its ends.
    bends: Csr<Vec3>,
}

#[inline]
fn in_order([a, b]: [FloorId; 2]) -> [FloorId; 2] {
    [a.min(b), a.max(b)]
}

/// Returns the point of a barrier that is nearest to the middle of the square that a corner has no step across.
fn pivot_of(floors: &Floors, corner: FloorId) -> Option<Vec2> {
    let side = floors[corner].missing_diagonals().checked_ilog2()? as usize;
    let (dx, dy) = HEADINGS[side + 4];
    let middle = floors.cell(corner).centre().along(Vec2::new(dx.into(), dy.into()), 0.5);
    let beside = floors.step(corner, side);
    let square = [corner, beside, floors.step(corner, (side + 1) % 4), floors.next(beside, (side + 1) % 4)];
    let mut points = Vec::new();
    for (tile, own) in square.into_iter().filter(|&floor| floor != NO_FLOOR).map(|floor| floors.get(floor)) {
        points.extend(tile.barriers.near(own.list).map(|wall| middle.nearest_on(wall.ends[0], wall.ends[1])));
    }
    middle.nearest_of(points.into_iter())
}

impl CornerLegs {
    /// Notes the legs that the labels' paths take, and those that skip the needless turns among them.
    pub fn new(ground: &Ground, labels: &SightLabels, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let (floors, mut legs) = (&ground.floors, Self::default());
        let mut corners = floors.subgoals().peekable();
        for page in 0..floors.totals().page {
            let own = std::iter::from_fn(|| corners.next_if(|corner| corner / PAGE_FLOORS == page));
            legs.pivots.push(own.filter_map(|corner| Some((corner, pivot_of(floors, corner)?))));
        }
        let (mut by_page, smoother) = (vec![Vec::new(); legs.pivots.len()], Smoother::new(ground));
        for mut chain in labels.chains(floors) {
            let Some(from) = chain.next().map(|floor| Vertex::at(ground.centre(floor), Movement::Walk))
            else {
                continue;
            };
            let mut turn = from;
            for (number, floor) in chain.enumerate() {
                let to = smoother.after(&turn, Vertex::at(ground.centre(floor), Movement::Walk));
                let ends = in_order([from.spot.floor, floor]);
                let page = &mut by_page[(ends[0] / PAGE_FLOORS) as usize];
                if !page.contains(&ends) {
                    if number > 0
                        && (legs.is_held(ground, [&from, &turn, &to])
                            || smoother.shortcut(&from, &to, watchdog)?.is_none())
                    {
                        break;
                    }
                    page.push(ends);
                }
                turn = to;
            }
        }
        legs.trace(ground, by_page, watchdog).map(|()| legs)
    }

    fn trace(
        &mut self,
        ground: &Ground,
        by_page: Vec<Vec<[FloorId; 2]>>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (mut height_profile, mut bends) = (HeightProfile::default(), Vec::new());
        for page in by_page {
            let page = if self.bends.items().len() < MOST_BENDS { page } else { Vec::new() };
            for &[from, to] in &page {
                let (from, to) = (ground.place_at_centre(from), ground.place_at_centre(to));
                height_profile.trace(ground, from.spot, to.spot.at, watchdog)?;
                height_profile
                    .for_each_bend(ground, (from.point.z, to.point.z), false, |bend| bends.push(bend));
                self.bends.push(bends.drain(..));
            }
            self.ends.push(page);
        }
        self.bends.shrink_to_fit();
        Ok(())
    }

    /// Whether the middle one of three vertices is plainly needed, because the line between the others does not clear its pivot.
    #[inline]
    fn is_held(&self, ground: &Ground, [from, turn, to]: [&Vertex; 3]) -> bool {
        let (floor, from, turn, to) = (turn.spot.floor, from.spot.at, turn.spot.at, to.spot.at);
        self.pivots.get(floor / PAGE_FLOORS).iter().find(|(corner, _)| *corner == floor).is_some_and(
            |&(_, pivot)| {
                let (way, to_pivot) = (from.to(to), from.to(pivot));
                let aside = way.leftward().dot(to_pivot);
                let is_beside = (0.0..=way.dot(way)).contains(&way.dot(to_pivot));
                is_beside
                    && (aside * way.leftward().dot(from.to(turn)) > 0.0
                        || aside * aside < ground.clearance().legal.powi(2) * way.dot(way))
            },
        )
    }

    /// Returns the bends of the leg between two vertices, if it is known, from the end with the lower-numbered floor.
    #[inline]
    pub fn bends(&self, from: &Vertex, to: &Vertex) -> Option<&[Vec3]> {
        if from.given.is_some() || to.given.is_some() {
            return None;
        }
        let ends = in_order([from.spot.floor, to.spot.floor]);
        let index = self.ends.get(ends[0] / PAGE_FLOORS).iter().position(|&leg| leg == ends)?;
        Some(self.bends.get(self.ends.starts()[(ends[0] / PAGE_FLOORS) as usize] + index as u32))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.pivots.size_in_bytes() + self.ends.size_in_bytes() + self.bends.size_in_bytes()
    }
}

impl Ground<'_> {
    /// Fills `vertices` with the smoothed route along a path of corners. Returns false if the path takes a link or has
    /// [`TIGHT_TURNS`], or if an end does not see the corner that its centre does. The usual smoothing must then do the work.
    #[inline]
    pub(super) fn smooth_corners(
        &self,
        (start, end): (Place, Place),
        path: &[PathNode],
        vertices: &mut Vec<Vertex>,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let ([_, corners @ .., _], Some((labels, legs))) = (path, &self.surface.labels) else {
            return Ok(false);
        };
        let is_by_start = |node: &PathNode| {
            CellBox::of(Cell::holding(start.spot.at))
                .grown(TIGHT_TURNS)
                .contains(self.floors.cell(node.floor))
        };
        if path.iter().any(|node| node.link.is_some()) || corners.get(1).is_some_and(is_by_start) {
            return Ok(false);
        }
        let smoother = Smoother::new(self);
        vertices.clear();
        vertices.push(Vertex::of(start, Movement::Walk));
        // A leg to an end is in doubt until a ray has been cast along it.
        let (mut first_in_doubt, mut last_in_doubt) = (true, true);
        for index in 0..=corners.len() {
            let next = corners.get(index).map_or_else(
                || Vertex::of(end, Movement::Walk),
                |node| {
                    Vertex::at(
                        Spot { floor: node.floor, at: self.floors.cell(node.floor).centre() },
                        Movement::Walk,
                    )
                },
            );
            let next = smoother.after(&vertices[vertices.len() - 1], next);
            while let [.., from, turn] = &vertices[..]
                && !legs.is_held(self, [from, turn, &next])
                && ((smoother.may_see(from, &next) && legs.bends(from, &next).is_some())
                    || smoother.shortcut(from, &next, watchdog)?.is_some())
            {
                (first_in_doubt, last_in_doubt) =
                    (first_in_doubt && from.given.is_none(), next.given.is_none());
                vertices.pop();
            }
            vertices.push(next);
        }
        let is_plainly_clear = |place: Place, corner: &Vertex| {
            self.is_at_centre(place)
                || (corner.given.is_none()
                    && place.centre == place.spot.floor
                    && labels.is_seen_from(&self.floors, Cell::holding(corner.spot.at), place.spot))
        };
        let [first, last] = [&vertices[..2], &vertices[vertices.len() - 2..]];
        let casts_first = first_in_doubt && !is_plainly_clear(start, &first[1]);
        let casts_last =
            last_in_doubt && !is_plainly_clear(end, &last[0]) && !(casts_first && vertices.len() == 2);
        Ok((!casts_first || smoother.shortcut(&first[0], &first[1], watchdog)?.is_some())
            && (!casts_last || smoother.shortcut(&last[0], &last[1], watchdog)?.is_some()))
    }
}
