//! Lets a route go on from where its start is, instead of going back to the node at which the search began.
//!
//! A unit that asks for a new route on every tick would otherwise turn back on every tick, and never leave.

use super::Vertex;
use crate::backend::STAND_OFF;
use crate::surface::ground::Ground;

/// A start within this many cells of a vertex or a leg is on it. That covers rounding to 32-bit floats, and is less than
/// `CheckPath` allows at the end of a link.
const ON_THE_WAY: f64 = STAND_OFF / 2.0;
/// The start is looked for on this many legs, since its nearest node need not be an end of the leg that it is on.
const MOST_LEGS: usize = 6;

impl Ground<'_> {
    /// Removes the vertices that the first, which is the start, has already passed.
    pub fn skip_what_is_passed(&self, vertices: &mut Vec<Vertex>) {
        let start = vertices[0].spot;
        let on_foot =
            vertices[1..].iter().take(MOST_LEGS + 1).take_while(|vertex| vertex.is_on_foot()).count();
        let has_passed = |&index: &usize| {
            let (from, Some(to)) = (vertices[index].spot.at, vertices.get(index + 1)) else { return false };
            if !to.is_on_foot() {
                let is_same_floor = || self.can_walk_straight(start, vertices[index].spot);
                return start.at.distance(from) <= ON_THE_WAY && is_same_floor();
            }
            // From anywhere in its own cell, a step along an axis crosses only the two cells that the search paid for.
            let way = from.to(to.spot.at);
            let is_ahead = index == 1
                && way.x * way.y == 0.0
                && way.dot(from.to(start.at)) > 0.0
                && vertices[index].spot.floor == start.floor
                && to.given.is_none();
            (is_ahead || start.at.distance(start.at.nearest_on(from, to.spot.at)) <= ON_THE_WAY)
                && self.can_walk_straight(start, to.spot)
        };
        if let Some(last) = (1..=on_foot).rev().find(has_passed) {
            vertices.drain(1..=last);
        }
    }
}
