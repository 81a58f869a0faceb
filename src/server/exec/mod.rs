//! The queues and threads that run calls.

pub mod fair_queue;
mod pool;
pub mod scheduler;
mod write_order;
