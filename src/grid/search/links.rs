//! The links that one query can use.

use std::ops::Range;

use crate::backend::links::open_directions;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::search::Cost;
use crate::watchdog::{Interrupted, Watchdog};

/// One direction of a link.
#[derive(Clone, Copy)]
pub struct LinkEdge {
    pub from: Place,
    pub to: Place,
    /// Its place in the grid's links.
    pub link: usize,
    pub cost: Cost,
}

/// Sorted by the row and column of `from`.
#[derive(Default)]
pub struct LinkEdges(pub Vec<LinkEdge>);

impl LinkEdges {
    fn sorted(mut link_edges: Vec<LinkEdge>) -> Self {
        link_edges.sort_by_key(|edge| (edge.from.cell.y, edge.from.cell.x));
        Self(link_edges)
    }

    pub fn with_costs(&self) -> impl Iterator<Item = (Cell, Cell, Cost)> {
        self.0.iter().map(|edge| (edge.from.cell, edge.to.cell, edge.cost))
    }

    pub fn reversed(&self) -> Self {
        Self::sorted(self.0.iter().map(|edge| LinkEdge { from: edge.to, to: edge.from, ..*edge }).collect())
    }

    /// Those that leave from a run of cells.
    #[inline(always)]
    pub fn leaving_run(&self, row: i32, columns: Range<i32>) -> &[LinkEdge] {
        if self.0.is_empty() {
            return &[];
        }
        let before =
            |column: i32| self.0.partition_point(|edge| (edge.from.cell.y, edge.from.cell.x) < (row, column));
        &self.0[before(columns.start)..before(columns.end)]
    }

    #[inline(always)]
    pub fn leaving(&self, cell: Cell) -> &[LinkEdge] {
        self.leaving_run(cell.y, cell.x..cell.x + 1)
    }
}

impl Ground<'_> {
    /// The links that the flags allow and whose ends are legal now.
    #[inline]
    pub fn link_edges(&self, watchdog: &mut Watchdog) -> Result<LinkEdges, Interrupted> {
        let links = &self.grid.links;
        watchdog.spend(4 * self.sight_work(Vec2::default(), Vec2::default()) * links.len())?;
        let link_edges = open_directions(links, &self.world.flags, |end| self.place(end.plan())).map(
            |(link, from, to)| LinkEdge {
                from,
                to,
                link,
                cost: self.rules.search_cost(links[link].cost / self.frame.cell_size),
            },
        );
        Ok(LinkEdges::sorted(link_edges.collect()))
    }
}
