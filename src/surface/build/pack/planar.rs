//! Marks the floors from which a walk keeps to one plane until it leaves the chunk, so that its heights take one stride there.

use smallvec::{SmallVec, smallvec};

use crate::geom::{Cell, Vec2};
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::{HEADINGS, mark};
use crate::surface::tiles::tile::{CHUNK_SIDE, LocalId, NO_LAYER, PAGE_FLOORS, Tile};

/// Facets count as one plane if their heights differ by no more than this share of a cell, all over a chunk. The triangles of an
/// exported flat floor differ by about a tenth of that, since their corners are 32-bit floats.
const TOLERANCE: f64 = 4e-6;

/// Sets [`mark::PLANAR`] on the records of a tile. `cell_size` is in world units.
pub fn mark_floors(tile: &mut Tile, cell_size: f64) {
    for first in tile.ids().step_by(PAGE_FLOORS as usize) {
        let is_plain = tile.pages[(first / PAGE_FLOORS) as usize].plain_bits > 0;
        let mut left = if is_plain { 1 } else { u64::MAX };
        while left != 0 {
            let start = first + left.trailing_zeros();
            let (floors, is_planar) = match is_walked(tile, start) {
                true => spread(tile, (start, is_plain), TOLERANCE * cell_size),
                false => (1 << (start - first), false),
            };
            for floor in (0..PAGE_FLOORS).filter(|_| is_planar).filter(|index| floors >> index & 1 == 1) {
                tile.floors[tile.record_of(first + floor) as usize].marks |= mark::PLANAR;
            }
            left &= !floors;
        }
    }
}

fn is_walked(tile: &Tile, floor: LocalId) -> bool {
    !tile[floor].is(mark::SHUT | mark::MIDDLE)
}

/// Returns a bit for each floor of a page that walks within the chunk lead to from one, and whether they all keep to its plane and
/// layer. The one record of a plain page stands for all its floors.
fn spread(tile: &Tile, (start, is_plain): (LocalId, bool), tolerance: f64) -> (u64, bool) {
    let corner = tile.cell(start - start % PAGE_FLOORS);
    let Some(&own) = tile.facets_of(&tile[start]).first() else { return (1 << (start % PAGE_FLOORS), false) };
    let (plane, mut is_planar, mut last_facet) = (tile.facet(own), true, own);
    let (mut seen, mut waiting): (u64, SmallVec<[LocalId; 64]>) =
        (1 << (start % PAGE_FLOORS), smallvec![start]);
    while let Some(floor) = waiting.pop() {
        let (record, cell, facets) = (&tile[floor], tile.cell(floor), tile.facets_of(&tile[floor]));
        let mut has_plane = |facet: u32| {
            std::mem::replace(&mut last_facet, facet) == facet
                || gap(&plane, &tile.facet(facet), corner) <= tolerance
        };
        is_planar = is_planar
            && !record.is(mark::FORKS)
            && !facets.is_empty()
            && facets.iter().all(|&facet| has_plane(facet));
        for (&layer, (dx, dy)) in record.next.iter().zip(HEADINGS).filter(|_| !is_plain) {
            let beside = cell.offset(dx, dy);
            let is_inside = ((beside.x - corner.x) | (beside.y - corner.y)) & -CHUNK_SIDE == 0;
            let next = (is_inside && layer != NO_LAYER).then(|| tile.id(beside, layer));
            match next.filter(|&next| is_walked(tile, next)) {
                Some(next) if next / PAGE_FLOORS != start / PAGE_FLOORS => is_planar = false,
                Some(next) if seen >> (next % PAGE_FLOORS) & 1 == 0 => {
                    seen |= 1 << (next % PAGE_FLOORS);
                    waiting.push(next);
                }
                _ => {}
            }
        }
    }
    (seen, is_planar)
}

/// Returns how far apart the planes of two facets get over the chunk whose first cell is `corner`.
fn gap(a: &Facet, b: &Facet, corner: Cell) -> f64 {
    let half = f64::from(CHUNK_SIDE / 2);
    let (middle, tilt) =
        (Vec2::new(f64::from(corner.x) + half, f64::from(corner.y) + half), a.slope.to(b.slope));
    (a.height_at(middle) - b.height_at(middle)).abs() + half * (tilt.x.abs() + tilt.y.abs())
}
