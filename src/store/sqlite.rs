//! A store in one SQLite file, which one server holds locked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, params};

use super::record::{Digest, Record, Stamp};
use super::{Lookup, Problem, Store, pending};

/// The word "foot" in ASCII, which marks the file's header as ours.
const APPLICATION_ID: i64 = 0x666F_6F74;

/// Step n takes a store from format n to n + 1. A step that has been released never changes.
const MIGRATIONS: [&str; 1] = ["CREATE TABLE scenes (
    name TEXT PRIMARY KEY NOT NULL,
    stamp INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    digest BLOB,
    overruled BLOB,
    is_in_a_file INTEGER NOT NULL,
    from_api INTEGER NOT NULL,
    scene BLOB
) STRICT"];

/// Opening waits this long for the file's lock, so that a server that was just killed has time to release it.
const LOCK_WAIT: Duration = Duration::from_secs(1);

pub struct Sqlite {
    path: PathBuf,
    state: Mutex<State>,
}

enum State {
    /// There is no file until the first write through the API. These records of scene files wait for it.
    NotCreated(BTreeMap<String, Record>),
    /// The connection is open. The pair is the [`identity`] that the file had then.
    Open(Connection, Option<(u64, u64)>),
    Closed,
}

impl Sqlite {
    pub fn open(path: PathBuf, create_now: bool) -> Result<Self, Problem> {
        // SQLite gives a meaning of its own to a name such as `:memory:`.
        let path = std::path::absolute(path).map_err(|error| format!("cannot be opened: {error}"))?;
        let state = if create_now || path.exists() {
            State::Open(connect(&path)?, identity(&path))
        } else {
            State::NotCreated(BTreeMap::new())
        };
        Ok(Self { path, state: Mutex::new(state) })
    }

    fn create(&self, waiting: &BTreeMap<String, Record>, first: &Record) -> Result<Connection, Problem> {
        let mut connection = connect(&self.path)?;
        if !stamps(&connection).map_err(describe)?.is_empty() {
            return Err("was made by another server after this one started; restart this one".to_owned());
        }
        let transaction = connection.transaction().map_err(describe)?;
        for record in waiting.values().chain([first]) {
            insert(&transaction, record).map_err(describe)?;
        }
        transaction.commit().map_err(describe)?;
        Ok(connection)
    }
}

/// Opens, locks and migrates the file. Nothing is written to it until it is known to be an intact store that
/// this version can read.
fn connect(path: &Path) -> Result<Connection, Problem> {
    // SQLite takes a file of one byte for an empty one.
    if path.metadata().is_ok_and(|file| file.len() == 1) {
        return Err("is damaged: file is not a database".to_owned());
    }
    let flags =
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(describe)?;
    connection.busy_timeout(LOCK_WAIT).map_err(describe)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(describe)?;
    let settings = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";
    connection.execute_batch(settings).map_err(describe)?;
    let transaction =
        connection.transaction_with_behavior(TransactionBehavior::Exclusive).map_err(describe)?;

    let number = |query: &str| transaction.query_row(query, [], |row| row.get::<_, i64>(0)).map_err(describe);
    let id = number("PRAGMA application_id")?;
    let version = number("PRAGMA user_version")?;
    let is_new = (id, version, number("SELECT count(*) FROM sqlite_schema")?) == (0, 0, 0);
    if id != APPLICATION_ID && !is_new {
        return Err("is a database of some other program".to_owned());
    }
    let steps = pending(&MIGRATIONS, version)?;
    let check: String =
        transaction.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0)).map_err(describe)?;
    if check != "ok" {
        return Err(format!("is damaged: {}", check.replace('\n', " ")));
    }
    if !steps.is_empty() {
        let (steps, version) = (steps.join(";"), MIGRATIONS.len());
        let script =
            format!("{steps}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}");
        transaction.execute_batch(&script).map_err(describe)?;
    }
    transaction.commit().map_err(describe)?;
    // With a rollback journal, unlike a write-ahead log, the one file holds every acknowledged write. The mode is kept in the
    // file, where another program may have changed it.
    match connection
        .query_row("PRAGMA journal_mode = DELETE", [], |row| row.get::<_, String>(0))
        .map_err(describe)?
    {
        mode if mode == "delete" => Ok(connection),
        mode => Err(format!("cannot leave the journal mode {mode}")),
    }
}

/// Returns the device and inode, which tell a file from another that takes its name. On other systems than
/// Unix, an open file cannot lose its name.
fn identity(path: &Path) -> Option<(u64, u64)> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|file| (file.dev(), file.ino()))
    }
    #[cfg(not(unix))]
    path.exists().then_some((0, 0))
}

fn describe(error: rusqlite::Error) -> Problem {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => "is in use by another server or program".to_owned(),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => format!("is damaged: {error}"),
        Some(ErrorCode::CannotOpen) => {
            format!("cannot be opened; its folder must exist and be writable: {error}")
        }
        _ => format!("failed: {error}"),
    }
}

fn stamps(connection: &Connection) -> rusqlite::Result<Vec<(String, Stamp)>> {
    connection.prepare("SELECT name, stamp FROM scenes")?.query_map([], |row| row.try_into())?.collect()
}

fn insert(connection: &Connection, Record { name, metadata, scene }: &Record) -> rusqlite::Result<()> {
    let digests = [&metadata.digest, &metadata.overruled].map(|digest| digest.as_ref().map(Digest::as_slice));
    connection.execute(
        "INSERT OR REPLACE INTO scenes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            name,
            metadata.stamp,
            metadata.revision,
            digests[0],
            digests[1],
            metadata.is_in_a_file,
            metadata.from_api,
            scene
        ],
    )?;
    Ok(())
}

const CLOSED: &str = "is closed, because the server is stopping";

/// Nobody else can write to the file, so what this server knows of a record is never out of date.
impl Store for Sqlite {
    fn stamps(&self) -> Result<Vec<(String, Stamp)>, Problem> {
        match &*self.state.lock() {
            State::NotCreated(_) => Ok(Vec::new()),
            State::Open(connection, _) => stamps(connection).map_err(describe),
            State::Closed => Err(CLOSED.to_owned()),
        }
    }

    fn read(&self, name: &str, known: Option<Stamp>) -> Result<Lookup, Problem> {
        if known.is_some() {
            return Ok(Lookup::Unchanged);
        }
        let State::Open(connection, _) = &*self.state.lock() else { return Ok(Lookup::Unchanged) };
        let query = "SELECT stamp, revision, digest, overruled, is_in_a_file, from_api, scene FROM scenes WHERE name = ?";
        match connection.query_row(query, [name], |row| row.try_into()).optional().map_err(describe)? {
            Some(columns) => Record::from_columns(name, columns).map(Lookup::Changed),
            None => Ok(Lookup::Missing),
        }
    }

    fn write(&self, record: Record, _: Option<Stamp>) -> Result<bool, Problem> {
        let mut state = self.state.lock();
        match &mut *state {
            State::NotCreated(waiting) if record.metadata.from_api => {
                *state = State::Open(self.create(waiting, &record)?, identity(&self.path))
            }
            State::NotCreated(waiting) => drop(waiting.insert(record.name.clone(), record)),
            State::Open(_, opened) if *opened != identity(&self.path) => {
                return Err("has been moved, replaced or deleted; restart the server".to_owned());
            }
            State::Open(connection, _) => insert(connection, &record).map_err(describe)?,
            State::Closed => return Err(CLOSED.to_owned()),
        }
        Ok(true)
    }

    fn close(&self) {
        *self.state.lock() = State::Closed;
    }
}
