//! The graph of the nodes in passages while it is being built.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::Found;
use crate::geom::Cell;
use crate::sort::SharedSort;
use crate::surface::build::draft::Draft;
use crate::surface::heightfield::Spot;
use crate::surface::heightfield::{FloorId, Heightfield, NO_FLOOR, mark};

/// Two nodes that this many moves lead between need no passage of their own. It takes four to go round a closed centre.
const NEARBY_MOVES: usize = 4;

/// Adds the pairs of an open floor and a later one that are corners of one square, and that no steps join nearby.
pub fn find_parted_centres(floors: &Heightfield, floor: FloorId, pairs: &mut Vec<[FloorId; 2]>) {
    let own = &floors[floor];
    if !own.is(mark::OPEN) {
        return;
    }
    let across =
        |from: FloorId, side: usize| floors.all.get(from as usize).map_or(NO_FLOOR, |from| from.next[side]);
    let steps_to =
        |first: usize, second: usize| own.can_step(first) && floors[own.next[first]].can_step(second);
    let mut others: SmallVec<[FloorId; 8]> = floors.forks_of(floor).iter().map(|fork| fork.to).collect();
    for (side, turn) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        others.extend((!own.can_step(side)).then_some(own.next[side]));
        if !steps_to(side, turn) && !steps_to(turn, side) {
            others.extend([across(own.next[side], turn), across(own.next[turn], side)]);
        }
    }
    for other in others.into_iter().filter(|&other| other != NO_FLOOR && floors[other].is(mark::OPEN)) {
        if !is_within_moves([floor, other], |node, found| found.extend(steps_from(floors, node))) {
            pairs.push([floor.min(other), floor.max(other)]);
        }
    }
}

fn steps_from(floors: &Heightfield, node: FloorId) -> impl Iterator<Item = FloorId> {
    let own = floors.all.get(node as usize).into_iter();
    own.flat_map(|own| (0..4).filter(|&side| own.can_step(side)).map(|side| own.next[side]))
}

type Nodes = SmallVec<[FloorId; 32]>;

/// Whether [`NEARBY_MOVES`] lead from one node to another. `moves` adds the nodes that one move leads to.
fn is_within_moves(ends: [FloorId; 2], moves: impl Fn(FloorId, &mut Nodes)) -> bool {
    let [first, second] = ends.map(|end| {
        let mut found = Nodes::from_slice(&[end]);
        let mut done = 0;
        for _ in 0..NEARBY_MOVES / 2 {
            for index in std::mem::replace(&mut done, found.len())..done {
                moves(found[index], &mut found);
            }
        }
        found
    });
    first.iter().any(|node| second.contains(node))
}

pub struct PassageGraph<'a> {
    draft: &'a Draft,
    /// The nodes that are numbered on from the floors. Those on the lines between centres come first, in order.
    middles: Vec<Spot>,
    /// Each move is listed from both its ends.
    moves: BTreeMap<FloorId, Vec<FloorId>>,
}

impl<'a> PassageGraph<'a> {
    pub fn new(draft: &'a Draft, middles: Vec<Spot>) -> Self {
        Self { draft, middles, moves: BTreeMap::new() }
    }

    fn first(&self) -> FloorId {
        self.draft.floors.ids().end
    }

    pub fn spot(&self, node: FloorId) -> Spot {
        node.checked_sub(self.first())
            .map_or_else(|| self.draft.centre(node), |index| self.middles[index as usize])
    }

    fn moves_from(&self, node: FloorId) -> &[FloorId] {
        self.moves.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Returns each pair of a middle and another node on the outline of a square that the middle is on.
    pub fn pairs_in_squares(&self) -> Vec<[FloorId; 2]> {
        let floors = &self.draft.floors;
        let mut pairs = Vec::new();
        for (middle, node) in self.middles.iter().zip(self.first()..) {
            // Three joins lead to any floor of those two squares, even round a corner of the ground.
            let mut near = Nodes::from_slice(&[middle.floor]);
            let is_in_squares = |cell: Cell| {
                let way = middle.at.to(cell.centre());
                way.x.abs().max(way.y.abs()) <= 1.0
            };
            let mut done = 0;
            for _ in 0..3 {
                for index in std::mem::replace(&mut done, near.len())..done {
                    for next in floors.beside(near[index]) {
                        near.extend(
                            (is_in_squares(floors[next].cell()) && !near.contains(&next)).then_some(next),
                        );
                    }
                }
            }
            for floor in near {
                let before =
                    |floor: FloorId| self.middles.partition_point(|other| other.floor < floor) as u32;
                let others = (before(floor)..before(floor + 1)).map(|index| self.first() + index);
                let others = others.chain(floors[floor].is(mark::OPEN).then_some(floor));
                let shares_a_square = |&other: &FloorId| {
                    // In these coordinates the centres are whole numbers.
                    let spans_one =
                        |a: f64, b: f64| (a.max(b) - 0.5).ceil() - (a.min(b) - 0.5).floor() <= 1.0;
                    let at = self.spot(other).at;
                    other != node && spans_one(at.x, middle.at.x) && spans_one(at.y, middle.at.y)
                };
                pairs.extend(others.filter(shares_a_square).map(|other| [other.min(node), other.max(node)]));
            }
        }
        pairs
    }

    pub fn join(&mut self, [a, b]: [FloorId; 2]) {
        self.moves.entry(a).or_default().push(b);
        self.moves.entry(b).or_default().push(a);
    }

    pub fn join_by_way_of(&mut self, [mut from, to]: [FloorId; 2], bends: Vec<Spot>) {
        for bend in bends {
            let node = self.first() + self.middles.len() as u32;
            self.middles.push(bend);
            self.join([std::mem::replace(&mut from, node), node]);
        }
        self.join([from, to]);
    }

    pub fn are_joined_nearby(&self, pair: [FloorId; 2]) -> bool {
        is_within_moves(pair, |node, found| {
            found.extend(steps_from(&self.draft.floors, node).chain(self.moves_from(node).iter().copied()))
        })
    }

    /// Returns the graph without the middles that only lead to centres that steps join nearby, or to nothing.
    pub fn without_dead_nodes(self) -> Found {
        let (first, floors) = (self.first(), &self.draft.floors);
        let is_dead = |node: FloorId| {
            let ends = self.moves_from(node);
            let by_steps = |node: FloorId, found: &mut Nodes| found.extend(steps_from(floors, node));
            ends.iter().all(|&end| end < first && is_within_moves([ends[0], end], by_steps))
        };
        let mut kept: Vec<FloorId> =
            (first..first + self.middles.len() as u32).filter(|&node| !is_dead(node)).collect();
        kept.shared_sort_by_key(|&node| self.spot(node).floor);
        let mut numbers = vec![None; self.middles.len()];
        kept.iter().zip(first..).for_each(|(&node, number)| numbers[(node - first) as usize] = Some(number));
        let renumbered =
            |node: FloorId| node.checked_sub(first).map_or(Some(node), |index| numbers[index as usize]);
        let moves = self.moves.iter().flat_map(|(&from, ends)| ends.iter().map(move |&to| (from, to)));
        let moves = moves
            .filter(|(from, to)| from < to)
            .filter_map(|(from, to)| Some([renumbered(from)?, renumbered(to)?]));
        Found { moves: moves.collect(), middles: kept.into_iter().map(|node| self.spot(node)).collect() }
    }
}
