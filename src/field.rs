//! Paths to the fields of a message, for errors that name them.

use std::fmt;

use crate::error::{Error, quoted};

/// The path to a field, as a list that is linked through the stack. Valid input allocates nothing for it.
#[derive(Clone, Copy)]
pub enum Field<'a> {
    Root,
    Member(&'a Field<'a>, &'a str),
    Item(&'a Field<'a>, usize),
}

/// One segment of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A field of a message or a key of a map.
    Member(String),
    Item(usize),
}

/// What is wrong with a field. Unlike an [`Error`], it keeps the steps that find the field in a file.
#[derive(Debug)]
pub struct Fault {
    pub path: Vec<Step>,
    pub problem: String,
    pub is_past_limit: bool,
}

impl<'a> Field<'a> {
    /// Returns the path to a field of the outermost message.
    pub const fn top(name: &'a str) -> Self {
        Self::Member(&Field::Root, name)
    }

    pub fn member(&'a self, name: &'a str) -> Self {
        Self::Member(self, name)
    }

    pub fn item(&'a self, index: usize) -> Self {
        Self::Item(self, index)
    }

    #[cold]
    pub fn invalid(&self, problem: impl Into<String>) -> Fault {
        Fault { path: self.steps(), problem: problem.into(), is_past_limit: false }
    }

    /// Returns the fault for an amount that is over a limit. `setting` names the member of `Limits` that
    /// allows more.
    #[cold]
    pub fn past_limit(&self, amount: impl fmt::Display, limit: impl fmt::Display, setting: &str) -> Fault {
        let problem = format!("{amount} is past the limit of {limit} ({setting})");
        Fault { path: self.steps(), problem, is_past_limit: true }
    }

    /// Checks a count of `things` against its limit.
    pub fn at_most(&self, count: usize, things: &str, limit: usize, setting: &str) -> Result<(), Fault> {
        if count <= limit {
            Ok(())
        } else {
            Err(self.past_limit(format!("{count} {things}"), limit, setting))
        }
    }

    fn steps(&self) -> Vec<Step> {
        let (parent, step) = match *self {
            Self::Root => return Vec::new(),
            Self::Member(parent, name) => (parent, Step::Member(name.to_owned())),
            Self::Item(parent, index) => (parent, Step::Item(index)),
        };
        let mut steps = parent.steps();
        steps.push(step);
        steps
    }
}

impl Fault {
    /// Appends advice on how to mend the problem.
    pub fn advise(mut self, advice: &str) -> Self {
        self.problem = format!("{}; {advice}", self.problem);
        self
    }

    /// Returns the problem, after the field's path if it has one.
    pub fn with_field(&self) -> String {
        match self.path[..] {
            [] => self.problem.clone(),
            _ => format!("{}: {}", self.field(), self.problem),
        }
    }

    /// Returns the path as text, such as `variants.default.blocked[2]`.
    pub fn field(&self) -> String {
        let is_plain = |name: &str| {
            (1..=60).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let text: String = (self.path.iter())
            .map(|step| match step {
                Step::Member(name) if is_plain(name) => format!(".{name}"),
                Step::Member(name) => format!("[{}]", quoted(name)),
                Step::Item(index) => format!("[{index}]"),
            })
            .collect();
        text.trim_start_matches('.').to_owned()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (field, problem) = (fault.field(), fault.problem);
        if fault.is_past_limit {
            Self::LimitExceeded { field, problem }
        } else {
            Self::InvalidField { field, problem }
        }
    }
}
