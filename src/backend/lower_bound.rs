//! Lower bounds on the cost of a route, which know of links but not of walls. They rule out most of many goals or sources
//! without a search.

use crate::geom::Vec2;
use crate::scene::Link;

/// What crossing open ground costs at the least, as seen from above.
#[derive(Clone, Copy)]
pub struct Metric {
    /// This is the least cost of a unit of length along an axis.
    pub factor: f64,
    /// This is what a diagonal step costs when a straight one costs 1. It is `None` if walks may have any heading.
    pub diagonal: Option<f64>,
}

impl Metric {
    /// Returns the least cost from one point to another.
    #[inline(always)]
    pub fn between(self, a: Vec2, b: Vec2) -> f64 {
        let (dx, dy) = ((a.x - b.x).abs(), (a.y - b.y).abs());
        let (short, long) = if dx < dy { (dx, dy) } else { (dy, dx) };
        self.factor * self.diagonal.map_or_else(|| a.distance(b), |diagonal| long + (diagonal - 1.0) * short)
    }

    /// Returns the most that [`Self::between`] gives for points that are so far apart.
    pub fn across(self, distance: f64) -> f64 {
        self.factor * distance * self.diagonal.map_or(1.0, |diagonal| libm::hypot(diagonal - 1.0, 1.0))
    }
}

/// One end of a route.
#[derive(Clone, Copy)]
pub struct End {
    at: Vec2,
    /// A route may save this much by starting or ending beside the point.
    saving: f64,
    /// This is a lower bound on the cost from a start to any link, or on the cost from taking any link to a goal.
    by_link: f64,
}

/// The bounds for one match, in world units.
pub struct LowerBounds {
    metric: Metric,
    /// Each way in which a link can be taken has its entry, its exit and its cost here.
    links: Vec<(Vec2, Vec2, f64)>,
    /// A search may save this much at each end of a link, since it measures to a node near there.
    link_saving: f64,
    /// It may save this much by beginning at another node than the start's own.
    start_saving: f64,
}

impl LowerBounds {
    /// `leeway` is the farthest that a search moves the end of a link.
    pub fn new(metric: Metric, (links, flags): (&[Link], &[bool]), leeway: f64) -> Self {
        let links = links.iter().filter(|link| link.condition.holds(flags)).flat_map(|link| {
            let (entry, exit) = (link.entry.plan(), link.exit.plan());
            std::iter::once((entry, exit, link.cost)).chain(link.two_way.then_some((exit, entry, link.cost)))
        });
        Self { metric, links: links.collect(), link_saving: metric.across(leeway), start_saving: 0.0 }
    }

    /// Allows for searches that begin up to `leeway` from the start's own node.
    pub fn with_start_leeway(self, leeway: f64) -> Self {
        Self { start_saving: self.metric.across(leeway), ..self }
    }

    /// Returns the work of making one [`End`], in a watchdog's units.
    pub fn work(&self) -> usize {
        8 + 4 * self.links.len()
    }

    pub fn start(&self, at: Vec2) -> End {
        let walks = self.links.iter().map(|&(entry, ..)| self.metric.between(at, entry));
        End {
            at,
            saving: self.start_saving,
            by_link: (walks.fold(f64::INFINITY, f64::min) - self.link_saving - self.start_saving).max(0.0),
        }
    }

    /// Returns the end of a route that may stop anywhere within `radius` of a point.
    pub fn goal(&self, at: Vec2, radius: f64) -> End {
        let saving = self.metric.across(radius);
        let onward = |exit: Vec2| (self.metric.between(exit, at) - saving - self.link_saving).max(0.0);
        let by_link =
            self.links.iter().map(|&(_, exit, cost)| cost + onward(exit)).fold(f64::INFINITY, f64::min);
        End { at, saving, by_link }
    }

    pub fn between(&self, start: End, goal: End) -> f64 {
        let on_foot = (self.metric.between(start.at, goal.at) - start.saving - goal.saving).max(0.0);
        // The margin covers the rounding of a search's own sums.
        on_foot.min(start.by_link + goal.by_link) * (1.0 - 1e-6)
    }

    /// Lists discs that hold all that a start can reach within a cost, each as its middle and radius.
    pub fn discs_within(&self, start: End, cost: f64) -> impl Iterator<Item = (Vec2, f64)> {
        let exits = self
            .links
            .iter()
            .map(move |&(_, exit, own)| (exit, cost - start.by_link - own + self.link_saving));
        let all = std::iter::once((start.at, cost)).chain(exits);
        all.filter(|&(_, left)| left >= 0.0).map(|(at, left)| (at, left / self.metric.factor))
    }
}
