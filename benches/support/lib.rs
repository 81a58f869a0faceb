//! What the benchmarks share: the maps and their queries, the peers, and a fair way to time things.

mod map;
mod plain_astar;
mod timing;

pub use map::{Cell, Map, centre, chosen_maps, navigator};
pub use plain_astar::{STRAIGHT, plain_astar};
pub use timing::{Timing, judge, time};
