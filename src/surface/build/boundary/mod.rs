//! Finds the barriers of a surface, and lists them on the floors that they are near.
//!
//! 1. `trace` collects each floor's contour: the edges of its hull and blocks, and the sides where its ground ends.
//!    `clutter` lets it take many small blocks as one hull, and `ledges` adds the places where the ground
//!    jumps by more than a step.
//! 2. `weld` merges the collinear pieces from neighbouring cells.
//! 3. `spread` floods outward from each barrier, breadth first, as far as the character's radius.
//!
//! These stand in for Recast's `rcBuildContours` and `rcErodeWalkableArea`. The contours come from the clipped
//! triangles and not from the cells, and they are loose segments, not loops.

pub mod clutter;
mod ledges;
pub mod spread;
pub mod trace;
pub mod weld;
