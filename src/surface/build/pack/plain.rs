//! Finds the pages whose floors can share one record: those with one terrain, no barrier near, and no change of layer.

use smallvec::SmallVec;

use super::{Lists, Packer};
use crate::error::Error;
use crate::geom::{Cell, CellBox, Extent, Vec3};
use crate::surface::build::context::BuildContext;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{Convex, NO_SPAN, span, widen};
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::tile::{CHUNK_SIDE, Floor, PAGE_FLOORS, chunks_of};

/// A plain page has at most this many facets, since each height on it is found by trying them all.
const MOST_FACETS: usize = 128;

type Facets = SmallVec<[u32; 16]>;

/// Returns for each chunk of some cells the numbers of the facets whose bounding boxes overlap it.
pub fn facets_by_chunk(facets: &[Facet], cells: CellBox, context: &BuildContext) -> Result<Csr<u32>, Error> {
    let under = Vec::from_iter(facets.iter().zip(0..).filter_map(|(facet, number)| {
        let Extent { low, high } = facet.corners.extent();
        let high = Cell::new(high.x.next_down() as i32, high.y.next_down() as i32);
        Some((chunks_of(CellBox { low: Cell::holding(low), high }.intersection(cells)?), number))
    }));
    context.spend(under.iter().map(|(chunks, _)| chunks.cell_count()).sum())?;
    let all = chunks_of(cells);
    let pairs = under
        .iter()
        .flat_map(|&(chunks, facet)| chunks.cells().map(move |chunk| (all.index(chunk) as u32, facet)));
    Ok(Csr::from_pairs(all.cell_count(), pairs))
}

impl Packer<'_> {
    /// Returns the record that the nodes of a page can share, if there is one. `corner` is the first cell of its chunk.
    pub(super) fn shared_record(
        &self,
        (corner, layer): (Cell, u16),
        nodes: &[FloorId; PAGE_FLOORS as usize],
        lists: &mut Lists,
    ) -> Option<Floor> {
        let floors = &self.draft.floors;
        let first = floors.all.get(nodes[0] as usize)?;
        let (marks, terrain) = (first.marks & (mark::OPEN | mark::SHUT | mark::BARRED), first.terrain);
        let steps = if first.is(mark::OPEN) { u8::MAX } else { 0 };
        let (mut own_facets, mut is_uneven) = (Facets::new(), false);
        for &node in nodes {
            let own = floors.all.get(node as usize)?;
            let keeps_layer = |side: usize| self.layer_across(own.cell(), side, own.next[side]) == layer;
            if (own.marks & !mark::UNEVEN, own.terrain, own.steps) != (marks, terrain, steps)
                || !(0..4).all(keeps_layer)
            {
                return None;
            }
            is_uneven |= own.is(mark::UNEVEN);
            for facet in floors.facet_numbers(node) {
                if !own_facets.iter().rev().any(|other| other == facet) {
                    own_facets.push(*facet);
                }
            }
            if own_facets.len() > MOST_FACETS {
                return None;
            }
        }
        let facet = |number: u32| &floors.facets[number as usize];
        let is_one_plane = || {
            let corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(x, y)| corner.offset(x * (CHUNK_SIDE - 1), y * (CHUNK_SIDE - 1)));
            own_facets[1..].iter().all(|&other| {
                corners.iter().all(|&cell| facet(own_facets[0]).has_plane_of(facet(other), cell))
            })
        };
        let (facets, uneven) = match !is_uneven && is_one_plane() {
            true => lists.add_facets(&own_facets, false),
            false => {
                let all = self.all_facets(corner, &own_facets, &mut lists.scratch.shapes)?;
                lists.add_facets(&all, true)
            }
        };
        Some(Floor { next: [layer; 4], facets, marks: marks | uneven, steps, terrain, ..Floor::ABSENT })
    }

    /// Returns the facets of which the top one at any point of a chunk is the ground of a page. `own` are those that its floors
    /// list, which leave out any that share a plane with another. It returns `None` if the storey above could be among them.
    fn all_facets(&self, corner: Cell, own: &[u32], shapes: &mut Shapes) -> Option<Facets> {
        let facets = &self.draft.floors.facets;
        let near = self.facets_by_chunk.get(self.chunks.index(chunks_of(CellBox::of(corner)).low) as u32);
        if own.iter().any(|&facet| facet >= self.whole_facets) {
            return None;
        }
        if near.iter().all(|facet| own.contains(facet))
            && !near.is_empty()
            && self.are_one_storey(corner, near, own[0])
        {
            return Some(near.into());
        }
        // This gives the least and the greatest height of a facet over the first one's plane, within the chunk.
        let mut offsets = |facet: u32| {
            shapes.forget_since(0);
            let limits = |first: i32| (f64::from(first), f64::from(first + CHUNK_SIDE));
            let whole = shapes.add(&facets[facet as usize].corners);
            let in_rows = shapes.keep_between(whole, |at| at.y, limits(corner.y));
            let inside = shapes.keep_between(in_rows, |at| at.x, limits(corner.x));
            let offset = |at: &Vec3| at.z - facets[own[0] as usize].height_at(at.plan());
            if shapes[inside].area() > 0.0 { span(shapes[inside].iter().map(offset)) } else { NO_SPAN }
        };
        let union = |all: (f64, f64), (low, high): (f64, f64)| {
            if low <= high { widen(widen(all, low), high) } else { all }
        };
        let (low, high) = own.iter().map(|&facet| offsets(facet)).fold(NO_SPAN, union);
        let (mut all, mut extremes) = (Facets::new(), (low, high));
        // Each of a tower's storeys has facets in the chunk, and most are plainly out of reach.
        let heights = span(own.iter().flat_map(|&facet| facets[facet as usize].corners).map(|at| at.z));
        let headroom = self.source.settings.build.height;
        for &facet in near {
            let (bottom, top) = facets[facet as usize].corners.heights();
            if bottom <= heights.1 + headroom && top >= heights.0 - headroom {
                let other = offsets(facet);
                if other.0 <= high + HEIGHT_TOLERANCE && other.1 >= low - HEIGHT_TOLERANCE {
                    all.push(facet);
                    extremes = union(extremes, other);
                }
            }
        }
        ((1..=MOST_FACETS).contains(&all.len()) && extremes.1 - extremes.0 < headroom / 2.0).then_some(all)
    }

    /// Whether the planes of some facets are plainly too close together, all over a chunk, for one to be a storey above another.
    fn are_one_storey(&self, corner: Cell, numbers: &[u32], first: u32) -> bool {
        let facets = &self.draft.floors.facets;
        let middle = corner.offset(CHUNK_SIDE / 2, CHUNK_SIDE / 2).centre();
        let first = &facets[first as usize];
        numbers.iter().map(|&facet| &facets[facet as usize]).all(|other| {
            let tilt = first.slope.to(other.slope);
            let rise = (tilt.x.abs() + tilt.y.abs()) * f64::from(CHUNK_SIDE / 2 + 1);
            (other.height_at(middle) - first.height_at(middle)).abs() + rise
                < self.source.settings.build.height / 4.0
        })
    }
}
