//! Shuts the ledges and other ground that is plainly too narrow for a wide character, before their edges are traced.

use super::floors::{Floors, NO_FLOOR, mark};

/// In cells. From this radius, a floor with any legal point adjoins others on all its sides.
const LEAST_RADIUS: f64 = 1.5;
/// The edge that is nearest to a legal point is on a floor no more than this many joins from one that does.
const MOST_JOINS: u8 = 3;

pub fn shut(floors: &mut Floors, radius: f64) {
    if radius < LEAST_RADIUS {
        return;
    }
    let mut is_needed: Vec<bool> =
        floors.all.iter().map(|floor| !floor.next.contains(&NO_FLOOR) || floor.is(mark::FORKS)).collect();
    let mut doubtful: Vec<u32> = floors.ids().filter(|&floor| !is_needed[floor as usize]).collect();
    for _ in 0..MOST_JOINS {
        let is_beside = |floor: &mut u32| {
            floors[*floor].next.iter().any(|&next| is_needed.get(next as usize) == Some(&true))
        };
        let beside: Vec<u32> = doubtful.extract_if(.., is_beside).collect();
        beside.into_iter().for_each(|floor| is_needed[floor as usize] = true);
    }
    doubtful.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
}
