//! Tells what a `.json` or `.toml` file is, by the keys at its top.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::common::text::decode_lossy;
use super::document::Syntax;
use super::readers::LevelFormat;
use crate::limits::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonKind {
    Scene,
    Tiled,
    Ldtk,
    Other,
}

/// A file is of a kind if it has all the keys of one of that kind's lists.
const MARKER_KEYS: [(JsonKind, &[&[&str]]); 3] = [
    (JsonKind::Scene, &[&["variants"], &["variant"], &["cell_size"], &["cellSize"]]),
    (JsonKind::Tiled, &[&["layers", "tilewidth"], &["layers", "orientation"]]),
    (JsonKind::Ldtk, &[&["defs", "levels"], &["defs", "worlds"]]),
];

impl JsonKind {
    /// Tells what a JSON file holds. A broken file is judged by the words in it, so that it is reported and not
    /// passed over.
    pub fn of(bytes: &[u8]) -> Self {
        let text = decode_lossy(bytes);
        let mut keys = Keys(BTreeSet::new());
        let is_broken = serde_json::Deserializer::from_str(&text)
            .deserialize_any(&mut keys)
            .is_err_and(|error| !error.is_data());
        let has = |key: &&str| keys.0.contains(key) || (is_broken && text.contains(&format!("\"{key}\"")));
        let is_cut_short = is_broken && has(&"layers") && has(&"tilelayer");
        let found = MARKER_KEYS.into_iter().find(|(_, lists)| lists.iter().any(|list| list.iter().all(has)));
        found.map_or(if is_cut_short { Self::Tiled } else { Self::Other }, |(kind, _)| kind)
    }

    pub fn level_format(self) -> Option<LevelFormat> {
        match self {
            Self::Tiled => Some(LevelFormat::Tiled),
            Self::Ldtk => Some(LevelFormat::Ldtk),
            Self::Scene | Self::Other => None,
        }
    }
}

/// Tells whether a file is valid TOML that has some keys and is plainly no scene, as `Cargo.toml` is.
pub fn is_other_toml(bytes: &[u8], limits: &Limits) -> bool {
    let text = decode_lossy(bytes);
    let has_markers =
        ["variant", "cell_size", "cellSize", "walkable"].iter().any(|marker| text.contains(marker));
    !has_markers
        && text.contains('=')
        && Syntax::Toml.check_size(bytes, limits).is_ok()
        && Syntax::Toml.parse(&text).is_ok()
}

/// This visitor collects the marker keys at the top of a file.
struct Keys(BTreeSet<&'static str>);

impl<'de> Visitor<'de> for &mut Keys {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, IgnoredAny)) = map.next_entry::<String, _>()? {
            self.0.extend(
                MARKER_KEYS
                    .iter()
                    .flat_map(|marker| marker.1)
                    .copied()
                    .flatten()
                    .find(|marker| **marker == key),
            );
        }
        Ok(())
    }
}
