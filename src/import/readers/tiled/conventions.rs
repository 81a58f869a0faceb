//! Collects the names in a map, and derives from them the selectors that say by convention what blocks the way.

use std::collections::{BTreeMap, BTreeSet};

use super::assets::Assets;
use super::items::{NestedLayer, is_false, is_true};
use crate::error::quoted;
use crate::import::common::level::ReadOptions;
use crate::import::common::parse_error::ParseError;
use crate::import::common::selectors::{
    is_named, layer_means_collision, means_collision, name_list, normalised, require,
};
use crate::proto::{SceneKind, Selector};

/// Layers, properties and classes each give at most this many selectors. Real maps have one or two.
const MOST_CONVENTIONS: usize = 32;

/// One way to read a map.
pub struct Interpretation {
    pub selectors: Vec<Selector>,
    /// The interpretation fits the map if one of its first `decisive` selectors chooses anything.
    pub decisive: usize,
    /// These selectors are left out, and the user is told so.
    pub passed_over: Vec<Selector>,
    /// Whether no layer or property marks collision, so that the selectors are only a guess.
    pub is_a_guess: bool,
}

#[derive(Default)]
pub struct Names<'a> {
    layers: Vec<&'a str>,
    /// This maps the name of each property to all the values that it has.
    properties: BTreeMap<&'a str, BTreeSet<&'a str>>,
    classes: BTreeSet<&'a str>,
    /// These are the classes, and also the types of properties. A project may give any of them default values.
    pub custom_types: BTreeSet<&'a str>,
    objects: BTreeSet<&'a str>,
    has_tile_shapes: bool,
}

impl<'a> Names<'a> {
    pub fn new(layers: &'a [NestedLayer<'a>], assets: &'a Assets) -> Self {
        let tiles = || assets.sets.iter().flat_map(|set| set.tiles.values());
        let objects = || {
            layers
                .iter()
                .flat_map(|nested| &nested.layer().objects)
                .chain(assets.templates.values().map(|template| &template.0))
        };
        let mut names = Self {
            layers: layers.iter().map(|nested| nested.layer().name.as_str()).collect(),
            ..Self::default()
        };
        let properties = (layers.iter().map(|nested| &nested.layer().properties))
            .chain(objects().map(|object| &object.properties));
        let properties = Vec::from_iter(properties.chain(tiles().map(|tile| &tile.properties)));
        for (name, value) in properties.iter().flat_map(|properties| properties.iter()) {
            names.properties.entry(name).or_default().insert(value);
        }
        let classes = objects()
            .flat_map(|object| [&object.kind, &object.class])
            .chain(tiles().flat_map(|tile| [&tile.kind, &tile.class]));
        names.classes = classes
            .chain(layers.iter().map(|nested| &nested.layer().class))
            .filter_map(Option::as_deref)
            .filter(|class| !class.is_empty())
            .collect();
        let used = names
            .classes
            .iter()
            .copied()
            .chain(properties.iter().flat_map(|properties| properties.classes()));
        names.custom_types = used.collect();
        for (name, value) in names.custom_types.iter().flat_map(|class| assets.defaults_of(class)) {
            names.properties.entry(name).or_default().insert(value);
        }
        names.objects =
            objects().filter_map(|object| object.name.as_deref()).filter(|name| !name.is_empty()).collect();
        names.has_tile_shapes =
            tiles().any(|tile| tile.objectgroup.as_ref().is_some_and(|group| !group.objects.is_empty()));
        names
    }

    pub fn check(&self, selector: &Selector, layers: &[NestedLayer]) -> Result<(), ParseError> {
        if !layers.iter().any(|nested| nested.is_called(&selector.layer)) {
            require(&selector.layer, "layer", &self.layers)?;
        }
        require(&selector.property, "property", self.properties.keys())?;
        require(&selector.of_class, "class", &self.classes)?;
        require(&selector.name, "object named", &self.objects)
    }

    fn layers_where(&self, is_meant: impl Fn(&str) -> bool, walkable: bool) -> Vec<Selector> {
        let names: BTreeSet<&&str> = self.layers.iter().filter(|name| is_meant(name)).collect();
        names
            .into_iter()
            .take(MOST_CONVENTIONS)
            .map(|&name| Selector { layer: name.to_owned(), walkable, ..Default::default() })
            .collect()
    }

    /// Returns the ways to read the map, of which the caller takes the first that fits.
    pub fn conventions(&self, options: ReadOptions) -> Result<[Interpretation; 2], ParseError> {
        // An empty value says nothing.
        let is_boolean = |values: &BTreeSet<&str>| {
            values.iter().all(|value| value.is_empty() || is_true(value) || is_false(value))
        };
        // A `block` with other values says what kind of block a tile is.
        let collision = self.properties.iter().filter(|(name, values)| {
            means_collision(name) && (normalised(name) != "block" || is_boolean(values))
        });
        if let Some((name, values)) = collision.clone().find(|(_, values)| !is_boolean(values)) {
            let equals = values
                .iter()
                .find(|value| !value.is_empty() && !is_false(value))
                .copied()
                .unwrap_or_default()
                .to_owned();
            let found = format!(
                "The property {} is not just true or false, but has the values {}",
                quoted(name),
                name_list(values)
            );
            return Err(options.cannot_tell(
                &found,
                &Selector { property: (*name).to_owned(), equals, ..Default::default() },
            ));
        }
        let property = |name: &str, equals: &str| Selector {
            property: name.to_owned(),
            equals: equals.to_owned(),
            ..Default::default()
        };
        let bodies = self.properties.iter().filter(|(name, values)| {
            normalised(name) == "bodytype" && values.iter().any(|value| is_named("static", value))
        });
        let classes =
            self.classes.iter().filter(|class| means_collision(class) || normalised(class) == "wall");
        let passable = self
            .properties
            .iter()
            .filter(|(name, _)| ["walkable", "iswalkable", "passable"].contains(&normalised(name).as_str()));
        let impassable = passable.flat_map(|(name, values)| {
            values.iter().filter(|value| is_false(value)).map(move |value| property(name, value))
        });
        let mut marks = self.layers_where(layer_means_collision, false);
        marks.extend(collision.map(|(name, _)| property(name, "")).chain(impassable).take(MOST_CONVENTIONS));
        let mut props = Vec::from_iter(
            classes
                .map(|&class| Selector { of_class: class.to_owned(), ..Default::default() })
                .take(MOST_CONVENTIONS),
        );
        props.extend(self.has_tile_shapes.then(|| Selector { tile_shapes: true, ..Default::default() }));
        props.extend(bodies.map(|(name, _)| property(name, "static")).take(MOST_CONVENTIONS));

        // Where a map marks its collision, a layer of walls is only their look, and a mesh is a copy of the same.
        let walls = self.layers_where(|name| normalised(name) == "wall", false);
        let meshes = self.layers_where(
            |name| ["navmesh", "walkable", "walkablearea", "walkboxe"].contains(&normalised(name).as_str()),
            true,
        );
        let (used, unused): (&[Selector], &[Selector]) =
            if options.scene.kind == SceneKind::WalkBoxes { (&meshes, &[]) } else { (&[], &meshes) };
        let marked = Interpretation {
            selectors: [&marks, &props, used].concat(),
            decisive: marks.len(),
            passed_over: [&walls, unused].concat(),
            is_a_guess: false,
        };
        let selectors = [props, walls, meshes].concat();
        Ok([
            marked,
            Interpretation {
                decisive: selectors.len(),
                selectors,
                passed_over: Vec::new(),
                is_a_guess: true,
            },
        ])
    }

    pub fn cannot_tell(&self, options: ReadOptions) -> ParseError {
        let (layers, properties, classes) =
            (name_list(&self.layers), name_list(self.properties.keys()), name_list(&self.classes));
        let example = Selector {
            layer: self.layers.last().copied().unwrap_or("Collision").to_owned(),
            ..Default::default()
        };
        options.cannot_tell(&format!("No usual mark of collision is on anything in it. Layers: {layers}. Properties: {properties}. Classes: {classes}"), &example)
    }
}
