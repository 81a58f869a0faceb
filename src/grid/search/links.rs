//! Lists the links that one query can use, as edges between cells.

use std::ops::Range;

use crate::backend::links::open_directions;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::search::Cost;
use crate::watchdog::{Interrupted, Watchdog};

/// A link edge is one direction of a link.
#[derive(Clone, Copy)]
pub struct LinkEdge {
    pub from: Place,
    pub to: Place,
    /// This is the link's index in the grid's links.
    pub link: usize,
    /// The cost is in the search's integer units.
    pub cost: Cost,
}

/// The edges are sorted by the row and then the column of `from`.
#[derive(Default)]
pub struct LinkEdges(pub Vec<LinkEdge>);

impl LinkEdges {
    fn sorted(mut link_edges: Vec<LinkEdge>) -> Self {
        link_edges.sort_by_key(|edge| (edge.from.cell.y, edge.from.cell.x));
        Self(link_edges)
    }

    /// Lists each edge as its first cell, its last cell and its cost.
    pub fn with_costs(&self) -> impl Iterator<Item = (Cell, Cell, Cost)> {
        self.0.iter().map(|edge| (edge.from.cell, edge.to.cell, edge.cost))
    }

    /// Returns the edges with their ends swapped, for a flood that works back from a goal.
    pub fn reversed(&self) -> Self {
        Self::sorted(self.0.iter().map(|edge| LinkEdge { from: edge.to, to: edge.from, ..*edge }).collect())
    }

    /// Returns the edges that leave from a run of cells.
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
    /// Returns the edges of the links that the flags allow and whose ends are legal in this match.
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
