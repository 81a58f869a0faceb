//! Shuts the ledges and other ground that is plainly too narrow for a wide character, before their edges are traced.

use crate::error::Error;
use crate::surface::build::context::BuildContext;
use crate::surface::build::outlines::Outlines;
use crate::surface::heightfield::{FloorId, Heightfield, NO_FLOOR, mark};

/// Nothing is shut for a radius of fewer cells than this. A disc of this radius covers the cell that its centre is
/// in, and reaches into the eight round that.
pub const LEAST_RADIUS: f64 = 1.5;
/// On the way from a point to its nearest edge, the last floor that may hold a disc is this many joins from it at most.
pub const MOST_JOINS: u8 = 4;

/// Shuts the narrow floors that are far from any wider ground, and returns the other narrow ones. Their edges matter
/// to the wider ground, so the caller shuts them only after tracing. It must do so, since the edges that matter to
/// them are not traced.
pub fn shut(
    floors: &mut Heightfield,
    outlines: &Outlines,
    radius: f64,
    context: &BuildContext,
) -> Result<Vec<FloorId>, Error> {
    let mut margins = Vec::new();
    if radius < LEAST_RADIUS {
        return Ok(margins);
    }
    let mut is_needed =
        context.for_each_floor(floors.all.len(), |floor| may_hold_a_disc(floors, outlines, floor))?;
    let mut doubtful: Vec<u32> = floors.ids().filter(|&floor| !is_needed[floor as usize]).collect();
    for _ in 0..MOST_JOINS {
        let is_beside = |floor: &mut u32| {
            floors[*floor].next.iter().any(|&next| is_needed.get(next as usize) == Some(&true))
        };
        let known = margins.len();
        margins.extend(doubtful.extract_if(.., is_beside));
        margins[known..].iter().for_each(|&floor| is_needed[floor as usize] = true);
    }
    doubtful.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
    Ok(margins)
}

/// Whether a floor might have a legal point for a radius of at least [`LEAST_RADIUS`]. A floor at a fork always
/// might.
#[inline(always)]
fn may_hold_a_disc(floors: &Heightfield, outlines: &Outlines, floor: FloorId) -> bool {
    let own = &floors[floor];
    let goes_on = |side: usize| {
        floors.all.get(own.next[side] as usize).is_some_and(|next| {
            ((next.next[(side + 1) % 4] != NO_FLOOR) & (next.next[(side + 3) % 4] != NO_FLOOR))
                | next.is(mark::FORKS)
        })
    };
    own.is(mark::FORKS)
        || ((0..4).all(goes_on) && outlines.blocks(floor).all(|(_, can_be_jumped)| can_be_jumped))
}
