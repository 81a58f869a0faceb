//! `Steer`. Every tick of every test is checked for speed and legality by `game`.

mod crossings;
mod game;
mod jams;
mod manners;
mod memos;
mod random;
mod requests;
mod routes;
pub mod scenes;
mod streams;
mod tally;
