//! The tilesets and templates of a map, whether they are in it or in files of their own.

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

/// A gid's other four bits are flips, and a turn that only hexagons have.
pub const TILE_BITS: u32 = (1 << 28) - 1;

/// XML or JSON, whatever its extension says.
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

/// A tileset, with the tiles that it says anything of by their ids.
pub struct LoadedTileset {
    pub header: Tileset,
    pub tiles: BTreeMap<u32, Tile>,
}

/// A place in [`Assets::sets`] and a tile's id there.
pub type TileId = (usize, u32);

#[derive(Default)]
pub struct Assets {
    pub sets: Vec<LoadedTileset>,
    /// The first gid of each of the map's own, and its place.
    firsts: BTreeMap<u32, usize>,
    by_file: HashMap<String, usize>,
    /// By the reference as the map has it.
    pub templates: BTreeMap<String, (Object, Option<TileId>)>,
}

impl Assets {
    /// A map names templates and tilesets, and a template a tileset. No chain goes further.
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

    /// Of one of the map's own gids.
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
