//! What each query means: snapping, exact goals, partial routes, drops and batches, each policy
//! written once.

mod batch;
mod check_path;
mod drop_target;
mod get_grid;
mod moves;
mod nearest_legal;
mod route;

use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::grid::{Ground, Overlay, Place};
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto;
use crate::scene::{Profile, Scene, Variant, values};
pub use batch::Batch;
pub use get_grid::summary_message;

/// A request that is answered from one compiled grid.
pub trait Query {
    /// The request's own values, validated.
    type Checked;
    type Response;

    fn address(&self) -> Address<'_>;

    /// Runs before the grid is fetched, so that bad input never waits for a compile.
    fn check(&self, limits: &Limits) -> Result<Self::Checked, Error>;

    /// Positions that cost more for this query alone.
    fn visited(_: &Self::Checked) -> &[Vec2] {
        &[]
    }

    fn answer(&self, checked: Self::Checked, view: &View, meter: &mut Meter)
    -> Result<Self::Response, Error>;

    /// Answers on the grid of the overlay, which is the one for `profile`.
    #[inline]
    fn answer_on<'a>(
        &'a self,
        checked: Self::Checked,
        (setting, profile): (Setting, &Profile),
        overlay: &mut Overlay<'a>,
        meter: &mut Meter,
    ) -> Result<Self::Response, Error> {
        let ground = overlay.ground(self.address().ignore, Self::visited(&checked), meter)?;
        let Setting { scene, variant, revision } = setting;
        self.answer(checked, &View { scene, variant, profile, ground, revision }, meter)
    }
}

/// The fields by which every request chooses its ground.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub scene: &'a str,
    pub variant: &'a str,
    pub profile: &'a str,
    pub world: Option<&'a proto::World>,
    pub ignore: &'a [String],
}

/// Implements [`Query::address`] for a request that has all of those fields.
macro_rules! address_from_fields {
    () => {
        fn address(&self) -> super::Address<'_> {
            let Self { scene, variant, profile, world, ignore, .. } = self;
            super::Address { scene, variant, profile, world: world.as_ref(), ignore }
        }
    };
}
use address_from_fields;

/// One variant of one revision of a scene.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub scene: &'a Scene,
    pub variant: &'a Variant,
    pub revision: u32,
}

/// A setting as one kind of character sees it in one match.
pub struct View<'a> {
    scene: &'a Scene,
    variant: &'a Variant,
    profile: &'a Profile,
    ground: Ground<'a>,
    revision: u32,
}

impl View<'_> {
    /// The point itself if a route can end there, and otherwise the nearest legal cell centre.
    #[inline]
    fn place(&self, point: Vec2, meter: &mut Meter) -> Result<Place, Error> {
        self.ground.place(point).map_or_else(|| self.nearest_centre(point, meter), Ok)
    }

    /// The point itself if it is legal, and otherwise the nearest legal cell centre.
    fn legal_point(&self, point: Vec2, meter: &mut Meter) -> Result<Vec2, Error> {
        if self.ground.is_legal(point) { Ok(point) } else { Ok(self.nearest_centre(point, meter)?.point) }
    }

    fn nearest_centre(&self, point: Vec2, meter: &mut Meter) -> Result<Place, Error> {
        self.ground.nearest_centre(point, meter)?.ok_or(Error::NoGround)
    }
}

fn check_snap(snap: i32) -> Result<(), Error> {
    match values::enum_value(snap, &Field::top("snap"), proto::Snap::as_str_name)? {
        proto::Snap::Unspecified | proto::Snap::Nearest => Ok(()),
    }
}

#[inline]
fn required_point(point: Option<proto::Point>, name: &str, limits: &Limits) -> Result<Vec2, Error> {
    Ok(values::required_point(point.as_ref(), &Field::top(name), limits)?)
}

fn point_message(point: Vec2) -> Option<proto::Point> {
    Some(proto::Point::new(point.x, point.y))
}
