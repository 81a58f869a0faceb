//! What a search is looking for. Its costs are in steps over the cheapest ground.

use super::reach::{Hop, Reach};
use crate::backend::PathRequest;
use crate::geom::{Extent, Vec2};
use crate::mesh::build::weld::ROUNDING;
use crate::mesh::ground::{Ground, Place};
use crate::mesh::navmesh::lattice::Lattice;
use crate::mesh::navmesh::locate::Spot;
use crate::mesh::path::Leg;
use crate::watchdog::{Interrupted, Watchdog};

/// Keeps sums of costs finite.
const DEAREST_LINK: f64 = 1e100;

/// A place that a search goes straight to once it sees it.
#[derive(Clone, Copy)]
pub struct Target {
    pub place: Place,
    /// The hop that starts here. Without one, the search ends here.
    pub hop: Option<usize>,
}

pub struct Quest<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    pub hops: &'a [Hop],
    pub max_expansions: u32,
    /// Each once for every box that holds it, sorted by that.
    targets: Vec<(u32, Target)>,
    /// The numbers that those boxes have among the dead ends, sorted.
    numbers: Vec<u32>,
    /// In steps. The search may end at up to `slack` from here.
    pub middle: Vec2,
    pub slack: f64,
    /// The least that a way to the end costs from the entry of any link that is cheaper than walking.
    by_shortcut: f64,
}

impl<'a> Quest<'a> {
    pub fn new(
        reach: &'a Reach<'a>,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let (ground, lattice) = (reach.ground, &reach.ground.mesh.lattice);
        // Short of the distance by what rounding can add.
        let disc = request.within.map(|(middle, distance)| {
            (lattice.in_steps(middle), distance * lattice.scale * (1.0 - 1e-12) - ROUNDING)
        });
        let (middle, slack) =
            disc.filter(|&(_, slack)| slack > 0.0).unwrap_or((request.end.spot.dot.float(), 0.0));
        let (start, hops, max_expansions) = (reach.start, reach.hops.as_slice(), request.max_expansions);
        let mut quest = Self {
            ground,
            start,
            hops,
            max_expansions,
            targets: Vec::new(),
            numbers: Vec::new(),
            middle,
            slack,
            by_shortcut: f64::INFINITY,
        };

        let (mut cheapest, mut nearest) = (f64::INFINITY, f64::INFINITY);
        for (index, hop) in hops.iter().enumerate() {
            quest.add(hop.from, Some(index));
            if quest.cost_of(hop) < hop.from.spot.dot.distance(hop.to.spot.dot) {
                (cheapest, nearest) = (
                    cheapest.min(quest.cost_of(hop)),
                    nearest.min(quest.straight_from(hop.to.spot.dot.float())),
                );
            }
        }
        quest.by_shortcut = cheapest + nearest;
        quest.add(request.end, None);
        if slack > 0.0 {
            quest.add_where_walls_cross_the_circle(reach, watchdog)?;
        }
        quest.targets.sort_by_key(|&(polygon, _)| polygon);
        quest.numbers =
            quest.targets.iter().map(|&(polygon, _)| ground.boxes.dead_ends.number(polygon)).collect();
        quest.numbers.sort_unstable();
        Ok(quest)
    }

    fn add(&mut self, place: Place, hop: Option<usize>) {
        self.targets.extend(
            self.ground.boxes.around(place.spot).into_iter().map(|polygon| (polygon, Target { place, hop })),
        );
    }

    /// The cheapest way into a disc heads for its middle, or else ends where a wall crosses its rim.
    fn add_where_walls_cross_the_circle(
        &mut self,
        reach: &Reach,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let (ground, boxes) = (self.ground, self.ground.boxes);
        for polygon in boxes
            .meeting(Extent::around(&[self.middle]).grown(self.slack))
            .filter(|&polygon| reach.has(polygon))
        {
            watchdog.spend(200)?;
            for wall in boxes.polygon(polygon).sides().filter(|&side| boxes.twin(side).is_none()) {
                let ([a, b], normal) = (boxes.edge(wall), boxes.normal(wall));
                let (along, offset) = (Vec2::new(normal.y, -normal.x), a.float().to(self.middle));
                let half_chord = (self.slack.powi(2) - offset.dot(normal).powi(2)).sqrt();
                let crossings = [-half_chord, half_chord].map(|shift| offset.dot(along) + shift);
                for distance in
                    crossings.into_iter().filter(|distance| (0.0..=a.distance(b)).contains(distance))
                {
                    boxes
                        .spot(a.float().along(along, distance))
                        .into_iter()
                        .for_each(|spot| self.add(ground.at(spot), None));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn targets_in(&self, polygon: u32) -> impl Iterator<Item = Target> {
        let from = self.targets.partition_point(|&(other, _)| other < polygon);
        self.targets[from..]
            .iter()
            .take_while(move |&&(other, _)| other == polygon)
            .map(|&(_, target)| target)
    }

    /// Whether a side leads, into its own box, only to a dead end with nothing that is looked for. With slack, the end
    /// may be anywhere.
    #[inline]
    pub fn is_dead_end(&self, side: u32) -> bool {
        let boxes = self.ground.boxes;
        boxes.dead_ends.behind(boxes.side(side).polygon, side).is_some_and(|behind| {
            let first = self.numbers.partition_point(|&number| number < behind.start);
            self.slack == 0.0 && self.numbers.get(first).is_none_or(|&number| number >= behind.end)
        })
    }

    pub fn cost_of(&self, hop: &Hop) -> f64 {
        let mesh = self.ground.mesh;
        (mesh.links[hop.link].cost * mesh.lattice.scale / mesh.least_factor).min(DEAREST_LINK)
    }

    #[inline]
    fn straight_from(&self, point: Vec2) -> f64 {
        (point.distance(self.middle) - self.slack).max(0.0)
    }

    /// A lower bound on the cost from a point to the end.
    #[inline]
    pub fn heuristic(&self, point: Vec2) -> f64 {
        self.straight_from(point).min(self.by_shortcut)
    }

    /// The same, for a way that is `to_middle` long to the middle, and at least `to_links` long to any link.
    #[inline]
    pub fn heuristic_of(&self, to_middle: f64, to_links: impl FnOnce() -> f64) -> f64 {
        let straight = (to_middle - self.slack).max(0.0);
        if self.by_shortcut < straight { straight.min(to_links() + self.by_shortcut) } else { straight }
    }

    /// Where a straight walk from a place toward the middle can end, if the search has slack and the walk is legal.
    pub fn straight_end(&self, from: Place, watchdog: &mut Watchdog) -> Result<Option<Place>, Interrupted> {
        let at = from.spot.dot.float();
        let distance = at.distance(self.middle);
        if self.slack == 0.0 || distance <= self.slack + 2.0 {
            return Ok((self.slack > 0.0).then_some(from));
        }
        let Some(rim) = Lattice::dot_near(self.middle.along(self.middle.to(at), self.slack / distance))
        else {
            return Ok(None);
        };
        Ok(self
            .ground
            .boxes
            .walk_to(from.spot, rim, watchdog)?
            .filter(|&spot| self.ground.boxes.is_own(spot))
            .map(|spot| self.ground.at(spot)))
    }

    /// `factor` is the terrain's own.
    pub fn walk(&self, from: Spot, to: Place, factor: f64) -> Leg {
        Leg { to, link: None, cost: from.dot.distance(to.spot.dot) * factor / self.ground.mesh.lattice.scale }
    }

    pub fn hop(&self, hop: usize) -> Leg {
        let Hop { to, link, .. } = self.hops[hop];
        Leg { to, link: Some(link), cost: self.ground.mesh.links[link].cost }
    }
}
