//! Keeping scenes in SQLite and PostgreSQL, and following their files.

#[cfg(unix)]
mod contract;
mod reloading;
#[cfg(unix)]
mod replicas;
#[cfg(unix)]
mod sqlite;
