//! A store in one PostgreSQL database, which any number of replicas share.
//!
//! `url` parses the address, `tls` sets up its encryption, and `certificate` checks the database's. `connections` runs the
//! statements of this file on a pool of connections. Each write sends a `NOTIFY`, which the other replicas `LISTEN` for.

mod certificate;
mod connections;
mod tls;
mod url;

use std::time::Duration;

use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, IsolationLevel, Row, Transaction};

use super::record::{Columns, Digest, Record, Stamp};
use super::{Lookup, Problem, Store, pending};
use connections::Connections;
pub use url::{is_address, name_of};

/// Step n takes a store from format n to n + 1. A step that has been released never changes.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE footpath_format (version bigint NOT NULL);
    INSERT INTO footpath_format VALUES (0);
    CREATE TABLE footpath_scenes (
        name text PRIMARY KEY,
        stamp bigint NOT NULL,
        revision bigint NOT NULL,
        digest bytea,
        overruled bytea,
        is_in_a_file boolean NOT NULL,
        from_api boolean NOT NULL,
        scene bytea
    )"];

/// The key of the advisory lock that lets replicas start together. It is the word "footpath" in ASCII.
const MIGRATION_LOCK: i64 = 0x666F_6F74_7061_7468;

/// Writes are announced on this channel, each with its scene's name.
const CHANNEL: &str = "footpath_scenes";

/// A record with a larger scene is fetched by a second query, which is allowed more time.
const SMALL_SCENE_BYTES: usize = 1 << 20;

pub struct Postgres {
    connections: Connections,
}

impl Postgres {
    pub fn open(url: &str) -> Result<Self, Problem> {
        let connections = Connections::new(url::parse(url, |name| std::env::var(name).ok())?)?;
        connections.run(0, |mut client| async move { Ok((migrate(&mut client).await?, client)) })??;
        connections.listen(CHANNEL);
        Ok(Self { connections })
    }

    /// Runs one statement in a transaction of its own, which is not committed unless its answer comes in time.
    fn query(&self, bytes: usize, statement: String, values: Vec<Value>) -> Result<Vec<Row>, Problem> {
        self.connections.run(bytes, move |mut client| async move {
            let values: Vec<(&(dyn ToSql + Sync), Type)> =
                values.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect();
            let transaction = begin(&mut client).await?;
            let settings = connections::transaction_settings(bytes);
            let ((), rows) = tokio::try_join!(
                transaction.batch_execute(&settings),
                transaction.query_typed(&statement, &values)
            )?;
            transaction.commit().await?;
            Ok((rows, client))
        })
    }
}

type Value = (Box<dyn ToSql + Send + Sync>, Type);

fn value(value: impl ToSql + Send + Sync + 'static, kind: Type) -> Value {
    (Box::new(value), kind)
}

/// Each statement must see what others have committed while it waited, whatever the database's default level.
async fn begin(client: &mut Client) -> Result<Transaction<'_>, tokio_postgres::Error> {
    client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start().await
}

async fn migrate(client: &mut Client) -> Result<Result<(), Problem>, tokio_postgres::Error> {
    let transaction = begin(client).await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&MIGRATION_LOCK]).await?;
    let exists: bool =
        transaction.query_one("SELECT to_regclass('footpath_format') IS NOT NULL", &[]).await?.try_get(0)?;
    let mut version = 0;
    if exists {
        version = transaction
            .query_one("SELECT coalesce(max(version), -1) FROM footpath_format", &[])
            .await?
            .try_get(0)?;
    }
    match pending(&MIGRATIONS, version) {
        Err(problem) => return Ok(Err(problem)),
        Ok([]) => {}
        Ok(steps) => {
            let (steps, version) = (steps.join(";"), MIGRATIONS.len());
            transaction
                .batch_execute(&format!("{steps}; UPDATE footpath_format SET version = {version}"))
                .await?;
        }
    }
    transaction.commit().await.map(Ok)
}

fn columns(row: &Row) -> Result<Columns, tokio_postgres::Error> {
    Ok((
        row.try_get(0)?,
        row.try_get(1)?,
        row.try_get(2)?,
        row.try_get(3)?,
        row.try_get(4)?,
        row.try_get(5)?,
        row.try_get(6)?,
    ))
}

fn damaged(error: tokio_postgres::Error) -> Problem {
    format!("is damaged: {}", connections::cause(&error))
}

impl Store for Postgres {
    fn stamps(&self) -> Result<Vec<(String, Stamp)>, Problem> {
        let rows = self.query(0, "SELECT name, stamp FROM footpath_scenes".to_owned(), Vec::new())?;
        rows.iter()
            .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
            .collect::<Result<_, _>>()
            .map_err(damaged)
    }

    fn read(&self, name: &str, known: Option<Stamp>) -> Result<Lookup, Problem> {
        let mut most_bytes = SMALL_SCENE_BYTES;
        loop {
            let statement = "SELECT stamp, revision, digest, overruled, is_in_a_file, from_api,
                    CASE WHEN stamp IS DISTINCT FROM $2 AND octet_length(scene) <= $3 THEN scene END,
                    coalesce(octet_length(scene), 0), (SELECT max(version) FROM footpath_format)
                FROM (VALUES ($1)) AS wanted (name) LEFT JOIN footpath_scenes USING (name)";
            let values = vec![
                value(name.to_owned(), Type::TEXT),
                value(known, Type::INT8),
                value(most_bytes as i64, Type::INT8),
            ];
            let rows = self.query(most_bytes, statement.to_owned(), values)?;
            let Some(row) = rows.first() else { return Ok(Lookup::Missing) };
            // A newer replica may have migrated the store since this one started.
            pending(&MIGRATIONS, row.try_get(8).map_err(damaged)?)?;
            let bytes = row.try_get::<_, i32>(7).map_err(damaged)? as usize;
            match row.try_get::<_, Option<Stamp>>(0).map_err(damaged)? {
                None => return Ok(Lookup::Missing),
                stamp if stamp == known => return Ok(Lookup::Unchanged),
                _ if bytes > most_bytes => most_bytes = bytes,
                _ => return Record::from_columns(name, columns(row).map_err(damaged)?).map(Lookup::Changed),
            }
        }
    }

    fn write(&self, Record { name, metadata, scene }: Record, known: Option<Stamp>) -> Result<bool, Problem> {
        let change = match known {
            None => "INSERT INTO footpath_scenes VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
            Some(_) => "UPDATE footpath_scenes SET (stamp, revision, digest, overruled, is_in_a_file, from_api, scene)
                = ($2, $3, $4, $5, $6, $7, $8)
                WHERE name = $1 AND stamp = $9",
        };
        let statement = format!(
            "WITH written AS ({change} RETURNING name) SELECT pg_notify('{CHANNEL}', name) FROM written"
        );
        let bytes = scene.as_ref().map_or(0, Vec::len);
        let digest = |digest: Option<Digest>| value(digest.map(Vec::from), Type::BYTEA);
        let values = vec![
            value(name, Type::TEXT),
            value(metadata.stamp, Type::INT8),
            value(i64::from(metadata.revision), Type::INT8),
            digest(metadata.digest),
            digest(metadata.overruled),
            value(metadata.is_in_a_file, Type::BOOL),
            value(metadata.from_api, Type::BOOL),
            value(scene, Type::BYTEA),
            value(known, Type::INT8),
        ];
        Ok(!self.query(bytes, statement, values)?.is_empty())
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn next_notification(&self, longest: Duration) -> Option<String> {
        self.connections.next_notification(longest)
    }
}
