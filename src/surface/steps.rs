//! Marks the floors whose centre is legal, and the steps between those centres.

use super::Level;
use super::floors::{Floor, FloorId, NO_FLOOR, mark};
use super::ground::Ground;
use super::workshop::{SHARE_FLOORS, Workshop};
use crate::error::Error;

pub fn lay(level: &mut Level, workshop: &Workshop) -> Result<(), Error> {
    let is_open = |ground: &Ground, floor: FloorId| u8::from(ground.allows(ground.centre(floor)));
    for (floor, is_open) in each(level, workshop, is_open)? {
        level.floors.all[floor as usize].marks |= is_open * mark::OPEN;
    }
    // Each step is judged once, so that it works both ways or neither.
    for (floor, sides) in each(level, workshop, open_sides)? {
        for side in (0..2).filter(|side| sides >> side & 1 == 1) {
            let next = level.floors[floor].next[side];
            level.floors.all[floor as usize].steps |= 1 << side;
            level.floors.all[next as usize].steps |= 4 << side;
        }
    }
    for (floor, _) in each(level, workshop, |ground, floor| u8::from(has_open_square(ground, floor)))? {
        let [right, up, ..] = level.floors[floor].next;
        for (corner, heading) in [floor, right, level.floors[right].next[1], up].into_iter().zip(4..) {
            level.floors.all[corner as usize].steps |= 1 << heading;
        }
    }
    Ok(())
}

/// The floors for which `judge` does not give 0, with what it gives.
fn each<Judge: Fn(&Ground, FloorId) -> u8 + Sync>(
    level: &Level,
    workshop: &Workshop,
    judge: Judge,
) -> Result<impl Iterator<Item = (FloorId, u8)> + use<Judge>, Error> {
    let ground = Ground::bare(level);
    let shares = workshop.share_out(level.floors.all.len(), SHARE_FLOORS, |share| {
        Ok(share.map(|floor| judge(&ground, floor as FloorId)).collect::<Vec<u8>>())
    })?;
    Ok((0..).zip(shares.into_iter().flatten()).filter(|&(_, verdict)| verdict != 0))
}

fn is_plain(floor: &Floor) -> bool {
    !floor.is(mark::FRINGE | mark::FORKS)
}

/// Of the first two.
fn open_sides(ground: &Ground, floor: FloorId) -> u8 {
    let own = &ground.floors[floor];
    let is_open = |side: usize| {
        let next = own.next[side];
        next != NO_FLOOR
            && ground.is_open(next)
            && ((is_plain(own) && is_plain(&ground.floors[next]))
                || ground.sees(ground.centre(floor), ground.centre(next)))
    };
    if own.is(mark::OPEN) { u8::from(is_open(0)) | u8::from(is_open(1)) << 1 } else { 0 }
}

/// Whether all of the square from this centre to the one at the next column and row is legal.
fn has_open_square(ground: &Ground, floor: FloorId) -> bool {
    let floors = ground.floors;
    let [right, up, ..] = floors[floor].next;
    let is_closed_round = floors[floor].steps & 3 == 3
        && floors[right].can_step(1)
        && floors[up].can_step(0)
        && floors[right].next[1] == floors[up].next[0];
    // Its four edges are clear, so a barrier that is in it lies wholly in it.
    let low = ground.centre(floor).at;
    let is_empty_near = |corner: FloorId| {
        let mut ends = ground.level.fences.near(corner).map(|barrier| low.to(barrier.ends[0]));
        is_plain(&floors[corner])
            || !ends.any(|end| (0.0..1.0).contains(&end.x) && (0.0..1.0).contains(&end.y))
    };
    is_closed_round && [floor, right, up, floors[right].next[1]].into_iter().all(is_empty_near)
}
