//! Tiled maps, as TMX or as JSON.

mod assets;
mod conventions;
mod data;
mod model;
mod placing;
mod things;
mod xml;

use std::collections::HashMap;

use super::canvas::{Canvas, common_side};
use super::files::Library;
use super::level::{Level, Order};
use super::text::Misread;
use crate::error::quoted;
use crate::field::Field;
use crate::geom::{Extent, Geometry, Vec2};
use crate::proto::Selector;
use assets::{Assets, TILE_BITS};
use conventions::{Names, Way};
use model::{Data, Layer, Map};
use placing::Projection;
use things::{Nested, Thing};

pub const CONDITIONS: &[&str] =
    &["layer", "property", "equals", "of_class", "name", "tile_shapes", "skip_tile_objects"];

/// In units of drawing work: decoding a tile, trying a selector on one property, and placing a shape's corner.
const TILE_WORK: u64 = 4;
const CHOICE_WORK: u64 = 8;
const CORNER_WORK: u64 = 16;

pub fn read(bytes: &[u8], order: Order, library: &mut Library) -> Result<Level, Misread> {
    let mut map = assets::parse(bytes, "map", xml::map, order.limits)?;
    let projection = projection(&map).map_err(Misread::whole)?;
    let (assets, mut layers) = (Assets::load(&mut map, order, library)?, Vec::new());
    Nested::all(&map.layers, &Nested { chain: Vec::new(), offset: Vec2::new(0.0, 0.0) }, &mut layers);
    let names = Names::new(&layers, &assets);
    order.selectors.iter().try_for_each(|selector| names.check(selector, &layers))?;

    let painter = Painter { map: &map, layers: &layers, assets: &assets, projection, order };
    if !order.needs_conventions() {
        return Ok(painter.paint(Vec::new())?.finish());
    }
    for Way { selectors, decisive, passed_over } in
        names.conventions(order)?.into_iter().filter(|way| way.decisive > 0)
    {
        let canvas = painter.paint(selectors)?;
        if canvas.conventions_have_chosen(decisive) {
            let mut level = canvas.finish();
            level.remarks.notes.extend(
                passed_over.iter().map(|unused| {
                    format!("without {}, since something else marks collision", unused.to_toml())
                }),
            );
            return Ok(level);
        }
    }
    Err(names.cannot_tell(order))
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

/// The tiles of a layer or of a chunk.
struct Block<'a> {
    /// In tiles.
    corner: Vec2,
    columns: u32,
    rows: u32,
    data: Option<&'a Data>,
}

struct Painter<'a> {
    map: &'a Map,
    layers: &'a [Nested<'a>],
    assets: &'a Assets,
    projection: Projection,
    order: Order<'a>,
}

impl<'a> Painter<'a> {
    fn blocks(&self, layer: &'a Layer) -> impl Iterator<Item = Block<'a>> {
        let side = |own: u32, of_map: u32| if own == 0 { of_map } else { own };
        let (columns, rows) = (side(layer.width, self.map.width), side(layer.height, self.map.height));
        let is_whole = layer.chunks.is_none() && (layer.data.is_some() || layer.kind == "tilelayer");
        let whole = is_whole.then_some(Block {
            corner: Vec2::new(0.0, 0.0),
            columns,
            rows,
            data: layer.data.as_ref(),
        });
        let chunks = layer.chunks.iter().flatten();
        chunks
            .map(|chunk| Block {
                corner: Vec2::new(chunk.x.into(), chunk.y.into()),
                columns: chunk.width,
                rows: chunk.height,
                data: Some(&chunk.data),
            })
            .chain(whole)
    }

    /// From tiles to the map's own coordinates.
    fn scaled(&self, tiles: Vec2) -> Vec2 {
        Vec2::new(tiles.x * self.projection.cell().x, tiles.y * self.projection.cell().y)
    }

    /// That of an infinite map is round its chunks.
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

    fn corner_of(&self, nested: &Nested, block: &Block) -> Vec2 {
        self.scaled(block.corner).along(self.projection.to_map().of(nested.offset), 1.0)
    }

    fn paint(&self, conventions: Vec<Selector>) -> Result<Canvas<'a>, Misread> {
        let cell = self.projection.cell();
        let own_size = common_side([cell.x as u32, cell.y as u32]).into();
        let mut canvas =
            Canvas::new(self.order, conventions, self.extent(), own_size).map_err(Misread::whole)?;
        for nested in self.layers {
            self.paint_layer(nested, &mut canvas).map_err(|problem| {
                Misread::whole(format!("layer {}: {problem}", quoted(&nested.layer().name)))
            })?;
        }
        Ok(canvas)
    }

    fn paint_layer(&self, nested: &'a Nested<'a>, canvas: &mut Canvas) -> Result<(), String> {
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
            self.paint_block(nested, &block, &mut choices, canvas)
                .map_err(|problem| place.unwrap_or_default() + &problem)?;
        }
        for object in &nested.layer().objects {
            let thing = Thing::of_object(nested, object, self.assets);
            self.paint_object(&thing, canvas)
                .map_err(|problem| format!("object {}: {problem}", object.id))?;
        }
        Ok(())
    }

    /// `choices` keeps the selector of each tile that the layer has had.
    fn paint_block(
        &self,
        nested: &'a Nested<'a>,
        block: &Block,
        choices: &mut HashMap<u32, Option<usize>>,
        canvas: &mut Canvas,
    ) -> Result<(), String> {
        self.order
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
                    None => choose(&Thing::of_gid(nested, gid, self.assets), canvas)?,
                };
                choices.insert(tile, choice);
                last = (tile, choice);
            }
            let Some(selector) = last.1.filter(|&selector| canvas.selectors[selector].tile_shapes) else {
                return Ok(last.1);
            };
            let (thing, cell) = (
                Thing::of_gid(nested, gid, self.assets),
                Vec2::new((number % columns) as f64, (number / columns) as f64),
            );
            let (set, corner) = (
                thing.tile_id.map(|(set, _)| &self.assets.sets[set]),
                self.scaled(block.corner.along(cell, 1.0)),
            );
            canvas.spend(CORNER_WORK * thing.shapes().len() as u64)?;
            let shapes =
                set.map(|set| self.projection.shapes_in_cell(&thing, set, gid, corner)).unwrap_or_default();
            draw(shapes, selector, None, canvas)
                .map_err(|problem| format!("the shapes of tile {tile}: {problem}"))
                .map(|()| None)
        })
    }

    fn paint_object(&self, thing: &Thing, canvas: &mut Canvas) -> Result<(), String> {
        let Some(selector) = choose(thing, canvas)? else { return Ok(()) };
        canvas.spend(CORNER_WORK * thing.shapes().len() as u64)?;
        let set = thing.tile_id.map(|(set, _)| &self.assets.sets[set]);
        let shapes = self.projection.object(thing, set, canvas.selectors[selector].tile_shapes);
        let by_id = || thing.objects[0].map(|object| format!("object {}", object.id)).unwrap_or_default();
        draw(
            shapes,
            selector,
            Some(&if thing.name().is_empty() { by_id() } else { thing.name().to_owned() }),
            canvas,
        )
    }
}

fn choose(thing: &Thing, canvas: &mut Canvas) -> Result<Option<usize>, String> {
    canvas.spend(
        CHOICE_WORK
            * (8 + canvas.selectors.len() * (thing.nested.chain.len() + thing.properties().count())) as u64,
    )?;
    let mut choosing =
        canvas.selectors.iter().enumerate().filter(|(_, selector)| thing.is_chosen_by(selector));
    let Some((first, selector)) = choosing.next() else { return Ok(None) };
    let is_a_mark = |&(index, other): &(usize, &Selector)| index >= canvas.given() && other.layer.is_empty();
    Ok(Some(if selector.only_coats_a_layer() {
        choosing.find(is_a_mark).map_or(first, |(index, _)| index)
    } else {
        first
    }))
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
