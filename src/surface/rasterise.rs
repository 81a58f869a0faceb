//! Finds the parts that touch each cell, a strip of rows at a time, and has each cell surveyed.

use std::ops::Range;

use super::column::{Draft, Outline, Surveyor};
use super::convex::HAIR;
use super::floors::{Floor, Floors, NO_FLOOR, mark};
use super::lists::Lists;
use super::parts::{Facet, Parts};
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Frame, Vec3};
use crate::grid::Rules;
use crate::scene::Build;

/// Strips have about this many cells: enough to be worth a thread.
const STRIP_CELLS: usize = 2048;

/// For each floor, if it is not the whole of its cell.
pub type Outlines = Vec<Option<Box<Outline>>>;

#[derive(Default)]
struct Strip {
    floors: Vec<Floor>,
    outlines: Outlines,
    uneven: Lists<u32>,
    /// In those lists, they are numbered on from the parts' facets.
    cut_facets: Vec<Facet>,
}

/// The floors are not joined yet.
pub fn rasterise(
    parts: Parts,
    frame: &Frame,
    (rules, build): (&Rules, Build),
    workshop: &Workshop,
) -> Result<(Floors, Outlines), Error> {
    let rows_of = |number: u32| {
        let ys = parts.get(number).corners().iter().map(|corner| corner.y);
        touched(ys.clone().fold(f64::INFINITY, f64::min), ys.fold(f64::NEG_INFINITY, f64::max), frame.rows)
    };
    let pairs = (0..parts.len() as u32).flat_map(|number| rows_of(number).map(move |row| (row, number)));
    let by_row = Lists::gathered(frame.rows as usize, pairs);

    let strip_rows = STRIP_CELLS.div_ceil(frame.columns.max(1) as usize);
    let strips = workshop.share_out(frame.rows as usize, strip_rows, |rows| {
        let (mut strip, mut drafts) = (Strip::default(), Vec::new());
        let mut surveyor = Surveyor::new(&parts, rules, build, workshop);
        for row in rows.map(|row| row as u32) {
            let span = |&number: &u32| (columns_of(parts.get(number).corners(), row, frame.columns), number);
            let spans: Vec<(Range<u32>, u32)> = by_row.get(row).iter().map(span).collect();
            let pairs =
                spans.iter().flat_map(|(columns, number)| columns.clone().map(|column| (column, *number)));
            let (by_column, before) = (Lists::gathered(frame.columns as usize, pairs), strip.floors.len());
            for column in 0..frame.columns {
                let cell = Cell::new(column, row as i32);
                surveyor.survey(cell, by_column.get(column as u32), &mut drafts)?;
                drafts.drain(..).for_each(|draft| strip.add(cell, draft, parts.facets.len()));
            }
            workshop.count_floors(strip.floors.len() - before)?;
        }
        Ok(strip)
    })?;
    Ok(assemble(strips, parts, frame))
}

impl Strip {
    fn add(
        &mut self,
        cell: Cell,
        Draft { facets, cut_facets, terrain, is_barred, outline }: Draft,
        whole_facets: usize,
    ) {
        let first = (whole_facets + self.cut_facets.len()) as u32;
        let (facets, unevenness) = match facets[..] {
            [only] => (only, 0),
            _ if cut_facets.is_empty() => (self.uneven.push(facets), mark::UNEVEN),
            _ => (self.uneven.push(first..first + cut_facets.len() as u32), mark::UNEVEN),
        };
        self.cut_facets.extend(cut_facets);
        let (place, marks) =
            ([cell.x as u16, cell.y as u16], unevenness | if is_barred { mark::BARRED } else { 0 });
        self.floors.push(Floor { next: [NO_FLOOR; 4], facets, place, steps: 0, terrain, marks });
        self.outlines.push(outline);
    }
}

fn assemble(strips: Vec<Strip>, parts: Parts, frame: &Frame) -> (Floors, Outlines) {
    let count = strips.iter().map(|strip| strip.floors.len()).sum();
    let (mut all, mut outlines) = (Vec::<Floor>::with_capacity(count), Vec::with_capacity(count));
    let (mut lists, whole_facets, mut facets) = (0, parts.facets.len() as u32, parts.facets);
    let uneven = Lists::joined(strips.into_iter().map(|mut strip| {
        let earlier_cuts = facets.len() as u32 - whole_facets;
        strip
            .uneven
            .items_mut()
            .iter_mut()
            .filter(|facet| **facet >= whole_facets)
            .for_each(|facet| *facet += earlier_cuts);
        facets.extend(strip.cut_facets);
        let shift = |floor: &Floor| if floor.is(mark::UNEVEN) { lists } else { 0 };
        all.extend(strip.floors.iter().map(|floor| Floor { facets: floor.facets + shift(floor), ..*floor }));
        outlines.extend(strip.outlines);
        lists += strip.uneven.len() as u32;
        strip.uneven
    }));
    let mut firsts = vec![0; frame.cell_count() + 1];
    all.iter().for_each(|floor| firsts[frame.index(floor.cell()) + 1] += 1);
    for index in 1..firsts.len() {
        firsts[index] += firsts[index - 1];
    }
    facets.shrink_to_fit();
    (Floors { frame: *frame, all, firsts, facets, uneven, forks: Vec::new() }, outlines)
}

/// Of `count` rows or columns, those that a stretch meets, if only at an edge.
fn touched(low: f64, high: f64, count: i32) -> Range<u32> {
    (low - HAIR) as u32..((high + HAIR + 1.0) as u32).min(count as u32)
}

/// The columns in which the hull of some points meets a row.
fn columns_of(corners: &[Vec3], row: u32, columns: i32) -> Range<u32> {
    let (bottom, top) = (f64::from(row), f64::from(row + 1));
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut take = |x: f64| (low, high) = (low.min(x), high.max(x));
    for (index, a) in corners.iter().enumerate() {
        if (bottom..=top).contains(&a.y) {
            take(a.x);
        }
        for (b, y) in corners[..index].iter().flat_map(|b| [(b, bottom), (b, top)]) {
            if (a.y - y) * (b.y - y) < 0.0 {
                take(a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x));
            }
        }
    }
    touched(low, high, columns)
}
