//! Describes the tiles of a grid to the shared builder.

use super::LeastCosts;
use super::jumps::Jumps;
use super::tiles::{CENTRES, HEADINGS, SIDE, Tiles, spots_of};
use crate::geom::{Cell, CellBox};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::scene::Terrain;
use crate::search::Cost;
use crate::search::portals::solver::{IRREGULAR, TileEdge, TileNode};
use crate::search::portals::{Tile, TileGraph, weight_of};
use crate::sort::SharedSort;

/// This is one form of one tile.
pub struct TileSource<'a> {
    pub tile: Tile,
    pub form: Tile,
    /// The doors on this ground are as the form has them.
    pub ground: &'a Ground<'a>,
    pub tiles: Tiles,
    pub costs: LeastCosts<'a>,
    pub narrow_spots: &'a [(Tile, Spot)],
    pub jumps: &'a Jumps,
}

impl TileSource<'_> {
    pub fn node(&self, spot: Spot) -> TileNode {
        self.tiles
            .node_of((self.tile, self.form), spot, self.narrow_spots)
            .expect("the spot is a node of the form")
    }

    /// Whether two nodes are joined along a line that the tile shares with an earlier one. On ground of one cost that is the
    /// cheapest way between them, and the earlier tile has it too.
    pub fn is_along_an_earlier_tile(&self, ends: [TileNode; 2]) -> bool {
        let ([a, b], low) =
            (ends.map(|end| self.tiles.cell_of(self.tile, end)), self.tiles.cells(self.tile).low);
        let is_on_line = (low.x > 0 && [a.x, b.x] == [low.x; 2]) || (low.y > 0 && [a.y, b.y] == [low.y; 2]);
        ends.iter().all(|&end| end < CENTRES) && is_on_line && is_walk_open(&self.ground.open, a, b)
    }

    /// Whether the tile is of full size, has tiles before it on both axes, and is all open.
    pub fn is_clear(&self) -> bool {
        let cells = self.tiles.cells(self.tile);
        cells.columns().len() * cells.rows().len() == usize::from(CENTRES)
            && cells.low.x.min(cells.low.y) > 0
            && cells.rows().all(|y| self.ground.open.rows.is_run_open(y, cells.low.x, cells.high.x))
    }

    /// Fills `graph` with a tile's steps, jumps and half steps. A step costs the mean of its two cells, so that it is the
    /// same both ways.
    pub fn describe(&self, graph: &mut TileGraph) {
        let tile = self.tile;
        let (cells, open) = (self.tiles.cells(tile), &self.ground.open.rows);
        let narrow_spots = spots_of(self.narrow_spots, self.form);
        graph.node_count = usize::from(CENTRES) + narrow_spots.len();
        graph.edges.clear();
        let mut halves = [[0.0; 2]; CENTRES as usize];
        let mut row_before = 0;
        for (y, first) in cells.rows().zip((0..).step_by(SIDE as usize)) {
            // Bit `n + 1` stands for the tile's column `n`.
            let row = (open.window_from(open.bit(cells.low.x, y)) & ((1 << cells.columns().len()) - 1)) << 1;
            for (x, column) in cells.columns().zip(0..).filter(|&(_, column)| row >> (column + 1) & 1 == 1) {
                let node = first + column;
                halves[node as usize] =
                    self.costs.steps_into(Spot::centre_of(Cell::new(x, y))).map(|cost| weight_of(cost / 2));
                for heading in [4, 6, 5, 7] {
                    let (dx, dy) = HEADINGS[heading];
                    let (kind, other_row) = (heading % 2, if dy == 0 { row } else { row_before });
                    let is_open =
                        (other_row & row) >> (column + 1) & (other_row & row) >> (column + 1 + dx) & 1 == 1;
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
            let (a, b) = (self.node(from), self.node(to));
            let weight = weight_of(self.costs.irregular(from, to));
            graph.edges.push(TileEdge { ends: [a.min(b), a.max(b)], headings: [IRREGULAR; 2], weight });
        };
        let jumps = &self.jumps.within[self.jumps.within.partition_point(|&(other, _)| other < tile)..];
        jumps.iter().take_while(|&&(other, _)| other == tile).for_each(|&(_, [from, to])| add(from, to));
        // A portal that is a node only in the tile's other form has no half steps in this one.
        for &(_, from) in narrow_spots.iter().filter(|&&(_, spot)| self.ground.lattice().is_legal(spot)) {
            let is_wanted =
                |&to: &Spot| (to.is_centre() || to < from) && self.tiles.four_of(to).contains(&tile);
            self.ground.lattice().half_steps(from).filter(is_wanted).for_each(|to| add(from, to));
        }
        if graph.edges.len() > steps {
            graph.edges.shared_sort_by_key(|edge| edge.ends[1]);
        }
    }
}

/// Returns the least cost of a straight step in a tile, and a terrain that costs what all its open cells do. That is
/// `None` if they differ, or if there are none.
pub fn survey(cells: CellBox, costs: LeastCosts) -> (Cost, Option<Terrain>) {
    let (mut least, mut most, mut any) = (Cost::MAX, 0, None);
    for y in cells.rows() {
        for x in costs.grid.open.rows.bits().runs(y, cells.columns(), true).flatten() {
            let own = costs.terrain_of(Cell::new(x, y));
            if any != Some(own) {
                let cost = costs.grid.rules.terrain_step_costs[usize::from(own)][0];
                (least, most, any) = (least.min(cost), most.max(cost), Some(own));
            }
        }
    }
    (least, any.filter(|_| least == most))
}
