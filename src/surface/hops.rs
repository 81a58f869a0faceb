//! Jumps and links: the moves between floors that are not steps.

use super::floors::{FloorId, NO_FLOOR, mark, of_floor};
use super::ground::{Ground, Place};
use super::walk::Care;
use super::workshop::Workshop;
use crate::backend::Backend;
use crate::error::Error;
use crate::grid::STRAIGHT;
use crate::search::Cost;

/// What following a jump across one floor costs, in units of drawing work.
const JUMP_WORK: usize = 8;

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
    pub fn find(ground: &Ground, workshop: &Workshop) -> Result<Self, Error> {
        let (rules, floors, mut all) = (&ground.surface.rules, ground.floors, Vec::new());
        let mut add = |hop: Hop| {
            let link = hop.link.map(|(link, _)| (link, true));
            all.extend([hop, Hop { from: hop.to, to: hop.from, link, ..hop }]);
        };
        for (link, number) in ground.surface.links.iter().zip(0..) {
            if let Some((from, to)) = ground.place(link.entry).zip(ground.place(link.exit)) {
                let cost = rules.search_cost(link.cost / floors.frame.cell_size);
                add(Hop { from: from.centre, to: to.centre, cost, link: Some((number, false)) });
            }
        }
        if let Some(jump) = rules.jump {
            for from in floors.ids().filter(|&floor| floors[floor].is(mark::OPEN)) {
                for side in (0..2).filter(|&side| !floors[from].can_step(side)) {
                    let (landing, cells) = ground.jump_from(from, side, jump.max_cells);
                    workshop.spend(JUMP_WORK * cells)?;
                    let cost = rules.search_cost(cells as f64 * jump.cost);
                    landing.into_iter().for_each(|to| add(Hop { from, to, cost, link: None }));
                }
            }
        }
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
        Ok(Self { all, links, shortcuts })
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
    /// Where a jump over a side lands, if there is one, and how many cells on that is.
    fn jump_from(&self, from: FloorId, side: usize, max_cells: u32) -> (Option<FloorId>, usize) {
        let (mut at, mut gap, mut cells) = (self.floors[from].next[side], 0, 1);
        while at != NO_FLOOR && !self.floors[at].is(mark::OPEN | mark::SHUT) && gap <= max_cells {
            let rule = self.surface.rules.of(self.floors[at].terrain);
            if !rule.can_enter && !rule.can_jump_over {
                break;
            }
            (at, gap, cells) = (self.floors[at].next[side], gap + u32::from(!rule.can_enter), cells + 1);
        }
        let lands = at != NO_FLOOR && (1..=max_cells).contains(&gap) && self.is_jump_free(from, at);
        (lands.then_some(at), cells)
    }

    fn is_jump_free(&self, from: FloorId, to: FloorId) -> bool {
        self.is_open(to) && self.gets_to(self.centre(from), self.centre(to), Care::Jump)
    }

    /// Whether the flags and the link's direction allow a hop; or with `is_backward`, the hop from its far end.
    #[inline]
    pub(super) fn is_offered(&self, hop: &Hop, is_backward: bool) -> bool {
        hop.link.is_none_or(|(link, is_from_exit)| {
            let link = &self.surface.links[link as usize];
            link.condition.holds(self.flags) && (link.two_way || is_from_exit == is_backward)
        })
    }

    /// Whether no obstacle stops a hop from an open floor.
    pub(super) fn is_hop_free(&self, hop: &Hop) -> bool {
        match hop.link {
            _ if self.crowd.is_none() => true,
            None => self.is_jump_free(hop.from, hop.to),
            Some(_) => self.ends_of(hop).is_some(),
        }
    }

    /// Of a link, as they are written, unless an obstacle parts either from its centre.
    pub(super) fn ends_of(&self, hop: &Hop) -> Option<(Place, Place)> {
        let (link, is_from_exit) = hop.link?;
        let link = &self.surface.links[link as usize];
        let (from, to) = if is_from_exit { (link.exit, link.entry) } else { (link.entry, link.exit) };
        self.place(from)
            .zip(self.place(to))
            .filter(|(from, to)| (from.centre, to.centre) == (hop.from, hop.to))
    }

    /// Those that can be taken from an open floor now; or with `is_backward`, to it.
    #[inline(always)]
    pub(super) fn hops_from(&self, floor: FloorId, is_backward: bool) -> impl Iterator<Item = &Hop> {
        let all = if self.floors[floor].is(mark::HOPS) { self.surface.hops.leaving(floor) } else { &[] };
        all.iter().filter(move |hop| self.is_offered(hop, is_backward) && self.is_hop_free(hop))
    }
}
