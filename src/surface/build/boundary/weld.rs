//! Joins barriers that continue each other from cell to cell, so that there are fewer to spread and to test.

use crate::surface::geometry::barrier::Barrier;
use crate::surface::geometry::convex::EPSILON;
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::{FloorId, Heightfield, NO_FLOOR};

/// Barriers are welded only within squares of this many cells, so a window that holds a whole square welds it as any other
/// does. A long barrier could also follow a ramp up on to a bridge over itself, as it spreads to what adjoins its floors.
pub const WELD_SIDE: i32 = 4;

/// Returns the welded barriers, and for each the floors that it lies on. `pieces` must be sorted by floor.
pub fn weld(floors: &Heightfield, pieces: &[(FloorId, Barrier)]) -> (Vec<Barrier>, Csr<FloorId>) {
    debug_assert!(pieces.is_sorted_by_key(|&(floor, _)| floor));
    let mut barriers = Vec::<Barrier>::new();
    let mut owners = Vec::<(u32, FloorId)>::with_capacity(pieces.len());
    // The cursors follow the pieces of the neighbours on sides 2 and 3, which come nearly in order too.
    let mut cursors = [0; 2];
    for (index, &(floor, piece)) in pieces.iter().enumerate() {
        let own = (0..index).rev().take_while(|&other| pieces[other].0 == floor).take(8);
        let mut earlier = |side: usize| {
            let is_inside = i32::from(floors[floor].coords[side]) % WELD_SIDE != 0;
            let before = if is_inside { floors[floor].next[side + 2] } else { NO_FLOOR };
            let cursor = &mut cursors[side];
            while before != NO_FLOOR && *cursor > 0 && pieces[*cursor - 1].0 >= before {
                *cursor -= 1;
            }
            while before != NO_FLOOR && pieces[*cursor].0 < before {
                *cursor += 1;
            }
            (*cursor..index).take_while(move |&other| pieces[other].0 == before).take(8)
        };
        let mut candidates = earlier(0).chain(earlier(1)).chain(own).map(|other| owners[other].0);
        let number =
            candidates.find(|&number| extend(&mut barriers[number as usize], piece)).unwrap_or_else(|| {
                barriers.push(piece);
                barriers.len() as u32 - 1
            });
        owners.push((number, floor));
    }
    let owners = Csr::from_pairs(barriers.len(), owners.iter().copied());
    (barriers, owners)
}

/// Extends a barrier over a piece of the same kind that lies on its line and touches it, and returns whether it did.
#[inline]
fn extend(barrier: &mut Barrier, piece: Barrier) -> bool {
    let ([a, b], [c, d]) = (barrier.ends, piece.ends);
    // Most pairs are not even parallel.
    if a.to(b).leftward().dot(c.to(d)).abs() > EPSILON {
        return false;
    }
    // The longer of the two gives the line more exactly.
    let (from, way) = if a.to(b).dot(a.to(b)) >= c.to(d).dot(c.to(d)) { (a, a.to(b)) } else { (c, c.to(d)) };
    let square = way.dot(way);
    let all = [a, b, c, d];
    let is_on_line =
        all.iter().all(|&end| from.to(end).dot(way.leftward()).powi(2) <= square * (EPSILON / 64.0).powi(2));
    let kind = |barrier: &Barrier| (barrier.can_be_jumped, barrier.is_round_clutter);
    if !is_on_line || square <= EPSILON * EPSILON || kind(barrier) != kind(&piece) {
        return false;
    }
    let along = all.map(|end| from.to(end).dot(way) / square.sqrt());
    let ends =
        |first: usize| if along[first] <= along[first + 1] { (first, first + 1) } else { (first + 1, first) };
    let (own, other) = (ends(0), ends(2));
    let low = if along[own.0] <= along[other.0] { own.0 } else { other.0 };
    let high = if along[own.1] >= along[other.1] { own.1 } else { other.1 };
    let joins = along[own.0] <= along[other.1] + EPSILON && along[other.0] <= along[own.1] + EPSILON;
    if joins {
        barrier.ends = [all[low], all[high]];
    }
    joins
}
