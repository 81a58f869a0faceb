//! Turns the agents' headings into moves that keep them apart and on legal ground.
//!
//! 1. `right_of_way` makes a stalled agent stand back for one that goes first.
//! 2. `avoidance` turns the others away from the collisions ahead of them.
//! 3. `pushing` moves them one at a time, by their right of way. `half_planes` chooses each move, and `walls` sweeps it.
//!    `bends` backs a queue round a corner, and `leading` gives a way out to one that is pushed into a notch.
//!
//! A jam clears in stages, by how long the front agent has been stalled. After half a second it insists, and those that it pushes
//! back yield. After two seconds, one that cannot back away is cornered and goes first instead, and may lead the way out. If
//! there is none such, the first gives up half a second later, and the next in rank tries.

pub mod avoidance;
mod bends;
mod half_planes;
mod leading;
pub mod pushing;
pub mod right_of_way;
mod walls;
