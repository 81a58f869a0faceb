//! The command line.
//!
//! [`run`] parses the arguments, and hands them to one command:
//!
//! - `serve` runs the server.
//! - `queries` (route, nearest and drop), `floods` (flood and pick) and `render` ask about one scene, which `scene_args`
//!   finds in a file or on a server.
//! - `check` compiles files in process, and `replay` answers a saved case.
//! - `manage` (push, list and delete) and `pull` work on a running server.
//!
//! The commands share `points`, `limits` and `secrets` for their arguments, `remote` for calls to a server,
//! `top_down` for reading a grid, and `report` for their text.
//!
//! clap turns a doc comment on an argument, or on a struct of arguments, into the text of `--help`.

mod check;
mod floods;
mod limits;
mod manage;
mod points;
mod pull;
mod queries;
mod remote;
mod render;
mod replay;
mod report;
mod scene_args;
mod secrets;
mod serve;
mod top_down;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  footpath serve scenes
  footpath route scenes/playground.toml 150,400 700,400
  footpath nearest --server 127.0.0.1:50051 playground -20,380
  footpath drop scenes/pool.toml 600,100 --variant poolside --json
  footpath flood scenes/playground.toml 150,400 --max-cost 30
  footpath pick scenes/playground.toml --count 5 --spacing 100
  footpath render scenes/island.toml --output island.png
  footpath check levels
  footpath push town.toml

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
    Serve(Box<serve::Serve>),
    Route(queries::Route),
    Nearest(queries::Nearest),
    Drop(queries::Drop),
    Flood(floods::Flood),
    Pick(floods::Pick),
    Render(render::Render),
    Check(check::Check),
    Replay(replay::Replay),
    Push(manage::Push),
    Pull(pull::Pull),
    List(manage::List),
    Delete(manage::Delete),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let matches = Arguments::command().mut_subcommand("serve", with_variables).get_matches();
    let result = match Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Serve(command) => command.run(),
        Command::Route(command) => command.run(),
        Command::Nearest(command) => command.run(),
        Command::Drop(command) => command.run(),
        Command::Flood(command) => command.run(),
        Command::Pick(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Push(command) => command.run(),
        Command::Pull(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Delete(command) => command.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // If standard error is closed too, only the exit code can report the failure.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Gives each flag its variable: `--max-cells` is also `FOOTPATH_MAX_CELLS`.
fn with_variables(command: clap::Command) -> clap::Command {
    command.mut_args(|argument| match argument.get_long().map(|flag| flag.to_uppercase().replace('-', "_")) {
        // The help hides each variable's value, because a store's URL may hold a password.
        Some(name) => argument.env(format!("FOOTPATH_{name}")).hide_env_values(true),
        None => argument,
    })
}

/// Prints a line. A reader that has stopped reading, such as `head`, is no failure.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
