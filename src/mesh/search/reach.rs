//! Works out which islands can be reached from a start, before any search.

use crate::backend::links::{LinkedIslands, open_directions};
use crate::geom::Vec3;
use crate::mesh::ground::{Ground, Place};
use crate::watchdog::{Interrupted, Watchdog};

/// One direction of a link whose ends are legal.
#[derive(Clone, Copy)]
pub struct LinkEdge {
    pub from: Place,
    pub to: Place,
    /// This is the link's index in the mesh's links.
    pub link: usize,
}

/// The ground that walks and links lead to from one start.
pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// These are the link edges that start on a reachable island.
    pub link_edges: Vec<LinkEdge>,
    islands: LinkedIslands,
}

impl<'a> Reach<'a> {
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let place =
            |end: Vec3| ground.locate(end.plan()).map(|location| Place { point: end.plan(), location });
        let island = |place: Place| ground.boxes.polygon(place.location.polygon).island;
        let mut link_edges = Vec::new();
        for (link, from, to) in open_directions(&ground.mesh.links, ground.flags, place) {
            watchdog.spend(400)?;
            link_edges.push(LinkEdge { from, to, link });
        }
        link_edges.sort_by_key(|link_edge| island(link_edge.from));
        let islands = LinkedIslands::new(
            island(start),
            link_edges.iter().map(|link_edge| (island(link_edge.from), island(link_edge.to))),
        );
        link_edges.retain(|link_edge| islands.contains(island(link_edge.from)));
        Ok(Self { ground, start, link_edges, islands })
    }

    /// Whether a box is on a reachable island.
    pub fn has(&self, polygon: u32) -> bool {
        self.islands.contains(self.ground.boxes.polygon(polygon).island)
    }

    /// Records whether the answer so far takes ground to be reachable without a path to prove it. Any
    /// obstacle could change such an answer.
    pub fn set_lacks_path(&self, lacks: bool) {
        self.ground.dependencies.iter().for_each(|dependencies| dependencies.lacks_path.set(lacks));
    }
}
