//! Keeps scenes in SQLite or PostgreSQL, and keeps them in step with scene files and with other replicas.
//!
//! A [`Store`] holds one `record` for each scene; `sqlite`, `postgres` and `memory` implement it.
//! [`StoreSync`] joins a store to a navigator. Changes reach it in three ways:
//!
//! - A write through the API is recorded by `sync` before the navigator serves it.
//! - `reload` polls the scene files, and `scene_files` applies each scene that `precedence` lets a file
//!   replace.
//! - `follower` picks up what other replicas write to a shared store.
//!
//! Replicas use optimistic concurrency control. A write is a compare-and-swap on the record's stamp, and the
//! loser reads the record again and retries.

mod follower;
mod memory;
mod postgres;
mod precedence;
mod record;
mod reload;
mod scene_files;
mod sqlite;
mod sync;

use std::path::PathBuf;
use std::time::Duration;

use crate::error::Error;
pub use follower::follow;
use record::{Record, Stamp};
pub use reload::{ReloadEvent, Reloader};
pub use scene_files::FileStatus;
pub use sync::StoreSync;

/// Without `--store`, this SQLite file in the working folder is used.
const DEFAULT_FILE: &str = "footpath.db";

/// What is wrong with a store, worded to follow its name: "is damaged: ...".
type Problem = String;

/// Holds one record for each scene that has ever been written. Every call blocks, for a bounded time.
trait Store: Send + Sync {
    /// Returns the name and stamp of every record.
    fn stamps(&self) -> Result<Vec<(String, Stamp)>, Problem>;

    /// Reads a record, unless it still has the stamp `known`.
    fn read(&self, name: &str, known: Option<Stamp>) -> Result<Lookup, Problem>;

    /// Writes a record durably if the stored one still has the stamp `known`, or if there is none and `known`
    /// is `None`. Returns whether it wrote.
    fn write(&self, record: Record, known: Option<Stamp>) -> Result<bool, Problem>;

    /// Returns whether other servers may write to the store too.
    fn is_shared(&self) -> bool {
        false
    }

    /// Waits up to `longest` to hear that another server has written, and returns the scene's name. `None`
    /// means that any scene may have changed.
    fn next_notification(&self, longest: Duration) -> Option<String> {
        std::thread::sleep(longest);
        None
    }

    /// Closes the store cleanly. Later calls fail.
    fn close(&self) {}
}

/// The result of [`Store::read`], compared with the stamp that the caller knows.
enum Lookup {
    Unchanged,
    Missing,
    Changed(Record),
}

/// Opens what `--store` names. Returns the store's name for messages, and the store.
fn open(setting: Option<&str>) -> Result<(String, Box<dyn Store>), Error> {
    let (name, store): (String, Result<Box<dyn Store>, Problem>) = match setting {
        Some("memory") => ("in memory".to_owned(), Ok(Box::new(memory::Memory))),
        Some(url) if postgres::is_address(url) => {
            (postgres::name_of(url), postgres::Postgres::open(url).map(|store| Box::new(store) as _))
        }
        Some(text) if text.is_empty() || is_like_a_url(text) => {
            ("setting".to_owned(), Err("must be a file's path, a postgres:// URL or `memory`".to_owned()))
        }
        file => {
            let path = PathBuf::from(file.unwrap_or(DEFAULT_FILE));
            let name = path.display().to_string();
            (name, sqlite::Sqlite::open(path, file.is_some()).map(|store| Box::new(store) as _))
        }
    };
    match store {
        Ok(store) => Ok((name, store)),
        Err(problem) => Err(Error::StoreUnavailable { store: name, problem }),
    }
}

/// Returns whether the text looks like a database URL, even a mistyped one. Such a text may hold a password,
/// so no message may repeat it.
pub fn is_like_a_url(text: &str) -> bool {
    postgres::is_address(text)
        || text.contains("://")
        || text.contains("password=")
        || (text.contains('@') && text.starts_with("postgres"))
}

/// Returns the steps of `migrations` that a store of format `version` still needs.
fn pending<'a>(migrations: &'a [&'a str], version: i64) -> Result<&'a [&'a str], Problem> {
    let known = migrations.len();
    let version = usize::try_from(version).map_err(|_| format!("is damaged: its format is {version}"))?;
    migrations.get(version..).ok_or_else(|| {
        format!("has format {version}, from a newer footpath; this one reads formats up to {known}")
    })
}
