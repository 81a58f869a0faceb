//! Packs a finished window into tiles.
//!
//! 1. `plain` finds the pages whose floors are all alike, and the facets that each of those shares.
//! 2. This file copies the other floors one by one, and numbers their facets and barriers within the tile.
//! 3. `planar` records where the ground keeps to one plane, `runs` how far straight steps go, and `components` which floors are
//!    joined and how the tile can be left.

mod components;
mod plain;
mod planar;
mod runs;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::context::BuildContext;
use super::draft::Draft;
use super::source::Source;
use crate::error::Error;
use crate::field::Field;
use crate::geom::{Cell, CellBox, Vec3};
use crate::surface::geometry::clip::Shapes;
use crate::surface::geometry::convex::{NO_SPAN, widen};
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::barrier_lists::BarrierLists;
use crate::surface::heightfield::{FloorId, Fork, HEADINGS, NO_FLOOR, mark, of_floor};
use crate::surface::tiles::FloorKey;
use crate::surface::tiles::tile::{
    CHUNK_BITS, CHUNKS, Floor, IndexedFacet, LocalId, NO_LAYER, PAGE_FLOORS, Page, SolidLoss, TILE_BITS,
    TILE_SIDE, Tile, TileLink, cell_in_chunk, chunk_corner, chunks_of,
};

/// A cell may have this many floors, which leaves layers for the nodes in its passages.
const MOST_LAYERS: u32 = 16_384;

/// This is stored for a facet or a barrier that the tile does not have yet.
const UNNUMBERED: u32 = u32::MAX;

pub struct Packer<'a> {
    draft: &'a Draft,
    source: &'a Source,
    /// These are the columns and rows of the chunks that may be packed.
    chunks: CellBox,
    /// Each of those has a list here of the uncut facets that may be over it.
    facets_by_chunk: Csr<u32>,
    /// The draft's facets from this number on were made by cutting others.
    whole_facets: u32,
    /// The tiles that have no barrier share this.
    no_barriers: Arc<BarrierLists>,
}

/// This gives some of a window's facets or barriers the numbers that they have in one tile.
struct Numbering {
    numbers: Vec<u32>,
    taken: Vec<u32>,
}

impl Numbering {
    fn new(count: usize) -> Self {
        Self { numbers: vec![UNNUMBERED; count], taken: Vec::new() }
    }

    #[inline]
    fn of(&mut self, item: u32) -> u32 {
        if self.numbers[item as usize] == UNNUMBERED {
            self.numbers[item as usize] = self.taken.len() as u32;
            self.taken.push(item);
        }
        self.numbers[item as usize]
    }

    /// Lists the items that have been numbered, in order, and forgets them.
    fn drain(&mut self) -> impl Iterator<Item = usize> {
        self.taken.drain(..).map(|item| item as usize).inspect(|&item| self.numbers[item] = UNNUMBERED)
    }
}

/// The memory of one thread.
pub struct Scratch {
    facets: Numbering,
    barriers: Numbering,
    shapes: Shapes,
}

/// The lists of the tile that is being packed.
struct Lists<'a> {
    scratch: &'a mut Scratch,
    pages: Vec<Page>,
    floors: Vec<Floor>,
    uneven: Csr<u32>,
    barriers: BarrierLists,
    forks: Vec<Fork>,
    middles: Vec<(crate::geom::Vec2, u16)>,
    links: Vec<TileLink>,
}

impl Lists<'_> {
    /// Returns a floor's `facets` and [`mark::UNEVEN`] or 0, given the draft's numbers of those facets.
    fn add_facets(&mut self, numbers: &[u32], is_uneven: bool) -> (u32, u16) {
        let numbering = &mut self.scratch.facets;
        if !is_uneven {
            return (numbering.of(numbers[0]), 0);
        }
        // The floors along one edge of a facet have the same list, and are at most a row apart.
        let is_same = |&list: &u32| {
            self.uneven
                .get(list)
                .iter()
                .copied()
                .eq(numbers.iter().map(|&facet| numbering.numbers[facet as usize]))
        };
        let recent = (0..self.uneven.len() as u32).rev().take(8).find(is_same);
        (
            recent.unwrap_or_else(|| self.uneven.push(numbers.iter().map(|&facet| numbering.of(facet)))),
            mark::UNEVEN,
        )
    }
}

impl<'a> Packer<'a> {
    /// `core` has the cells of the tiles that are to be packed. The draft's first `whole_facets` facets are uncut.
    pub fn new(
        draft: &'a Draft,
        (core, whole_facets): (CellBox, usize),
        source: &'a Source,
        context: &BuildContext,
    ) -> Result<Self, Error> {
        if draft.floors.firsts.windows(2).any(|cell| cell[1] - cell[0] > MOST_LAYERS) {
            return Err(Field::top("variant")
                .invalid(format!("has over {MOST_LAYERS} floors above each other"))
                .into());
        }
        let chunks = chunks_of(core);
        let facets_by_chunk = plain::facets_by_chunk(&draft.floors.facets[..whole_facets], core, context)?;
        let no_barriers = Arc::new(BarrierLists::empty(*draft.clearance()));
        Ok(Self { draft, source, chunks, facets_by_chunk, whole_facets: whole_facets as u32, no_barriers })
    }

    pub fn new_scratch(&self) -> Scratch {
        let Draft { floors, barriers, .. } = self.draft;
        Scratch {
            facets: Numbering::new(floors.facets.len()),
            barriers: Numbering::new(barriers.all.len()),
            shapes: Shapes::default(),
        }
    }

    /// Returns the tile in a column and row of tiles.
    pub fn pack(&self, place: Cell, scratch: &mut Scratch) -> Tile {
        let (draft, corner) = (self.draft, Cell::new(place.x * TILE_SIDE, place.y * TILE_SIDE));
        let cells = CellBox { low: corner, high: corner.offset(TILE_SIDE - 1, TILE_SIDE - 1) };
        let barriers = BarrierLists::empty(*draft.clearance());
        let (pages, floors, uneven, forks, middles, links) = Default::default();
        let mut lists = Lists { scratch, pages, floors, uneven, barriers, forks, middles, links };
        let mut first_pages = [0; CHUNKS + 1];
        for chunk in 0..CHUNKS {
            self.add_chunk(chunk_corner(corner, chunk), chunk as u8, &mut lists);
            first_pages[chunk + 1] = lists.pages.len() as u32;
        }

        let Lists { scratch, pages, floors, mut uneven, mut barriers, forks, middles, links } = lists;
        barriers.all = scratch.barriers.drain().map(|barrier| draft.barriers.all[barrier]).collect();
        barriers.near.shrink_to_fit();
        barriers.holes.shrink_to_fit();
        uneven.shrink_to_fit();
        let (vertices, facets) = self.indexed(scratch.facets.drain());
        let frame = &self.source.settings.frame;
        let anchors = draft
            .anchors
            .iter()
            .filter(|(end, _)| frame.cell_at(end.plan()).is_some_and(|cell| cells.contains(cell)));
        let mut tile = Tile {
            corner,
            first_pages,
            pages: pages.into(),
            floors: floors.into(),
            vertices: vertices.into(),
            facets: facets.into(),
            uneven,
            barriers: if barriers.is_empty() { Arc::clone(&self.no_barriers) } else { Arc::new(barriers) },
            forks: forks.into(),
            covered: within(&draft.floors.covered, cells, |&(cell, _)| cell).copied().collect(),
            middles: middles.into(),
            links: links.into(),
            anchors: anchors.map(|&(end, node)| (end, self.key(node))).collect(),
            components: Box::default(),
            labels: Box::default(),
            exits: Csr::default(),
            losses: self.losses(place, cells).into(),
        };
        widen_plain_pages(&mut tile);
        planar::mark_floors(&mut tile, frame.cell_size);
        runs::measure(&mut tile);
        runs::mark_layers(&mut tile);
        components::label(&mut tile, draft);
        tile
    }

    /// Adds the pages of the chunk whose first cell is `corner`.
    fn add_chunk(&self, corner: Cell, chunk: u8, lists: &mut Lists) {
        let draft = self.draft;
        let floors: [Range<FloorId>; PAGE_FLOORS as usize] =
            std::array::from_fn(|index| draft.floors.in_cell(cell_in_chunk(corner, index as u32)));
        let middles =
            |floors: &Range<FloorId>| match floors.clone().any(|floor| draft.floors[floor].is(mark::PASSAGE))
            {
                true => draft.middles_on(floors.clone()),
                false => 0..0,
            };
        let middles = floors.each_ref().map(middles);
        let layers = floors
            .iter()
            .zip(&middles)
            .map(|(floors, middles)| floors.len() + middles.len())
            .max()
            .unwrap_or(0);
        for layer in 0..layers {
            let nodes: [FloorId; PAGE_FLOORS as usize] = std::array::from_fn(|index| {
                floors[index].clone().chain(middles[index].clone()).nth(layer).unwrap_or(NO_FLOOR)
            });
            let mut heights = NO_SPAN;
            for &floor in &nodes {
                if draft.floors.all.get(floor as usize).is_some_and(|floor| !floor.is(mark::SHUT)) {
                    heights = draft.heights[floor as usize].into_iter().map(f64::from).fold(heights, widen);
                }
            }
            let (first, first_id) = (lists.floors.len() as u32, lists.pages.len() as LocalId * PAGE_FLOORS);
            let shared = self.shared_record((corner, layer as u16), &nodes, lists);
            match shared {
                Some(record) => lists.floors.push(record),
                None => (first_id..).zip(nodes).for_each(|(id, node)| self.add_record(id, node, lists)),
            }
            let (plain_bits, heights) =
                (shared.map_or(0, |_| CHUNK_BITS), [heights.0 as f32, heights.1 as f32]);
            lists.pages.push(Page { first, layer: layer as u16, chunk, plain_bits, heights });
        }
    }

    /// Adds the record of one of the draft's nodes, or an absent one for [`NO_FLOOR`].
    fn add_record(&self, id: LocalId, node: FloorId, lists: &mut Lists) {
        if node == NO_FLOOR {
            return lists.floors.push(Floor::ABSENT);
        }
        let (draft, spot) = (self.draft, self.draft.centre(node));
        let own = &draft.floors[spot.floor];
        let (facets, uneven) = lists.add_facets(draft.floors.facet_numbers(spot.floor), own.is(mark::UNEVEN));
        let mut record = Floor { facets, terrain: own.terrain, ..Floor::ABSENT };
        if node == spot.floor {
            (record.marks, record.steps) = (own.marks, own.steps);
            record.next = std::array::from_fn(|side| self.layer_across(own.cell(), side, own.next[side]));
            let forks = draft.floors.forks_of(node).iter();
            lists.forks.extend(forks.map(|fork| Fork {
                from: id,
                to: self.key(fork.to).layer.into(),
                ..fork.clone()
            }));
            if own.is(mark::NEAR_BARRIER) {
                let near =
                    draft.barriers.near.get(node).iter().map(|&barrier| lists.scratch.barriers.of(barrier));
                record.list = lists.barriers.near.push(near);
                lists.barriers.holes.copy(record.list, &draft.barriers.holes, node);
            }
        } else {
            let anchor = if draft.anchors.iter().any(|&(_, other)| other == node) { mark::ANCHOR } else { 0 };
            record.marks = mark::MIDDLE | mark::OPEN | mark::OFF_MESH_LINK | uneven | anchor;
            record.list = lists.middles.len() as u32;
            lists.middles.push((spot.at, self.key(spot.floor).layer));
        }
        // A subgoal has two steps at a right angle and no diagonal between them, or is the end of a link.
        if record.missing_diagonals() != 0 || record.is(mark::OFF_MESH_LINK) {
            record.marks |= mark::SUBGOAL;
            let links = of_floor(&draft.links, node, |&(from, ..)| from);
            lists.links.extend(links.iter().map(|&(_, to, kind)| TileLink {
                from: id,
                to: self.key(to),
                kind,
            }));
        }
        lists.floors.push(record);
    }

    /// Returns the layer of `next`, which is the floor across a side of a cell or [`NO_FLOOR`].
    #[inline]
    fn layer_across(&self, cell: Cell, side: usize, next: FloorId) -> u16 {
        let floors = &self.draft.floors;
        let first = || floors.firsts[floors.cells.index(cell.offset(HEADINGS[side].0, HEADINGS[side].1))];
        if next == NO_FLOOR { NO_LAYER } else { (next - first()) as u16 }
    }

    fn key(&self, node: FloorId) -> FloorKey {
        let (draft, floor) = (self.draft, self.draft.centre(node).floor);
        let cell = draft.floors[floor].cell();
        let floors = draft.floors.in_cell(cell);
        let layer = match node == floor {
            true => node - floors.start,
            false => floors.len() as u32 + node - draft.middles_on(floors).start,
        };
        FloorKey::new(cell, layer as u16)
    }

    /// Returns the draft's facets of these numbers, with each corner stored once.
    fn indexed(&self, numbers: impl Iterator<Item = usize>) -> (Vec<Vec3>, Vec<IndexedFacet>) {
        let (mut vertices, mut indices) = (Vec::new(), HashMap::with_capacity(64));
        let facets = Vec::from_iter(numbers.map(|number| {
            let facet = &self.draft.floors.facets[number];
            let corners = facet.corners.map(|corner| {
                *indices.entry([corner.x, corner.y, corner.z].map(f64::to_bits)).or_insert_with(|| {
                    vertices.push(corner);
                    vertices.len() as u32 - 1
                })
            });
            IndexedFacet { corners, terrain: facet.terrain, slope: facet.slope }
        }));
        (vertices, facets)
    }

    /// Adds up what each solid takes from a tile.
    fn losses(&self, place: Cell, cells: CellBox) -> Vec<SolidLoss> {
        let (mut losses, mut shells) = (Vec::<SolidLoss>::new(), None);
        for loss in within(&self.draft.losses, cells, |loss| loss.cell) {
            let shells = shells.get_or_insert_with(|| self.source.shells_in(self.source.bin_of(place)));
            let shell = shells.partition_point(|&shell| (shell as usize) < loss.shell) as u32;
            match losses.binary_search_by_key(&shell, |total| total.shell) {
                Ok(index) => losses[index].area += loss.area,
                Err(index) => losses.insert(index, SolidLoss { shell, area: loss.area, point: loss.point }),
            }
        }
        losses
    }
}

/// Lists the items that are in some cells, from a list that is sorted row after row.
fn within<T>(items: &[T], cells: CellBox, cell_of: impl Fn(&T) -> Cell + Copy) -> impl Iterator<Item = &T> {
    let before =
        move |x: i32, y: i32| items.partition_point(|item| (cell_of(item).y, cell_of(item).x) < (y, x));
    cells.rows().flat_map(move |y| &items[before(cells.low.x, y)..before(cells.high.x + 1, y)])
}

/// Lets a ray cross the whole tile in one stride, in each layer where all sixteen pages are plain and alike.
fn widen_plain_pages(tile: &mut Tile) {
    let firsts = tile.first_pages;
    for layer in 0..firsts.windows(2).map(|chunk| chunk[1] - chunk[0]).min().unwrap_or(0) {
        let pages = || firsts[..CHUNKS].iter().map(|first| (first + layer) as usize);
        let kind = |page: usize| {
            let record = &tile.floors[tile.pages[page].first as usize];
            (tile.pages[page].plain_bits, record.marks & !mark::UNEVEN, record.terrain)
        };
        let first = kind(layer as usize);
        if first.0 > 0 && pages().all(|page| kind(page) == first) {
            pages().for_each(|page| tile.pages[page].plain_bits = TILE_BITS);
        }
    }
}
