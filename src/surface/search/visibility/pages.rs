//! Gives each page one label for all its floors: the corners that they see, and the ways on from those to their hubs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::graph::{Corner, CornerGraph, MOST_CORNERS};
use crate::backend::prefetch::prefetch;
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

/// The corners that a page's floors see. Each has an item in every list.
pub struct SeenCorners<'a> {
    /// These are the floors of the page that see the corner.
    pub floors: &'a [u64],
    pub columns: &'a [u16],
    pub rows: &'a [u16],
    pub nodes: &'a [u16],
}

/// A way to a hub from one of a page's corners. From the highest bits down it has the weight, the hub, and the index of that corner.
/// So the least of some ways is the lightest, and finding it takes no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PageWay(u64);

impl PageWay {
    /// A way that weighs as much as this does not exist. Two of those still add up.
    pub const NONE: Self = Self(1 << 62);

    /// `corner` is the index of the way's first corner among those of the page.
    pub fn new(way: &HubWay, corner: u64) -> Self {
        Self(u64::from(way.hub) << CORNER_BITS | corner).plus(way.cost)
    }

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

/// The lightest way from one place to each hub.
pub struct HubWeights(Box<[PageWay; MOST_CORNERS]>);

impl Default for HubWeights {
    fn default() -> Self {
        Self(vec![PageWay::NONE; MOST_CORNERS].try_into().expect("it has that length"))
    }
}

impl HubWeights {
    #[inline(always)]
    pub fn of(&self, hub: usize) -> PageWay {
        self.0[hub]
    }

    #[inline(always)]
    pub fn offer(&mut self, way: PageWay) {
        self.0[way.hub()] = way.min(self.0[way.hub()]);
    }

    /// Returns a way from another place, lengthened by the lightest from this place to the same hub.
    #[inline(always)]
    pub fn joined(&self, way: PageWay) -> PageWay {
        way.plus(self.0[way.hub()].weight())
    }

    /// Returns the weight of the lightest walk to the place that has some ways, if there is one.
    #[inline]
    pub fn weight_by(&self, ways: impl Iterator<Item = PageWay>) -> Option<Cost> {
        ways.map(|way| self.joined(way)).min().filter(|&way| way < PageWay::NONE).map(PageWay::weight)
    }

    /// Takes back some ways that were offered.
    #[inline(always)]
    pub fn forget(&mut self, ways: &[PageWay]) {
        ways.iter().for_each(|way| self.0[way.hub()] = PageWay::NONE);
    }
}

#[derive(Debug)]
pub struct PageLabels {
    /// Each page has here its [`SeenCorners::floors`].
    floors: Csr<u64>,
    /// Each page has here its columns, then its rows, and then its nodes.
    numbers: Vec<u16>,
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
        for node in 0..graph.corners.len() as Node {
            for sighting in graph.sightings.get(node) {
                by_page[sighting.page as usize].push((node as usize, sighting.floors));
            }
        }
        if by_page.iter().any(|corners| corners.len() > MOST_IN_SIGHT)
            || labels.iter().flatten().any(|way| way.cost >= TOO_HEAVY)
        {
            return Ok(None);
        }
        let total = AtomicUsize::new(0);
        let chunks = context.map_chunks(by_page.len(), CHUNK_PAGES, |chunk| {
            let mut ways = Csr::default();
            for page in chunk.take_while(|_| total.load(Relaxed) <= MOST_WAYS) {
                let first_cell = floors.cell(page as u32 * PAGE_FLOORS);
                let own = ways.push(by_page[page].iter().zip(0..).flat_map(|(&(node, seen), index)| {
                    let turns = Turns::new(graph.corners[node], (first_cell, seen));
                    let is_taut =
                        move |way: &&HubWay| turns.may_go_on_to(graph.corners[way.next as usize].cell);
                    let label = labels[node].iter().filter(is_taut);
                    label.map(move |way| PageWay::new(way, index))
                }));
                total.fetch_add(ways.get(own).len(), Relaxed);
            }
            Ok(ways)
        })?;
        if total.into_inner() > MOST_WAYS {
            return Ok(None);
        }
        let mut pages = Self { floors: Csr::default(), numbers: Vec::new(), ways: Csr::concat(chunks) };
        for seen in by_page {
            pages.floors.push(seen.iter().map(|&(_, floors)| floors));
            for part in 0..3 {
                let numbers =
                    |node: usize| [graph.corners[node].cell.x, graph.corners[node].cell.y, node as i32];
                pages.numbers.extend(seen.iter().map(|&(node, _)| numbers(node)[part] as u16));
            }
        }
        pages.floors.shrink_to_fit();
        pages.numbers.shrink_to_fit();
        Ok(Some(pages))
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn corners(&self, page: u32) -> SeenCorners<'_> {
        let floors = self.floors.get(page);
        let numbers = &self.numbers[3 * self.floors.starts()[page as usize] as usize..];
        let part = |part: usize| &numbers[part * floors.len()..][..floors.len()];
        SeenCorners { floors, columns: part(0), rows: part(1), nodes: part(2) }
    }

    /// Starts to load a page's label into the processor's cache.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn prefetch(&self, page: u32) {
        let SeenCorners { floors, columns, rows, .. } = self.corners(page);
        prefetch(floors);
        prefetch(columns);
        prefetch(rows);
        prefetch(self.ways.get(page));
    }

    pub fn size_in_bytes(&self) -> usize {
        self.floors.size_in_bytes() + size_of_val(&*self.numbers) + self.ways.size_in_bytes()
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
