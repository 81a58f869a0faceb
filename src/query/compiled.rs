//! The back ends, in one closed enum.

use super::{Query, Setting, View};
use crate::error::Error;
use crate::geom::Vec2;
use crate::grid::{Grid, Overlay};
use crate::limits::Limits;
use crate::mesh::Mesh;
use crate::meter::Meter;
use crate::scene::{Layout, Profile, Scene, Variant, World};
use crate::surface::{self, Level};

/// A walk area compiled for one profile.
#[derive(Debug)]
pub enum Compiled {
    /// For any flags.
    Grid(Box<Grid>),
    /// For one set of flags.
    Mesh(Box<Mesh>),
    /// For one set of flags.
    Level(Box<Level>),
}

/// A compiled area under one match, on which queries take turns.
pub enum Stage<'a> {
    Grid(Overlay<'a>),
    Mesh(&'a Mesh, &'a World<'a>, &'a Limits),
    Level(surface::Overlay<'a>),
}

impl Compiled {
    /// `flags` says by number which are set.
    pub fn new(
        scene: &Scene,
        variant: &Variant,
        profile: &Profile,
        flags: &[bool],
        limits: &Limits,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        Ok(match &scene.layout {
            Layout::Cells(frame) => Self::Grid(Grid::compile(&variant.area, frame, profile, meter)?.into()),
            Layout::Boxes(plan) => {
                Self::Mesh(Mesh::compile(&variant.area, plan, profile, flags, limits, meter)?.into())
            }
            Layout::Columns(frame) => {
                Self::Level(Level::compile(&variant.area, frame, profile, flags, limits, meter)?.into())
            }
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        match self {
            Self::Grid(grid) => grid.size_in_bytes(),
            Self::Mesh(mesh) => mesh.size_in_bytes(),
            Self::Level(level) => level.size_in_bytes(),
        }
    }

    #[inline]
    pub fn under<'a>(&'a self, world: &'a World<'a>, limits: &'a Limits) -> Stage<'a> {
        match self {
            Self::Grid(grid) => Stage::Grid(Overlay::new(grid, world)),
            Self::Mesh(mesh) => Stage::Mesh(mesh, world, limits),
            Self::Level(level) => Stage::Level(surface::Overlay::new(level, world, limits)),
        }
    }
}

impl<'a> Stage<'a> {
    /// `profile` is the one that the area was compiled for.
    #[inline]
    pub fn answer<Q: Query>(
        &mut self,
        request: &'a Q,
        checked: &Q::Checked,
        setting: Setting,
        profile: &Profile,
        meter: &mut Meter,
    ) -> Result<Q::Response, Error> {
        let (Setting { scene, variant, revision }, ignore) = (setting, request.address().ignore);
        match self {
            Self::Grid(overlay) => {
                let visited: Vec<Vec2> = Q::visited(checked).iter().map(|point| point.plan()).collect();
                let ground = &overlay.ground(ignore, &visited, meter)?;
                request.answer(checked, &View { scene, variant, profile, ground, revision }, meter)
            }
            Self::Level(overlay) => {
                let visited = Q::visited(checked).iter().map(|&point| scene.space.exchange(point));
                let ground = &overlay.ground(ignore, visited, meter)?;
                request.answer(checked, &View { scene, variant, profile, ground, revision }, meter)
            }
            Self::Mesh(mesh, world, limits) => {
                request.check_for_walk_boxes()?;
                mesh.with_obstacles(world, ignore, limits, meter, |ground, meter| {
                    request.answer(checked, &View { scene, variant, profile, ground, revision }, meter)
                })
            }
        }
    }
}
