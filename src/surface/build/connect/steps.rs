//! Marks the floors whose centre is legal, and the steps between those centres.

use super::join::Side;
use crate::error::Error;
use crate::geom::Vec2;
use crate::surface::build::context::BuildContext;
use crate::surface::build::draft::Draft;
use crate::surface::heightfield::{Floor, FloorId, mark};

/// Sets [`mark::OPEN`] and [`Floor::steps`] on every floor. The barriers must be in place.
pub fn mark_steps(draft: &mut Draft, context: &BuildContext) -> Result<(), Error> {
    let are_open = each(draft, context, has_open_centre)?;
    for (floor, is_open) in draft.floors.all.iter_mut().zip(are_open) {
        floor.marks |= u16::from(is_open) * mark::OPEN;
    }
    // Each step is judged once, so that it works both ways or neither.
    for (floor, sides) in each(draft, context, open_sides)?.into_iter().enumerate() {
        let all = &mut draft.floors.all;
        all[floor].steps |= sides;
        for side in 0..2 {
            if sides >> side & 1 == 1 {
                let next = all[floor].next[side];
                all[next as usize].steps |= 4 << side;
            }
        }
    }
    for (floor, _) in
        each(draft, context, has_open_square)?.into_iter().enumerate().filter(|(_, is_open)| *is_open)
    {
        let all = &mut draft.floors.all;
        let [right, up, ..] = all[floor].next.map(|next| next as usize);
        for (corner, heading) in [(floor, 4), (right, 5), (all[right].next[1] as usize, 6), (up, 7)] {
            all[corner].steps |= 1 << heading;
        }
    }
    Ok(())
}

/// Returns what `evaluate` gives for each floor, in order.
fn each<T: Copy + Send>(
    draft: &Draft,
    context: &BuildContext,
    evaluate: impl Fn(&Draft, FloorId) -> T + Sync,
) -> Result<Vec<T>, Error> {
    context.for_each_floor(draft.floors.all.len(), |floor| evaluate(draft, floor))
}

/// Whether a floor has no barrier near it and no fork, so that no ray need be cast over it.
#[inline]
fn is_unobstructed(floor: &Floor) -> bool {
    !floor.is(mark::NEAR_BARRIER | mark::FORKS)
}

#[inline(always)]
fn has_open_centre(draft: &Draft, floor: FloorId) -> bool {
    let own = &draft.floors[floor];
    !own.is(mark::SHUT | mark::BARRED) && (is_unobstructed(own) || draft.is_safe(draft.centre(floor)))
}

/// Returns a bit for each of sides 0 and 1 across which a step from the floor is legal.
#[inline(always)]
fn open_sides(draft: &Draft, floor: FloorId) -> u8 {
    let own = &draft.floors[floor];
    let is_open = |side: usize| {
        draft.floors.all.get(own.next[side] as usize).is_some_and(|next| {
            next.is(mark::OPEN)
                && ((is_unobstructed(own) && is_unobstructed(next))
                    || centres_see(draft, floor, own.next[side]))
        })
    };
    if own.is(mark::OPEN) { u8::from(is_open(0)) | u8::from(is_open(1)) << 1 } else { 0 }
}

#[inline(never)]
fn centres_see(draft: &Draft, from: FloorId, to: FloorId) -> bool {
    draft.has_line_of_sight(draft.centre(from), draft.centre(to))
}

/// Whether all of the square from this centre to the one at the next column and row is legal.
#[inline(always)]
fn has_open_square(draft: &Draft, floor: FloorId) -> bool {
    let floors = &draft.floors;
    let [right, up, ..] = floors[floor].next;
    let is_closed_round = floors[floor].steps & 3 == 3
        && floors[right].can_step(1)
        && floors[up].can_step(0)
        && floors[right].next[1] == floors[up].next[0];
    is_closed_round && {
        let corners = [floor, right, up, floors[right].next[1]];
        corners.iter().all(|&corner| is_unobstructed(&floors[corner])) || is_empty_between(draft, corners)
    }
}

/// Whether no barrier or fork is in the square between four centres, of which the first has the least column and row.
#[inline(never)]
fn is_empty_between(draft: &Draft, corners: [FloorId; 4]) -> bool {
    let floors = &draft.floors;
    // The square's four edges are clear, so a barrier that is in it lies wholly in it.
    let low = floors[corners[0]].cell().centre();
    let is_empty_near = |corner: FloorId| {
        let ends = || draft.barriers.near(corner).map(|barrier| low.to(barrier.ends[0]));
        is_unobstructed(&floors[corner])
            || !ends().any(|end| (0.0..1.0).contains(&end.x) && (0.0..1.0).contains(&end.y))
    };
    // A diagonal passes the corner that the four floors share, where a fork would lead it on to a fifth.
    let middle = low.along(Vec2::new(0.5, 0.5), 1.0);
    let has_fork_at_middle = |corner: FloorId| {
        floors.forks_of(corner).iter().any(|fork| {
            let side = Side::of(floors[corner].cell(), fork.side);
            middle.nearest_on(side.point(fork.stretch.start), side.point(fork.stretch.end)).distance(middle)
                < 0.5
        })
    };
    // Every point of the square is within a cell of a legal centre, so a greater clearance leaves no room for a
    // barrier.
    !corners.into_iter().any(has_fork_at_middle)
        && (draft.clearance().safe > 1.0 || corners.into_iter().all(is_empty_near))
}
