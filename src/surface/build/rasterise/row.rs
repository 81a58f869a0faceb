//! Slices the parts that cross a row of cells, and finds those that matter in each cell.

use std::ops::Range;

use super::slice::Slice;
use crate::surface::build::parts::Parts;
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{HAIR, NO_SPAN, widen};
use crate::surface::geometry::csr::Lists;

pub struct Row<'a> {
    pub slices: Vec<Slice<'a>>,
    /// Where each of them matters.
    columns: Vec<Range<u32>>,
    /// No facet in a column is lower or higher than these.
    ground: Vec<(f64, f64)>,
    headroom: f64,
}

impl<'a> Row<'a> {
    pub fn new(columns: i32, headroom: f64) -> Self {
        Self { slices: Vec::new(), columns: Vec::new(), ground: vec![NO_SPAN; columns as usize], headroom }
    }

    /// `numbers` must be in order, and so have the facets first. Gives the places in `slices` for each column.
    pub fn slice(&mut self, parts: &'a Parts, numbers: &[u32], y: i32, shapes: &mut Shapes) -> Lists<u32> {
        let count = self.ground.len() as i32;
        self.slices.clear();
        self.slices.reserve(numbers.len());
        self.columns.clear();
        self.ground.fill(NO_SPAN);
        let (facets, others) =
            numbers.split_at(numbers.partition_point(|&number| (number as usize) < parts.facets.len()));
        for &number in facets {
            let slice = Slice::new(parts, number, y, shapes);
            let own = touched(slice.across, count);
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
            let mut own = touched(slice.across, count);
            let Some(first) = own.find(is_near) else { continue };
            self.columns.push(first..own.rfind(is_near).unwrap_or(first) + 1);
            self.slices.push(slice);
        }
        Lists::spanning(count as usize, self.columns.iter().cloned())
    }
}

/// Of `count` rows or columns, those that a stretch meets, if only at an edge.
#[inline]
pub fn touched((low, high): (f64, f64), count: i32) -> Range<u32> {
    let end = ((high + 1.0) as u32).min(count as u32);
    ((low - HAIR) as u32).min(end)..end
}
