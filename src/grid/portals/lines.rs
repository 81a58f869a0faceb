//! Lets a start cross a line between tiles in its own row or column, where there may be no portal.
//!
//! Near a line, the nearest portal may lie to one side, or even behind. A character that followed its smoothed route could then find
//! that it had come no nearer, and turn back when it asked again.

use super::graph::PortalSearchGraph;
use super::joins::Join;
use super::tiles::SPACING;
use crate::geom::Cell;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::Cost;

/// A start may cross a line that is within this many cells.
const NEAR_A_LINE: u32 = 5;

impl PortalSearchGraph<'_> {
    /// Lists the end and the cost of the straight walk from a spot to each line that is near it.
    pub fn walks_to_lines(&self, from: Spot) -> impl Iterator<Item = (Spot, Cost)> {
        let (ground, cell) = (self.ground, from.cell());
        let on_line = |at: i32| (at + SPACING / 2) / SPACING * SPACING;
        let is_open = move |&to: &Cell| {
            from.is_centre()
                && cell.x.abs_diff(to.x) + cell.y.abs_diff(to.y) <= NEAR_A_LINE
                && ground.frame.all_cells().contains(to)
                && is_walk_open(&ground.open, cell, to)
        };
        let ends = [Cell::new(on_line(cell.x), cell.y), Cell::new(cell.x, on_line(cell.y))];
        ends.into_iter().filter(is_open).map(Spot::centre_of).map(move |to| {
            let cost_of = |spot: Spot| match self.live_tile_of(from) {
                Some(_) => ground.step_cost(spot.cell(), false),
                None => self.costs.steps_into(spot)[0],
            };
            let whole = straight_walk(from, to).map(cost_of).fold(cost_of(from) / 2, Cost::saturating_add);
            (to, whole - cost_of(to) / 2)
        })
    }

    /// Lists the ways from a start in a live tile to the portals beyond its lines, each with the spot at which it crosses. The start
    /// so keeps the ways that it would have if its tile were not live.
    pub fn joins_over_lines(&self, start: Spot) -> impl Iterator<Item = (Spot, Join)> {
        self.walks_to_lines(start).flat_map(move |(on_line, walk)| {
            let joins = self.portals.joins_where(on_line, self.costs, self.states, &|tile| {
                self.states.live_index(tile).is_none()
            });
            joins
                .into_iter()
                .map(move |join| (on_line, Join { cost: join.cost.saturating_add(walk), ..join }))
        })
    }
}

/// Lists the centres that a walk along a row or a column comes to.
pub fn straight_walk(from: Spot, to: Spot) -> impl Iterator<Item = Spot> {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    (1..=(dx + dy).abs() / 2).map(move |step| from.offset(2 * step * dx.signum(), 2 * step * dy.signum()))
}
