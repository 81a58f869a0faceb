//! The quick way to survey most cells, which cuts no polygon.
//!
//! Where all that is near some ground lies within one step, none of it is in the way. If there is ground at each
//! corner too, then anything between that is not ground is a crack, and the floor is the whole cell.

use smallvec::SmallVec;

use super::column::{HEIGHT_TOLERANCE, Surveyor};
use super::floors::mark;
use super::parts::Part;
use super::rasterise::Strip;
use super::slice::{ALL_CORNERS, Slice};
use crate::scene::Terrain;

const MOST_LAYERS: usize = 4;

/// Facets that are within a step of each other.
#[derive(Clone, Copy, Default)]
struct Layer {
    low: f64,
    high: f64,
    corners: u8,
    terrain: Terrain,
}

impl<'a> Surveyor<'a> {
    /// Gives whether it could.
    #[inline]
    pub fn survey_if_gentle(&self, slices: &[&Slice<'a>], strip: &mut Strip) -> bool {
        let (cell, step, height) = (self.cell, self.build.max_step + HEIGHT_TOLERANCE, self.build.height);
        let (ground, others) =
            slices.split_at(slices.partition_point(|slice| matches!(slice.part, Part::Ground(_))));
        let (mut layers, mut count) = ([Layer::default(); MOST_LAYERS], 0);
        for slice in ground {
            let (Part::Ground(facet), (low, high)) = (slice.part, slice.heights_in(cell)) else {
                return false;
            };
            let corners = if slice.is_outside(cell, &self.shapes) { 0 } else { slice.corners_of(cell) };
            match layers[..count]
                .iter_mut()
                .find(|layer| low <= layer.high + height && high >= layer.low - height)
            {
                Some(layer) if layer.terrain == facet.terrain => {
                    *layer = Layer {
                        low: layer.low.min(low),
                        high: layer.high.max(high),
                        corners: layer.corners | corners,
                        ..*layer
                    };
                }
                None if count < MOST_LAYERS => {
                    layers[count] = Layer { low, high, corners, terrain: facet.terrain };
                    count += 1;
                }
                _ => return false,
            }
        }
        let layers = &mut layers[..count];
        let is_gentle = |layer: &Layer| {
            let is_harmless = |other: &&Slice| match other.part {
                _ if other.high <= layer.low || other.low >= layer.high + height => true,
                Part::Wall(_) => false,
                _ => other.high <= layer.low + step && other.corners_of(cell) == 0,
            };
            // One facet may rise by more than a step within a cell.
            let is_alone =
                || ground.iter().filter(|slice| layer.holds(slice.heights_in(cell).0)).count() == 1;
            layer.corners == ALL_CORNERS
                && (layer.high - layer.low <= step || is_alone())
                && others.iter().all(is_harmless)
        };
        if !layers.iter().all(is_gentle) {
            return false;
        }
        layers.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
        if layers.windows(2).any(|pair| pair[1].low - pair[0].high <= height) {
            return false;
        }
        layers.iter().for_each(|layer| self.add_layer(layer, ground, strip));
        true
    }

    #[inline]
    fn add_layer(&self, layer: &Layer, ground: &[&Slice], strip: &mut Strip) {
        let (cell, mut numbers) = (self.cell, SmallVec::<[u32; 16]>::new());
        for slice in ground {
            if ground.len() == 1
                || (!slice.is_outside(cell, &self.shapes) && layer.holds(slice.heights_in(cell).0))
            {
                numbers.push(slice.number);
            }
        }
        let facet = |number: u32| &self.parts.facets[number as usize];
        let is_in_plane =
            numbers[1..].iter().all(|&other| facet(numbers[0]).has_plane_of(facet(other), cell));
        let facets = if is_in_plane {
            (numbers[0], 0)
        } else {
            (strip.uneven.push(numbers.iter().copied()), mark::UNEVEN)
        };
        strip.push(
            cell,
            facets,
            layer.terrain,
            !self.rules.of(layer.terrain).can_enter,
            (layer.low, layer.high),
        );
    }
}

impl Layer {
    fn holds(&self, height: f64) -> bool {
        (self.low - HEIGHT_TOLERANCE..=self.high + HEIGHT_TOLERANCE).contains(&height)
    }
}
