//! Presents the grid to A* as a graph of single steps, jumps and links, for the cases that JPS cannot handle.

use smallvec::SmallVec;

use super::goal::Goal;
use super::jumps::AXES;
use super::links::{Heuristic, LinkEdges};
use crate::geom::Cell;
use crate::grid::bitmap::planes::{Cells, Planes};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::scene::Terrain;
use crate::search::octile::Numbering;
use crate::search::{Cost, Graph, Node};

/// Returns the bit that stands for a neighbour in a set of them. The bits follow the order of [`OFFSETS`].
const fn neighbour(dx: i32, dy: i32) -> u16 {
    1 << (3 * (dy + 1) + dx + 1)
}

const STRAIGHT_NEIGHBOURS: u16 = neighbour(1, 0) | neighbour(-1, 0) | neighbour(0, 1) | neighbour(0, -1);
const ALL_NEIGHBOURS: u16 = 0b111_101_111;
const OFFSETS: [(i32, i32); 9] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// For each step into a cell, this holds the neighbours that are two or more straight steps from the parent.
/// The parent reaches the others for less, whatever the costs. The middle entry is for the start, and has every neighbour.
const ONWARD: [u16; 9] = {
    let mut sets = [0; 9];
    let mut pair = 0;
    while pair < 81 {
        let ((x, y), (dx, dy)) = (OFFSETS[pair / 9], OFFSETS[pair % 9]);
        if (x + dx).abs() + (y + dy).abs() > 1 || (x == 0 && y == 0) {
            sets[pair / 9] |= neighbour(dx, dy) & ALL_NEIGHBOURS;
        }
        pair += 1;
    }
    sets
};

/// For each set of open cells round one, this holds the neighbours that an eight-way step can reach.
static LEGAL: [u16; 512] = {
    let mut sets = [0; 512];
    let mut pair = 0;
    while pair < 512 * 9 {
        let (open, (dx, dy)) = ((pair / 9) as u16, OFFSETS[pair % 9]);
        let needed = neighbour(dx, dy) | neighbour(dx, 0) | neighbour(0, dy);
        if open & needed == needed {
            sets[pair / 9] |= neighbour(dx, dy) & ALL_NEIGHBOURS;
        }
        pair += 1;
    }
    sets
};

/// This replaces [`ONWARD`] where all the open cells of the nine cost the same. It has the steps that keep a path diagonal
/// first, which is JPS's canonical ordering.
const CANONICAL: [u16; 9] = {
    let mut sets = [ALL_NEIGHBOURS; 9];
    let mut arrival = 0;
    while arrival < 9 {
        let (x, y) = OFFSETS[arrival];
        if x != 0 || y != 0 {
            sets[arrival] = (neighbour(x, y) | neighbour(x, 0) | neighbour(0, y)) & ALL_NEIGHBOURS;
        }
        arrival += 1;
    }
    sets
};

/// For each step into a cell and each side of it, this holds the cell behind on that side, and the steps that a wall there
/// forces JPS to take as well. A diagonal step has none.
const FORCED: [[(u16, u16); 2]; 9] = {
    let mut sets = [[(0, 0); 2]; 9];
    let mut pair = 0;
    while pair < 18 {
        let ((x, y), sign) = (OFFSETS[pair / 2], 2 * (pair % 2) as i32 - 1);
        if (x == 0) != (y == 0) {
            let (dx, dy) = (sign * y, sign * x);
            sets[pair / 2][pair % 2] =
                (neighbour(dx - x, dy - y), neighbour(dx, dy) | neighbour(dx + x, dy + y));
        }
        pair += 1;
    }
    sets
};

/// This graph has a node for every open cell.
pub struct StepGraph<'a> {
    ground: &'a Ground<'a>,
    link_edges: &'a LinkEdges,
    goal: &'a Goal,
    pub heuristic: Heuristic,
    numbering: Numbering,
    terrain: &'a [Terrain],
    /// These cells have no mark, and the steps into them have `common_costs`.
    common: Cells<'a>,
    common_costs: [Cost; 2],
    /// These are the steps that the profile takes.
    headings: u16,
    /// A step to each of [`OFFSETS`] adds this to a node, with wrapping.
    node_steps: [Node; 16],
}

impl<'a> StepGraph<'a> {
    pub fn new(ground: &'a Ground<'a>, link_edges: &'a LinkEdges, goal: &'a Goal) -> Self {
        let rules = ground.rules;
        let numbering = Numbering::new(ground.frame);
        let (factor, common) = ground.common_ground();
        let row = numbering.node(Cell::new(0, 1)) as i32;
        Self {
            ground,
            link_edges,
            goal,
            heuristic: Heuristic::new(rules.octile, goal, link_edges),
            numbering,
            terrain: &ground.grid.terrain,
            common,
            common_costs: rules.step_costs(factor),
            headings: if rules.four_way { STRAIGHT_NEIGHBOURS } else { ALL_NEIGHBOURS },
            node_steps: std::array::from_fn(|index| {
                OFFSETS.get(index).map_or(0, |(dx, dy)| (dy * row + dx) as Node)
            }),
        }
    }

    /// Returns the costs of the steps into a cell if its eight neighbours, which must be on the grid, have its terrain, and
    /// none of the nine has a mark.
    #[inline(always)]
    fn shared_costs(&self, cell: Cell) -> Option<[Cost; 2]> {
        let (width, index) = (self.ground.frame.columns as usize, self.ground.frame.index(cell));
        let own = *self.terrain.get(index)?;
        let three = |middle: usize| self.terrain[middle - 1..middle + 2] == [own; 3];
        let is_unmarked = |marked: &Planes| marked.minus(None).three_by_three(cell) == 0;
        (three(index) & three(index - width) & three(index + width)
            && self.ground.changes.marked.is_none_or(is_unmarked))
        .then(|| self.ground.rules.terrain_step_costs[usize::from(own)])
    }

    /// Lists the far ends and the costs of the jumps and links from a cell, and adds to `work`.
    #[inline(never)]
    fn jumps_and_links(&self, from: Cell, work: &mut usize) -> SmallVec<[(Node, Cost); 4]> {
        let Self { ground, numbering, .. } = *self;
        let jumps = AXES.into_iter().filter_map(|(dx, dy)| ground.jump(from, dx, dy, work));
        let mut found =
            SmallVec::from_iter(jumps.map(|to| (numbering.node(to), ground.rules.jump_cost(from, to))));
        found.extend(
            self.link_edges
                .leaving(Spot::centre_of(from))
                .iter()
                .map(|edge| (edge.to.spot.node(numbering), edge.cost)),
        );
        *work += 8 * found.len();
        found
    }
}

impl Graph for StepGraph<'_> {
    fn node_limit(&self) -> usize {
        self.numbering.limit()
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.contains(self.numbering.cell(node))
    }

    #[inline(always)]
    fn heuristic(&self, node: Node) -> Cost {
        self.heuristic.from(Spot::centre_of(self.numbering.cell(node)))
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let Self { ground, link_edges, .. } = *self;
        let (from, parent) = (self.numbering.cell(node), self.numbering.cell(parent));
        let (dx, dy) = (from.x - parent.x, from.y - parent.y);
        let open = ground.open.three_by_three(from) as u16;
        let legal = LEGAL[usize::from(open) % 512] & self.headings;
        let shared = if open & !self.common.three_by_three(from) as u16 == 0 {
            Some(self.common_costs)
        } else if open == 0o777 {
            self.shared_costs(from)
        } else {
            None
        };
        // After a jump or a link, the cell before says nothing of what the neighbours cost.
        let is_step = dx.abs() <= 1 && dy.abs() <= 1 && !link_edges.any_leaves(parent);
        let arrival = if is_step { (3 * dy + dx + 4) as usize % 9 } else { 4 };
        let mut steps = legal
            & if shared.is_some() && self.headings == ALL_NEIGHBOURS {
                let forced =
                    FORCED[arrival].map(|(behind, steps)| if open & behind == 0 { steps } else { 0 });
                CANONICAL[arrival] | forced[0] | forced[1]
            } else {
                ONWARD[arrival]
            };
        while steps != 0 {
            let position = steps.trailing_zeros() as usize % 16;
            steps &= steps - 1;
            let to = node.wrapping_add(self.node_steps[position]);
            // The corners of the three by three are its even positions.
            let costs = shared.unwrap_or_else(|| ground.step_costs(self.numbering.cell(to)));
            visit(to, if position.is_multiple_of(2) { costs[1] } else { costs[0] });
        }

        let mut work = 0;
        let may_jump = ground.rules.jump.is_some() && legal & STRAIGHT_NEIGHBOURS != STRAIGHT_NEIGHBOURS;
        if may_jump || link_edges.any_leaves(from) {
            for (to, cost) in self.jumps_and_links(from, &mut work) {
                visit(to, cost);
            }
        }
        work
    }
}
