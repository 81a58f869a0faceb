//! Off-mesh links: the jumps and authored links, which are the moves between floors that are not steps.

use crate::backend::Backend;
use crate::backend::rules::Rules;
use crate::scene::Link;
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, Floors, mark, of_floor};
use crate::surface::spatial::raycast::CollisionFilter;

/// One direction of a jump or an authored link. Even a one-way link is listed from both its ends, so that a flood can
/// follow it backward.
#[derive(Clone, Copy, Debug)]
pub struct OffMeshLink {
    pub from: FloorId,
    pub to: FloorId,
    /// The cost in the search's units.
    pub cost: Cost,
    /// This is `None` for a jump.
    pub authored: Option<Authored>,
}

/// The authored link that an [`OffMeshLink`] stands for.
#[derive(Clone, Copy, Debug)]
pub struct Authored {
    /// The link's index among those that the profile may use.
    pub index: u32,
    /// Whether this direction leads from the link's exit to its entry.
    pub is_from_exit: bool,
}

/// All the off-mesh links of a surface.
#[derive(Debug, Default)]
pub struct OffMeshLinks {
    /// The links, sorted by `from`.
    all: Vec<OffMeshLink>,
    /// The indices in `all` of the authored links.
    authored: Vec<u32>,
    /// The indices in `all` of the links that cost less than open ground would. A heuristic has to allow for them.
    shortcuts: Vec<u32>,
}

impl OffMeshLinks {
    /// Indexes the moves, each of which must be listed from both its ends.
    pub fn new(mut all: Vec<OffMeshLink>, floors: &Floors, rules: &Rules) -> Self {
        all.sort_by_key(|link| link.from);
        let indices = |keep: &dyn Fn(&OffMeshLink) -> bool| {
            (0..).zip(&all).filter(|(_, link)| keep(link)).map(|(index, _)| index).collect()
        };
        let distance = |link: &OffMeshLink| {
            rules.octile.between(floors[link.from].cell(), floors[link.to].cell()) as f64
        };
        let authored = indices(&|link| link.authored.is_some());
        let shortcuts = indices(&|link| {
            link.cost
                < rules
                    .search_cost(rules.uniform_factor.unwrap_or(0.0) * distance(link) / STRAIGHT as f64)
                    .max(distance(link) as Cost)
        });
        Self { all, authored, shortcuts }
    }

    pub fn all(&self) -> &[OffMeshLink] {
        &self.all
    }

    pub fn leaving(&self, floor: FloorId) -> &[OffMeshLink] {
        of_floor(&self.all, floor, |link| link.from)
    }

    pub fn authored(&self) -> impl Iterator<Item = &OffMeshLink> {
        self.authored.iter().map(|&index| &self.all[index as usize])
    }

    pub fn shortcuts(&self) -> impl Iterator<Item = &OffMeshLink> {
        self.shortcuts.iter().map(|&index| &self.all[index as usize])
    }
}

impl Ground<'_> {
    /// Whether a jump between two centres lands on an open floor, and meets nothing that it cannot clear.
    pub fn is_jump_free(&self, from: FloorId, to: FloorId) -> bool {
        self.is_open(to) && self.is_ray_clear(self.centre(from), self.centre(to), CollisionFilter::Jump)
    }

    /// Whether the flags and the link's direction allow it to be taken from `from` to `to`, or the other way if
    /// `is_backward`.
    #[inline]
    pub fn is_enabled(&self, link: &OffMeshLink, is_backward: bool) -> bool {
        link.authored.is_none_or(|Authored { index, is_from_exit }| {
            let authored = &self.surface.links[index as usize];
            authored.condition.holds(self.flags) && (authored.two_way || is_from_exit == is_backward)
        })
    }

    /// Whether no obstacle stops a link that leaves an open floor.
    pub fn is_link_free(&self, link: &OffMeshLink) -> bool {
        match link.authored {
            _ if self.obstacles.is_none() => true,
            None => self.is_jump_free(link.from, link.to),
            Some(_) => self.ends_of(link).is_some(),
        }
    }

    /// Returns the places at which an authored link is entered and left, as the scene gives them. Returns `None` for
    /// a jump, or if an obstacle parts either end from its centre.
    pub fn ends_of(&self, link: &OffMeshLink) -> Option<(Place, Place)> {
        let Authored { index, is_from_exit } = link.authored?;
        let Link { entry, exit, .. } = self.surface.links[index as usize];
        let (from, to) = if is_from_exit { (exit, entry) } else { (entry, exit) };
        self.place(from)
            .zip(self.place(to))
            .filter(|(from, to)| (from.centre, to.centre) == (link.from, link.to))
    }

    /// Lists the links that this query can take from an open floor, or to it if `is_backward`.
    #[inline(always)]
    pub fn links_from(&self, floor: FloorId, is_backward: bool) -> impl Iterator<Item = &OffMeshLink> {
        let all = if self.floors[floor].is(mark::OFF_MESH_LINK) {
            self.surface.off_mesh_links.leaving(floor)
        } else {
            &[]
        };
        all.iter().filter(move |link| self.is_enabled(link, is_backward) && self.is_link_free(link))
    }
}
