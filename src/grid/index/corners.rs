//! Finds the index's nodes: the open cells diagonally off a wall's convex corner.

use crate::geom::Cell;
use crate::grid::bitmap::Bitmap;
use crate::search::Node;

/// Returns the cells at which a walk along a row has just passed a wall beside it, and so has a forced
/// neighbour. The first bitmap is for walks toward lower columns, and the second toward higher. Together they
/// hold all the corners.
pub fn straight_jump_points(open: &Bitmap) -> [Bitmap; 2] {
    let row = open.stride() / 64;
    [false, true].map(|is_forward| {
        let opens = |beside: usize| open.word(beside) & !open.word_behind(beside, is_forward);
        let mut turns = Bitmap::new(open.width(), open.height());
        for index in row + 1..open.word_count() - row - 1 {
            let arrives = open.word(index) & open.word_behind(index, is_forward);
            turns.set_word(index, arrives & (opens(index - row) | opens(index + row)));
        }
        turns
    })
}

/// The corners are numbered row after row, and those numbers are the index's nodes.
#[derive(Debug)]
pub struct Corners {
    /// A cell is set here if it is a corner.
    pub rows: Bitmap,
    /// This counts, for each word of `rows`, the corners that come before it.
    before: Vec<u32>,
    /// This holds each corner's column and row.
    cells: Vec<[u16; 2]>,
}

impl Corners {
    pub const BYTES_PER_NODE: usize = size_of::<[u16; 2]>();

    /// Finds the corners, and counts the cells of `also` among them. Returns `None` if there are more than `most`.
    pub fn new(open: &Bitmap, also: &[Cell], most: usize) -> Option<Self> {
        let [backward, forward] = straight_jump_points(open);
        let mut rows = backward.union(&forward);
        also.iter().for_each(|cell| rows.fill(cell.y, cell.x..cell.x + 1, true));
        let mut cells = Vec::with_capacity(Some(rows.count_ones() as usize).filter(|&count| count <= most)?);
        let in_row =
            |y: i32| rows.bits().runs(y, 0..rows.width(), true).flatten().map(move |x| [x as u16, y as u16]);
        cells.extend((0..rows.height()).flat_map(in_row));
        let counts = (0..rows.word_count()).map(|index| rows.word(index).count_ones());
        let before = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
        Some(Self { rows, before, cells })
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.rows.size_in_bytes() + size_of_val(&*self.before) + size_of_val(&*self.cells)
    }

    #[inline(always)]
    pub fn cell(&self, node: Node) -> Cell {
        let [x, y] = self.cells[node as usize];
        Cell::new(x.into(), y.into())
    }

    /// Returns a node's cell, or `None` if the node is past the corners.
    #[inline(always)]
    pub fn get(&self, node: Node) -> Option<Cell> {
        self.cells.get(node as usize).map(|&[x, y]| Cell::new(x.into(), y.into()))
    }

    /// Returns the node at a cell, or `None` if it is no corner. The cell may be one step outside the grid.
    #[inline(always)]
    pub fn at(&self, cell: Cell) -> Option<Node> {
        let bit = self.rows.bit(cell.x, cell.y);
        let up_to_bit = self.rows.word(bit / 64) << (63 - bit % 64);
        (up_to_bit >> 63 == 1).then(|| self.before[bit / 64] + up_to_bit.count_ones() - 1)
    }
}
