//! Describes the nodes at which a search may end.

use crate::geom::{Cell, CellBox, EDGE_TOLERANCE, Vec2};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;

/// A goal is one node, or all the centres and middles that are in a disc.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// This box holds all the cells whose centre is in the goal. It is empty if there are none.
    pub bounds: CellBox,
    /// This box holds all the goal's spots, as [`Spot::doubled`] gives them.
    pub spots: CellBox,
    /// The disc is a centre and a squared radius, in cells. Without it the goal is one spot.
    disc: Option<(Vec2, f64)>,
}

impl Goal {
    #[inline]
    pub fn at(spot: Spot) -> Self {
        Self::new(CellBox::of(spot.doubled()), None)
    }

    #[inline]
    fn new(spots: CellBox, disc: Option<(Vec2, f64)>) -> Self {
        let CellBox { low, high } = spots;
        let bounds =
            CellBox { low: Spot::new(low.x, low.y).cell(), high: Spot::new(high.x - 1, high.y - 1).cell() };
        Self { bounds, spots, disc }
    }

    /// Returns the goal of the centres and middles that are at most `distance` from `point`, both in world
    /// units. Returns `None` if the box around that disc can hold none.
    pub fn within(distance: f64, point: Vec2, ground: &Ground) -> Option<Self> {
        let frame = ground.frame;
        let (middle, radius) = (frame.in_cells(point), distance / frame.cell_size + EDGE_TOLERANCE);
        // The box is rounded inward, to spots or to centres.
        let step = if ground.may_be_narrow() { 1.0 } else { 2.0 };
        let first = |middle: f64| (((2.0 * (middle - radius) - 1.0) / step).ceil() * step + 1.0) as i32;
        let last = |middle: f64| (((2.0 * (middle + radius) - 1.0) / step).floor() * step + 1.0) as i32;
        let (low, high) =
            (Cell::new(first(middle.x), first(middle.y)), Cell::new(last(middle.x), last(middle.y)));
        let centres =
            CellBox { low: Cell::new(1, 1), high: Spot::centre_of(frame.all_cells().high).doubled() };
        Some(Self::new(CellBox { low, high }.intersection(centres)?, Some((middle, radius * radius))))
    }

    /// Returns the one spot of the goal's box, or `None` if it holds more.
    pub fn only_spot(&self) -> Option<Spot> {
        let CellBox { low, high } = self.spots;
        (low == high).then_some(Spot::new(low.x, low.y))
    }

    /// Whether a node is in the goal.
    #[inline]
    pub fn holds(&self, spot: Spot, ground: &Ground) -> bool {
        self.spots.contains(spot.doubled())
            && self.is_in_disc(spot.position())
            && (self.disc.is_none() || spot.is_centre() || ground.lattice().is_middle(spot))
    }

    /// Whether a cell's centre is in the goal.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.bounds.columns().contains(&cell.x)
            && self.bounds.rows().contains(&cell.y)
            && self.is_in_disc(cell.centre())
    }

    /// Whether the goal may have a spot between the centres of a box of cells.
    pub fn may_meet(&self, cells: CellBox) -> bool {
        let (low, high) = (cells.low.centre(), cells.high.centre());
        self.disc.is_none_or(|(middle, _)| {
            self.is_in_disc(Vec2::new(middle.x.clamp(low.x, high.x), middle.y.clamp(low.y, high.y)))
        })
    }

    /// Whether the edge of the goal's disc passes between the centres of a box of cells.
    pub fn has_rim_in(&self, cells: CellBox) -> bool {
        let CellBox { low, high } = cells;
        let corners = [low, high, Cell::new(low.x, high.y), Cell::new(high.x, low.y)];
        self.may_meet(cells) && !corners.into_iter().all(|corner| self.is_in_disc(corner.centre()))
    }

    #[inline]
    fn is_in_disc(&self, at: Vec2) -> bool {
        self.disc.is_none_or(|(middle, squared_radius)| middle.to(at).dot(middle.to(at)) <= squared_radius)
    }

    /// Returns the first column of the goal that a scan in direction `dx` meets, from a cell outside the
    /// goal. Returns `None`, or a column behind the cell, if it meets none.
    #[inline]
    pub fn first_in_row(&self, from: Cell, dx: i32) -> Option<i32> {
        if !self.bounds.rows().contains(&from.y) || self.bounds.low.x > self.bounds.high.x {
            return None;
        }
        if self.disc.is_none() { Some(self.bounds.low.x) } else { self.edge_of_disc(from, dx) }
    }

    /// Does for a scan along a column what [`Self::first_in_row`] does for a row, and returns a row.
    #[inline]
    pub fn first_in_column(&self, from: Cell, dy: i32) -> Option<i32> {
        if !self.bounds.columns().contains(&from.x) {
            return None;
        }
        let disc = self.disc.map(|(middle, squared_radius)| (middle.transposed(), squared_radius));
        Self { bounds: self.bounds.transposed(), spots: self.spots.transposed(), disc }
            .first_in_row(from.transposed(), dy)
    }

    /// Finds the disc's first column by bisection on [`Self::contains`], so that the two cannot disagree by
    /// rounding.
    #[cold]
    fn edge_of_disc(&self, from: Cell, dx: i32) -> Option<i32> {
        let (middle, _) = self.disc?;
        let (mut outside, mut inside) = (from.x, self.bounds.nearest_to(Cell::holding(middle)).x);
        if (inside - outside) * dx <= 0 || !self.contains(Cell::new(inside, from.y)) {
            return None;
        }
        while inside.abs_diff(outside) > 1 {
            let between = inside.midpoint(outside);
            *(if self.contains(Cell::new(between, from.y)) { &mut inside } else { &mut outside }) = between;
        }
        Some(inside)
    }
}
