//! Joins any spot to the portals of its tile, by following their flow fields.

use smallvec::SmallVec;

use super::tile_states::TileStates;
use super::{LeastCosts, Portals};
use crate::grid::narrow::spot::Spot;
use crate::search::landmark_heuristic::Position;
use crate::search::landmarks::LandmarkDistances;
use crate::search::portals::Tile;
use crate::search::portals::flow_fields::FlowField;
use crate::search::{Cost, Node};

/// A join is the cheapest way within a tile between a spot and one of the tile's portals.
#[derive(Clone, Copy)]
pub struct Join {
    pub portal: Node,
    pub cost: Cost,
    pub tile: Tile,
    pub field: FlowField,
}

pub type Joins = SmallVec<[Join; 32]>;

impl Portals {
    /// Returns the joins of a spot with the match's doors, but without its obstacles. It has none if it is no node there.
    pub(super) fn joins(&self, spot: Spot, costs: LeastCosts, states: &TileStates) -> Joins {
        self.joins_where(spot, costs, states, &|_| true)
    }

    /// Returns [`Self::joins`], but only those in some of its tiles.
    pub(super) fn joins_where(
        &self,
        spot: Spot,
        costs: LeastCosts,
        states: &TileStates,
        is_wanted: &dyn Fn(Tile) -> bool,
    ) -> Joins {
        let mut joins = Joins::new();
        for tile in self.tiles.of(spot).filter(|&tile| is_wanted(tile)).map(|tile| states.form_of(tile, self))
        {
            let steps_into = self.step_costs_in(tile, costs);
            let Some(node) = self.tile_node(tile, spot) else { continue };
            let clear =
                self.tile_terrains[self.tile_of(tile) as usize].filter(|_| self.is_clear[tile as usize]);
            for (portal, field) in self.graph.portals_of(tile) {
                if let Some(terrain) = clear {
                    let [straight, diagonal] = costs.grid.rules.terrain_step_costs[usize::from(terrain)];
                    let to = self.spot(portal);
                    let [dx, dy] = [spot.x.abs_diff(to.x), spot.y.abs_diff(to.y)]
                        .map(|half_cells| Cost::from(half_cells / 2));
                    let cost = straight
                        .saturating_mul(dx.abs_diff(dy))
                        .saturating_add(diagonal.saturating_mul(dx.min(dy)));
                    joins.push(Join { portal, cost, tile, field });
                    continue;
                }
                let (mut at, mut doubled_cost, mut before) = (spot, 0_u64, steps_into(spot));
                self.follow(
                    tile,
                    field,
                    (node, spot),
                    #[inline(always)]
                    |next, heading| {
                        let own = steps_into(next);
                        let kind = heading.map(|heading| usize::from(heading % 2));
                        let step = match kind {
                            Some(kind) => before[kind].saturating_add(own[kind]),
                            None => costs.irregular(at, next).saturating_mul(2),
                        };
                        (at, doubled_cost, before) = (next, doubled_cost.saturating_add(step), own);
                    },
                );
                if at == self.spot(portal) {
                    joins.push(Join { portal, cost: doubled_cost / 2, tile, field });
                }
            }
        }
        joins
    }

    /// Returns the position of a spot that has these joins.
    #[inline(always)]
    pub(super) fn position(&self, spot: Spot, joins: &[Join]) -> Position {
        let landmarks = &self.graph.landmarks;
        let mut distances = LandmarkDistances::UNKNOWN;
        for join in joins {
            distances.improve(landmarks.of(join.portal), join.cost);
        }
        let part = joins.first().map_or(self.graph.portal_count(), |join| landmarks.part(join.portal));
        Position { at: spot.doubled(), distances, part }
    }

    /// Returns the position of any legal spot. One that only the match makes a node has that of a cell that it touches.
    pub(super) fn position_of(&self, spot: Spot, costs: LeastCosts, states: &TileStates) -> Position {
        let mut joins = [spot]
            .into_iter()
            .chain(spot.touching_cells().map(Spot::centre_of))
            .map(|spot| self.joins(spot, costs, states));
        self.position(spot, &joins.find(|joins| !joins.is_empty()).unwrap_or_default())
    }
}
