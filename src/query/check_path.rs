//! `CheckPath`: whether each leg of a route can still be taken.

use super::blockers::{Hit, named};
use super::{Query, View, address_from_fields};
use crate::backend::{Backend, Located, Position};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{Blocker, BlockerKind, CheckPathRequest, CheckPathResponse, Movement, Waypoint};
use crate::scene::{Link, values};
use crate::watchdog::Watchdog;

/// A waypoint within this many cells of the end of a link is that end, as after a trip through `f32`.
const END_TOLERANCE: f64 = 0.01;

impl Query for CheckPathRequest {
    type Checked = ();
    type Response = CheckPathResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<(), Error> {
        let list = Field::top("waypoints");
        if self.waypoints.is_empty() {
            return Err(list.invalid("needs at least one").into());
        }
        for (index, waypoint) in self.waypoints.iter().enumerate() {
            let field = list.item(index);
            values::point(&waypoint.point(), &field, limits)?;
            let movement =
                values::enum_value(waypoint.movement, &field.member("movement"), Movement::as_str_name)?;
            if movement != Movement::Link && !waypoint.link.is_empty() {
                return Err(field.member("link").invalid("goes only with MOVEMENT_LINK").into());
            }
        }
        Ok(())
    }

    fn answer<G: Backend>(
        &self,
        (): &(),
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<CheckPathResponse, Error> {
        let (ground, position) =
            (view.ground, |&Waypoint { x, y, z, .. }: &Waypoint| view.point(Vec3::new(x, y, z)));
        let mut blocked_waypoint = ground.settled(position(&self.waypoints[0])).is_none().then_some(0);
        let mut legs = (1..).zip(self.waypoints.windows(2));
        while blocked_waypoint.is_none()
            && let Some((index, leg)) = legs.next()
        {
            let (from, to) = (position(&leg[0]), position(&leg[1]));
            let holds = match leg[1].movement() {
                Movement::Unspecified | Movement::Walk | Movement::Slide => {
                    ground.is_legal_segment(from, to, watchdog)?
                }
                Movement::Jump => ground.is_jump(from, to, watchdog)?,
                Movement::Link => is_link(view, &leg[1].link, from, to, watchdog)?,
                Movement::Exempt => index as usize + 1 == self.waypoints.len(),
            };
            blocked_waypoint = (!holds).then_some(index);
        }
        let leg = |index: u32| &self.waypoints[index.saturating_sub(1) as usize..=index as usize];
        let hit = blocked_waypoint
            .map(|index| hit_on(leg(index), Hit { view, ignore: &self.ignore }, watchdog))
            .transpose()?;
        Ok(CheckPathResponse {
            valid: blocked_waypoint.is_none(),
            blocked_waypoint,
            hit,
            revision: view.revision,
        })
    }
}

/// Describes what is wrong with a leg that does not hold, or with a first waypoint alone.
fn hit_on<G: Backend>(leg: &[Waypoint], hit: Hit<G>, watchdog: &mut Watchdog) -> Result<Blocker, Error> {
    let (view, last) = (hit.view, &leg[leg.len() - 1]);
    let [from, to] = [&leg[0], last].map(|&Waypoint { x, y, z, .. }| view.point(Vec3::new(x, y, z)));
    let Some(start) = view.ground.settled(from) else { return hit.at(from.in_3d(), None, watchdog) };
    let at_end = |blocker: Blocker| Blocker { at: Some(last.point()), ..blocker };
    match last.movement() {
        Movement::Exempt => {
            Ok(at_end(named(BlockerKind::Wall, "", "only the last waypoint can be exempt".to_owned())))
        }
        Movement::Link | Movement::Jump if view.ground.settled(to).is_none() => {
            hit.at(to.in_3d(), None, watchdog)
        }
        Movement::Link => {
            let shut = view
                .ground
                .links()
                .iter()
                .find(|link| link.name == last.link && link_joins(view, link, from, to));
            let missing = || {
                named(
                    BlockerKind::Link,
                    &last.link,
                    format!("no link {:?} leads there for this profile", last.link),
                )
            };
            Ok(at_end(shut.map_or_else(missing, |link| hit.flag(link.condition))))
        }
        _ => {
            let found = hit.of_sweep(view.ground.sweep(start, to.in_3d().plan(), watchdog)?, to, watchdog)?;
            Ok(found.unwrap_or_else(|| {
                at_end(named(BlockerKind::Wall, "", "the profile cannot make this move".to_owned()))
            }))
        }
    }
}

/// Whether a link of this name leads from one point to another now.
fn is_link<G: Backend>(
    view: &View<G>,
    name: &str,
    from: G::Point,
    to: G::Point,
    watchdog: &mut Watchdog,
) -> Result<bool, Error> {
    let ground = view.ground;
    watchdog.spend(ground.links().len())?;
    let is_present = |link: &&Link| link.name == name && link.condition.holds(ground.flags());
    Ok(ground.links().iter().filter(is_present).any(|link| link_joins(view, link, from, to)))
}

/// Whether a link leads from one point to another when the flags allow it.
pub fn link_joins<G: Backend>(view: &View<G>, link: &Link, from: G::Point, to: G::Point) -> bool {
    let (ground, tolerance) = (view.ground, END_TOLERANCE * view.scene.layout.cell_size());
    // On surfaces a link's end may be written a little off the ground, and so may a waypoint.
    let is_at = |point: G::Point, end: Vec3| {
        let is_over = point.in_3d().plan().distance(end.plan()) <= tolerance;
        is_over && ground.place(end.into()).is_some_and(|end| ground.is_on_floor_of(point, end.point()))
    };
    let joins = |from: G::Point, to: G::Point| is_at(from, link.entry) && is_at(to, link.exit);
    joins(from, to) || (link.two_way && joins(to, from))
}
