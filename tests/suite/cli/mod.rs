//! The built `footpath` command, run as a process.

mod command_line;
mod managing;
mod rendering;
