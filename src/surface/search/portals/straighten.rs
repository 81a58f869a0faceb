//! Takes out the detours that a path made to pass through portals. The steps round each crossing from tile to tile are replaced
//! by a direct walk between their ends, if that is open and cheaper.

use smallvec::SmallVec;

use crate::geom::Cell;
use crate::search::Cost;
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::surface::search::PathNode;
use crate::surface::search::steps::{octile_steps, walk_cost};

/// The window round a crossing has up to this many steps on each side.
const REACH: usize = 12;
/// It takes in the start if its end is within this many cells of that, so that a character that asks again is shown the same way.
const NEAR_THE_START: u32 = 36;

impl Ground<'_> {
    /// Replaces a path that lists every floor, and that the match allows, by one that costs no more. `spare` is scratch.
    pub fn straighten(&self, path: &mut Vec<PathNode>, spare: &mut Vec<PathNode>) {
        let floors = &self.floors;
        let (start, mut done) = (floors.cell(path[0].floor), 0);
        spare.clear();
        for joint in 1..path.len() {
            if floors.page(path[joint - 1].floor).tile == floors.page(path[joint].floor).tile {
                continue;
            }
            let end = joint + path[joint..].iter().take(REACH).take_while(|node| node.link.is_none()).count();
            if end <= done.max(joint) {
                continue;
            }
            spare.extend_from_slice(&path[done..end]);
            done = end;
            let last = floors.cell(path[end - 1].floor);
            let is_by_start = spare.len() <= 2 * NEAR_THE_START as usize
                && start.x.abs_diff(last.x).max(start.y.abs_diff(last.y)) <= NEAR_THE_START;
            let steps = |most: usize| {
                spare[1..].iter().rev().take(most).take_while(|node| node.link.is_none()).count()
            };
            let lengths = [steps(2 * REACH), steps(if is_by_start { usize::MAX } else { 0 })];
            if !(lengths[1] > lengths[0] && self.straighten_end(spare, lengths[1])) {
                self.straighten_end(spare, lengths[0]);
            }
        }
        spare.extend_from_slice(&path[done..]);
        std::mem::swap(path, spare);
    }

    /// Replaces the last `length` steps of a path if a direct walk is cheaper, and returns whether they are now such a walk.
    fn straighten_end(&self, path: &mut Vec<PathNode>, length: usize) -> bool {
        let first = path.len() - 1 - length;
        let (from, to) = (path[first].floor, path[path.len() - 1].floor);
        let (a, b) = (self.floors.cell(from), self.floors.cell(to));
        let old = self.search_cost_of(&path[first..]);
        // Steps that go straight to their end on ground of one cost can hardly be bettered.
        if old == walk_cost(self.surface.rules.terrain_step_costs[usize::from(self.floors[to].terrain)], a, b)
        {
            return true;
        }
        let [one, other] = self.direct_steps(a, b);
        let walk = [[one, other], [other, one]].into_iter().find_map(|legs| {
            self.walk_for_less(from, legs, old).filter(|walk| walk.last().unwrap_or(&from) == &to)
        });
        let Some(walk) = walk else { return false };
        path.truncate(first + 1);
        path.extend(walk.into_iter().map(|floor| PathNode { floor, link: None }));
        true
    }

    /// Returns the two headings by which the profile goes from one cell to another over open ground, each with its count of steps.
    fn direct_steps(&self, from: Cell, to: Cell) -> [(usize, i32); 2] {
        let turn = Cell::new(to.x, from.y);
        if self.surface.rules.four_way {
            [octile_steps(from, turn)[1], octile_steps(turn, to)[1]]
        } else {
            octile_steps(from, to)
        }
    }

    /// Returns the floors of a walk by some headings and counts, if it is open and costs less than `most`.
    #[inline]
    fn walk_for_less(
        &self,
        mut at: FloorId,
        legs: [(usize, i32); 2],
        most: Cost,
    ) -> Option<SmallVec<[FloorId; 64]>> {
        let (mut walk, mut cost) = (SmallVec::new(), 0_u64);
        for (heading, count) in legs {
            for _ in 0..count {
                let next = self.floors[at].can_step(heading).then(|| self.floors.step(at, heading))?;
                cost = cost.saturating_add(self.step_cost(heading, next));
                if cost >= most || !self.is_step_free(at, next) {
                    return None;
                }
                walk.push(next);
                at = next;
            }
        }
        Some(walk)
    }
}
