//! Builds the portal graph of a compiled grid.

use super::jumps::Jumps;
use super::placement::place_portals;
use super::tiles::{CENTRES, HEADINGS, SIDE, Tiles, spots_of};
use super::{LeastCosts, Portals};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::Cell;
use crate::grid::Grid;
use crate::grid::ground::{Changes, Ground};
use crate::grid::narrow::spot::Spot;
use crate::scene::{Terrain, World};
use crate::search::portals::solver::{IRREGULAR, TileEdge, TileNode};
use crate::search::portals::{PortalGraphBuilder, SolvedTile, Tile, TileGraph, weight_of};
use crate::search::{Cost, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// The graph may take this many bytes for each cell, or [`BYTES_ON_ANY_GRID`] if that is more. A game map needs a
/// quarter of that, and a random terrain in every cell about half.
const BYTES_PER_CELL: usize = 32;
const BYTES_ON_ANY_GRID: usize = 32_000_000;

/// The end of a link becomes a portal unless its tile has this many already. The rest make their tiles live.
const MOST_LINK_ENDS_IN_A_TILE: usize = 48;

impl Portals {
    /// Builds the graph, or returns `None` if it would exceed its budget. `narrow_spots` are the nodes of the narrow places
    /// that are no centres.
    pub fn build(grid: &Grid, narrow_spots: &[Spot], watchdog: &mut Watchdog) -> Result<Option<Self>, Interrupted> {
        let world = World::default();
        let ground = &Ground::new(grid, &world, Changes::default());
        let tiles = Tiles::new(&grid.frame);
        let cheapest_terrain = cheapest_terrain(grid);
        let costs = LeastCosts::new(grid, cheapest_terrain.as_deref());
        let jumps = Jumps::find(ground, tiles, costs, watchdog)?;
        let link_ends = link_ends(ground, tiles, watchdog)?;

        let mut spots = place_portals(tiles, costs);
        spots.extend(narrow_spots.iter().filter(|&&spot| tiles.of(spot).count() > 1));
        spots.extend(jumps.between.as_flattened().iter().chain(&link_ends));
        // Portals are numbered tile by tile, so that those of one place are together in memory.
        let mut numbered = Vec::from_iter(spots.into_iter().map(|spot| (tiles.last_of(spot), spot)));
        numbered.sort_unstable();
        numbered.dedup();
        let portal_at = |spot: Spot| numbered.partition_point(|&other| other < (tiles.last_of(spot), spot)) as Node;
        let portals_by_tile = by_tile(tiles, numbered.iter().map(|&(_, spot)| spot));
        let narrow_spots = by_tile(tiles, narrow_spots.iter().copied());

        let mut builder = PortalGraphBuilder::default();
        let source = TileSource { ground, tiles, costs, narrow_spots: &narrow_spots, jumps: &jumps };
        let mut graph = TileGraph::default();
        // Most tiles of a large map are open ground of one terrain, and are solved once.
        let mut plain_tiles: Vec<(Cost, Vec<TileNode>, SolvedTile)> = Vec::new();
        let allowed = (grid.frame.cell_count() * BYTES_PER_CELL).max(BYTES_ON_ANY_GRID).min(u32::MAX as usize / 2);
        for tile in 0..tiles.count() {
            let spots = spots_of(&portals_by_tile, tile).iter().map(|&(_, spot)| spot);
            let nodes = Vec::from_iter(spots.clone().map(|spot| source.node(tile, spot)));
            let portals = Vec::from_iter(spots.map(portal_at));
            let plain_cost = source.plain_cost(tile);
            if let Some((.., solved)) = plain_tiles.iter().find(|(cost, own, _)| Some(*cost) == plain_cost && *own == nodes) {
                builder.add_tile(solved, &portals);
                continue;
            }
            source.describe(tile, &mut graph);
            let solved = with_best_instructions(
                #[inline(always)]
                || builder.solve(&graph, &nodes, watchdog),
            )?;
            builder.add_tile(&solved, &portals);
            plain_tiles.extend(plain_cost.filter(|_| nodes.len() <= 8).map(|cost| (cost, nodes, solved)));
            if builder.size_in_bytes() > allowed {
                return Ok(None);
            }
        }
        for &[from, to] in &jumps.between {
            builder.add_crossing([from, to].map(portal_at), weight_of(costs.irregular(from, to)));
        }
        let mut has_link = vec![false; numbered.len()];
        link_ends.iter().for_each(|&spot| has_link[portal_at(spot) as usize] = true);
        let graph = builder.finish(numbered.iter().map(|&(_, spot)| spot.doubled()), watchdog)?;
        Ok(Some(Self { graph, tiles, narrow_spots, has_link, cheapest_terrain }))
    }
}

/// Lists each spot with each tile that holds it, in order.
fn by_tile(tiles: Tiles, spots: impl Iterator<Item = Spot>) -> Vec<(Tile, Spot)> {
    let mut pairs = Vec::from_iter(spots.flat_map(|spot| tiles.of(spot).map(move |tile| (tile, spot))));
    pairs.sort_unstable();
    pairs.shrink_to_fit();
    pairs
}

/// Returns each cell's cheapest terrain under any flags, or `None` if no flag can improve on the grid's own.
fn cheapest_terrain(grid: &Grid) -> Option<Vec<Terrain>> {
    let rules = &grid.rules.terrains;
    let mut cheapest: Option<Vec<Terrain>> = None;
    let shapes = grid.conditional_shapes.shapes.iter().filter(|_| !grid.terrain.is_empty());
    for shape in shapes.filter(|shape| rules.of(shape.terrain).can_enter) {
        let terrain = cheapest.get_or_insert_with(|| grid.terrain.clone());
        for (cells, y) in shape.boxes.iter().flat_map(|cells| cells.rows().map(move |y| (cells, y))) {
            for own in &mut terrain[grid.frame.index(Cell::new(cells.low.x, y))..][..cells.columns().len()] {
                if !rules.of(*own).can_enter || rules.of(shape.terrain).factor < rules.of(*own).factor {
                    *own = shape.terrain;
                }
            }
        }
    }
    cheapest
}

/// Returns the nodes at the ends of the links that are to be portals.
fn link_ends(ground: &Ground, tiles: Tiles, watchdog: &mut Watchdog) -> Result<Vec<Spot>, Interrupted> {
    let mut counts = vec![0; tiles.count() as usize];
    let mut ends = Vec::new();
    for end in ground.grid.links.iter().flat_map(|link| [link.entry, link.exit]) {
        watchdog.spend(256)?;
        let Some(spot) = ground.place(end.plan()).map(|place| place.spot) else { continue };
        let count = &mut counts[tiles.last_of(spot) as usize];
        *count += 1;
        ends.extend((*count <= MOST_LINK_ENDS_IN_A_TILE).then_some(spot));
    }
    Ok(ends)
}

/// This reads one tile at a time from the compiled grid.
struct TileSource<'a> {
    ground: &'a Ground<'a>,
    tiles: Tiles,
    costs: LeastCosts<'a>,
    narrow_spots: &'a [(Tile, Spot)],
    jumps: &'a Jumps,
}

impl TileSource<'_> {
    fn node(&self, tile: Tile, spot: Spot) -> TileNode {
        self.tiles.node_of(tile, spot, self.narrow_spots).expect("the spot is a node of the tile")
    }

    /// Returns the cost of a straight step in a whole tile that is all open and of one cost, and otherwise `None`.
    fn plain_cost(&self, tile: Tile) -> Option<Cost> {
        let cells = self.tiles.cells(tile);
        let cost = |x: i32, y: i32| self.costs.steps_into(Spot::centre_of(Cell::new(x, y)))[0];
        let first = cost(cells.low.x, cells.low.y);
        let is_plain = |y: i32| {
            self.ground.open.rows.is_run_open(y, cells.low.x, cells.high.x) && cells.columns().all(|x| cost(x, y) == first)
        };
        (cells.columns().len() * cells.rows().len() == usize::from(CENTRES) && cells.rows().all(is_plain)).then_some(first)
    }

    /// Fills `graph` with a tile's steps, jumps and half steps. A step costs the mean of its two cells, so that it is the
    /// same both ways.
    fn describe(&self, tile: Tile, graph: &mut TileGraph) {
        let (cells, open) = (self.tiles.cells(tile), &self.ground.open.rows);
        let narrow_spots = spots_of(self.narrow_spots, tile);
        graph.node_count = usize::from(CENTRES) + narrow_spots.len();
        graph.edges.clear();
        let mut halves = [[0.0; 2]; CENTRES as usize];
        let mut row_before = 0;
        for (y, first) in cells.rows().zip((0..).step_by(SIDE as usize)) {
            // Bit `n + 1` stands for the tile's column `n`.
            let row = (open.window_from(open.bit(cells.low.x, y)) & ((1 << cells.columns().len()) - 1)) << 1;
            for (x, column) in cells.columns().zip(0..).filter(|&(_, column)| row >> (column + 1) & 1 == 1) {
                let node = first + column;
                halves[node as usize] = self.costs.steps_into(Spot::centre_of(Cell::new(x, y))).map(|cost| weight_of(cost / 2));
                for heading in [4, 6, 5, 7] {
                    let (dx, dy) = HEADINGS[heading];
                    let (kind, other_row) = (heading % 2, if dy == 0 { row } else { row_before });
                    let is_open = (other_row & row) >> (column + 1) & (other_row & row) >> (column + 1 + dx) & 1 == 1;
                    if is_open && !(kind == 1 && self.ground.rules.four_way) {
                        let other = node + dy * SIDE + dx;
                        graph.edges.push(TileEdge {
                            ends: [other as TileNode, node as TileNode],
                            headings: [heading as u8 ^ 4, heading as u8],
                            weight: halves[other as usize][kind] + halves[node as usize][kind],
                        });
                    }
                }
            }
            row_before = row;
        }

        let steps = graph.edges.len();
        let mut add = |from: Spot, to: Spot| {
            let (a, b) = (self.node(tile, from), self.node(tile, to));
            let weight = weight_of(self.costs.irregular(from, to));
            graph.edges.push(TileEdge { ends: [a.min(b), a.max(b)], headings: [IRREGULAR; 2], weight });
        };
        let jumps = &self.jumps.within[self.jumps.within.partition_point(|&(other, _)| other < tile)..];
        jumps.iter().take_while(|&&(other, _)| other == tile).for_each(|&(_, [from, to])| add(from, to));
        for &(_, from) in narrow_spots {
            let is_wanted = |&to: &Spot| (to.is_centre() || to < from) && self.tiles.four_of(to).contains(&tile);
            self.ground.lattice().half_steps(from).filter(is_wanted).for_each(|to| add(from, to));
        }
        if graph.edges.len() > steps {
            graph.edges.sort_by_key(|edge| edge.ends[1]);
        }
    }
}
