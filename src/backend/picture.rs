//! What a back end shows of its ground, for `GetGrid`.

use std::ops::Range;

use crate::geom::{Cell, Extent, Frame, Vec2, cells_to_cover};
use crate::scene::{Area, Terrain};

/// What a picture is to hold.
pub struct Framing<'a> {
    /// This is the area that the back end was compiled from.
    pub area: &'a Area,
    /// It is in world units. `None` asks for all the ground.
    pub window: Option<Extent>,
    pub has_terrain: bool,
    pub has_islands: bool,
}

/// A block of cells, which may be empty.
#[derive(Clone, Default)]
pub struct Window {
    pub columns: Range<i32>,
    pub rows: Range<i32>,
}

/// The layers of `GetGridResponse`. Each back end fills in those that it has.
#[derive(Default)]
pub struct Picture {
    pub window: Option<Window>,
    pub walkable: Vec<u8>,
    pub terrain: Vec<Terrain>,
    pub islands: Vec<u32>,
    pub floors: Option<Floors>,
    /// Each walk box has its corners, its terrain and its island.
    pub boxes: Vec<(Vec<Vec2>, Terrain, u32)>,
}

/// The floors of surfaces, laid out as in the message of the same name.
#[derive(Default)]
pub struct Floors {
    pub counts: Vec<u32>,
    pub heights: Vec<f32>,
    pub steps: Vec<u8>,
}

impl Framing<'_> {
    /// Returns the cells whose centre is in the window.
    pub fn cells_of(&self, frame: &Frame) -> Window {
        let Some(Extent { low, high }) = self.window else {
            return Window { columns: 0..frame.columns, rows: 0..frame.rows };
        };
        let centres_before = |edge: f64, origin: f64, count: i32| {
            (cells_to_cover(edge - origin - frame.cell_size / 2.0, frame.cell_size) as i32).clamp(0, count)
        };
        let [first_column, end_column] =
            [low.x, high.x].map(|x| centres_before(x, frame.origin.x, frame.columns));
        let [first_row, end_row] = [low.y, high.y].map(|y| centres_before(y, frame.origin.y, frame.rows));
        let window = Window { columns: first_column..end_column, rows: first_row..end_row };
        if window.cell_count() == 0 { Window::default() } else { window }
    }

    /// Whether the box round a polygon meets the window.
    pub fn touches(&self, corners: &[Vec2]) -> bool {
        self.window.is_none_or(|window| {
            let Extent { low, high } = Extent::around(corners);
            low.x <= window.high.x
                && low.y <= window.high.y
                && window.low.x <= high.x
                && window.low.y <= high.y
        })
    }
}

impl Window {
    pub fn cell_count(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// Returns the position of one of its cells, counted row after row.
    pub fn index(&self, cell: Cell) -> usize {
        debug_assert!(self.columns.contains(&cell.x) && self.rows.contains(&cell.y));
        (cell.y - self.rows.start) as usize * self.columns.len() + (cell.x - self.columns.start) as usize
    }
}
