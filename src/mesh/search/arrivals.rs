//! Keeps the least cost at which a search has come to each end of a link, on foot or by the link.
//!
//! A link is followed only if it is the cheapest way to its exit so far. The ends in each box are kept in small blocks, the
//! leaves of a k-d tree, so that a search can pass over all those that it has already reached more cheaply.

use std::ops::Range;

use super::problem::Problem;
use crate::geom::{Extent, Vec2};
use crate::mesh::links::{LinkEnd, other_end};
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::sort::SharedSort;

/// A block has at most this many ends.
const BLOCK: usize = 32;

pub struct Arrivals<'a> {
    ends: &'a [LinkEnd],
    /// This holds the least cost so far at each end.
    costs: Vec<f64>,
    /// Each end is listed once with every box that holds it.
    members: Vec<Member>,
    /// The blocks are sorted by box.
    blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Member {
    polygon: u32,
    at: LatticePoint,
    end: u32,
    is_entry: bool,
}

struct Block {
    polygon: u32,
    members: Range<usize>,
    extent: Extent,
    /// None of the members has a higher cost than this.
    highest: f64,
}

/// A straight walk within one box, in a search's units.
pub struct Walk {
    pub polygon: u32,
    pub from: Vec2,
    /// The search came to `from` at this cost.
    pub cost: f64,
    pub factor: f64,
    /// An end is of no use if it costs more than this to get there.
    pub limit: f64,
}

impl<'a> Arrivals<'a> {
    pub fn new(problem: &Problem<'a>) -> Self {
        let ends = problem.link_ends;
        let mut is_entry = vec![false; ends.len()];
        problem.entries.iter().for_each(|&entry| is_entry[entry] = true);
        let mut members = Vec::new();
        for end in (0..ends.len()).filter(|&end| is_entry[end] || is_entry[other_end(end)]) {
            let location = ends[end].place.location;
            let member =
                |polygon| Member { polygon, at: location.at, end: end as u32, is_entry: is_entry[end] };
            members.extend(problem.ground.boxes.polygons_at(location).into_iter().map(member));
        }
        members.sort_unstable_by_key(|member| (member.polygon, member.end, member.is_entry));
        let (mut blocks, mut first) = (Vec::new(), 0);
        for in_box in members.chunk_by_mut(|a, b| a.polygon == b.polygon) {
            divide(in_box, first, &mut blocks);
            first += in_box.len();
        }
        Self { ends, costs: vec![f64::INFINITY; ends.len()], members, blocks }
    }

    /// Returns the least cost so far at an end.
    #[inline]
    pub fn cost(&self, end: usize) -> f64 {
        self.costs[end]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Walks to each end in the box that `is_in_sight` passes. Appends to `taken` each entry whose link is then the cheapest
    /// way to its exit, with the cost at the entry. Returns the work done, in a watchdog's units.
    pub fn visit(
        &mut self,
        walk: &Walk,
        is_in_sight: impl Fn(LatticePoint) -> bool,
        taken: &mut Vec<(usize, f64)>,
    ) -> usize {
        let cost_at = |at: Vec2| walk.cost + walk.factor * walk.from.distance(at);
        let first = self.blocks.partition_point(|block| block.polygon < walk.polygon);
        let mut work = 0;
        for block in self.blocks[first..].iter_mut().take_while(|block| block.polygon == walk.polygon) {
            work += 2;
            let Extent { low, high } = block.extent;
            let least =
                cost_at(Vec2::new(walk.from.x.clamp(low.x, high.x), walk.from.y.clamp(low.y, high.y)));
            if least >= block.highest || least > walk.limit {
                continue;
            }
            work += 4 * block.members.len();
            block.highest = 0.0;
            for member in &self.members[block.members.clone()] {
                let (end, cost) = (member.end as usize, cost_at(member.at.as_vec2()));
                if cost < self.costs[end] && is_in_sight(member.at) {
                    self.costs[end] = cost;
                    if member.is_entry && cost + self.ends[end].cost < self.costs[other_end(end)] {
                        self.costs[other_end(end)] = cost + self.ends[end].cost;
                        taken.push((end, cost));
                        work += 64;
                    }
                }
                block.highest = block.highest.max(self.costs[end]);
            }
        }
        work
    }
}

/// Appends the blocks of some members of one box, halving them across the longer side of their extent. The first of them
/// has the index `first` among all members.
fn divide(members: &mut [Member], first: usize, blocks: &mut Vec<Block>) {
    let points = members.iter().map(|member| member.at.as_vec2());
    let extent = points.fold(Extent::EMPTY, |extent, at| extent.union(Extent { low: at, high: at }));
    if members.len() <= BLOCK {
        let (polygon, members) = (members[0].polygon, first..first + members.len());
        return blocks.push(Block { polygon, members, extent, highest: f64::INFINITY });
    }
    let (half, is_wide) = (members.len() / 2, extent.high.x - extent.low.x == extent.longer_side());
    members.shared_sort_by_key(|member| if is_wide { member.at.x } else { member.at.y });
    let (lower, upper) = members.split_at_mut(half);
    divide(lower, first, blocks);
    divide(upper, first + half, blocks);
}
