//! Answers a crowd's questions about the ground, on any back end.

use super::{Steer, routes};
use crate::backend::{Backend, Located, Movement, Position, Sweep};
use crate::crowd::{self, Crossing, Disc, Passage, Route, Traits};
use crate::error::Error;
use crate::geom::{Vec2, Vec3};
use crate::query::check_path::link_joins;
use crate::query::moves::moved;
use crate::query::{Compiled, Selection, View};
use crate::scene::Profile;
use crate::watchdog::Watchdog;

/// The ends of a jump are looked for in steps of this many cells, from a point on its way.
const JUMP_PROBE: f64 = 0.25;
/// They are looked for at most this many steps away.
const MOST_JUMP_PROBES: u32 = 1024;
/// A velocity is along a link if it points this nearly the same way, as the distance between unit vectors.
const SAME_DIRECTION: f64 = 0.01;

/// One profile in one tick.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub steer: &'a Steer<'a>,
    pub grid: &'a Compiled,
    pub profile: &'a Profile,
    pub world_checksum: u32,
}

impl<'a> Setting<'a> {
    pub fn on<G: Backend + 'a>(self, ground: G) -> Box<dyn crowd::Ground + 'a> {
        let allows_shortcuts =
            ground.is_uniform() && routes::cuts_corners(self.steer.selection.scene.space, self.profile);
        let traits = Traits { allows_shortcuts, world: self.world_checksum };
        Box::new(CrowdGround { setting: self, ground, traits })
    }
}

struct CrowdGround<'a, G> {
    setting: Setting<'a>,
    ground: G,
    traits: Traits,
}

impl<G: Backend> CrowdGround<'_, G> {
    fn view(&self) -> View<'_, G> {
        let Selection { scene, variant, revision } = self.setting.steer.selection;
        View {
            scene,
            variant,
            profile: self.setting.profile,
            world: self.setting.steer.world,
            ground: &self.ground,
            revision,
        }
    }

    fn jump(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<Option<Crossing>, Error> {
        let (Some(jump), Some(landing)) = (self.setting.profile.jump, self.ground.settled(to.into())) else {
            return Ok(None);
        };
        let (to, cost) = (landing.in_3d(), jump.cost * from.plan().distance(to.plan()));
        let is_jump = self.ground.is_jump(from.into(), landing, watchdog)?;
        Ok(is_jump.then_some(Crossing { from, to, movement: Movement::Jump, cost, is_open: true }))
    }

    /// Returns the jump that passes through a point, in the direction of a unit vector.
    fn jump_through(
        &self,
        point: Vec3,
        direction: Vec3,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Crossing>, Error> {
        if self.setting.profile.jump.is_none() || self.ground.settled(point.into()).is_some() {
            return Ok(None);
        }
        watchdog.spend(16 * MOST_JUMP_PROBES as usize)?;
        let (stride, level) = (JUMP_PROBE * self.view().scene.layout.cell_size(), direction.plan());
        let end = |sign: f64| {
            let probe = |count: u32| point.along(direction, sign * stride * f64::from(count));
            let place = (1..=MOST_JUMP_PROBES).find_map(|count| self.ground.place(probe(count).into()))?;
            let along = point.plan().to(self.ground.node_position(place)).dot(level) / level.dot(level);
            Some(point.along(direction, along))
        };
        end(-1.0).zip(end(1.0)).map_or(Ok(None), |(from, to)| self.jump(from, to, watchdog))
    }
}

impl<G: Backend> crowd::Ground for CrowdGround<'_, G> {
    fn traits(&self) -> Traits {
        self.traits
    }

    fn settled(&self, point: Vec3) -> Option<Vec3> {
        self.ground.settled(point.into()).map(Position::in_3d)
    }

    fn node_near(&self, point: Vec3) -> Option<Vec2> {
        self.ground.place(point.into()).map(|place| self.ground.node_position(place))
    }

    fn legal_start(&self, point: Vec3, watchdog: &mut Watchdog) -> Result<(Vec3, bool), Error> {
        let (start, is_snapped) = self.view().start_of_move(point.into(), watchdog)?;
        Ok((start.in_3d(), is_snapped))
    }

    fn sees(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<bool, Error> {
        let end = self.ground.walk(from.into(), to.plan(), watchdog)?;
        Ok(end.is_some_and(|end| self.ground.is_on_floor_of(to.into(), end)))
    }

    fn is_clear(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<bool, Error> {
        Ok(self.ground.walk(from.into(), to, watchdog)?.is_some())
    }

    fn sweep(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<Sweep<Vec3>, Error> {
        let Sweep { stop, normal } = self.ground.sweep(from.into(), to, watchdog)?;
        Ok(Sweep { stop: stop.in_3d(), normal })
    }

    fn slide(&self, from: Vec3, to: Vec2, watchdog: &mut Watchdog) -> Result<Vec3, Error> {
        Ok(moved(&self.view(), from.into(), to, watchdog)?.0.in_3d())
    }

    fn routes(
        &self,
        starts: &[Vec3],
        passage: Passage,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<Route>, Error> {
        routes::shared(&self.view(), self, (starts, passage), self.setting.steer.limits, watchdog)
    }

    fn detour(
        &self,
        start: Vec3,
        passage: Passage,
        discs: &[Disc],
        watchdog: &mut Watchdog,
    ) -> Result<Option<Route>, Error> {
        routes::detour(self.setting, (start, passage), discs, watchdog)
    }

    fn crossing(&self, from: Vec3, to: Vec3, watchdog: &mut Watchdog) -> Result<Option<Crossing>, Error> {
        let (view, links) = (self.view(), self.ground.links());
        watchdog.spend(links.len())?;
        let joining =
            links.iter().enumerate().filter(|(_, link)| link_joins(&view, link, from.into(), to.into()));
        let by_link = joining.filter_map(|(index, link)| {
            let (movement, is_open) = (Movement::Link(index), link.condition.holds(self.ground.flags()));
            Some(Crossing { from, to: self.settled(to)?, movement, cost: link.cost, is_open })
        });
        let all = by_link.chain(self.jump(from, to, watchdog)?);
        Ok(all.min_by(|a, b| b.is_open.cmp(&a.is_open).then(a.cost.total_cmp(&b.cost))))
    }

    fn crossing_through(
        &self,
        point: Vec3,
        direction: Vec3,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Crossing>, Error> {
        watchdog.spend(4 * self.ground.links().len())?;
        let cell_size = self.view().scene.layout.cell_size();
        for link in self.ground.links() {
            let (entry, exit) = (link.entry.plan(), link.exit.plan());
            if point.plan().distance(point.plan().nearest_on(entry, exit)) > cell_size {
                continue;
            }
            let on_ground = |end: Vec3| self.ground.place(end.into()).map(|place| place.point().in_3d());
            let Some((entry, exit)) = on_ground(link.entry).zip(on_ground(link.exit)) else { continue };
            for (from, to) in [(entry, exit), (exit, entry)] {
                let is_along = from.along(direction, from.distance(to)).distance(to)
                    < SAME_DIRECTION * from.distance(to);
                if is_along && let Some(crossing) = self.crossing(from, to, watchdog)? {
                    return Ok(Some(crossing));
                }
            }
        }
        self.jump_through(point, direction, watchdog)
    }
}
