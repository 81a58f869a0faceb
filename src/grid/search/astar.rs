//! Presents the grid to A* as a graph of single steps, jumps and links, for the cases that JPS cannot handle.

use super::goal::Goal;
use super::jumps::AXES;
use super::links::{Heuristic, LinkEdges};
use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::overlay::marks::Mark;
use crate::scene::Terrain;
use crate::search::octile::Numbering;
use crate::search::{Cost, Graph, Node};

/// Returns the bit that stands for a neighbour in a set of them. The bits follow the order of [`OFFSETS`].
const fn neighbour(dx: i32, dy: i32) -> u32 {
    1 << (3 * (dy + 1) + dx + 1)
}

const STRAIGHT_NEIGHBOURS: u32 = neighbour(1, 0) | neighbour(-1, 0) | neighbour(0, 1) | neighbour(0, -1);
const ALL_NEIGHBOURS: u32 = 0b111_101_111;
const OFFSETS: [(i32, i32); 9] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// For each step into a cell, this holds the neighbours that are two or more straight steps from the parent.
/// The parent reaches the others for less, whatever the costs.
const ONWARD: [u32; 9] = by_arrival(false);
/// This replaces [`ONWARD`] where all nine cells are open and cost the same. It holds only the steps that
/// keep a path diagonal first, which is JPS's canonical ordering.
const CANONICAL: [u32; 9] = by_arrival(true);

/// Builds [`CANONICAL`] or [`ONWARD`]. The middle entry is for the start, and has every neighbour.
const fn by_arrival(is_canonical: bool) -> [u32; 9] {
    let mut sets = [0; 9];
    let mut pair = 0;
    while pair < 81 {
        let ((x, y), (dx, dy)) = (OFFSETS[pair / 9], OFFSETS[pair % 9]);
        let goes_on = if is_canonical {
            (dx == x || dx == 0) && (dy == y || dy == 0)
        } else {
            (x + dx).abs() + (y + dy).abs() > 1
        };
        if goes_on || (x == 0 && y == 0) {
            sets[pair / 9] |= neighbour(dx, dy) & ALL_NEIGHBOURS;
        }
        pair += 1;
    }
    sets
}

/// This graph has a node for every open cell.
pub struct StepGraph<'a> {
    ground: &'a Ground<'a>,
    link_edges: &'a LinkEdges,
    goal: &'a Goal,
    pub heuristic: Heuristic,
    numbering: Numbering,
    terrain: &'a [Terrain],
}

impl<'a> StepGraph<'a> {
    pub fn new(ground: &'a Ground<'a>, link_edges: &'a LinkEdges, goal: &'a Goal) -> Self {
        let rules = ground.rules;
        let numbering = Numbering::new(ground.frame);
        Self {
            ground,
            link_edges,
            goal,
            heuristic: Heuristic::new(rules.octile, goal, link_edges),
            numbering,
            terrain: &ground.grid.terrain,
        }
    }

    /// Returns the set of neighbours that one step can reach.
    #[inline]
    fn legal_steps(&self, from: Cell) -> u32 {
        let rows = &self.ground.open.rows;
        let bit = rows.bit(from.x - 1, from.y);
        let three = |bit: usize| rows.window_from(bit) as u32 & 7;
        let (before, own, after) = (three(bit - rows.stride), three(bit), three(bit + rows.stride));
        // A diagonal needs the cell beside it in this row, and the middle cell of its own.
        let reached = |row: u32| if row & 2 == 0 { 0 } else { row & own };
        let steps = reached(before) | (own & 5) << 3 | reached(after) << 6;
        if self.ground.rules.four_way { steps & STRAIGHT_NEIGHBOURS } else { steps }
    }

    /// Whether a cell and its eight neighbours, which must be on the grid, have one terrain and no marks.
    #[inline]
    fn has_uniform_neighbourhood(&self, cell: Cell) -> bool {
        let terrain = self.terrain;
        let width = self.ground.frame.columns as usize;
        let index = self.ground.frame.index(cell);
        let rows = [index - width - 1, index - 1, index + width - 1];
        let three = |first: usize| [terrain[first], terrain[first + 1], terrain[first + 2]];
        (terrain.is_empty() || rows.iter().all(|&first| three(first) == [terrain[index]; 3]))
            && (self.ground.changes.marks).is_none_or(|marks| {
                rows.iter().all(|&first| (first..first + 3).all(|at| marks.at(at) == Mark::NONE))
            })
    }
}

impl Graph for StepGraph<'_> {
    fn node_limit(&self) -> usize {
        self.numbering.limit()
    }

    #[inline]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.contains(self.numbering.cell(node))
    }

    #[inline]
    fn heuristic(&self, node: Node) -> Cost {
        self.heuristic.from(Spot::centre_of(self.numbering.cell(node)))
    }

    #[inline]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (from, parent) = (self.numbering.cell(node), self.numbering.cell(parent));
        let (dx, dy) = (from.x - parent.x, from.y - parent.y);
        let legal = self.legal_steps(from);
        let mut steps = legal;
        // After a jump or a link, the cell before says nothing of what the neighbours cost.
        if dx.abs() <= 1 && dy.abs() <= 1 && self.link_edges.leaving(Spot::centre_of(parent)).is_empty() {
            let sets = if legal == ALL_NEIGHBOURS && self.has_uniform_neighbourhood(from) {
                &CANONICAL
            } else {
                &ONWARD
            };
            steps &= sets[neighbour(dx, dy).ilog2() as usize];
        }
        while steps != 0 {
            let position = steps.trailing_zeros() as usize;
            steps &= steps - 1;
            let to = from.offset(OFFSETS[position].0, OFFSETS[position].1);
            // The corners of the three by three are its even positions.
            visit(self.numbering.node(to), self.ground.step_cost(to, position.is_multiple_of(2)));
        }

        let mut work = 0;
        if self.ground.rules.jump.is_some() && legal & STRAIGHT_NEIGHBOURS != STRAIGHT_NEIGHBOURS {
            for to in AXES.into_iter().filter_map(|(dx, dy)| self.ground.jump(from, dx, dy, &mut work)) {
                visit(self.numbering.node(to), self.ground.rules.jump_cost(from, to));
            }
        }
        for edge in self.link_edges.leaving(Spot::centre_of(from)) {
            work += 8;
            visit(edge.to.spot.node(self.numbering), edge.cost);
        }
        work
    }
}
