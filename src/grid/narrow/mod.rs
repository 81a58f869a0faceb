//! Lets routes through narrow places: doors and corridors that a character fits, but where it cannot step from
//! one legal cell centre to the next. Only a radius of over half a cell has any.
//!
//! The middle of a gap between two blocked cells is always a cell's centre, the middle of its edge or its
//! corner. These points form a lattice of half cells, and a [`spot`] is one of them. Eight-way steps on that
//! lattice are at most 22.5° off the best line through a gap, which costs under 8% of its width. So they pass
//! every gap that is a tenth wider than the character.
//!
//! 1. [`lattice`] reads from the cells which spots are nodes, and which *half steps* join them. It adds nodes
//!    only where the centres fall short, so the way round an ordinary corner is as it is without them.
//! 2. [`marks`] records which cells lie at a narrow place, so that searches can pass all others at full
//!    speed. The compile marks the grid's own, and the overlay those that flags and obstacles make.

pub mod lattice;
pub mod marks;
pub mod spot;
