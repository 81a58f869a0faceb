//! The links that one query can use.

use std::ops::Range;

use crate::backend::links::open_directions;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::search::Cost;
use crate::watchdog::{Interrupted, Watchdog};

/// One direction of a link.
#[derive(Clone, Copy)]
pub struct Hop {
    pub from: Place,
    pub to: Place,
    /// Its place in the grid's links.
    pub link: usize,
    pub cost: Cost,
}

/// Sorted by the row and column of `from`.
#[derive(Default)]
pub struct Hops(pub Vec<Hop>);

impl Hops {
    fn sorted(mut hops: Vec<Hop>) -> Self {
        hops.sort_by_key(|hop| (hop.from.cell.y, hop.from.cell.x));
        Self(hops)
    }

    pub fn priced(&self) -> impl Iterator<Item = (Cell, Cell, Cost)> {
        self.0.iter().map(|hop| (hop.from.cell, hop.to.cell, hop.cost))
    }

    pub fn reversed(&self) -> Self {
        Self::sorted(self.0.iter().map(|hop| Hop { from: hop.to, to: hop.from, ..*hop }).collect())
    }

    /// Those that leave from a run of cells.
    #[inline(always)]
    pub fn leaving_run(&self, row: i32, columns: Range<i32>) -> &[Hop] {
        if self.0.is_empty() {
            return &[];
        }
        let before =
            |column: i32| self.0.partition_point(|hop| (hop.from.cell.y, hop.from.cell.x) < (row, column));
        &self.0[before(columns.start)..before(columns.end)]
    }

    #[inline(always)]
    pub fn leaving(&self, cell: Cell) -> &[Hop] {
        self.leaving_run(cell.y, cell.x..cell.x + 1)
    }
}

impl Ground<'_> {
    /// The links that the flags allow and whose ends are legal now.
    #[inline]
    pub fn hops(&self, watchdog: &mut Watchdog) -> Result<Hops, Interrupted> {
        let links = &self.grid.links;
        watchdog.spend(4 * self.sight_work(Vec2::default(), Vec2::default()) * links.len())?;
        let hops = open_directions(links, &self.world.flags, |end| self.place(end.plan())).map(
            |(link, from, to)| Hop {
                from,
                to,
                link,
                cost: self.rules.search_cost(links[link].cost / self.frame.cell_size),
            },
        );
        Ok(Hops::sorted(hops.collect()))
    }
}
