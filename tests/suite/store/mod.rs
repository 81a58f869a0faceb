//! Keeping scenes in SQLite and PostgreSQL, and following their files.

#[cfg(unix)]
mod contract;
#[cfg(unix)]
mod databases;
mod loading;
mod reloading;
#[cfg(unix)]
mod replicas;
#[cfg(unix)]
mod sqlite;
