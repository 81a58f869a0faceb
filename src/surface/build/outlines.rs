//! The exact shape of each floor within its cell, which is needed only while a surface is compiled.
//!
//! A floor's *hull* is the convex hull of its ground. Its *blocks* are convex polygons that are in the way on it,
//! such as the foot of a wall. A *plain* floor fills its cell and has no blocks.

use std::ops::Range;

use crate::geom::Vec3;
use crate::surface::heightfield::FloorId;

/// A plain floor has this in place of the index of an outline.
const PLAIN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    /// The floor's lowest and highest heights, rounded outward.
    heights: [f32; 2],
    strip: u32,
    /// An index into that strip's outlines, or [`PLAIN`].
    outline: u32,
}

/// The hull and blocks of a floor that is not plain.
struct Outline {
    /// A range of the strip's corners, which is empty if the hull is the cell's square.
    hull: Range<u32>,
    blocks: Range<usize>,
    is_walled: bool,
}

/// The outlines of the floors in one strip of rows.
#[derive(Default)]
pub struct StripOutlines {
    entries: Vec<Entry>,
    outlines: Vec<Outline>,
    /// Each block is a range of `corners`, with whether a jump clears it.
    blocks: Vec<(Range<u32>, bool)>,
    corners: Vec<Vec3>,
}

impl StripOutlines {
    /// Moves the contents into a new value, and leaves this one empty for reuse.
    pub fn take(&mut self) -> Self {
        Self {
            entries: self.entries.split_off(0),
            outlines: self.outlines.split_off(0),
            blocks: self.blocks.split_off(0),
            corners: self.corners.split_off(0),
        }
    }

    fn add(&mut self, corners: &[Vec3]) -> Range<u32> {
        self.corners.extend_from_slice(corners);
        (self.corners.len() - corners.len()) as u32..self.corners.len() as u32
    }

    fn get(&self, corners: &Range<u32>) -> &[Vec3] {
        &self.corners[corners.start as usize..corners.end as usize]
    }

    /// Adds a plain floor whose ground lies between two heights.
    #[inline]
    pub fn push_plain(&mut self, (low, high): (f64, f64)) {
        let heights = [(low as f32).next_down(), (high as f32).next_up()];
        self.entries.push(Entry { heights, strip: 0, outline: PLAIN });
    }

    /// Gives the latest floor an outline. The arguments are what the methods of [`Outlines`] will return for it.
    pub fn outline_last<'a>(
        &mut self,
        hull: &[Vec3],
        blocks: impl Iterator<Item = (&'a [Vec3], bool)>,
        is_walled: bool,
    ) {
        let hull = self.add(hull);
        let first = self.blocks.len();
        for (block, can_be_jumped) in blocks {
            let block = self.add(block);
            self.blocks.push((block, can_be_jumped));
        }
        self.entries.last_mut().into_iter().for_each(|entry| entry.outline = self.outlines.len() as u32);
        self.outlines.push(Outline { hull, blocks: first..self.blocks.len(), is_walled });
    }
}

/// The outlines of all the floors.
#[derive(Default)]
pub struct Outlines {
    entries: Vec<Entry>,
    strips: Vec<StripOutlines>,
}

impl Outlines {
    pub fn with_capacity(floors: usize) -> Self {
        Self { entries: Vec::with_capacity(floors), strips: Vec::new() }
    }

    pub fn push(&mut self, mut strip: StripOutlines) {
        let number = self.strips.len() as u32;
        self.entries.extend(
            std::mem::take(&mut strip.entries).into_iter().map(|entry| Entry { strip: number, ..entry }),
        );
        self.strips.push(strip);
    }

    /// Returns a height a little below a floor's lowest ground, and one a little above its highest.
    #[inline]
    pub fn heights(&self, floor: FloorId) -> [f64; 2] {
        self.entries[floor as usize].heights.map(f64::from)
    }

    /// Returns what [`Self::heights`] does for every floor, and frees the rest.
    pub fn into_heights(self) -> Vec<[f32; 2]> {
        self.entries.iter().map(|entry| entry.heights).collect()
    }

    /// Returns those of one cell's floors that have ground between two heights.
    #[inline]
    pub fn between(&self, floors: Range<FloorId>, low: f64, high: f64) -> Range<FloorId> {
        let entries = &self.entries[floors.start as usize..floors.end as usize];
        let first = entries.partition_point(|entry| f64::from(entry.heights[1]) < low);
        let end = first + entries[first..].partition_point(|entry| f64::from(entry.heights[0]) <= high);
        floors.start + first as FloorId..floors.start + end as FloorId
    }

    /// Whether a floor is the whole of its cell, with nothing in the way.
    #[inline]
    pub fn is_plain(&self, floor: FloorId) -> bool {
        self.entries[floor as usize].outline == PLAIN
    }

    #[inline]
    fn find(&self, floor: FloorId) -> Option<(&StripOutlines, &Outline)> {
        let Entry { strip, outline, .. } = self.entries[floor as usize];
        (outline != PLAIN)
            .then(|| &self.strips[strip as usize])
            .map(|strip| (strip, &strip.outlines[outline as usize]))
    }

    /// Returns a floor's hull, anticlockwise, or `None` if that is the whole cell.
    #[inline]
    pub fn hull(&self, floor: FloorId) -> Option<&[Vec3]> {
        self.find(floor)
            .filter(|(_, outline)| !outline.hull.is_empty())
            .map(|(strip, outline)| strip.get(&outline.hull))
    }

    /// Replaces the hull of a floor that has one. An empty `hull` stands for the whole cell.
    pub fn replace_hull(&mut self, floor: FloorId, hull: &[Vec3]) {
        debug_assert!(self.hull(floor).is_some());
        let Entry { strip, outline, .. } = self.entries[floor as usize];
        let strip = &mut self.strips[strip as usize];
        strip.outlines[outline as usize].hull = strip.add(hull);
    }

    /// Adds blocks that no jump clears to a floor that is not plain. Unless `hull` is empty, the floor's ground then
    /// ends there, at a wall.
    pub fn wall_off(&mut self, floor: FloorId, hull: &[Vec3], blocks: &[Vec<Vec3>]) {
        debug_assert!(!self.is_plain(floor));
        let Entry { strip, outline, .. } = self.entries[floor as usize];
        let (strip, outline) = (&mut self.strips[strip as usize], outline as usize);
        if !hull.is_empty() {
            strip.outlines[outline].hull = strip.add(hull);
            strip.outlines[outline].is_walled = true;
        }
        if !blocks.is_empty() {
            let first = strip.blocks.len();
            strip.blocks.extend_from_within(strip.outlines[outline].blocks.clone());
            for block in blocks {
                let block = strip.add(block);
                strip.blocks.push((block, false));
            }
            strip.outlines[outline].blocks = first..strip.blocks.len();
        }
    }

    /// Forgets some floors, as [`remove_floors`] does.
    pub fn remove(&mut self, floors: &[FloorId]) {
        remove_floors(&mut self.entries, floors);
    }

    /// Lists a floor's blocks, each with whether a jump clears it.
    pub fn blocks(&self, floor: FloorId) -> impl Iterator<Item = (&[Vec3], bool)> {
        self.find(floor).into_iter().flat_map(|(strip, outline)| {
            strip.blocks[outline.blocks.clone()]
                .iter()
                .map(|(corners, can_be_jumped)| (strip.get(corners), *can_be_jumped))
        })
    }

    /// Whether a floor's ground ends mostly at its blocks. What lies behind those is the inside of a wall, which must
    /// not be filled as a crack, however thin it is.
    pub fn is_walled(&self, floor: FloorId) -> bool {
        self.find(floor).is_some_and(|(_, outline)| outline.is_walled)
    }
}

/// Removes the items of some floors, which are in ascending order, from a list with one for each. The rest move down.
pub fn remove_floors<T: Copy>(items: &mut Vec<T>, floors: &[FloorId]) {
    debug_assert!(floors.is_sorted());
    for (before, &floor) in floors.iter().enumerate() {
        let end = floors.get(before + 1).map_or(items.len(), |&next| next as usize);
        items.copy_within(floor as usize + 1..end, floor as usize - before);
    }
    items.truncate(items.len() - floors.len());
}
