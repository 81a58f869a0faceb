//! The `footpath` command.

fn main() -> std::process::ExitCode {
    footpath::__run_command_line()
}
