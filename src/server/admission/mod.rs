//! The checks and limits that decide whether a call is taken.

pub mod access;
pub mod byte_budget;
pub mod cors;
pub mod item_limit;
pub mod message_limits;
