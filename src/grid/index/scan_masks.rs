//! Finds the corners that diagonal-first walks from a cell stop at, a word at a time on all eight headings.

use super::corners::{Corners, straight_jump_points};
use crate::geom::Cell;
use crate::grid::bitmap::Bitmap;
use crate::grid::bitmap::bits::Bits;
use crate::grid::bitmap::planes::Planes;
use crate::search::Node;

/// These are the eight directions of a step, as (dx, dy), row after row.
pub const HEADINGS: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The masks hold the cells that a walk passes without stopping, so a scan is a count of set bits. An array
/// by direction has the one toward lower coordinates first.
#[derive(Debug)]
pub struct ScanMasks {
    /// A straight walk passes through these cells. The first pair is for rows, and the second, transposed,
    /// for columns.
    straight: [[Bitmap; 2]; 2],
    /// A diagonal walk can enter these cells, they are not corners, and neither straight walk from them meets
    /// a stop. Most cells are such, so a diagonal skips them by the word. They are indexed by the sign of dx
    /// and then of dy.
    diagonal: [[Sheared; 2]; 2],
}

impl ScanMasks {
    /// Makes masks with which a walk stops at every corner.
    pub fn stopping_at_all_corners(open: &Planes, corners: &Corners) -> Self {
        let columns = corners.rows.transposed();
        Self::new(open, corners, [[corners.rows.clone(), corners.rows.clone()], [columns.clone(), columns]])
    }

    /// Makes masks with which a straight walk stops only at the corners that it can turn round, and at those
    /// in `also`.
    pub fn stopping_at_jump_points(open: &Planes, corners: &Corners, also: &[Cell]) -> Self {
        let [mut rows, mut columns] = [&open.rows, &open.columns].map(straight_jump_points);
        for &Cell { x, y } in also {
            rows.iter_mut().for_each(|stops| stops.fill(y, x..x + 1, true));
            columns.iter_mut().for_each(|stops| stops.fill(x, y..y + 1, true));
        }
        Self::new(open, corners, [rows, columns])
    }

    /// `rows` and `columns` hold the cells at which straight walks stop, for each direction.
    fn new(open: &Planes, corners: &Corners, [rows, columns]: [[Bitmap; 2]; 2]) -> Self {
        let straight = [
            rows.each_ref().map(|stops| open.rows.without(stops)),
            columns.each_ref().map(|stops| open.columns.without(stops)),
        ];
        let diagonal = [0, 1].map(|across| {
            let leads_to_stop_in_row =
                cells_leading_to_stops(&rows[across], &straight[0][across], across == 1);
            [0, 1].map(|down| {
                let mut skippable =
                    cells_leading_to_stops(&columns[down], &straight[1][down], down == 1).transposed();
                let row = open.rows.stride() / 64;
                for index in row + 1..skippable.word_count() - row - 1 {
                    let from_beside = open.rows.word_behind(index, across == 1)
                        & open.rows.word(index + row - 2 * row * down);
                    let must_stop =
                        skippable.word(index) | leads_to_stop_in_row.word(index) | corners.rows.word(index);
                    skippable.set_word(index, open.rows.word(index) & from_beside & !must_stop);
                }
                Sheared::new(&skippable.bits(), across == down)
            })
        });
        Self { straight, diagonal }
    }

    pub fn size_in_bytes(&self) -> usize {
        let diagonal = self.diagonal.iter().flatten().map(|sheared| &sheared.lines);
        self.straight.iter().flatten().chain(diagonal).map(Bitmap::size_in_bytes).sum()
    }

    /// Calls `found` with the first stop on each diagonal-first walk that sets out on a heading. Returns the
    /// work done, in a watchdog's units.
    #[inline(always)]
    pub fn scan(
        &self,
        open: &Planes,
        corners: &Corners,
        mut at: Cell,
        (dx, dy): (i32, i32),
        mut found: impl FnMut(Node),
    ) -> usize {
        let (across, down) = (usize::from(dx > 0), usize::from(dy > 0));
        let open = open.minus(None);
        let skippable = &self.diagonal[across][down];
        let is_diagonal = dx != 0 && dy != 0;
        let mut work = 2;
        loop {
            if is_diagonal {
                let skipped =
                    skippable.lines.bits().ones_after(skippable.position_of(open.rows.bit(at.x, at.y)), dy);
                work += 4 + skipped as usize / 64;
                at = at.offset(dx * skipped, dy * skipped);
                if !open.can_step(at, dx, dy) {
                    return work;
                }
                at = at.offset(dx, dy);
            }
            let corner = if is_diagonal { corners.at(at) } else { None };
            let mut ends = [corner, None];
            if corner.is_none() && dx != 0 {
                let steps = 1 + self.straight[0][across].bits().ones_after(at, dx);
                ends[0] = corners.at(at.offset(dx * steps, 0));
                work += steps as usize / 64;
            }
            if corner.is_none() && dy != 0 {
                let steps = 1 + self.straight[1][down].bits().ones_after(at.transposed(), dy);
                ends[1] = corners.at(at.offset(0, dy * steps));
                work += steps as usize / 64;
            }
            for end in ends.into_iter().flatten() {
                found(end);
            }
            if corner.is_some() || !is_diagonal {
                return work;
            }
        }
    }
}

/// Returns the cells of `passable` from which a walk along the row ends at one of `stops`, and not at a wall.
fn cells_leading_to_stops(stops: &Bitmap, passable: &Bitmap, is_forward: bool) -> Bitmap {
    let mut leading = Bitmap::new(stops.width(), stops.height());
    for y in 0..stops.height() {
        for x in stops.bits().runs(y, 0..stops.width(), true).flatten() {
            let length = passable.bits().ones_after(Cell::new(x, y), if is_forward { -1 } else { 1 });
            if length > 0 {
                leading.fill(y, if is_forward { x - length..x } else { x + 1..x + 1 + length }, true);
            }
        }
    }
    leading
}

/// This is a bitmap whose rows are another's diagonals. A diagonal step moves through a bitmap by its stride
/// plus or minus one bit. So cutting the bits into rows of that length, and transposing them, lines up each
/// diagonal.
#[derive(Debug)]
struct Sheared {
    lines: Bitmap,
    /// A diagonal step moves this many bits through the original bitmap.
    step: u32,
}

impl Sheared {
    fn new(bits: &Bits, x_grows_with_y: bool) -> Self {
        const CHUNK: i32 = 32;
        let step = if x_grows_with_y { bits.stride + 1 } else { bits.stride - 1 };
        let end = bits.bit(0, bits.height);
        let mut cut = Bitmap::new(step as i32, end.div_ceil(step) as i32);
        for (y, x) in
            (0..cut.height()).flat_map(|y| (0..step as i32).step_by(CHUNK as usize).map(move |x| (y, x)))
        {
            let (from, to) = (y as usize * step + x as usize, cut.bit(x, y));
            let chunk =
                if from < end { bits.window_from(from) & ((1 << CHUNK.min(step as i32 - x)) - 1) } else { 0 };
            cut.set_word(to / 64, cut.word(to / 64) | chunk << (to % 64));
        }
        Self { lines: cut.transposed(), step: step as u32 }
    }

    /// Returns where a bit of the original bitmap is in `lines`. Its column here grows with its row there.
    #[inline(always)]
    fn position_of(&self, bit: usize) -> Cell {
        Cell::new((bit as u32 / self.step) as i32, (bit as u32 % self.step) as i32)
    }
}
