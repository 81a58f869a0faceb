//! One A* search toward the cheapest of many goals.
//!
//! The estimate is the least for the few goals that are nearest to the start. All the others lie outside a ring round the
//! start, and the distance to that ring stands in for them.

use super::NodeGraph;
use crate::backend::lower_bound::Metric;
use crate::backend::{Located, Path, Position, Smoothing};
use crate::geom::Vec2;
use crate::search::dijkstra::{COST_TOLERANCE, Dijkstra, Moves};
use crate::search::{Ending, Node};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// This many goals have estimates of their own.
const NEAREST_GOALS: usize = 4;
/// A goal counts as this many cells wider than it is, so that rounding never gives it an estimate above zero.
const GOAL_MARGIN: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Goal<Place: Located> {
    pub end: Place,
    /// With a middle and a distance, a path may also end anywhere that near the middle.
    pub within: Option<(Place::Point, f64)>,
}

pub struct GoalsRequest<'a, Place: Located> {
    /// There is at least one.
    pub goals: &'a [Goal<Place>],
    pub max_cost: f64,
    pub max_expansions: u32,
    /// Whether a search that runs out of expansions still gives a path, to the node that seems nearest to a goal.
    pub wants_any_path: bool,
    pub smoothing: Smoothing,
}

/// How a search for many goals ended.
pub enum Choice<T> {
    /// This was made of the path, and of the index of its goal.
    Path(T),
    /// No goal can be reached within the cost.
    NoWay,
    /// The search ran out of expansions, or the back end has no such search.
    Undecided,
}

/// A graph whose diagonal steps are scaled by a hair. Where they cost just 1 or 2, many paths tie, and this makes the
/// straightest win.
struct Straightened<'a, G> {
    graph: &'a G,
    /// A step's cost is multiplied by the item for its heading divided by four.
    scales: [f64; 4],
}

impl<G: Moves> Moves for Straightened<'_, G> {
    fn node_limit(&self) -> usize {
        self.graph.node_limit()
    }

    #[inline(always)]
    fn for_each_move(&self, from: Node, back: u8, mut visit: impl FnMut(Node, f64, u8)) -> usize {
        self.graph.for_each_move(
            from,
            back,
            #[inline(always)]
            |next, cost, back| visit(next, cost * self.scales[usize::from(back >> 2 & 3)], back),
        )
    }
}

/// Finds the cheapest path to any goal, and hands it to `read` with that goal's index.
pub fn search<G: NodeGraph, T>(
    graph: &G,
    start: G::Place,
    request: &GoalsRequest<G::Place>,
    watchdog: &mut Watchdog,
    read: impl FnOnce(usize, Path<<G::Place as Located>::Point>) -> T,
) -> Result<Choice<T>, Interrupted> {
    let (frame, metric, first) = (graph.frame(), graph.rules().metric(), graph.node_of(start));
    let scale = match graph.rules().diagonal_cost {
        1.0 => 1.0 + COST_TOLERANCE / 2.0,
        2.0 => 1.0 - COST_TOLERANCE / 2.0,
        _ => 1.0,
    };
    let metric = Metric { diagonal: metric.diagonal.map(|cost| (cost * scale).min(2.0)), ..metric };
    // Each goal has its middle here, and the most that ending beside that can save.
    let aims = Vec::from_iter(request.goals.iter().map(|goal| match goal.within {
        Some((middle, distance)) => {
            (frame.in_cells(middle.in_3d().plan()), metric.across(distance / frame.cell_size + GOAL_MARGIN))
        }
        None => (graph.position(graph.node_of(goal.end)), 0.0),
    }));
    let to = |at: Vec2, (middle, saving): (Vec2, f64)| metric.between(at, middle) - saving;
    let (origin, mut by_distance) = (graph.position(first), aims.clone());
    let count = aims.len().min(NEAREST_GOALS);
    let mut ring = f64::INFINITY;
    if count < aims.len() {
        // A stable sort breaks ties alike on every platform.
        by_distance.shared_sort_by_float(|&goal| to(origin, goal));
        ring = to(origin, by_distance[count]) - metric.across(GOAL_MARGIN);
    }
    let nearest: [(Vec2, f64); NEAREST_GOALS] =
        std::array::from_fn(|index| by_distance[index.min(count - 1)]);
    let on_foot = |at: Vec2| {
        let least = |least: f64, other: f64| if other < least { other } else { least };
        nearest.iter().map(|&aim| to(at, aim)).fold(ring - metric.between(origin, at), least)
    };
    // After the last link that is cheaper than walking, the estimate on foot holds.
    let links = graph.links().map(|(entry, exit, cost)| (graph.position(entry), graph.position(exit), cost));
    let shortcuts = links.filter(|&(entry, exit, cost)| cost < metric.between(entry, exit));
    let by_shortcut =
        shortcuts.map(|(_, exit, cost)| cost + on_foot(exit).max(0.0)).fold(f64::INFINITY, f64::min);

    // A search expands about a quarter of the square of its length in cells, so one that cannot finish is not begun.
    let estimate_at = |at: Vec2| on_foot(at).clamp(0.0, by_shortcut);
    if !request.wants_any_path
        && (estimate_at(origin) / metric.factor).powi(2) / 4.0 > request.max_expansions.into()
    {
        return Ok(Choice::Undecided);
    }

    let mut ends = Vec::from_iter(request.goals.iter().map(|goal| graph.node_of(goal.end)).zip(0..));
    ends.shared_sort();
    let has_discs = request.goals.iter().any(|goal| goal.within.is_some());
    let goal_at = |node: Node| {
        let own = ends.get(ends.partition_point(|&(end, _)| end < node)).filter(|&&(end, _)| end == node);
        own.map(|&(_, index)| index).or_else(|| {
            let at = has_discs.then(|| graph.position(node))?;
            request.goals.iter().zip(&aims).position(|(goal, &aim)| {
                goal.within.is_some_and(|(middle, distance)| {
                    to(at, aim) <= 0.0 && graph.is_within(node, middle, distance)
                })
            })
        })
    };
    let mut search =
        Dijkstra::new(graph, [first].into_iter(), graph.bounds(request.max_cost, request.max_expansions));
    let estimate = |node: Node| estimate_at(graph.position(node));
    search.find_goal(
        &Straightened { graph, scales: [1.0, scale, 1.0, 1.0] },
        estimate,
        |node| goal_at(node).is_some(),
        watchdog,
    )?;

    let (last, index, ending) = match search.goal.and_then(|node| Some((node, goal_at(node)?))) {
        Some((node, index)) => (node, index, Ending::Reached),
        None if !search.is_cut_short => return Ok(Choice::NoWay),
        None if !request.wants_any_path => return Ok(Choice::Undecided),
        None => {
            watchdog.spend(16 * search.found().len())?;
            let gap = |node: Node| {
                nearest.iter().map(|&aim| to(graph.position(node), aim)).fold(f64::INFINITY, f64::min)
            };
            let last =
                search.found().iter().copied().min_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(first);
            let gaps = aims.iter().map(|&aim| to(graph.position(last), aim)).enumerate();
            (
                last,
                gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index),
                Ending::OutOfExpansions,
            )
        }
    };
    let mut nodes = Vec::from_iter(search.path_back_from(last));
    nodes.reverse();
    let goal = request.goals[index];
    let end =
        if ending == Ending::Reached && goal.within.is_none() { goal.end } else { graph.place_at(last) };
    graph.with_path(&nodes, (start, end), request.smoothing, watchdog, |path| {
        Choice::Path(read(index, Path { ending, ..path }))
    })
}
