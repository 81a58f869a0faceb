//! Sight between the centres of floors. A line is clear if it keeps to legal steps, or crosses only squares that a diagonal step
//! may cross. That takes whole numbers and no barrier, and every clear line is a legal walk.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use crate::geom::Cell;
use crate::surface::heightfield::FloorId;
use crate::surface::tiles::Floors;
use crate::surface::tiles::cursor::Cursor;

/// Returns the heading between two straight ones that are at a right angle.
#[inline(always)]
pub fn diagonal_between(one: usize, other: usize) -> usize {
    4 + if (one + 1) % 4 == other { one } else { other }
}

/// Returns the straight headings along x and along y, given whether each is to lead to lower numbers.
#[inline(always)]
pub fn sides_toward(is_x_falling: bool, is_y_falling: bool) -> (usize, usize) {
    (2 * usize::from(is_x_falling), 1 + 2 * usize::from(is_y_falling))
}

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
        Self { along, across, diagonal: diagonal_between(along, across) }
    }

    /// Returns the octant of the line between two cells, and the counts of columns and of rows that it spans.
    #[inline(always)]
    fn of(from: Cell, to: Cell) -> (Self, [i32; 2]) {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (x, y) = sides_toward(dx < 0, dy < 0);
        match dx.abs() >= dy.abs() {
            true => (Self::new(x, y), [dx.abs(), dy.abs()]),
            false => (Self::new(y, x), [dy.abs(), dx.abs()]),
        }
    }
}

/// Takes the steps that keep nearest to the line between two centres (Bresenham, 1965), and calls `visit` with each floor after
/// the first. Returns whether the line is clear, and stops as soon as it is not.
#[inline]
pub fn follow(floors: &Floors, from: FloorId, to: FloorId, mut visit: impl FnMut(FloorId)) -> bool {
    let (Octant { along, across, diagonal }, [columns, rows]) =
        Octant::of(floors.cell(from), floors.cell(to));
    let square = |along: usize, across: usize| 1_u8 << diagonal_between(along, across);
    let [ahead_above, ahead_below, behind_above] =
        [square(along, across), square(along, across ^ 2), square(along ^ 2, across)];
    // The line is `rise / columns` of a row above the centre of `at`.
    let (mut at, mut rise) = (Cursor::new(floors, from), 0);
    for _ in 0..columns {
        let needed = (1 << along)
            | (ahead_above * u8::from(rise + rows > 0))
            | (ahead_below * u8::from(rise < 0))
            | (behind_above * u8::from(rise > 0));
        if at.record().steps & needed != needed {
            return false;
        }
        let rises = 2 * (rise + rows) >= columns;
        rise += rows - columns * i32::from(rises);
        at = at.step(floors, select_unpredictable(rises, diagonal, along));
        visit(at.floor);
    }
    at.floor == to
}

/// Whether the line between two centres is clear.
#[inline]
pub fn sees(floors: &Floors, from: FloorId, to: FloorId) -> bool {
    follow(floors, from, to, |_| {})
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
    let Beam { low, high, column, mut row, floor } = beam;
    // Each part begins at a legal square, which is given by the floor and the row of its first corner.
    let mut push_part = |first: Option<(FloorId, i32)>, low: Slope, high: Slope| {
        if let Some((floor, row)) = first.filter(|_| low.compare(high).is_lt()) {
            let rises = Slope::new(row + 1, column + 1).compare(low).is_le();
            let floor = floors.step(floor, if rises { octant.diagonal } else { octant.along });
            beams.push(Beam { low, high, column: column + 1, row: row + i32::from(rises), floor });
        }
    };
    let (mut at, mut first, mut part_low) = (Cursor::new(floors, floor), None, low);
    loop {
        let (own, is_legal) = (Slope::new(row, column), at.record().can_step(octant.diagonal));
        if row > 0 && own.compare(low).is_ge() && own.compare(high).is_le() {
            visit(at.floor);
        }
        if is_legal {
            first = first.or(Some((at.floor, row)));
        } else {
            push_part(first.take(), part_low, Slope::new(row, column + 1));
            part_low = Slope::new(row + 1, column);
        }
        if Slope::new(row + 1, column + 1).compare(high).is_ge() || !(is_legal || own.compare(high).is_lt()) {
            return push_part(first, part_low, high);
        }
        (at, row) = (at.step(floors, octant.across), row + 1);
    }
}
