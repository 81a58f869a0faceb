//! Decodes the gids of a tile layer or a chunk.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::{GzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use super::model::{Data, Either, Layer};
use crate::error::quoted;

/// Returns exactly `count` gids, or an error. No more is decoded or decompressed than that many take, and the
/// caller has held `count` to a limit.
pub fn gids(data: &Data, layer: &Layer, count: usize) -> Result<Vec<u32>, String> {
    let gids = match (data, layer.encoding.to_ascii_lowercase().as_str()) {
        (Either::List(gids), _) => gids.iter().map(|gid| gid.0).collect(),
        (Either::Text(text), "csv") => csv(text, count)?,
        (Either::Text(text), "base64") => binary(text, &layer.compression, count)?,
        (Either::Keyed(_), _) | (_, "") => Vec::new(),
        (_, other) => {
            return Err(format!("its encoding is {}, and only csv and base64 are known", quoted(other)));
        }
    };
    match gids.len() {
        length if length == count => Ok(gids),
        length if length > count => Err(format!("it has more tiles than the {count} that its size allows")),
        length => Err(format!("it has {length} tiles, but its size needs {count}")),
    }
}

fn csv(text: &str, count: usize) -> Result<Vec<u32>, String> {
    let words = text
        .split(|letter: char| letter == ',' || letter.is_ascii_whitespace())
        .filter(|word| !word.is_empty());
    let gid = |(number, word): (usize, &str)| {
        word.parse().map_err(|_| format!("tile {number} is {}, which is no gid", quoted(word)))
    };
    words.take(count + 1).enumerate().map(gid).collect()
}

fn binary(text: &str, compression: &str, count: usize) -> Result<Vec<u32>, String> {
    let letters: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let packed = STANDARD.decode(letters).map_err(|error| format!("its base64 is damaged: {error}"))?;
    let damaged = |error: &dyn std::fmt::Display| format!("its {compression} data is damaged: {error}");
    let reader: Box<dyn Read> = match compression.to_ascii_lowercase().as_str() {
        "" => Box::new(&packed[..]),
        "zlib" => Box::new(ZlibDecoder::new(&packed[..])),
        "gzip" => Box::new(GzDecoder::new(&packed[..])),
        // Eight megabytes is the window of every level of compression up to 19.
        "zstd" => Box::new(
            StreamingDecoder::new_with_max_window_size(&packed[..], (8 * count as u64).max(8 << 20))
                .map_err(|error| damaged(&error))?,
        ),
        other => {
            return Err(format!(
                "its compression is {}, and only zlib, gzip and zstd are known",
                quoted(other)
            ));
        }
    };
    let mut bytes = Vec::new();
    reader.take(4 * (count as u64 + 1)).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
    match bytes.as_chunks() {
        (gids, []) => Ok(gids.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err(format!("its {} bytes are not a whole number of tiles", bytes.len())),
    }
}
