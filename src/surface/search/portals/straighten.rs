//! Takes out the detours that a path made to pass through portals. The steps round each crossing from tile to tile are replaced
//! by a direct walk between their ends, if that is open and cheaper.

use smallvec::SmallVec;

use crate::geom::Cell;
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::surface::ground::{Ground, Step};
use crate::surface::heightfield::FloorId;
use crate::surface::search::PathNode;
use crate::surface::search::steps::{octile_steps, steps_apart, walk_cost};

/// The window round a crossing ends at the first floors of the path that are this many steps away.
const REACH: u32 = 12;

impl Ground<'_> {
    /// Replaces a path that the match allows by one that costs no more. `spare` is scratch.
    pub fn straighten(&self, path: &mut Vec<PathNode>, spare: &mut Vec<PathNode>) {
        let floors = &self.floors;
        let mut done = 0;
        spare.clear();
        for joint in 1..path.len() {
            if floors.page(path[joint - 1].floor).tile == floors.page(path[joint].floor).tile {
                continue;
            }
            let (moves, steps) = self.moves_on_foot(path[joint - 1..].windows(2), REACH);
            let end = joint + moves;
            if end <= done.max(joint) {
                continue;
            }
            spare.extend_from_slice(&path[done..end]);
            done = end;
            let (length, _) = self.moves_on_foot(spare.windows(2).rev(), steps + REACH);
            self.straighten_end(spare, length);
        }
        spare.extend_from_slice(&path[done..]);
        std::mem::swap(path, spare);
        if self.surface.rules.octile.diagonal() >= 2 * STRAIGHT {
            self.straighten_start(path);
        }
    }

    /// Replaces the first moves of a path by a direct walk that costs no more. Where a diagonal step saves nothing, a path may as well
    /// begin with a step aside. That gains no ground, and the path from there might begin by undoing it.
    #[cold]
    fn straighten_start(&self, path: &mut Vec<PathNode>) {
        let (last, _) = self.moves_on_foot(path.windows(2), REACH);
        let (from, to) = (path[0].floor, path[last].floor);
        let legs = self.direct_steps(self.floors.cell(from), self.floors.cell(to));
        let walk = self.walk_for_less(from, legs, self.search_cost_of(&path[..=last]).saturating_add(1));
        if let Some(walk) = walk.filter(|walk| walk.last() == Some(&to)) {
            path.splice(1..=last, walk.into_iter().map(PathNode::walked));
        }
    }

    /// Counts moves until one is a link or they make `enough` steps, and returns the counts of moves and of steps.
    fn moves_on_foot<'a>(&self, moves: impl Iterator<Item = &'a [PathNode]>, enough: u32) -> (usize, u32) {
        let (mut count, mut steps) = (0, 0);
        for pair in moves {
            if steps >= enough || pair[1].link.is_some() {
                break;
            }
            count += 1;
            steps += steps_apart(self.floors.cell(pair[0].floor), self.floors.cell(pair[1].floor));
        }
        (count, steps)
    }

    /// Replaces the last `length` moves of a path if a direct walk is cheaper.
    fn straighten_end(&self, path: &mut Vec<PathNode>, length: usize) {
        let first = path.len() - 1 - length;
        let (from, to) = (path[first].floor, path[path.len() - 1].floor);
        let (a, b) = (self.floors.cell(from), self.floors.cell(to));
        let old = self.search_cost_of(&path[first..]);
        // Steps that go straight to their end on ground of one cost can hardly be bettered.
        if old == walk_cost(self.surface.rules.terrain_step_costs[usize::from(self.floors[to].terrain)], a, b)
        {
            return;
        }
        let [one, other] = self.direct_steps(a, b);
        let walk = [[one, other], [other, one]].into_iter().find_map(|legs| {
            self.walk_for_less(from, legs, old).filter(|walk| walk.last().unwrap_or(&from) == &to)
        });
        let Some(walk) = walk else { return };
        path.truncate(first + 1);
        path.extend(walk.into_iter().map(PathNode::walked));
    }

    /// Returns the two headings by which the profile goes from one cell to another over open ground, each with its count of steps.
    /// A four-way walk takes its longer leg first.
    pub(super) fn direct_steps(&self, from: Cell, to: Cell) -> [(usize, i32); 2] {
        if self.surface.rules.four_way {
            let is_wide = from.x.abs_diff(to.x) >= from.y.abs_diff(to.y);
            let turn = if is_wide { Cell::new(to.x, from.y) } else { Cell::new(from.x, to.y) };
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
                cost = cost.saturating_add(self.step_cost(Step {
                    heading,
                    to: next,
                    terrain: self.floors[next].terrain,
                }));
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
