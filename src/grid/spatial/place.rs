//! Joins points to the nodes that a search can use, and keeps them legal when a game rounds them.

use super::line_of_sight::{CORNER_MARGIN, in_sight};
use crate::backend::STAND_OFF;
use crate::geom::{Cell, EDGE_TOLERANCE, Vec2, Vec3};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;

/// A point that rounding would make illegal is moved this far, in cells. That is several times what rounding
/// can undo, and within what `CheckPath` allows at the end of a link.
const NUDGE: f64 = STAND_OFF / 2.0;

impl Ground<'_> {
    #[inline]
    pub fn place_at(&self, spot: Spot) -> Place {
        Place { point: self.frame.in_world(spot.position()), spot }
    }

    /// Returns a world point as a place, or `None` if no route can start or end at it.
    #[inline]
    pub fn place(&self, point: Vec2) -> Option<Place> {
        let own = self.frame.cell_at(point)?;
        if self.clearance.radius == 0.0 {
            return self.open.is_open(own).then_some(Place { point, spot: Spot::centre_of(own) });
        }
        // No point of a cell is nearer to a wall than the centres of all its neighbours are.
        if self.open.surrounds(own) {
            return Some(Place { point, spot: Spot::centre_of(own) });
        }
        self.nearby_node(point, own).map(|spot| Place { point, spot })
    }

    /// Returns the node that a world point can walk straight to: its own cell's centre, or else the nearest
    /// such neighbour's, or else the nearest node of a narrow place. Failing those, it returns a centre that
    /// one turn leads to. With a radius, a legal point may be unable to use any.
    fn nearby_node(&self, point: Vec2, own: Cell) -> Option<Spot> {
        let at = self.frame.in_cells(point);
        let is_in_reach = |spot: Spot| self.can_walk(point, self.place_at(spot).point);
        let can_use = |spot: &Spot| self.open.is_open(spot.cell()) && is_in_reach(*spot);
        let own = Spot::centre_of(own);
        if can_use(&own) {
            return Some(own);
        }
        if !self.is_legal(point) {
            return None;
        }
        let by_distance =
            |a: &Spot, b: &Spot| at.distance(a.position()).total_cmp(&at.distance(b.position()));
        let centre = own.around(2).filter(|spot| spot.is_centre()).filter(can_use).min_by(by_distance);
        if centre.is_some() || !self.may_be_narrow() {
            return centre;
        }
        let lattice = self.lattice();
        let nodes = own.around(3).filter(|&spot| !spot.is_centre() && lattice.is_node(spot));
        nodes.filter(|&spot| is_in_reach(spot)).min_by(by_distance).or_else(|| {
            let centres =
                own.around(2).filter(|spot| spot.as_centre().is_some_and(|cell| self.open.is_open(cell)));
            centres.filter(|&spot| self.turn_toward(Place { point, spot }).is_some()).min_by(by_distance)
        })
    }

    /// Returns the spot at which a walk from a place to its node must turn, or `None` if it can go straight or
    /// no turn helps. That happens in a nook whose mouth only just fits the character.
    pub fn turn_toward(&self, Place { point, spot: node }: Place) -> Option<Spot> {
        let is_in_reach = |spot: Spot| self.can_walk(point, self.place_at(spot).point);
        if !node.is_centre() || self.frame.cell_at(point) == Some(node.cell()) || is_in_reach(node) {
            return None;
        }
        node.around(1).find(|&spot| spot != node && self.lattice().is_legal(spot) && is_in_reach(spot))
    }

    /// Whether a short walk between two world points of the grid passes `CheckPath`, as it is and rounded.
    /// Unlike a safe segment, it may start or end as near to a wall as any point of the caller's.
    pub fn can_walk(&self, a: Vec2, b: Vec2) -> bool {
        let in_cells = |point: Vec2| self.frame.in_cells(point);
        let keeps = |a: Vec2, b: Vec2, slack| {
            self.clearance.is_kept(&self.enterable, in_cells(a), in_cells(b), slack)
        };
        let (own, callers) = (self.clearance.own_slack, self.clearance.callers_slack);
        // A point that is illegal once it is rounded cannot be helped.
        let held =
            |point: Vec2| Some(self.as_held(point)).filter(|&held| self.is_legal(held)).unwrap_or(point);
        in_sight(&self.enterable, in_cells(a), in_cells(b), CORNER_MARGIN + self.grid.f32_error)
            && (keeps(a, b, own) || (keeps(a, b, callers) && keeps(held(a), held(b), callers)))
    }

    /// Whether two world points are no farther apart than rounding can put them.
    #[inline]
    pub fn is_same_point(&self, a: Vec2, b: Vec2) -> bool {
        let (apart, most) = (a.to(b), (self.grid.f32_error + EDGE_TOLERANCE / 4.0) * self.frame.cell_size);
        apart.dot(apart) <= most * most
    }

    /// Returns a world point as 32-bit floats. Where it is too far from zero for those, it comes back as it is.
    pub fn as_held(&self, point: Vec2) -> Vec2 {
        Some(Vec3::from(point).as_f32().plan())
            .filter(|&held| self.is_same_point(point, held))
            .unwrap_or(point)
    }

    /// Returns a world point moved a little toward another.
    pub fn nudged_toward(&self, point: Vec2, toward: Vec2) -> Vec2 {
        point.along(point.to(toward), (NUDGE * self.frame.cell_size / point.distance(toward)).min(1.0))
    }

    /// Returns the place, moved a little toward its node if rounding could make it, or a walk from it, illegal.
    /// This is for points that footpath takes from a scene or derives from the caller's.
    pub fn steadied(&self, place: Place) -> Place {
        let held = self.as_held(place.point);
        // A wall may lie along the cell's edge further on, which matters only without a radius.
        let keeps_cell = || self.frame.cell_at(held) == self.frame.cell_at(place.point);
        if self.is_legal(held) && (self.clearance.radius > self.clearance.callers_slack || keeps_cell()) {
            return place;
        }
        Place { point: self.nudged_toward(place.point, self.place_at(place.spot).point), ..place }
    }
}
