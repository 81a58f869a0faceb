//! What a compile knows of each floor besides what it keeps.

use std::ops::Range;

use crate::geom::Vec3;
use crate::surface::heightfield::FloorId;

/// Of a floor that is the whole of its cell.
const PLAIN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    /// They are rounded outward.
    heights: [f32; 2],
    strip: u32,
    /// Its place among that strip's.
    outline: u32,
}

/// What keeps a floor from being the whole of its cell.
struct Outline {
    /// Empty if it is the cell's square.
    hull: Range<u32>,
    blocks: Range<usize>,
    is_walled: bool,
}

/// Those of the floors of some rows.
#[derive(Default)]
pub struct StripOutlines {
    entries: Vec<Entry>,
    outlines: Vec<Outline>,
    blocks: Vec<(Range<u32>, bool)>,
    corners: Vec<Vec3>,
}

impl StripOutlines {
    /// Moves the contents into no more memory than they need, and keeps its own.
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

    #[inline]
    pub fn push_plain(&mut self, (low, high): (f64, f64)) {
        let heights = [(low as f32).next_down(), (high as f32).next_up()];
        self.entries.push(Entry { heights, strip: 0, outline: PLAIN });
    }

    /// Of the latest floor. The arguments are what the methods of [`Outlines`] give.
    pub fn outline_last<'a>(
        &mut self,
        hull: &[Vec3],
        blocks: impl Iterator<Item = (&'a [Vec3], bool)>,
        is_walled: bool,
    ) {
        let (hull, first) = (self.add(hull), self.blocks.len());
        for (block, can_be_jumped) in blocks {
            let block = self.add(block);
            self.blocks.push((block, can_be_jumped));
        }
        self.entries.last_mut().into_iter().for_each(|entry| entry.outline = self.outlines.len() as u32);
        self.outlines.push(Outline { hull, blocks: first..self.blocks.len(), is_walled });
    }
}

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

    /// A little below its lowest ground, and a little above its highest.
    #[inline]
    pub fn heights(&self, floor: FloorId) -> [f64; 2] {
        self.entries[floor as usize].heights.map(f64::from)
    }

    /// Whether it is the whole of its cell, with nothing in the way.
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

    /// Round its ground, anticlockwise, if that leaves some of the cell out.
    #[inline]
    pub fn hull(&self, floor: FloorId) -> Option<&[Vec3]> {
        self.find(floor)
            .filter(|(_, outline)| !outline.hull.is_empty())
            .map(|(strip, outline)| strip.get(&outline.hull))
    }

    /// Of a floor that has one. No corners stand for the whole cell.
    pub fn replace_hull(&mut self, floor: FloorId, hull: &[Vec3]) {
        let Entry { strip, outline, .. } = self.entries[floor as usize];
        let strip = &mut self.strips[strip as usize];
        strip.outlines[outline as usize].hull = strip.add(hull);
    }

    /// What is in the way on it, each with whether a jump clears it.
    pub fn blocks(&self, floor: FloorId) -> impl Iterator<Item = (&[Vec3], bool)> {
        self.find(floor).into_iter().flat_map(|(strip, outline)| {
            strip.blocks[outline.blocks.clone()]
                .iter()
                .map(|(corners, can_be_jumped)| (strip.get(corners), *can_be_jumped))
        })
    }

    /// Whether its ground ends mostly at what is in the way. What lies behind that is the inside of a wall, and no
    /// crack, however thin it is.
    pub fn is_walled(&self, floor: FloorId) -> bool {
        self.find(floor).is_some_and(|(_, outline)| outline.is_walled)
    }
}
