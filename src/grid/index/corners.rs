//! The cells at convex corners, and the scans that find those next to a cell.

use crate::geom::Cell;
use crate::grid::bitmap::Bitmap;
use crate::grid::bits::{Bits, WINDOW};
use crate::grid::cells::{Cells, Planes};
use crate::search::Node;

pub const HEADINGS: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The open cells with a blocked cell diagonally next to them, and open ones on both sides of that.
pub fn convex_corners(open: &Bitmap) -> Bitmap {
    let (mut corners, row) = (Bitmap::new(open.width(), open.height()), open.stride() / 64);
    let left = |index: usize| open.word(index) << 1 | open.word(index - 1) >> 63;
    let right = |index: usize| open.word(index) >> 1 | open.word(index + 1) << 63;
    for index in row + 1..open.word_count() - row - 1 {
        let toward =
            |other: usize| open.word(other) & (left(index) & !left(other) | right(index) & !right(other));
        corners.set_word(index, open.word(index) & (toward(index - row) | toward(index + row)));
    }
    corners
}

/// Numbered row after row.
#[derive(Debug)]
pub struct Corners {
    planes: Planes,
    /// For each word of the rows, how many corners come before it.
    before: Vec<u32>,
    cells: Vec<[u16; 2]>,
}

impl Corners {
    pub const BYTES_PER_NODE: usize = size_of::<[u16; 2]>();

    pub fn new(rows: Bitmap) -> Self {
        let counts = (0..rows.word_count()).map(|index| rows.word(index).count_ones());
        let before = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
        let in_row =
            |y: i32| rows.bits().runs(y, 0..rows.width(), true).flatten().map(move |x| [x as u16, y as u16]);
        let mut cells: Vec<_> = (0..rows.height()).flat_map(in_row).collect();
        cells.shrink_to_fit();
        Self { planes: Planes::new(rows), before, cells }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.planes.size_in_bytes() + size_of_val(&*self.before) + size_of_val(&*self.cells)
    }

    #[inline(always)]
    pub fn cell(&self, node: Node) -> Cell {
        let [x, y] = self.cells[node as usize];
        Cell::new(x.into(), y.into())
    }

    /// The cell may be one step outside the grid.
    #[inline(always)]
    pub fn at(&self, cell: Cell) -> Option<Node> {
        let bit = self.planes.rows.bit(cell.x, cell.y);
        let up_to_bit = self.planes.rows.word(bit / 64) << (63 - bit % 64);
        (up_to_bit >> 63 == 1).then(|| self.before[bit / 64] + up_to_bit.count_ones() - 1)
    }
}

pub struct Scanner<'a> {
    pub open: Cells<'a>,
    /// The open cells that are not corners.
    plain: Cells<'a>,
    corners: &'a Corners,
    /// In a meter's units.
    pub work: usize,
}

impl<'a> Scanner<'a> {
    #[inline(always)]
    pub fn new(open: &'a Planes, corners: &'a Corners) -> Self {
        Self { open: open.less(None), plain: open.less(Some(&corners.planes)), corners, work: 0 }
    }

    /// Finds the first corner on each diagonal-first walk that sets out on a heading.
    #[inline(always)]
    pub fn scan(&mut self, from: Cell, dx: i32, dy: i32, found: &mut impl FnMut(Node)) {
        if dx != 0 && dy != 0 {
            self.fan(from, dx, dy, None, found);
        } else {
            self.ray(from, dx, dy, i32::MAX, found);
        }
    }

    /// Finds the corners to which every cheapest walk over open ground is legal and meets no other corner.
    /// A cheapest path to the cell can always be taken through one of these last.
    #[inline(always)]
    pub fn scan_nearest(&mut self, from: Cell, found: &mut impl FnMut(Node)) {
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
        while self.open.can_step(at, dx, dy) {
            at = at.offset(dx, dy);
            if let Some(corner) = self.corners.at(at) {
                return found(corner);
            }
            let [across, down] = reach.unwrap_or([i32::MAX; 2]);
            let free = [self.ray(at, dx, 0, across, found), self.ray(at, 0, dy, down, found)];
            reach = reach.map(|_| free);
        }
    }

    /// Finds a corner up to `reach` steps along an axis. Returns how many of those steps are plain cells.
    #[inline(always)]
    fn ray(&mut self, from: Cell, dx: i32, dy: i32, reach: i32, found: &mut impl FnMut(Node)) -> i32 {
        let free = if dx != 0 {
            plain_steps(&self.plain.rows, from, dx, reach)
        } else {
            plain_steps(&self.plain.columns, from.transposed(), dy, reach)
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
