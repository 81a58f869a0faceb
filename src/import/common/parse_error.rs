//! The error that every reader of a file returns.

use std::path::Path;

use crate::error::Error;

/// This says what is wrong in a file. The caller that knows the file's name adds it with [`Self::in_file`].
#[derive(Debug)]
pub struct ParseError {
    /// Lines are counted from 1. It is `None` if the problem is not on one line.
    pub line: Option<usize>,
    pub problem: String,
}

impl ParseError {
    pub fn at_line(line: usize, problem: impl Into<String>) -> Self {
        debug_assert!(line >= 1, "lines are counted from 1");
        Self { line: Some(line), problem: problem.into() }
    }

    pub fn new(problem: impl Into<String>) -> Self {
        Self { line: None, problem: problem.into() }
    }

    pub fn in_file(self, path: impl AsRef<Path>) -> Error {
        Error::InvalidFile {
            file: path.as_ref().display().to_string(),
            line: self.line,
            problem: self.problem,
        }
    }

    pub fn json(error: &serde_json::Error) -> Self {
        let problem = if error.is_data() { error.to_string() } else { format!("not valid JSON: {error}") };
        Self::at_line(error.line().max(1), problem)
    }
}
