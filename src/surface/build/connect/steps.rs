//! Marks the floors whose centre is legal, and the steps between those centres.

use crate::error::Error;
use crate::surface::Surface;
use crate::surface::build::context::Workshop;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{Floor, FloorId, NO_FLOOR, mark};

pub fn lay(surface: &mut Surface, workshop: &Workshop) -> Result<(), Error> {
    let are_open = each(surface, workshop, |ground, floor| ground.allows(ground.centre(floor)))?;
    for (floor, is_open) in surface.floors.all.iter_mut().zip(are_open) {
        floor.marks |= u8::from(is_open) * mark::OPEN;
    }
    // Each step is judged once, so that it works both ways or neither.
    for (floor, sides) in each(surface, workshop, open_sides)?.into_iter().enumerate() {
        let all = &mut surface.floors.all;
        all[floor].steps |= sides;
        for side in 0..2 {
            if sides >> side & 1 == 1 {
                let next = all[floor].next[side];
                all[next as usize].steps |= 4 << side;
            }
        }
    }
    for (floor, _) in
        each(surface, workshop, has_open_square)?.into_iter().enumerate().filter(|(_, is_open)| *is_open)
    {
        let all = &mut surface.floors.all;
        let [right, up, ..] = all[floor].next.map(|next| next as usize);
        for (corner, heading) in [(floor, 4), (right, 5), (all[right].next[1] as usize, 6), (up, 7)] {
            all[corner].steps |= 1 << heading;
        }
    }
    Ok(())
}

/// What `judge` gives for each floor.
fn each<T: Copy + Send>(
    surface: &Surface,
    workshop: &Workshop,
    judge: impl Fn(&Ground, FloorId) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let ground = Ground::bare(surface);
    workshop.for_each_floor(surface.floors.all.len(), |floor| judge(&ground, floor))
}

#[inline]
fn is_plain(floor: &Floor) -> bool {
    !floor.is(mark::FRINGE | mark::FORKS)
}

/// Of the first two.
#[inline(always)]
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
#[inline(always)]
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
        let ends = || ground.surface.fences.near(corner).map(|barrier| low.to(barrier.ends[0]));
        is_plain(&floors[corner])
            || !ends().any(|end| (0.0..1.0).contains(&end.x) && (0.0..1.0).contains(&end.y))
    };
    // Every point of the square is within a cell of a legal centre, so a longer reach leaves no room for one.
    is_closed_round
        && (ground.surface.fences.reach > 1.0
            || [floor, right, up, floors[right].next[1]].into_iter().all(is_empty_near))
}
