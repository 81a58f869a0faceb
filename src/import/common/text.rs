//! Turns the bytes of a text file into a string.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::parse_error::ParseError;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The mark is dropped, and lines end in `\n` or `\r\n`.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let text = with_line_feeds(text);
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let problem = format!("this is not {} text; save the file as UTF-8", encoding.name());
        return Err(ParseError::at_line(line_at(text.as_bytes(), offset), problem));
    }
    Ok(text)
}

/// Decodes as [`decode`] does, but puts U+FFFD in place of malformed bytes. It suits a format such as OBJ, whose
/// meaning is all in ASCII while its comments and names may be in any code page.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    with_line_feeds(UTF_8.decode(bytes).0)
}

/// Gives line feeds to a text whose lines all end in a bare `\r`, which `str::lines` and TOML do not take.
fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\n') { text } else { Cow::Owned(text.replace('\r', "\n")) }
}

/// Returns the line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
