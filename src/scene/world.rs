//! A validated match: the flags and obstacles of one request.

use super::structure::{box_corners, box_size};
use super::surfaces::needs_surfaces;
use super::{Layout, Scene, Variant, needs_cells, needs_flat, values};
use crate::error::{Error, choices};
use crate::field::{Fault, Field};
use crate::geom::{Extent, Geometry, Space, Vec2, Vec3};
use crate::limits::Limits;
use crate::proto::{self, obstacle};
use crate::sort::SharedSort;

const FIELD: Field = Field::top("world");

/// With more ids than this to ignore, sorting them is quicker than trying each.
const FEW_IDS: usize = 8;

#[derive(Debug, Default)]
pub struct World<'a> {
    /// This says by number whether each flag of the variant is set. A flag beyond the end is not set.
    pub flags: Vec<bool>,
    pub obstacles: Vec<Obstacle<'a>>,
}

#[derive(Clone, Debug)]
pub struct Obstacle<'a> {
    pub id: &'a str,
    pub middle: Vec2,
    /// This is the height of the middle, which matters only on surfaces.
    pub height: f64,
    /// The geometry is `None` if the obstacle takes only the cell that holds its middle.
    pub geometry: Option<Geometry>,
    /// A box has its corners here, in the order of a wall's. Its geometry is then only the rectangle round them.
    pub corners: Option<Box<[Vec3; 8]>>,
    /// Crossing a soft obstacle multiplies the cost by this factor, which is 1 or more. A hard obstacle has `None`.
    pub cost: Option<f64>,
}

impl<'a> World<'a> {
    #[inline]
    pub fn new(
        message: Option<&'a proto::World>,
        scene: &Scene,
        variant: &Variant,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let Some(message) = message else { return Ok(Self::default()) };
        let field = FIELD.member("obstacles");
        let obstacles = with_more(&[], &message.obstacles, (scene, &field), limits)?;
        let numbers = &variant.area.flags.0;
        let mut flags = vec![false; numbers.len()];
        for name in &message.flags {
            match numbers.get(name) {
                Some(&number) => flags[number] = true,
                None if message.ignore_unknown_flags || scene.flags.contains(name) => {}
                None => {
                    return Err(Error::FlagNotFound { name: name.clone(), choices: choices(&scene.flags) });
                }
            }
        }
        Ok(Self { flags, obstacles })
    }

    /// Returns this match with the obstacles of one query added.
    pub fn with(&self, more: &'a [proto::Obstacle], scene: &Scene, limits: &Limits) -> Result<Self, Error> {
        let obstacles = with_more(&self.obstacles, more, (scene, &Field::top("obstacles")), limits)?;
        Ok(Self { flags: self.flags.clone(), obstacles })
    }

    /// Tells for each obstacle, in order, whether it has one of the ids.
    pub fn ignored(&self, ids: &'a [String]) -> impl Iterator<Item = bool> {
        let mut sorted: Vec<&str> = Vec::new();
        if ids.len() > FEW_IDS {
            sorted.extend(ids.iter().map(String::as_str));
            sorted.shared_sort();
        }
        self.obstacles.iter().map(move |&Obstacle { id, .. }| {
            !id.is_empty()
                && if sorted.is_empty() {
                    ids.iter().any(|other| other == id)
                } else {
                    sorted.binary_search(&id).is_ok()
                }
        })
    }
}

/// Returns some obstacles that have been validated, followed by more that `field` names.
#[inline]
fn with_more<'a>(
    known: &[Obstacle<'a>],
    more: &'a [proto::Obstacle],
    (scene, field): (&Scene, &Field),
    limits: &Limits,
) -> Result<Vec<Obstacle<'a>>, Error> {
    field.at_most(known.len() + more.len(), "obstacles", limits.max_obstacles, "max_obstacles")?;
    let mut obstacles = Vec::with_capacity(known.len() + more.len());
    obstacles.extend_from_slice(known);
    for (index, obstacle) in more.iter().enumerate() {
        obstacles.push(Obstacle::new(obstacle, scene.space, &field.item(index), limits)?);
    }
    match &scene.layout {
        Layout::Cells(frame) | Layout::Surfaces(frame) => {
            let shapes = obstacles.iter().filter_map(|obstacle| obstacle.geometry.as_ref());
            let cells: u64 = shapes.map(|shape| shape.cells_covered(frame)).sum();
            field.at_most(
                cells as usize,
                "cells under obstacles",
                limits.max_overlay_cells,
                "max_overlay_cells",
            )?;
        }
        Layout::Boxes(_) => {
            if let Some(index) = obstacles[known.len()..].iter().position(|obstacle| obstacle.cost.is_some())
            {
                return Err(needs_cells(&field.item(index).member("cost"), "obstacles there are hard").into());
            }
            if let Some(index) =
                obstacles[known.len()..].iter().position(|obstacle| obstacle.geometry.is_none())
            {
                return Err(needs_cells(
                    &field.item(index).member("radius"),
                    "a radius of 0 blocks nothing there",
                )
                .into());
            }
        }
    }
    Ok(obstacles)
}

impl<'a> Obstacle<'a> {
    #[inline(always)]
    fn new(
        message: &'a proto::Obstacle,
        space: Space,
        field: &Field,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let radius_field = field.member("radius");
        let radius = values::not_negative(message.radius, &radius_field)?;
        let (middle, mut geometry) = match &message.geometry {
            None => return Err(field.invalid("needs one of rect or at")),
            Some(obstacle::Geometry::Rect(_)) if space != Space::Flat => {
                return Err(needs_flat(&field.member("rect"), "use `at` with a radius or a size"));
            }
            Some(obstacle::Geometry::Rect(_)) if radius != 0.0 => {
                return Err(radius_field.invalid("goes only with `at`; make the rect larger instead"));
            }
            Some(obstacle::Geometry::Rect(rect)) => {
                let extent = values::rect(rect, &field.member("rect"), limits)?;
                (
                    extent.low.along(Vec2::new(rect.width, rect.height), 0.5).into(),
                    Some(Geometry::Rect(extent)),
                )
            }
            Some(obstacle::Geometry::At(at)) => {
                let middle = space.exchange(values::point(at, &field.member("at"), limits)?);
                let radius =
                    (radius > 0.0).then(|| values::length(radius, &radius_field, limits)).transpose()?;
                (middle, radius.map(|radius| Geometry::Circle { centre: middle.plan(), radius }))
            }
        };
        let is_box = message.size.is_some() || message.rotation.is_some();
        let corners = is_box.then(|| corners_of_box(message, space, field, limits)).transpose()?;
        if let Some(corners) = &corners {
            geometry = Some(Geometry::Rect(Extent::around(&corners.map(Vec3::plan))));
        }
        let cost =
            message.cost.map(|cost| values::cost_factor(cost, 1.0, &field.member("cost"))).transpose()?;
        Ok(Self { id: &message.id, middle: middle.plan(), height: middle.z, geometry, corners, cost })
    }
}

#[cold]
fn corners_of_box(
    message: &proto::Obstacle,
    space: Space,
    field: &Field,
    limits: &Limits,
) -> Result<Box<[Vec3; 8]>, Fault> {
    let (Some(obstacle::Geometry::At(at)), false) = (message.geometry, space == Space::Flat) else {
        return Err(needs_surfaces(&field.member(if message.size.is_some() { "size" } else { "rotation" })));
    };
    if message.radius != 0.0 {
        return Err(field
            .member("radius")
            .invalid("does not go with `size` or `rotation`; make the box larger instead"));
    }
    let size = space.exchange(box_size(message.size, &field.member("size"), limits)?);
    box_corners((Some(at), message.rotation), size, space, field, limits).map(Box::new)
}
