//! Lists the links that one query can use, as edges between nodes.

use std::ops::Range;

use super::goal::Goal;
use crate::backend::links::directions_where;
use crate::geom::{Cell, Vec2};
use crate::grid::Grid;
use crate::grid::bitmap::planes::Planes;
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::spot::Spot;
use crate::scene::Link;
use crate::search::Cost;
use crate::search::link_heuristic::LinkHeuristic;
use crate::search::octile::Octile;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A link edge is one direction of a link.
#[derive(Clone, Copy, Debug)]
pub struct LinkEdge {
    pub from: Place,
    pub to: Place,
    /// This is the link's index in the grid's links.
    pub link: usize,
    /// The cost is in the search's integer units.
    pub cost: Cost,
}

#[derive(Debug, Default)]
pub struct LinkEdges {
    /// The edges are sorted by the row and then the column of `from`.
    pub all: Vec<LinkEdge>,
    /// These have a bit for the column and for the row of each `from`, modulo 128, which rules out most cells at once.
    entry_lines: [u128; 2],
}

impl LinkEdges {
    fn sorted(mut link_edges: Vec<LinkEdge>) -> Self {
        link_edges.shared_sort_by_key(|edge| edge.from.spot);
        Self::new(link_edges)
    }

    fn new(link_edges: Vec<LinkEdge>) -> Self {
        let lines = |line: fn(Cell) -> i32| {
            link_edges.iter().fold(0, |all, edge| all | 1 << (line(edge.from.spot.cell()) % 128))
        };
        Self { entry_lines: [lines(|cell| cell.x), lines(|cell| cell.y)], all: link_edges }
    }

    pub fn filtered(&self, is_kept: impl FnMut(&LinkEdge) -> bool) -> Self {
        let mut edges = self.all.clone();
        edges.retain(is_kept);
        if edges.len() == self.all.len() { Self { all: edges, ..*self } } else { Self::new(edges) }
    }

    /// Lists the nodes at both ends of every edge, with repeats.
    #[inline]
    pub fn ends(&self) -> impl Iterator<Item = Spot> {
        self.all.iter().flat_map(|edge| [edge.from.spot, edge.to.spot])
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
pub struct Heuristic {
    doubled: LinkHeuristic,
    /// This is the goal, if it is one centre and there are no links. The octile distance is then all that is needed.
    plain_goal: Option<Cell>,
    octile: Octile,
}

impl Heuristic {
    pub fn new(octile: Octile, goal: &Goal, link_edges: &LinkEdges) -> Self {
        let doubled =
            |edge: &LinkEdge| (edge.from.spot.doubled(), edge.to.spot.doubled(), edge.cost.saturating_mul(2));
        Self {
            doubled: LinkHeuristic::new(octile, goal.spots, link_edges.all.iter().map(doubled)),
            plain_goal: goal.only_spot().and_then(Spot::as_centre).filter(|_| link_edges.all.is_empty()),
            octile,
        }
    }

    /// Returns a lower bound on the cost from a spot to the goal.
    #[inline(always)]
    pub fn from(&self, spot: Spot) -> Cost {
        self.doubled.from(spot.doubled()) / 2
    }

    /// Returns [`Self::from`] for a cell's centre.
    #[inline(always)]
    pub fn at_centre(&self, cell: Cell) -> Cost {
        match self.plain_goal {
            Some(goal) => self.octile.between(cell, goal),
            None => self.at_any_centre(cell),
        }
    }

    #[inline(never)]
    fn at_any_centre(&self, cell: Cell) -> Cost {
        self.from(Spot::centre_of(cell))
    }
}

impl Ground<'_> {
    /// Returns the edges of the links that the flags allow and whose ends are legal in this match.
    #[inline]
    pub fn link_edges(&self, watchdog: &mut Watchdog) -> Result<LinkEdges, Interrupted> {
        let Grid { links, link_edges: compiled, .. } = self.grid;
        if compiled.all.is_empty() {
            return Ok(LinkEdges::default());
        }
        watchdog.spend(8 * links.len())?;
        let edges = compiled.filtered(|edge| links[edge.link].condition.holds(&self.world.flags));
        // An end stays as it was compiled if it is joined to its own cell, and the match closes nothing round that.
        let is_unchanged = |inflated: &Planes, end: Place| {
            self.frame.cell_at(end.point).is_some_and(|own| {
                end.spot == Spot::centre_of(own) && inflated.minus(None).three_by_three(own) == 0
            })
        };
        let are_unchanged = |inflated| {
            edges.all.iter().all(|edge| is_unchanged(inflated, edge.from) && is_unchanged(inflated, edge.to))
        };
        if self.changes.inflated.is_none_or(are_unchanged) {
            return Ok(edges);
        }
        self.place_links(|link| link.condition.holds(&self.world.flags), watchdog)
    }

    /// Returns the edges of the links that are wanted and whose ends are legal on this ground.
    pub fn place_links(
        &self,
        is_wanted: impl Fn(&Link) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<LinkEdges, Interrupted> {
        let links = &self.grid.links;
        watchdog.spend(4 * self.sight_work(Vec2::default(), Vec2::default()) * links.len())?;
        let directions =
            directions_where(links, is_wanted, |end| self.place(end.plan()).map(|end| self.steadied(end)));
        let link_edges = directions.map(|(link, from, to)| LinkEdge {
            from,
            to,
            link,
            cost: self.rules.search_cost(links[link].cost / self.frame.cell_size),
        });
        Ok(LinkEdges::sorted(link_edges.collect()))
    }
}
