//! Text as editors save it.

use std::borrow::Cow;
use std::path::Path;

use crate::error::Error;

/// A fault in a file, before it is known what the file is called.
#[derive(Debug)]
pub struct Misread {
    /// Counted from 1.
    pub line: Option<usize>,
    pub problem: String,
}

impl Misread {
    pub fn at(line: usize, problem: impl Into<String>) -> Self {
        Self { line: Some(line), problem: problem.into() }
    }

    pub fn whole(problem: impl Into<String>) -> Self {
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

/// UTF-8, or UTF-16 with a byte-order mark. The mark is dropped, and lines end in `\n` or `\r\n`.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Misread> {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => Cow::Owned(utf16(rest, u16::from_le_bytes)?),
        [0xFE, 0xFF, rest @ ..] => Cow::Owned(utf16(rest, u16::from_be_bytes)?),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Cow::Borrowed(str::from_utf8(rest).map_err(|error| {
            Misread::at(line_at(rest, error.valid_up_to()), "this is not UTF-8 text; save the file as UTF-8")
        })?),
    };
    Ok(if text.contains('\n') { text } else { Cow::Owned(text.replace('\r', "\n")) })
}

/// For a format whose meaning is all in ASCII, while its comments and names are in whatever an exporter likes.
pub fn decode_leniently(bytes: &[u8]) -> Result<Cow<'_, str>, Misread> {
    match decode(bytes) {
        Err(Misread { line: Some(_), .. }) => {
            Ok(Cow::Owned(decode(String::from_utf8_lossy(bytes).as_bytes())?.into_owned()))
        }
        decoded => decoded,
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Misread> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd_byte.is_empty()).ok_or_else(|| Misread::whole("its UTF-16 text is damaged"))
}

/// The line, counted from 1, that holds a byte.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
