//! A map's outlines as a scene of walk boxes.

use footpath::proto::{Outline, Point, Scene, SceneKind, Shape, WalkArea, shape};

use crate::any_angle::outlines;
use crate::map::{Cell, Map};

/// The same polygons that `polyanya` is given: the island that `on` is on, less its holes.
pub fn traced(map: &Map, on: Cell) -> Scene {
    let mut shapes = outlines(map, on).into_iter().map(|ring| {
        let points = ring.iter().map(|corner| Point::new(corner.x.into(), corner.y.into())).collect();
        Shape { geometry: Some(shape::Geometry::Polygon(Outline { points })), ..Default::default() }
    });
    let area = WalkArea {
        walkable: shapes.next().into_iter().collect(),
        blocked: shapes.collect(),
        ..Default::default()
    };
    let (name, kind) = (map.scene.name.clone(), SceneKind::WalkBoxes.into());
    Scene { name, kind, variants: [("default".to_owned(), area)].into(), ..Default::default() }
}
