//! Off-mesh links: the moves between nodes that are not steps.

use crate::backend::Backend;
use crate::geom::Vec2;
use crate::scene::Link;
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::surface::geometry::convex::span;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, mark, of_floor};
use crate::surface::spatial::raycast::CollisionFilter;

/// One direction of a move that is not a step. Even a one-way link is listed from both its ends, so that a flood can
/// follow it backward.
#[derive(Clone, Copy, Debug)]
pub struct OffMeshLink {
    pub from: FloorId,
    pub to: FloorId,
    /// The cost in the search's units.
    pub cost: Cost,
    pub kind: LinkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Jump,
    /// A straight walk between two nodes in or at a narrow passage.
    Passage,
    Authored(Authored),
}

/// The authored link that an [`OffMeshLink`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn new(mut all: Vec<OffMeshLink>, ground: &Ground) -> Self {
        let (floors, rules) = (ground.floors, &ground.surface.rules);
        all.sort_by_key(|link| link.from);
        let indices = |keep: &dyn Fn(&OffMeshLink) -> bool| {
            (0..).zip(&all).filter(|(_, link)| keep(link)).map(|(index, _)| index).collect()
        };
        let distance = |link: &OffMeshLink| {
            rules.octile.between(floors[link.from].cell(), floors[link.to].cell()) as f64
        };
        let authored = indices(&|link| matches!(link.kind, LinkKind::Authored(_)));
        let shortcuts = indices(&|link| {
            let offsets = ground.offset_cost(link.from) + ground.offset_cost(link.to);
            link.kind != LinkKind::Passage
                && link.cost.saturating_sub(offsets)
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
        let LinkKind::Authored(Authored { index, is_from_exit }) = link.kind else { return true };
        let authored = &self.surface.links[index as usize];
        authored.condition.holds(self.flags) && (authored.two_way || is_from_exit == is_backward)
    }

    /// Whether no obstacle stops a link that leaves an open floor.
    pub fn is_link_free(&self, link: &OffMeshLink) -> bool {
        match link.kind {
            _ if self.obstacles.is_none() => true,
            LinkKind::Jump => self.is_jump_free(link.from, link.to),
            LinkKind::Passage => {
                self.is_open(link.to) && self.has_line_of_sight(self.centre(link.from), self.centre(link.to))
            }
            LinkKind::Authored(_) => self.ends_of(link).is_some(),
        }
    }

    /// Returns the places at which an authored link is entered and left, as the scene gives them. Returns `None` for
    /// any other kind, or if an obstacle parts either end from its centre.
    pub fn ends_of(&self, link: &OffMeshLink) -> Option<(Place, Place)> {
        let LinkKind::Authored(Authored { index, is_from_exit }) = link.kind else { return None };
        let Link { entry, exit, .. } = self.surface.links[index as usize];
        let (from, to) = if is_from_exit { (exit, entry) } else { (entry, exit) };
        self.place(from)
            .zip(self.place(to))
            .filter(|(from, to)| (from.centre, to.centre) == (link.from, link.to))
    }

    /// Returns what a walk between two nodes of a passage costs, in straight steps at a factor of 1. Like a path of steps,
    /// it goes by the octile distance. Half of it is at the factor of each end.
    pub fn passage_cost(&self, from: FloorId, to: FloorId) -> f64 {
        let length = self.octile_length(self.centre(from).at.to(self.centre(to).at));
        length * self.factor(from).midpoint(self.factor(to))
    }

    /// Returns the length in cells of the steps that would cover a vector on open ground.
    #[inline]
    pub fn octile_length(&self, way: Vec2) -> f64 {
        let rules = &self.surface.rules;
        let (short, long) = span([way.x.abs(), way.y.abs()].into_iter());
        long + short * if rules.four_way { 1.0 } else { rules.diagonal_cost - 1.0 }
    }

    /// Returns what the search pays for a link in this query.
    #[inline]
    pub fn link_cost(&self, link: &OffMeshLink) -> Cost {
        match link.kind {
            LinkKind::Passage if self.has_surcharges() => {
                self.surface.rules.search_cost(self.passage_cost(link.from, link.to)) + 1
            }
            _ => link.cost,
        }
    }

    /// Returns by how much the octile distance from a node's cell may exceed that from the node itself.
    #[inline(always)]
    pub fn offset_cost(&self, node: FloorId) -> Cost {
        if self.surface.passages.contains(node) { self.surface.rules.half_diagonal_cost() } else { 0 }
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
