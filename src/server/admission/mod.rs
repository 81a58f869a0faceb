//! The checks and limits that decide whether a call is taken.
//!
//! Two checks read only the headers: `cors` checks the web page that a call comes from, and `access` checks
//! its token. Then the body is read within the bounds that `message_limits` sets. `byte_budget` bounds the
//! memory of all messages together, and `item_limit` bounds what one message can grow to when it is decoded.
//! `bodies` takes that memory back from a client that stalls.

pub mod access;
pub mod bodies;
pub mod byte_budget;
pub mod cors;
pub mod item_limit;
pub mod message_limits;
