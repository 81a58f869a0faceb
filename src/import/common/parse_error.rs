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
}

pub fn json_error(error: &serde_json::Error) -> ParseError {
    let text = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = text.trim_end_matches(&position);
    let problem = if error.is_data() {
        cause.to_owned()
    } else {
        format!("not valid JSON at column {}: {cause}", error.column())
    };
    ParseError::at_line(error.line().max(1), problem)
}
