//! The error of every reader.

use std::path::Path;

use crate::error::Error;

/// A fault in a file, before it is known what the file is called.
#[derive(Debug)]
pub struct ParseError {
    /// Counted from 1.
    pub line: Option<usize>,
    pub problem: String,
}

impl ParseError {
    pub fn at_line(line: usize, problem: impl Into<String>) -> Self {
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
