//! Checks selectors and matches names, for the readers of level files.
//!
//! A selector chooses tiles, objects or pixels by its conditions, and makes them ground or walls. Where the user's
//! selectors do not say what blocks, a reader adds *conventions*: selectors that it derives from names in the file.

use super::files::folded;
use super::level::ReadOptions;
use super::parse_error::ParseError;
use crate::error::{choices, quoted};
use crate::field::{Fault, Field};
use crate::proto::Selector;
use crate::scene::values;

/// One source may have this many selectors. There is a limit because each tile or colour is tried against them all.
pub const MOST_SELECTORS: usize = 256;

/// Games give these names to a layer, a class or a property that marks collision. They are [`normalised`].
const COLLISION_NAMES: [&str; 16] = [
    "collision",
    "collide",
    "collider",
    "collidable",
    "gecollide",
    "solid",
    "issolid",
    "block",
    "blocked",
    "blocking",
    "isblocking",
    "isblocked",
    "obstacle",
    "impassable",
    "unwalkable",
    "nowalk",
];

/// Returns the name's letters in lower case, without a final "layer" or a plural's `s`.
pub fn normalised(name: &str) -> String {
    let letters: String =
        name.chars().filter(|letter| letter.is_alphabetic()).flat_map(char::to_lowercase).collect();
    let letters = letters.strip_suffix("layer").unwrap_or(&letters);
    letters.strip_suffix('s').unwrap_or(letters).to_owned()
}

pub fn means_collision(name: &str) -> bool {
    COLLISION_NAMES.contains(&normalised(name).as_str())
}

/// Tells whether a layer's name marks collision. The name may have other words too, as "Wall Collision" does.
pub fn layer_means_collision(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphabetic()).map(normalised);
    let has_word = words.clone().any(|word| ["collision", "collider"].contains(&word.as_str()));
    means_collision(name)
        || (has_word && !words.any(|word| ["no", "non", "not", "without"].contains(&word.as_str())))
}

/// Tells whether `name` is the `wanted` one, whatever its case. An empty `wanted` matches every name.
pub fn is_named(wanted: &str, name: &str) -> bool {
    wanted.is_empty()
        || wanted.eq_ignore_ascii_case(name)
        || (!(wanted.is_ascii() && name.is_ascii()) && folded(wanted) == folded(name))
}

impl Selector {
    pub(in crate::import) fn has_flag(&self) -> bool {
        !(self.when.is_empty() && self.unless.is_empty())
    }

    pub(in crate::import) fn makes_ground(&self) -> bool {
        self.walkable || self.baked || !self.terrain.is_empty()
    }

    /// Tells whether the selector only gives a whole layer its terrain, which is no reason to open the walls in it.
    pub(in crate::import) fn only_sets_layer_terrain(&self) -> bool {
        self.makes_ground() && !self.has_flag() && self.conditions().all(|(name, _)| name == "layer")
    }

    /// Returns the name that the chosen triangles get as a mesh: the first that the selector asks for, if that is a valid one.
    pub(in crate::import) fn part_name(&self) -> &str {
        let first = [&self.node, &self.mesh, &self.object, &self.group, &self.material]
            .into_iter()
            .find(|name| !name.is_empty());
        first.filter(|name| values::name(name, &Field::Root).is_ok()).map_or("", String::as_str)
    }

    /// Returns the name of each condition that is set, with its value as TOML.
    fn conditions(&self) -> impl Iterator<Item = (&'static str, String)> {
        let text = |text: &str| (!text.is_empty()).then(|| quoted(text));
        let list = |items: Vec<String>| {
            (!items.is_empty()).then(|| format!("[{}]", items[..items.len().min(16)].join(", ")))
        };
        let all = [
            ("layer", text(&self.layer)),
            ("property", text(&self.property)),
            ("equals", text(&self.equals)),
            ("of_class", text(&self.of_class)),
            ("name", text(&self.name)),
            ("node", text(&self.node)),
            ("mesh", text(&self.mesh)),
            ("object", text(&self.object)),
            ("group", text(&self.group)),
            ("material", text(&self.material)),
            ("tile_shapes", self.tile_shapes.then(|| "true".to_owned())),
            ("skip_tile_objects", self.skip_tile_objects.then(|| "true".to_owned())),
            ("values", list(self.values.iter().map(u32::to_string).collect())),
            ("colors", list(self.colors.iter().map(|colour| quoted(colour)).collect())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// Returns the selector as it would be written in a scene file, without its terrain and flags.
    pub(in crate::import) fn to_toml(&self) -> String {
        let fields = self.conditions().chain(self.walkable.then(|| ("walkable", "true".to_owned())));
        format!(
            "{{ {} }}",
            fields.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
        )
    }
}

/// Checks the selectors of one source. `allowed` names the conditions that the file's format has.
pub fn check(selectors: &[Selector], (allowed, is_3d): (&[&str], bool), field: &Field) -> Result<(), Fault> {
    if selectors.len() > MOST_SELECTORS {
        return Err(
            field.invalid(format!("can have at most {MOST_SELECTORS} selectors, not {}", selectors.len()))
        );
    }
    for (index, selector) in selectors.iter().enumerate() {
        let field = field.item(index);
        if let Some((name, _)) = selector.conditions().find(|(name, _)| !allowed.contains(name)) {
            return Err(field
                .member(name)
                .invalid(format!("means nothing in this kind of file; {}", choices(allowed))));
        }
        if selector.conditions().next().is_none() {
            return Err(field.invalid(format!("needs a condition; {}", choices(allowed))));
        }
        let fault = match (selector.skip, selector.wall) {
            _ if selector.baked && !is_3d => Some(("baked", "is only for glTF and OBJ files")),
            (true, _) if !is_3d => Some(("skip", "is only for glTF and OBJ files")),
            (true, _) if selector.wall || selector.makes_ground() || selector.has_flag() => {
                Some(("skip", "leaves the parts out, so it goes with nothing else"))
            }
            (_, true) if selector.makes_ground() => {
                Some(("wall", "goes with none of `terrain`, `walkable` and `baked`"))
            }
            _ => None,
        };
        if let Some((name, problem)) = fault {
            return Err(field.member(name).invalid(problem));
        }
        if selector.property.is_empty() && !selector.equals.is_empty() {
            return Err(field.member("equals").invalid("goes only with `property`"));
        }
        if selector.values.len().max(selector.colors.len()) > MOST_SELECTORS {
            return Err(field.invalid(format!("can list at most {MOST_SELECTORS} values or colors")));
        }
        for (name, text) in
            [("terrain", &selector.terrain), ("when", &selector.when), ("unless", &selector.unless)]
        {
            values::optional_name(text, &field.member(name))?;
        }
        if !selector.when.is_empty() && selector.when == selector.unless {
            return Err(field
                .member("unless")
                .invalid("is the same flag as `when`, so this could never exist"));
        }
    }
    Ok(())
}

/// Fails unless `wanted` is empty or among the `names` that the file has. `noun` says what they are names of.
pub fn require<T: AsRef<str>>(
    wanted: &str,
    noun: &str,
    names: impl IntoIterator<Item = T> + Clone,
) -> Result<(), ParseError> {
    if wanted.is_empty() || names.clone().into_iter().any(|name| is_named(wanted, name.as_ref())) {
        return Ok(());
    }
    Err(ParseError::new(format!("it has no {noun} {}; {}", quoted(wanted), choices(names))))
}

impl ReadOptions<'_> {
    /// Tells whether the selectors leave it open what blocks the way, so that conventions must decide.
    pub fn needs_conventions(&self) -> bool {
        !self
            .selectors
            .iter()
            .any(|selector| !selector.has_flag() && (selector.walkable || selector.terrain.is_empty()))
    }

    /// Returns the error for a file that no convention fits. `found` says what the file has, and `example` is a
    /// selector that might suit it.
    pub fn cannot_tell(&self, found: &str, example: &Selector) -> ParseError {
        ParseError::new(format!(
            "cannot tell what blocks the way. {found}. Say so in a scene file, such as:\n  [variants.default.source]\n  file = {:?}\n  select = [{}]",
            self.file,
            example.to_toml()
        ))
    }
}

/// Lists the first few names, for a message.
pub fn name_list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    choices(names).trim_start_matches("choose from ").replace("there are none", "none")
}
