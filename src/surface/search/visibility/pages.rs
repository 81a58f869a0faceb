//! Gives each page one label for all its floors: the corners that they see, and the ways on from those to their hubs.

use super::graph::{Corner, CornerGraph, MOST_CORNERS};
use crate::error::Error;
use crate::geom::Cell;
use crate::search::hub_labels::HubWay;
use crate::search::{Cost, Node};
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::HEADINGS;
use crate::surface::tiles::Floors;
use crate::surface::tiles::tile::{PAGE_FLOORS, cell_in_chunk};

/// A surface gets no labels if a page sees more corners than this.
pub const MOST_IN_SIGHT: usize = 1 << CORNER_BITS;
/// Nor does it if its pages have more ways than this, which take 8 MB.
const MOST_WAYS: usize = 1 << 20;
/// Nor does it if a way weighs this much, which is some 8,000 steps. Four such weights add up to less than [`PageWay::NONE`].
const TOO_HEAVY: Cost = 1 << (60 - WEIGHT_SHIFT);

const CORNER_BITS: u32 = 8;
const WEIGHT_SHIFT: u32 = CORNER_BITS + MOST_CORNERS.ilog2();

/// A thread labels this many pages at a time.
const CHUNK_PAGES: usize = 64;

/// A corner, and the floors of one page that see it.
#[derive(Clone, Copy, Debug)]
pub struct SeenCorner {
    pub floors: u64,
    pub node: Node,
    coords: [u16; 2],
}

impl SeenCorner {
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        Cell::new(self.coords[0].into(), self.coords[1].into())
    }
}

/// A way to a hub from one of a page's corners. From the highest bits down it has the weight, the hub, and the index of that corner.
/// So the least of some ways is the lightest, and finding it takes no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PageWay(u64);

impl PageWay {
    /// A way that weighs as much as this does not exist. Two of those still add up.
    pub const NONE: Self = Self(1 << 62);

    #[inline(always)]
    pub fn weight(self) -> Cost {
        self.0 >> WEIGHT_SHIFT
    }

    #[inline(always)]
    pub fn hub(self) -> usize {
        (self.0 >> CORNER_BITS) as usize % MOST_CORNERS
    }

    #[inline(always)]
    pub fn corner(self) -> usize {
        self.0 as usize % MOST_IN_SIGHT
    }

    #[inline(always)]
    pub fn plus(self, weight: Cost) -> Self {
        Self(self.0 + (weight << WEIGHT_SHIFT))
    }
}

#[derive(Debug)]
pub struct PageLabels {
    pub corners: Csr<SeenCorner>,
    pub ways: Csr<PageWay>,
}

impl PageLabels {
    /// Returns `None` if the labels would be too large.
    pub fn build(
        floors: &Floors,
        (graph, labels): (&CornerGraph, &[Vec<HubWay>]),
        context: &BuildContext,
    ) -> Result<Option<Self>, Error> {
        let mut by_page = vec![Vec::new(); floors.totals().page as usize];
        for (corner, node) in graph.corners.iter().zip(0..) {
            let coords = [corner.cell.x as u16, corner.cell.y as u16];
            for sighting in graph.sightings.get(node) {
                by_page[sighting.page as usize].push(SeenCorner { floors: sighting.floors, node, coords });
            }
        }
        if by_page.iter().any(|corners| corners.len() > MOST_IN_SIGHT)
            || labels.iter().flatten().any(|way| way.cost >= TOO_HEAVY)
        {
            return Ok(None);
        }
        let chunks = context.map_chunks(by_page.len(), CHUNK_PAGES, |chunk| {
            let mut ways = Csr::default();
            for page in chunk {
                let first_cell = floors.cell(page as u32 * PAGE_FLOORS);
                ways.push(by_page[page].iter().zip(0..).flat_map(|(seen, index)| {
                    let turns = Turns::new(graph.corners[seen.node as usize], (first_cell, seen.floors));
                    let is_taut =
                        move |way: &&HubWay| turns.may_go_on_to(graph.corners[way.next as usize].cell);
                    let label = labels[seen.node as usize].iter().filter(is_taut);
                    label.map(move |way| PageWay(u64::from(way.hub) << CORNER_BITS | index).plus(way.cost))
                }));
            }
            Ok(ways)
        })?;
        let (mut corners, ways) = (Csr::default(), Csr::concat(chunks));
        for seen in by_page {
            corners.push(seen);
        }
        corners.shrink_to_fit();
        Ok((ways.items().len() <= MOST_WAYS).then_some(Self { corners, ways }))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.corners.size_in_bytes() + self.ways.size_in_bytes()
    }
}

type Offset = (i32, i32);

/// This is positive if `b` is anticlockwise of `a`.
#[inline(always)]
fn cross(a: Offset, b: Offset) -> i64 {
    i64::from(a.0) * i64::from(b.1) - i64::from(a.1) * i64::from(b.0)
}

/// The turns that a cheapest path from some floors may make at a corner. Each is *taut*: it bends round the wall, or goes straight
/// on. Only about one in ten of the corner's ways begins so.
#[derive(Clone, Copy)]
struct Turns {
    corner: Corner,
    /// These are the floors whose directions are nearest to the wall's: one anticlockwise of it, and one clockwise.
    nearest: [Option<Offset>; 2],
}

impl Turns {
    /// The floors are given by their bits, and by the first cell of their chunk.
    fn new(corner: Corner, (first_cell, mut floors): (Cell, u64)) -> Self {
        let mut turns = Self { corner, nearest: [None; 2] };
        while let Some(wall) = corner.wall.filter(|_| floors != 0) {
            let from = turns.offset_of(cell_in_chunk(first_cell, floors.trailing_zeros()));
            floors &= floors - 1;
            let side = cross(from, HEADINGS[wall]).signum();
            let nearest = &mut turns.nearest[usize::from(side > 0)];
            *nearest = nearest.filter(|&nearest| side * cross(nearest, from) <= 0).or(Some(from));
        }
        turns
    }

    fn offset_of(&self, cell: Cell) -> Offset {
        (cell.x - self.corner.cell.x, cell.y - self.corner.cell.y)
    }

    fn may_go_on_to(&self, next: Cell) -> bool {
        let Some(wall) = self.corner.wall.filter(|_| next != self.corner.cell) else { return true };
        let to = self.offset_of(next);
        let side = cross(HEADINGS[wall], to).signum();
        self.nearest[usize::from(side > 0)].is_some_and(|from| side * cross(from, to) >= 0)
    }
}
