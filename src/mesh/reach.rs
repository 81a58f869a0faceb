//! Which islands can be reached from a start, known before any search.

use std::collections::BTreeSet;

use super::ground::{Ground, Place};
use super::quest::Quest;
use super::{cones, weighted};
use crate::backend::{Path, PathRequest, Reachable};
use crate::geom::Vec2;
use crate::search::Ending;
use crate::watchdog::{Interrupted, Watchdog};

/// One direction of a link whose ends are legal.
#[derive(Clone, Copy)]
pub struct Hop {
    pub from: Place,
    pub to: Place,
    /// Its place in the mesh's links.
    pub link: usize,
}

pub struct Reach<'a> {
    pub(super) ground: &'a Ground<'a>,
    pub(super) start: Place,
    /// Those that start on a reachable island.
    pub(super) hops: Vec<Hop>,
    islands: BTreeSet<u32>,
}

impl<'a> Reach<'a> {
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let place = |point: Vec2| ground.spot(point).map(|spot| Place { point, spot });
        let island = |place: Place| ground.boxes.polygon(place.spot.polygon).island;
        let mut hops = Vec::new();
        for (index, link) in
            ground.mesh.links.iter().enumerate().filter(|(_, link)| link.condition.holds(ground.flags))
        {
            watchdog.spend(400)?;
            if let Some((from, to)) = place(link.entry.plan()).zip(place(link.exit.plan())) {
                hops.push(Hop { from, to, link: index });
                hops.extend(link.two_way.then_some(Hop { from: to, to: from, link: index }));
            }
        }
        hops.sort_by_key(|hop| island(hop.from));
        let (mut islands, mut unexplored) = (BTreeSet::from([island(start)]), vec![island(start)]);
        while let Some(current) = unexplored.pop() {
            let leaving = hops[hops.partition_point(|hop| island(hop.from) < current)..]
                .iter()
                .take_while(|hop| island(hop.from) == current);
            unexplored.extend(leaving.map(|hop| island(hop.to)).filter(|&other| islands.insert(other)));
        }
        hops.retain(|hop| islands.contains(&island(hop.from)));
        Ok(Self { ground, start, hops, islands })
    }

    pub(super) fn has(&self, polygon: u32) -> bool {
        self.islands.contains(&self.ground.boxes.polygon(polygon).island)
    }

    fn note_lack_of_path(&self, lacks: bool) {
        self.ground.trail.iter().for_each(|trail| trail.lacks_path.set(lacks));
    }
}

impl Reachable<Place> for Reach<'_> {
    fn includes(&mut self, place: Place, _: &mut Watchdog) -> Result<bool, Interrupted> {
        let is_included = self.has(place.spot.polygon);
        self.note_lack_of_path(is_included);
        Ok(is_included)
    }

    fn nearest(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        self.note_lack_of_path(true);
        Ok(self.ground.nearest_where(point, |polygon| self.has(polygon), watchdog)?.unwrap_or(self.start))
    }

    fn nearest_corner(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        Ok(self
            .ground
            .nearest_corner_where(point, |polygon| self.has(polygon), watchdog)?
            .unwrap_or(self.start))
    }

    fn with_path<T>(
        &self,
        request: &PathRequest<Place>,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Interrupted> {
        let quest = Quest::new(self, request, watchdog)?;
        let (ending, legs) = match self.ground.mesh.is_uniform {
            true => cones::search(&quest, watchdog)?,
            false => weighted::search(&quest, watchdog)?,
        };
        let (waypoints, cost) = self.ground.lay(self.start, &legs, watchdog)?;
        self.note_lack_of_path(ending != Ending::Reached);
        Ok(read(Path { ending, waypoints: &waypoints, cost }))
    }
}
