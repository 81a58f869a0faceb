//! The height of the ground along a straight leg, and the waypoints that keep a route on it.

use std::cmp::Ordering;

use crate::backend::STAND_OFF;
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::geom::{Vec2, Vec3};
use crate::sort::SharedSort;
use crate::surface::geometry::barrier::Ray;
use crate::surface::geometry::convex::{EPSILON, only_if};
use crate::surface::geometry::facet::{Facet, depth};
use crate::surface::ground::{Ground, Spot};
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::tile::{CHUNK_BITS, Tile};
use crate::surface::tiles::traverse::Stride;
use crate::watchdog::{Interrupted, Watchdog};

/// The size of the direct-mapped cache in [`HeightProfile::recent`].
const RECENT_FACETS: usize = 16;
/// The leg across a ledge is a little shorter than this, in cells.
const SHORTEST_LEG: f64 = 2.5 * STAND_OFF;

/// A stretch of a ray over one facet's plane. Distances are in cells.
#[derive(Clone, Copy, Default)]
struct FacetStretch {
    from: f64,
    to: f64,
    /// The plane's height at the ray's start.
    base: f64,
    /// The height that the plane gains for each cell along the ray.
    rise: f64,
}

impl FacetStretch {
    #[inline(always)]
    fn over(facet: &Facet, ray: &Ray, from: f64, to: f64) -> Self {
        Self { from, to, base: facet.height_at(ray.start), rise: facet.slope.dot(ray.direction) }
    }

    /// Returns the stretch of the ray's line that is over the facet itself, which may be empty.
    #[inline(always)]
    fn within(facet: &Facet, ray: &Ray) -> Self {
        let (mut from, mut to) = (f64::NEG_INFINITY, f64::INFINITY);
        for (a, b) in facet.edges() {
            let depth = depth((a, b), ray.start);
            let gain = a.to(b).leftward().dot(ray.direction);
            // Adding zero turns a negative zero into a plain one.
            let crossing = -depth / (gain + 0.0);
            let (entering, leaving) = (only_if(gain >= 0.0, crossing), only_if(gain < 0.0, crossing));
            from = if entering > from { entering } else { from };
            to = if leaving < to { leaving } else { to };
        }
        Self::over(facet, ray, from, to)
    }

    #[inline(always)]
    fn height(&self, distance: f64) -> f64 {
        self.base + self.rise * distance
    }
}

/// The height of the ground along one ray, as a piecewise linear function of distance.
#[derive(Default)]
pub struct HeightProfile {
    ray: Option<Ray>,
    /// The runs in order along the ray. There is none over a crack.
    runs: Vec<FacetStretch>,
    /// The runs of one uneven floor, which may overlap.
    layers: Vec<FacetStretch>,
    /// The numbers of some facets of the current tile that the ray has met, since most span several cells.
    recent: [u32; RECENT_FACETS],
    /// The whole run of each of those.
    recent_runs: [FacetStretch; RECENT_FACETS],
}

impl HeightProfile {
    /// Records the ground from a spot to `to`, which is in cells. The walk there must be legal.
    pub fn trace(
        &mut self,
        ground: &Ground,
        from: Spot,
        to: Vec2,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let ray = Ray::new(from.at, to);
        self.ray = Some(ray);
        self.runs.clear();
        with_best_instructions(
            #[inline(always)]
            || self.push_runs(ground, from.floor, &ray),
        );
        watchdog.spend(4 * ray.length as usize)
    }

    #[inline(always)]
    fn push_runs(&mut self, ground: &Ground, from: FloorId, ray: &Ray) {
        let (mut last_tile, mut last_facet) = (std::ptr::null(), u32::MAX);
        let _ = ground.floors.traverse(
            from,
            ray,
            |_, page, record| {
                if page.plain_bits > 0 || record.is(mark::PLANAR) { CHUNK_BITS } else { 0 }
            },
            #[inline(always)]
            |Stride { tile, record, enter, leave, .. }| {
                // Each tile numbers its own facets.
                if !std::ptr::eq(last_tile, tile) {
                    (last_tile, last_facet, self.recent) = (tile, u32::MAX, [u32::MAX; RECENT_FACETS]);
                }
                if record.marks & (mark::UNEVEN | mark::PLANAR) == mark::UNEVEN {
                    // A ray through a cell's corner only touches the floors beside it, and must not take their heights.
                    if leave - enter > EPSILON {
                        last_facet = u32::MAX;
                        self.cross_uneven(tile, record.facets, ray, enter, leave);
                    }
                    return Ok(());
                }
                let facet = tile.facets_of(record)[0];
                if let Some(run) = self.runs.last_mut().filter(|_| facet == last_facet) {
                    run.to = leave;
                } else if leave - enter > EPSILON {
                    last_facet = facet;
                    self.push(FacetStretch::over(&tile.facet(facet), ray, enter, leave));
                }
                Ok(())
            },
        );
    }

    /// Adds a run, or extends the last one if they have the same plane.
    #[inline(always)]
    fn push(&mut self, run: FacetStretch) {
        match self.runs.last_mut() {
            Some(last) if (last.base, last.rise) == (run.base, run.rise) => last.to = run.to,
            _ => self.runs.push(run),
        }
    }

    /// Adds the runs over an uneven floor between two distances, following whichever facet is on top.
    #[inline(always)]
    fn cross_uneven(&mut self, tile: &Tile, list: u32, ray: &Ray, mut from: f64, leave: f64) {
        self.layers.clear();
        for &facet in tile.uneven.get(list) {
            let slot = facet as usize % RECENT_FACETS;
            let run = &mut self.recent_runs[slot];
            if std::mem::replace(&mut self.recent[slot], facet) != facet {
                *run = FacetStretch::within(&tile.facet(facet), ray);
            }
            // About half the facets are crossed, so a branch would often be mispredicted.
            let is_crossed =
                (run.to > from + EPSILON) & (run.from < leave - EPSILON) & (run.to - run.from > EPSILON);
            self.layers.push(FacetStretch { to: if run.to < leave { run.to } else { leave }, ..*run });
            self.layers.truncate(self.layers.len() - usize::from(!is_crossed));
        }
        if let [only] = self.layers[..] {
            return self.push(FacetStretch { from: if only.from > from { only.from } else { from }, ..only });
        }
        // Most facets only meet at their edges, and then follow one another.
        match &mut self.layers[..] {
            [a, b] if b.from < a.from => std::mem::swap(a, b),
            [_, _] => {}
            all => all.shared_sort_by(|a, b| a.from.partial_cmp(&b.from).unwrap_or(Ordering::Equal)),
        }
        if self.layers.is_sorted_by(|a, b| a.to - b.from <= EPSILON) {
            for index in 0..self.layers.len() {
                let run = self.layers[index];
                let to = self.layers.get(index + 1).map_or(run.to, |next| next.from.min(run.to));
                self.push(FacetStretch {
                    from: if run.from > from + EPSILON { run.from } else { from },
                    to,
                    ..run
                });
                from = to;
            }
            return;
        }
        while leave - from > EPSILON {
            let just_on = from + EPSILON;
            let here = self.layers.iter().filter(|run| run.from <= just_on && run.to > just_on);
            let top = here.max_by(|a, b| a.height(just_on).total_cmp(&b.height(just_on))).copied();
            let mut to = top.map_or(leave, |top| top.to);
            for run in &self.layers {
                to = to.min(match top {
                    _ if run.from > just_on => run.from,
                    Some(top) if run.rise > top.rise && run.to > just_on => {
                        Some((top.base - run.base) / (run.rise - top.rise))
                            .filter(|&crossing| crossing > just_on)
                            .unwrap_or(to)
                    }
                    _ => to,
                });
            }
            top.into_iter().for_each(|top| self.push(FacetStretch { from, to, ..top }));
            from = to;
        }
    }

    /// Whether a straight line between two heights keeps within `leeway` of the ground.
    pub fn keeps_near(&self, (first, last): (f64, f64), leeway: f64) -> bool {
        let length = self.ray.map_or(0.0, |ray| ray.length);
        let is_near = |run: &FacetStretch, distance: f64| {
            (first + (last - first) * distance / length - run.height(distance)).abs() <= leeway
        };
        // On so short a leg, rounding could put both ends on the wrong side of a ledge each. The ends are on the ground,
        // and the barriers keep it from climbing too far.
        length <= SHORTEST_LEG || self.runs.iter().all(|run| is_near(run, run.from) && is_near(run, run.to))
    }

    /// Calls `visit` with the world points without which a leg between ends at these heights would be more than
    /// [`STAND_OFF`] off the ground. A ledge has one on each side.
    pub fn for_each_bend(
        &self,
        ground: &Ground,
        (first, last): (f64, f64),
        is_first_leg: bool,
        mut visit: impl FnMut(Vec3),
    ) {
        let (Some(ray), frame) = (self.ray, &ground.floors.frame) else { return };
        let tolerance = STAND_OFF * frame.cell_size;
        if let [FacetStretch { from, to, .. }] = self.runs[..]
            && from <= EPSILON
            && ray.length - to <= EPSILON
            && (self.runs[0].base - first).abs().max((self.runs[0].height(to) - last).abs())
                <= 1e-3 * tolerance
        {
            return;
        }
        let end = |distance: f64, base: f64| FacetStretch { from: distance, to: distance, base, rise: 0.0 };
        let mut before = end(0.0, first);
        let nearest = if is_first_leg { 2.0 * ground.clearance().rounding + EPSILON } else { EPSILON };
        // `least` and `most` bound the slopes from the last waypoint that pass near enough to all the bends since.
        let (mut anchor, mut previous) = ((0.0, first), (0.0, first));
        let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
        let mut add = |bend @ (distance, height): (f64, f64), is_end: bool| {
            if !is_end
                && (distance <= nearest
                    || distance >= ray.length - EPSILON
                    || distance - previous.0 <= EPSILON)
            {
                return;
            }
            let (run, rise) = (distance - anchor.0, height - anchor.1);
            if (rise < least * run || rise > most * run) && previous != anchor {
                visit(Vec3::above(frame.in_world(ray.at(previous.0)), previous.1));
                (anchor, least, most) = (previous, f64::NEG_INFINITY, f64::INFINITY);
            }
            let (per_cell, rise) = (1.0 / (distance - anchor.0), height - anchor.1);
            let (low, high) = ((rise - tolerance) * per_cell, (rise + tolerance) * per_cell);
            (least, most) = (if low > least { low } else { least }, if high < most { high } else { most });
            previous = bend;
        };
        for run in self.runs.iter().copied().chain([end(ray.length, last)]) {
            if run.from - before.to <= EPSILON
                && (run.height(run.from) - before.height(before.to)).abs() <= 1e-3 * tolerance
            {
                add((run.from, run.height(run.from)), false);
            } else {
                let inset = |run: &FacetStretch| STAND_OFF.min((run.to - run.from) / 2.0);
                let (near, far) = (before.to - inset(&before), run.from + inset(&run));
                // Otherwise a unit that asks again from each first waypoint would only ever halve its distance from a ledge.
                let is_at_ledge = is_first_leg && before.to < SHORTEST_LEG;
                if !is_at_ledge {
                    add((near, before.height(near)), false);
                }
                add((far, run.height(far)), false);
            }
            before = run;
        }
        add((ray.length, last), true);
    }
}
