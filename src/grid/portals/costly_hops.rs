//! Lists the *hops* (jumps and links) that the portal graph cannot price.
//!
//! A step of that graph costs the mean of its two cells. So it charges half a step too little for the cell that a hop leaves,
//! and half a step too much for the one where it lands. On costly ground that can outweigh a whole route, and so the exact
//! search checks the routes that might take such a hop.

use std::collections::BTreeMap;

use super::flag_terrain::costliest_terrain;
use super::tiles::Tiles;
use crate::grid::Grid;
use crate::grid::narrow::spot::Spot;
use crate::scene::{GROUND, Terrain};
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::search::portals::Tile;

/// Half a step matters only to a route that costs less than this many whole ones.
const STEPS_TO_OUTWEIGH: Cost = 12;
/// A route that costs less than this is short enough to be checked anyway.
const ALWAYS_CHECKED: Cost = 80 * STRAIGHT;

/// This maps the tiles that such hops lead from and to, to the cost of the costliest route to which they matter.
#[derive(Debug, Default)]
pub struct CostlyHops(BTreeMap<[Tile; 2], Cost>);

impl CostlyHops {
    /// Lists the tiles of the hops that matter to a route of some cost.
    #[inline]
    pub fn that_matter_to(&self, cost: Cost) -> impl Iterator<Item = [Tile; 2]> {
        self.0.iter().filter(move |&(_, &most)| cost < most).map(|(&tiles, _)| tiles)
    }

    pub fn size_in_bytes(&self) -> usize {
        self.0.len() * size_of::<([Tile; 2], Cost)>()
    }
}

pub struct CostlyHopsBuilder<'a> {
    grid: &'a Grid,
    tiles: Tiles,
    costliest_terrain: Option<Vec<Terrain>>,
    pub hops: CostlyHops,
}

impl<'a> CostlyHopsBuilder<'a> {
    pub fn new(grid: &'a Grid, tiles: Tiles) -> Self {
        Self { grid, tiles, costliest_terrain: costliest_terrain(grid), hops: CostlyHops::default() }
    }

    /// Adds one direction of a hop, if any flags can leave either end on costly ground.
    pub fn add(&mut self, ends: [Spot; 2]) {
        let (grid, terrain) = (self.grid, self.costliest_terrain.as_ref().unwrap_or(&self.grid.terrain));
        let [from, to] = ends.map(|end| {
            let own = terrain.get(grid.frame.index(end.cell())).map_or(GROUND, |&own| own);
            grid.rules.terrain_step_costs[usize::from(own)][0]
        });
        let route = from.max(to).saturating_mul(STEPS_TO_OUTWEIGH);
        if route > ALWAYS_CHECKED {
            let most = self.hops.0.entry(ends.map(|end| self.tiles.last_of(end))).or_default();
            *most = route.max(*most);
        }
    }
}
