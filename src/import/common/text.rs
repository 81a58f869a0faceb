//! Turns the bytes of a text file into a string.

use std::borrow::Cow;

use super::parse_error::ParseError;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The mark is dropped, and lines end in `\n` or `\r\n`.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => Cow::Owned(utf16(rest, u16::from_le_bytes)?),
        [0xFE, 0xFF, rest @ ..] => Cow::Owned(utf16(rest, u16::from_be_bytes)?),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Cow::Borrowed(str::from_utf8(rest).map_err(|error| {
            ParseError::at_line(
                line_at(rest, error.valid_up_to()),
                "this is not UTF-8 text; save the file as UTF-8",
            )
        })?),
    };
    Ok(if text.contains('\n') { text } else { Cow::Owned(text.replace('\r', "\n")) })
}

/// Decodes a format such as OBJ, whose meaning is all in ASCII while its comments and names may be in any code
/// page.
pub fn decode_leniently(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    match decode(bytes) {
        Err(ParseError { line: Some(_), .. }) => {
            Ok(Cow::Owned(decode(String::from_utf8_lossy(bytes).as_bytes())?.into_owned()))
        }
        decoded => decoded,
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, ParseError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd_byte.is_empty()).ok_or_else(|| ParseError::new("its UTF-16 text is damaged"))
}

/// Returns the line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
