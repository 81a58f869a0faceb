//! Sorts the ground of a cell into layers that are too far apart to affect each other, and rasterises each.
//!
//! Most layers are gentle, and no polygon need be cut for them. Where all that is near some ground lies within one
//! step, none of it is in the way. If there is ground at each corner too, then anything between that is not ground is
//! a crack, and the floor is the whole cell.

use smallvec::SmallVec;

use super::Strip;
use super::column::{ColumnRasteriser, HEIGHT_TOLERANCE};
use super::slice::{ALL_CORNERS, Slice};
use crate::error::Error;
use crate::geom::Cell;
use crate::sort::SharedSort;
use crate::surface::build::parts::Part;
use crate::surface::geometry::convex::{NO_SPAN, widen};
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::mark;

/// A facet, with bounds on its heights in one cell.
#[derive(Clone, Copy)]
pub struct Patch<'s, 'a> {
    slice: &'s Slice<'a>,
    facet: &'a Facet,
    low: f64,
    high: f64,
}

impl<'a> ColumnRasteriser<'a> {
    /// Adds a plain floor if the only slice in a cell is ground that fills it, and returns whether it did.
    #[inline(always)]
    pub fn rasterise_if_lone(&self, cell: Cell, slice: &Slice, strip: &mut Strip) -> bool {
        let (Part::Ground(facet), true) = (slice.part, slice.fills(cell)) else { return false };
        let is_barred = !self.rules.terrains.of(facet.terrain).can_enter;
        strip.push(cell, (slice.number, 0), facet.terrain, is_barred, slice.heights_in(cell));
        true
    }

    /// Adds a cell's floors to a strip, from the lowest up. `slices` are those that touch the cell, in the order of
    /// their parts. `patches` is scratch.
    #[inline]
    pub fn rasterise<'s>(
        &mut self,
        cell: Cell,
        slices: &[&'s Slice<'a>],
        patches: &mut Vec<Patch<'s, 'a>>,
        strip: &mut Strip,
    ) -> Result<(), Error> {
        debug_assert!(slices.is_sorted_by_key(|slice| slice.number));
        self.cell = cell;
        patches.clear();
        for &slice in slices {
            let Part::Ground(facet) = slice.part else { break };
            let (low, high) = slice.heights_in(cell);
            patches.push(Patch { slice, facet, low, high });
        }
        let (lows, highs) = patches.iter().fold((NO_SPAN, NO_SPAN), |(lows, highs), patch| {
            (widen(lows, patch.low), widen(highs, patch.high))
        });
        let others = &slices[patches.len()..];
        if !patches.is_empty() && lows.1 <= highs.0 + self.build.height {
            return self.rasterise_layer(patches, (lows.0, highs.1), others, strip);
        }
        patches.shared_sort_by_float(|item| item.low);
        let (mut layers, mut rest) = (SmallVec::<[(&[Patch], (f64, f64)); 4]>::new(), &patches[..]);
        while let Some(&Patch { low, mut high, .. }) = rest.first() {
            let mut count = 1;
            while let Some(next) = rest.get(count).filter(|next| next.low <= high + self.build.height) {
                (high, count) = (high.max(next.high), count + 1);
            }
            let layer;
            (layer, rest) = rest.split_at(count);
            layers.push((layer, (low, high)));
        }
        if layers.len() <= layers.inline_size() {
            return layers
                .into_iter()
                .try_for_each(|(layer, heights)| self.rasterise_layer(layer, heights, others, strip));
        }
        // Each storey of a tower is shown only the slices that reach it, or the work would grow as the square of the storeys.
        let reached = others.iter().map(|other| {
            let first = layers.partition_point(|&(_, (_, high))| high + self.build.height < other.low);
            let end = layers.partition_point(|&(_, (low, _))| low < other.high);
            first.min(end) as u32..end as u32
        });
        let (by_layer, mut near) = (Csr::from_ranges(layers.len(), reached), Vec::new());
        for ((layer, heights), number) in layers.into_iter().zip(0..) {
            near.clear();
            near.extend(by_layer.get(number).iter().map(|&other| others[other as usize]));
            self.rasterise_layer(layer, heights, &near, strip)?;
        }
        Ok(())
    }

    /// Adds the floors of one layer. `others` are the cell's slices that are not ground.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn rasterise_layer(
        &mut self,
        layer: &[Patch<'_, 'a>],
        heights: (f64, f64),
        others: &[&Slice<'a>],
        strip: &mut Strip,
    ) -> Result<(), Error> {
        if self.rasterise_if_gentle(layer, heights, others, strip) {
            return Ok(());
        }
        self.rasterise_exactly(layer.iter().map(|patch| patch.slice).chain(others.iter().copied()), strip)
    }

    /// Adds a layer as one plain floor if it is gentle and has one terrain, and returns whether it did.
    #[inline(always)]
    fn rasterise_if_gentle(
        &self,
        layer: &[Patch],
        (low, high): (f64, f64),
        others: &[&Slice],
        strip: &mut Strip,
    ) -> bool {
        let cell = self.cell;
        let step = self.build.max_step + HEIGHT_TOLERANCE;
        let first = layer[0].facet;
        let is_harmless = |other: &&Slice| match other.part {
            _ if other.high <= low || other.low >= high + self.build.height => true,
            Part::Wall(_) => false,
            _ => other.high <= low + step && other.corners_of(cell) == 0,
        };
        // One facet may rise by more than a step within a cell.
        if (high - low > step && layer.len() > 1) || !others.iter().all(is_harmless) {
            return false;
        }
        let facets = match layer {
            [Patch { slice, .. }] => slice.fills(cell).then_some((slice.number, 0)),
            _ => self.facets_if_whole(layer, strip),
        };
        let Some(facets) = facets else { return false };
        strip.push(
            cell,
            facets,
            first.terrain,
            !self.rules.terrains.of(first.terrain).can_enter,
            (low, high),
        );
        true
    }

    /// Returns the facets and the marks for [`Strip::push`], if a layer has one terrain and covers the cell's corners.
    fn facets_if_whole(&self, layer: &[Patch], strip: &mut Strip) -> Option<(u32, u16)> {
        let cell = self.cell;
        let (mut numbers, mut corners) = (SmallVec::<[u32; 16]>::new(), 0);
        for patch in layer.iter().filter(|patch| !patch.slice.is_outside(cell)) {
            numbers.push(patch.slice.number);
            corners |= patch.slice.corners_of(cell);
        }
        if corners != ALL_CORNERS || layer.iter().any(|patch| patch.facet.terrain != layer[0].facet.terrain) {
            return None;
        }
        let facet = |number: u32| &self.parts.facets[number as usize];
        let is_in_plane =
            numbers[1..].iter().all(|&other| facet(numbers[0]).has_plane_of(facet(other), cell));
        Some(if is_in_plane {
            (numbers[0], 0)
        } else {
            (strip.uneven.push(numbers.iter().copied()), mark::UNEVEN)
        })
    }
}
