//! Where Tiled draws a tile or an object, in the map's own coordinates.
//!
//! Those are pixels. On an isometric map they run along the tiles' edges, a tile being `tileheight` long each way,
//! while offsets, turns and images are in the pixels of the screen.

use std::f64::consts::TAU;

use super::assets::LoadedTileset;
use super::items::{MapItem, is_a_sensor};
use super::model::{Object, Offset};
use crate::geom::{Extent, Geometry, Vec2};

/// An ellipse that is not a circle becomes a polygon with this many corners.
const ELLIPSE_CORNERS: usize = 64;

/// An affine transform. `x` and `y` are where it takes the unit vectors, before it adds `shift`.
#[derive(Clone, Copy)]
pub struct Affine {
    x: Vec2,
    y: Vec2,
    shift: Vec2,
}

impl Affine {
    const IDENTITY: Self = Self::scale(1.0, 1.0);

    const fn scale(x: f64, y: f64) -> Self {
        Self { x: Vec2::new(x, 0.0), y: Vec2::new(0.0, y), shift: Vec2::new(0.0, 0.0) }
    }

    /// Turns clockwise as seen on a screen. Quarter turns are exact, so that a rectangle stays one.
    fn turn(degrees: f64) -> Self {
        let x = Vec2::new(1.0, 0.0).turned(degrees.to_radians());
        let x = if degrees % 90.0 == 0.0 { Vec2::new(x.x.round(), x.y.round()) } else { x };
        Self { x, y: x.leftward(), ..Self::IDENTITY }
    }

    pub fn of(self, point: Vec2) -> Vec2 {
        self.shift.along(self.x, point.x).along(self.y, point.y)
    }

    fn then(self, next: Self) -> Self {
        let linear = Self { shift: Vec2::new(0.0, 0.0), ..next };
        Self { x: linear.of(self.x), y: linear.of(self.y), shift: next.of(self.shift) }
    }

    fn shifted(self, by: Vec2) -> Self {
        Self { shift: self.shift.along(by, 1.0), ..self }
    }

    fn rectangle(self, size: Vec2) -> Geometry {
        let corners = Extent { low: Vec2::new(0.0, 0.0), high: size }.corners().map(|corner| self.of(corner));
        let (extent, is_upright) =
            (Extent::around(&corners), self.x.x * self.x.y == 0.0 && self.y.x * self.y.y == 0.0);
        if is_upright && extent.low.x < extent.high.x && extent.low.y < extent.high.y {
            Geometry::Rect(extent)
        } else {
            Geometry::Polygon(corners.into())
        }
    }

    /// Transforms a rectangle whose corners are quarter ellipses of these radii.
    fn rounded(self, size: Vec2, radii: Vec2) -> Geometry {
        let (across, down) = (self.x.dot(self.x).sqrt() * radii.x, self.y.dot(self.y).sqrt() * radii.y);
        let centre = Vec2::new(size.x / 2.0, size.y / 2.0);
        if radii == centre && across > 0.0 && (across - down).abs() + self.x.dot(self.y).abs() < 1e-9 {
            return Geometry::Circle { centre: self.of(centre), radius: across };
        }
        let corner = |number: usize| {
            let way = Vec2::new(1.0, 0.0).turned((number as f64 + 0.5) * TAU / ELLIPSE_CORNERS as f64);
            let out =
                |way: f64, centre: f64, radius: f64| centre + (centre - radius).copysign(way) + radius * way;
            self.of(Vec2::new(out(way.x, centre.x, radii.x), out(way.y, centre.y, radii.y)))
        };
        Geometry::Polygon((0..ELLIPSE_CORNERS).map(corner).collect())
    }
}

/// The projection converts between a map's own coordinates and the pixels of the screen.
#[derive(Clone, Copy)]
pub struct Projection {
    /// This is a tile's size on the screen.
    tile: Vec2,
    is_isometric: bool,
}

impl Projection {
    pub fn new(width: f64, height: f64, is_isometric: bool) -> Self {
        Self { tile: Vec2::new(width, height), is_isometric }
    }

    /// Returns a tile's size in the map's own coordinates.
    pub fn cell(self) -> Vec2 {
        if self.is_isometric { Vec2::new(self.tile.y, self.tile.y) } else { self.tile }
    }

    fn to_screen(self) -> Affine {
        let half = self.tile.x / self.tile.y / 2.0;
        if self.is_isometric {
            Affine { x: Vec2::new(half, 0.5), y: Vec2::new(-half, 0.5), ..Affine::IDENTITY }
        } else {
            Affine::IDENTITY
        }
    }

    pub fn to_map(self) -> Affine {
        let ratio = self.tile.y / self.tile.x;
        if self.is_isometric {
            Affine { x: Vec2::new(ratio, -ratio), y: Vec2::new(1.0, 1.0), ..Affine::IDENTITY }
        } else {
            Affine::IDENTITY
        }
    }

    /// Returns the transform to the screen from pixels that are measured from an object's position, before it is
    /// turned.
    fn placing(self, at: Vec2, degrees: f64) -> Affine {
        Affine::turn(degrees).shifted(self.to_screen().of(at))
    }

    /// Returns what an object without a tile covers, or `None` for a point, a text or an empty shape. `outer` is
    /// applied last, to the pixels of the screen.
    fn outline(self, [object, template]: [Option<&Object>; 2], outer: Affine) -> Option<Geometry> {
        let field =
            |get: fn(&Object) -> Option<f64>| object.and_then(get).or(template.and_then(get)).unwrap_or(0.0);
        let at = object.map(|object| Vec2::new(object.x, object.y))?;
        let place = self.to_screen().then(self.placing(at, field(|object| object.rotation))).then(outer);
        let (shape, size) = (
            object.filter(|object| object.has_shape()).or(template).or(object)?,
            Vec2::new(field(|object| object.width), field(|object| object.height)),
        );
        if let Some(points) = shape.polygon.as_ref().or(shape.polyline.as_ref()) {
            let mut points: Vec<Vec2> =
                points.iter().map(|&Offset { x, y }| place.of(Vec2::new(x, y))).collect();
            points.dedup();
            return (points.len() > 1).then(|| {
                if shape.polygon.is_some() && points.len() > 2 {
                    Geometry::Polygon(points)
                } else {
                    Geometry::Line(points)
                }
            });
        }
        let shortest = size.x.min(size.y) / 2.0;
        match (size.x != 0.0, size.y != 0.0) {
            _ if shape.point || shape.text.is_some() => None,
            (false, false) => None,
            (true, true) if shape.ellipse => Some(place.rounded(size, Vec2::new(size.x / 2.0, size.y / 2.0))),
            (true, true) if shape.capsule => Some(place.rounded(size, Vec2::new(shortest, shortest))),
            (true, true) => Some(place.rectangle(size)),
            _ => Some(Geometry::Line(vec![place.shift, place.of(size)])),
        }
    }

    /// Returns the collision shapes of a tile of a layer. `corner` is the low corner of its cell, without the
    /// layer's offset.
    pub fn shapes_in_cell(
        self,
        item: &MapItem,
        set: &LoadedTileset,
        gid: u32,
        corner: Vec2,
    ) -> Vec<Geometry> {
        let (own, is_fitted) = (image_size(item, set), set.header.tilerendersize == "grid");
        let size = if is_fitted { self.tile } else { own };
        let bottom_left = self
            .to_screen()
            .of(corner)
            .along(Vec2::new(if self.is_isometric { -self.tile.x / 2.0 } else { 0.0 }, self.tile.y), 1.0);
        let (top_left, drawn) = drawn_in(size, own, gid, Some(set));
        let place = image(own, drawn, gid)
            .shifted(top_left)
            .shifted(Vec2::new(bottom_left.x, bottom_left.y - size.y));
        collision_shapes(item, set, place.shifted(item.nested.offset).then(self.to_map()))
    }

    /// Returns what an object covers or, with `only_shapes`, what its tile's collision shapes cover.
    pub fn object(self, item: &MapItem, set: Option<&LoadedTileset>, only_shapes: bool) -> Vec<Geometry> {
        let outer = Affine::IDENTITY.shifted(item.nested.offset).then(self.to_map());
        let Some((gid, object)) = item.field(|object| object.gid).zip(item.objects[0]) else {
            return Vec::from_iter(self.outline(item.objects, outer));
        };
        let own = set.map_or(self.tile, |set| image_size(item, set));
        let side = |get: fn(&Object) -> Option<f64>, own: f64| {
            item.field(get).filter(|&side| side != 0.0).unwrap_or(own)
        };
        let size = Vec2::new(side(|object| object.width, own.x), side(|object| object.height, own.y));
        let anchor = self.anchor(set.map_or("", |set| &set.header.objectalignment));
        let (within, drawn) = drawn_in(size, own, gid, set);
        let top_left = Vec2::new(within.x - anchor.x * size.x, within.y - anchor.y * size.y);
        let placing =
            self.placing(Vec2::new(object.x, object.y), item.field(|object| object.rotation).unwrap_or(0.0));
        let place = Affine::IDENTITY.shifted(top_left).then(placing).then(outer);
        match set.filter(|_| only_shapes) {
            Some(set) => collision_shapes(item, set, image(own, drawn, gid).then(place)),
            None => vec![place.rectangle(drawn)],
        }
    }

    /// Returns the point of a tile object's image that lies at the object's position, as fractions of its sides.
    fn anchor(self, alignment: &str) -> Vec2 {
        if ["", "unspecified"].contains(&alignment) {
            return Vec2::new(if self.is_isometric { 0.5 } else { 0.0 }, 1.0);
        }
        let share = |low: &str, high: &str| {
            0.5 + (f64::from(alignment.contains(high)) - f64::from(alignment.contains(low))) / 2.0
        };
        Vec2::new(share("left", "right"), share("top", "bottom"))
    }
}

fn image_size(item: &MapItem, set: &LoadedTileset) -> Vec2 {
    let (width, height) = item
        .tile
        .map_or((None, None), |tile| (tile.width.or(tile.imagewidth), tile.height.or(tile.imageheight)));
    Vec2::new(
        width.unwrap_or(set.header.tilewidth).max(1.0),
        height.unwrap_or(set.header.tileheight).max(1.0),
    )
}

/// Returns the top left corner and the size of a tile's image of size `own`, when Tiled draws it in a box of `size` at zero.
fn drawn_in(size: Vec2, own: Vec2, gid: u32, set: Option<&LoadedTileset>) -> (Vec2, Vec2) {
    let (offset, fill) =
        set.map_or((Offset::default(), ""), |set| (set.header.tileoffset, &set.header.fillmode));
    let least = (size.x / own.x).min(size.y / own.y);
    let drawn = if fill == "preserve-aspect-fit" { Vec2::new(own.x * least, own.y * least) } else { size };
    // A diagonal flip turns the image about its middle, and then brings the turned box back to the bottom left corner.
    let (turned, shift) =
        if gid >> 29 & 1 == 1 { (drawn.transposed(), (size.y - size.x) / 2.0) } else { (drawn, 0.0) };
    let corner = Vec2::new(
        (size.x - turned.x) / 2.0 + shift + offset.x / own.x * drawn.x,
        (size.y - turned.y) / 2.0 + shift + offset.y / own.y * drawn.y,
    );
    (corner, turned)
}

/// Returns the transform from the pixels of a tile's image, of size `own`, to a box of `size` at zero. It applies
/// the gid's flips, the diagonal one first.
fn image(own: Vec2, size: Vec2, gid: u32) -> Affine {
    let unit = Affine::scale(1.0 / own.x, 1.0 / own.y);
    let unit = if gid >> 29 & 1 == 1 {
        Affine { x: unit.x.transposed(), y: unit.y.transposed(), ..unit }
    } else {
        unit
    };
    let [across, down] = [31, 30].map(|bit| f64::from(gid >> bit & 1));
    let flips = Affine::scale(1.0 - 2.0 * across, 1.0 - 2.0 * down).shifted(Vec2::new(across, down));
    unit.then(flips).then(Affine::scale(size.x, size.y))
}

/// Returns the tile's collision shapes, transformed by `place`. In a tileset with an isometric grid, Tiled stores
/// them as if on a map of one such tile at the image's bottom left.
fn collision_shapes(item: &MapItem, set: &LoadedTileset, place: Affine) -> Vec<Geometry> {
    let grid = set
        .header
        .grid
        .as_ref()
        .filter(|grid| grid.orientation == "isometric" && grid.width > 0.0 && grid.height > 0.0);
    let editor =
        grid.map_or(Projection::new(1.0, 1.0, false), |grid| Projection::new(grid.width, grid.height, true));
    let origin = grid.map_or(Vec2::new(0.0, 0.0), |grid| {
        Vec2::new(grid.width / 2.0, image_size(item, set).y - grid.height)
    });
    let place = Affine::IDENTITY.shifted(origin).then(place);
    item.shapes()
        .iter()
        .map(|shape| {
            [Some(shape), shape.template.as_ref().and_then(|reference| set.shape_templates.get(reference))]
        })
        .filter(|shapes| !shapes.iter().flatten().any(|shape| is_a_sensor(shape)))
        .filter_map(|shapes| editor.outline(shapes, place))
        .collect()
}
