//! Reads a path from the labels.

use std::hint::select_unpredictable;

use super::pages::{HubWeights, MOST_IN_SIGHT, PageWay, SeenCorners};
use super::sight::{diagonal_between, follow, sees, sides_toward};
use super::{SightLabels, weight_between};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Cell;
use crate::search::{Cost, Node};
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::FloorId;
use crate::surface::search::PathNode;
use crate::surface::search::links::OffMeshLink;
use crate::surface::tiles::Floors;
use crate::surface::tiles::cursor::Cursor;
use crate::surface::tiles::tile::{PAGE_FLOORS, bit_of};

thread_local! {
    static MEMORY: ScratchSlot<Memory> = const { ScratchSlot::new(None) };
}

struct Memory {
    /// Each corner of the page that is being read has here the weight of the line to it.
    lines: [Cost; MOST_IN_SIGHT],
    /// These are for the start and for the goal. Both are empty between queries.
    hubs: [HubWeights; 2],
    turns: Vec<FloorId>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { lines: [0; MOST_IN_SIGHT], hubs: Default::default(), turns: Vec::new() }
    }
}

impl SightLabels {
    /// Fills `path` with the cheapest path over ground that has no obstacles and no changed tile, and returns whether there is one.
    /// Unless it must be whole, it lists only the corners. Each leads to the next by a link or by a clear line.
    pub fn search(
        &self,
        ground: &Ground,
        (start, goal): (FloorId, FloorId),
        is_whole: bool,
        path: &mut Vec<PathNode>,
    ) -> bool {
        let memory = &mut *ThreadScratch::take(&MEMORY);
        self.pages.prefetch(start / PAGE_FLOORS);
        self.pages.prefetch(goal / PAGE_FLOORS);
        path.clear();
        path.push(PathNode::walked(start));
        if !ground.state.links.all.is_empty() {
            for link in self.choose_links(ground, [start, goal], memory) {
                if !self.push_walk(ground, (link.from, is_whole), memory, path) {
                    return false;
                }
                path.push(PathNode { floor: link.to, link: Some(link) });
            }
        }
        self.push_walk(ground, (goal, is_whole), memory, path)
    }

    /// Whether a spot plainly sees the corner in some cell, because the four centres round it do. Their lines to it are less
    /// than a square apart, so no square that is in the way fits between them.
    #[inline]
    pub fn is_seen_from(&self, floors: &Floors, corner: Cell, Spot { floor, at }: Spot) -> bool {
        let way = floors.cell(floor).centre().to(at);
        let (x, y) = sides_toward(way.x < 0.0, way.y < 0.0);
        let (own, diagonal) = (Cursor::new(floors, floor), diagonal_between(x, y));
        if !own.record().can_step(diagonal) {
            return false;
        }
        let square =
            [floor, own.step(floors, x).floor, own.step(floors, y).floor, own.step(floors, diagonal).floor];
        let mut pages = square.chunk_by(|a, b| a / PAGE_FLOORS == b / PAGE_FLOORS);
        pages.all(|some| {
            let bits = some.iter().fold(0, |bits, floor| bits | bit_of(*floor));
            let SeenCorners { floors, columns, rows, .. } = self.pages.corners(some[0] / PAGE_FLOORS);
            let is_seen = |(seen, (&x, &y)): (&u64, (&u16, &u16))| {
                (Cell::new(x.into(), y.into()) == corner) & (seen & bits == bits)
            };
            floors.iter().zip(columns.iter().zip(rows)).filter(|&corner| is_seen(corner)).count() > 0
        })
    }

    /// Returns the authored links of the cheapest path between two floors.
    #[inline(never)]
    fn choose_links(&self, ground: &Ground, ends: [FloorId; 2], memory: &mut Memory) -> Vec<OffMeshLink> {
        let (Memory { lines, hubs, .. }, floors) = (memory, &ground.floors);
        let ways = ends.map(|end| self.pages.ways.get(end / PAGE_FLOORS));
        for (end, hubs) in ends.into_iter().zip(&mut *hubs) {
            self.for_each_way(ground, end, lines, |way| hubs.offer(way));
        }
        let on_foot = match sees(floors, ends[0], ends[1]) {
            true => {
                Some(weight_between(ground.surface.rules.octile, floors.cell(ends[0]), floors.cell(ends[1])))
            }
            false => hubs[0].weight_by(ways[1].iter().map(|way| hubs[1].of(way.hub()))),
        };
        let chosen = self.links.choose(ground, hubs, on_foot);
        hubs.iter_mut().zip(ways).for_each(|(hubs, ways)| hubs.forget(ways));
        chosen
    }

    /// Appends the cheapest way from the last floor of a path to another that takes no authored link, and returns whether there
    /// is one.
    fn push_walk(
        &self,
        ground: &Ground,
        (to, is_whole): (FloorId, bool),
        memory: &mut Memory,
        path: &mut Vec<PathNode>,
    ) -> bool {
        let from = path[path.len() - 1].floor;
        memory.turns.clear();
        if !sees(&ground.floors, from, to)
            && !with_best_instructions(
                #[inline(always)]
                || self.find_turns(ground, [from, to], memory),
            )
        {
            return false;
        }
        memory.turns.iter().chain([&to]).for_each(|&turn| push_leg(ground, turn, is_whole, path));
        true
    }

    /// Lists the corners between two floors that do not see each other, and returns whether there is a way.
    #[inline(always)]
    fn find_turns(&self, ground: &Ground, ends: [FloorId; 2], memory: &mut Memory) -> bool {
        let (Memory { lines, hubs: [from_start, _], turns }, mut last) = (memory, PageWay::NONE);
        self.for_each_way(ground, ends[0], lines, |way| from_start.offer(way));
        self.for_each_way(ground, ends[1], lines, |way| last = last.min(from_start.joined(way)));
        let first = from_start.of(last.hub());
        from_start.forget(self.pages.ways.get(ends[0] / PAGE_FLOORS));
        if last >= PageWay::NONE {
            return false;
        }
        let corner =
            |end: FloorId, way: PageWay| self.pages.corners(end / PAGE_FLOORS).nodes[way.corner()].into();
        self.push_way(corner(ends[0], first), last.hub(), turns);
        let to_hub = turns.len();
        self.push_way(corner(ends[1], last), last.hub(), turns);
        turns[to_hub..].reverse();
        true
    }

    /// Calls `visit` with each way of a floor's page, as it weighs from that floor.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn for_each_way(
        &self,
        ground: &Ground,
        floor: FloorId,
        lines: &mut [Cost; MOST_IN_SIGHT],
        mut visit: impl FnMut(PageWay),
    ) {
        let (page, cell, octile) =
            (floor / PAGE_FLOORS, ground.floors.cell(floor), ground.surface.rules.octile);
        let SeenCorners { floors, columns, rows, .. } = self.pages.corners(page);
        for ((line, seen), (&x, &y)) in lines.iter_mut().zip(floors).zip(columns.iter().zip(rows)) {
            let weight = weight_between(octile, cell, Cell::new(x.into(), y.into()));
            *line = select_unpredictable(seen & bit_of(floor) != 0, weight, PageWay::NONE.weight());
        }
        self.pages.ways.get(page).iter().for_each(|way| visit(way.plus(lines[way.corner()])));
    }

    /// Appends the corners from one to its hub, both included.
    #[inline]
    fn push_way(&self, corner: Node, hub: usize, turns: &mut Vec<FloorId>) {
        // Counting reads the label at once, where a binary search would wait for each part in turn.
        let place = self.ways.get(corner).iter().filter(|way| (way.hub as usize) < hub).count();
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
        let is_clear = follow(floors, at, to, |floor| path.push(PathNode::walked(floor)));
        return debug_assert!(is_clear, "the labels join only corners that see each other");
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
