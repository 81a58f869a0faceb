//! Works out what a character's radius rules out: cell centres, points and segments too near to a wall.

use crate::geom::{CellBox, Vec2};
use crate::grid::bitmap::Bitmap;
use crate::grid::bitmap::bits::Bits;
use crate::grid::bitmap::planes::Cells;
use crate::watchdog::{Interrupted, Watchdog};

/// A point at exactly the radius is legal, and rounding may put a cell centre this much nearer, in cells.
/// Each slack below allows more than the one before, so that what footpath returns passes when it is sent
/// back.
const CENTRE_SLACK: f64 = 1e-9;
/// A segment that footpath makes may come this much nearer than the radius, in cells.
pub const OWN_SLACK: f64 = 5e-7;
/// A point or segment of the caller's may come this much nearer than the radius, in cells.
pub const CALLERS_SLACK: f64 = 1e-6;

#[derive(Debug)]
pub struct Clearance {
    /// The character's radius is measured in cells.
    pub radius: f64,
    /// In the row that is `n` rows from it, a blocked cell rules out the centres up to `half_widths[n]`
    /// columns away.
    half_widths: Vec<i32>,
}

impl Clearance {
    pub fn new(radius: f64) -> Self {
        let gap = |cells: i32| (f64::from(cells) - 0.5).max(0.0).powi(2);
        let is_too_near = |dx: i32, dy: i32| (gap(dx) + gap(dy)).sqrt() < radius - CENTRE_SLACK;
        let rows = (0..).take_while(|&dy| dy == 0 || is_too_near(0, dy));
        Self {
            radius,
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
    pub fn inflate(&self, inflated: &mut Bitmap, blocked: CellBox, clip: CellBox) {
        for y in blocked.grown(self.margin()).intersection(clip).into_iter().flat_map(CellBox::rows) {
            let half_width = self.half_widths[(blocked.low.y - y).max(y - blocked.high.y).max(0) as usize];
            let columns = (blocked.low.x - half_width).max(clip.low.x)
                ..(blocked.high.x + half_width).min(clip.high.x) + 1;
            if !columns.is_empty() {
                inflated.fill(y, columns, true);
            }
        }
    }

    /// Whether a segment, in cells, stays at least the radius minus `slack` from every cell that is not
    /// enterable. It always does if that distance is zero, so line of sight needs a test of its own.
    #[inline]
    pub fn is_kept(&self, enterable: &Cells, a: Vec2, b: Vec2, slack: f64) -> bool {
        let radius = self.radius - slack;
        if radius <= 0.0 {
            true
        } else if (b.x - a.x).abs() >= (b.y - a.y).abs() {
            capsule_is_open(&enterable.rows, a, b, radius)
        } else {
            capsule_is_open(&enterable.columns, a.transposed(), b.transposed(), radius)
        }
    }
}

/// Whether every cell within `radius` of a segment is open. That shape is a capsule, which is convex, so it
/// covers one run in each row: from the leftmost to the rightmost point there of its round ends and its
/// straight sides.
fn capsule_is_open(open: &Bits, a: Vec2, b: Vec2, radius: f64) -> bool {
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
    let to_side = Vec2::new(along.y, -along.x);
    let sides = [radius, -radius].map(|distance| low.along(to_side, distance / low.distance(high)));
    (bottom as i32..top.ceil() as i32).all(|row| {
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
        for side in sides.iter().filter(|_| along.y > 0.0) {
            let (from, to) = (((floor - side.y) / along.y).max(0.0), ((ceiling - side.y) / along.y).min(1.0));
            if from <= to {
                cover(side.x + along.x * from, side.x + along.x * to);
            }
        }
        left > right || open.find_forward(row, left as i32, right.ceil() as i32 - 1, false).is_none()
    })
}
