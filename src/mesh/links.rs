//! Places the ends of links on the boxes. That is done when the mesh is compiled, and again only where obstacles are cut.

use std::borrow::Cow;

use super::ground::{Ground, Place};
use super::landmarks::Site;
use crate::scene::WALL;
use crate::watchdog::{Interrupted, Watchdog};

/// The end of a link is moved at most this many clearances. `CheckPath` allows it one.
const FARTHEST_LINK_END: f64 = 0.8;
/// A link's cost is capped at this, which keeps sums of costs finite.
const HIGHEST_LINK_COST: f64 = 1e100;
/// Placing one end costs this much, in a watchdog's units.
const END_WORK: usize = 400;

/// One end of a link whose ends are both legal. Lists of these hold each link's entry at an even index, and then its exit.
#[derive(Clone, Copy, Debug)]
pub struct LinkEnd {
    pub place: Place,
    pub site: Site,
    /// This is the link's index in the mesh's links.
    pub link: usize,
    /// The link's cost is in a search's units.
    pub cost: f64,
}

/// Returns the index of the other end of the same link.
#[inline]
pub fn other_end(end: usize) -> usize {
    end ^ 1
}

impl<'a> Ground<'a> {
    /// Returns the ends of those of the mesh's links that are on this ground, whatever the flags.
    pub fn place_links(&self, watchdog: &mut Watchdog) -> Result<Vec<LinkEnd>, Interrupted> {
        let mut ends = Vec::new();
        for link in 0..self.mesh.links.len() {
            if let (Some(entry), Some(exit)) =
                (self.link_end(link, 0, watchdog)?, self.link_end(link, 1, watchdog)?)
            {
                ends.extend([entry, exit]);
            }
        }
        Ok(ends)
    }

    /// Returns what [`Self::place_links`] does, but takes from the mesh each end whose box has not been replaced.
    pub fn link_ends(&self, watchdog: &mut Watchdog) -> Result<Cow<'a, [LinkEnd]>, Interrupted> {
        let compiled = self.mesh.link_ends.as_slice();
        let stays = |end: &LinkEnd| self.boxes.polygon(end.place.location.polygon).terrain != WALL;
        if compiled.iter().all(stays) {
            return Ok(Cow::Borrowed(compiled));
        }
        let mut ends = Vec::with_capacity(compiled.len());
        for pair in compiled.chunks_exact(2) {
            let mut placed = |which: usize| match pair[which] {
                end if stays(&end) => Ok(Some(end)),
                end => self.link_end(end.link, which, watchdog),
            };
            if let (Some(entry), Some(exit)) = (placed(0)?, placed(1)?) {
                ends.extend([entry, exit]);
            }
        }
        Ok(Cow::Owned(ends))
    }

    /// Places a link's entry if `which` is 0, and its exit if it is 1. A route uses the end as it was written, unless
    /// rounding it to 32-bit floats might put it in a wall. Returns `None` if it is not legal.
    fn link_end(
        &self,
        link: usize,
        which: usize,
        watchdog: &mut Watchdog,
    ) -> Result<Option<LinkEnd>, Interrupted> {
        watchdog.spend(END_WORK)?;
        let (mesh, written) = (self.mesh, &self.mesh.links[link]);
        let point = [written.entry, written.exit][which].plan();
        let Some(location) = self.locate(point) else { return Ok(None) };
        let mut place = Place { point, location };
        if mesh.lattice.as_f32(location.at) != location.at {
            let centre = self.boxes.centre(location.polygon);
            let moved = self.with_margin(location, centre, FARTHEST_LINK_END, |_| true, watchdog)?;
            place = moved.filter(|&moved| moved != location).map_or(place, |moved| self.place_at(moved));
        }
        let cost = (written.cost * mesh.lattice.scale / mesh.least_factor).min(HIGHEST_LINK_COST);
        Ok(Some(LinkEnd { place, site: mesh.site_of(place.location), link, cost }))
    }
}
