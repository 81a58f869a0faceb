//! Tells what a `.json` or `.toml` file is, by the keys at its top.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::document::Syntax;
use super::text::decode_leniently;
use crate::limits::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Json {
    Scene,
    Tiled,
    Ldtk,
    Other,
}

/// A file of each kind has all the keys of one of its lists.
const SIGNS: [(Json, &[&[&str]]); 3] = [
    (Json::Scene, &[&["variants"], &["variant"], &["cell_size"], &["cellSize"]]),
    (Json::Tiled, &[&["layers", "tilewidth"], &["layers", "orientation"]]),
    (Json::Ldtk, &[&["defs", "levels"], &["defs", "worlds"]]),
];

/// A broken file is judged by the words in it, so that it is reported and not passed over.
pub fn json(bytes: &[u8]) -> Json {
    let Ok(text) = decode_leniently(bytes) else { return Json::Other };
    let mut keys = Keys(BTreeSet::new());
    let is_broken = serde_json::Deserializer::from_str(&text)
        .deserialize_any(&mut keys)
        .is_err_and(|error| !error.is_data());
    let has = |key: &&str| keys.0.contains(key) || (is_broken && text.contains(&format!("\"{key}\"")));
    let is_cut_short = is_broken && has(&"layers") && has(&"tilelayer");
    let found = SIGNS.into_iter().find(|(_, lists)| lists.iter().any(|list| list.iter().all(has)));
    found.map_or(if is_cut_short { Json::Tiled } else { Json::Other }, |(kind, _)| kind)
}

/// Whether it is sound, has something in it, and is plainly no scene, as `Cargo.toml` is.
pub fn is_other_toml(bytes: &[u8], limits: &Limits) -> bool {
    let Ok(text) = decode_leniently(bytes) else { return false };
    let has_signs = ["variant", "cell_size", "cellSize", "walkable"].iter().any(|sign| text.contains(sign));
    !has_signs
        && text.contains('=')
        && Syntax::Toml.check_size(bytes, limits).is_ok()
        && toml::Deserializer::parse(&text).is_ok()
}

/// Those among the signs that a file has.
struct Keys(BTreeSet<&'static str>);

impl<'de> Visitor<'de> for &mut Keys {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, IgnoredAny)) = map.next_entry::<String, _>()? {
            self.0.extend(SIGNS.iter().flat_map(|sign| sign.1).copied().flatten().find(|sign| **sign == key));
        }
        Ok(())
    }
}
