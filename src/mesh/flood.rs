//! Answers a flood's questions on walk boxes, with a route for each place to the sources that lower bounds leave in doubt.

use super::ground::{Ground, Place};
use super::scatter::Scatter;
use super::search::reach::Reach;
use crate::backend::flood::{Arrival, Flood, FloodRequest, Sampling};
use crate::backend::lower_bound::{End, LowerBounds};
use crate::backend::{Backend, PathRequest, Reachable};
use crate::geom::{Extent, Vec2};
use crate::search::Ending;
use crate::search::dijkstra::COST_TOLERANCE;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

pub struct RouteFlood<'a> {
    ground: &'a Ground<'a>,
    request: FloodRequest<'a, Place>,
    bounds: LowerBounds,
    /// Each source has its end of a route here.
    ends: Vec<End>,
    scatter: Scatter,
    is_cut_short: bool,
}

impl<'a> RouteFlood<'a> {
    pub fn new(
        ground: &'a Ground<'a>,
        request: FloodRequest<'a, Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let bounds = ground.lower_bounds();
        watchdog.spend(bounds.work() * request.sources.len())?;
        let ends = request
            .sources
            .iter()
            .map(|source| end(&bounds, source.point, !request.toward_sources))
            .collect();
        Ok(Self { ground, request, bounds, ends, scatter: Scatter::default(), is_cut_short: false })
    }
}

fn end(bounds: &LowerBounds, at: Vec2, is_start: bool) -> End {
    if is_start { bounds.start(at) } else { bounds.goal(at, 0.0) }
}

impl Flood<Place> for RouteFlood<'_> {
    fn arrival(
        &mut self,
        place: Place,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arrival<Vec2>>, Interrupted> {
        let FloodRequest { sources, toward_sources, max_expansions, max_waypoints, smoothing, .. } =
            self.request;
        watchdog.spend(self.bounds.work() + 16 * sources.len())?;
        let (own, mut most) =
            (end(&self.bounds, place.point, toward_sources), self.request.max_cost * (1.0 + COST_TOLERANCE));
        let bound = |&source: &End| match toward_sources {
            true => self.bounds.between(own, source),
            false => self.bounds.between(source, own),
        };
        let mut order =
            Vec::from_iter(self.ends.iter().map(bound).zip(0..).filter(|&(bound, _)| bound <= most));
        order.shared_sort_by_float(|item| item.0);
        let mut best = None;
        for (bound, source) in order {
            if bound > most {
                break;
            }
            let (start, end) =
                if toward_sources { (place, sources[source]) } else { (sources[source], place) };
            let mut reach = Reach::new(self.ground, start, watchdog)?;
            if !reach.includes(end, watchdog)? {
                continue;
            }
            reach.with_path(
                &PathRequest { end, within: None, max_expansions, smoothing },
                watchdog,
                |path| {
                    self.is_cut_short |= path.ending == Ending::OutOfExpansions;
                    if path.ending == Ending::Reached
                        && (path.cost < most || (best.is_none() && path.cost == most))
                    {
                        let count = if max_waypoints == 0 { 0 } else { max_waypoints + 1 };
                        let waypoints = path.waypoints.iter().copied().take(count).collect();
                        (most, best) = (path.cost, Some(Arrival { cost: path.cost, source, waypoints }));
                    }
                },
            )?;
        }
        Ok(best)
    }

    fn list_places(&mut self, sampling: Sampling, watchdog: &mut Watchdog) -> Result<usize, Interrupted> {
        debug_assert!(!self.request.toward_sources);
        let (ground, max_cost) = (self.ground, self.request.max_cost);
        let mut reaches: Vec<Reach> = Vec::new();
        for &source in self.request.sources {
            if !reaches.iter().any(|reach| reach.has(source.location.polygon)) {
                reaches.push(Reach::new(ground, source, watchdog)?);
            }
        }
        let discs = self.ends.iter().flat_map(|&start| self.bounds.discs_within(start, max_cost));
        let squares = discs.map(|(middle, radius)| Extent::around(&[middle]).grown(radius));
        let windows = max_cost.is_finite().then(|| squares.collect());
        let is_reached = |polygon: u32| reaches.iter().any(|reach| reach.has(polygon));
        self.scatter = Scatter::new(ground, (windows, &is_reached), sampling, watchdog)?;
        if matches!(sampling, Sampling::Extremes) {
            // A character that is cornered does best to stay where it is.
            self.scatter.corners.extend(self.request.sources);
            self.scatter.len += self.request.sources.len();
        }
        Ok(self.scatter.len)
    }

    fn listed(&self, index: usize) -> Option<Place> {
        self.scatter.get(self.ground, index)
    }

    fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }
}
