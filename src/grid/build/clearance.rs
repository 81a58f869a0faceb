//! Works out what a character's radius rules out: cell centres, points and segments too near to a wall.

use std::f64::consts::SQRT_2;

use crate::geom::{CellBox, Vec2};
use crate::grid::bitmap::bits::{Bits, WINDOW};
use crate::grid::bitmap::planes::Cells;
use crate::grid::bitmap::{BAND, Bitmap};
use crate::grid::narrow::spot::Spot;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A point at exactly the radius is legal, and rounding may put a cell centre or any other spot this much
/// nearer, in cells.
pub const CENTRE_SLACK: f64 = 1e-9;
/// A point may move this far, in cells, on its way to world units and back.
const CONVERSION_SLACK: f64 = 5e-7;

/// Fixed-point numbers have this many fractional bits, which leaves room for the square of a grid's longest side.
const FRACTION: u32 = 28;
/// Over a grid's longest side, their rounding adds up to less than this many cells.
const FIXED_POINT_DRIFT: f64 = 1e-3;

/// [`Clearance::legal_spots`] tests this many spots at once.
pub const SPOTS_AT_ONCE: i32 = 32;

/// This is one row of the cells that a character covers, relative to the cell that holds its spot.
#[derive(Debug)]
struct CoveredRun {
    dy: i32,
    dx: i32,
    length: i32,
}

#[derive(Debug)]
pub struct Clearance {
    /// The character's radius is measured in cells.
    pub radius: f64,
    /// A segment that footpath makes may come this much nearer than the radius, in cells. That lets it start
    /// where a game has rounded an exact fit to 32-bit floats.
    pub own_slack: f64,
    /// A point or segment of the caller's may come this much nearer than the radius, in cells. It allows for
    /// one more rounding, so that what footpath returns passes when it is sent back.
    pub callers_slack: f64,
    /// Whether a corner can be too near to the middle of a diagonal half step, and yet to neither of its ends.
    pub may_graze_half_steps: bool,
    /// In the row that is `n` rows from it, a blocked cell rules out the centres up to `half_widths[n]`
    /// columns away.
    half_widths: Vec<i32>,
    /// These are the cells that the character covers, longest run first, on a corner, on a row's edge and on a
    /// column's edge.
    footprints: [Vec<CoveredRun>; 3],
}

impl Clearance {
    /// `f32_error` is the most that rounding can move a point of the grid. Both are in cells.
    pub fn new(radius: f64, f32_error: f64) -> Self {
        let gap = |cells: i32| (f64::from(cells) - 0.5).max(0.0).powi(2);
        let is_too_near = |dx: i32, dy: i32| (gap(dx) + gap(dy)).sqrt() < radius - CENTRE_SLACK;
        let rows = (0..).take_while(|&dy| dy == 0 || is_too_near(0, dy));
        // Such a corner is an odd number of quarter diagonals from the middle, and the ends are one to each side.
        let quarters = radius * 2.0 * SQRT_2;
        let nearest = 2.0 * ((quarters - 1.0) / 2.0).floor() + 1.0;
        Self {
            radius,
            may_graze_half_steps: quarters <= libm::hypot(nearest, 1.0) + CONVERSION_SLACK,
            own_slack: CONVERSION_SLACK + f32_error,
            callers_slack: 2.0 * (CONVERSION_SLACK + f32_error),
            footprints: [(0, 0), (1, 0), (0, 1)].map(|(x, y)| footprint(Spot::new(x, y).position(), radius)),
            half_widths: rows.map(|dy| (1..).take_while(|&dx| is_too_near(dx, dy)).count() as i32).collect(),
        }
    }

    /// Returns how many cells away, along an axis, a blocked cell rules out centres. It is 0 for a radius of
    /// up to half a cell.
    pub fn margin(&self) -> i32 {
        self.half_widths[0]
    }

    /// Returns the enterable cells whose centre is legal. This is a morphological erosion by the radius.
    pub fn erode(&self, enterable: &Bitmap, watchdog: &mut Watchdog) -> Result<Bitmap, Interrupted> {
        let mut open = enterable.clone();
        let mut eroded = enterable.clone();
        let mut eroded_by = 0;
        for (dy, &half_width) in self.half_widths.iter().enumerate().rev() {
            watchdog.spend(enterable.word_count())?;
            (eroded_by..half_width).for_each(|_| eroded.erode_rows());
            eroded_by = half_width;
            open.intersect_shifted(&eroded, dy as i32);
            open.intersect_shifted(&eroded, -(dy as i32));
        }
        Ok(open)
    }

    /// Sets in `inflated` the cells within `clip` whose centre is in `blocked` or too near it.
    #[inline(always)]
    pub fn inflate(&self, inflated: &mut Bitmap, blocked: CellBox, clip: CellBox) {
        let (margin, all) = (self.margin(), blocked.grown(self.margin()));
        let width = blocked.high.x - blocked.low.x + 1;
        if width + 2 * margin > WINDOW || all.intersection(clip) != Some(all) {
            return self.inflate_by_rows(inflated, blocked, clip);
        }
        inflated.change_windows(all, |y, word, shift| {
            let half_width = self.half_widths[(blocked.low.y - y).max(y - blocked.high.y).max(0) as usize];
            word | ((1 << (width + 2 * half_width)) - 1) << (shift as i32 + margin - half_width)
        });
    }

    #[inline(never)]
    fn inflate_by_rows(&self, inflated: &mut Bitmap, blocked: CellBox, clip: CellBox) {
        for y in blocked.grown(self.margin()).intersection(clip).into_iter().flat_map(CellBox::rows) {
            let half_width = self.half_widths[(blocked.low.y - y).max(y - blocked.high.y).max(0) as usize];
            let columns = (blocked.low.x - half_width).max(clip.low.x)
                ..(blocked.high.x + half_width).min(clip.high.x) + 1;
            if !columns.is_empty() {
                inflated.fill(y, columns, true);
            }
        }
    }

    /// Returns which of some spots are legal. Bit `n` of `spots` stands for the one that is `n` cells along the
    /// row from `first`, which is no centre and may be anywhere. The radius must be over half a cell.
    #[inline]
    pub fn legal_spots(&self, enterable: &Bits, first: Spot, mut spots: u64) -> u64 {
        debug_assert!(spots >> SPOTS_AT_ONCE == 0 && self.margin() > 0);
        const LONGEST_PART: i32 = WINDOW - SPOTS_AT_ONCE;
        let cell = first.cell();
        for run in &self.footprints[(first.x & 1 | (first.y & 1) << 1) as usize] {
            let (mut x, mut left, y) = (cell.x + run.dx, run.length, cell.y + run.dy);
            if spots == 0 || !(0..enterable.height).contains(&y) {
                return 0;
            }
            while left > 0 {
                // Each round doubles the length of the run that a set bit stands for.
                let (mut runs, mut length, part) = (enterable.window_at(x, y), 1, left.min(LONGEST_PART));
                while 2 * length < part {
                    runs &= runs >> length;
                    length *= 2;
                }
                spots &= runs & runs >> (part - length);
                (x, left) = (x + part, left - part);
            }
        }
        spots
    }

    /// Whether a segment, in cells, stays at least the radius minus `slack` from every cell that is not
    /// enterable. It always does if that distance is zero, so line of sight needs a test of its own.
    #[inline]
    pub fn is_kept(&self, enterable: &Cells, a: Vec2, b: Vec2, slack: f64) -> bool {
        let radius = self.radius - slack;
        if radius <= 0.0 {
            true
        } else if (b.x - a.x).abs() >= (b.y - a.y).abs() {
            capsule_is_open(&enterable.rows, enterable.bands(false), a, b, radius)
        } else {
            capsule_is_open(&enterable.columns, enterable.bands(true), a.transposed(), b.transposed(), radius)
        }
    }
}

/// Returns the cells that are too near to a point of cell (0, 0), longest run first.
fn footprint(at: Vec2, radius: f64) -> Vec<CoveredRun> {
    let gap = |at: f64, cell: i32| (f64::from(cell) - at).max(at - f64::from(cell + 1)).max(0.0).powi(2);
    let range = -(radius as i32) - 1..radius as i32 + 2;
    let mut runs = Vec::from_iter(range.clone().filter_map(|dy| {
        let mut columns =
            range.clone().filter(|&dx| (gap(at.x, dx) + gap(at.y, dy)).sqrt() < radius - CENTRE_SLACK);
        columns.next().map(|dx| CoveredRun { dy, dx, length: 1 + columns.count() as i32 })
    }));
    runs.shared_sort_by_key(|run| (-run.length, run.dy.abs()));
    runs
}

/// Whether every cell within `radius` of a segment is open. That shape is a capsule, which is convex, so it
/// covers one run in each row: from the leftmost to the rightmost point there of its round ends and its
/// straight sides.
fn capsule_is_open(open: &Bits, bands: Option<Bits>, a: Vec2, b: Vec2, radius: f64) -> bool {
    let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
    let (bottom, top) = (low.y - radius, high.y + radius);
    if a.x.min(b.x) < radius
        || a.x.max(b.x) + radius > open.width.into()
        || bottom < 0.0
        || top > open.height.into()
    {
        return false;
    }
    let along = low.to(high);
    let (slope, half_width) = (along.x / along.y, radius * low.distance(high) / along.y);
    let middle_at = |row: i32| low.x + (f64::from(row) - low.y) * slope;
    let is_row_open = |row: i32| {
        // The rows that are clear of both round ends hold only the strip between the two sides.
        if row <= (low.y + radius) as i32 || row >= (high.y - radius) as i32 {
            return is_end_row_open(open, row, [low, high], radius);
        }
        let [from, to] = [row, row + 1].map(middle_at);
        open.is_run_open(row, (from.min(to) - half_width) as i32, last_before(from.max(to) + half_width))
    };
    // A little more than that strip, cut off at the ends, holds the whole capsule. It settles most rows, in fixed point.
    let (mut row, end) = (bottom as i32, last_before(top) + 1);
    let (least, most) = ((a.x.min(b.x) - radius) as i32, last_before(a.x.max(b.x) + radius));
    let fixed = |value: f64| (value * f64::from(1 << FRACTION)) as i64;
    let (mut middle, step, beside) = if along.y < 1.0 {
        (0, 0, fixed(most.into()))
    } else {
        (fixed(middle_at(row)), fixed(slope), fixed(half_width + FIXED_POINT_DRIFT))
    };
    while row < end {
        let is_cover_open = |bits: &Bits, line: i32, rows: i32| {
            let column = |x: i64| (x >> FRACTION).max(least.into()).min(most.into()) as i32;
            let beyond = middle + step * i64::from(rows);
            bits.is_run_open(line, column(middle.min(beyond) - beside), column(middle.max(beyond) + beside))
        };
        let band = bands.as_ref().filter(|_| row % BAND == 0 && row + BAND <= end);
        let rows = if band.is_some_and(|bands| is_cover_open(bands, row / BAND, BAND)) { BAND } else { 1 };
        if rows == 1 && !is_cover_open(open, row, 1) && !is_row_open(row) {
            return false;
        }
        (row, middle) = (row + rows, middle + step * i64::from(rows));
    }
    true
}

/// Whether a capsule's run in a row is open, where that may hold part of a round end. The lower end comes first.
#[inline(never)]
fn is_end_row_open(open: &Bits, row: i32, [low, high]: [Vec2; 2], radius: f64) -> bool {
    let (floor, ceiling) = (f64::from(row), f64::from(row + 1));
    let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut cover = |a: f64, b: f64| (left, right) = (left.min(a).min(b), right.max(a).max(b));
    for end in [low, high] {
        let across = (floor - end.y).max(end.y - ceiling).max(0.0);
        if across < radius {
            let half = (radius * radius - across * across).sqrt();
            cover(end.x - half, end.x + half);
        }
    }
    let along = low.to(high);
    if along.y > 0.0 {
        for distance in [radius, -radius] {
            let side = low.along(Vec2::new(along.y, -along.x), distance / low.distance(high));
            let (from, to) = (((floor - side.y) / along.y).max(0.0), ((ceiling - side.y) / along.y).min(1.0));
            if from <= to {
                cover(side.x + along.x * from, side.x + along.x * to);
            }
        }
    }
    left > right || open.find_forward(row, left as i32, last_before(right), false).is_none()
}

/// Returns the last cell that begins before a coordinate, which must not be negative.
#[inline(always)]
fn last_before(coordinate: f64) -> i32 {
    let cell = coordinate as i32;
    cell - i32::from(f64::from(cell) == coordinate)
}
