//! Checks bearer tokens, which decide who may read and who may write.

use std::fmt;

use http::HeaderMap;
use ring::digest::{Digest, SHA256, digest};
use subtle::{Choice, ConstantTimeEq};

use crate::error::Error;

/// A set of tokens. Only their digests are kept, so that a comparison takes the same time whatever a token's
/// length.
#[derive(Clone, Default)]
pub struct Tokens(Vec<Digest>);

impl Tokens {
    pub fn add(&mut self, token: &str) {
        self.0.push(digest(&SHA256, token.as_bytes()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn have(&self, given: Option<&Digest>) -> bool {
        let matches = |given: &Digest| {
            self.0.iter().fold(Choice::from(0), |found, token| found | token.as_ref().ct_eq(given.as_ref()))
        };
        given.is_some_and(|given| matches(given).into())
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} tokens", self.0.len())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub readers: Tokens,
    pub writers: Tokens,
    /// Whether every caller that may read may also write, as long as there are no write tokens.
    pub has_open_writes: bool,
}

impl Access {
    /// Checks the `authorization` header. `writes` says whether the call would change a scene.
    #[inline]
    pub fn check(&self, headers: &HeaderMap, writes: bool) -> Result<(), Error> {
        if !writes && self.readers.is_empty() { Ok(()) } else { self.check_token(headers, writes) }
    }

    fn check_token(&self, headers: &HeaderMap, writes: bool) -> Result<(), Error> {
        let given = bearer_token(headers).map(|token| digest(&SHA256, token));
        let is_writer = self.writers.have(given.as_ref());
        let is_reader = self.readers.have(given.as_ref());
        match (is_writer, self.writers.is_empty()) {
            (true, _) => Ok(()),
            _ if !is_reader && !self.readers.is_empty() => Err(Error::Unauthenticated),
            _ if !writes => Ok(()),
            (_, true) if self.has_open_writes => Ok(()),
            (_, true) => Err(Error::WritesDisabled),
            _ if is_reader => Err(Error::ReadOnlyToken),
            _ => Err(Error::Unauthenticated),
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) =
        headers.get(http::header::AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    Some(token.trim_ascii()).filter(|token| scheme.eq_ignore_ascii_case(b"Bearer ") && !token.is_empty())
}
