//! The interface by which a write is made durable, without the navigator knowing where.

use super::registry::SceneWriter;
use crate::error::Error;
use crate::proto::FileInfo;
use crate::scene::Scene;

/// A durable record of writes, which other replicas may share. The first two methods are called with the scene's lock
/// held.
pub trait Journal: Send + Sync {
    /// Brings the scene up to date with what others have recorded.
    fn catch_up(&self, writer: &SceneWriter) -> Result<(), Error>;

    /// Records the scene at a revision, or its deletion if `scene` is `None`. Returns `false`, and records
    /// nothing, if another write was recorded since [`Self::catch_up`].
    fn record(&self, writer: &SceneWriter, revision: u32, scene: Option<&Scene>) -> Result<bool, Error>;

    /// Describes the file that a scene is read from, if there is one. It needs no lock.
    fn file_of(&self, _name: &str) -> Option<FileInfo> {
        None
    }
}

/// The journal of scenes that live in memory alone. It records nothing.
pub struct NoJournal;

impl Journal for NoJournal {
    fn catch_up(&self, _: &SceneWriter) -> Result<(), Error> {
        Ok(())
    }

    fn record(&self, _: &SceneWriter, _: u32, _: Option<&Scene>) -> Result<bool, Error> {
        Ok(true)
    }
}
