//! The fast search on a grid, over the shared [portal graph](crate::search::portals).
//!
//! The compile makes the graph once, for the cheapest ground that any flags could leave ([`flag_terrain`]):
//!
//! 1. [`tiles`] cuts the grid along every sixteenth row and column.
//! 2. [`placement`] chooses the portals on those lines, and [`jumps`] the jumps that lead from tile to tile.
//!    [`costly_hops`] lists the jumps and links whose routes the exact search must check.
//! 3. [`build`] describes each tile to the shared builder. A tile that has [`doors`] gets a second *form*, in which they
//!    are all shut.
//!
//! A query then goes through these steps, which [`route`] drives:
//!
//! 1. [`joins`] lead from the start and the goal to their tiles' portals, and from the start over nearby [`lines`]. The [`graph`]
//!    of all those is searched by A* with landmarks. It takes single steps only in the tiles that [`tile_states`] has made *live*,
//!    of which there are usually none. Their [`exits`] guide it there.
//! 2. [`refine`] turns the edges that were found back into steps.
//! 3. [`repair`] leads those round the units and other small changes that are in their way. Where that costs too much,
//!    or the start may be at a [`watershed`], the tiles there become live, and the search runs again.
//! 4. [`straighten`] takes out the detours that the path made to pass through portals.

mod build;
mod costly_hops;
pub mod doors;
mod exits;
mod flag_terrain;
mod graph;
mod joins;
mod jumps;
mod lines;
mod placement;
mod refine;
mod repair;
pub mod route;
mod straighten;
mod tile_source;
mod tile_states;
mod tiles;
mod watershed;

use super::Grid;
use super::narrow::spot::Spot;
use crate::geom::Cell;
use crate::scene::{GROUND, Terrain};
use crate::search::portals::flow_fields::{FlowField, Move};
use crate::search::portals::solver::TileNode;
use crate::search::portals::{PortalGraph, Tile};
use crate::search::{Cost, Node};
use costly_hops::CostlyHops;
use doors::Doors;
use tiles::{CENTRES, HEADINGS, SIDE, Tiles};

/// A link may start at the portal.
const HAS_LINK: u8 = 1;
/// The portal is in a tile that has two forms, and so has edges of both.
const BY_A_DOOR: u8 = 2;

#[derive(Debug)]
pub struct Portals {
    graph: PortalGraph,
    tiles: Tiles,
    /// These are the nodes of the narrow places that are no centres, each with a form of a tile that holds it, in
    /// order. A form numbers its own after its centres.
    narrow_spots: Vec<(Tile, Spot)>,
    /// Each portal has any of [`HAS_LINK`] and [`BY_A_DOOR`].
    flags: Vec<u8>,
    costly_hops: CostlyHops,
    pub doors: Option<Doors>,
    /// These are the tiles that have a shut form, in order, each with the numbers of its doors. The graph numbers those
    /// forms after the tiles.
    door_tiles: Vec<(Tile, Vec<u32>)>,
    /// Each tile has the terrain of all its open cells, or `None` if they differ in cost.
    tile_terrains: Vec<Option<Terrain>>,
    /// Whether each form is all open, so that the way between any two of its cells is straight.
    is_clear: Vec<bool>,
    /// This holds each cell's cheapest terrain under any flags. It is `None` if that is the grid's own.
    cheapest_terrain: Option<Vec<Terrain>>,
}

impl Portals {
    pub fn size_in_bytes(&self) -> usize {
        self.graph.size_in_bytes()
            + size_of_val(&*self.narrow_spots)
            + self.flags.len()
            + self.costly_hops.size_in_bytes()
            + self.is_clear.len()
            + self.doors.as_ref().map_or(0, Doors::size_in_bytes)
            + size_of_val(&*self.door_tiles)
            + size_of_val(&*self.tile_terrains)
            + self.cheapest_terrain.as_ref().map_or(0, Vec::len)
    }

    #[inline(always)]
    fn spot(&self, portal: Node) -> Spot {
        let at = self.graph.at(portal);
        Spot::new(at.x, at.y)
    }

    /// Returns the portal at a spot, if there is one.
    #[inline]
    fn portal_at(&self, spot: Spot) -> Option<Node> {
        let mut portals = self.graph.portals_of(self.tiles.last_of(spot)).map(|(portal, _)| portal);
        portals.find(|&portal| self.spot(portal) == spot)
    }

    /// Returns the tile of which the graph's tile is a form.
    #[inline(always)]
    fn tile_of(&self, form: Tile) -> Tile {
        form.checked_sub(self.tiles.count()).map_or(form, |index| self.door_tiles[index as usize].0)
    }

    /// Returns a form's own number for a spot in it, or `None` if that is neither a centre nor a node.
    #[inline]
    fn tile_node(&self, form: Tile, spot: Spot) -> Option<TileNode> {
        self.tiles.node_of((self.tile_of(form), form), spot, &self.narrow_spots)
    }

    /// Returns a function that gives the costs of the steps into a spot of a form.
    #[inline(always)]
    fn step_costs_in<'a>(
        &self,
        form: Tile,
        costs: LeastCosts<'a>,
    ) -> impl Fn(Spot) -> &'a [Cost; 2] + use<'a> {
        let terrain = self.tile_terrains[self.tile_of(form) as usize];
        let same = terrain.map(|terrain| &costs.grid.rules.terrain_step_costs[usize::from(terrain)]);
        #[inline(always)]
        move |spot| same.unwrap_or_else(|| costs.steps_into(spot))
    }

    /// Calls `visit` with each spot that a flow field leads to from a node of its tile, with that of the one before
    /// and the heading if it is a step. It ends at the field's portal, or at once if no way leads there.
    #[inline(always)]
    fn follow(
        &self,
        tile: Tile,
        field: FlowField,
        (mut node, mut at): (TileNode, Spot),
        mut visit: impl FnMut(Spot, Option<u8>),
    ) {
        while let Some(next) = self.graph.fields.move_from(field, node) {
            match next {
                Move::Step(heading) => {
                    let (dx, dy) = HEADINGS[usize::from(heading % 8)];
                    node = node.wrapping_add_signed((dy * SIDE + dx) as i16);
                    at = at.offset(2 * dx, 2 * dy);
                    visit(at, Some(heading));
                }
                Move::To(next) => {
                    node = next;
                    at = match next.checked_sub(CENTRES) {
                        None => Spot::centre_of(self.tiles.cell_of(self.tile_of(tile), next)),
                        Some(number) => tiles::spots_of(&self.narrow_spots, tile)[usize::from(number)].1,
                    };
                    visit(at, None);
                }
            }
        }
    }
}

/// These are the costs that the portal graph was built with, which no match can lower.
#[derive(Clone, Copy)]
struct LeastCosts<'a> {
    grid: &'a Grid,
    terrain: &'a [Terrain],
}

impl<'a> LeastCosts<'a> {
    #[inline]
    fn new(grid: &'a Grid, cheapest_terrain: Option<&'a [Terrain]>) -> Self {
        Self { grid, terrain: cheapest_terrain.unwrap_or(&grid.terrain) }
    }

    /// Returns the costs of a straight and a diagonal step into the cell that holds a spot.
    #[inline(always)]
    fn steps_into(self, spot: Spot) -> &'a [Cost; 2] {
        &self.grid.rules.terrain_step_costs[usize::from(self.terrain_of(spot.cell()))]
    }

    #[inline(always)]
    fn terrain_of(self, cell: Cell) -> Terrain {
        self.terrain.get(self.grid.frame.index(cell)).map_or(GROUND, |&terrain| terrain)
    }

    /// Returns the cost of a half step, or of a jump if both ends are centres. It is the same both ways.
    #[cold]
    fn irregular(self, from: Spot, to: Spot) -> Cost {
        if from.is_centre() && to.is_centre() {
            return self.grid.rules.jump_cost(from.cell(), to.cell());
        }
        let kind = usize::from(from.x != to.x && from.y != to.y);
        let cells = from.touching_cells().chain(to.touching_cells());
        cells.map(|cell| self.steps_into(Spot::centre_of(cell))[kind]).max().unwrap_or(0).div_ceil(2)
    }
}
