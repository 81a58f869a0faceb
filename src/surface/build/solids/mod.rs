//! Takes away the ground that is inside closed meshes.
//!
//! A *shell* is a closed part of a mesh. It is a *solid* if its faces point outward, and a *room* if they point inward.
//! The smallest shell round a point decides which the point is in, so a crate in a room is solid, and the room of a
//! hollow building is not.
//!
//! 1. `shells` finds the shells, from how the triangles share their edges.
//! 2. `winding` tells which shell a point is in, by the winding number along a vertical ray.
//! 3. `carve` removes the floors that are wholly in a solid, and blocks the inner side of those that its faces cross.
//! 4. `report` words the notes of what was removed, and the warnings of shells that are inside out.

pub mod carve;
pub mod report;
pub mod shells;
mod winding;
