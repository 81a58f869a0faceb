//! Slices the parts that cross a row of cells, and finds those that matter in each cell.

use std::ops::Range;

use super::slice::Slice;
use crate::surface::build::parts::Parts;
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{EPSILON, NO_SPAN, widen};
use crate::surface::geometry::csr::Csr;

/// The slices of one row. Its memory is reused from row to row.
pub struct Row<'a> {
    pub slices: Vec<Slice<'a>>,
    /// The columns in which each slice matters.
    columns: Vec<Range<u32>>,
    /// No facet in a column is lower or higher than that column's pair of heights.
    ground: Vec<(f64, f64)>,
    first_column: i32,
    headroom: f64,
}

impl<'a> Row<'a> {
    pub fn new(columns: Range<i32>, headroom: f64) -> Self {
        Self {
            slices: Vec::new(),
            columns: Vec::new(),
            ground: vec![NO_SPAN; columns.len()],
            first_column: columns.start,
            headroom,
        }
    }

    /// Slices some parts, and returns for each column of the window the indices in `slices` of those that matter there. `numbers`
    /// must be in ascending order, which puts the facets first.
    pub fn slice(&mut self, parts: &'a Parts, numbers: &[u32], y: i32, shapes: &mut Shapes) -> Csr<u32> {
        debug_assert!(numbers.is_sorted());
        let columns = self.first_column..self.first_column + self.ground.len() as i32;
        self.slices.clear();
        self.slices.reserve(numbers.len());
        self.columns.clear();
        self.ground.fill(NO_SPAN);
        let (facets, others) =
            numbers.split_at(numbers.partition_point(|&number| (number as usize) < parts.facets.len()));
        for &number in facets {
            let slice = Slice::new(parts, number, y, shapes);
            let own = touched(slice.across, columns.clone());
            for heights in &mut self.ground[own.start as usize..own.end as usize] {
                *heights = widen(widen(*heights, slice.low), slice.high);
            }
            self.slices.push(slice);
            self.columns.push(own);
        }
        for &number in others {
            let slice = Slice::new(parts, number, y, shapes);
            let is_near = |&column: &u32| {
                let (bottom, top) = self.ground[column as usize];
                (bottom < slice.high) & (top + self.headroom >= slice.low)
            };
            let mut own = touched(slice.across, columns.clone());
            let Some(first) = own.find(is_near) else { continue };
            self.columns.push(first..own.rfind(is_near).unwrap_or(first) + 1);
            self.slices.push(slice);
        }
        Csr::from_ranges(columns.len(), self.columns.iter().cloned())
    }
}

/// Returns which of some rows or columns a range of coordinates meets, if only at an edge. They are counted from the first.
#[inline]
pub fn touched((low, high): (f64, f64), lines: Range<i32>) -> Range<u32> {
    let counted = |line: f64| (line as u32).clamp(lines.start as u32, lines.end as u32) - lines.start as u32;
    let end = counted(high + 1.0);
    counted(low - EPSILON).min(end)..end
}
