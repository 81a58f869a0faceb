//! Finds the parts that touch each cell, a strip of rows at a time, and has each cell surveyed.

pub mod bin_rows;
pub mod column;
pub mod floor;
pub mod layers;
pub mod row;
pub mod seams;
pub mod slice;

use std::ops::Range;

use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::{Cell, Frame};
use crate::scene::{Build, Terrain};
use crate::surface::build::context::Workshop;
use crate::surface::build::outlines::{Outlines, StripOutlines};
use crate::surface::build::parts::{Facet, Parts};
use crate::surface::geometry::csr::Lists;
use crate::surface::heightfield::{Floor, Floors, NO_FLOOR, mark};
use bin_rows::parts_by_row;
use column::Surveyor;
use row::Row;

/// Strips have about this many cells: enough to be worth a thread.
const STRIP_CELLS: usize = 512;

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
    /// Moves the contents into no more memory than they need, and keeps its own.
    fn take(&mut self) -> Self {
        Self {
            floors: self.floors.split_off(0),
            outlines: self.outlines.take(),
            uneven: self.uneven.take(),
            cut_facets: self.cut_facets.split_off(0),
            covered: self.covered.split_off(0),
        }
    }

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
    let by_row = parts_by_row(&parts, frame, build.height);
    let strip_rows = STRIP_CELLS.div_ceil(frame.columns.max(1) as usize);
    let new_memory = || {
        (
            Strip::default(),
            Row::new(frame.columns, build.height),
            Surveyor::new(&parts, rules, build, workshop),
        )
    };
    let survey = |rows: Range<usize>, (strip, row, surveyor): &mut (Strip, _, _)| {
        for y in rows {
            let before = strip.floors.len();
            survey_row(y as i32, by_row.get(y as u32), row, surveyor, strip)?;
            workshop.count_floors(strip.floors.len() - before)?;
        }
        Ok(strip.take())
    };
    let strips = workshop.share_out_with((frame.rows as usize, strip_rows), new_memory, survey)?;
    drop(by_row);
    Ok(assemble(strips, parts.into_facets(), frame, workshop))
}

/// `numbers` are those of the parts that cross it.
fn survey_row<'a>(
    y: i32,
    numbers: &[u32],
    row: &mut Row<'a>,
    surveyor: &mut Surveyor<'a>,
    strip: &mut Strip,
) -> Result<(), Error> {
    surveyor.shapes.forget_since(0);
    let by_column = row.slice(surveyor.parts, numbers, y, &mut surveyor.shapes);
    let (mut touching, mut patches) = (Vec::with_capacity(32), Vec::with_capacity(16));
    for x in (0..by_column.len() as u32).filter(|&x| !by_column.get(x).is_empty()) {
        touching.clear();
        touching.extend(by_column.get(x).iter().map(|&slice| &row.slices[slice as usize]));
        surveyor.survey(Cell::new(x as i32, y), &touching, &mut patches, strip)?;
    }
    Ok(())
}

fn assemble(
    mut strips: Vec<Strip>,
    mut facets: Vec<Facet>,
    frame: &Frame,
    workshop: &Workshop,
) -> (Floors, Outlines) {
    let count = strips.iter().map(|strip| strip.floors.len()).sum();
    let by_strip: Vec<_> =
        strips.iter_mut().map(|strip| (std::mem::take(&mut strip.floors), strip.uneven.len())).collect();
    let join_floors = || {
        let (mut all, mut lists) = (Vec::<Floor>::with_capacity(count), 0);
        for (floors, own_lists) in &by_strip {
            let shift = |floor: &Floor| if floor.is(mark::UNEVEN) { lists } else { 0 };
            all.extend(floors.iter().map(|floor| Floor { facets: floor.facets + shift(floor), ..*floor }));
            lists += *own_lists as u32;
        }
        let mut firsts = Vec::with_capacity(frame.cell_count() + 1);
        for (floor, number) in all.iter().zip(0..) {
            firsts.resize(frame.index(floor.cell()) + 1, number);
        }
        firsts.resize(frame.cell_count() + 1, count as u32);
        (all, firsts)
    };
    let join_rest = || {
        let (mut outlines, whole_facets) = (Outlines::with_capacity(count), facets.len() as u32);
        let covered = strips.iter().map(|strip| &strip.covered[..]).collect::<Vec<_>>().concat();
        facets.reserve_exact(strips.iter().map(|strip| strip.cut_facets.len()).sum());
        let uneven = Lists::joined(strips.into_iter().map(|mut strip| {
            let earlier_cuts = facets.len() as u32 - whole_facets;
            let cuts = strip.uneven.items_mut().iter_mut().filter(|facet| **facet >= whole_facets);
            cuts.for_each(|facet| *facet += earlier_cuts);
            facets.extend(strip.cut_facets);
            outlines.push(strip.outlines);
            strip.uneven
        }));
        facets.shrink_to_fit();
        (outlines, covered, uneven)
    };
    let ((all, firsts), (outlines, covered, uneven)) = workshop.both(join_floors, join_rest);
    (Floors { frame: *frame, all, firsts, facets, uneven, covered, forks: Vec::new() }, outlines)
}
