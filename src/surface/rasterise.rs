//! Finds the parts that touch each cell, a strip of rows at a time, and has each cell surveyed.

use std::ops::Range;

use super::column::Surveyor;
use super::convex::{Convex, HAIR};
use super::floors::{Floor, Floors, NO_FLOOR, mark};
use super::lists::Lists;
use super::outlines::{Outlines, StripOutlines};
use super::parts::{Facet, Parts};
use super::slice::Slice;
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Extent, Frame};
use crate::grid::Rules;
use crate::scene::{Build, Terrain};

/// Strips have about this many cells: enough to be worth a thread.
const STRIP_CELLS: usize = 1024;

#[derive(Default)]
pub struct Strip {
    floors: Vec<Floor>,
    pub outlines: StripOutlines,
    pub uneven: Lists<u32>,
    /// In those lists, they are numbered on from the parts' facets.
    pub cut_facets: Vec<Facet>,
    /// As in [`Floors`].
    pub covered: Vec<(Cell, f32)>,
}

impl Strip {
    /// `facets` comes with the mark of an uneven floor, or 0.
    #[inline]
    pub fn push(
        &mut self,
        cell: Cell,
        (facets, marks): (u32, u8),
        terrain: Terrain,
        is_barred: bool,
        heights: (f64, f64),
    ) {
        let (place, marks) =
            ([cell.x as u16, cell.y as u16], marks | if is_barred { mark::BARRED } else { 0 });
        self.floors.push(Floor { next: [NO_FLOOR; 4], facets, place, steps: 0, terrain, marks });
        self.outlines.push_plain(heights);
    }
}

/// The floors are not joined yet.
pub fn rasterise(
    parts: Parts,
    frame: &Frame,
    (rules, build): (&Rules, Build),
    workshop: &Workshop,
) -> Result<(Floors, Outlines), Error> {
    let cells_of = |number: u32| {
        let Extent { low, high } = parts.get(number).corners().extent();
        [touched((low.x, high.x), frame.columns), touched((low.y, high.y), frame.rows)]
    };
    let (mut tiles, mut rows) = (Tiles::new(frame), Vec::with_capacity(parts.len()));
    for number in 0..parts.len() as u32 {
        let (cells, (low, high)) = (cells_of(number), parts.get(number).corners().heights());
        let is_ground = (number as usize) < parts.facets.len();
        if is_ground {
            tiles.add(&cells, low, high);
        }
        let matters = is_ground || tiles.meet(&cells, low - build.height, high);
        rows.push(if matters { cells[1].clone() } else { 0..0 });
    }
    let by_row = Lists::spanning(frame.rows as usize, rows.iter().cloned());

    let strip_rows = STRIP_CELLS.div_ceil(frame.columns.max(1) as usize);
    let strips = workshop.share_out(frame.rows as usize, strip_rows, |rows| {
        let (mut strip, mut slices) = (Strip::default(), Vec::new());
        let mut surveyor = Surveyor::new(&parts, rules, build, workshop);
        for row in rows.map(|row| row as i32) {
            slices.clear();
            surveyor.shapes.0.clear();
            let slice = |&number: &u32| Slice::new(&parts, number, row, &mut surveyor.shapes);
            slices.extend(by_row.get(row as u32).iter().map(slice));
            let by_column = Lists::spanning(
                frame.columns as usize,
                slices.iter().map(|slice| touched(slice.across, frame.columns)),
            );
            let (before, mut touching, mut patches) = (strip.floors.len(), Vec::new(), Vec::new());
            for column in (0..frame.columns).filter(|&column| !by_column.get(column as u32).is_empty()) {
                touching.clear();
                touching.extend(by_column.get(column as u32).iter().map(|&slice| &slices[slice as usize]));
                surveyor.survey(Cell::new(column, row), &touching, &mut patches, &mut strip)?;
            }
            workshop.count_floors(strip.floors.len() - before)?;
        }
        Ok(strip)
    })?;
    Ok(assemble(strips, parts.facets, frame))
}

/// The heights of the ground in each square of cells, by which ceilings and roofs are left out at once.
struct Tiles {
    columns: usize,
    heights: Vec<(f64, f64)>,
}

impl Tiles {
    const SIDE: u32 = 8;

    fn new(frame: &Frame) -> Self {
        let [columns, rows] =
            [frame.columns, frame.rows].map(|cells| (cells as u32 / Self::SIDE + 1) as usize);
        Self { columns, heights: vec![(f64::INFINITY, f64::NEG_INFINITY); columns * rows] }
    }

    fn over(&self, cells: &[Range<u32>; 2]) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = cells
            .clone()
            .map(|cells| (cells.start / Self::SIDE) as usize..cells.end.div_ceil(Self::SIDE) as usize);
        let width = self.columns;
        rows.flat_map(move |row| row * width + columns.start..row * width + columns.end)
    }

    fn add(&mut self, cells: &[Range<u32>; 2], low: f64, high: f64) {
        self.over(cells).for_each(|tile| {
            self.heights[tile] = (self.heights[tile].0.min(low), self.heights[tile].1.max(high))
        });
    }

    fn meet(&self, cells: &[Range<u32>; 2], low: f64, high: f64) -> bool {
        self.over(cells).any(|tile| self.heights[tile].0 < high && self.heights[tile].1 >= low)
    }
}

fn assemble(strips: Vec<Strip>, mut facets: Vec<Facet>, frame: &Frame) -> (Floors, Outlines) {
    let count = strips.iter().map(|strip| strip.floors.len()).sum();
    let (mut all, mut outlines) = (Vec::<Floor>::with_capacity(count), Outlines::with_capacity(count));
    let (mut lists, whole_facets) = (0, facets.len() as u32);
    let covered = strips.iter().map(|strip| &strip.covered[..]).collect::<Vec<_>>().concat();
    let uneven = Lists::joined(strips.into_iter().map(|mut strip| {
        let earlier_cuts = facets.len() as u32 - whole_facets;
        let cuts = strip.uneven.items_mut().iter_mut().filter(|facet| **facet >= whole_facets);
        cuts.for_each(|facet| *facet += earlier_cuts);
        facets.extend(strip.cut_facets);
        let shift = |floor: &Floor| if floor.is(mark::UNEVEN) { lists } else { 0 };
        all.extend(strip.floors.iter().map(|floor| Floor { facets: floor.facets + shift(floor), ..*floor }));
        outlines.push(strip.outlines);
        lists += strip.uneven.len() as u32;
        strip.uneven
    }));
    let mut firsts = vec![0; frame.cell_count() + 1];
    all.iter().for_each(|floor| firsts[frame.index(floor.cell()) + 1] += 1);
    firsts.iter_mut().fold(0, |before, own| {
        *own += before;
        *own
    });
    facets.shrink_to_fit();
    (Floors { frame: *frame, all, firsts, facets, uneven, covered, forks: Vec::new() }, outlines)
}

/// Of `count` rows or columns, those that a stretch meets, if only at an edge.
fn touched((low, high): (f64, f64), count: i32) -> Range<u32> {
    let end = ((high + 1.0) as u32).min(count as u32);
    ((low - HAIR) as u32).min(end)..end
}
