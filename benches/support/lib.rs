//! What the benchmarks share: the maps and their queries, the peers, and a fair way to time things.

mod any_angle;
mod building;
mod chart;
#[cfg(feature = "detour")]
mod detour;
mod floor_graph;
mod game;
mod map;
mod plain_astar;
mod timing;
mod tracing;
mod zone;

pub use any_angle::{AnyAngle, island};
pub use building::{Built, build, on_one_core};
pub use chart::write_chart;
#[cfg(feature = "detour")]
pub use detour::{Agent, Detour, DetourCrowd};
pub use floor_graph::FloorGraph;
pub use game::{DOORS, FACTORS, GAME_MAPS, RADIUS, UNITS, door};
pub use map::{Cell, Map, centre, chosen_maps, named_maps_or, navigator, test_data};
pub use plain_astar::{STRAIGHT, plain_astar};
pub use timing::{Contender, Timing, geometric_mean, judge, percentile, race};
pub use tracing::traced;
pub use zone::{OFF_ROAD_COST, ZONE_DOORS, Zone, zone_door};
