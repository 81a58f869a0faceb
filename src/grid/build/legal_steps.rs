//! Works out in advance which steps lead from each cell, for the grids that are searched by single steps.

use crate::grid::bitmap::Bitmap;
use crate::scene::Terrain;
use crate::watchdog::{Interrupted, Watchdog};

/// This stands for a cell from which all eight steps lead onto its own terrain. No other cell has just the diagonal steps.
pub const UNIFORM: u8 = 0b1010_0101;

/// Returns a byte for each cell, with a bit for each neighbour that a step leads to, row after row. It may be [`UNIFORM`]
/// instead. `terrain` has an item for each cell, or none if all are alike.
pub fn legal_steps(
    open: &Bitmap,
    terrain: &[Terrain],
    four_way: bool,
    watchdog: &mut Watchdog,
) -> Result<Vec<u8>, Interrupted> {
    let (width, bits) = (open.width() as usize, open.bits());
    // An item is 0 for a closed cell, and otherwise its terrain plus one. A row has one more at each end.
    let read_row = |y: i32, row: &mut Vec<u16>| {
        row.clear();
        row.resize(width + 2, 0);
        for run in bits.runs(y, 0..open.width(), true) {
            let (first, items) =
                (y as usize * width + run.start as usize, &mut row[run.start as usize + 1..][..run.len()]);
            match terrain.get(first..first + run.len()) {
                Some(terrain) => {
                    items.iter_mut().zip(terrain).for_each(|(item, &own)| *item = u16::from(own) + 1)
                }
                None => items.fill(1),
            }
        }
    };
    let mut rows = [Vec::new(), Vec::new(), Vec::new()];
    read_row(-1, &mut rows[1]);
    read_row(0, &mut rows[2]);
    let headings = if four_way { !UNIFORM } else { u8::MAX };
    let mut steps = vec![0; width * open.height() as usize];
    for (steps, y) in steps.chunks_exact_mut(width).zip(0..) {
        watchdog.spend(width / 4)?;
        rows.rotate_left(1);
        read_row(y + 1, &mut rows[2]);
        let [[a, b, c], [d, own, e], [f, g, h]] =
            rows.each_ref().map(|row| [0, 1, 2].map(|dx| &row[dx..][..width]));
        // This loop has no branch, so that it is compiled to vector instructions.
        for x in 0..width {
            let is_open = |row: &[u16]| u8::from(row[x] != 0);
            let (up, left, right, down) = (is_open(b), is_open(d), is_open(e), is_open(g));
            let above = is_open(a) & up & left | up << 1 | (is_open(c) & up & right) << 2;
            let below = is_open(f) & down & left | down << 1 | (is_open(h) & down & right) << 2;
            let legal = (above | left << 3 | right << 4 | below << 5) & headings;
            let differs = |row: &[u16]| row[x] ^ own[x];
            let others = differs(a)
                | differs(b)
                | differs(c)
                | differs(d)
                | differs(e)
                | differs(f)
                | differs(g)
                | differs(h);
            steps[x] = if (others == 0) & (legal == u8::MAX) { UNIFORM } else { legal };
        }
    }
    Ok(steps)
}
