//! Distances from a few far-flung corners. Two places are at least as far apart as their distances from
//! any third differ, which knows of walls where the octile distance does not.

use super::corners::Corners;
use super::lanes::{HEADINGS, Lanes};
use super::web::Web;
use crate::geom::Cell;
use crate::grid::cells::Planes;
use crate::grid::islands::Islands;
use crate::grid::octile::Octile;
use crate::search::{Cost, Node, Queue};
use crate::watchdog::{Interrupted, Watchdog};

const COUNT: usize = 16;

/// Distances are stored in units of this much cost, a thousandth of a step.
const UNIT: Cost = 1000;
/// Any greater distance is stored as this, which only weakens the bound. Two of them add up within an `i32`.
const FARTHEST: i32 = i32::MAX / 2;

/// A place's distance from each landmark of its island: one cache line, and two vectors.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Bearings([i32; COUNT]);

impl Bearings {
    pub const COUNT: usize = COUNT;
    pub const UNKNOWN: Self = Self([FARTHEST; COUNT]);

    /// Units by which rounding down may widen a difference, in a graph with edges made of these costs.
    pub fn rounding(costs: impl IntoIterator<Item = Cost>) -> i32 {
        if costs.into_iter().all(|cost| cost.is_multiple_of(UNIT)) { 0 } else { 2 }
    }

    pub fn set(&mut self, landmark: usize, cost: Cost) {
        self.0[landmark] = stored(cost);
    }

    /// A lower bound on the cost between two places of one island.
    #[inline(always)]
    pub fn bound(&self, other: &Self, rounding: i32) -> Cost {
        let mut widest = rounding;
        for (a, b) in self.0.iter().zip(&other.0) {
            widest = widest.max(a.wrapping_sub(*b).wrapping_abs());
        }
        (widest - rounding) as Cost * UNIT
    }

    /// Takes in a way to this place that leaves from another at a further cost.
    #[inline(always)]
    pub fn improve(&mut self, by_way_of: &Self, cost: Cost) {
        let further = stored(cost);
        for (own, other) in self.0.iter_mut().zip(by_way_of.0) {
            *own = (*own).min(other + further);
        }
    }
}

#[inline(always)]
fn stored(cost: Cost) -> i32 {
    (cost / UNIT).min(FARTHEST as Cost) as i32
}

#[derive(Debug)]
pub struct Landmarks {
    bearings: Vec<Bearings>,
    /// For [`Bearings::bound`].
    rounding: i32,
}

impl Landmarks {
    pub const BYTES_PER_NODE: usize = size_of::<Bearings>();

    /// In each island, the first corner, and then each time the one farthest from those before. Also returns
    /// the corners that were chosen.
    pub fn choose(
        open: &Planes,
        islands: &Islands,
        corners: &Corners,
        (lanes, web): (Lanes, Web),
        octile: Octile,
        watchdog: &mut Watchdog,
    ) -> Result<(Self, Vec<Node>), Interrupted> {
        let nodes = corners.count();
        let island_of: Vec<u32> =
            (0..nodes as Node).map(|node| islands.of(&open.rows, corners.cell(node))).collect();
        let mut bearings = vec![Bearings::UNKNOWN; nodes];
        let (mut from_any, mut spread) = (
            vec![Cost::MAX; nodes],
            Spread {
                corners,
                lanes: &lanes,
                web: &web,
                octile,
                reached: Vec::new(),
                queue: Queue::default(),
            },
        );
        // Islands without a corner have no entry, so that a great many of them cost nothing.
        let mut present = island_of.clone();
        present.sort_unstable();
        present.dedup();
        let place_of: Vec<usize> =
            island_of.iter().map(|island| present.partition_point(|other| other < island)).collect();
        let mut chosen = Vec::new();
        for landmark in 0..COUNT {
            let mut farthest: Vec<Option<Node>> = vec![None; present.len()];
            for (node, &place) in place_of.iter().enumerate() {
                if farthest[place].is_none_or(|best| from_any[node] > from_any[best as usize]) {
                    farthest[place] = Some(node as Node);
                }
            }
            chosen.extend(farthest.iter().flatten());
            spread.run(open, farthest.into_iter().flatten(), watchdog)?;
            for ((bearings, from_any), &(cost, _)) in
                bearings.iter_mut().zip(&mut from_any).zip(&spread.reached)
            {
                bearings.set(landmark, cost);
                *from_any = cost.min(*from_any);
            }
        }
        let rounding = Bearings::rounding([octile.diagonal()]);
        Ok((Self { bearings, rounding }, chosen))
    }

    #[inline(always)]
    pub fn of(&self, node: Node) -> &Bearings {
        &self.bearings[node as usize]
    }

    /// A lower bound on the cost from a corner to a place on its island.
    #[inline(always)]
    pub fn bound(&self, node: Node, place: &Bearings) -> Cost {
        self.of(node).bound(place, self.rounding)
    }
}

/// Dijkstra's algorithm over a web, from one corner in each island at once.
struct Spread<'a> {
    corners: &'a Corners,
    lanes: &'a Lanes,
    web: &'a Web,
    octile: Octile,
    /// For each corner, its cost and the cell that it was reached from, or `None` once it is settled.
    reached: Vec<(Cost, Option<[u16; 2]>)>,
    queue: Queue,
}

impl Spread<'_> {
    fn run(
        &mut self,
        open: &Planes,
        sources: impl Iterator<Item = Node>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        self.reached.clear();
        self.reached.resize(self.corners.count(), (Cost::MAX, None));
        self.queue.clear(usize::MAX);
        for source in sources {
            let cell = self.corners.cell(source);
            self.reached[source as usize].0 = 0;
            for heading in HEADINGS {
                self.lanes.scan(open, self.corners, cell, heading, |next| self.offer(cell, 0, next));
            }
        }
        while let Some(node) = self.queue.pop() {
            let (cost, before) = &mut self.reached[node as usize];
            let (cost, Some([x, y])) = (*cost, before.take()) else { continue };
            let cell = self.corners.cell(node);
            self.web.for_each_onward(node, cell, Cell::new(x.into(), y.into()), |next| {
                self.offer(cell, cost, next)
            });
            watchdog.spend(16)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn offer(&mut self, from: Cell, so_far: Cost, next: Node) {
        let cost = so_far + self.octile.between(from, self.corners.cell(next));
        let known = &mut self.reached[next as usize];
        if cost < known.0 {
            *known = (cost, Some([from.x as u16, from.y as u16]));
            self.queue.push(cost, next);
        }
    }
}
