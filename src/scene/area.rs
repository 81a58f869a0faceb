//! A validated walk area.

use super::{Mask, values};
use crate::field::{Fault, Field};
use crate::geom::{Geometry, SelfCrossing, Vec2, find_self_crossing};
use crate::limits::Limits;
use crate::proto::{self, shape};

/// What comparing two edges of a polygon costs, in units of drawing work.
const COMPARISON_WORK: u64 = 16;

/// The layers in the order in which they apply.
#[derive(Debug)]
pub struct Area {
    pub mask: Option<Mask>,
    pub walkable: Vec<Shape>,
    pub paint: Option<Mask>,
    pub blocked: Vec<Shape>,
}

#[derive(Debug)]
pub struct Shape {
    pub name: String,
    pub geometry: Geometry,
}

/// Validates the walk areas of one request, which share one allowance of work.
pub struct AreaReader<'a> {
    limits: &'a Limits,
    comparisons_left: u64,
}

impl<'a> AreaReader<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Self { limits, comparisons_left: limits.max_drawing_work / COMPARISON_WORK }
    }

    /// Any `source` must have been read in already.
    pub fn area(&mut self, message: &proto::WalkArea, field: &Field) -> Result<Area, Fault> {
        let shapes = message.walkable.len() + message.blocked.len();
        field.at_most(shapes, "shapes", self.limits.max_shapes, "max_shapes")?;
        Ok(Area {
            mask: Mask::new(message.mask.as_ref(), &field.member("mask"), self.limits)?,
            walkable: self.shapes(&message.walkable, &field.member("walkable"))?,
            paint: Mask::new(message.paint.as_ref(), &field.member("paint"), self.limits)?,
            blocked: self.shapes(&message.blocked, &field.member("blocked"))?,
        })
    }

    fn shapes(&mut self, messages: &[proto::Shape], field: &Field) -> Result<Vec<Shape>, Fault> {
        messages.iter().enumerate().map(|(index, message)| self.shape(message, &field.item(index))).collect()
    }

    fn shape(&mut self, message: &proto::Shape, field: &Field) -> Result<Shape, Fault> {
        if !message.name.is_empty() {
            values::name(&message.name, &field.member("name"))?;
        }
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
        Ok(Shape { name: message.name.clone(), geometry })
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
