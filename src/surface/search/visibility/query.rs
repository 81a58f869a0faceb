//! Reads a path from the labels.

use super::graph::MOST_CORNERS;
use super::pages::{MOST_IN_SIGHT, PageWay};
use super::sight::{follow, sees};
use super::{SightLabels, weight_between};
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::search::{Cost, Node};
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::surface::search::PathNode;
use crate::surface::tiles::tile::PAGE_FLOORS;

thread_local! {
    static MEMORY: ScratchSlot<Memory> = const { ScratchSlot::new(None) };
}

struct Memory {
    /// Each corner of the page that is being read has here the weight of the line to it.
    lines: [Cost; MOST_IN_SIGHT],
    /// Each hub has here the lightest way to it from the start. All are [`PageWay::NONE`] between queries.
    from_start: [PageWay; MOST_CORNERS],
    turns: Vec<FloorId>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { lines: [0; MOST_IN_SIGHT], from_start: [PageWay::NONE; MOST_CORNERS], turns: Vec::new() }
    }
}

impl SightLabels {
    /// Fills `path` with the cheapest path over ground that no match has changed, and returns whether there is one. Unless it must
    /// be whole, it lists only the corners. Each leads to the next by a link or by a clear line.
    pub fn search(
        &self,
        ground: &Ground,
        (start, goal): (FloorId, FloorId),
        is_whole: bool,
        path: &mut Vec<PathNode>,
    ) -> bool {
        let memory = &mut *ThreadScratch::take(&MEMORY);
        memory.turns.clear();
        if !sees(&ground.floors, start, goal) && !self.find_turns(ground, [start, goal], memory) {
            return false;
        }
        path.clear();
        path.push(PathNode::walked(start));
        for to in memory.turns.iter().copied().chain([goal]) {
            push_leg(ground, to, is_whole, path);
        }
        true
    }

    /// Lists the corners between two floors that do not see each other, and returns whether there is a way.
    #[inline]
    fn find_turns(&self, ground: &Ground, ends: [FloorId; 2], memory: &mut Memory) -> bool {
        let Memory { lines, from_start, turns } = memory;
        self.for_each_way(ground, ends[0], lines, |way| {
            from_start[way.hub()] = way.min(from_start[way.hub()])
        });
        let mut last = PageWay::NONE;
        self.for_each_way(ground, ends[1], lines, |way| {
            last = last.min(way.plus(from_start[way.hub()].weight()))
        });
        let first = from_start[last.hub()];
        self.pages
            .ways
            .get(ends[0] / PAGE_FLOORS)
            .iter()
            .for_each(|way| from_start[way.hub()] = PageWay::NONE);
        if last >= PageWay::NONE {
            return false;
        }
        let corner =
            |end: FloorId, way: PageWay| self.pages.corners.get(end / PAGE_FLOORS)[way.corner()].node;
        self.push_way(corner(ends[0], first), last.hub(), turns);
        let to_hub = turns.len();
        self.push_way(corner(ends[1], last), last.hub(), turns);
        turns[to_hub..].reverse();
        true
    }

    /// Calls `visit` with each way of a floor's page, as it weighs from that floor.
    #[inline(always)]
    fn for_each_way(
        &self,
        ground: &Ground,
        floor: FloorId,
        lines: &mut [Cost; MOST_IN_SIGHT],
        mut visit: impl FnMut(PageWay),
    ) {
        let (page, cell, octile) =
            (floor / PAGE_FLOORS, ground.floors.cell(floor), ground.surface.rules.octile);
        for (line, corner) in lines.iter_mut().zip(self.pages.corners.get(page)) {
            let is_seen = corner.floors >> (floor % PAGE_FLOORS) & 1 == 1;
            let weight = weight_between(octile, cell, corner.cell());
            *line = std::hint::select_unpredictable(is_seen, weight, PageWay::NONE.weight());
        }
        self.pages.ways.get(page).iter().for_each(|way| visit(way.plus(lines[way.corner()])));
    }

    /// Appends the corners from one to its hub, both included.
    #[inline]
    fn push_way(&self, corner: Node, hub: usize, turns: &mut Vec<FloorId>) {
        let place = self.ways.get(corner).partition_point(|way| (way.hub as usize) < hub);
        let mut index = self.ways.starts()[corner as usize] + place as u32;
        loop {
            let way = self.ways.items()[index as usize];
            turns.push(way.floor);
            if std::mem::replace(&mut index, way.next) == way.next {
                return;
            }
        }
    }
}

/// Appends the way from the last floor of a path to the next corner, unless they are the same.
#[inline]
fn push_leg(ground: &Ground, to: FloorId, is_whole: bool, path: &mut Vec<PathNode>) {
    let (floors, at) = (&ground.floors, path[path.len() - 1].floor);
    if at == to {
        return;
    }
    let walk = || {
        sees(floors, at, to).then(|| ground.surface.rules.octile.between(floors.cell(at), floors.cell(to)))
    };
    let link = ground.cheaper_link(at, to, walk);
    if link.is_none() && is_whole {
        return follow(floors, at, to, |floor| path.push(PathNode::walked(floor)));
    }
    // A line that only grazes a corner does not turn there.
    if let [.., before, PathNode { link: None, .. }] = path[..]
        && link.is_none()
        && let [a, b, c] = [before.floor, at, to].map(|floor| floors.cell(floor))
        && i64::from(b.x - a.x) * i64::from(c.y - b.y) == i64::from(b.y - a.y) * i64::from(c.x - b.x)
    {
        path.pop();
    }
    path.push(PathNode { floor: to, link });
}
