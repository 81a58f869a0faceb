//! Loads the tilesets and templates of a map, whether they are in it or in files of their own.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::model::{Either, Layer, Map, Object, Template, Tile, Tileset};
use super::xml;
use crate::error::quoted;
use crate::import::common::editor_json;
use crate::import::common::files::{FileLoader, beside};
use crate::import::common::level::ReadOptions;
use crate::import::common::parse_error::ParseError;
use crate::limits::Limits;

/// These bits of a gid number its tile. The other four are flips, and a turn that only hexagons have.
pub const TILE_BITS: u32 = (1 << 28) - 1;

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
        // The tiles of automapping are built into Tiled.
        if let Some(source) = header.source.take().filter(|source| !source.starts_with(":/")) {
            if let Some(&known) = self.by_file.get(&beside(from, &source)) {
                return Ok(known);
            }
            let read =
                loader.follow(from, &source, |bytes| match parse(bytes, "tileset", xml::tileset, limits)? {
                    header if header.source.is_none() && header.tilewidth > 0.0 => Ok(header),
                    _ => {
                        Err(ParseError::new("expected a tileset with a tilewidth, and no source of its own"))
                    }
                });
            let name;
            (name, header) = read.map_err(|error| {
                ParseError::new(format!("tileset {}: {}", quoted(&source), error.problem))
            })?;
            self.by_file.insert(name, self.sets.len());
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
        self.sets.push(LoadedTileset { header, tiles });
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
