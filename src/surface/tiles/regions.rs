//! Says which open floors are connected when there are no obstacles.
//!
//! A *region* is a set of floors that walks and jumps join. Authored links may depend on flags and work one way, so each query
//! follows those for itself. The tiles that no flag touches are joined into regions once. Each set of flags then only joins
//! those regions to the components of the other tiles.

use super::tile::Exit;
use super::{Floors, TileId};
use crate::search::union_find::UnionFind;
use crate::sort::SharedSort;
use crate::surface::heightfield::FloorId;

impl Floors<'_> {
    /// Returns the number of an open floor's component, among those of all the tiles.
    #[inline]
    pub fn component(&self, floor: FloorId) -> u32 {
        self.starts(self.page(floor).tile).component + self.component_in_tile(floor)
    }

    /// Returns the index of an open floor's component among those of its own tile.
    #[inline]
    pub fn component_in_tile(&self, floor: FloorId) -> u32 {
        let page = self.page(floor);
        self.tile(page.tile).component_of_record(page.record_of(floor))
    }

    /// Calls `visit` with each component of a tile, and each floor beyond it that a step, a passage or a jump leads to. Of a
    /// run of steps it gives only the first.
    fn for_each_way_out(&self, id: TileId, mut visit: impl FnMut(u32, FloorId)) {
        let tile = self.tile(id);
        for component in 0..tile.components.len() as u32 {
            for &exit in tile.exits.get(component) {
                match exit {
                    Exit::Steps { first, side, .. } => {
                        visit(component, self.step(self.global(id, first), side.into()))
                    }
                    Exit::Links(node) => tile
                        .links_of(node)
                        .iter()
                        .for_each(|link| visit(component, self.id(link.to.cell(), link.to.layer))),
                }
            }
        }
    }

    /// Returns the index of a floor's tile among those that flags touch, if it is one of them.
    #[inline]
    fn flagged_index(&self, floor: FloorId) -> Option<usize> {
        let index = self.tiling.flagged_indices[self.tiling.position_of(self.cell(floor)) as usize] as usize;
        (index < self.tiling.flagged.len()).then_some(index)
    }
}

/// The regions that the tiles which no flag touches make by themselves.
#[derive(Debug, Default)]
pub struct FixedRegions {
    of_component: Vec<u32>,
    count: u32,
}

impl FixedRegions {
    /// `floors` must have no flag set.
    pub fn label(floors: &Floors) -> Self {
        let mut sets = UnionFind::new(floors.totals().component as usize);
        for tile in floors.all_tiles().filter(|&tile| !floors.tiling.is_flagged(tile)) {
            floors.for_each_way_out(tile, |component, beyond| {
                if floors.flagged_index(beyond).is_none() {
                    sets.join(floors.starts(tile).component + component, floors.component(beyond));
                }
            });
        }
        let (of_component, count) = sets.into_labels();
        Self { of_component, count }
    }

    /// Lists the regions of the components of a tile that no flag touches.
    pub fn of_tile(&self, floors: &Floors, tile: TileId) -> &[u32] {
        &self.of_component[floors.starts(tile).component as usize..][..floors.tile(tile).components.len()]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.of_component)
    }
}

/// The regions under one set of flags. One that holds any fixed regions has the number of the lowest.
#[derive(Debug, Default)]
pub struct Regions {
    /// Each tile that flags touch has here the index in `of_component` of its first component.
    firsts: Vec<u32>,
    of_component: Vec<u32>,
    /// Each fixed region that borders on those tiles has a pair here, with the region that it is part of. They are in order.
    merged: Vec<(u32, u32)>,
}

impl Regions {
    pub fn label(floors: &Floors, fixed: &FixedRegions) -> Self {
        let tiles = || floors.tiling.flagged.iter().map(|&position| floors.tile_in(position));
        let (mut firsts, mut count) = (Vec::new(), 0);
        for tile in tiles() {
            firsts.push(count);
            count += floors.tile(tile).components.len() as u32;
        }
        // In these pairs, the components are numbered on from the fixed regions.
        let mut pairs = Vec::new();
        for (tile, first) in tiles().zip(&firsts) {
            floors.for_each_way_out(tile, |component, beyond| {
                let other = match floors.flagged_index(beyond) {
                    Some(index) => fixed.count + firsts[index] + floors.component_in_tile(beyond),
                    None => fixed.of_component[floors.component(beyond) as usize],
                };
                pairs.push([fixed.count + first + component, other]);
            });
        }
        let mut members =
            Vec::from_iter(pairs.iter().map(|pair| pair[1]).filter(|&other| other < fixed.count));
        members.sort_quickly();
        members.dedup();
        let bordering = members.len();
        members.extend(fixed.count..fixed.count + count);
        let mut sets = UnionFind::new(members.len());
        for pair in pairs {
            let [a, b] = pair.map(|member| members.partition_point(|&other| other < member) as u32);
            sets.join(a, b);
        }
        let mut regions = (0..members.len() as u32).map(|index| members[sets.root(index) as usize]);
        let merged = members[..bordering].iter().copied().zip(&mut regions).collect();
        Self { firsts, of_component: regions.collect(), merged }
    }

    /// Returns the region of a floor, which must be open.
    #[inline]
    pub fn of(&self, floors: &Floors, fixed: &FixedRegions, floor: FloorId) -> u32 {
        if !self.firsts.is_empty()
            && let Some(index) = floors.flagged_index(floor)
        {
            return self.of_component[(self.firsts[index] + floors.component_in_tile(floor)) as usize];
        }
        let own = fixed.of_component[floors.component(floor) as usize];
        self.merged
            .binary_search_by_key(&own, |&(region, _)| region)
            .map_or(own, |index| self.merged[index].1)
    }

    /// Lists pairs of a fixed region and the region that it has become part of.
    pub fn merged(&self) -> &[(u32, u32)] {
        &self.merged
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.firsts) + size_of_val(&*self.of_component) + size_of_val(&*self.merged)
    }
}
