//! Joins barriers that continue each other from cell to cell, so that there are fewer to spread and to test.

use crate::surface::geometry::barrier::Barrier;
use crate::surface::geometry::convex::HAIR;
use crate::surface::geometry::csr::Lists;
use crate::surface::heightfield::{FloorId, Floors, NO_FLOOR};

/// In cells. A barrier spreads to whatever adjoins its floors and is near it, so a long one could follow a ramp
/// up on to a bridge over itself.
const LONGEST: f64 = 6.0;

/// Gives the barriers, and for each the floors that it was found on. Those given are in the order of their floors.
pub fn weld(floors: &Floors, pieces: &[(FloorId, Barrier)]) -> (Vec<Barrier>, Lists<FloorId>) {
    let (mut barriers, mut owners) =
        (Vec::<Barrier>::new(), Vec::<(u32, FloorId)>::with_capacity(pieces.len()));
    // Where the pieces of the floors on sides 2 and 3 are likely to be: those floors come in order too.
    let mut cursors = [0; 2];
    for (index, &(floor, piece)) in pieces.iter().enumerate() {
        let own = (0..index).rev().take_while(|&other| pieces[other].0 == floor).take(8);
        let mut earlier = |side: usize| {
            let (before, cursor) = (floors[floor].next[side + 2], &mut cursors[side]);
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
    let owners = Lists::gathered(barriers.len(), owners.iter().copied());
    (barriers, owners)
}

/// Whether the piece lies on the barrier's line and touches it, and so has been taken in.
#[inline]
fn extend(barrier: &mut Barrier, piece: Barrier) -> bool {
    let ([a, b], [c, d]) = (barrier.ends, piece.ends);
    // Most are not even parallel.
    if a.to(b).leftward().dot(c.to(d)).abs() > HAIR {
        return false;
    }
    // The longer of the two gives the line more exactly.
    let (from, way) = if a.to(b).dot(a.to(b)) >= c.to(d).dot(c.to(d)) { (a, a.to(b)) } else { (c, c.to(d)) };
    let (square, all) = (way.dot(way), [a, b, c, d]);
    let is_on_line =
        all.iter().all(|&end| from.to(end).dot(way.leftward()).powi(2) <= square * (HAIR / 64.0).powi(2));
    let kind = |barrier: &Barrier| (barrier.can_be_jumped, barrier.is_round_clutter);
    if !is_on_line || square <= HAIR * HAIR || kind(barrier) != kind(&piece) {
        return false;
    }
    let along = all.map(|end| from.to(end).dot(way) / square.sqrt());
    let ends =
        |first: usize| if along[first] <= along[first + 1] { (first, first + 1) } else { (first + 1, first) };
    let (own, other) = (ends(0), ends(2));
    let low = if along[own.0] <= along[other.0] { own.0 } else { other.0 };
    let high = if along[own.1] >= along[other.1] { own.1 } else { other.1 };
    let joins = along[own.0] <= along[other.1] + HAIR
        && along[other.0] <= along[own.1] + HAIR
        && along[high] - along[low] <= LONGEST;
    if joins {
        barrier.ends = [all[low], all[high]];
    }
    joins
}
