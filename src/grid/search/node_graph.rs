//! Presents the grid to the searches with many ends, as the moves of the exact search with their true costs.

use super::astar::{NO_ARRIVAL, OFFSETS, Steps, is_diagonal};
use super::cell_search::Layout;
use super::goal::Goal;
use super::jumps::AXES;
use super::links::LinkEdges;
use crate::backend::flood::NodeGraph;
use crate::backend::rules::Rules;
use crate::backend::{Path, Smoothing};
use crate::geom::{Cell, Frame, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::marks::NarrowMarks;
use crate::grid::narrow::spot::Spot;
use crate::search::Node;
use crate::search::dijkstra::{HEADINGS, Moves, NO_STEP};
use crate::watchdog::{Interrupted, Watchdog};

/// For each of [`OFFSETS`], this is the index in [`HEADINGS`] of the step back.
const BACK: [u8; 9] = [4, 1, 5, 0, NO_STEP, 2, 7, 3, 6];

pub struct GridGraph<'a> {
    ground: &'a Ground<'a>,
    layout: Layout,
    /// A node is its slot plus this, which puts the first source at the same node wherever it is. So one small search after
    /// another uses the same memory, which stays in the cache however large the grid is.
    shift: Node,
    steps: Steps<'a>,
    link_edges: LinkEdges,
    /// These are the same edges from exit to entry. It is `None` unless the graph runs backward.
    reversed: Option<LinkEdges>,
    marks: Option<NarrowMarks<'a>>,
    /// For each heading back from a cell, this is the index in [`OFFSETS`] of the step into it, by which its own are pruned.
    arrivals: [u8; 10],
    /// Whether there are no jumps, links or narrow places.
    has_only_steps: bool,
}

impl<'a> GridGraph<'a> {
    pub fn new(
        ground: &'a Ground<'a>,
        (source, is_backward): (Place, bool),
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let (link_edges, marks) = (ground.link_edges(watchdog)?, ground.narrow_marks(watchdog)?);
        // Pruning relies on a diagonal costing more than one straight step and less than two.
        let may_prune = (1.000_001..1.999_999).contains(&ground.rules.diagonal_cost);
        let arrival =
            |back: usize| HEADINGS.get(back).filter(|_| may_prune).map(|&(dx, dy)| (4 - 3 * dy - dx) as u8);
        let layout = Layout::new(ground.frame);
        let [first, last] = [source.spot.cell(), ground.frame.all_cells().high]
            .map(|cell| layout.slot(Spot::centre_of(cell)));
        Ok(Self {
            shift: if layout.slots(ground) + last < Node::MAX as usize { (last - first) as Node } else { 0 },
            ground,
            layout,
            steps: Steps::new(ground),
            reversed: is_backward.then(|| link_edges.reversed()),
            arrivals: std::array::from_fn(|back| arrival(back).unwrap_or(NO_ARRIVAL)),
            has_only_steps: link_edges.all.is_empty() && marks.is_none() && ground.rules.jump.is_none(),
            link_edges,
            marks,
        })
    }

    #[inline(always)]
    fn spot(&self, node: Node) -> Spot {
        self.layout.spot((node - self.shift) as usize)
    }

    #[inline(always)]
    fn node(&self, spot: Spot) -> Node {
        self.layout.slot(spot) as Node + self.shift
    }

    #[inline(never)]
    fn marked_factor(&self, cell: Cell) -> f64 {
        self.ground.factor(cell)
    }

    fn link_cost(&self, link: usize) -> f64 {
        self.ground.grid.links[link].cost / self.ground.frame.cell_size
    }

    /// Visits the jumps, links and half steps from a spot, and returns the work done.
    #[inline(never)]
    fn for_each_other_move(&self, from: Spot, visit: &mut dyn FnMut(Node, f64, u8)) -> usize {
        let (ground, mut work) = (self.ground, 0);
        if let Some((jump, cell)) = ground.rules.jump.zip(from.as_centre()) {
            for to in AXES.into_iter().filter_map(|(dx, dy)| ground.jump(cell, dx, dy, &mut work)) {
                let length = f64::from(cell.x.abs_diff(to.x) + cell.y.abs_diff(to.y));
                visit(self.node(Spot::centre_of(to)), length * jump.cost, NO_STEP);
            }
        }
        for edge in self.reversed.as_ref().unwrap_or(&self.link_edges).leaving(from) {
            work += 8;
            visit(self.node(edge.to.spot), self.link_cost(edge.link), NO_STEP);
        }
        if self.is_narrow(from) {
            work += ground.lattice().work();
            for to in ground.lattice().half_steps(from) {
                let length = ground
                    .rules
                    .metric()
                    .diagonal
                    .filter(|_| from.x != to.x && from.y != to.y)
                    .unwrap_or(1.0);
                let factor = ground.factor_at(if self.reversed.is_some() { from } else { to });
                visit(self.node(to), length * factor / 2.0, NO_STEP);
            }
        }
        work
    }

    /// Whether half steps may start from a spot.
    #[inline(always)]
    fn is_narrow(&self, spot: Spot) -> bool {
        self.marks
            .as_ref()
            .is_some_and(|marks| spot.as_centre().is_none_or(|cell| !marks.unmarked().is_open(cell)))
    }
}

impl Moves for GridGraph<'_> {
    fn node_limit(&self) -> usize {
        // This allows for any shift, so that the search's memory never has to grow.
        self.layout.slots(self.ground) + self.layout.slot(Spot::centre_of(self.ground.frame.all_cells().high))
    }

    #[inline(always)]
    fn for_each_move(&self, from: Node, back: u8, mut visit: impl FnMut(Node, f64, u8)) -> usize {
        let (ground, spot) = (self.ground, self.spot(from));
        let mut is_by_a_wall = false;
        if let Some(cell) = spot.as_centre() {
            let (steps, is_marked) = self.steps.from(cell, self.arrivals[usize::from(back)]);
            let (terrain, terrains) = (&ground.grid.terrain[..], &ground.rules.terrains);
            let (index, width) = (ground.frame.index(cell), ground.frame.columns as isize);
            let stride = self.layout.stride as i32;
            let factor = |dx: i32, dy: i32| match terrain
                .get(index.wrapping_add_signed(dy as isize * width + dx as isize))
            {
                _ if is_marked => self.marked_factor(cell.offset(dx, dy)),
                Some(&terrain) => terrains.of(terrain).factor,
                None => ground.rules.cheapest_terrain,
            };
            // A step costs by the cell that it enters, which for a backward graph is this one.
            let own = self.reversed.is_some().then(|| factor(0, 0));
            // Each heading is written out, so that its offsets are constants.
            macro_rules! visit_steps {
                ($($position:literal)+) => {$(
                    if steps >> $position & 1 == 1 {
                        let (dx, dy) = OFFSETS[$position];
                        let length = if is_diagonal($position) { ground.rules.diagonal_cost } else { 1.0 };
                        let factor = match own {
                            Some(own) => own,
                            None => factor(dx, dy),
                        };
                        visit(from.wrapping_add_signed(dy * stride + dx), length * factor, BACK[$position]);
                    }
                )+};
            }
            visit_steps!(0 1 2 3 5 6 7 8);
            is_by_a_wall = !self.has_only_steps && self.steps.may_jump(cell);
        }
        let has_link = || !self.reversed.as_ref().unwrap_or(&self.link_edges).leaving(spot).is_empty();
        if self.has_only_steps || !(is_by_a_wall || self.is_narrow(spot) || has_link()) {
            return 0;
        }
        self.for_each_other_move(spot, &mut visit)
    }
}

impl NodeGraph for GridGraph<'_> {
    type Place = Place;
    const HAS_FLOORS: bool = false;
    const HAS_UNKNOWN_GAPS: bool = false;

    fn frame(&self) -> &Frame {
        self.ground.frame
    }

    fn rules(&self) -> &Rules {
        self.ground.rules
    }

    fn node_of(&self, place: Place) -> Node {
        self.node(place.spot)
    }

    fn place_at(&self, node: Node) -> Place {
        self.ground.place_at(self.spot(node))
    }

    #[inline(always)]
    fn position(&self, node: Node) -> Vec2 {
        self.spot(node).position()
    }

    #[inline(always)]
    fn cell_of(&self, node: Node) -> Option<Cell> {
        self.spot(node).as_centre()
    }

    #[inline(always)]
    fn centres_of(&self, cell: Cell) -> impl Iterator<Item = Node> {
        std::iter::once(self.node(Spot::centre_of(cell)))
    }

    fn is_within(&self, node: Node, middle: Vec2, distance: f64) -> bool {
        Goal::within(distance, middle, self.ground)
            .is_some_and(|disc| disc.holds(self.spot(node), self.ground))
    }

    fn links(&self) -> impl Iterator<Item = (Node, Node, f64)> {
        let edges = self.link_edges.all.iter();
        edges.map(|edge| (self.node(edge.from.spot), self.node(edge.to.spot), self.link_cost(edge.link)))
    }

    fn with_path<T>(
        &self,
        nodes: &[Node],
        ends: (Place, Place),
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let spots = nodes.iter().map(|&node| self.spot(node));
        self.ground.with_path_along((spots, &self.link_edges), ends, smoothing, watchdog, read)
    }
}
