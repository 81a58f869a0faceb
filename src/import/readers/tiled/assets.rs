//! Loads the tilesets and templates of a map, whether they are in it or in files of their own.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::de::DeserializeOwned;

use super::model::{Either, Layer, Map, Object, Project, Properties, Template, Tile, Tileset};
use super::xml;
use crate::error::quoted;
use crate::import::common::files::{FileLoader, beside};
use crate::import::common::level::ReadOptions;
use crate::import::common::parse_error::ParseError;
use crate::import::document::editor_json;
use crate::limits::Limits;
use crate::scene::MOST_WARNINGS;

/// These bits of a gid number its tile. The other four are flips, and a turn that only hexagons have.
pub const TILE_BITS: u32 = (1 << 28) - 1;

const PROJECT_EXTENSION: &str = ".tiled-project";

/// Parses a file as XML or as JSON, by its first bracket and whatever its extension says.
pub fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    root: &str,
    from_xml: fn(roxmltree::Node) -> Result<T, ParseError>,
    limits: &Limits,
) -> Result<T, ParseError> {
    match bytes.iter().find(|byte| b"<{".contains(byte)) {
        Some(b'{') => editor_json::parse(bytes, limits),
        _ => xml::parse(bytes, root, from_xml, limits),
    }
}

/// A tileset, with its tiles by their ids. A tile that has no properties, class or shapes may be absent.
pub struct LoadedTileset {
    pub header: Tileset,
    pub tiles: BTreeMap<u32, Tile>,
    /// These are the objects of the templates that its tiles' shapes have, by their paths as the tileset spells them.
    pub shape_templates: BTreeMap<String, Object>,
}

/// A tile is known by the index of its tileset in [`Assets::sets`], and by its id in that tileset.
pub type TileId = (usize, u32);

#[derive(Default)]
pub struct Assets {
    pub sets: Vec<LoadedTileset>,
    /// This maps the first gid of each of the map's own tilesets to its index in `sets`.
    firsts: BTreeMap<u32, usize>,
    by_file: HashMap<String, usize>,
    /// Each template has an object and may have a tile. The key is the template's path as the map spells it.
    pub templates: BTreeMap<String, (Object, Option<TileId>)>,
    /// Each class of the map's project has its members here, with their default values.
    pub classes: BTreeMap<String, Properties>,
    /// These say which files could not be read, of those that the map can do without.
    pub warnings: Vec<String>,
}

impl Assets {
    /// Loads the map's tilesets and templates. A template may name a tileset too, and no chain of files goes
    /// further.
    pub fn load(map: &mut Map, options: ReadOptions, loader: &mut FileLoader) -> Result<Self, ParseError> {
        let mut assets = Self::default();
        for tileset in std::mem::take(&mut map.tilesets) {
            let first = tileset.firstgid;
            let set = assets.add(tileset, options.file, options.limits, loader)?;
            assets.firsts.insert(first, set);
        }
        let mut waiting: Vec<&Layer> = map.layers.iter().collect();
        while let Some(layer) = waiting.pop() {
            waiting.extend(&layer.layers);
            for (id, reference) in
                layer.objects.iter().filter_map(|object| Some((object.id, object.template.as_ref()?)))
            {
                let within = |error: ParseError| {
                    ParseError::new(format!("layer {}: object {id}: {}", quoted(&layer.name), error.problem))
                };
                assets.add_template(reference, options, loader).map_err(within)?;
            }
        }
        Ok(assets)
    }

    fn add(
        &mut self,
        mut header: Tileset,
        from: &str,
        limits: &Limits,
        loader: &mut FileLoader,
    ) -> Result<usize, ParseError> {
        let mut file = from.to_owned();
        // The tiles of automapping are built into Tiled.
        if let Some(source) = header.source.take().filter(|source| !source.starts_with(":/")) {
            if let Some(&known) = self.by_file.get(&beside(from, &source)) {
                return Ok(known);
            }
            let read =
                loader.follow(from, &source, |bytes| match parse(bytes, "tileset", xml::tileset, limits)? {
                    header
                        if header.source.is_none()
                            && (header.tilewidth > 0.0 || header.tilecount.is_some()) =>
                    {
                        Ok(header)
                    }
                    _ => {
                        Err(ParseError::new("expected a tileset with a tilewidth, and no source of its own"))
                    }
                });
            (file, header) = read.map_err(|error| {
                ParseError::new(format!("tileset {}: {}", quoted(&source), error.problem))
            })?;
            self.by_file.insert(file.clone(), self.sets.len());
        }
        let mut tiles: BTreeMap<u32, Tile> = match std::mem::take(&mut header.tiles) {
            Either::List(tiles) => tiles.into_iter().map(|tile| (tile.id, tile)).collect(),
            Either::Keyed(tiles) => {
                tiles.into_iter().filter_map(|(id, tile)| Some((id.parse().ok()?, tile))).collect()
            }
            Either::Text(_) => BTreeMap::new(),
        };
        for (id, properties) in std::mem::take(&mut header.tileproperties) {
            id.parse()
                .into_iter()
                .for_each(|id| tiles.entry(id).or_default().properties = properties.clone());
        }
        let shapes = tiles.values().flat_map(|tile| &tile.objectgroup).flat_map(|group| &group.objects);
        let mut shape_templates = BTreeMap::new();
        for reference in BTreeSet::from_iter(shapes.filter_map(|shape| shape.template.as_ref())) {
            match loader.follow(&file, reference, |bytes| parse(bytes, "template", xml::template, limits)) {
                Ok((_, template)) => drop(shape_templates.insert(reference.clone(), template.object)),
                Err(error) => self
                    .warn(format!("the template of a tile's collision shape is not read: {}", error.problem)),
            }
        }
        self.sets.push(LoadedTileset { header, tiles, shape_templates });
        Ok(self.sets.len() - 1)
    }

    fn add_template(
        &mut self,
        reference: &str,
        options: ReadOptions,
        loader: &mut FileLoader,
    ) -> Result<(), ParseError> {
        if self.templates.contains_key(reference) {
            return Ok(());
        }
        let (name, Template { object, tileset }) = loader.follow(options.file, reference, |bytes| {
            match parse(bytes, "template", xml::template, options.limits)? {
                Template { object: Object { template: Some(_), .. }, .. } => {
                    Err(ParseError::new("a template cannot have a template"))
                }
                template => Ok(template),
            }
        })?;
        let mut tile = None;
        if let Some((gid, tileset)) = object.gid.zip(tileset) {
            let id = (gid & TILE_BITS).saturating_sub(tileset.firstgid);
            tile = Some((self.add(tileset, &name, options.limits, loader)?, id));
        }
        self.templates.insert(reference.to_owned(), (object, tile));
        Ok(())
    }

    /// Reads the classes of the project that the map is in. Returns whether there is a project.
    pub fn load_project(&mut self, options: ReadOptions, loader: &mut FileLoader) -> bool {
        let Some(file) = loader.find_above(options.file, PROJECT_EXTENSION) else { return false };
        match loader.follow("", &file, |bytes| editor_json::parse::<Project>(bytes, options.limits)) {
            Ok((_, project)) => {
                self.classes = project.classes.into_iter().map(|class| (class.name, class.members)).collect()
            }
            Err(error) => self.warn(format!("the default values of classes are not read: {}", error.problem)),
        }
        true
    }

    fn warn(&mut self, warning: String) {
        self.warnings.extend((self.warnings.len() < MOST_WARNINGS).then_some(warning));
    }

    /// Lists the members of a class, with their default values.
    pub fn defaults_of(&self, class: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        self.classes.get(class).into_iter().flat_map(Properties::iter)
    }

    /// Whether a tileset has such a tile. A collection of images may have ids beyond its count.
    pub fn has_tile(&self, tile @ (set, id): TileId) -> bool {
        self.sets[set].header.tilecount.is_none_or(|count| id < count) || self.tile(tile).is_some()
    }

    /// Returns the tile that a gid of the map stands for, or `None` if the gid is below those of every tileset.
    pub fn tile_of(&self, gid: u32) -> Option<TileId> {
        self.firsts
            .range(..=gid & TILE_BITS)
            .next_back()
            .map(|(first, &set)| (set, (gid & TILE_BITS) - first))
    }

    pub fn tile(&self, (set, id): TileId) -> Option<&Tile> {
        self.sets[set].tiles.get(&id)
    }
}
