//! The cells at convex corners, and the scans that find those next to a cell.

use crate::geom::Cell;
use crate::grid::bitmap::Bitmap;
use crate::grid::bits::{Bits, WINDOW};
use crate::grid::cells::{Cells, Planes};
use crate::search::Node;

pub const HEADINGS: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The cells at which a walk along a row has just passed a wall beside it: going backward, and forward.
/// Between them they are all the corners.
pub fn turning_cells(open: &Bitmap) -> [Bitmap; 2] {
    let row = open.stride() / 64;
    [false, true].map(|is_forward| {
        let behind = |index: usize| {
            if is_forward {
                open.word(index) << 1 | open.word(index - 1) >> 63
            } else {
                open.word(index) >> 1 | open.word(index + 1) << 63
            }
        };
        let opens = |beside: usize| open.word(beside) & !behind(beside);
        let mut turns = Bitmap::new(open.width(), open.height());
        for index in row + 1..open.word_count() - row - 1 {
            turns.set_word(
                index,
                open.word(index) & behind(index) & (opens(index - row) | opens(index + row)),
            );
        }
        turns
    })
}

/// The open cells that a walk passes straight through: along a row and along a column, each backward and
/// forward.
type Lanes<T> = [[T; 2]; 2];

/// Numbered row after row.
#[derive(Debug)]
pub struct Corners {
    rows: Bitmap,
    /// The open cells that are not corners, along a row and along a column.
    plain: [Bitmap; 2],
    /// The open cells that are not turning cells.
    onward: Lanes<Bitmap>,
    /// For each word of the rows, how many corners come before it.
    before: Vec<u32>,
    cells: Vec<[u16; 2]>,
}

impl Corners {
    pub const BYTES_PER_NODE: usize = size_of::<[u16; 2]>();

    /// `turns` are the turning cells of the rows, and `rows` their union.
    pub fn new(open: &Planes, rows: Bitmap, turns: [Bitmap; 2]) -> Self {
        let counts = (0..rows.word_count()).map(|index| rows.word(index).count_ones());
        let before = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
        let in_row =
            |y: i32| rows.bits().runs(y, 0..rows.width(), true).flatten().map(move |x| [x as u16, y as u16]);
        let mut cells: Vec<_> = (0..rows.height()).flat_map(in_row).collect();
        cells.shrink_to_fit();
        let plain = [open.rows.without(&rows), open.columns.without(&rows.transposed())];
        let onward = [
            turns.map(|turns| open.rows.without(&turns)),
            turning_cells(&open.columns).map(|turns| open.columns.without(&turns)),
        ];
        Self { rows, plain, onward, before, cells }
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        let bitmaps = self.onward.iter().flatten().chain(&self.plain).chain([&self.rows]);
        bitmaps.map(Bitmap::size_in_bytes).sum::<usize>()
            + size_of_val(&*self.before)
            + size_of_val(&*self.cells)
    }

    #[inline(always)]
    pub fn cell(&self, node: Node) -> Cell {
        let [x, y] = self.cells[node as usize];
        Cell::new(x.into(), y.into())
    }

    /// The cell may be one step outside the grid.
    #[inline(always)]
    pub fn at(&self, cell: Cell) -> Option<Node> {
        let bit = self.rows.bit(cell.x, cell.y);
        let up_to_bit = self.rows.word(bit / 64) << (63 - bit % 64);
        (up_to_bit >> 63 == 1).then(|| self.before[bit / 64] + up_to_bit.count_ones() - 1)
    }
}

pub struct Scanner<'a> {
    pub open: Cells<'a>,
    lanes: Lanes<Bits<'a>>,
    corners: &'a Corners,
    /// In a meter's units.
    pub work: usize,
}

impl<'a> Scanner<'a> {
    /// Stops at every corner.
    #[inline(always)]
    pub fn of_all(open: &'a Planes, corners: &'a Corners) -> Self {
        let [rows, columns] = &corners.plain;
        Self { open: open.less(None), lanes: [[rows.bits(); 2], [columns.bits(); 2]], corners, work: 0 }
    }

    /// On a straight walk, stops only at the corners that it can turn round.
    #[inline(always)]
    pub fn of_turns(open: &'a Planes, corners: &'a Corners) -> Self {
        let lanes = |[backward, forward]: &'a [Bitmap; 2]| [backward.bits(), forward.bits()];
        Self {
            open: open.less(None),
            lanes: [lanes(&corners.onward[0]), lanes(&corners.onward[1])],
            corners,
            work: 0,
        }
    }

    /// Finds the first corner on each diagonal-first walk that sets out on a heading.
    #[inline(always)]
    pub fn scan(&mut self, from: Cell, dx: i32, dy: i32, mut found: impl FnMut(Node)) {
        let found = &mut found;
        if dx != 0 && dy != 0 {
            self.fan(from, dx, dy, None, found);
        } else {
            self.ray(from, dx, dy, i32::MAX, found);
        }
    }

    /// Finds the corners to which every cheapest walk over open ground is legal and meets no other corner.
    /// A cheapest path to the cell can always be taken through one of these last.
    #[inline(always)]
    pub fn scan_nearest(&mut self, from: Cell, mut found: impl FnMut(Node)) {
        let found = &mut found;
        let mut free = [[0; 2]; 2];
        for (side, sign) in [(0, -1), (1, 1)] {
            free[side] = [self.ray(from, sign, 0, i32::MAX, found), self.ray(from, 0, sign, i32::MAX, found)];
        }
        for (across, down) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            self.fan(
                from,
                2 * across as i32 - 1,
                2 * down as i32 - 1,
                Some([free[across][0], free[down][1]]),
                found,
            );
        }
    }

    /// Steps diagonally, with a ray along each axis from each step. With `reach`, no ray goes farther than
    /// that or than any before it.
    #[inline(always)]
    fn fan(
        &mut self,
        mut at: Cell,
        dx: i32,
        dy: i32,
        mut reach: Option<[i32; 2]>,
        found: &mut impl FnMut(Node),
    ) {
        let mut has_room = self.open.can_step(at, dx, dy);
        while has_room {
            at = at.offset(dx, dy);
            if let Some(corner) = self.corners.at(at) {
                return found(corner);
            }
            let [across, down] = reach.unwrap_or([i32::MAX; 2]);
            let free = [self.ray(at, dx, 0, across, found), self.ray(at, 0, dy, down, found)];
            reach = reach.map(|_| free);
            // The rays have usually shown already that both cells beside the next step are open.
            has_room = if free[0] > 0 && free[1] > 0 {
                self.open.is_open(at.offset(dx, dy))
            } else {
                self.open.can_step(at, dx, dy)
            };
        }
    }

    /// Finds a corner up to `reach` steps along an axis. Returns how many of those steps come before a stop.
    #[inline(always)]
    fn ray(&mut self, from: Cell, dx: i32, dy: i32, reach: i32, found: &mut impl FnMut(Node)) -> i32 {
        let free = if dx != 0 {
            plain_steps(&self.lanes[0][usize::from(dx > 0)], from, dx, reach)
        } else {
            plain_steps(&self.lanes[1][usize::from(dy > 0)], from.transposed(), dy, reach)
        };
        self.work += 2 + free as usize / 64;
        if free < reach
            && let Some(corner) = self.corners.at(from.offset(dx * (free + 1), dy * (free + 1)))
        {
            found(corner);
        }
        free
    }
}

/// How many cells in a row after `from` are set, up to `most`. The border ends every run.
#[inline(always)]
fn plain_steps(plain: &Bits, from: Cell, direction: i32, most: i32) -> i32 {
    let mut steps = 0;
    loop {
        let bit = plain.bit(from.x + direction * (steps + 1), from.y);
        let run = if direction > 0 {
            plain.window_from(bit).trailing_ones()
        } else {
            plain.window_to(bit).leading_ones()
        };
        steps += (run as i32).min(WINDOW);
        if (run as i32) < WINDOW || steps >= most {
            return steps.min(most);
        }
    }
}
