//! What the queries mean, whatever the kind of scene.

mod blockers;
mod consistency;
mod contract;
mod drops;
mod floods;
mod recipes;
mod visited;
mod watersheds;
mod windows;
