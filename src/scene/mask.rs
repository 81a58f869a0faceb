//! Cells written as text.

use std::collections::BTreeMap;
use std::ops::Range;

use super::values;
use crate::field::{Fault, Field};
use crate::geom::{Cell, Frame};
use crate::limits::Limits;
use crate::proto;
use crate::sort::inserted;

/// A rectangle of marks, at least one cell large.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    pub columns: Range<i64>,
    pub rows: Range<i64>,
    /// The marks are stored row after row.
    marks: Vec<u8>,
    /// The legend gives the terrain of each mark that is not one of the four with a fixed meaning.
    pub legend: BTreeMap<u8, String>,
}

impl Mask {
    pub const GROUND: u8 = b'.';
    pub const BLOCKED: u8 = b'#';
    const BLANK: u8 = b' ';
    const ERASE: u8 = b'_';

    /// Validates a mask. Returns `None` if it has no cells.
    pub fn new(message: Option<&proto::Mask>, field: &Field, limits: &Limits) -> Result<Option<Self>, Fault> {
        Self::read(message, false, field, limits)
    }

    /// Validates a patch's paint, which unlike other masks may erase.
    pub fn stroke(
        message: Option<&proto::Mask>,
        field: &Field,
        limits: &Limits,
    ) -> Result<Option<Self>, Fault> {
        Self::read(message, true, field, limits)
    }

    fn read(
        message: Option<&proto::Mask>,
        may_erase: bool,
        field: &Field,
        limits: &Limits,
    ) -> Result<Option<Self>, Fault> {
        let Some(message) = message else { return Ok(None) };
        let (width, height) = (message.rows.first().map_or(0, String::len), message.rows.len());
        let rows_field = field.member("rows");
        limits.check_grid_size(width as f64, height as f64, &rows_field)?;
        let legend = Self::read_legend(&message.legend, &field.member("legend"))?;
        let mut is_mark = [false; 256];
        for &mark in [Self::GROUND, Self::BLOCKED, Self::BLANK].iter().chain(legend.keys()) {
            is_mark[usize::from(mark)] = true;
        }
        is_mark[usize::from(Self::ERASE)] = may_erase;
        let mut marks = Vec::with_capacity(width * height);
        for (index, row) in message.rows.iter().enumerate() {
            // Every mark is ASCII, so the first bad byte begins a character.
            if let Some(column) = row.bytes().position(|mark| !is_mark[usize::from(mark)]) {
                let bad = row[column..].chars().next().unwrap_or_default();
                return Err(rows_field.item(index).invalid(format!(
                    "{bad:?} in column {column} is not '.' (ground), '#' (blocked), ' ' (unchanged) or in the \
                     legend; only a patch's paint may hold '_' (erase)"
                )));
            }
            if row.len() != width {
                let problem = format!("has {} cells, but the first row has {width}", row.len());
                return Err(rows_field.item(index).invalid(problem));
            }
            marks.extend_from_slice(row.as_bytes());
        }
        let span = |first: i32, count: usize| i64::from(first)..i64::from(first) + count as i64;
        let (columns, rows) = (span(message.column, width), span(message.row, height));
        if columns.end.max(rows.end) > i32::MAX.into() {
            return Err(field.invalid(format!("its columns and rows must stay below {}", i32::MAX)));
        }
        Ok((!marks.is_empty()).then_some(Self { columns, rows, marks, legend }))
    }

    /// Returns the marks that a legend may give a meaning.
    pub fn free_marks() -> impl Iterator<Item = u8> {
        (b'!'..=b'~').filter(|mark| ![Self::GROUND, Self::BLOCKED, Self::ERASE].contains(mark))
    }

    fn read_legend(legend: &BTreeMap<String, String>, field: &Field) -> Result<BTreeMap<u8, String>, Fault> {
        let entry = |(key, terrain): (&String, &String)| {
            let field = field.member(key);
            let mark = Self::free_marks().find(|&mark| key.as_bytes() == [mark]).ok_or_else(|| {
                field.invalid("a key must be one printable ASCII character other than '.', '#', ' ' and '_'")
            })?;
            values::name(terrain, &field).map(|()| (mark, terrain.clone()))
        };
        legend.iter().map(entry).collect::<Result<Vec<_>, _>>().map(inserted)
    }

    pub fn to_message(&self) -> proto::Mask {
        let rows = self.marked_rows().map(|(_, marks)| String::from_utf8_lossy(marks).into_owned()).collect();
        let legend =
            inserted(self.legend.iter().map(|(&mark, terrain)| (char::from(mark).into(), terrain.clone())));
        proto::Mask { rows, legend, column: self.columns.start as i32, row: self.rows.start as i32 }
    }

    fn width(&self) -> usize {
        debug_assert!(!self.columns.is_empty() && !self.rows.is_empty(), "a mask has at least one cell");
        (self.columns.end - self.columns.start) as usize
    }

    fn marked_rows(&self) -> impl Iterator<Item = (i64, &[u8])> {
        debug_assert_eq!(self.marks.len(), self.width() * (self.rows.end - self.rows.start) as usize);
        self.rows.clone().zip(self.marks.chunks_exact(self.width()))
    }

    /// Counts the cells that the mask changes.
    pub fn marked_cells(&self) -> usize {
        self.marks.iter().filter(|&&mark| mark != Self::BLANK).count()
    }

    /// Returns each run of one mark that changes cells of the frame, as its columns and row in the frame, and its
    /// mark.
    pub fn runs_in(&self, frame: &Frame) -> impl Iterator<Item = (Range<i32>, i32, u8)> {
        let (shift_x, shift_y) = frame.mask_shift;
        let left = self.columns.start + shift_x;
        let index_of = |column: i64| (column - left).clamp(0, self.width() as i64) as usize;
        let visible = index_of(0)..index_of(frame.columns.into());
        let rows = 0..i64::from(frame.rows);
        self.marked_rows().filter(move |(row, _)| rows.contains(&(row + shift_y))).flat_map(
            move |(row, marks)| {
                let mut end = left.max(0) as i32;
                marks[visible.clone()].chunk_by(|a, b| a == b).filter_map(move |run| {
                    end += run.len() as i32;
                    (run[0] != Self::BLANK).then_some((
                        end - run.len() as i32..end,
                        (row + shift_y) as i32,
                        run[0],
                    ))
                })
            },
        )
    }

    /// Returns the mark on a cell of the frame, unless there is none or it leaves the cell as it was.
    pub fn mark_at(&self, frame: &Frame, cell: Cell) -> Option<u8> {
        let (column, row) = (i64::from(cell.x) - frame.mask_shift.0, i64::from(cell.y) - frame.mask_shift.1);
        let index =
            || (row - self.rows.start) as usize * self.width() + (column - self.columns.start) as usize;
        (self.columns.contains(&column) && self.rows.contains(&row))
            .then(|| self.marks[index()])
            .filter(|&mark| mark != Self::BLANK)
    }

    /// Returns this mask with `top` written over it, in the rectangle that holds both.
    pub fn beneath(&self, top: &Self, field: &Field, limits: &Limits) -> Result<Self, Fault> {
        let both = |a: &Range<i64>, b: &Range<i64>| a.start.min(b.start)..a.end.max(b.end);
        let (columns, rows) = (both(&self.columns, &top.columns), both(&self.rows, &top.rows));
        limits
            .check_grid_size((columns.end - columns.start) as f64, (rows.end - rows.start) as f64, field)
            .map_err(|fault| fault.advise("that is its size together with the cells that it is written over"))?;
        let mut merged = self.cut_to(columns, rows);
        // The two legends may use one mark for different terrains.
        let mut top = top.clone();
        let mut marks: [u8; 256] = std::array::from_fn(|mark| mark as u8);
        for (&own, terrain) in &top.legend {
            let same = merged.legend.iter().find(|(_, other)| *other == terrain).map(|(&mark, _)| mark);
            let unused =
                || [own].into_iter().chain(Self::free_marks()).find(|mark| !merged.legend.contains_key(mark));
            let mark = same.or_else(unused).ok_or_else(|| {
                field.invalid(
                    "with the cells that it is written over, it has more terrains than there are characters",
                )
            })?;
            merged.legend.insert(mark, terrain.clone());
            marks[usize::from(own)] = mark;
        }
        top.marks.iter_mut().for_each(|mark| *mark = marks[usize::from(*mark)]);
        merged.write(&top);
        Ok(merged)
    }

    /// Returns the part of the mask that lies on the frame, or `None` if no part does.
    pub fn clipped_to(&self, frame: &Frame) -> Option<Self> {
        let within = |own: &Range<i64>, shift: i64, count: i32| {
            own.start.max(-shift)..own.end.min(i64::from(count) - shift)
        };
        let columns = within(&self.columns, frame.mask_shift.0, frame.columns);
        let rows = within(&self.rows, frame.mask_shift.1, frame.rows);
        if columns.is_empty() || rows.is_empty() {
            return None;
        }
        let marks = (self.marked_rows().filter(|(row, _)| rows.contains(row))).flat_map(|(_, marks)| {
            &marks[(columns.start - self.columns.start) as usize..(columns.end - self.columns.start) as usize]
        });
        Some(Self { marks: marks.copied().collect(), columns, rows, legend: self.legend.clone() })
    }

    pub fn has(&self, mark: u8) -> bool {
        self.marks.contains(&mark)
    }

    /// Returns the mask without unused terrains, and without blank rows and columns at its edges. Returns `None` if
    /// every cell is blank.
    pub fn trimmed(&self) -> Option<Self> {
        let is_marked = |&mark: &u8| !matches!(mark, Self::BLANK | Self::ERASE);
        let (columns, rows) = (self.marked_rows())
            .filter_map(|(row, marks)| {
                let (first, last) = (marks.iter().position(is_marked)?, marks.iter().rposition(is_marked)?);
                Some((self.columns.start + first as i64..self.columns.start + last as i64 + 1, row..row + 1))
            })
            .reduce(|a, b| (a.0.start.min(b.0.start)..a.0.end.max(b.0.end), a.1.start..b.1.end))?;
        let mut trimmed = self.cut_to(columns, rows);
        trimmed.legend.retain(|mark, _| trimmed.marks.contains(mark));
        Some(trimmed)
    }

    /// Returns this mask cut or padded with blanks to another rectangle.
    fn cut_to(&self, columns: Range<i64>, rows: Range<i64>) -> Self {
        let marks = vec![Self::BLANK; ((columns.end - columns.start) * (rows.end - rows.start)) as usize];
        let mut cut = Self { columns, rows, marks, legend: self.legend.clone() };
        cut.write(self);
        cut
    }

    /// Writes the part of `top` that lies on this mask.
    fn write(&mut self, top: &Self) {
        let (first, width) = (self.columns.start.max(top.columns.start), self.width());
        for (row, marks) in top.marked_rows().filter(|(row, _)| self.rows.contains(row)) {
            let own = &mut self.marks[(row - self.rows.start) as usize * width..][..width];
            let own = own.iter_mut().skip((first - self.columns.start) as usize);
            for (cell, &mark) in own.zip(marks.iter().skip((first - top.columns.start) as usize)) {
                *cell = match mark {
                    Self::BLANK => *cell,
                    Self::ERASE => Self::BLANK,
                    _ => mark,
                };
            }
        }
    }
}
