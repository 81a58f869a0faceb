//! The queues and threads that run calls.
//!
//! `scheduler` chooses where each call runs. A read that is too long for the async thread waits in a
//! `fair_queue`, which serves connections round robin. A write waits in `write_order` behind earlier writes
//! to its scene. Both then run on a `pool` of threads, which stops the work if the caller goes away.

pub mod fair_queue;
mod pool;
pub mod scheduler;
mod write_order;
