//! Sets up the server's log, as text or as JSON.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::log_writer::LogWriter;
use crate::cli::print;

#[derive(clap::Args, Clone, Copy)]
pub struct Logging {
    /// What to log to standard error: off, error, warn, info, or debug for every call
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// With json, all output is one object a line, on standard error
    #[arg(long, value_name = "FORMAT", value_enum, default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    pub fn start(self) -> io::Result<LogWriter> {
        // The libraries' own debug lines would bury ours, and some of them show headers and so tokens.
        let filter = Targets::new()
            .with_target("footpath", self.log_level)
            .with_default(self.log_level.min(LevelFilter::WARN));
        let writer = LogWriter::start()?;
        let for_lines = writer.clone();
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(move || for_lines.clone())
            .with_target(false)
            .log_internal_errors(false);
        let registry = tracing_subscriber::registry().with(filter);
        match self.log_format {
            Format::Text => registry.with(lines.with_ansi(io::stderr().is_terminal())).init(),
            Format::Json => registry.with(lines.json().flatten_event(true).with_span_list(false)).init(),
        }
        if self.log_level != LevelFilter::OFF {
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
        Ok(writer)
    }

    pub fn is_json(self) -> bool {
        self.log_format == Format::Json && self.log_level != LevelFilter::OFF
    }

    /// Prints a line for the person who starts the server: to standard output as text, or to the log as JSON.
    pub fn announce(self, text: &str) -> io::Result<()> {
        match self.log_format {
            Format::Text => print(text)?,
            Format::Json => tracing::info!("{text}"),
        }
        Ok(())
    }
}
