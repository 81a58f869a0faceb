//! Lists the links that one query can use, as edges between nodes.

use std::ops::Range;

use super::goal::Goal;
use crate::backend::links::open_directions;
use crate::geom::{Cell, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;
use crate::search::Cost;
use crate::search::link_heuristic::LinkHeuristic;
use crate::search::octile::Octile;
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

#[derive(Default)]
pub struct LinkEdges {
    /// The edges are sorted by the row and then the column of `from`.
    pub all: Vec<LinkEdge>,
    /// These have a bit for the column and for the row of each `from`, modulo 128, which rules out most cells at once.
    entry_lines: [u128; 2],
}

impl LinkEdges {
    fn sorted(mut link_edges: Vec<LinkEdge>) -> Self {
        link_edges.sort_by_key(|edge| edge.from.spot);
        let lines = |line: fn(Cell) -> i32| link_edges.iter().fold(0, |all, edge| all | 1 << (line(edge.from.spot.cell()) % 128));
        Self { entry_lines: [lines(|cell| cell.x), lines(|cell| cell.y)], all: link_edges }
    }

    /// Whether any edge leaves from a cell's centre.
    #[inline(always)]
    pub fn any_leaves(&self, cell: Cell) -> bool {
        !self.leaving(Spot::centre_of(cell)).is_empty()
    }

    /// Returns the edges with their ends swapped, for a flood that works back from a goal.
    pub fn reversed(&self) -> Self {
        Self::sorted(self.all.iter().map(|edge| LinkEdge { from: edge.to, to: edge.from, ..*edge }).collect())
    }

    /// Returns the edges that leave from a range of spots.
    #[inline(always)]
    pub fn leaving_all(&self, spots: Range<Spot>) -> &[LinkEdge] {
        if self.all.is_empty() {
            return &[];
        }
        let before = |spot: Spot| self.all.partition_point(|edge| edge.from.spot < spot);
        &self.all[before(spots.start)..before(spots.end)]
    }

    #[inline(always)]
    pub fn leaving(&self, spot: Spot) -> &[LinkEdge] {
        let ([columns, rows], cell) = (self.entry_lines, spot.cell());
        if self.all.is_empty() || (columns >> (cell.x & 127)) & (rows >> (cell.y & 127)) & 1 == 0 {
            return &[];
        }
        self.leaving_all(spot..spot.offset(1, 0))
    }

    /// Returns the cheapest edge from one spot to another, if there is any.
    #[inline(always)]
    pub fn cheapest(&self, from: Spot, to: Spot) -> Option<&LinkEdge> {
        self.leaving(from).iter().filter(|edge| edge.to.spot == to).min_by_key(|edge| edge.cost)
    }
}

/// This is the shared heuristic for links, measured on a grid that is twice as fine, so that it holds for any
/// spot.
pub struct Heuristic(LinkHeuristic);

impl Heuristic {
    pub fn new(octile: Octile, goal: &Goal, link_edges: &LinkEdges) -> Self {
        let doubled =
            |edge: &LinkEdge| (edge.from.spot.doubled(), edge.to.spot.doubled(), edge.cost.saturating_mul(2));
        Self(LinkHeuristic::new(octile, goal.spots, link_edges.all.iter().map(doubled)))
    }

    /// Returns a lower bound on the cost from a spot to the goal.
    #[inline(always)]
    pub fn from(&self, spot: Spot) -> Cost {
        self.0.from(spot.doubled()) / 2
    }
}

impl Ground<'_> {
    /// Returns the nodes at the legal ends of all the links, whatever the flags.
    pub fn link_ends(&self, watchdog: &mut Watchdog) -> Result<Vec<Spot>, Interrupted> {
        let links = &self.grid.links;
        watchdog.spend(4 * self.sight_work(Vec2::default(), Vec2::default()) * links.len())?;
        Ok(links.iter().flat_map(|link| [link.entry, link.exit]).filter_map(|end| Some(self.place(end.plan())?.spot)).collect())
    }

    /// Returns the edges of the links that the flags allow and whose ends are legal in this match.
    #[inline]
    pub fn link_edges(&self, watchdog: &mut Watchdog) -> Result<LinkEdges, Interrupted> {
        let links = &self.grid.links;
        watchdog.spend(4 * self.sight_work(Vec2::default(), Vec2::default()) * links.len())?;
        let link_edges = open_directions(links, &self.world.flags, |end| {
            self.place(end.plan()).map(|end| self.steadied(end))
        })
        .map(|(link, from, to)| LinkEdge {
            from,
            to,
            link,
            cost: self.rules.search_cost(links[link].cost / self.frame.cell_size),
        });
        Ok(LinkEdges::sorted(link_edges.collect()))
    }
}
