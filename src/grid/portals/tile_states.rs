//! Keeps the state in which one query sees each tile: as it was compiled, with its doors shut, or *live*. A live tile is
//! searched step by step, as the match has left it.
//!
//! The match may have closed a portal, or cut its run in two. So if it has changed any cell of a live tile's side, the tile
//! beyond is live too, and a path can cross that side anywhere.

use super::jumps::NEAR;
use super::{LeastCosts, Portals};
use crate::geom::{Cell, CellBox};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::portals::{NO_TILE, Tile};

#[derive(Default)]
pub struct TileStates {
    /// Each tile has its index in `live` plus one, or 0 if it is not live.
    numbers: Vec<u32>,
    live: Vec<Tile>,
    /// Whether all the doors are shut in each of [`Portals::door_tiles`].
    is_shut: Vec<bool>,
}

impl TileStates {
    /// Shuts the tiles whose doors are all shut in a match, and makes live the others in which any is. Returns the work
    /// done.
    pub fn reset(&mut self, portals: &Portals, ground: &Ground) -> usize {
        self.live.drain(..).for_each(|tile| self.numbers[tile as usize] = 0);
        self.numbers.resize(self.numbers.len().max(portals.tiles.count() as usize), 0);
        self.is_shut.clear();
        let is_shut =
            |&door: &u32| portals.doors.as_ref().is_some_and(|doors| doors.is_shut(door as usize, ground));
        self.is_shut.extend(portals.door_tiles.iter().map(|(_, doors)| doors.iter().all(is_shut)));
        let mut work = 8 * self.is_shut.len();
        for &(cells, _) in ground.changes.shut {
            // A gap that the flags have made, such as a missing bridge, may be jumped from as far off as a jump is long.
            let jump = ground.rules.jump.filter(|_| ground.terrain(cells.low).can_jump_over);
            let reach =
                ground.clearance.margin() + jump.map_or(0, |jump| jump.max_cells.min(1 << 16) as i32 + 1);
            for tile in portals.tiles.meeting_cells(cells.grown(reach)) {
                work += 1;
                if self.form_of(tile, portals) == tile {
                    work += self.make_live(&mut [tile].into_iter(), portals, ground);
                }
            }
        }
        work
    }

    pub fn live(&self) -> &[Tile] {
        &self.live
    }

    /// Returns a tile's index in [`Self::live`], or `None` if it is not live.
    #[inline(always)]
    pub fn live_index(&self, tile: Tile) -> Option<usize> {
        (self.numbers[tile as usize] as usize).checked_sub(1)
    }

    /// Returns the graph's number for a tile as the match's doors leave it, whether or not it is live.
    #[inline]
    pub fn form_of(&self, tile: Tile, portals: &Portals) -> Tile {
        match portals.door_tiles.binary_search_by_key(&tile, |&(tile, _)| tile) {
            Ok(index) if self.is_shut[index] => portals.tiles.count() + index as Tile,
            _ => tile,
        }
    }

    /// Whether the search uses the edges of a tile of the graph. It is false for [`NO_TILE`].
    #[inline]
    pub fn uses(&self, form: Tile, portals: &Portals) -> bool {
        form != NO_TILE && {
            let tile = portals.tile_of(form);
            self.live_index(tile).is_none() && self.form_of(tile, portals) == form
        }
    }

    /// Makes some tiles live, with those beyond their changed sides. Returns the work done.
    pub fn make_live(
        &mut self,
        tiles: &mut dyn Iterator<Item = Tile>,
        portals: &Portals,
        ground: &Ground,
    ) -> usize {
        let first = self.live.len();
        tiles.for_each(|tile| self.insert(tile));
        let mut done = first;
        while let Some(&tile) = self.live.get(done) {
            done += 1;
            let CellBox { low, high } = portals.tiles.cells(tile);
            let (low_right, high_left) = (Cell::new(high.x, low.y), Cell::new(low.x, high.y));
            for (low, high) in [(low, low_right), (low, high_left), (low_right, high), (high_left, high)] {
                if is_changed(CellBox { low, high }, portals, ground) {
                    let middle = Spot::new(low.x + high.x + 1, low.y + high.y + 1);
                    portals.tiles.four_of(middle).into_iter().for_each(|tile| self.insert(tile));
                }
            }
            // One jump stands in for those beside it. If the match is in its way, the far tile must offer the others.
            for (portal, _) in portals.graph.portals_of(tile).take_while(|_| ground.rules.jump.is_some()) {
                for (edge, _) in portals.graph.edges_with_tiles(portal).filter(|&(_, tile)| tile == NO_TILE) {
                    let [near, far] = [portal, edge.to].map(|end| portals.spot(end));
                    let round = |end: Spot| {
                        CellBox::of(end.cell()).grown(NEAR as i32).intersection(ground.frame.all_cells())
                    };
                    let mut rows = round(near)
                        .into_iter()
                        .flat_map(|cells| cells.rows().map(move |y| CellBox::run(y, cells.columns())));
                    if !ground.has_move(near, far) || rows.any(|row| is_changed(row, portals, ground)) {
                        portals
                            .tiles
                            .meeting_cells(round(far).unwrap_or(CellBox::of(far.cell())))
                            .for_each(|tile| self.insert(tile));
                    }
                }
            }
        }
        64 * (done - first)
    }

    fn insert(&mut self, tile: Tile) {
        if self.live_index(tile).is_none() {
            self.live.push(tile);
            self.numbers[tile as usize] = self.live.len() as u32;
        }
    }
}

/// Whether the match has closed any open cell of a part of one row or column, or made any costlier than the graph has it.
pub fn is_changed(line: CellBox, portals: &Portals, ground: &Ground) -> bool {
    let compiled = ground.grid.open.minus(None);
    let (live, compiled_bits, run) = if line.low.y == line.high.y {
        (&ground.open.rows, &compiled.rows, line)
    } else {
        (&ground.open.columns, &compiled.columns, line.transposed())
    };
    let bit = live.bit(run.low.x, run.low.y);
    if (live.window_from(bit) ^ compiled_bits.window_from(bit)) & ((1 << run.columns().len()) - 1) != 0 {
        return true;
    }
    let costs = LeastCosts::new(ground.grid, portals.cheapest_terrain.as_deref());
    let mut cells = line.rows().flat_map(|y| line.columns().map(move |x| Cell::new(x, y)));
    ground.may_cost_more_than_portals()
        && cells.any(|cell| {
            ground.open.is_open(cell)
                && ground.step_cost(cell, false) > costs.steps_into(Spot::centre_of(cell))[0]
        })
}
