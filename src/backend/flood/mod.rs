//! The searches that have many ends.
//!
//! A [`Flood`] knows the cost between some sources and any place. The two back ends with cells describe their ground as a
//! [`NodeGraph`]. On that, [`nodes`] floods by Dijkstra's algorithm, and [`goals`] runs one A* toward the cheapest of many
//! goals. Walk boxes have no nodes to put costs on, and answer with a route for each place.

pub mod goals;
pub mod nodes;

use super::rules::Rules;
use super::{Located, Movement, Path, Smoothing};
use crate::geom::{Cell, CellBox, Frame, Vec2};
use crate::search::Node;
use crate::search::dijkstra::{Bounds, Moves};
use crate::watchdog::{Interrupted, Watchdog};

/// A cost field has this step for a cell that was not reached.
pub const NOT_REACHED: u8 = u8::MAX;

#[derive(Clone, Copy)]
pub struct FloodRequest<'a, Place> {
    /// There is at least one.
    pub sources: &'a [Place],
    /// Whether routes end at a source. Otherwise they start at one.
    pub toward_sources: bool,
    /// Nothing dearer than this is reached.
    pub max_cost: f64,
    pub max_expansions: u32,
    /// An [`Arrival`] has up to this many waypoints after its first, or none at all if this is 0.
    pub max_waypoints: usize,
    pub smoothing: Smoothing,
}

/// The cheapest route between a place and any source.
pub struct Arrival<Point> {
    pub cost: f64,
    /// This is the source's index.
    pub source: usize,
    pub waypoints: Vec<(Point, Movement)>,
}

/// The cost and the step toward its source of each cell of a box, or of each floor there.
#[derive(Default)]
pub struct CostField {
    /// A cost is -1 where nothing was reached.
    pub costs: Vec<f32>,
    /// Each is a heading as [`Origin::back`](crate::search::dijkstra::Origin::back) gives it, or [`NOT_REACHED`].
    pub steps: Vec<u8>,
    /// On surfaces, each cell has its count of floors here.
    pub counts: Vec<u32>,
    /// On surfaces, each floor has its height here.
    pub heights: Vec<f32>,
}

/// What a list of places is wanted for. Where the ground has cells, the list is all their centres in either case.
#[derive(Clone, Copy)]
pub enum Sampling {
    /// The places are spread evenly, and are enough to choose `count` from.
    Even { seed: u64, count: usize },
    /// The places include those that may be farthest from something.
    Extremes,
}

/// A list of places, as its length and a way to read it. An item is `None` where the list has a gap.
pub type Scattered<'a, Place> = (usize, Box<dyn Fn(usize) -> Option<Place> + 'a>);

/// The costs between some sources and the ground. It works out no more than it is asked.
pub trait Flood<Place: Located> {
    /// Returns `None` if no route within the cost joins the place to a source.
    fn arrival(
        &mut self,
        place: Place,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arrival<Place::Point>>, Interrupted>;
    /// Lists places that routes from the sources lead to, and returns how many. Some may be dearer than `max_cost`.
    fn list_places(&mut self, sampling: Sampling, watchdog: &mut Watchdog) -> Result<usize, Interrupted>;
    /// Returns a place of that list, or `None` if the list has a gap there.
    fn listed(&self, index: usize) -> Option<Place>;
    /// Floods to the end, and returns the box round the cells that were reached, if there are any.
    fn reached_cells(&mut self, _: &mut Watchdog) -> Result<Option<CellBox>, Interrupted> {
        Ok(None)
    }
    /// Returns the field of the box that [`Self::reached_cells`] gave.
    fn field(&self, _: CellBox, _: &mut Watchdog) -> Result<CostField, Interrupted> {
        Ok(CostField::default())
    }
    /// Whether `max_expansions` ran out, so that its answers cannot be trusted.
    fn is_cut_short(&self) -> bool;
}

/// The nodes that the exact search stands on, and its moves between them. A straight step at a factor of 1 costs 1. A graph
/// that was made to run backward lists the moves that lead into each node.
pub trait NodeGraph: Moves {
    type Place: Located;
    /// Whether a cell may have any number of centres, one for each floor.
    const HAS_FLOORS: bool;
    /// Whether a leg may lead through a gap that has no nodes. A character that asks again in such a gap would turn back,
    /// unless all of its path is looked at each time.
    const HAS_UNKNOWN_GAPS: bool;

    fn frame(&self) -> &Frame;
    fn rules(&self) -> &Rules;

    /// Returns a place as a route would start from it.
    fn as_start(&self, place: Self::Place) -> Self::Place {
        place
    }
    /// Returns the same start joined to each other node that `is_wanted` passes, and that it can walk straight to although no
    /// path leads there from its own. A route takes such a node if it must.
    fn other_starts(
        &self,
        _: Self::Place,
        _is_wanted: impl Fn(Node) -> bool,
        _: &mut Watchdog,
    ) -> Result<Vec<Self::Place>, Interrupted> {
        Ok(Vec::new())
    }
    fn node_of(&self, place: Self::Place) -> Node;
    fn place_at(&self, node: Node) -> Self::Place;
    /// Returns a node's position in cells.
    fn position(&self, node: Node) -> Vec2;
    /// Returns the cell of which a node is a centre, or `None` if it is in a narrow place.
    fn cell_of(&self, node: Node) -> Option<Cell>;
    /// Lists the centres of a cell that a cost field has.
    fn centres_of(&self, cell: Cell) -> impl Iterator<Item = Node>;
    /// Whether a route with `stop_within` of `distance` from `middle` may end at a node.
    fn is_within(&self, node: Node, middle: <Self::Place as Located>::Point, distance: f64) -> bool;
    /// Lists the entry, the exit and the cost of each way in which a link can be taken.
    fn links(&self) -> impl Iterator<Item = (Node, Node, f64)>;
    /// Turns a path of nodes from one place to another into waypoints, and hands them to `read`.
    fn with_path<T>(
        &self,
        nodes: &[Node],
        ends: (Self::Place, Self::Place),
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<<Self::Place as Located>::Point>) -> T,
    ) -> Result<T, Interrupted>;

    /// Returns the bounds of a search, given its greatest cost in world units.
    fn bounds(&self, max_cost: f64, max_expansions: u32) -> Bounds {
        Bounds {
            cheapest_step: self.rules().metric().factor,
            max_cost: max_cost / self.frame().cell_size,
            max_expansions,
            // Only at that cost does a diagonal tie with two straight steps, which look less straight.
            prefers_diagonals: self.rules().diagonal_cost == 2.0,
        }
    }
}
