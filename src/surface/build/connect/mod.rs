//! Works out which floors adjoin, and where a character can step between them.
//!
//! 1. `join` links each floor to its neighbours within a step, as Recast's `rcBuildCompactHeightfield` links spans.
//! 2. `narrows` shuts the floors that plainly cannot hold a wide character, so that their edges need no tracing.
//! 3. `cracks` widens the floors' hulls over gaps too narrow to fall into, much like a morphological closing.
//! 4. `steps` runs later, once the barriers are known, and marks the legal centres and the steps between them.

pub mod cracks;
pub mod join;
pub mod narrows;
pub mod steps;
