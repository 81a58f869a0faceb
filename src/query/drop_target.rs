//! `DropTarget`: the first ground straight below a point, or failing that the nearest. With `reachable_from`,
//! only reachable ground counts.

use super::{Query, View, address_from_fields, optional_point, required_point};
use crate::backend::{Backend, Located, Position, Reachable, STAND_OFF};
use crate::error::Error;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{DropTargetRequest, DropTargetResponse};
use crate::scene::Fall;
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// Falling past one storey costs this much, in a watchdog's units.
const STOREY_WORK: usize = 64;

pub struct Checked {
    release: Vec3,
    reachable_from: Option<Vec3>,
}

impl Query for DropTargetRequest {
    type Checked = Checked;
    type Response = DropTargetResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        Ok(Checked {
            release: required_point(self.point, "point", limits)?,
            reachable_from: optional_point(self.reachable_from, "reachable_from", limits)?,
        })
    }

    fn answer<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<DropTargetResponse, Error> {
        let release = view.point(checked.release);
        let mut reach = match checked.reachable_from {
            Some(from) => Some(view.ground.reach(view.start(view.point(from), watchdog)?, watchdog)?),
            None => None,
        };
        let below = match (view.ground.ground_below(release, view.scene.fall, watchdog)?, &mut reach) {
            (Some(first), Some(reach)) => view.reachable_landing(release, first, reach, watchdog)?,
            (first, _) => first,
        };
        let landing = match (below, view.ground.settled(release), &mut reach) {
            (Some(point), ..) | (None, Some(point), None) => point,
            (None, None, None) => view.nearest(release, watchdog)?.point(),
            (None, own, Some(reach)) => match own {
                Some(point) if view.is_reached(point, reach, watchdog)? => point,
                _ => reach.nearest(release, watchdog)?.point(),
            },
        };
        let descent = view.descent(release, landing);
        let fall_height = if descent > 0.0 { descent } else { 0.0 };
        Ok(DropTargetResponse {
            point: Some(view.message(landing)),
            in_column: below.is_some(),
            fall_height,
            fall_seconds: fall_height / view.scene.fall_speed,
            revision: view.revision,
        })
    }
}

impl<G: Backend> View<'_, G> {
    /// Returns how much lower `to` is than `from`, which is negative if it is higher.
    fn descent(&self, from: G::Point, to: G::Point) -> f64 {
        let way = from.in_3d().to(to.in_3d());
        match self.scene.fall {
            Fall::TowardHighY => way.y,
            Fall::TowardLowY => -way.y,
            Fall::TowardLowZ => -way.z,
        }
    }

    fn is_reached(
        &self,
        point: G::Point,
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        Ok(self.ground.place(point).map_or(Ok(false), |place| reach.includes(place, watchdog))?)
    }

    /// Returns the first landing under `release` that is in `reach`, if there is one. `first` is the first of them all.
    fn reachable_landing(
        &self,
        release: G::Point,
        first: G::Point,
        reach: &mut G::Reach<'_>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<G::Point>, Error> {
        if self.scene.fall == Fall::TowardLowZ {
            // Storeys are at least the character's height apart, so a fall that starts again this much lower skips none.
            let stride = (self.profile.build.height / 2.0).max(STAND_OFF * self.scene.layout.cell_size());
            let (mut from, mut next) = (release.in_3d(), Some(first));
            while let Some(landing) = next
                && !self.is_reached(landing, reach, watchdog)?
            {
                watchdog.spend(STOREY_WORK)?;
                from.z = from.z.min(landing.in_3d().z) - stride;
                next = self.ground.ground_below(from.into(), self.scene.fall, watchdog)?;
            }
            return Ok(next);
        }
        if self.is_reached(first, reach, watchdog)? {
            return Ok(Some(first));
        }
        // Of the places along the axes, those that are lower are the tops of the later stretches of this column.
        let level = Vec3 { y: first.in_3d().y, ..release.in_3d() }.into();
        let mut places = self.ground.along_axes(level, watchdog)?;
        let descent = |place: &G::Place| self.descent(level, place.point());
        places.retain(|place| descent(place) > 0.0);
        places.shared_sort_by_float(descent);
        for place in places {
            if reach.includes(place, watchdog)? {
                return Ok(Some(place.point()));
            }
        }
        Ok(None)
    }
}
