//! What each query means: snapping, exact goals, partial routes and drops, each policy written once.

mod drop_target;
mod nearest_legal;
mod route;

use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::grid::{Grid, Island, Place};
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto;
use crate::scene::{Profile, Scene, values};

/// A request that is answered from one compiled grid.
pub trait Query {
    /// The request's own values, validated.
    type Checked;
    type Response;

    fn address(&self) -> Address<'_>;

    /// Runs before the grid is fetched, so that bad input never waits for a compile.
    fn check(&self, limits: &Limits) -> Result<Self::Checked, Error>;

    fn answer(&self, checked: Self::Checked, view: &View, meter: &mut Meter)
    -> Result<Self::Response, Error>;
}

/// The names by which a request chooses its grid.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub scene: &'a str,
    pub variant: &'a str,
    pub profile: &'a str,
}

/// One revision of a scene, in one variant, as one kind of character sees it.
pub struct View<'a> {
    pub scene: &'a Scene,
    pub profile: &'a Profile,
    pub grid: &'a Grid,
    pub revision: u32,
}

/// A point made legal.
#[derive(Clone, Copy)]
struct Snapped {
    place: Place,
    moved: bool,
}

impl View<'_> {
    /// The point itself if it is legal, and on `island` where one is given; else the nearest that is.
    #[inline]
    fn snap(&self, point: Vec2, island: Option<Island>, meter: &mut Meter) -> Result<Snapped, Error> {
        match self.grid.place(point) {
            Some(place) if island.is_none_or(|island| self.grid.island(place) == island) => {
                Ok(Snapped { place, moved: false })
            }
            _ => Ok(Snapped { place: self.nearest_centre(point, island, meter)?, moved: true }),
        }
    }

    fn nearest_centre(&self, point: Vec2, island: Option<Island>, meter: &mut Meter) -> Result<Place, Error> {
        self.grid.nearest_centre(point, island, meter)?.ok_or(Error::NoGround)
    }
}

fn check_snap(snap: i32) -> Result<(), Error> {
    match values::enum_value(snap, &Field::top("snap"), proto::Snap::as_str_name)? {
        proto::Snap::Unspecified | proto::Snap::Nearest => Ok(()),
    }
}

fn point_message(point: Vec2) -> Option<proto::Point> {
    Some(proto::Point::new(point.x, point.y))
}
