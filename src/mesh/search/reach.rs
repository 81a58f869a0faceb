//! Works out which islands can be reached from a start, before any search.

use crate::backend::links::{LinkedIslands, open_directions};
use crate::geom::Vec3;
use crate::mesh::ground::{Ground, Place};
use crate::watchdog::{Interrupted, Watchdog};

/// The end of a link is moved at most this many clearances. `CheckPath` allows it one.
const FARTHEST_LINK_END: f64 = 0.8;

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
            link_edges.push(LinkEdge {
                from: link_end(ground, from, watchdog)?,
                to: link_end(ground, to, watchdog)?,
                link,
            });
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

/// Returns where a route takes or leaves a link. That is the end as it was written, unless rounding it to 32-bit floats
/// might put it in a wall.
fn link_end(ground: &Ground, end: Place, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
    let location = end.location;
    if ground.mesh.lattice.as_f32(location.at) == location.at {
        return Ok(end);
    }
    let centre = ground.boxes.centre(location.polygon);
    let moved = ground.with_margin(location, centre, FARTHEST_LINK_END, |_| true, watchdog)?;
    Ok(moved.filter(|&moved| moved != location).map_or(end, |moved| ground.place_at(moved)))
}
