//! Finds every place where the ground jumps by more than a step, from the very heights that queries will read.
//!
//! A floor is made of pieces that are each within a step of the next, so its lowest and its highest may still meet, as at
//! the side of a stair. Two floors are joined if any part of their shared side is within a step. The rasteriser blocks
//! most of the ledges that this leaves, but not those along a cell's side or across a crack. Lengths are in cells.

use std::ops::Range;

use smallvec::SmallVec;

use crate::geom::{Vec2, Vec3};
use crate::sort::SharedSort;
use crate::surface::build::connect::join::Side;
use crate::surface::build::outlines::Outlines;
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{Convex, EPSILON, span, square};
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::{FloorId, Heightfield, NO_FLOOR, mark};

/// The heights on the two sides of a line are read this far from it.
const BESIDE: f64 = 2e-5;
/// A crack with a ledge in it is halved until its parts are this small.
const FINEST: f64 = 0.04;

pub struct Ledges<'a> {
    pub floors: &'a Heightfield,
    pub outlines: &'a Outlines,
    pub max_step: f64,
}

impl Ledges<'_> {
    fn step(&self) -> f64 {
        self.max_step + 2.0 * HEIGHT_TOLERANCE
    }

    /// Whether all the ground of two floors, which may be the same, is within one step.
    #[inline(always)]
    pub fn are_level(&self, a: FloorId, b: FloorId) -> bool {
        let ([low, high], [other_low, other_high]) = (self.outlines.heights(a), self.outlines.heights(b));
        high - other_low <= self.step() && other_high - low <= self.step()
    }

    /// Whether a floor may have a ledge within its cell.
    #[inline]
    pub fn may_be_inside(&self, floor: FloorId) -> bool {
        self.floors[floor].is(mark::UNEVEN) && !self.are_level(floor, floor)
    }

    /// Calls `found` with the ledges on the sides by which a walk can leave a floor.
    #[inline(never)]
    pub fn on_sides(&self, floor: FloorId, mut found: impl FnMut([Vec2; 2])) {
        let own = &self.floors[floor];
        let forks = self.floors.forks_of(floor);
        for fork in forks {
            self.on_side([floor, fork.to], fork.side, fork.stretch.clone(), &mut found);
        }
        for (number, &next) in own.next.iter().enumerate() {
            if next == NO_FLOOR || self.are_level(floor, next) {
                continue;
            }
            let other = &self.floors[next];
            if own.facets == other.facets && !own.is(mark::UNEVEN) && !other.is(mark::UNEVEN) {
                continue;
            }
            let side = Side::of(own.cell(), number);
            let [a, b] = [floor, next].map(|floor| side.stretch_of(self.outlines.hull(floor)));
            let (mut from, end) = (a.start.max(b.start), a.end.min(b.end));
            let mut taken: SmallVec<[&Range<f64>; 2]> =
                forks.iter().filter(|fork| fork.side == number).map(|fork| &fork.stretch).collect();
            taken.shared_sort_by_float(|item| item.start);
            for stretch in taken {
                self.on_side(
                    [floor, next],
                    number,
                    from..(stretch.start - 3.0 * EPSILON).min(end),
                    &mut found,
                );
                from = from.max(stretch.end + 3.0 * EPSILON);
            }
            self.on_side([floor, next], number, from..end, &mut found);
        }
    }

    fn on_side(
        &self,
        pair: [FloorId; 2],
        number: usize,
        stretch: Range<f64>,
        found: &mut impl FnMut([Vec2; 2]),
    ) {
        if stretch.end - stretch.start > BESIDE {
            let side = Side::of(self.floors[pair[0]].cell(), number);
            let [low, high] = [stretch.start, stretch.end].map(|along| side.point(along));
            // The first floor must be on the left.
            self.along(pair, if matches!(number, 0 | 3) { (low, high) } else { (high, low) }, found);
        }
    }

    /// Calls `found` with the ledges within a floor's cell, and returns the parts of its cracks that have one.
    pub fn inside(
        &self,
        floor: FloorId,
        shapes: &mut Shapes,
        mut found: impl FnMut([Vec2; 2]),
    ) -> Vec<ShapeId> {
        let cell = self.floors[floor].cell();
        let whole = square(cell);
        let hull = self.outlines.hull(floor).unwrap_or(&whole);
        let mut cracks = vec![shapes.add(hull)];
        for facet in self.floors.facets_of(floor) {
            let all = shapes.add(&facet.corners);
            let part = hull.sides().fold(all, |part, side| shapes.keep(part, |at| side.depth(at.plan())));
            let Some(part) = shapes.with_area(part) else { continue };
            for edge @ (a, b) in shapes[part].inner_edges(cell) {
                let is_open_edge = hull.sides().any(|side| side.depth(a).max(side.depth(b)) < BESIDE);
                if !is_open_edge && a.distance(b) > BESIDE {
                    self.along([floor; 2], edge, &mut found);
                }
            }
            shapes.subtract(&mut cracks, part, cell);
        }
        let block = |crack: ShapeId| {
            let mut parts = Vec::new();
            self.in_crack(floor, crack, shapes, &mut parts);
            let hull = shapes.hull(parts.into_iter());
            shapes.with_area(hull)
        };
        cracks.into_iter().filter_map(block).collect()
    }

    /// Calls `found` with each part of a line where the floor on its left and the floor on its right are over a step apart.
    fn along(&self, pair: [FloorId; 2], (start, end): (Vec2, Vec2), found: &mut impl FnMut([Vec2; 2])) {
        let (way, length) = (start.to(end), start.distance(end));
        let starts = [BESIDE, -BESIDE].map(|offset| start.along(way.leftward(), offset / length));
        // Between two of these shares of the way, each side keeps to one facet.
        let mut shares: SmallVec<[f64; 16]> = SmallVec::from_slice(&[0.0, 1.0]);
        for (floor, start) in
            pair.into_iter().zip(starts).filter(|&(floor, _)| self.floors[floor].is(mark::UNEVEN))
        {
            for (a, b) in self.floors.facets_of(floor).flat_map(Facet::edges) {
                let turn = way.leftward().dot(a.to(b));
                let share = start.to(a).leftward().dot(a.to(b)) / turn;
                let is_on_edge = (0.0..=1.0).contains(&(start.to(a).leftward().dot(way) / turn));
                shares.extend((is_on_edge && share > 0.0 && share < 1.0).then_some(share));
            }
        }
        shares.shared_sort_by(f64::total_cmp);
        let is_ledge = |share: f64| {
            let [left, right] =
                [0, 1].map(|side| self.floors.height_at(pair[side], starts[side].along(way, share)));
            (left - right).abs() > self.step()
        };
        // Each change is found by bisection, and the ledge is taken to the far end of it.
        let (inset, mut began, mut before) = (2.0 * BESIDE / length, None, 0.0);
        for &[from, to] in shares.windows(2).filter_map(|pair| pair.first_chunk()) {
            if to - from <= 2.0 * inset {
                continue;
            }
            for share in [from + inset, from.midpoint(to), to - inset] {
                if is_ledge(share) != began.is_some() {
                    let (mut old, mut new) = (before, share);
                    while new - old > 2.0 * inset {
                        let middle = old.midpoint(new);
                        *(if is_ledge(middle) == began.is_some() { &mut old } else { &mut new }) = middle;
                    }
                    match began.take() {
                        Some(began) => found([start.along(way, began), start.along(way, new)]),
                        None => began = Some(old),
                    }
                }
                before = share;
            }
        }
        began.into_iter().for_each(|began| found([start.along(way, began), end]));
    }

    /// Adds to `parts` the small parts of a crack where the height changes from one of its sides to another by over a step.
    fn in_crack(&self, floor: FloorId, crack: ShapeId, shapes: &mut Shapes, parts: &mut Vec<ShapeId>) {
        let extent = shapes[crack].extent();
        let middle = extent.low.along(extent.low.to(extent.high), 0.5);
        // A facet can be the nearest to some point of the crack only if it is nearly the nearest to this one.
        let edges = self.floors.facets_of(floor).map(|facet| {
            let edge = facet.nearest_edge_point(middle);
            (if facet.contains(middle) { 0.0 } else { edge.distance(middle) }, facet.height_at(edge))
        });
        let edges: SmallVec<[(f64, f64); 16]> = edges.collect();
        let nearest = edges.iter().map(|&(distance, _)| distance).fold(f64::INFINITY, f64::min);
        let size = extent.low.distance(extent.high);
        let heights =
            edges.iter().filter(|&&(distance, _)| distance <= nearest + size).map(|&(_, height)| height);
        let (low, high) = span(heights);
        if high - low <= self.step() {
            return;
        }
        if size <= FINEST {
            return parts.push(crack);
        }
        let is_wide = extent.high.x - extent.low.x >= extent.high.y - extent.low.y;
        for sign in [1.0, -1.0] {
            let half =
                shapes.keep(crack, |at: Vec3| sign * if is_wide { at.x - middle.x } else { at.y - middle.y });
            if let Some(half) = shapes.with_area(half) {
                self.in_crack(floor, half, shapes, parts);
            }
        }
    }
}
