//! A lower bound on the cost to the goal that holds however cheap a link is.
//!
//! A link that costs less than open ground between its ends is a shortcut. Shortcuts are gathered into
//! a few groups by where they start, and each group gets a bound on the cost from its box onward. The
//! heuristic is the least of going straight to the goal and going by way of each box.

use super::Cost;
use super::octile::Octile;
use crate::geom::{Cell, CellBox};

/// Each group costs every node one more distance. Up to this many shortcuts, each is a group of its own.
const MOST_GROUPS: usize = 8;

pub struct LinkHeuristic {
    octile: Octile,
    goal: CellBox,
    /// Each group has the box round its entries, and a lower bound on the cost from there to the goal.
    groups: Vec<(CellBox, Cost)>,
}

impl LinkHeuristic {
    /// Each of `links` leads from a cell to a cell, at a cost.
    pub fn new(octile: Octile, goal: CellBox, links: impl Iterator<Item = (Cell, Cell, Cost)>) -> Self {
        let shortcuts: Vec<_> = links.filter(|&(from, to, cost)| cost < octile.between(from, to)).collect();
        let members = shortcuts.chunks(shortcuts.len().div_ceil(MOST_GROUPS).max(1));
        let entries = |group: &[(Cell, Cell, Cost)]| {
            group.iter().map(|&(from, ..)| CellBox::of(from)).reduce(CellBox::union)
        };
        let groups = members.clone().filter_map(entries).map(|cells| (cells, Cost::MAX)).collect();
        let mut heuristic = Self { octile, goal, groups };
        // Bellman-Ford: no best way passes through a group twice, so this ends within as many rounds.
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for (index, group) in members.clone().enumerate() {
                let onward =
                    group.iter().map(|&(_, to, cost)| cost + heuristic.from(to)).min().unwrap_or(Cost::MAX);
                is_settled &= onward == heuristic.groups[index].1;
                heuristic.groups[index].1 = onward;
            }
        }
        heuristic
    }

    /// Returns a lower bound on the cost from a cell to the goal.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn from(&self, cell: Cell) -> Cost {
        if self.groups.is_empty() {
            return self.octile.to_box(cell, self.goal);
        }
        let by_way_of =
            self.groups.iter().map(|&(cells, onward)| self.octile.to_box(cell, cells).saturating_add(onward));
        by_way_of.fold(self.octile.to_box(cell, self.goal), Cost::min)
    }
}
