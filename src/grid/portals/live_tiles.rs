//! Keeps the set of *live* tiles: those that a query searches step by step, as the match has left them.
//!
//! The match may have closed a portal, or cut its run in two. So if it has changed any cell of a live tile's side, the tile
//! beyond is live too, and a path can cross that side anywhere.

use super::{LeastCosts, Portals};
use crate::geom::{Cell, CellBox};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::portals::Tile;

#[derive(Default)]
pub struct LiveTiles {
    /// Each tile has its index in `list` plus one, or 0 if it is not live.
    numbers: Vec<u32>,
    list: Vec<Tile>,
}

impl LiveTiles {
    /// Makes no tile live.
    pub fn reset(&mut self, portals: &Portals) {
        self.list.drain(..).for_each(|tile| self.numbers[tile as usize] = 0);
        self.numbers.resize(self.numbers.len().max(portals.tiles.count() as usize), 0);
    }

    pub fn list(&self) -> &[Tile] {
        &self.list
    }

    /// Returns a tile's index in [`Self::list`], or `None` if it is not live. It takes any number.
    #[inline(always)]
    pub fn index_of(&self, tile: Tile) -> Option<usize> {
        (*self.numbers.get(tile as usize)? as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn contains(&self, tile: Tile) -> bool {
        self.index_of(tile).is_some()
    }

    /// Makes some tiles live, with those beyond their changed sides. Returns the work done.
    pub fn add(&mut self, tiles: impl Iterator<Item = Tile>, portals: &Portals, ground: &Ground) -> usize {
        let first = self.list.len();
        tiles.for_each(|tile| self.insert(tile));
        let mut done = first;
        while let Some(&tile) = self.list.get(done) {
            done += 1;
            let CellBox { low, high } = portals.tiles.cells(tile);
            let (low_right, high_left) = (Cell::new(high.x, low.y), Cell::new(low.x, high.y));
            for (low, high) in [(low, low_right), (low, high_left), (low_right, high), (high_left, high)] {
                if is_changed(CellBox { low, high }, portals, ground) {
                    let middle = Spot::new(low.x + high.x + 1, low.y + high.y + 1);
                    portals.tiles.four_of(middle).into_iter().for_each(|tile| self.insert(tile));
                }
            }
        }
        64 * (done - first)
    }

    fn insert(&mut self, tile: Tile) {
        if !self.contains(tile) {
            self.list.push(tile);
            self.numbers[tile as usize] = self.list.len() as u32;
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
    (ground.changes.marks.is_some() || portals.cheapest_terrain.is_some())
        && cells.any(|cell| ground.open.is_open(cell) && ground.step_cost(cell, false) > costs.steps_into(Spot::centre_of(cell))[0])
}
