//! The flags that become the server's settings.

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::builder::{BoolishValueParser, RangedU64ValueParser};

use crate::cli::secrets;
use crate::server::{Settings, Tls};

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
pub struct AccessFlags {
    /// A file of tokens that may read and write, one to a line; or put one in FOOTPATH_WRITE_TOKEN
    #[arg(long, value_name = "FILE")]
    write_token_file: Option<PathBuf>,

    /// A file of tokens that may only read; or put one in FOOTPATH_READ_TOKEN. Reads then need a token
    #[arg(long, value_name = "FILE")]
    read_token_file: Option<PathBuf>,

    /// Take writes without a write token, beyond loopback too
    #[arg(long, value_parser = BoolishValueParser::new())]
    allow_open_writes: bool,

    /// Let web pages of this origin call the server, as in https://game.example, or * for all; repeat it for more
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,

    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The PEM key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Require client certificates issued by one of these PEM certificates
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
pub struct LoadFlags {
    /// The cores to size the thread pools for
    #[arg(long, value_name = "N", value_parser = count(1, 1024), default_value_t = Settings::default().threads)]
    threads: usize,

    /// Long queries that may wait for a thread [default: 64 for each of --threads]
    #[arg(long, value_name = "N", value_parser = count(0, 1 << 24))]
    max_queue: Option<usize>,

    /// Writes that may be waiting or running
    #[arg(long, value_name = "N", value_parser = count(1, 1 << 24), default_value_t = Settings::default().max_writes)]
    max_writes: usize,

    /// Calls of any kind that may be unanswered
    #[arg(long, value_name = "N", value_parser = count(1, 1 << 24), default_value_t = Settings::default().max_calls)]
    max_calls: usize,

    /// Ask clients to connect anew after this long, so that they find new replicas [default: never]
    #[arg(long, value_name = "TIME")]
    max_connection_age: Option<humantime::Duration>,

    /// Drop a client that sends no more of a request, or reads no more of an answer, for this long
    #[arg(long, value_name = "TIME", default_value_t = Settings::default().stall_timeout.into())]
    stall_timeout: humantime::Duration,

    /// After a signal, keep answering for this long while health says NOT_SERVING
    #[arg(long, value_name = "TIME", default_value_t = Settings::default().shutdown_delay.into())]
    shutdown_delay: humantime::Duration,

    /// After that, give the calls in flight this long to finish
    #[arg(long, value_name = "TIME", default_value_t = Settings::default().shutdown_grace.into())]
    shutdown_grace: humantime::Duration,
}

fn count(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

pub fn settings(access: &AccessFlags, load: &LoadFlags) -> anyhow::Result<Settings> {
    let mut settings = Settings {
        origins: access.allow_origin.clone(),
        tls: access.tls()?,
        threads: load.threads,
        max_queue: load.max_queue,
        max_writes: load.max_writes,
        max_calls: load.max_calls,
        max_connection_age: load.max_connection_age.map(Into::into),
        stall_timeout: *load.stall_timeout,
        shutdown_delay: *load.shutdown_delay,
        shutdown_grace: *load.shutdown_grace,
        ..Settings::default()
    };
    if settings.max_connection_age.is_some_and(|age| age.is_zero()) {
        bail!("--max-connection-age must be more than 0; leave it out for no limit");
    }
    if settings.stall_timeout.is_zero() {
        bail!("--stall-timeout must be more than 0");
    }
    let writers = secrets::tokens("FOOTPATH_WRITE_TOKEN", access.write_token_file.as_deref())?;
    let readers = secrets::tokens("FOOTPATH_READ_TOKEN", access.read_token_file.as_deref())?;
    if access.allow_open_writes && !writers.is_empty() {
        bail!("--allow-open-writes and a write token contradict each other; set only one");
    }
    if readers.iter().any(|token| writers.contains(token)) {
        bail!("a read token is also a write token, so whoever has it could write");
    }
    writers.iter().for_each(|token| settings.access.writers.add(token));
    readers.iter().for_each(|token| settings.access.readers.add(token));
    settings.access.has_open_writes = access.allow_open_writes;
    Ok(settings)
}

impl AccessFlags {
    fn tls(&self) -> anyhow::Result<Option<Tls>> {
        let Some((certificate, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) else {
            return Ok(None);
        };
        let key = secrets::private_key(key)?;
        let chain = secrets::chain(certificate)?;
        let tls = Tls::new(chain, key, self.tls_client_ca.as_deref().map(secrets::chain).transpose()?);
        tls.map(Some).context("cannot serve TLS with --tls-cert, --tls-key and any --tls-client-ca")
    }
}
