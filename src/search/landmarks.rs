//! The ALT heuristic: A*, landmarks and the triangle inequality (Goldberg and Harrelson, 2005).
//!
//! Every node stores its distance from a few far-flung nodes, the landmarks. Two places are at least as far apart as
//! their distances from any landmark differ. That bound knows of walls, where the octile distance does not.

use std::ops::Range;

use super::trees::{Trees, UndirectedGraph};
use super::{Cost, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// Each connected part of a graph has this many landmarks.
const COUNT: usize = 16;

/// Distances are stored in units of this much cost, a thousandth of a step.
const UNIT: Cost = 1000;
/// Any greater distance is stored as this, which only weakens the bound. Two of them add up within an `i32`.
const FARTHEST: i32 = i32::MAX / 2;

/// A place's distance from each landmark of its island. It fills one cache line, or two AVX2 vectors.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct LandmarkDistances([i32; COUNT]);

impl LandmarkDistances {
    pub const UNKNOWN: Self = Self([FARTHEST; COUNT]);

    /// Lowers these distances to those of a way that passes another place and goes on from there at `cost`.
    #[inline(always)]
    pub fn improve(&mut self, by_way_of: &Self, cost: Cost) {
        let further = stored(cost);
        for (own, other) in self.0.iter_mut().zip(by_way_of.0) {
            *own = (*own).min(other + further);
        }
    }
}

/// What the landmarks know of a goal. A place is at least `least - own` from it, and at least `own - greatest`, where `own` is the
/// place's distance from the same landmark. For a set of places, the two are the least and the greatest of their distances.
#[derive(Clone, Copy, Debug)]
pub struct LandmarkRange {
    least: LandmarkDistances,
    greatest: LandmarkDistances,
}

impl LandmarkRange {
    /// Returns the range for a place that is no node, given the distances of each node that leads to it and the cost from there.
    /// Each node's cost is added to its distances for `least`, and taken from them for `greatest`, which may then be the smaller.
    /// That is a tighter bound than the place's own distances give.
    #[inline(always)]
    pub fn by_way_of<'a>(joins: impl Iterator<Item = (&'a LandmarkDistances, Cost)>) -> Self {
        let mut range =
            Self { least: LandmarkDistances::UNKNOWN, greatest: LandmarkDistances([-FARTHEST; COUNT]) };
        for (node, cost) in joins {
            range.least.improve(node, cost);
            for (greatest, own) in range.greatest.0.iter_mut().zip(node.0) {
                *greatest = (*greatest).max(own - stored(cost));
            }
        }
        range
    }

    #[inline(always)]
    pub fn of(place: &LandmarkDistances) -> Self {
        Self { least: *place, greatest: *place }
    }

    #[inline(always)]
    pub fn include(&mut self, place: &LandmarkDistances) {
        for landmark in 0..COUNT {
            self.least.0[landmark] = self.least.0[landmark].min(place.0[landmark]);
            self.greatest.0[landmark] = self.greatest.0[landmark].max(place.0[landmark]);
        }
    }
}

#[inline(always)]
fn stored(cost: Cost) -> i32 {
    (cost / UNIT).min(FARTHEST as Cost) as i32
}

/// The landmark distances of every node of a graph.
#[derive(Debug, Default)]
pub struct Landmarks {
    distances: Vec<LandmarkDistances>,
    /// Each node has the lowest node of its connected part.
    parts: Vec<Node>,
    /// Rounding down may widen the difference of two stored distances by this many units.
    rounding: i32,
}

impl Landmarks {
    pub const BYTES_PER_NODE: usize = size_of::<LandmarkDistances>();

    /// Chooses landmarks farthest first: in each connected part its lowest node, and then each time the node that is
    /// farthest from all the landmarks before, or the lowest of those. [`UndirectedGraph::IS_MOSTLY_OPEN`] changes what counts as
    /// farthest. Every edge's cost must be a sum of `unit_costs`. Also returns the nodes
    /// that were chosen.
    pub fn choose<G: UndirectedGraph>(
        graph: &G,
        unit_costs: impl IntoIterator<Item = Cost>,
        watchdog: &mut Watchdog,
    ) -> Result<(Self, Vec<Node>), Interrupted> {
        let count = graph.node_count();
        let mut distances = vec![LandmarkDistances::UNKNOWN; count];
        let mut parts = vec![0; count];
        let mut from_any = vec![Cost::MAX; count];
        let mut trees = Trees::new(count);
        let mut chosen = Vec::new();
        for first in 0..count as Node {
            if from_any[first as usize] != Cost::MAX {
                continue;
            }
            let mut source = first;
            for landmark in 0..COUNT {
                chosen.push(source);
                let mut farthest = 0;
                trees.grow(graph, source, watchdog, &mut |node, _, cost| {
                    distances[node as usize].0[landmark] = stored(cost);
                    parts[node as usize] = first;
                    let nearest = &mut from_any[node as usize];
                    *nearest = cost.min(*nearest);
                    let far = match G::IS_MOSTLY_OPEN {
                        true => favouring_the_rim(*nearest, &distances[node as usize].0[..=landmark]),
                        false => *nearest,
                    };
                    if far > farthest || (far == farthest && node < source) {
                        (farthest, source) = (far, node);
                    }
                    true
                })?;
            }
        }
        let rounding = if unit_costs.into_iter().all(|cost| cost.is_multiple_of(UNIT)) { 0 } else { 2 };
        Ok((Self { distances, parts, rounding }, chosen))
    }

    #[inline(always)]
    pub fn of(&self, node: Node) -> &LandmarkDistances {
        &self.distances[node as usize]
    }

    #[inline(always)]
    pub fn of_all(&self, nodes: Range<Node>) -> &[LandmarkDistances] {
        &self.distances[nodes.start as usize..nodes.end as usize]
    }

    /// Returns a lower bound on the cost from a node to a place on its island.
    #[inline(always)]
    pub fn bound(&self, node: Node, place: &LandmarkDistances) -> Cost {
        let mut widest = self.rounding;
        for (a, b) in self.of(node).0.iter().zip(&place.0) {
            widest = widest.max(a.wrapping_sub(*b).wrapping_abs());
        }
        (widest - self.rounding) as Cost * UNIT
    }

    /// Returns a lower bound on the cost from a place to the nearest of a set of places on its island.
    #[inline(always)]
    pub fn bound_to_range(&self, place: &LandmarkDistances, range: &LandmarkRange) -> Cost {
        let mut widest = self.rounding;
        for landmark in 0..COUNT {
            let own = place.0[landmark];
            let outside =
                range.least.0[landmark].wrapping_sub(own).max(own.wrapping_sub(range.greatest.0[landmark]));
            widest = widest.max(outside);
        }
        (widest - self.rounding) as Cost * UNIT
    }

    /// Returns a number that a node shares with just those that edges lead to.
    #[inline(always)]
    pub fn part(&self, node: Node) -> Node {
        self.parts[node as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.distances) + size_of_val(&*self.parts)
    }
}

/// Ranks a node as the next landmark, given its distance from the nearest so far and from each. The sum of those is greatest on the
/// rim. Its fourth power did best on a zone with a road, where it saves a quarter of a search's expansions.
fn favouring_the_rim(nearest: Cost, from_each: &[i32]) -> u64 {
    let sum: f64 = from_each.iter().copied().map(f64::from).sum();
    (nearest as f64 * (sum * sum) * (sum * sum)).to_bits()
}
