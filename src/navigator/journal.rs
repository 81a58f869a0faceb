//! How a write is made to last, without the navigator knowing where.

use super::registry::Writer;
use crate::error::Error;
use crate::scene::Scene;

/// Both methods are called with the scene's lock held.
pub trait Journal: Send + Sync {
    /// Brings the scene up to date with what others have recorded.
    fn catch_up(&self, writer: &Writer) -> Result<(), Error>;

    /// Records the scene at a revision, or with `None` its deletion. Gives `false`, and records nothing, if
    /// another write was recorded since [`Self::catch_up`].
    fn record(&self, writer: &Writer, revision: u32, scene: Option<&Scene>) -> Result<bool, Error>;
}

/// For scenes that live in memory alone.
pub struct NoJournal;

impl Journal for NoJournal {
    fn catch_up(&self, _: &Writer) -> Result<(), Error> {
        Ok(())
    }

    fn record(&self, _: &Writer, _: u32, _: Option<&Scene>) -> Result<bool, Error> {
        Ok(true)
    }
}
