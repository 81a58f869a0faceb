//! Presents the grid to A* as a graph of single steps, jumps and links, for the cases that JPS cannot handle.

use smallvec::SmallVec;

use super::goal::Goal;
use super::jumps::AXES;
use super::links::{Heuristic, LinkEdges};
use crate::geom::Cell;
use crate::grid::bitmap::set_bits;
use crate::grid::build::legal_steps::UNIFORM;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::search::octile::Numbering;
use crate::search::{Cost, Graph, Node};

/// Returns the bit that stands for a neighbour in a set of them. The bits follow the order of [`OFFSETS`].
const fn neighbour(dx: i32, dy: i32) -> u16 {
    1 << (3 * (dy + 1) + dx + 1)
}

const STRAIGHT_NEIGHBOURS: u16 = neighbour(1, 0) | neighbour(-1, 0) | neighbour(0, 1) | neighbour(0, -1);
const ALL_NEIGHBOURS: u16 = 0b111_101_111;
pub const OFFSETS: [(i32, i32); 9] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// Whether an index in [`OFFSETS`] is that of a corner.
pub const fn is_diagonal(position: usize) -> bool {
    position.is_multiple_of(2)
}

/// This index in [`OFFSETS`] stands for a cell that no step led into, from which no heading can be pruned.
pub const NO_ARRIVAL: u8 = 4;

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

/// This replaces [`ONWARD`] where all nine cells are open and cost the same. It has the steps that keep a path diagonal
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

/// For each step into a cell and each of the grid's bytes of legal steps, this holds the steps that are worth taking.
static WORTH_TAKING: [[u16; 256]; 9] = {
    let mut sets = [[0; 256]; 9];
    let mut pair = 0;
    while pair < 9 * 256 {
        let (arrival, legal) = (pair / 256, (pair % 256) as u16);
        let onward = (legal & 0x0F | (legal & 0xF0) << 1) & ONWARD[arrival];
        sets[arrival][pair % 256] = if legal == UNIFORM as u16 { CANONICAL[arrival] } else { onward };
        pair += 1;
    }
    sets
};

/// This finds the steps from each cell under one match.
pub struct Steps<'a> {
    ground: &'a Ground<'a>,
    /// Whether the match has neither closed nor marked any cell.
    is_as_compiled: bool,
    /// These are the steps that the profile takes.
    headings: u16,
}

impl<'a> Steps<'a> {
    pub fn new(ground: &'a Ground<'a>) -> Self {
        Self {
            ground,
            is_as_compiled: ground.changes.inflated.is_none() && ground.changes.marked.is_none(),
            headings: if ground.rules.four_way { STRAIGHT_NEIGHBOURS } else { ALL_NEIGHBOURS },
        }
    }

    /// Returns the steps that are worth taking from a cell, as a bit for each of [`OFFSETS`], and whether any cell round it
    /// has a mark. `arrival` is the index of the step into that cell, or [`NO_ARRIVAL`].
    #[inline(always)]
    pub fn from(&self, from: Cell, arrival: u8) -> (u16, bool) {
        match self.ground.grid.legal_steps.get(self.ground.frame.index(from)) {
            Some(&legal)
                if self.is_as_compiled || !(self.is_near_closed(from) || self.is_near_marked(from)) =>
            {
                (WORTH_TAKING[usize::from(arrival)][usize::from(legal)], false)
            }
            _ => self.under_match(from, arrival),
        }
    }

    #[inline(always)]
    fn is_near_closed(&self, cell: Cell) -> bool {
        self.ground.changes.inflated.is_some_and(|cells| cells.rows.bits().three_by_three(cell) != 0)
    }

    #[inline(always)]
    fn is_near_marked(&self, cell: Cell) -> bool {
        self.ground.changes.marked.is_some_and(|cells| cells.rows.bits().three_by_three(cell) != 0)
    }

    /// Does as [`Self::from`], from the cells as the match has left them.
    #[inline(never)]
    fn under_match(&self, from: Cell, arrival: u8) -> (u16, bool) {
        let (ground, is_marked) = (self.ground, self.is_near_marked(from));
        let legal = LEGAL[ground.open.three_by_three(from) as usize % 512] & self.headings;
        let is_uniform = legal == ALL_NEIGHBOURS && !is_marked && ground.grid.terrain.is_empty();
        (legal & if is_uniform { &CANONICAL } else { &ONWARD }[usize::from(arrival)], is_marked)
    }

    /// Whether a jump may start from a cell.
    #[inline(always)]
    pub fn may_jump(&self, from: Cell) -> bool {
        self.ground.rules.jump.is_some()
            && self.ground.open.three_by_three(from) as u16 & STRAIGHT_NEIGHBOURS != STRAIGHT_NEIGHBOURS
    }
}

/// This graph has a node for every open cell.
pub struct StepGraph<'a> {
    ground: &'a Ground<'a>,
    link_edges: &'a LinkEdges,
    goal: &'a Goal,
    pub heuristic: Heuristic,
    numbering: Numbering,
    pub steps: Steps<'a>,
}

impl<'a> StepGraph<'a> {
    pub fn new(ground: &'a Ground<'a>, link_edges: &'a LinkEdges, goal: &'a Goal) -> Self {
        Self {
            ground,
            link_edges,
            goal,
            heuristic: Heuristic::new(ground.rules.octile, goal, link_edges),
            numbering: Numbering::new(ground.frame),
            steps: Steps::new(ground),
        }
    }

    /// Whether a jump or a link may start from a cell.
    #[inline(always)]
    pub fn may_hop(&self, from: Cell) -> bool {
        self.steps.may_jump(from) || !self.link_edges.leaving(Spot::centre_of(from)).is_empty()
    }

    /// Lists the far ends and the costs of the jumps and links from a spot, and adds to `work`.
    #[inline(never)]
    pub fn jumps_and_links(&self, from: Spot, work: &mut usize) -> SmallVec<[(Spot, Cost); 8]> {
        let ground = self.ground;
        let jumps = AXES.into_iter().filter_map(|(dx, dy)| ground.jump(from.as_centre()?, dx, dy, work));
        let mut found = SmallVec::from_iter(
            jumps.map(|to| (Spot::centre_of(to), ground.rules.jump_cost(from.cell(), to))),
        );
        found.extend(self.link_edges.leaving(from).iter().map(|edge| (edge.to.spot, edge.cost)));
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
        self.heuristic.at_centre(self.numbering.cell(node))
    }

    #[inline(always)]
    fn successors(&self, node: Node, parent: Node, mut visit: impl FnMut(Node, Cost)) -> usize {
        let (from, parent) = (self.numbering.cell(node), self.numbering.cell(parent));
        let (dx, dy) = (from.x - parent.x, from.y - parent.y);
        // After a jump or a link, the cell before says nothing of what the neighbours cost.
        let is_step =
            dx.abs() <= 1 && dy.abs() <= 1 && self.link_edges.leaving(Spot::centre_of(parent)).is_empty();
        let (steps, _) = self.steps.from(from, if is_step { (3 * dy + dx + 4) as u8 } else { NO_ARRIVAL });
        for position in set_bits(steps.into()) {
            let to = from.offset(OFFSETS[position].0, OFFSETS[position].1);
            visit(self.numbering.node(to), self.ground.step_cost(to, is_diagonal(position)));
        }
        let mut work = 0;
        if self.may_hop(from) {
            for (to, cost) in self.jumps_and_links(Spot::centre_of(from), &mut work) {
                visit(to.node(self.numbering), cost);
            }
        }
        work
    }
}
