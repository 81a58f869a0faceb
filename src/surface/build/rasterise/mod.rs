//! Turns the parts into the floors of each cell, a strip of rows at a time.
//!
//! This does the work of Recast's `rcRasterizeTriangles` and its span filters. It too clips each triangle to rows and
//! then to cells, but it keeps the clipped polygons where Recast keeps spans of voxels.
//!
//! 1. `bin_rows` lists the parts that cross each row.
//! 2. `row` clips those to the row, which makes a `slice` of each, and lists the slices that matter in each cell.
//! 3. `layers` splits a cell's ground into storeys, and takes a fast path for those with nothing in the way.
//! 4. For the others, `column` cuts away the ground that has no headroom, and groups the rest into floors.
//! 5. `floor` finds the facets, terrain, hull and blocks of each of those floors, and `seams` closes hairline gaps.
//! 6. This file puts the strips together.

pub mod bin_rows;
pub mod column;
pub mod floor;
pub mod layers;
pub mod row;
pub mod seams;
pub mod slice;

use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::{Cell, CellBox};
use crate::scene::{Build, Terrain};
use crate::surface::build::context::BuildContext;
use crate::surface::build::outlines::{Outlines, StripOutlines};
use crate::surface::build::parts::Parts;
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::{Floor, Heightfield, NO_FLOOR, mark};
use bin_rows::parts_by_row;
use column::ColumnRasteriser;
use row::Row;

/// Strips have about this many cells: enough to be worth a thread.
const STRIP_CELLS: usize = 512;

/// The floors of some consecutive rows, which one job makes.
#[derive(Default)]
pub struct Strip {
    floors: Vec<Floor>,
    pub outlines: StripOutlines,
    /// The lists of facets of the strip's uneven floors.
    pub uneven: Csr<u32>,
    /// The facets that were made by cutting others. In `uneven` they are numbered on from the parts' facets.
    pub cut_facets: Vec<Facet>,
    /// The strip's share of [`Heightfield::covered`].
    pub covered: Vec<(Cell, f32)>,
}

impl Strip {
    /// Moves the contents into a new strip, and leaves this one empty for reuse.
    fn take(&mut self) -> Self {
        Self {
            floors: self.floors.split_off(0),
            outlines: self.outlines.take(),
            uneven: self.uneven.take(),
            cut_facets: self.cut_facets.split_off(0),
            covered: self.covered.split_off(0),
        }
    }

    /// Adds a plain floor. `facets` is as in [`Floor::facets`], and `marks` is [`mark::UNEVEN`] or 0 to match.
    #[inline]
    pub fn push(
        &mut self,
        cell: Cell,
        (facets, marks): (u32, u16),
        terrain: Terrain,
        is_barred: bool,
        heights: (f64, f64),
    ) {
        let coords = [cell.x as u16, cell.y as u16];
        let marks = marks | if is_barred { mark::BARRED } else { 0 };
        self.floors.push(Floor { next: [NO_FLOOR; 4], facets, coords, steps: 0, terrain, marks });
        self.outlines.push_plain(heights);
    }
}

/// Returns the floors, which are not yet joined to each other, and their outlines.
pub fn rasterise(
    parts: Parts,
    window: CellBox,
    (rules, build): (&Rules, Build),
    context: &BuildContext,
) -> Result<(Heightfield, Outlines), Error> {
    let by_row = parts_by_row(&parts, window, build.height);
    let strip_rows = STRIP_CELLS.div_ceil(window.columns().len());
    let new_memory = || {
        (
            Strip::default(),
            Row::new(window.columns(), build.height),
            ColumnRasteriser::new(&parts, rules, build, context),
        )
    };
    let floor_count = AtomicUsize::new(0);
    let rasterise = |rows: Range<usize>, (strip, row, rasteriser): &mut (Strip, _, _)| {
        for y in rows {
            let before = strip.floors.len();
            rasterise_row(window.low.offset(0, y as i32), by_row.get(y as u32), row, rasteriser, strip)?;
            context.count_floors(&floor_count, strip.floors.len() - before)?;
        }
        Ok(strip.take())
    };
    let strips = context.map_chunks_with((window.rows().len(), strip_rows), new_memory, rasterise)?;
    drop(by_row);
    Ok(assemble(strips, parts.into_facets(), window, context))
}

/// Adds the floors of the row that starts at the cell `first` to a strip. `numbers` are those of the parts that cross the
/// row, in ascending order.
fn rasterise_row<'a>(
    first: Cell,
    numbers: &[u32],
    row: &mut Row<'a>,
    rasteriser: &mut ColumnRasteriser<'a>,
    strip: &mut Strip,
) -> Result<(), Error> {
    rasteriser.shapes.forget_since(0);
    let by_column = row.slice(rasteriser.parts, numbers, first.y, &mut rasteriser.shapes);
    let mut touching = Vec::with_capacity(32);
    let mut patches = Vec::with_capacity(16);
    for x in (0..by_column.len() as u32).filter(|&x| !by_column.get(x).is_empty()) {
        let cell = first.offset(x as i32, 0);
        if let &[only] = by_column.get(x)
            && rasteriser.rasterise_if_lone(cell, &row.slices[only as usize], strip)
        {
            continue;
        }
        touching.clear();
        touching.extend(by_column.get(x).iter().map(|&slice| &row.slices[slice as usize]));
        rasteriser.rasterise(cell, &touching, &mut patches, strip)?;
    }
    Ok(())
}

/// Concatenates the strips, and renumbers their lists and cut facets to match.
fn assemble(
    mut strips: Vec<Strip>,
    mut facets: Vec<Facet>,
    window: CellBox,
    context: &BuildContext,
) -> (Heightfield, Outlines) {
    let count = strips.iter().map(|strip| strip.floors.len()).sum();
    let by_strip: Vec<_> =
        strips.iter_mut().map(|strip| (std::mem::take(&mut strip.floors), strip.uneven.len())).collect();
    let join_floors = || {
        let mut all = Vec::<Floor>::with_capacity(count);
        let mut lists = 0;
        for (floors, own_lists) in &by_strip {
            let shift = |floor: &Floor| if floor.is(mark::UNEVEN) { lists } else { 0 };
            all.extend(floors.iter().map(|floor| Floor { facets: floor.facets + shift(floor), ..*floor }));
            lists += *own_lists as u32;
        }
        debug_assert!(all.is_sorted_by_key(|floor| window.index(floor.cell())));
        let mut firsts = Vec::with_capacity(window.cell_count() + 1);
        for (floor, number) in all.iter().zip(0..) {
            firsts.resize(window.index(floor.cell()) + 1, number);
        }
        firsts.resize(window.cell_count() + 1, count as u32);
        (all, firsts)
    };
    let join_rest = || {
        let mut outlines = Outlines::with_capacity(count);
        let whole_facets = facets.len() as u32;
        let covered = strips.iter().map(|strip| &strip.covered[..]).collect::<Vec<_>>().concat();
        debug_assert!(covered.is_sorted_by_key(|(cell, _)| (cell.y, cell.x)));
        facets.reserve_exact(strips.iter().map(|strip| strip.cut_facets.len()).sum());
        let uneven = Csr::concat(strips.into_iter().map(|mut strip| {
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
    let ((all, firsts), (outlines, covered, uneven)) = context.join(join_floors, join_rest);
    (Heightfield { cells: window, all, firsts, facets, uneven, covered, forks: Vec::new() }, outlines)
}
