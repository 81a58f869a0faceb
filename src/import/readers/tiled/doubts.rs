//! Notices what looks like collision and goes unread, or is read and does not look like it, so that no map is silently misread.

use std::collections::BTreeMap;

use super::items::{MapItem, NestedLayer, is_false};
use crate::error::quoted;
use crate::import::common::level::Diagnostics;
use crate::import::common::selectors::{means_collision, name_list, normalised};
use crate::scene::MOST_WARNINGS;

/// A layer with one of these [`normalised`] words in its name has things that a character walks through.
const PICKUPS: [&str; 8] = ["coin", "pickup", "item", "collectible", "collectable", "gem", "powerup", "loot"];
/// A layer with one of these has things that block, in most games.
const SOLIDS: [&str; 5] = ["platform", "cliff", "fence", "building", "barrier"];
const SIDES: [&str; 6] = ["up", "down", "left", "right", "top", "bottom"];

/// What has been seen of one layer.
#[derive(Default)]
struct Seen<'a> {
    name: &'a str,
    blocks: bool,
}

#[derive(Default)]
pub struct Doubts<'a> {
    layers: Vec<Seen<'a>>,
    /// Each warning has the first layer that gave cause for it.
    warnings: BTreeMap<String, &'a str>,
    backdrops: Vec<&'a str>,
}

fn is_one_way(property: &str) -> bool {
    let letters: String =
        property.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    letters.starts_with("oneway")
        || SIDES.iter().any(|side| letters.strip_suffix(side).is_some_and(means_collision))
}

impl<'a> Doubts<'a> {
    pub fn begin_layer(&mut self, nested: &NestedLayer<'a>) {
        let layer = nested.layer();
        let has_things = layer.data.is_some() || layer.chunks.is_some() || !layer.objects.is_empty();
        self.layers.extend(has_things.then_some(Seen { name: &layer.name, blocks: false }));
        self.backdrops.extend((has_things && nested.has_parallax()).then_some(&*layer.name));
    }

    /// Notes a tile or an object of the current layer. `gid` is its tile's, if it has one. `is_wall` is `None` if no selector
    /// chose it.
    pub fn see(&mut self, item: &MapItem<'a>, gid: Option<u32>, is_wall: Option<bool>) {
        self.layers.last_mut().into_iter().for_each(|layer| layer.blocks |= is_wall == Some(true));
        if is_wall.is_some() || item.nested.has_parallax() || self.warnings.len() >= MOST_WARNINGS {
            return;
        }
        let is_unknown = |_: &u32| !item.tile_id.is_some_and(|tile| item.assets.has_tile(tile));
        let unknown = gid
            .filter(is_unknown)
            .map(|gid| format!("tile {gid} is in no tileset, so it is taken to be open"));
        let unread = item.properties().find_map(|(name, value)| {
            let advice = match value {
                "" if means_collision(name) => "has no value, so it blocks nothing; set it to true",
                _ if is_one_way(name) && !is_false(value) => {
                    "works one way, which is not read; select it to make a wall, or add a one-way link"
                }
                _ => return None,
            };
            Some(format!("the property {} {advice}", quoted(name)))
        });
        for warning in unknown.into_iter().chain(unread) {
            self.warnings.entry(warning).or_insert(&item.nested.layer().name);
        }
    }

    /// `is_a_guess` says that the walls were found without any layer or property that marks collision.
    pub fn add_to(self, diagnostics: &mut Diagnostics, is_a_guess: bool) {
        let named = |words: &[&str], blocks: bool| {
            let has_word = |name: &str| {
                name.split(|letter: char| !letter.is_alphabetic())
                    .any(|word| words.contains(&&*normalised(word)))
            };
            let layers = self
                .layers
                .iter()
                .filter(|layer| is_a_guess && layer.blocks == blocks && has_word(layer.name));
            Some(Vec::from_iter(layers.map(|layer| layer.name)))
                .filter(|names| !names.is_empty())
                .map(name_list)
        };
        let guesses = [
            named(&SOLIDS, false).map(|names| format!("nothing blocks in {names}")),
            named(&PICKUPS, true).map(|names| format!("things block in {names}")),
        ];
        let guesses = Vec::from_iter(guesses.into_iter().flatten());
        diagnostics.warnings.extend((!guesses.is_empty()).then(|| {
            format!(
                "no layer or property marks collision, and by a guess {}; say what blocks with `select`",
                guesses.join(", and ")
            )
        }));
        diagnostics.warnings.extend(
            self.warnings.iter().map(|(warning, layer)| format!("layer {}: {warning}", quoted(layer))),
        );
        diagnostics.notes.extend((!self.backdrops.is_empty()).then(|| {
            format!(
                "past the layers with parallax, unless a selector names them: {}",
                name_list(&self.backdrops)
            )
        }));
    }
}
