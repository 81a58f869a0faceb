//! The back ends, in one closed enum.

use std::sync::Arc;

use super::steer::Setting;
use super::{Query, Selection, View};
use crate::crowd;
use crate::error::{Error, quoted};
use crate::geom::{Vec2, Vec3};
use crate::grid::{Grid, Overlay};
use crate::limits::Limits;
use crate::mesh::{self, Mesh};
use crate::scene::kinds::{HAS_GRID, HAS_SURFACES, HAS_WALK_BOXES};
use crate::scene::{DEFAULT_NAME, Layout, Profile, Scene, Variant, World};
use crate::surface::{self, Surface};
use crate::watchdog::Watchdog;

/// A walk area compiled for one profile.
#[derive(Debug)]
pub enum Compiled {
    /// A grid serves any flags.
    Grid(Box<Grid>),
    /// Walk boxes are compiled for one set of flags.
    Mesh(Box<Mesh>),
    /// Surfaces serve any flags.
    Surface(Box<Surface>),
}

/// A compiled area under one match, on which queries take turns.
pub struct MatchOverlay<'a> {
    world: &'a World<'a>,
    overlay: AnyOverlay<'a>,
}

enum AnyOverlay<'a> {
    Grid(Overlay<'a>),
    Mesh(mesh::Overlay<'a>),
    Surface(surface::Overlay<'a>),
}

impl Compiled {
    /// Compiles a variant. `flags` says, by number, which flags are set. Surfaces share what they can with one of `earlier`.
    pub fn new(
        input @ (_, _, profile): (&Scene, &Variant, &Profile),
        flags: &[bool],
        earlier: &[Arc<Self>],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        Self::of_kind(input, flags, earlier, limits, watchdog).map_err(|error| match error {
            Error::LimitExceeded { field, problem } if profile.name != DEFAULT_NAME => Error::LimitExceeded {
                field,
                problem: format!("for the profile {}, {problem}", quoted(&profile.name)),
            },
            other => other,
        })
    }

    fn of_kind(
        (scene, variant, profile): (&Scene, &Variant, &Profile),
        flags: &[bool],
        earlier: &[Arc<Self>],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        Ok(match &scene.layout {
            Layout::Cells(frame) if HAS_GRID => {
                Self::Grid(Grid::compile(&variant.area, frame, profile, watchdog)?.into())
            }
            Layout::Boxes(plan) if HAS_WALK_BOXES => {
                Self::Mesh(Mesh::compile(&variant.area, plan, profile, flags, limits, watchdog)?.into())
            }
            Layout::Surfaces(frame) if HAS_SURFACES => {
                let surfaces = earlier.iter().filter_map(|other| {
                    if let Self::Surface(surface) = &**other { Some(&**surface) } else { None }
                });
                Self::Surface(
                    Surface::compile(
                        (&variant.area, frame, profile),
                        &Vec::from_iter(surfaces),
                        limits,
                        watchdog,
                    )?
                    .into(),
                )
            }
            _ => left_out(),
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        match self {
            Self::Grid(grid) => grid.size_in_bytes(),
            Self::Mesh(mesh) => mesh.size_in_bytes(),
            Self::Surface(surface) => surface.size_in_bytes(),
        }
    }

    /// Answers a query on an overlay of its own, which has its obstacles as well as the world's.
    #[inline]
    pub fn answer<Q: Query>(
        &self,
        (request, checked): (&Q, &Q::Checked),
        (selection, profile): (Selection, &Profile),
        (world, limits): (&World, &Limits),
        watchdog: &mut Watchdog,
    ) -> Result<Q::Response, Error> {
        let own = request.obstacles();
        let extended = (!own.is_empty()).then(|| world.with(own, selection.scene, limits)).transpose()?;
        self.under(extended.as_ref().unwrap_or(world), limits)
            .answer(request, checked, selection, profile, watchdog)
    }

    /// Lays a match over the area. Nothing is drawn until a query needs it.
    #[inline]
    pub fn under<'a>(&'a self, world: &'a World<'a>, limits: &'a Limits) -> MatchOverlay<'a> {
        let overlay = match self {
            Self::Grid(grid) if HAS_GRID => AnyOverlay::Grid(Overlay::new(grid, world)),
            Self::Mesh(mesh) if HAS_WALK_BOXES => AnyOverlay::Mesh(mesh::Overlay::new(mesh, world, limits)),
            Self::Surface(surface) if HAS_SURFACES => {
                AnyOverlay::Surface(surface::Overlay::new(surface, world, limits))
            }
            _ => left_out(),
        };
        MatchOverlay { world, overlay }
    }
}

impl<'a> MatchOverlay<'a> {
    /// Makes walk boxes share their cuts with other overlays of the same area and match.
    pub fn share(&mut self, cuts: &'a mesh::Cuts) {
        if let AnyOverlay::Mesh(overlay) = &mut self.overlay {
            overlay.share(cuts);
        }
    }

    /// Returns the ground with every obstacle in place, for a crowd to walk on.
    pub fn for_crowd<'b>(
        &'b mut self,
        setting: Setting<'b>,
        watchdog: &mut Watchdog,
    ) -> Result<Box<dyn crowd::Ground + 'b>, Error> {
        Ok(match &mut self.overlay {
            AnyOverlay::Grid(overlay) if HAS_GRID => setting.on(overlay.ground(&[], &[], watchdog)?),
            AnyOverlay::Surface(overlay) if HAS_SURFACES => setting.on(overlay.ground(&[], &[], watchdog)?),
            AnyOverlay::Mesh(overlay) if HAS_WALK_BOXES => setting.on(overlay.ground(watchdog)?),
            _ => left_out(),
        })
    }

    /// Answers one query. `profile` must be the one that the area was compiled for.
    #[inline]
    pub fn answer<Q: Query>(
        &mut self,
        request: &'a Q,
        checked: &Q::Checked,
        selection: Selection,
        profile: &Profile,
        watchdog: &mut Watchdog,
    ) -> Result<Q::Response, Error> {
        let (Selection { scene, variant, revision }, ignore, world) =
            (selection, request.address().ignore, self.world);
        match &mut self.overlay {
            AnyOverlay::Grid(overlay) if HAS_GRID => {
                let visited: Vec<Vec2> = Q::visited(checked).iter().map(|point| point.plan()).collect();
                let ground = &overlay.ground(ignore, &visited, watchdog)?;
                request.answer(checked, &View { scene, variant, profile, world, ground, revision }, watchdog)
            }
            AnyOverlay::Surface(overlay) if HAS_SURFACES => {
                let visited: Vec<Vec3> =
                    Q::visited(checked).iter().map(|&point| scene.space.exchange(point)).collect();
                let ground = &overlay.ground(ignore, &visited, watchdog)?;
                request.answer(checked, &View { scene, variant, profile, world, ground, revision }, watchdog)
            }
            AnyOverlay::Mesh(overlay) if HAS_WALK_BOXES => {
                request.check_for_walk_boxes()?;
                overlay.answer(ignore, watchdog, |ground, watchdog| {
                    request.answer(
                        checked,
                        &View { scene, variant, profile, world, ground, revision },
                        watchdog,
                    )
                })
            }
            _ => left_out(),
        }
    }
}

fn left_out() -> ! {
    unreachable!("a scene is refused if this build has left out its kind")
}
