//! Jumps and links: the moves between floors that are not steps.

use crate::backend::Backend;
use crate::backend::rules::Rules;
use crate::search::Cost;
use crate::search::octile::STRAIGHT;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, Floors, mark, of_floor};
use crate::surface::spatial::raycast::Care;

/// Each is listed from both its ends.
#[derive(Clone, Copy, Debug)]
pub struct Hop {
    pub from: FloorId,
    pub to: FloorId,
    /// The search's.
    pub cost: Cost,
    /// `None` for a jump. Otherwise the link's place among the level's, and whether this is from its exit.
    pub link: Option<(u32, bool)>,
}

/// In the order of `from`.
#[derive(Debug, Default)]
pub struct Hops {
    all: Vec<Hop>,
    /// The places in `all` of those that are links.
    links: Vec<u32>,
    /// The places of those that cost less than open ground would.
    shortcuts: Vec<u32>,
}

impl Hops {
    /// Indexes the moves, each of which must be listed from both its ends.
    pub fn new(mut all: Vec<Hop>, floors: &Floors, rules: &Rules) -> Self {
        all.sort_by_key(|hop| hop.from);
        let places = |keep: &dyn Fn(&Hop) -> bool| {
            (0..).zip(&all).filter(|(_, hop)| keep(hop)).map(|(place, _)| place).collect()
        };
        let distance =
            |hop: &Hop| rules.octile.between(floors[hop.from].cell(), floors[hop.to].cell()) as f64;
        let links = places(&|hop| hop.link.is_some());
        let shortcuts = places(&|hop| {
            hop.cost
                < rules
                    .search_cost(rules.uniform_factor.unwrap_or(0.0) * distance(hop) / STRAIGHT as f64)
                    .max(distance(hop) as Cost)
        });
        Self { all, links, shortcuts }
    }

    pub fn all(&self) -> &[Hop] {
        &self.all
    }

    pub fn leaving(&self, floor: FloorId) -> &[Hop] {
        of_floor(&self.all, floor, |hop| hop.from)
    }

    pub fn links(&self) -> impl Iterator<Item = &Hop> {
        self.links.iter().map(|&place| &self.all[place as usize])
    }

    pub fn shortcuts(&self) -> impl Iterator<Item = &Hop> {
        self.shortcuts.iter().map(|&place| &self.all[place as usize])
    }
}

impl Ground<'_> {
    pub fn is_jump_free(&self, from: FloorId, to: FloorId) -> bool {
        self.is_open(to) && self.gets_to(self.centre(from), self.centre(to), Care::Jump)
    }

    /// Whether the flags and the link's direction allow a hop; or with `is_backward`, the hop from its far end.
    #[inline]
    pub fn is_offered(&self, hop: &Hop, is_backward: bool) -> bool {
        hop.link.is_none_or(|(link, is_from_exit)| {
            let link = &self.surface.links[link as usize];
            link.condition.holds(self.flags) && (link.two_way || is_from_exit == is_backward)
        })
    }

    /// Whether no obstacle stops a hop from an open floor.
    pub fn is_hop_free(&self, hop: &Hop) -> bool {
        match hop.link {
            _ if self.crowd.is_none() => true,
            None => self.is_jump_free(hop.from, hop.to),
            Some(_) => self.ends_of(hop).is_some(),
        }
    }

    /// Of a link, as they are written, unless an obstacle parts either from its centre.
    pub fn ends_of(&self, hop: &Hop) -> Option<(Place, Place)> {
        let (link, is_from_exit) = hop.link?;
        let link = &self.surface.links[link as usize];
        let (from, to) = if is_from_exit { (link.exit, link.entry) } else { (link.entry, link.exit) };
        self.place(from)
            .zip(self.place(to))
            .filter(|(from, to)| (from.centre, to.centre) == (hop.from, hop.to))
    }

    /// Those that can be taken from an open floor now; or with `is_backward`, to it.
    #[inline(always)]
    pub fn hops_from(&self, floor: FloorId, is_backward: bool) -> impl Iterator<Item = &Hop> {
        let all = if self.floors[floor].is(mark::HOPS) { self.surface.hops.leaving(floor) } else { &[] };
        all.iter().filter(move |hop| self.is_offered(hop, is_backward) && self.is_hop_free(hop))
    }
}
