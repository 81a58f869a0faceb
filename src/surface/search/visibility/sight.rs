//! Sight between the centres of floors. A line is clear if it keeps to legal steps, or crosses only squares that a diagonal step
//! may cross. That takes whole numbers and no barrier, and every clear line is a legal walk.

use std::cmp::Ordering;

use crate::geom::Cell;
use crate::surface::heightfield::FloorId;
use crate::surface::tiles::Floors;

/// An eighth of the compass, between a straight heading and a diagonal one. Its *columns* go by `along`, and its *rows* by
/// `across`.
#[derive(Clone, Copy)]
struct Octant {
    along: usize,
    across: usize,
    diagonal: usize,
}

impl Octant {
    #[inline(always)]
    fn new(along: usize, across: usize) -> Self {
        Self { along, across, diagonal: 4 + if (along + 1) % 4 == across { along } else { across } }
    }

    /// Returns the octant of the line between two cells, and the counts of columns and of rows that it spans.
    #[inline(always)]
    fn of(from: Cell, to: Cell) -> (Self, [i32; 2]) {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (x, y) = (2 * usize::from(dx < 0), 1 + 2 * usize::from(dy < 0));
        match dx.abs() >= dy.abs() {
            true => (Self::new(x, y), [dx.abs(), dy.abs()]),
            false => (Self::new(y, x), [dy.abs(), dx.abs()]),
        }
    }
}

/// Whether the line between two centres is clear.
#[inline]
pub fn sees(floors: &Floors, from: FloorId, to: FloorId) -> bool {
    let (octant, [columns, rows]) = Octant::of(floors.cell(from), floors.cell(to));
    let needed = if rows == 0 { octant.along } else { octant.diagonal };
    // The line is `rise / columns` of a row past the centre of `at`.
    let (mut at, mut rise) = (from, 0);
    for _ in 0..columns {
        if !floors[at].can_step(needed) {
            return false;
        }
        rise += rows;
        if rise >= columns {
            (at, rise) = (floors.step(at, octant.across), rise - columns);
            if rise > 0 && !floors[at].can_step(needed) {
                return false;
            }
        }
        at = floors.step(at, octant.along);
    }
    at == to
}

/// Calls `visit` with each floor after the first of the steps that keep nearest to a clear line (Bresenham, 1965).
#[inline]
pub fn follow(floors: &Floors, mut at: FloorId, to: FloorId, mut visit: impl FnMut(FloorId)) {
    let (octant, [columns, rows]) = Octant::of(floors.cell(at), floors.cell(to));
    let mut rise = columns / 2;
    for _ in 0..columns {
        rise += rows;
        let is_diagonal = rise >= columns;
        rise -= if is_diagonal { columns } else { 0 };
        at = floors.step(at, if is_diagonal { octant.diagonal } else { octant.along });
        visit(at);
    }
}

/// The direction to a centre that is some rows and columns away.
#[derive(Clone, Copy)]
struct Slope {
    rows: i32,
    columns: i32,
}

impl Slope {
    #[inline(always)]
    fn new(rows: i32, columns: i32) -> Self {
        Self { rows, columns }
    }

    #[inline(always)]
    fn compare(self, other: Self) -> Ordering {
        (i64::from(self.rows) * i64::from(other.columns))
            .cmp(&(i64::from(other.rows) * i64::from(self.columns)))
    }
}

/// The lines between two slopes, all of which are clear as far as one column.
#[derive(Clone, Copy)]
pub struct Beam {
    low: Slope,
    high: Slope,
    column: i32,
    /// This is the last row of the column that is not above the low slope, and `floor` is there.
    row: i32,
    floor: FloorId,
}

/// Calls `visit` with the centres that a floor sees in the quarter of the compass round a diagonal heading, by shadow casting. It
/// leaves out those that are in line along an axis, and those whose line grazes a corner on each side. `beams` is scratch.
#[inline]
pub fn for_each_seen(
    floors: &Floors,
    (floor, diagonal): (FloorId, usize),
    beams: &mut Vec<Beam>,
    mut visit: impl FnMut(FloorId),
) {
    let sides = [diagonal % 4, (diagonal + 1) % 4];
    for octant in [Octant::new(sides[0], sides[1]), Octant::new(sides[1], sides[0])] {
        beams.push(Beam { low: Slope::new(0, 1), high: Slope::new(1, 1), column: 0, row: 0, floor });
        while let Some(beam) = beams.pop() {
            cross_column(floors, (beam, octant), beams, &mut visit);
        }
    }
}

/// Visits the centres of a beam's column, and pushes the parts of the beam that reach the next.
#[inline(always)]
fn cross_column(
    floors: &Floors,
    (beam, octant): (Beam, Octant),
    beams: &mut Vec<Beam>,
    visit: &mut impl FnMut(FloorId),
) {
    let Beam { low, high, column, mut row, mut floor } = beam;
    // Each part begins at a legal square, which is given by the floor and the row of its first corner.
    let mut push_part = |first: Option<(FloorId, i32)>, low: Slope, high: Slope| {
        if let Some((floor, row)) = first.filter(|_| low.compare(high).is_lt()) {
            let rises = Slope::new(row + 1, column + 1).compare(low).is_le();
            let floor = floors.step(floor, if rises { octant.diagonal } else { octant.along });
            beams.push(Beam { low, high, column: column + 1, row: row + i32::from(rises), floor });
        }
    };
    let (mut first, mut part_low) = (None, low);
    loop {
        let (own, is_legal) = (Slope::new(row, column), floors[floor].can_step(octant.diagonal));
        if row > 0 && own.compare(low).is_ge() && own.compare(high).is_le() {
            visit(floor);
        }
        if is_legal {
            first = first.or(Some((floor, row)));
        } else {
            push_part(first.take(), part_low, Slope::new(row, column + 1));
            part_low = Slope::new(row + 1, column);
        }
        if Slope::new(row + 1, column + 1).compare(high).is_ge() || !(is_legal || own.compare(high).is_lt()) {
            return push_part(first, part_low, high);
        }
        (floor, row) = (floors.step(floor, octant.across), row + 1);
    }
}
