//! What the queries mean, whatever the kind of scene.

mod contract;
mod visited;
mod windows;
