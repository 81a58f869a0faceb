//! Off-mesh links: the moves between nodes that are not steps. Tiles hold the jumps and the walks through passages. The authored
//! links are placed for each set of flags, since either end may be in a tile that those change.

use crate::backend::rules::Rules;
use crate::geom::{Vec2, Vec3};
use crate::scene::{Link, Terrain};
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::sort::SharedSort;
use crate::surface::geometry::convex::span;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, mark, of_floor};
use crate::surface::spatial::raycast::CollisionFilter;
use crate::surface::tiles::{Authored, Floors, LinkKind};

/// One direction of a move that is not a step. Even a one-way link is listed from both its ends, so that a flood can
/// follow it backward.
#[derive(Clone, Copy, Debug)]
pub struct OffMeshLink {
    pub from: FloorId,
    pub to: FloorId,
    /// The cost in the search's units, without a match's surcharges.
    pub cost: Cost,
    pub kind: LinkKind,
}

/// The authored links that have both ends on legal ground.
#[derive(Debug, Default)]
pub struct AuthoredLinks {
    /// The links, sorted by `from`.
    pub all: Vec<OffMeshLink>,
    /// The indices in `all` of the links that cost less than open ground would. A heuristic has to allow for them.
    shortcuts: Vec<u32>,
}

impl AuthoredLinks {
    pub fn place(links: &[Link], floors: &Floors, rules: &Rules) -> Self {
        let anchor = |end: Vec3| {
            let anchors = &floors.tile(floors.tile_at(floors.frame.cell_at(end.plan())?)).anchors;
            anchors
                .iter()
                .find(|&&(point, _)| point == end)
                .map(|&(_, node)| floors.id(node.cell(), node.layer))
        };
        let mut all = Vec::new();
        for (link, index) in links.iter().zip(0..) {
            let Some((entry, exit)) = anchor(link.entry).zip(anchor(link.exit)) else { continue };
            let cost = rules.search_cost(link.cost / floors.frame.cell_size);
            all.extend([(entry, exit, false), (exit, entry, true)].map(|(from, to, is_from_exit)| {
                OffMeshLink { from, to, cost, kind: LinkKind::Authored(Authored { index, is_from_exit }) }
            }));
        }
        all.shared_sort_by_key(|link| link.from);
        let is_shortcut = |link: &OffMeshLink| {
            let distance = rules.octile.between(floors.cell(link.from), floors.cell(link.to));
            let on_foot =
                rules.search_cost(rules.uniform_factor.unwrap_or(0.0) * distance as f64 / STRAIGHT as f64);
            let offsets = offset_cost(floors, rules, link.from) + offset_cost(floors, rules, link.to);
            link.cost.saturating_sub(offsets) < on_foot.max(distance)
        };
        let shortcuts =
            (0..).zip(&all).filter(|(_, link)| is_shortcut(link)).map(|(index, _)| index).collect();
        Self { all, shortcuts }
    }

    pub fn shortcuts(&self) -> impl Iterator<Item = &OffMeshLink> {
        self.shortcuts.iter().map(|&index| &self.all[index as usize])
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.all) + size_of_val(&*self.shortcuts)
    }
}

/// Returns by how much the octile distance from a node's cell may exceed that from the node itself.
#[inline(always)]
fn offset_cost(floors: &Floors, rules: &Rules, node: FloorId) -> Cost {
    if floors[node].is(mark::MIDDLE) { rules.half_diagonal_cost() } else { 0 }
}

/// Returns the length in cells of the steps that would cover a vector on open ground.
#[inline]
pub fn octile_length(rules: &Rules, way: Vec2) -> f64 {
    let (short, long) = span([way.x.abs(), way.y.abs()].into_iter());
    long + short * if rules.four_way { 1.0 } else { rules.diagonal_cost - 1.0 }
}

/// Returns what the search pays for a jump or a passage, given the position and terrain of each end.
pub fn tile_link_cost(rules: &Rules, kind: LinkKind, [from, to]: [(Vec2, Terrain); 2]) -> Cost {
    if kind == LinkKind::Jump {
        return rules.search_cost(from.0.distance(to.0) * rules.jump.map_or(0.0, |jump| jump.cost));
    }
    let factor = rules.terrains.of(from.1).factor.midpoint(rules.terrains.of(to.1).factor);
    // The cost is rounded up, so that it is never below the heuristic's.
    rules.search_cost(octile_length(rules, from.0.to(to.0)) * factor) + 1
}

impl Ground<'_> {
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
        let is_clear = |filter| {
            self.is_open(link.to) && self.is_ray_clear(self.centre(link.from), self.centre(link.to), filter)
        };
        match link.kind {
            _ if self.obstacles.is_none() => true,
            LinkKind::Jump => is_clear(CollisionFilter::Jump),
            LinkKind::Passage => is_clear(CollisionFilter::Safe(self.clearance().safe)),
            LinkKind::Authored(_) => self.ends_of(link).is_some(),
        }
    }

    /// Returns the places at which an authored link is entered and left, as the scene gives them. Returns `None` for
    /// any other kind, or if an obstacle parts either end from its node.
    pub fn ends_of(&self, link: &OffMeshLink) -> Option<(Place, Place)> {
        let LinkKind::Authored(Authored { index, is_from_exit }) = link.kind else { return None };
        let Link { entry, exit, .. } = self.surface.links[index as usize];
        let (from, to) = if is_from_exit { (exit, entry) } else { (entry, exit) };
        let place = |end: Vec3, centre: FloorId| {
            let (spot, point) = self.locate(end)?;
            (self.obstacles.is_none() || self.can_walk_to(spot, centre)).then_some(Place {
                point,
                spot,
                centre,
            })
        };
        place(from, link.from).zip(place(to, link.to))
    }

    /// Returns what a walk between two nodes of a passage costs, in straight steps at a factor of 1. Like a path of steps,
    /// it goes by the octile distance. Half of it is at the factor of each end.
    pub fn passage_cost(&self, from: FloorId, to: FloorId) -> f64 {
        let length = octile_length(&self.surface.rules, self.centre(from).at.to(self.centre(to).at));
        length * self.factor(from).midpoint(self.factor(to))
    }

    /// Returns what a link costs without the search's rounding, in straight steps at a factor of 1.
    pub fn true_cost(&self, link: &OffMeshLink) -> f64 {
        match link.kind {
            LinkKind::Passage => self.passage_cost(link.from, link.to),
            LinkKind::Jump => {
                let [from, to] = [link.from, link.to].map(|floor| self.floors.cell(floor).centre());
                from.distance(to) * self.surface.rules.jump.map_or(0.0, |jump| jump.cost)
            }
            LinkKind::Authored(Authored { index, .. }) => {
                self.surface.links[index as usize].cost / self.floors.frame.cell_size
            }
        }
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
        offset_cost(&self.floors, &self.surface.rules, node)
    }

    /// Lists the links that start or end at a node, whatever the flags and obstacles.
    pub fn all_links(&self, from: FloorId) -> impl Iterator<Item = OffMeshLink> {
        let floors = &self.floors;
        let (tile, local) = floors.local(from);
        let end = |node: FloorId| (floors.centre(node).at, floors[node].terrain);
        let own = floors.tile(tile).links_of(local).iter().map(move |link| {
            let to = floors.id(link.to.cell(), link.to.layer);
            OffMeshLink {
                from,
                to,
                cost: tile_link_cost(&self.surface.rules, link.kind, [end(from), end(to)]),
                kind: link.kind,
            }
        });
        of_floor(&self.state.links.all, from, |link| link.from).iter().copied().chain(own)
    }

    /// Calls `visit` with each link that this query can take from an open node, or to it if `is_backward`.
    #[inline(always)]
    pub fn for_each_link(&self, node: FloorId, is_backward: bool, mut visit: impl FnMut(OffMeshLink)) {
        if self.floors[node].is(mark::OFF_MESH_LINK) {
            self.for_each_open_link(node, is_backward, &mut visit);
        }
    }

    #[inline(never)]
    fn for_each_open_link(&self, node: FloorId, is_backward: bool, visit: &mut dyn FnMut(OffMeshLink)) {
        self.all_links(node)
            .filter(|link| self.is_enabled(link, is_backward) && self.is_link_free(link))
            .for_each(visit);
    }

    /// Returns the cheapest link that this query can take between two nodes, unless walking there at the cost `walk` is as cheap.
    #[inline]
    pub fn cheaper_link(
        &self,
        from: FloorId,
        to: FloorId,
        walk: impl FnOnce() -> Option<Cost>,
    ) -> Option<OffMeshLink> {
        let mut best: Option<OffMeshLink> = None;
        self.for_each_link(from, false, |link| {
            if link.to == to && best.is_none_or(|best| link.cost < best.cost) {
                best = Some(link);
            }
        });
        best.filter(|link| walk().is_none_or(|walk| self.link_cost(link) < walk))
    }
}
