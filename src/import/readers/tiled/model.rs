//! The structs of a Tiled map, tileset and template. They have the field names of Tiled's JSON, and TMX is read
//! into them too.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::import::document::editor_json::{optional_whole, whole};
use crate::proto::numbers::Number;

#[derive(Default, Deserialize)]
pub struct Map {
    pub orientation: Option<String>,
    #[serde(default, deserialize_with = "whole")]
    pub width: u32,
    #[serde(default, deserialize_with = "whole")]
    pub height: u32,
    #[serde(deserialize_with = "whole")]
    pub tilewidth: u32,
    #[serde(deserialize_with = "whole")]
    pub tileheight: u32,
    pub layers: Vec<Layer>,
    #[serde(default)]
    pub tilesets: Vec<Tileset>,
}

/// A layer holds tiles, objects or other layers.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Layer {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub class: Option<String>,
    pub offsetx: f64,
    pub offsety: f64,
    /// The layer scrolls this many times as fast as the map.
    pub parallaxx: Option<f64>,
    pub parallaxy: Option<f64>,
    pub properties: Properties,
    #[serde(deserialize_with = "whole")]
    pub width: u32,
    #[serde(deserialize_with = "whole")]
    pub height: u32,
    pub data: Option<Data>,
    pub chunks: Option<Vec<Chunk>>,
    pub encoding: String,
    pub compression: String,
    pub objects: Vec<Object>,
    pub layers: Vec<Layer>,
}

#[derive(Deserialize)]
pub struct Chunk {
    #[serde(deserialize_with = "whole")]
    pub x: i32,
    #[serde(deserialize_with = "whole")]
    pub y: i32,
    #[serde(deserialize_with = "whole")]
    pub width: u32,
    #[serde(deserialize_with = "whole")]
    pub height: u32,
    pub data: Data,
}

/// Tile data is a list of gids, or text in the layer's encoding.
pub type Data = Either<Number<u32>, Text>;

/// An object of a layer, a template or a tile. A field that is `None` comes from its template, if it has one.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Object {
    #[serde(deserialize_with = "whole")]
    pub id: u32,
    pub template: Option<String>,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Version 1.9 has this in place of `type`.
    pub class: Option<String>,
    pub x: f64,
    pub y: f64,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub rotation: Option<f64>,
    #[serde(default, deserialize_with = "optional_whole")]
    pub gid: Option<u32>,
    pub ellipse: bool,
    pub capsule: bool,
    pub point: bool,
    pub text: Option<IgnoredAny>,
    pub polygon: Option<Vec<Offset>>,
    pub polyline: Option<Vec<Offset>>,
    pub properties: Properties,
}

impl Object {
    /// Whether it says for itself that it is something other than a rectangle.
    pub fn has_shape(&self) -> bool {
        self.ellipse
            || self.capsule
            || self.point
            || self.text.is_some()
            || self.polygon.is_some()
            || self.polyline.is_some()
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Offset {
    pub x: f64,
    pub y: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tileset {
    #[serde(deserialize_with = "whole")]
    pub firstgid: u32,
    pub source: Option<String>,
    pub tilewidth: f64,
    pub tileheight: f64,
    #[serde(default, deserialize_with = "optional_whole")]
    pub tilecount: Option<u32>,
    pub fillmode: String,
    pub tileoffset: Offset,
    pub objectalignment: String,
    pub tilerendersize: String,
    pub grid: Option<Grid>,
    /// Before version 1.2, these are keyed by id, and so are their properties.
    pub tiles: Either<Tile, Tile>,
    pub tileproperties: BTreeMap<String, Properties>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Grid {
    pub orientation: String,
    pub width: f64,
    pub height: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tile {
    #[serde(deserialize_with = "whole")]
    pub id: u32,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub class: Option<String>,
    /// This width and height are those of the part of its own image that the tile shows, in pixels.
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub imagewidth: Option<f64>,
    pub imageheight: Option<f64>,
    pub properties: Properties,
    pub objectgroup: Option<Box<Layer>>,
}

#[derive(Deserialize)]
pub struct Template {
    pub object: Object,
    pub tileset: Option<Tileset>,
}

/// A project has the custom classes that its maps use.
#[derive(Deserialize)]
pub struct Project {
    #[serde(default, rename = "propertyTypes")]
    pub classes: Vec<Class>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Class {
    pub name: String,
    /// Each member has its default value. A map stores only the values that differ.
    pub members: Properties,
}

/// Properties are a list, or before Tiled 1.2 a map that is keyed by name.
pub type Properties = Either<Property, Text>;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Property {
    pub name: String,
    pub value: Text,
    /// This names the class or the enum of the value.
    pub propertytype: String,
}

impl Properties {
    /// Lists the classes that the values have.
    pub fn classes(&self) -> impl Iterator<Item = &str> + Clone {
        let list = if let Self::List(list) = self { &list[..] } else { &[] };
        list.iter().map(|property| property.propertytype.as_str()).filter(|class| !class.is_empty())
    }

    /// Returns each property's name with its value, and then the members of those that have a class.
    pub fn iter(&self) -> Box<dyn Iterator<Item = (&str, &str)> + '_> {
        match self {
            Self::List(list) => {
                let own = list.iter().map(|property| (&*property.name, &*property.value.0));
                let members = list.iter().flat_map(|property| &property.value.1);
                Box::new(own.chain(members.map(|(name, value)| (&**name, &**value))))
            }
            Self::Keyed(keyed) => Box::new(keyed.iter().map(|(name, value)| (&**name, &*value.0))),
            Self::Text(_) => Box::new(std::iter::empty()),
        }
    }
}

/// A value that may have several forms. Serde's own untagged enums would hold a whole layer in memory twice over.
#[derive(Clone)]
pub enum Either<Item, Entry> {
    List(Vec<Item>),
    Keyed(BTreeMap<String, Entry>),
    Text(String),
}

impl<Item, Entry> Default for Either<Item, Entry> {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl<'de, Item: Deserialize<'de>, Entry: Deserialize<'de>> Deserialize<'de> for Either<Item, Entry> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms<T>(PhantomData<T>);

        impl<'de, Item: Deserialize<'de>, Entry: Deserialize<'de>> Visitor<'de> for Forms<Either<Item, Entry>> {
            type Value = Either<Item, Entry>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a list")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Either::default())
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Either::Text(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(items)).map(Either::List)
            }

            fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(entries)).map(Either::Keyed)
            }
        }
        deserializer.deserialize_any(Forms(PhantomData))
    }
}

/// This holds any JSON value as the text that TMX would have for it. A list or an object becomes empty text, and the second
/// field has the object's members, at any depth.
#[derive(Clone, Default)]
pub struct Text(pub String, pub Vec<(String, String)>);

macro_rules! written_out {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E: Error>(self, value: $kind) -> Result<Self, E> {
            Ok(Self(value.to_string(), Vec::new()))
        }
    )*};
}

impl<'de> Visitor<'de> for Text {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    written_out!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((name, Self(value, members))) = entries.next_entry()? {
            self.1.extend([(name, value)].into_iter().chain(members));
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}
