//! Finds the subgoals that a floor leads to directly.
//!
//! Between subgoals a cheapest path can take its steps in any order, so two need an edge only where a fan of diagonal-first walks
//! from one meets no other subgoal first. Uras, Koenig and Hernández call such a pair direct-h-reachable.

use super::steps::octile_steps;
use crate::geom::Cell;
use crate::surface::heightfield::{FloorId, HEADINGS, mark};
use crate::surface::tiles::Floors;
use crate::surface::tiles::tile::{Floor, TILE_SIDE};

/// Calls `found` with each subgoal that is direct-h-reachable from a floor, and `seen` with a floor of each tile that decides
/// which those are.
#[inline(always)]
pub fn scan_fan(
    floors: &Floors,
    from: FloorId,
    mut found: impl FnMut(FloorId),
    mut seen: impl FnMut(FloorId),
) {
    let origin = (floors.cell(from), &floors[from]);
    let lengths = [0, 1, 2, 3].map(|side| scan(floors, origin, (side, u32::MAX), &mut found, &mut seen));
    for side in 0..4 {
        let (turned, (dx, dy)) = ((side + 1) % 4, HEADINGS[side + 4]);
        let (mut at, (mut cell, mut own), mut most) = (from, origin, [lengths[side], lengths[turned]]);
        while own.can_step(side + 4) {
            at = floors.step(at, side + 4);
            (cell, own) = (cell.offset(dx, dy), &floors[at]);
            seen(at);
            if own.is(mark::SUBGOAL) {
                found(at);
                break;
            }
            most[0] = scan(floors, (cell, own), (side, most[0]), &mut found, &mut seen);
            most[1] = scan(floors, (cell, own), (turned, most[1]), &mut found, &mut seen);
        }
    }
}

/// Takes up to `most` straight steps over a side, and calls `found` if they meet a subgoal. Returns how far the next scans may go.
#[inline(always)]
fn scan<'a>(
    floors: &'a Floors,
    (mut cell, mut own): (Cell, &'a Floor),
    (side, most): (usize, u32),
    found: &mut impl FnMut(FloorId),
    seen: &mut impl FnMut(FloorId),
) -> u32 {
    let ((dx, dy), mut steps) = (HEADINGS[side], 0);
    while own.can_step(side) {
        let run =
            i32::from(own.run_ends[side]).abs_diff(if dx == 0 { cell.y } else { cell.x } & (TILE_SIDE - 1));
        steps += run;
        if steps > most {
            return most;
        }
        cell = cell.offset(dx * run as i32, dy * run as i32);
        let at = floors.id(cell, own.next[side]);
        own = &floors[at];
        seen(at);
        if own.is(mark::SUBGOAL) {
            found(at);
            return steps - 1;
        }
    }
    steps
}

/// Whether steps lead from one floor to another, the diagonal ones first.
#[inline]
pub fn is_direct(floors: &Floors, from: FloorId, to: FloorId) -> bool {
    let mut at = from;
    for (heading, count) in octile_steps(floors.cell(from), floors.cell(to)) {
        for _ in 0..count {
            if !floors[at].can_step(heading) {
                return false;
            }
            at = floors.step(at, heading);
        }
    }
    at == to
}
