//! The command line. It uses only the library's public items.

mod ask;
mod limits;
mod report;
mod serve;
mod source;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  footpath serve scenes
  footpath route scenes/playground.toml 150,400 700,400
  footpath nearest --server 127.0.0.1:50051 playground -20,380
  footpath drop scenes/pool.toml 600,100 --variant poolside --json

Exit codes: 0 for an answer, even one that says there is no way; 1 for a failure; 2 for bad usage.";

/// A navigation service for games: routes, legal points and drop targets over gRPC.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Route(ask::Route),
    Nearest(ask::Nearest),
    Drop(ask::Drop),
}

pub fn run() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Serve(command) => command.run(),
        Command::Route(command) => command.run(),
        Command::Nearest(command) => command.run(),
        Command::Drop(command) => command.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // With standard error gone too, the exit code is all that is left to say it.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Prints a line. A reader that has stopped reading, such as `head`, is no failure.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
