//! Finds paths over the boxes.
//!
//! 1. [`reach`] works out which islands and links can be reached from the start.
//! 2. [`problem`] states the goal and the [`heuristic`] for either search, and [`arrivals`] says which links it should take.
//! 3. If all the ground costs the same, [`polyanya`] finds the shortest any-angle path (Cui, Harabor and
//!    Grastien, 2017).
//! 4. Otherwise this is the weighted region problem (Mitchell and Papadimitriou, 1991), which is solved
//!    approximately. [`weighted`] runs A* over Steiner points on the portals to choose a corridor.
//!    [`refract`] then finds where to cross each change of cost, and pulls the path tight in between with the
//!    [`funnel`] algorithm.
//!
//! Both searches return [`Leg`](super::path::Leg)s, which [`path`](super::path) turns into waypoints.

pub mod arrivals;
pub mod funnel;
pub mod heuristic;
pub mod polyanya;
pub mod problem;
pub mod reach;
pub mod refract;
pub mod weighted;
