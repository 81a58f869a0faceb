//! What each query means: snapping, exact goals, partial routes, drops and batches. Each has a file, and is written once for
//! all back ends.
//!
//! Every request is a [`Query`]. The navigator first calls [`Query::check`], then fetches the [`Compiled`] area that the
//! request's [`Address`] names, and lays the match over it. That overlay calls [`Query::answer`] with a [`View`] of
//! whichever back end it has. A [`Batch`] does the same for many queries, which share one overlay for each profile.
//! [`Steer`] alone is no [`Query`], because it needs the overlays of several profiles at once. [`blockers`] says what
//! was in the way.

mod batch;
pub mod blockers;
mod check_path;
mod compiled;
mod drop_target;
mod flood;
mod get_grid;
mod moves;
mod nearest_legal;
mod pick_points;
mod route;
mod search_notes;
mod steer;

use crate::backend::{Backend, Located, Movement, Position, Reachable, Smoothing};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto;
use crate::scene::{Profile, Scene, Variant, World, values};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;
pub use batch::Batch;
pub use compiled::Compiled;
pub use get_grid::Figures;
pub use route::MOST_VISITED;
pub use steer::Steer;

/// A request can list at most this many goals, sources, probes or threats, and ask for as many points.
pub const MOST_POINTS: usize = 16_384;

/// A request that is answered from one compiled walk area.
pub trait Query {
    /// These are the request's own values, validated. Its points are in the scene's own axes.
    type Checked;
    type Response;

    fn address(&self) -> Address<'_>;

    /// Validates the request. It runs before the grid is fetched, so that bad input never waits for a compile.
    fn check(&self, limits: &Limits) -> Result<Self::Checked, Error>;

    /// Returns the positions that cost more for this query alone.
    fn visited(_: &Self::Checked) -> &[Vec3] {
        &[]
    }

    /// Returns the obstacles that this query alone has, besides the world's.
    fn obstacles(&self) -> &[proto::Obstacle] {
        &[]
    }

    /// Returns the request and the response as a route's, if that is to be explained.
    fn to_explain<'a>(
        &'a self,
        _: &'a mut Self::Response,
    ) -> Option<(&'a proto::RouteRequest, &'a mut proto::RouteResponse)> {
        None
    }

    /// Refuses the fields that need cells, which walk boxes do not have.
    fn check_for_walk_boxes(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Answers the request from the ground that it addressed.
    fn answer<G: Backend>(
        &self,
        checked: &Self::Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<Self::Response, Error>;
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
pub struct Selection<'a> {
    pub scene: &'a Scene,
    pub variant: &'a Variant,
    pub revision: u32,
}

/// A [`Selection`] as one profile sees it in one match.
pub struct View<'a, G> {
    scene: &'a Scene,
    variant: &'a Variant,
    profile: &'a Profile,
    world: &'a World<'a>,
    ground: &'a G,
    revision: u32,
}

impl<G: Backend> View<'_, G> {
    /// Takes a point from the scene's own axes to the back end's.
    #[inline]
    fn point(&self, given: Vec3) -> G::Point {
        self.scene.space.exchange(given).into()
    }

    /// Takes a point of the back end's to the scene's own axes.
    #[inline]
    fn message(&self, point: G::Point) -> proto::Point {
        self.scene.space.message(point.in_3d())
    }

    #[inline]
    fn waypoint(&self, (point, movement): (G::Point, Movement)) -> proto::Waypoint {
        let (movement, link) = match movement {
            Movement::Walk => (proto::Movement::Walk, String::new()),
            Movement::Slide => (proto::Movement::Slide, String::new()),
            Movement::Jump => (proto::Movement::Jump, String::new()),
            Movement::Link(link) => (proto::Movement::Link, self.ground.links()[link].name.clone()),
        };
        let proto::Point { x, y, z } = self.message(point);
        proto::Waypoint { x, y, z, movement: movement.into(), link }
    }

    /// Returns a request's smoothing, or the profile's default.
    #[inline]
    fn smoothing(&self, asked: proto::Smoothing) -> Smoothing {
        match asked {
            proto::Smoothing::Unspecified if self.profile.four_way => Smoothing::None,
            proto::Smoothing::Unspecified | proto::Smoothing::LineOfSight => Smoothing::LineOfSight,
            proto::Smoothing::None => Smoothing::None,
            proto::Smoothing::Taut => Smoothing::Taut,
        }
    }

    /// Returns [`Self::start`] for each of some points in the scene's own axes.
    fn starts(&self, points: &[Vec3], watchdog: &mut Watchdog) -> Result<Vec<G::Place>, Error> {
        watchdog.spend(32 * points.len())?;
        points.iter().map(|&point| self.start(self.point(point), watchdog)).collect()
    }

    /// Returns the point itself if a route can start there. Otherwise it returns the nearest place, which is on the
    /// point's own side of any wall if only an obstacle or the radius is at fault.
    #[inline]
    fn start(&self, point: G::Point, watchdog: &mut Watchdog) -> Result<G::Place, Error> {
        self.ground.place(point).map_or_else(|| self.snapped_start(point, watchdog), Ok)
    }

    /// Returns the legal point that a move starts from, and whether it had to be snapped there.
    #[inline]
    fn start_of_move(&self, given: G::Point, watchdog: &mut Watchdog) -> Result<(G::Point, bool), Error> {
        Ok(match self.ground.settled(given) {
            Some(start) => (start, false),
            None => match self.ground.nudged(given) {
                Some(near) => (near, true),
                None => (self.snapped_start(given, watchdog)?.point(), true),
            },
        })
    }

    fn snapped_start(&self, point: G::Point, watchdog: &mut Watchdog) -> Result<G::Place, Error> {
        match self.ground.way_out(point, watchdog)?.and_then(|way_out| self.ground.place(way_out)) {
            Some(place) => Ok(place),
            None => self.nearest(point, watchdog),
        }
    }

    fn nearest(&self, point: G::Point, watchdog: &mut Watchdog) -> Result<G::Place, Error> {
        self.ground.nearest(point, watchdog)?.ok_or(Error::NoGround)
    }

    /// Returns where a click or a goal goes when it cannot be used as it is. With `reach`, only reachable ground
    /// counts.
    fn snapped(
        &self,
        point: G::Point,
        snap: proto::Snap,
        mut reach: Option<&mut G::Reach<'_>>,
        watchdog: &mut Watchdog,
    ) -> Result<G::Place, Error> {
        if snap != proto::Snap::Cross {
            return match reach {
                Some(reach) => Ok(reach.nearest(point, watchdog)?),
                None => self.nearest(point, watchdog),
            };
        }
        let mut places = self.ground.along_axes(point, watchdog)?;
        places.shared_sort_by(|a, b| point.in_3d().compare_distances(a.point().in_3d(), b.point().in_3d()));
        for place in places {
            if reach.as_mut().map_or(Ok(true), |reach| reach.includes(place, watchdog))? {
                return Ok(place);
            }
        }
        match reach {
            Some(reach) => Ok(reach.nearest_corner(point, watchdog)?),
            None => self.ground.nearest_corner(point, watchdog)?.ok_or(Error::NoGround),
        }
    }
}

fn check_snap(snap: i32) -> Result<(), Error> {
    values::enum_value(snap, &Field::top("snap"), proto::Snap::as_str_name)?;
    Ok(())
}

#[inline]
fn required_point(point: Option<proto::Point>, name: &str, limits: &Limits) -> Result<Vec3, Error> {
    Ok(values::required_point(point.as_ref(), &Field::top(name), limits)?)
}

fn optional_point(point: Option<proto::Point>, name: &str, limits: &Limits) -> Result<Option<Vec3>, Error> {
    point.map(|point| required_point(Some(point), name, limits)).transpose()
}

fn point_list(points: &[proto::Point], name: &str, limits: &Limits) -> Result<Vec<Vec3>, Error> {
    let field = Field::top(name);
    if points.len() > MOST_POINTS {
        return Err(field
            .invalid(format!("can have at most {MOST_POINTS} points, not {}", points.len()))
            .into());
    }
    points
        .iter()
        .enumerate()
        .map(|(index, point)| Ok(values::point(point, &field.item(index), limits)?))
        .collect()
}

/// Returns a request's `max_cost`, which is infinite if it is unset.
#[inline]
fn max_cost(given: Option<f64>) -> Result<f64, Error> {
    Ok(given.map_or(Ok(f64::INFINITY), |cost| values::not_negative(cost, &Field::top("max_cost")))?)
}

#[inline]
fn distance<P: Position>(a: P, b: P) -> f64 {
    a.in_3d().distance(b.in_3d())
}
