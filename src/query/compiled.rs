//! The two back ends, in one closed enum.

use super::{Query, Setting, View};
use crate::error::Error;
use crate::grid::{Grid, Overlay};
use crate::limits::Limits;
use crate::mesh::Mesh;
use crate::meter::Meter;
use crate::scene::{Layout, Profile, Scene, Variant, World};

/// A walk area compiled for one profile.
#[derive(Debug)]
pub enum Compiled {
    /// For any flags.
    Grid(Box<Grid>),
    /// For one set of flags.
    Mesh(Box<Mesh>),
}

/// A compiled area under one match, on which queries take turns.
pub enum Stage<'a> {
    Grid(Overlay<'a>),
    Mesh(&'a Mesh, &'a World<'a>, &'a Limits),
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
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        match self {
            Self::Grid(grid) => grid.size_in_bytes(),
            Self::Mesh(mesh) => mesh.size_in_bytes(),
        }
    }

    #[inline]
    pub fn under<'a>(&'a self, world: &'a World<'a>, limits: &'a Limits) -> Stage<'a> {
        match self {
            Self::Grid(grid) => Stage::Grid(Overlay::new(grid, world)),
            Self::Mesh(mesh) => Stage::Mesh(mesh, world, limits),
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
                let ground = &overlay.ground(ignore, Q::visited(checked), meter)?;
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
