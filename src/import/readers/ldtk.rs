//! Reads LDtk projects: the IntGrid layers and entities of each level, in the level's own pixels.

use std::collections::HashMap;

use serde::Deserialize;

use crate::error::{choices, quoted};
use crate::field::Field;
use crate::geom::{Extent, Geometry, Vec2};
use crate::import::common::canvas::{Canvas, common_side};
use crate::import::common::files::FileLoader;
use crate::import::common::level::{Level, ReadOptions};
use crate::import::common::parse_error::ParseError;
use crate::import::common::selectors::{
    is_named, layer_means_collision, means_collision, name_list, normalised, require,
};
use crate::import::document::editor_json::{self, optional_whole, whole};
use crate::limits::Limits;
use crate::proto::Selector;
use crate::proto::numbers::Number;

pub const CONDITIONS: &[&str] = &["layer", "values", "name", "of_class"];

/// In a layer that marks collision, values with these [`normalised`] names block the way.
const SOLID_VALUES: [&str; 10] =
    ["wall", "dirt", "stone", "rock", "brick", "metal", "earth", "tree", "cliff", "fence"];
/// By convention, values with these names never block.
const PASSABLE_VALUES: [&str; 12] = [
    "ladder", "rope", "vine", "stair", "path", "road", "air", "empty", "none", "walkable", "trigger",
    "bridge",
];

#[derive(Deserialize)]
pub struct Project {
    defs: Definitions,
    #[serde(default)]
    levels: Vec<LdtkLevel>,
    worlds: Option<Vec<World>>,
}

#[derive(Deserialize)]
struct Definitions {
    layers: Vec<LayerDefinition>,
    #[serde(default)]
    entities: Vec<EntityDefinition>,
    #[serde(default)]
    tilesets: Vec<Tileset>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tileset {
    #[serde(deserialize_with = "whole")]
    uid: u32,
    #[serde(default)]
    enum_tags: Vec<EnumTag>,
}

/// An enum's value, and the tiles that are tagged with it. Selectors take it for a class.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EnumTag {
    enum_value_id: String,
    tile_ids: Vec<Number<u32>>,
}

#[derive(Deserialize)]
struct PlacedTile {
    px: [f64; 2],
    #[serde(deserialize_with = "whole")]
    t: u32,
}

#[derive(Deserialize)]
struct EntityDefinition {
    identifier: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LayerDefinition {
    identifier: String,
    #[serde(rename = "__type")]
    kind: String,
    #[serde(default)]
    int_grid_values: Vec<IntGridValue>,
}

#[derive(Deserialize)]
struct IntGridValue {
    /// Before LDtk 0.8 the value is left out, and is the entry's place in the list, counted from 1.
    #[serde(default, deserialize_with = "optional_whole")]
    value: Option<u32>,
    identifier: Option<String>,
}

#[derive(Deserialize)]
struct World {
    identifier: String,
    levels: Vec<LdtkLevel>,
}

/// One level of a project, as LDtk stores it. Its layers may be in a file of their own.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LdtkLevel {
    identifier: String,
    #[serde(deserialize_with = "whole")]
    px_wid: u32,
    #[serde(deserialize_with = "whole")]
    px_hei: u32,
    external_rel_path: Option<String>,
    layer_instances: Option<Vec<Layer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    #[serde(rename = "__identifier")]
    name: String,
    #[serde(rename = "__cWid", deserialize_with = "whole")]
    columns: u32,
    #[serde(rename = "__cHei", deserialize_with = "whole")]
    rows: u32,
    #[serde(rename = "__gridSize", deserialize_with = "whole")]
    side: u32,
    #[serde(rename = "__pxTotalOffsetX", default)]
    x: f64,
    #[serde(rename = "__pxTotalOffsetY", default)]
    y: f64,
    int_grid_csv: Option<Vec<Number<u32>>>,
    /// Files from before LDtk 0.8 have this in place of `int_grid_csv`. Its values count from 0.
    int_grid: Option<Vec<OldCell>>,
    #[serde(default)]
    entity_instances: Vec<Entity>,
    #[serde(rename = "__tilesetDefUid", default, deserialize_with = "optional_whole")]
    tileset: Option<u32>,
    #[serde(default)]
    grid_tiles: Vec<PlacedTile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldCell {
    #[serde(deserialize_with = "whole")]
    coord_id: u32,
    #[serde(deserialize_with = "whole")]
    v: u32,
}

#[derive(Deserialize)]
struct Entity {
    #[serde(rename = "__identifier")]
    kind: String,
    px: [f64; 2],
    #[serde(rename = "__pivot", default)]
    pivot: [f64; 2],
    width: Option<f64>,
    height: Option<f64>,
}

impl LayerDefinition {
    /// Returns each IntGrid value with its name, which may be empty.
    fn values(&self) -> impl Iterator<Item = (u32, &str)> + Clone {
        let values = self.int_grid_values.iter().zip(1..).filter(|_| self.kind == "IntGrid");
        values.map(|(value, place)| {
            (value.value.unwrap_or(place), value.identifier.as_deref().unwrap_or_default())
        })
    }

    /// Returns the values that block by convention, or `None` if the layer marks collision but some value is in
    /// doubt.
    fn solid_values(&self, is_the_only_one: bool) -> Option<Vec<u32>> {
        let is_for_collision =
            layer_means_collision(&self.identifier) || normalised(&self.identifier) == "wall";
        let is_wall = |name: &str| means_collision(name) || normalised(name) == "wall";
        let is_unnamed = is_the_only_one && normalised(&self.identifier) == "intgrid";
        let is_alone = self.values().count() == 1 && (is_for_collision || is_unnamed);
        let has_walls = is_for_collision || self.values().any(|(_, name)| is_wall(name));
        let verdicts = self.values().map(|(value, name)| match normalised(name).as_str() {
            word if PASSABLE_VALUES.contains(&word) => Some(None),
            word if is_wall(name) || (has_walls && SOLID_VALUES.contains(&word)) => Some(Some(value)),
            _ if is_alone && (is_for_collision || name.is_empty()) => Some(Some(value)),
            "floor" | "gras" | "ground" if !is_for_collision => Some(None),
            _ => (!has_walls).then_some(None),
        });
        verdicts.collect::<Option<Vec<_>>>().map(|values| values.into_iter().flatten().collect())
    }
}

impl Project {
    pub fn parse(bytes: &[u8], limits: &Limits) -> Result<Self, ParseError> {
        let project: Self = editor_json::parse(bytes, limits)?;
        if project.named_levels().next().is_none() {
            Err(ParseError::new("it has no levels"))
        } else {
            Ok(project)
        }
    }

    /// Returns each level with its name. If there are several worlds, the name is `world/level`.
    pub fn named_levels(&self) -> impl Iterator<Item = (String, &LdtkLevel)> {
        let worlds = self.worlds.as_deref().unwrap_or_default();
        let prefix = move |world: &World| {
            if worlds.len() > 1 { format!("{}/", world.identifier) } else { String::new() }
        };
        let in_worlds = worlds.iter().flat_map(move |world| {
            world.levels.iter().map(move |level| (prefix(world) + &level.identifier, level))
        });
        self.levels.iter().map(|level| (level.identifier.clone(), level)).chain(in_worlds)
    }

    pub fn read_one(
        &self,
        wanted: &str,
        options: ReadOptions,
        loader: &mut FileLoader,
    ) -> Result<Level, ParseError> {
        let mut named = self
            .named_levels()
            .filter(|(name, level)| is_named(wanted, name) || is_named(wanted, &level.identifier));
        let problem = match (named.next(), named.next()) {
            (Some((_, level)), None) => return self.read(level, options, loader),
            (None, _) => format!("it has no level {}", quoted(wanted)),
            _ => "set source.level to one of its levels".to_owned(),
        };
        Err(ParseError::new(format!("{problem}; {}", choices(self.named_levels().map(|(name, _)| name)))))
    }

    /// Lists the tags of a layer's tileset. Only the tiles that were placed by hand count: those of an auto-layer just draw its
    /// IntGrid.
    fn tags_of(&self, layer: &Layer) -> &[EnumTag] {
        let tileset = self.defs.tilesets.iter().find(|tileset| Some(tileset.uid) == layer.tileset);
        tileset.filter(|_| !layer.grid_tiles.is_empty()).map_or(&[], |tileset| &tileset.enum_tags)
    }

    fn conventions(&self, layers: &[Layer], options: ReadOptions) -> Result<Vec<Selector>, ParseError> {
        let grids: Vec<&LayerDefinition> =
            self.defs.layers.iter().filter(|layer| layer.kind == "IntGrid").collect();
        let selector = |layer: &LayerDefinition, values: Vec<u32>| Selector {
            layer: layer.identifier.clone(),
            values,
            ..Default::default()
        };
        let all: Option<Vec<Selector>> =
            grids.iter().map(|layer| Some(selector(layer, layer.solid_values(grids.len() == 1)?))).collect();
        let tagged = layers.iter().take(256).flat_map(|layer| {
            let tags = self.tags_of(layer).iter().map(|tag| &tag.enum_value_id);
            let solid = tags.filter(|tag| means_collision(tag) || normalised(tag) == "wall");
            solid.map(move |tag| Selector {
                layer: layer.name.clone(),
                of_class: tag.clone(),
                ..Default::default()
            })
        });
        let found = all.map(|all| {
            Vec::from_iter(
                all.into_iter().filter(|selector| !selector.values.is_empty()).chain(tagged).take(256),
            )
        });
        found.filter(|found| !found.is_empty()).ok_or_else(|| {
            let described = grids.iter().take(8).map(|layer| {
                let values =
                    layer.values().map(|(value, name)| format!("{value} {name}").trim_end().to_owned());
                format!("{} has the values {}", quoted(&layer.identifier), name_list(values))
            });
            let likeliest = grids.iter().find(|layer| means_collision(&layer.identifier)).or(grids.first());
            let example = likeliest
                .map_or(Selector { layer: "Collisions".into(), ..Default::default() }, |layer| {
                    selector(layer, vec![1])
                });
            let found = if grids.is_empty() {
                "It has no IntGrid layer".to_owned()
            } else {
                format!("The IntGrid layer {}", Vec::from_iter(described).join(", and "))
            };
            options.cannot_tell(&found, &example)
        })
    }

    fn check_selector(&self, selector: &Selector) -> Result<(), ParseError> {
        let layers = self.defs.layers.iter().filter(|layer| {
            ["IntGrid", "Entities"].contains(&layer.kind.as_str()) || !selector.of_class.is_empty()
        });
        require(&selector.layer, "IntGrid or entity layer", layers.clone().map(|layer| &layer.identifier))?;
        let tags =
            self.defs.tilesets.iter().flat_map(|tileset| &tileset.enum_tags).map(|tag| &tag.enum_value_id);
        require(
            &selector.of_class,
            "entity or tag",
            self.defs.entities.iter().map(|entity| &entity.identifier).chain(tags),
        )?;
        let values = layers
            .filter(|layer| is_named(&selector.layer, &layer.identifier))
            .flat_map(LayerDefinition::values);
        require(
            &selector.name,
            "IntGrid value",
            values.clone().map(|(_, name)| name).filter(|name| !name.is_empty()),
        )?;
        selector.values.iter().try_for_each(|value| {
            require(&value.to_string(), "IntGrid value", values.clone().map(|(value, _)| value.to_string()))
        })
    }

    pub fn read(
        &self,
        level: &LdtkLevel,
        options: ReadOptions,
        loader: &mut FileLoader,
    ) -> Result<Level, ParseError> {
        options.selectors.iter().try_for_each(|selector| self.check_selector(selector))?;
        let in_level =
            |problem: String| ParseError::new(format!("level {}: {problem}", quoted(&level.identifier)));
        let separate = match (&level.layer_instances, &level.external_rel_path) {
            (None, Some(path)) => {
                let read = loader.follow(options.file, path, |bytes| {
                    editor_json::parse::<LdtkLevel>(bytes, options.limits)
                });
                Some(read.map_err(|error| in_level(error.problem))?.1)
            }
            _ => None,
        };
        let level = separate.as_ref().unwrap_or(level);
        let layers = level.layer_instances.as_deref().unwrap_or_default();
        let conventions =
            if options.needs_conventions() { self.conventions(layers, options)? } else { Vec::new() };
        self.draw(level, conventions, options).map_err(in_level)
    }

    fn draw(
        &self,
        level: &LdtkLevel,
        conventions: Vec<Selector>,
        options: ReadOptions,
    ) -> Result<Level, String> {
        let layers = level.layer_instances.as_deref().ok_or("it has no layers")?;
        let is_chosen = |layer: &&Layer| {
            options
                .selectors
                .iter()
                .chain(&conventions)
                .any(|selector| is_named(&selector.layer, &layer.name))
        };
        let side = common_side(layers.iter().filter(is_chosen).map(|layer| layer.side)).max(1);
        let extent =
            Extent { low: Vec2::new(0.0, 0.0), high: Vec2::new(level.px_wid.into(), level.px_hei.into()) };
        let mut canvas = Canvas::new(options, conventions, extent, side.into())?;
        for layer in layers {
            canvas.spend((self.defs.layers.len() + self.defs.tilesets.len()) as u64)?;
            let kind =
                self.defs.layers.iter().find(|kind| kind.identifier == layer.name && kind.kind == "IntGrid");
            let drawn = kind
                .map_or(Ok(()), |kind| layer.draw_cells(kind, options.limits, &mut canvas))
                .and_then(|()| layer.draw_tiles(self.tags_of(layer), &mut canvas))
                .and_then(|()| layer.draw_entities(&mut canvas));
            drawn.map_err(|problem| format!("layer {}: {problem}", quoted(&layer.name)))?;
        }
        Ok(canvas.finish())
    }
}

impl Layer {
    fn draw_cells(&self, kind: &LayerDefinition, limits: &Limits, canvas: &mut Canvas) -> Result<(), String> {
        limits
            .check_grid_size(self.columns.into(), self.rows.into(), &Field::Root)
            .map_err(|fault| fault.problem)?;
        let size @ (columns, rows) = (self.columns as usize, self.rows as usize);
        let old: HashMap<usize, u32> = self
            .int_grid
            .iter()
            .flatten()
            .map(|cell| (cell.coord_id as usize, cell.v.saturating_add(1)))
            .collect();
        if let Some(values) = self.int_grid_csv.as_ref().filter(|values| values.len() != columns * rows) {
            return Err(format!("it has {} values for {columns} x {rows} cells", values.len()));
        }
        if self.side == 0 || (self.int_grid_csv.is_none() && self.int_grid.is_none()) {
            return Err("it needs an intGridCsv, and a __gridSize above 0".to_owned());
        }
        canvas
            .spend((8 * columns * rows + 8 * kind.int_grid_values.len() * canvas.selectors.len()) as u64)?;
        let chooses = |selector: &Selector, value: u32, name: &str| {
            let has_value = selector.values.is_empty() || selector.values.contains(&value);
            has_value
                && selector.of_class.is_empty()
                && is_named(&selector.layer, &self.name)
                && is_named(&selector.name, name)
        };
        let choice = |value: u32, name: &str| {
            canvas.selectors.iter().position(|selector| chooses(selector, value, name))
        };
        let choices: HashMap<u32, Option<usize>> =
            kind.values().map(|(value, name)| (value, choice(value, name))).collect();
        let (side, mut last) = (Vec2::new(self.side.into(), self.side.into()), (0, None));
        canvas.draw_cells(Vec2::new(self.x, self.y), side, size, |_, number| {
            let value = self
                .int_grid_csv
                .as_ref()
                .map_or_else(|| old.get(&number).copied().unwrap_or(0), |values| values[number].0);
            if value != last.0 {
                last = (value, choices.get(&value).copied().flatten().filter(|_| value != 0));
            }
            Ok(last.1)
        })
    }

    fn draw_tiles(&self, tags: &[EnumTag], canvas: &mut Canvas) -> Result<(), String> {
        let mut choices = HashMap::<u32, usize>::new();
        for tag in tags {
            canvas.spend(8 * (canvas.selectors.len() + tag.tile_ids.len()) as u64)?;
            let chooses = |selector: &Selector| {
                let is_of_tags =
                    !selector.of_class.is_empty() && selector.values.is_empty() && selector.name.is_empty();
                is_of_tags
                    && is_named(&selector.layer, &self.name)
                    && is_named(&selector.of_class, &tag.enum_value_id)
            };
            let Some(selector) = canvas.selectors.iter().position(chooses) else { continue };
            for &Number(tile) in &tag.tile_ids {
                choices.entry(tile).and_modify(|first| *first = selector.min(*first)).or_insert(selector);
            }
        }
        for (&selector, [x, y]) in
            self.grid_tiles.iter().filter_map(|tile| Some((choices.get(&tile.t)?, tile.px)))
        {
            let (low, side) = (Vec2::new(self.x + x, self.y + y), f64::from(self.side.max(1)));
            canvas.draw(
                selector,
                Geometry::Rect(Extent { low, high: Vec2::new(low.x + side, low.y + side) }),
                None,
            )?;
        }
        Ok(())
    }

    fn draw_entities(&self, canvas: &mut Canvas) -> Result<(), String> {
        for entity in &self.entity_instances {
            canvas.spend(8 * canvas.selectors.len() as u64)?;
            let chooses = |selector: &Selector| {
                let is_of_cells = !selector.values.is_empty() || !selector.name.is_empty();
                !is_of_cells
                    && is_named(&selector.layer, &self.name)
                    && is_named(&selector.of_class, &entity.kind)
            };
            let [width, height] = [entity.width, entity.height].map(|side| side.unwrap_or(self.side.into()));
            let low = Vec2::new(
                self.x + entity.px[0] - entity.pivot[0] * width,
                self.y + entity.px[1] - entity.pivot[1] * height,
            );
            if let Some(selector) =
                canvas.selectors.iter().position(chooses).filter(|_| width > 0.0 && height > 0.0)
            {
                let rect = Geometry::Rect(Extent { low, high: Vec2::new(low.x + width, low.y + height) });
                canvas
                    .draw(selector, rect, Some(&entity.kind))
                    .map_err(|problem| format!("entity {}: {problem}", quoted(&entity.kind)))?;
            }
        }
        Ok(())
    }
}
