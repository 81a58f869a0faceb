//! Fits a path of nodes to the points at its ends.
//!
//! A search starts from a node near the start, which may lie behind it. Going back there would trap a
//! character that asks for a new route on every tick, so the nodes that it has passed are left out. The nodes
//! beyond an end are left out in the same way.

use super::legs::{Leg, LegKind};
use crate::backend::STAND_OFF;
use crate::geom::{Cell, EDGE_TOLERANCE, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;

/// A point is joined to a node up to this many cells away, so it can have passed only nodes that are as near.
const FARTHEST_NODE: f64 = 2.2;

/// A stretch is a part of a path that is all on foot. Its legs lead from the node of one place to the node of
/// the other.
pub struct Stretch<'a> {
    pub from: Place,
    pub legs: &'a mut [Leg],
    pub to: Place,
}

impl Stretch<'_> {
    /// Moves the node at each end along the path, to the step that is nearest to that end's point. With a
    /// radius, the node that a point is joined to may be several half steps from there.
    pub fn join_nearest_steps(&mut self, ground: &Ground) {
        let backward = self.legs.iter().rev().map(|leg| leg.reversed());
        if let Some(spot) = start_of_nearest_step(ground, self.to, backward, self.from.point) {
            self.end_at(spot);
        }
        if let Some(spot) = start_of_nearest_step(ground, self.from, self.legs.iter().copied(), self.to.point)
        {
            self.start_at(spot);
        }
    }

    /// Leaves out the first node if the start is past it. Returns whether it did.
    pub fn skip_first_node(&mut self, ground: &Ground) -> bool {
        let next = self.legs.first().and_then(|&leg| node_ahead(ground, self.from, leg));
        next.map(|spot| self.start_at(spot)).is_some()
    }

    /// Leaves out the last node if the end comes before it. Returns whether it did.
    pub fn skip_last_node(&mut self, ground: &Ground) -> bool {
        let before = self.legs.last().and_then(|leg| node_ahead(ground, self.to, leg.reversed()));
        before.map(|spot| self.end_at(spot)).is_some()
    }

    /// Drops the steps before a node of the path.
    fn start_at(&mut self, spot: Spot) {
        let index = self.legs.iter().position(|leg| leg.spots().any(|other| other == spot));
        let Some(index) = index else { return };
        self.legs[index].from = spot;
        let kept = index + usize::from(self.legs[index].to == spot);
        self.legs = &mut std::mem::take(&mut self.legs)[kept..];
        self.from.spot = spot;
    }

    /// Drops the steps after a node of the path.
    fn end_at(&mut self, spot: Spot) {
        let index = self.legs.iter().rposition(|leg| leg.reversed().spots().any(|other| other == spot));
        let Some(index) = index else { return };
        self.legs[index].to = spot;
        let kept = index + usize::from(self.legs[index].from != spot);
        self.legs = &mut std::mem::take(&mut self.legs)[..kept];
        self.to.spot = spot;
    }
}

/// Returns the node from which the step nearest to a place starts, among the first few of `legs` and the last
/// walk to `far_end`. Returns `None` if that is the place's own node.
fn start_of_nearest_step(
    ground: &Ground,
    place: Place,
    legs: impl Iterator<Item = Leg>,
    far_end: Vec2,
) -> Option<Spot> {
    let at = ground.frame.in_cells(place.point);
    let mut nodes = std::iter::once(place.spot).chain(legs.flat_map(Leg::spots)).peekable();
    let (mut nearest, mut least) = (None, f64::INFINITY);
    while let Some(spot) = nodes.next().filter(|spot| at.distance(spot.position()) <= FARTHEST_NODE) {
        let next = nodes.peek().map_or(ground.frame.in_cells(far_end), |next| next.position());
        let distance = at.distance(at.nearest_on(spot.position(), next));
        if distance < least - EDGE_TOLERANCE
            && (spot == place.spot || ground.can_walk(place.point, ground.place_at(spot).point))
        {
            (nearest, least) = (Some(spot), distance);
        }
    }
    nearest.filter(|&spot| spot != place.spot)
}

/// Returns the second node of a walk, if a place is past the first and can leave it out.
fn node_ahead(ground: &Ground, place: Place, leg: Leg) -> Option<Spot> {
    let next = leg.spots().next().filter(|_| matches!(leg.kind, LegKind::Walk))?;
    let (at, first) = (ground.frame.in_cells(place.point), leg.from.position());
    let is_past = first.to(at).dot(first.to(next.position())) > 0.0;
    // From anywhere in its own cell, a step along an axis crosses only the two cells that the search paid for. That may cost a
    // little more than going by the centre, but going back there could undo all the way that the character had made.
    let is_own_step = !leg.is_narrow
        && Cell::holding(at) == leg.from.cell()
        && (next.x == leg.from.x || next.y == leg.from.y);
    let to = ground.place_at(next).point;
    (is_past
        && if is_own_step {
            ground.can_walk(place.point, to)
        } else {
            can_skip(ground, place.point, leg.from, to)
        })
    .then_some(next)
}

/// Whether a short walk between two world points can leave out the node between them, legally and at no more
/// cost.
pub fn can_skip(ground: &Ground, from: Vec2, node: Spot, to: Vec2) -> bool {
    let (a, node, b) = (ground.frame.in_cells(from), node.position(), ground.frame.in_cells(to));
    // A character that is on its way from the node goes on, even if rounding has it graze a costlier cell.
    let is_on_way = || a.distance(a.nearest_on(node, b)) < STAND_OFF;
    ground.can_walk(from, to) && (ground.costs_no_more(&[a, b], &[a, node, b]) || is_on_way())
}

/// Returns where a slide starts for a character at a world point beside its first step: level with the point,
/// if that is past the first node and can be walked to, and otherwise at that node.
pub fn start_of_slide(ground: &Ground, slide: Leg, point: Vec2) -> Place {
    let node = ground.place_at(slide.from);
    let (dx, dy) = slide.heading();
    let heading = Vec2::new(dx.into(), dy.into());
    let passed = slide.from.position().to(ground.frame.in_cells(point)).dot(heading) / heading.dot(heading);
    if !(passed > 0.0 && passed <= 0.5 + EDGE_TOLERANCE) {
        return node;
    }
    let level = ground.frame.in_world(slide.from.position().along(heading, passed.min(0.5)));
    if ground.is_same_point(point, level) {
        Place { point, ..node }
    } else if ground.can_walk(point, level) {
        Place { point: level, ..node }
    } else {
        node
    }
}
