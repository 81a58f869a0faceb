//! Reads Tiled maps, as TMX or as JSON.
//!
//! 1. The map is parsed into the structs of `model`: by `xml` for TMX, and by serde for JSON.
//! 2. `assets` loads the tilesets and templates that the map names.
//! 3. `conventions` checks the user's selectors against the names in the map, and adds its own if they are needed.
//! 4. [`MapReader`] goes through the layers from the bottom. `data` decodes a layer's gids, which are Tiled's global
//!    tile ids. `items` tells whether a selector chooses a tile or an object, and `placement` where that lies.
//! 5. What is chosen is drawn on a [`Canvas`], which makes the walk area. `doubts` warns of what may have been misread.

mod assets;
mod conventions;
mod data;
mod doubts;
mod items;
mod model;
mod placement;
mod xml;

use std::collections::HashMap;

use crate::error::quoted;
use crate::field::Field;
use crate::geom::{Extent, Geometry, Vec2};
use crate::import::common::canvas::{Canvas, common_side};
use crate::import::common::files::FileLoader;
use crate::import::common::level::{Level, ReadOptions};
use crate::import::common::parse_error::ParseError;
use crate::proto::Selector;
use assets::{Assets, TILE_BITS};
use conventions::{Interpretation, Names};
use doubts::Doubts;
use items::{MapItem, NestedLayer};
use model::{Data, Layer, Map};
use placement::Projection;

pub const CONDITIONS: &[&str] =
    &["layer", "property", "equals", "of_class", "name", "tile_shapes", "skip_tile_objects"];

/// These are the costs, in units of drawing work, of decoding a tile, of trying a selector on one property, and of
/// placing a shape's corner.
const TILE_WORK: u64 = 4;
const CHOICE_WORK: u64 = 8;
const CORNER_WORK: u64 = 16;

pub fn read(bytes: &[u8], options: ReadOptions, loader: &mut FileLoader) -> Result<Level, ParseError> {
    let mut map = assets::parse(bytes, "map", xml::map, options.limits)?;
    let projection = projection(&map).map_err(ParseError::new)?;
    let (mut assets, mut layers) = (Assets::load(&mut map, options, loader)?, Vec::new());
    NestedLayer::all(
        &map.layers,
        &NestedLayer { chain: Vec::new(), offset: Vec2::new(0.0, 0.0) },
        &mut layers,
    );
    let has_project = assets.load_project(options, loader);
    let names = Names::new(&layers, &assets);
    options.selectors.iter().try_for_each(|selector| names.check(selector, &layers))?;

    let painter = MapReader { map: &map, layers: &layers, assets: &assets, projection, options };
    let finish = |(canvas, doubts): (Canvas, Doubts), is_a_guess: bool| {
        let mut level = canvas.finish();
        doubts.add_to(&mut level.diagnostics, is_a_guess);
        level.diagnostics.warnings.extend_from_slice(&assets.warnings);
        level
    };
    if !options.needs_conventions() {
        return Ok(finish(painter.paint(Vec::new())?, false));
    }
    for Interpretation { selectors, decisive, passed_over, is_a_guess } in
        names.conventions(options)?.into_iter().filter(|reading| reading.decisive > 0)
    {
        let (canvas, doubts) = painter.paint(selectors)?;
        if canvas.conventions_have_chosen(decisive) {
            let mut level = finish((canvas, doubts), is_a_guess);
            level.diagnostics.notes.extend((!has_project && !names.custom_types.is_empty()).then(|| {
                "without the default values of its classes, since no .tiled-project file was found".to_owned()
            }));
            level.diagnostics.notes.extend(
                passed_over.iter().map(|unused| {
                    format!("without {}, since something else marks collision", unused.to_toml())
                }),
            );
            return Ok(level);
        }
    }
    Err(names.cannot_tell(options))
}

fn projection(map: &Map) -> Result<Projection, String> {
    let orientation = map.orientation.as_deref().unwrap_or("orthogonal");
    let is_isometric = orientation.eq_ignore_ascii_case("isometric");
    if !is_isometric && !orientation.eq_ignore_ascii_case("orthogonal") {
        return Err(format!(
            "its orientation is {}, and only orthogonal and isometric maps are read",
            quoted(orientation)
        ));
    }
    if map.tilewidth == 0 || map.tileheight == 0 {
        return Err("its tilewidth and tileheight must be above 0".to_owned());
    }
    Ok(Projection::new(map.tilewidth.into(), map.tileheight.into(), is_isometric))
}

/// A rectangle of tiles: a whole layer, or one chunk of an infinite map.
struct TileBlock<'a> {
    /// This is the column and row of its top left tile.
    corner: Vec2,
    columns: u32,
    rows: u32,
    data: Option<&'a Data>,
}

struct MapReader<'a> {
    map: &'a Map,
    layers: &'a [NestedLayer<'a>],
    assets: &'a Assets,
    projection: Projection,
    options: ReadOptions<'a>,
}

impl<'a> MapReader<'a> {
    fn blocks(&self, layer: &'a Layer) -> impl Iterator<Item = TileBlock<'a>> {
        let side = |own: u32, of_map: u32| if own == 0 { of_map } else { own };
        let (columns, rows) = (side(layer.width, self.map.width), side(layer.height, self.map.height));
        let is_whole = layer.chunks.is_none() && (layer.data.is_some() || layer.kind == "tilelayer");
        let whole = is_whole.then_some(TileBlock {
            corner: Vec2::new(0.0, 0.0),
            columns,
            rows,
            data: layer.data.as_ref(),
        });
        let chunks = layer.chunks.iter().flatten();
        chunks
            .map(|chunk| TileBlock {
                corner: Vec2::new(chunk.x.into(), chunk.y.into()),
                columns: chunk.width,
                rows: chunk.height,
                data: Some(&chunk.data),
            })
            .chain(whole)
    }

    /// Converts a position in tiles to the map's own coordinates.
    fn scaled(&self, tiles: Vec2) -> Vec2 {
        Vec2::new(tiles.x * self.projection.cell().x, tiles.y * self.projection.cell().y)
    }

    /// Returns the map's extent. That of an infinite map is the box around its chunks.
    fn extent(&self) -> Extent {
        let around = |corner: Vec2, columns: u32, rows: u32| Extent {
            low: corner,
            high: corner.along(self.scaled(Vec2::new(columns.into(), rows.into())), 1.0),
        };
        let chunks = self.layers.iter().filter(|nested| nested.layer().chunks.is_some()).flat_map(|nested| {
            self.blocks(nested.layer())
                .map(|block| around(self.corner_of(nested, &block), block.columns, block.rows))
        });
        chunks
            .reduce(Extent::union)
            .unwrap_or_else(|| around(Vec2::new(0.0, 0.0), self.map.width, self.map.height))
    }

    fn corner_of(&self, nested: &NestedLayer, block: &TileBlock) -> Vec2 {
        self.scaled(block.corner).along(self.projection.to_map().of(nested.offset), 1.0)
    }

    fn paint(&self, conventions: Vec<Selector>) -> Result<(Canvas<'a>, Doubts<'a>), ParseError> {
        let cell = self.projection.cell();
        let own_size = common_side([cell.x as u32, cell.y as u32]).into();
        let mut canvas =
            Canvas::new(self.options, conventions, self.extent(), own_size).map_err(ParseError::new)?;
        let mut doubts = Doubts::default();
        for nested in self.layers {
            doubts.begin_layer(nested);
            self.paint_layer(nested, (&mut canvas, &mut doubts)).map_err(|problem| {
                ParseError::new(format!("layer {}: {problem}", quoted(&nested.layer().name)))
            })?;
        }
        Ok((canvas, doubts))
    }

    fn paint_layer(
        &self,
        nested: &'a NestedLayer<'a>,
        (canvas, doubts): (&mut Canvas, &mut Doubts<'a>),
    ) -> Result<(), String> {
        canvas.spend(CHOICE_WORK * (nested.chain.len() * canvas.selectors.len()) as u64)?;
        if !canvas.selectors.iter().any(|selector| nested.is_called(&selector.layer)) {
            return Ok(());
        }
        let mut choices = HashMap::new();
        for block in self.blocks(nested.layer()) {
            let place = nested
                .layer()
                .chunks
                .as_ref()
                .map(|_| format!("the chunk at {},{}: ", block.corner.x, block.corner.y));
            self.paint_block(nested, &block, &mut choices, (canvas, doubts))
                .map_err(|problem| place.unwrap_or_default() + &problem)?;
        }
        for object in &nested.layer().objects {
            let item = MapItem::of_object(nested, object, self.assets);
            self.paint_object(&item, (canvas, doubts))
                .map_err(|problem| format!("object {}: {problem}", object.id))?;
        }
        Ok(())
    }

    /// Draws a block's tiles. `choices` caches the selector of each tile that the layer has had so far.
    fn paint_block(
        &self,
        nested: &'a NestedLayer<'a>,
        block: &TileBlock,
        choices: &mut HashMap<u32, Option<usize>>,
        (canvas, doubts): (&mut Canvas, &mut Doubts<'a>),
    ) -> Result<(), String> {
        self.options
            .limits
            .check_grid_size(block.columns.into(), block.rows.into(), &Field::Root)
            .map_err(|fault| fault.problem)?;
        let size @ (columns, rows) = (block.columns as usize, block.rows as usize);
        canvas.spend(TILE_WORK * (columns * rows) as u64)?;
        let gids = data::gids(block.data.ok_or("it has no data")?, nested.layer(), columns * rows)?;
        let (corner, mut last) = (self.corner_of(nested, block), (0, None));
        canvas.draw_cells(corner, self.projection.cell(), size, |canvas, number| {
            let (gid, tile) = (gids[number], gids[number] & TILE_BITS);
            if tile != last.0 {
                let choice = match choices.get(&tile) {
                    _ if tile == 0 => None,
                    Some(&known) => known,
                    None => choose((&MapItem::of_gid(nested, gid, self.assets), Some(tile)), canvas, doubts)?,
                };
                choices.insert(tile, choice);
                last = (tile, choice);
            }
            let Some(selector) = last.1.filter(|&selector| canvas.selectors[selector].tile_shapes) else {
                return Ok(last.1);
            };
            let (item, cell) = (
                MapItem::of_gid(nested, gid, self.assets),
                Vec2::new((number % columns) as f64, (number / columns) as f64),
            );
            let (set, corner) = (
                item.tile_id.map(|(set, _)| &self.assets.sets[set]),
                self.scaled(block.corner.along(cell, 1.0)),
            );
            canvas.spend(CORNER_WORK * item.shapes().len() as u64)?;
            let shapes =
                set.map(|set| self.projection.shapes_in_cell(&item, set, gid, corner)).unwrap_or_default();
            draw(shapes, selector, None, canvas)
                .map_err(|problem| format!("the shapes of tile {tile}: {problem}"))
                .map(|()| None)
        })
    }

    fn paint_object(
        &self,
        item: &MapItem<'a>,
        (canvas, doubts): (&mut Canvas, &mut Doubts<'a>),
    ) -> Result<(), String> {
        let gid = item.objects[0].and_then(|object| object.gid).map(|gid| gid & TILE_BITS);
        let Some(selector) = choose((item, gid), canvas, doubts)? else { return Ok(()) };
        canvas.spend(CORNER_WORK * item.shapes().len() as u64)?;
        let set = item.tile_id.map(|(set, _)| &self.assets.sets[set]);
        let shapes = self.projection.object(item, set, canvas.selectors[selector].tile_shapes);
        let by_id = || item.objects[0].map(|object| format!("object {}", object.id)).unwrap_or_default();
        draw(
            shapes,
            selector,
            Some(&if item.name().is_empty() { by_id() } else { item.name().to_owned() }),
            canvas,
        )
    }
}

/// Returns the index of the first selector that chooses the item. One that only sets a layer's terrain gives way to
/// a convention that marks the item itself.
fn choose<'a>(
    (item, gid): (&MapItem<'a>, Option<u32>),
    canvas: &mut Canvas,
    doubts: &mut Doubts<'a>,
) -> Result<Option<usize>, String> {
    canvas.spend(
        CHOICE_WORK
            * (8 + canvas.selectors.len() * (item.nested.chain.len() + item.properties().count())) as u64,
    )?;
    let mut choosing =
        canvas.selectors.iter().enumerate().filter(|(_, selector)| item.is_chosen_by(selector));
    let is_a_mark = |&(index, other): &(usize, &Selector)| index >= canvas.given() && other.layer.is_empty();
    let chosen = choosing.next().map(|first| {
        if first.1.only_sets_layer_terrain() { choosing.find(is_a_mark).unwrap_or(first) } else { first }
    });
    doubts.see(item, gid, chosen.map(|(_, selector)| !selector.makes_ground()));
    Ok(chosen.map(|(index, _)| index))
}

fn draw(
    shapes: Vec<Geometry>,
    selector: usize,
    name: Option<&str>,
    canvas: &mut Canvas,
) -> Result<(), String> {
    shapes.into_iter().try_for_each(|shape| {
        let corners =
            if let Geometry::Polygon(points) | Geometry::Line(points) = &shape { points.len() } else { 4 };
        canvas.spend(CORNER_WORK * corners as u64)?;
        canvas.draw(selector, shape, name)
    })
}
