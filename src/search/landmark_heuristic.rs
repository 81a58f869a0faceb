//! A lower bound on the cost to the goal that knows of walls and of links together.
//!
//! Landmarks are measured without links, so they bound only walks. A route either walks to the goal, or walks to a link
//! and goes on from its exit. So the bound is the least of those ways, each with the bound of its first walk. A link is
//! left out if it cannot beat the bound at its own entry, and the rest are gathered into a few groups.

use super::landmarks::{LandmarkDistances, LandmarkRange, Landmarks};
use super::octile::Octile;
use super::{Cost, Node};
use crate::geom::{Cell, CellBox};

/// Each group can cost a node one more bound. Up to this many links, each is a group of its own.
const MOST_GROUPS: usize = 16;

/// This stands for the part of a region that lies in several.
const ANY_PART: Node = Node::MAX;

/// A place as the heuristic sees it.
#[derive(Clone, Copy)]
pub struct Position {
    /// This is in half cells, so that it can hold the middle of a narrow place.
    pub at: Cell,
    pub distances: LandmarkDistances,
    /// This is the [`Landmarks::part`] that the place is joined to.
    pub part: Node,
}

/// A region is a set of places, of which only the bounds are kept.
#[derive(Clone, Copy)]
pub struct Region {
    /// This box holds all the places, in half cells.
    pub bounds: CellBox,
    range: LandmarkRange,
    part: Node,
}

impl Region {
    #[inline(always)]
    pub fn of(place: &Position) -> Self {
        Self { bounds: CellBox::of(place.at), range: LandmarkRange::of(&place.distances), part: place.part }
    }

    /// Returns the region of a place that is no node, given each node that leads to it and the cost from there. `at` is in half cells.
    #[inline(always)]
    pub fn by_way_of(
        landmarks: &Landmarks,
        at: Cell,
        joins: impl Iterator<Item = (Node, Cost)> + Clone,
    ) -> Option<Self> {
        let part = landmarks.part(joins.clone().next()?.0);
        let range = LandmarkRange::by_way_of(joins.map(|(node, cost)| (landmarks.of(node), cost)));
        Some(Self { bounds: CellBox::of(at), range, part })
    }

    #[inline(always)]
    fn meets(&self, part: Node) -> bool {
        self.part == part || self.part == ANY_PART
    }

    #[inline(always)]
    pub fn include(&mut self, place: &Position) {
        self.bounds = self.bounds.union(CellBox::of(place.at));
        self.range.include(&place.distances);
        if self.part != place.part {
            self.part = ANY_PART;
        }
    }
}

/// One direction of a link.
pub struct Shortcut {
    pub entry: Position,
    pub exit: Position,
    pub cost: Cost,
}

pub struct LandmarkHeuristic<'a> {
    landmarks: &'a Landmarks,
    octile: Octile,
    goal: Region,
    /// Each group has the region of its entries, and a bound on the cost from there on. The least comes first.
    groups: Vec<(Region, Cost)>,
}

impl<'a> LandmarkHeuristic<'a> {
    /// `links` should be in an order that keeps nearby entries together.
    #[inline(always)]
    pub fn new(landmarks: &'a Landmarks, octile: Octile, goal: Region, links: &[Shortcut]) -> Self {
        let mut this = Self { landmarks, octile, goal, groups: Vec::new() };
        if links.is_empty() {
            return this;
        }
        // Dijkstra's algorithm settles the groups outward from the goal. Each link has its bound as it stands, both
        // by way of that link and without it.
        let size = links.len().div_ceil(MOST_GROUPS);
        let mut bounds = vec![[Cost::MAX; 2]; links.len()];
        let mut unsettled =
            Vec::from_iter((0..links.len()).step_by(size).map(|first| first..links.len().min(first + size)));
        let mut last: (Region, Cost) = (goal, 0);
        loop {
            let mut best = None;
            for (number, group) in unsettled.iter().enumerate() {
                for index in group.clone() {
                    let (link, [with, without]) = (&links[index], &mut bounds[index]);
                    let (region, onward) = &last;
                    // Later groups only have more to add, so a link that this rules out is of no use for good.
                    if (*with).min(onward.saturating_add(link.cost)) >= *without {
                        continue;
                    }
                    let beyond = this.walk_within_part(&link.exit, region).saturating_add(*onward);
                    *with = beyond.saturating_add(link.cost).min(*with);
                    *without =
                        this.walk_within_part(&link.entry, region).saturating_add(*onward).min(*without);
                    if with < without && best.is_none_or(|(least, _, _)| *with < least) {
                        best = Some((*with, number, index));
                    }
                }
            }
            let Some((onward, number, index)) = best else { return this };
            let mut region = Region::of(&links[index].entry);
            // A link that is of no use yet may become so by way of a later group, but at no less than `onward`.
            unsettled.swap_remove(number).for_each(|index| region.include(&links[index].entry));
            this.groups.push((region, onward));
            last = (region, onward);
        }
    }

    /// Returns a lower bound on the cost to the goal from a node of the landmarks' graph, which is `at` in half cells.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn from(&self, node: Node, at: Cell) -> Cost {
        let distances = self.landmarks.of(node);
        if self.groups.is_empty() {
            return self.walk(at, distances, &self.goal);
        }
        let part = self.landmarks.part(node);
        let mut least = if self.goal.meets(part) { self.walk(at, distances, &self.goal) } else { Cost::MAX };
        for (region, onward) in &self.groups {
            if *onward >= least {
                break;
            }
            // The straight distance is the quicker bound, and rules out most groups.
            if region.meets(part)
                && (self.octile.to_box(at, region.bounds) / 2).saturating_add(*onward) < least
            {
                least = least.min(self.walk(at, distances, region).saturating_add(*onward));
            }
        }
        least
    }

    /// Returns a lower bound on the cost of a walk from a place to a region.
    #[inline(always)]
    fn walk(&self, at: Cell, distances: &LandmarkDistances, to: &Region) -> Cost {
        (self.octile.to_box(at, to.bounds) / 2).max(self.landmarks.bound_to_range(distances, &to.range))
    }

    /// Returns a lower bound on the cost of a walk from a place to a region, or the greatest cost if none leads there.
    #[inline(always)]
    pub fn walk_within_part(&self, from: &Position, to: &Region) -> Cost {
        if to.meets(from.part) { self.walk(from.at, &from.distances, to) } else { Cost::MAX }
    }
}
