//! Which islands can be reached from a start, known before any search.

use crate::backend::links::{LinkedIslands, open_directions};
use crate::geom::Vec3;
use crate::mesh::ground::{Ground, Place};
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
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// Those that start on a reachable island.
    pub hops: Vec<Hop>,
    islands: LinkedIslands,
}

impl<'a> Reach<'a> {
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let place = |end: Vec3| ground.spot(end.plan()).map(|spot| Place { point: end.plan(), spot });
        let island = |place: Place| ground.boxes.polygon(place.spot.polygon).island;
        let mut hops = Vec::new();
        for (link, from, to) in open_directions(&ground.mesh.links, ground.flags, place) {
            watchdog.spend(400)?;
            hops.push(Hop { from, to, link });
        }
        hops.sort_by_key(|hop| island(hop.from));
        let islands =
            LinkedIslands::new(island(start), hops.iter().map(|hop| (island(hop.from), island(hop.to))));
        hops.retain(|hop| islands.contains(island(hop.from)));
        Ok(Self { ground, start, hops, islands })
    }

    pub fn has(&self, polygon: u32) -> bool {
        self.islands.contains(self.ground.boxes.polygon(polygon).island)
    }

    pub fn note_lack_of_path(&self, lacks: bool) {
        self.ground.trail.iter().for_each(|trail| trail.lacks_path.set(lacks));
    }
}
