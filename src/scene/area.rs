//! A validated walk area.

use super::names::{Condition, Flags, GROUND, Terrain, Terrains, WALL};
use super::{Link, Mask, Structure, surfaces, values};
use crate::field::{Fault, Field};
use crate::geom::{Geometry, SelfCrossing, Space, Vec2, find_self_crossing};
use crate::limits::Limits;
use crate::proto::{self, shape};

/// Comparing two edges of a polygon costs this many units of drawing work.
const COMPARISON_WORK: u64 = 16;

/// A walk area. Its layers apply in the order of the fields, each over those before it.
#[derive(Debug)]
pub struct Area {
    pub mask: Option<Layer>,
    pub walkable: Vec<Shape>,
    pub paint: Option<Layer>,
    pub blocked: Vec<Shape>,
    /// The structure is empty in a flat scene.
    pub structure: Structure,
    pub links: Vec<Link>,
    pub terrains: Terrains,
    pub flags: Flags,
}

impl Area {
    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.walkable.iter().chain(&self.blocked)
    }
}

/// A mask, and the terrain of each of its marks.
#[derive(Debug)]
pub struct Layer {
    pub cells: Mask,
    pub terrains: Box<[Terrain; 128]>,
}

#[derive(Debug)]
pub struct Shape {
    pub name: String,
    pub geometry: Geometry,
    /// A blocked shape has the terrain [`WALL`].
    pub terrain: Terrain,
    pub condition: Condition,
}

/// Validates one walk area. Each has its own allowance of work, so it makes no difference whether a scene comes whole or a variant
/// at a time.
pub struct AreaReader<'a> {
    limits: &'a Limits,
    space: Space,
    comparisons_left: u64,
    terrains: Terrains,
    flags: Flags,
}

impl<'a> AreaReader<'a> {
    pub fn new(space: Space, limits: &'a Limits) -> Self {
        Self {
            space,
            limits,
            comparisons_left: limits.max_drawing_work / COMPARISON_WORK,
            terrains: Terrains::default(),
            flags: Flags::default(),
        }
    }

    /// Validates one walk area. Its `source` must have been read in already.
    pub fn area(mut self, message: &proto::WalkArea, field: &Field) -> Result<Area, Fault> {
        debug_assert!(message.source.is_none(), "the source must have been read in");
        surfaces::check_fields(message, self.space, field)?;
        let shapes = message.walkable.len()
            + message.blocked.len()
            + message.surfaces.len()
            + message.walls.len()
            + message.meshes.len();
        field.at_most(shapes, "shapes", self.limits.max_shapes, "max_shapes")?;
        let links_field = field.member("links");
        links_field.at_most(message.links.len(), "links", self.limits.max_links, "max_links")?;
        Ok(Area {
            mask: self.layer(message.mask.as_ref(), &field.member("mask"))?,
            walkable: self.shapes(&message.walkable, true, &field.member("walkable"))?,
            paint: self.layer(message.paint.as_ref(), &field.member("paint"))?,
            blocked: self.shapes(&message.blocked, false, &field.member("blocked"))?,
            structure: Structure::new(
                message,
                self.space,
                (&mut self.terrains, &mut self.flags),
                field,
                self.limits,
            )?,
            links: (message.links.iter().enumerate())
                .map(|(index, link)| {
                    Link::new(link, self.space, &mut self.flags, &links_field.item(index), self.limits)
                })
                .collect::<Result<_, _>>()?,
            terrains: self.terrains,
            flags: self.flags,
        })
    }

    fn layer(&mut self, message: Option<&proto::Mask>, field: &Field) -> Result<Option<Layer>, Fault> {
        let Some(cells) = Mask::new(message, field, self.limits)? else { return Ok(None) };
        let mut terrains = Box::new([WALL; 128]);
        terrains[usize::from(Mask::GROUND)] = GROUND;
        self.terrains.uses_ground |= cells.has(Mask::GROUND);
        for (&mark, name) in cells.legend.iter().filter(|&(&mark, _)| cells.has(mark)) {
            terrains[usize::from(mark)] = self.terrains.number(name, &field.member("legend"))?;
        }
        Ok(Some(Layer { cells, terrains }))
    }

    fn shapes(
        &mut self,
        messages: &[proto::Shape],
        is_ground: bool,
        field: &Field,
    ) -> Result<Vec<Shape>, Fault> {
        messages
            .iter()
            .enumerate()
            .map(|(index, shape)| self.shape(shape, is_ground, &field.item(index)))
            .collect()
    }

    fn shape(&mut self, message: &proto::Shape, is_ground: bool, field: &Field) -> Result<Shape, Fault> {
        values::optional_name(&message.name, &field.member("name"))?;
        let limits = self.limits;
        let geometry = match &message.geometry {
            None => return Err(field.invalid("needs one of rect, circle, polygon or line")),
            Some(shape::Geometry::Rect(rect)) => {
                Geometry::Rect(values::rect(rect, &field.member("rect"), limits)?)
            }
            Some(shape::Geometry::Circle(circle)) => {
                let field = field.member("circle");
                Geometry::Circle {
                    centre: values::position(circle.x, circle.y, &field, limits)?,
                    radius: values::length(circle.radius, &field.member("radius"), limits)?,
                }
            }
            Some(shape::Geometry::Polygon(outline)) => {
                Geometry::Polygon(self.polygon(outline, &field.member("polygon"))?)
            }
            Some(shape::Geometry::Line(outline)) => {
                Geometry::Line(self.points(outline, 2, &field.member("line"))?)
            }
        };
        let terrain_field = field.member("terrain");
        let terrain = match (is_ground, message.terrain.as_str()) {
            (true, name) => self.terrains.number(name, &terrain_field)?,
            (false, "") => WALL,
            (false, _) => {
                return Err(terrain_field.invalid(
                    "a blocked shape has none; to block only some characters, make the shape walkable and list its \
                     terrain in their blocked_terrains",
                ));
            }
        };
        let condition = self.flags.condition(&message.when, &message.unless, field)?;
        Ok(Shape { name: message.name.clone(), geometry, terrain, condition })
    }

    fn polygon(&mut self, outline: &proto::Outline, field: &Field) -> Result<Vec<Vec2>, Fault> {
        let points = self.points(outline, 3, field)?;
        match find_self_crossing(&points, &mut self.comparisons_left) {
            SelfCrossing::None => Ok(points),
            SelfCrossing::Between(first, second) => Err(field.invalid(format!(
                "crosses itself, at the edges that leave points {first} and {second}; list the corners in \
                 order, or split it in two"
            ))),
            SelfCrossing::Unknown => Err(field
                .past_limit(
                    "checking the polygons for crossings",
                    self.limits.max_drawing_work,
                    "max_drawing_work",
                )
                .advise("use polygons with fewer points")),
        }
    }

    fn points(&self, outline: &proto::Outline, fewest: usize, field: &Field) -> Result<Vec<Vec2>, Fault> {
        let (field, count) = (field.member("points"), outline.points.len());
        if count < fewest {
            return Err(field.invalid(format!("needs at least {fewest} points, not {count}")));
        }
        field.at_most(count, "points", self.limits.max_outline_points, "max_outline_points")?;
        (outline.points.iter().enumerate())
            .map(|(index, point)| values::position(point.x, point.y, &field.item(index), self.limits))
            .collect()
    }
}
