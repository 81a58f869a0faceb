//! Lets a route go on from where its start is, instead of going back to the node at which the search began.
//!
//! A unit that asks for a new route on every tick would otherwise turn back on every tick, and never leave.

use super::Vertex;
use crate::backend::STAND_OFF;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::LinkKind;

/// A start within this many cells of a vertex or a leg is on it. That covers rounding to 32-bit floats, and is less than
/// `CheckPath` allows at the end of a link.
const ON_THE_WAY: f64 = STAND_OFF / 2.0;
/// The start is looked for on this many legs, since its nearest node need not be an end of the leg that it is on.
const MOST_LEGS: usize = 6;

impl Ground<'_> {
    /// Returns a start that joins the search at the nearer end of the move through a passage that it is on, if it is on one.
    /// The way from its floor's centre may be another, and a unit could be handed from one way to the other for ever.
    #[inline]
    pub fn resumed_in_passage(&self, start: Place) -> Place {
        let Place { spot, centre, .. } = start;
        let tile = self.floors.get(spot.floor).0;
        if tile.links.is_empty() && tile.cells().grown(-1).contains(self.floors.cell(spot.floor)) {
            return start;
        }
        let distance = |node: FloorId| spot.at.distance(self.centre(node).at);
        let mut nearest = None;
        // Every move that crosses a floor has an end on that floor or beside it.
        let around = self.floors.beside(spot.floor).chain([spot.floor]);
        for floor in around.filter(|&floor| self.floors[floor].is(mark::PASSAGE | mark::OFF_MESH_LINK)) {
            let nodes = self.floors.middles_on(floor).chain([floor]);
            let links = nodes.flat_map(|node| self.all_links(node));
            for link in links.filter(|link| link.kind == LinkKind::Passage) {
                let on_move = spot.at.nearest_on(self.centre(link.from).at, self.centre(link.to).at);
                for end in
                    [link.from, link.to].into_iter().filter(|_| spot.at.distance(on_move) <= ON_THE_WAY)
                {
                    if nearest.is_none_or(|nearest| distance(end) < distance(nearest))
                        && self.can_walk_to(spot, end)
                    {
                        nearest = Some(end);
                    }
                }
            }
        }
        Place { centre: nearest.filter(|_| distance(centre) > ON_THE_WAY).unwrap_or(centre), ..start }
    }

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
            // The start is far from the lines of most legs, which takes no division to see.
            let is_by_line =
                way.leftward().dot(from.to(start.at)).powi(2) <= ON_THE_WAY.powi(2) * way.dot(way);
            (is_ahead
                || (is_by_line && start.at.distance(start.at.nearest_on(from, to.spot.at)) <= ON_THE_WAY))
                && self.can_walk_straight(start, to.spot)
        };
        // An end in a gap that has no nodes may be far from its own, and the start on that last leg may have joined any other.
        let last_leg = vertices
            .len()
            .checked_sub(2)
            .filter(|&index| index > on_foot && vertices[index + 1].is_on_foot());
        if let Some(last) = last_leg.into_iter().chain((1..=on_foot).rev()).find(has_passed) {
            vertices.drain(1..=last);
        }
    }
}
