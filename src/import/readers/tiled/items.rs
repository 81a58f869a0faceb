//! The tiles and objects of a map as selectors see them, with all that they inherit.

use super::assets::{Assets, TileId};
use super::model::{Layer, Object, Properties, Tile};
use crate::geom::Vec2;
use crate::import::common::selectors::{is_named, means_collision, normalised};
use crate::proto::Selector;

/// A layer together with the groups that hold it.
pub struct NestedLayer<'a> {
    /// The chain runs from the outermost group to the layer itself, so it is never empty.
    pub chain: Vec<&'a Layer>,
    /// This is the sum of the chain's offsets, in the pixels of the screen.
    pub offset: Vec2,
}

impl<'a> NestedLayer<'a> {
    /// Adds every layer and group to `found`, from the bottom one up.
    pub fn all(layers: &'a [Layer], outer: &Self, found: &mut Vec<Self>) {
        for layer in layers {
            let offset = outer.offset.along(Vec2::new(layer.offsetx, layer.offsety), 1.0);
            let nested = || Self { chain: [&outer.chain[..], &[layer]].concat(), offset };
            found.push(nested());
            Self::all(&layer.layers, &nested(), found);
        }
    }

    pub fn layer(&self) -> &'a Layer {
        debug_assert!(!self.chain.is_empty(), "the chain ends in the layer itself");
        self.chain[self.chain.len() - 1]
    }

    /// Whether it scrolls at another speed than the map, as a backdrop does, and so has no one place on the map.
    pub fn has_parallax(&self) -> bool {
        let speed = |get: fn(&Layer) -> Option<f64>| {
            self.chain.iter().filter_map(|layer| get(layer)).product::<f64>()
        };
        speed(|layer| layer.parallaxx) != 1.0 || speed(|layer| layer.parallaxy) != 1.0
    }

    /// Tells whether `wanted` is the layer's name, the name of one of its groups, or a path such as `group/layer`.
    pub fn is_called(&self, wanted: &str) -> bool {
        let is_path = |layers: &[&Layer]| {
            wanted.split('/').zip(layers).all(|(step, layer)| !step.is_empty() && is_named(step, &layer.name))
        };
        self.chain.iter().any(|layer| is_named(wanted, &layer.name))
            || self.chain.windows(wanted.split('/').count()).any(is_path)
    }
}

/// A tile of a layer, or an object.
pub struct MapItem<'a> {
    pub nested: &'a NestedLayer<'a>,
    /// These are the object and its template's object. Both are `None` for a tile of a layer.
    pub objects: [Option<&'a Object>; 2],
    pub tile_id: Option<TileId>,
    pub tile: Option<&'a Tile>,
    pub assets: &'a Assets,
}

impl<'a> MapItem<'a> {
    pub fn of_gid(nested: &'a NestedLayer<'a>, gid: u32, assets: &'a Assets) -> Self {
        let tile_id = assets.tile_of(gid);
        Self { nested, objects: [None; 2], tile_id, tile: tile_id.and_then(|id| assets.tile(id)), assets }
    }

    pub fn of_object(nested: &'a NestedLayer<'a>, object: &'a Object, assets: &'a Assets) -> Self {
        let template = object.template.as_ref().and_then(|reference| assets.templates.get(reference));
        let tile_id = object.gid.map_or(template.and_then(|template| template.1), |gid| assets.tile_of(gid));
        Self {
            nested,
            objects: [Some(object), template.map(|template| &template.0)],
            tile_id,
            tile: tile_id.and_then(|id| assets.tile(id)),
            assets,
        }
    }

    /// Returns a field of the object, or else that of its template.
    pub fn field<T>(&self, get: impl Fn(&'a Object) -> Option<T>) -> Option<T> {
        self.objects.into_iter().flatten().find_map(get)
    }

    pub fn name(&self) -> &'a str {
        self.field(|object| object.name.as_deref()).unwrap_or_default()
    }

    pub fn class(&self) -> &'a str {
        let set = |kind: &'a Option<String>, class: &'a Option<String>| {
            kind.iter().chain(class).find(|name| !name.is_empty())
        };
        let own = self.field(|object| set(&object.kind, &object.class));
        own.or_else(|| self.tile.and_then(|tile| set(&tile.kind, &tile.class))).map_or("", String::as_str)
    }

    /// Returns the properties of the object, its template, its tile, its layer and its groups, in that order. The default values of a
    /// class come after the values that could replace them.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut lists: Vec<&Properties> = Vec::new();
        let mut add = |own: &[&'a Properties], class: Option<&'a str>| {
            lists.extend(own);
            for class in own.iter().flat_map(|list| list.classes()).chain(class) {
                lists.extend(self.assets.classes.get(class));
            }
        };
        let mut own = Vec::from_iter(self.objects.iter().flatten().map(|object| &object.properties));
        own.extend(self.tile.map(|tile| &tile.properties));
        add(&own, Some(self.class()));
        for layer in self.nested.chain.iter().rev() {
            add(&[&layer.properties], layer.class.as_deref());
        }
        lists.into_iter().flat_map(Properties::iter)
    }

    pub fn shapes(&self) -> &'a [Object] {
        self.tile.and_then(|tile| tile.objectgroup.as_deref()).map_or(&[], |group| &group.objects)
    }

    pub fn is_chosen_by(&self, selector: &Selector) -> bool {
        let has_property = || {
            let value = self.properties().find(|(name, _)| is_named(&selector.property, name));
            value.is_some_and(|(_, value)| {
                if selector.equals.is_empty() {
                    is_true(value)
                } else {
                    is_named(&selector.equals, value.trim())
                }
            })
        };
        let is_said_not_to_collide = || {
            self.properties()
                .find(|(name, _)| means_collision(name))
                .is_some_and(|(_, value)| is_false(value))
        };
        self.nested.is_called(&selector.layer)
            && !(selector.layer.is_empty() && self.nested.has_parallax())
            && self
                .nested
                .chain
                .iter()
                .filter_map(|layer| layer.class.as_deref())
                .chain([self.class()])
                .any(|class| is_named(&selector.of_class, class))
            && is_named(&selector.name, self.name())
            && (selector.property.is_empty() || has_property())
            && !(selector.skip_tile_objects && self.field(|object| object.gid).is_some())
            && !(selector.tile_shapes && (self.shapes().is_empty() || is_said_not_to_collide()))
    }
}

/// Tells whether one of a tile's shapes is for something other than collision.
pub fn is_a_sensor(shape: &Object) -> bool {
    let is_called_so = shape
        .kind
        .iter()
        .chain(&shape.class)
        .any(|class| ["trigger", "sensor"].contains(&normalised(class).as_str()));
    is_called_so || shape.properties.iter().any(|(name, value)| means_collision(name) && is_false(value))
}

pub fn is_true(value: &str) -> bool {
    ["true", "1", "yes"].iter().any(|word| word.eq_ignore_ascii_case(value.trim()))
}

pub fn is_false(value: &str) -> bool {
    ["false", "0", "no"].iter().any(|word| word.eq_ignore_ascii_case(value.trim()))
}
