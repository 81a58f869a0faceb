//! The crate's one error type. A goal that cannot be reached is an outcome of a route, and never an error.

use crate::proto::Failure;
use crate::watchdog::Interrupted;

/// Why a call failed. Its text is for people and may change; [`Error::reason`] does not.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field is missing, not finite, out of range, or at odds with another.
    #[error("{field}: {problem}")]
    #[non_exhaustive]
    InvalidField {
        /// The field's path in the request, such as `scene.variants.default.blocked[2].rect.width`.
        field: String,
        /// What is wrong, and what would be right.
        problem: String,
    },
    /// A field goes past one of the [`Limits`](crate::Limits).
    #[error("{field}: {problem}")]
    #[non_exhaustive]
    LimitExceeded {
        /// The field's path in the request.
        field: String,
        /// The amount and the limit.
        problem: String,
    },
    /// A file cannot be read, or does not hold a valid scene.
    #[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
    #[non_exhaustive]
    InvalidFile {
        /// The file's path.
        file: String,
        /// The line of the fault, counted from 1, if it is on one line.
        line: Option<usize>,
        /// What is wrong.
        problem: String,
    },
    /// There is no such scene.
    #[error("scene: there is no scene {}; {choices}", quoted(name))]
    #[non_exhaustive]
    SceneNotFound {
        /// The name asked for.
        name: String,
        /// A phrase that lists the valid names.
        choices: String,
    },
    /// The scene has no such variant.
    #[error("variant: the scene has no variant {}; {choices}", quoted(name))]
    #[non_exhaustive]
    VariantNotFound {
        /// The name asked for.
        name: String,
        /// A phrase that lists the valid names.
        choices: String,
    },
    /// The scene has no such profile.
    #[error("profile: the scene has no profile {}; {choices}", quoted(name))]
    #[non_exhaustive]
    ProfileNotFound {
        /// The name asked for.
        name: String,
        /// A phrase that lists the valid names.
        choices: String,
    },
    /// No variant of the scene names such a flag.
    #[error("world.flags: the scene has no flag {}; {choices}, or set ignore_unknown_flags", quoted(name))]
    #[non_exhaustive]
    FlagNotFound {
        /// The name asked for.
        name: String,
        /// A phrase that lists the valid names.
        choices: String,
    },
    /// There is nowhere legal to stand.
    #[error("variant: it has no legal ground at all for this profile, with these flags and obstacles")]
    NoGround,
    /// The scene is not at `expected_revision`.
    #[error("expected_revision: the scene is at revision {actual}, not {expected}; read it again and retry")]
    #[non_exhaustive]
    StaleRevision {
        /// What the request said.
        expected: u32,
        /// The scene's revision, or 0 if it does not exist.
        actual: u32,
    },
    /// The scene has not reached `world.min_revision` here.
    #[error("world.min_revision: the scene {} is at revision {actual} here, not yet {wanted}", quoted(scene))]
    #[non_exhaustive]
    RevisionNotReached {
        /// The scene's name.
        scene: String,
        /// What the request said.
        wanted: u32,
        /// The scene's revision, or 0 if it has never existed.
        actual: u32,
    },
    /// The server cannot use its store.
    #[error("the store {store} {problem}")]
    #[non_exhaustive]
    StoreUnavailable {
        /// The store's path, or its address without the password.
        store: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The call has no token that the server knows.
    #[error("this call needs a valid token, sent as `authorization: Bearer TOKEN`")]
    Unauthenticated,
    /// The call's token does not allow writes.
    #[error("this token may read but not write")]
    ReadOnlyToken,
    /// The server takes writes from nobody.
    #[error(
        "this server refuses writes; start it with FOOTPATH_WRITE_TOKEN or --write-token-file, or with --allow-open-writes"
    )]
    WritesDisabled,
    /// The call comes from a web page, or under a host name, that the server does not trust.
    #[error("this server takes no calls {whence}; start it with --allow-origin {origin}, if that is yours")]
    #[non_exhaustive]
    OriginNotAllowed {
        /// A phrase that names the page that the call came from, or the host name that it used.
        whence: String,
        /// The origin that would have to be allowed.
        origin: String,
    },
    /// The server is shutting down.
    #[error("the server is stopping; call again")]
    Stopping,
    /// An [`Actor`](crate::Actor) cannot do that now.
    #[error("the actor cannot do that while it is {doing}")]
    #[non_exhaustive]
    ActorBusy {
        /// The actor's state, in a word such as `talking`.
        doing: &'static str,
    },
    /// The server's queue is full.
    #[error("the server has too much work queued; retry after a pause")]
    Overloaded,
    /// The call's deadline passed.
    #[error("the deadline passed before the call was done")]
    DeadlineExceeded,
    /// The caller gave up.
    #[error("the call was cancelled")]
    Cancelled,
    /// footpath itself has a bug.
    #[error("internal error, please report it: {problem}")]
    #[non_exhaustive]
    Internal {
        /// What happened.
        problem: String,
    },
}

impl Error {
    /// Returns a stable name for the cause, which the server also sends in `google.rpc.ErrorInfo`.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::InvalidField { .. } => "INVALID_FIELD",
            Self::LimitExceeded { .. } => "LIMIT_EXCEEDED",
            Self::InvalidFile { .. } => "INVALID_FILE",
            Self::SceneNotFound { .. } => "SCENE_NOT_FOUND",
            Self::VariantNotFound { .. } => "VARIANT_NOT_FOUND",
            Self::ProfileNotFound { .. } => "PROFILE_NOT_FOUND",
            Self::FlagNotFound { .. } => "FLAG_NOT_FOUND",
            Self::NoGround => "NO_GROUND",
            Self::StaleRevision { .. } => "STALE_REVISION",
            Self::RevisionNotReached { .. } => "REVISION_NOT_REACHED",
            Self::StoreUnavailable { .. } => "STORE_UNAVAILABLE",
            Self::Unauthenticated => "UNAUTHENTICATED",
            Self::ReadOnlyToken => "READ_ONLY_TOKEN",
            Self::WritesDisabled => "WRITES_DISABLED",
            Self::OriginNotAllowed { .. } => "ORIGIN_NOT_ALLOWED",
            Self::Stopping => "STOPPING",
            Self::ActorBusy { .. } => "ACTOR_BUSY",
            Self::Overloaded => "OVERLOADED",
            Self::DeadlineExceeded => "DEADLINE_EXCEEDED",
            Self::Cancelled => "CANCELLED",
            Self::Internal { .. } => "INTERNAL",
        }
    }

    /// Returns the gRPC status code. It does not use tonic, because a batch's failures carry the code in
    /// process too.
    pub(crate) fn code(&self) -> i32 {
        const CANCELLED: i32 = 1;
        const INVALID_ARGUMENT: i32 = 3;
        const DEADLINE_EXCEEDED: i32 = 4;
        const NOT_FOUND: i32 = 5;
        const PERMISSION_DENIED: i32 = 7;
        const RESOURCE_EXHAUSTED: i32 = 8;
        const FAILED_PRECONDITION: i32 = 9;
        const ABORTED: i32 = 10;
        const INTERNAL: i32 = 13;
        const UNAVAILABLE: i32 = 14;
        const UNAUTHENTICATED: i32 = 16;
        match self {
            Self::InvalidField { .. } | Self::LimitExceeded { .. } | Self::InvalidFile { .. } => {
                INVALID_ARGUMENT
            }
            Self::SceneNotFound { .. }
            | Self::VariantNotFound { .. }
            | Self::ProfileNotFound { .. }
            | Self::FlagNotFound { .. } => NOT_FOUND,
            Self::NoGround | Self::ActorBusy { .. } => FAILED_PRECONDITION,
            Self::StaleRevision { .. } => ABORTED,
            Self::RevisionNotReached { .. } | Self::StoreUnavailable { .. } | Self::Stopping => UNAVAILABLE,
            Self::Unauthenticated => UNAUTHENTICATED,
            Self::ReadOnlyToken | Self::WritesDisabled | Self::OriginNotAllowed { .. } => PERMISSION_DENIED,
            Self::Overloaded => RESOURCE_EXHAUSTED,
            Self::DeadlineExceeded => DEADLINE_EXCEEDED,
            Self::Cancelled => CANCELLED,
            Self::Internal { .. } => INTERNAL,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code(), reason: error.reason().to_owned(), message: error.to_string() }
    }
}

impl From<Interrupted> for Error {
    fn from(interrupted: Interrupted) -> Self {
        match interrupted {
            Interrupted::OutOfTime => Self::DeadlineExceeded,
            Interrupted::Cancelled => Self::Cancelled,
        }
    }
}

/// Quotes a caller's text, cut to 60 characters. A message travels in a header, which clients limit to a few
/// kilobytes.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Returns the end of a message that lists the valid names, cut to about 400 bytes.
pub(crate) fn choices<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let mut list = String::new();
    while list.len() < 400
        && let Some(name) = names.next()
    {
        list += if list.is_empty() { "choose from " } else { ", " };
        list += &quoted(name.as_ref());
    }
    match names.count() {
        _ if list.is_empty() => "there are none".to_owned(),
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
