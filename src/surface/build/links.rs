//! Finds the jumps that a profile can make, and the floors at the ends of its links.

use super::context::BuildContext;
use crate::backend::Backend;
use crate::error::Error;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, NO_FLOOR, mark};
use crate::surface::search::links::{Authored, LinkKind, OffMeshLink, OffMeshLinks};

/// Following a jump across one floor costs this much, in units of `max_drawing_work`.
const JUMP_WORK: usize = 8;

/// Returns the off-mesh links of a surface whose steps are known. An authored link is left out if a route could not
/// end at one of its ends.
pub fn find(
    ground: &Ground,
    passage_moves: &[[FloorId; 2]],
    context: &BuildContext,
) -> Result<OffMeshLinks, Error> {
    let rules = &ground.surface.rules;
    let floors = ground.floors;
    let mut all = Vec::new();
    let mut add = |link: OffMeshLink| {
        let kind = match link.kind {
            LinkKind::Authored(authored) => LinkKind::Authored(Authored { is_from_exit: true, ..authored }),
            kind => kind,
        };
        all.extend([link, OffMeshLink { from: link.to, to: link.from, kind, ..link }]);
    };
    for (link, index) in ground.surface.links.iter().zip(0..) {
        if let Some((from, to)) = ground.place(link.entry).zip(ground.place(link.exit)) {
            let cost = rules.search_cost(link.cost / floors.frame.cell_size);
            add(OffMeshLink {
                from: from.centre,
                to: to.centre,
                cost,
                kind: LinkKind::Authored(Authored { index, is_from_exit: false }),
            });
        }
    }
    for &[from, to] in passage_moves {
        // The cost is rounded up, so that it is never below the heuristic's.
        let cost = rules.search_cost(ground.passage_cost(from, to)) + 1;
        add(OffMeshLink { from, to, cost, kind: LinkKind::Passage });
    }
    if let Some(jump) = rules.jump {
        let is_centre =
            |&node: &FloorId| floors[node].is(mark::OPEN) && !ground.surface.passages.contains(node);
        for from in floors.ids().filter(is_centre) {
            for side in (0..2).filter(|&side| !floors[from].can_step(side)) {
                let (landing, cells) = ground.jump_from(from, side, jump.max_cells);
                context.spend(JUMP_WORK * cells)?;
                let cost = rules.search_cost(cells as f64 * jump.cost);
                landing.into_iter().for_each(|to| add(OffMeshLink { from, to, cost, kind: LinkKind::Jump }));
            }
        }
    }
    Ok(OffMeshLinks::new(all, ground))
}

impl Ground<'_> {
    /// Returns the floor on which a jump over a side lands, if it can be made, and how many cells ahead the search
    /// went. A jump clears from 1 to `max_cells` cells of terrain that cannot be entered.
    fn jump_from(&self, from: FloorId, side: usize, max_cells: u32) -> (Option<FloorId>, usize) {
        let mut at = self.floors[from].next[side];
        let mut gap = 0;
        let mut cells = 1;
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
