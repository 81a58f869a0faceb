//! Finds the jumps that a profile can make, and the floors at the ends of its links.

use super::context::Workshop;
use crate::backend::Backend;
use crate::error::Error;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, NO_FLOOR, mark};
use crate::surface::search::links::{Hop, Hops};

/// What following a jump across one floor costs, in units of drawing work.
const JUMP_WORK: usize = 8;

pub fn find(ground: &Ground, workshop: &Workshop) -> Result<Hops, Error> {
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
    Ok(Hops::new(all, floors, rules))
}

impl Ground<'_> {
    /// Where a jump over a side lands, if there is one, and how many cells on that is.
    fn jump_from(&self, from: FloorId, side: usize, max_cells: u32) -> (Option<FloorId>, usize) {
        let (mut at, mut gap, mut cells) = (self.floors[from].next[side], 0, 1);
        while at != NO_FLOOR && !self.floors[at].is(mark::OPEN | mark::SHUT) && gap <= max_cells {
            let rule = self.surface.rules.terrains.of(self.floors[at].terrain);
            if !rule.can_enter && !rule.can_jump_over {
                break;
            }
            (at, gap, cells) = (self.floors[at].next[side], gap + u32::from(!rule.can_enter), cells + 1);
        }
        let lands = at != NO_FLOOR && (1..=max_cells).contains(&gap) && self.is_jump_free(from, at);
        (lands.then_some(at), cells)
    }
}
