//! The store for `--store memory`, which accepts every write and keeps nothing.

use super::record::{Record, Stamp};
use super::{Lookup, Problem, Store};

pub struct Memory;

impl Store for Memory {
    fn stamps(&self) -> Result<Vec<(String, Stamp)>, Problem> {
        Ok(Vec::new())
    }

    fn read(&self, _: &str, _: Option<Stamp>) -> Result<Lookup, Problem> {
        Ok(Lookup::Unchanged)
    }

    fn write(&self, _: Record, _: Option<Stamp>) -> Result<bool, Problem> {
        Ok(true)
    }
}
