//! Decides which spots are nodes, and which half steps join them, from the cells around them alone.
//!
//! A *square* lies between the centres of four cells that share a corner, and holds three by three spots. A
//! *middle* is a legal spot that touches no open cell. A square is *narrow* if it holds a middle, or if its
//! only open cells are two that lie diagonally. In any other square, each legal spot is one half step from
//! open cells that ordinary steps already join. So the nodes are the legal spots of the narrow squares.

use super::spot::Spot;
use crate::geom::CellBox;
use crate::grid::bitmap::bits::Bits;
use crate::grid::bitmap::planes::{Cells, Planes};
use crate::grid::bitmap::{Bitmap, set_bits};
use crate::grid::build::clearance::{CENTRE_SLACK, Clearance, SPOTS_AT_ONCE};
use crate::watchdog::{Interrupted, Watchdog};

/// Returns the bit for an offset of up to one half cell, in a set of three by three spots.
const fn bit(dx: i32, dy: i32) -> u32 {
    1 << (3 * (dy + 1) + dx + 1)
}

/// Lists the offsets in a set of three by three spots.
fn offsets(set: u32) -> impl Iterator<Item = (i32, i32)> {
    set_bits(set.into()).map(|position| (position as i32 % 3 - 1, position as i32 / 3 - 1))
}

/// Returns the spots of a square that are one half step from the one at an offset.
fn neighbours(x: i32, y: i32) -> u32 {
    let columns = (0b111 << (x + 1) >> 1) & 0b111;
    let rows = (0o111 << (3 * (y + 1)) >> 3) & 0o111;
    (columns * rows) & !bit(x, y)
}

/// These are the five spots of a square that are no centres, each with the centres of the cells that it touches.
const OFF_CENTRE: [((i32, i32), u32); 5] = [
    ((0, -1), bit(-1, -1) | bit(1, -1)),
    ((-1, 0), bit(-1, -1) | bit(-1, 1)),
    ((0, 0), CENTRES),
    ((1, 0), bit(1, -1) | bit(1, 1)),
    ((0, 1), bit(-1, 1) | bit(1, 1)),
];
const CENTRES: u32 = DIAGONALS[0] | DIAGONALS[1];
const DIAGONALS: [u32; 2] = [bit(-1, -1) | bit(1, 1), bit(1, -1) | bit(-1, 1)];

/// This is a view of the spots of a grid, for a radius of over half a cell.
#[derive(Clone, Copy)]
pub struct Lattice<'a> {
    pub clearance: &'a Clearance,
    pub open: &'a Cells<'a>,
    pub enterable: &'a Cells<'a>,
    pub four_way: bool,
    /// This has a bit for each spot, set for the compiled grid's nodes that are no centres. It saves working
    /// those out again, and is `None` if they are not known yet or there are none.
    pub compiled_nodes: Option<&'a Bitmap>,
    /// A match has changed only the squares that have one of these cells.
    pub changed: Option<&'a Planes>,
}

impl Lattice<'_> {
    /// Estimates the work of one call to [`Self::half_steps`].
    pub fn work(&self) -> usize {
        32 * (1 + self.clearance.margin() as usize)
    }

    /// Whether a spot that is no centre is legal. It may be anywhere.
    pub fn is_legal(&self, spot: Spot) -> bool {
        self.clearance.legal_spots(&self.enterable.rows, spot, 1) != 0
    }

    /// Whether a spot, which must be on the grid or its edge, is legal and touches no open cell.
    pub fn is_middle(&self, spot: Spot) -> bool {
        !spot.is_centre() && !spot.touching_cells().any(|cell| self.open.is_open(cell)) && self.is_legal(spot)
    }

    /// Whether a spot that is no centre is a node. It may be anywhere.
    pub fn is_node(&self, spot: Spot) -> bool {
        self.is_legal(spot)
            && squares_of(spot)
                .any(|corner| self.nodes(corner) & bit(spot.x - corner.x, spot.y - corner.y) != 0)
    }

    /// Returns the set of nodes in the square round a corner. It is empty unless the square is narrow.
    fn nodes(&self, corner: Spot) -> u32 {
        let cell = corner.cell();
        let centres_in = |rows: &Bits| {
            let pair = |y: i32| rows.window_from(rows.bit(cell.x - 1, y)) as u32 & 3;
            let spread = |pair: u32| pair & 1 | (pair & 2) << 1;
            spread(pair(cell.y - 1)) | spread(pair(cell.y)) << 6
        };
        let open = centres_in(&self.open.rows);
        if open.count_ones() > 2 {
            return 0;
        }
        let touching_where = |is_wanted: &dyn Fn(u32) -> bool| {
            let wanted = OFF_CENTRE.iter().filter(|&&(_, touching)| is_wanted(touching));
            wanted.fold(0, |set, &((dx, dy), _)| set | bit(dx, dy))
        };
        let known = self
            .compiled_nodes
            .filter(|_| self.changed.is_none_or(|cells| centres_in(&cells.rows.bits()) == 0));
        let legal_among = |spots: u32| match known.map(Bitmap::bits) {
            Some(nodes) => {
                let three = |dy: i32| nodes.window_from(nodes.bit(corner.x - 1, corner.y + dy)) as u32 & 7;
                spots & (three(-1) | three(0) << 3 | three(1) << 6)
            }
            None => (offsets(spots).filter(|&(dx, dy)| self.is_legal(corner.offset(dx, dy))))
                .fold(0, |set, (dx, dy)| set | bit(dx, dy)),
        };
        let middles = legal_among(touching_where(&|touching| touching & open == 0));
        if middles == 0 && !DIAGONALS.contains(&open) {
            return 0;
        }
        // A spot between two open cells helps only a character that cannot leave them diagonally.
        let others =
            touching_where(&|touching| touching & open != 0 && (self.four_way || touching & !open != 0));
        open | middles | legal_among(others)
    }

    /// Lists the nodes that one half step leads to from a legal spot. Every half step works both ways.
    pub fn half_steps(&self, from: Spot) -> impl Iterator<Item = Spot> + use<> {
        let mut steps = 0;
        for corner in squares_of(from) {
            let nodes = self.nodes(corner);
            let (x, y) = (from.x - corner.x, from.y - corner.y);
            if nodes & bit(x, y) == 0 {
                continue;
            }
            for (to_x, to_y) in offsets(nodes & neighbours(x, y)) {
                let (dx, dy) = (to_x - x, to_y - y);
                let can_turn = || nodes & (bit(to_x, y) | bit(x, to_y)) != 0;
                if dx == 0
                    || dy == 0
                    || (!(self.four_way && can_turn()) && self.is_diagonal_clear(from, dx, dy))
                {
                    steps |= bit(dx, dy);
                }
            }
        }
        offsets(steps).map(move |(dx, dy)| from.offset(dx, dy))
    }

    /// Whether a diagonal half step between two legal spots is legal. Any half step is nearest to a wall at
    /// one of its ends, except that one from edge to edge may be so half way.
    fn is_diagonal_clear(&self, from: Spot, dx: i32, dy: i32) -> bool {
        let half_way = from.position().along(Spot::new(dx, dy).position(), 0.5);
        !self.clearance.may_graze_half_steps
            || (from.x ^ from.y) & 1 == 0
            || self.clearance.is_kept(self.enterable, half_way, half_way, CENTRE_SLACK)
    }

    /// Calls `visit` with each spot that makes its squares narrow, among those that a box of cells holds: the
    /// middles, and the corners between two diagonal open cells.
    pub fn for_each_narrow_spot(
        &self,
        cells: CellBox,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(Spot),
    ) -> Result<(), Interrupted> {
        let (open, enterable) = (&self.open.rows, &self.enterable.rows);
        for x in cells.columns().step_by(SPOTS_AT_ONCE as usize) {
            let within = (1 << SPOTS_AT_ONCE.min(cells.high.x + 1 - x)) - 1;
            let mut before = open.window_from(open.bit(x - 1, cells.low.y - 1));
            watchdog.spend(cells.rows().len() * (4 + self.clearance.margin() as usize))?;
            for y in cells.rows() {
                // Bit `n` of each says whether that cell, of the four at the low corner of cell (x + n, y), is open.
                let left = open.window_from(open.bit(x - 1, y));
                let (own, below, diagonal) = (left >> 1, before >> 1, before);
                before = left;
                let closed = !own & enterable.window_from(enterable.bit(x, y)) & within;
                let crossed = (own ^ left) & !(own ^ diagonal) & !(left ^ below) & within;
                if closed | crossed == 0 {
                    continue;
                }
                let corner = Spot::new(2 * x, 2 * y);
                let mut visit_all = |first: Spot, set: u64| {
                    set_bits(set).for_each(|column| visit(first.offset(2 * column as i32, 0)));
                };
                let legal = |first: Spot, set: u64| self.clearance.legal_spots(enterable, first, set);
                visit_all(corner, crossed | legal(corner, closed & !(left | below | diagonal)));
                visit_all(corner.offset(1, 0), legal(corner.offset(1, 0), closed & !below));
                visit_all(corner.offset(0, 1), legal(corner.offset(0, 1), closed & !left));
            }
        }
        Ok(())
    }
}

/// Lists the corners at the middle of the one, two or four squares that hold a spot.
fn squares_of(spot: Spot) -> impl Iterator<Item = Spot> {
    spot.offset(1, 1).touching_cells().map(|cell| Spot::new(2 * cell.x, 2 * cell.y))
}
