//! Asks queries of a scene and a match to which some changes have been made.

use std::sync::Arc;

use super::changes::{Change, apply_to_area, apply_to_profile};
use crate::error::Error;
use crate::field::Field;
use crate::limits::Limits;
use crate::proto::{self, NearestLegalRequest, Outcome, Point, RouteRequest, RouteResponse};
use crate::query::{Compiled, Query, Selection};
use crate::scene::{Profile, Scene, Variant, World};
use crate::watchdog::Watchdog;

/// The explanations of one call may compile this many grids in all.
const MOST_COMPILES: usize = 160;

/// Compiles a walk area that is in no cache. It may share what it can with the grid that it is given.
pub type Compile<'a> = &'a dyn Fn(
    (&Scene, &Variant, &Profile),
    &[bool],
    &Arc<Compiled>,
    &mut Watchdog,
) -> Result<Compiled, Error>;

/// The ground on which a route was cut off.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub selection: Selection<'a>,
    pub profile: &'a Profile,
    pub grid: &'a Arc<Compiled>,
    pub world: Option<&'a proto::World>,
    pub limits: &'a Limits,
    pub compile: Compile<'a>,
}

/// Counts the compiles of one call.
#[derive(Default)]
pub struct Allowance(usize);

/// A scene with some changes, and its grid.
struct Altered {
    changes: Vec<Change>,
    scene: Scene,
    grid: Compiled,
}

pub struct Trials<'a, 'w> {
    pub case: Case<'a>,
    /// These are the flags that the match sets.
    pub flags: Vec<String>,
    /// These are the hard obstacles that the route does not ignore.
    pub obstacles: Vec<&'a proto::Obstacle>,
    /// This is the route's request, without what has no bearing on whether it is cut off.
    pub request: RouteRequest,
    /// Trials in a row often differ only in their match, so the latest grid is kept.
    latest: Option<Altered>,
    allowance: &'a mut Allowance,
    watchdog: &'a mut Watchdog<'w>,
}

impl<'a, 'w> Trials<'a, 'w> {
    pub fn new(
        case: Case<'a>,
        asked: &'a RouteRequest,
        allowance: &'a mut Allowance,
        watchdog: &'a mut Watchdog<'w>,
    ) -> Self {
        let all = case.world.iter().flat_map(|world| &world.obstacles).chain(&asked.obstacles);
        let obstacles = all.filter(|obstacle| {
            obstacle.cost.is_none() && (obstacle.id.is_empty() || !asked.ignore.contains(&obstacle.id))
        });
        let RouteRequest { start, goal, stop_within, snap, max_snap, .. } = *asked;
        let goals = asked.goals.clone();
        let request = RouteRequest {
            start,
            goal,
            goals,
            stop_within,
            snap,
            max_snap,
            require_complete: true,
            ..RouteRequest::default()
        };
        let flags = case.world.map_or(Vec::new(), |world| world.flags.clone());
        Self { case, flags, obstacles: obstacles.collect(), request, latest: None, allowance, watchdog }
    }

    pub fn opens(&mut self, changes: &[Change]) -> Result<bool, Error> {
        Ok(self.route(changes)?.is_some_and(|route| route.outcome() == Outcome::Complete))
    }

    pub fn route(&mut self, changes: &[Change]) -> Result<Option<RouteResponse>, Error> {
        self.ask(changes, &self.request.clone())
    }

    /// Returns where the ground that the route reaches comes near to its goal's, with a point of each. If the two are one, an end
    /// is farther than `max_snap` from the ground, and it returns that end alone.
    pub fn gap(&mut self) -> Result<(Point, Option<[Point; 2]>), Error> {
        let request = RouteRequest { require_complete: false, max_snap: None, ..self.request.clone() };
        let route = self.ask(&[], &request)?.unwrap_or_default();
        let goal =
            request.goals.get(route.goal_index() as usize).copied().or(request.goal).unwrap_or_default();
        if route.outcome() != Outcome::Partial {
            return Ok((if route.goal_snapped { goal } else { request.start.unwrap_or_default() }, None));
        }
        let mut ends = [route.waypoints.last().map_or(goal, |end| end.point()), goal];
        for (side, reachable_from) in [(1, Some(goal)), (0, request.start), (1, Some(goal))] {
            let asked =
                NearestLegalRequest { point: Some(ends[1 - side]), reachable_from, ..Default::default() };
            ends[side] = self
                .ask(&[], &asked)?
                .filter(|found| found.snapped)
                .and_then(|found| found.point)
                .unwrap_or(ends[side]);
        }
        let [a, b] = ends;
        Ok((Point::new_3d(a.x.midpoint(b.x), a.y.midpoint(b.y), a.z.midpoint(b.z)), Some(ends)))
    }

    /// Returns `None` if the changes leave no ground, or make a scene that is past a limit.
    pub fn ask<Q: Query>(&mut self, changes: &[Change], query: &Q) -> Result<Option<Q::Response>, Error> {
        self.watchdog.spend(64 + 16 * (changes.len() + self.obstacles.len()))?;
        let Case { selection, profile, grid, limits, .. } = self.case;
        let message = self.world_with(changes);
        let needs_compile = |change: &&Change| match change {
            Change::Flag(_) => selection.scene.layout.compiles_flags(),
            change => !matches!(change, Change::Obstacle(_)),
        };
        let compiled = Vec::from_iter(changes.iter().filter(needs_compile).cloned());
        if !compiled.is_empty() && self.latest.as_ref().is_none_or(|latest| latest.changes != compiled) {
            self.allowance.0 += 1;
            if self.allowance.0 > MOST_COMPILES {
                let problem = format!(
                    "one call's explanations may take at most {MOST_COMPILES} compiles; ask about fewer or shorter routes"
                );
                return Err(Error::LimitExceeded { field: "explain".into(), problem });
            }
            self.latest = None;
            self.latest = unless_impossible(self.altered(compiled.clone(), &message))?;
        }
        let (scene, grid) = match &self.latest {
            _ if compiled.is_empty() => (selection.scene, &**grid),
            Some(latest) => (&latest.scene, &latest.grid),
            None => return Ok(None),
        };
        let selection = Selection { scene, variant: scene.variant(&selection.variant.name)?, ..selection };
        let (world, checked) =
            (World::new(Some(&message), scene, selection.variant, limits)?, query.check(limits)?);
        unless_impossible(grid.answer(
            (query, &checked),
            (selection, scene.profile(&profile.name)?),
            (&world, limits),
            self.watchdog,
        ))
    }

    fn world_with(&self, changes: &[Change]) -> proto::World {
        let (mut flags, mut obstacles) =
            (self.flags.clone(), Vec::from_iter(self.obstacles.iter().copied().map(Some)));
        for change in changes {
            match change {
                Change::Flag(name) if self.flags.contains(name) => flags.retain(|other| other != name),
                Change::Flag(name) => flags.push(name.clone()),
                &Change::Obstacle(index) => obstacles[index] = None,
                _ => {}
            }
        }
        proto::World {
            flags,
            obstacles: obstacles.into_iter().flatten().cloned().collect(),
            ignore_unknown_flags: true,
            min_revision: 0,
        }
    }

    fn altered(&mut self, changes: Vec<Change>, world: &proto::World) -> Result<Altered, Error> {
        let Case {
            selection: Selection { scene, variant, .. },
            profile: Profile { name, .. },
            grid,
            limits,
            compile,
            ..
        } = self.case;
        let mut profile = scene.header.profiles.get(name).cloned().unwrap_or_default();
        apply_to_profile(&changes, &mut profile);
        // The fast search's graph takes longer to build than one route saves.
        profile.search = None;
        let field = Field::top("explain");
        let mut scene = scene.clone();
        if changes.iter().any(|change| matches!(change, Change::Link(..) | Change::Wall(_))) {
            let mut area = variant.whole_message();
            apply_to_area(&changes, &mut area);
            scene = scene.with_variant(&variant.name, area, &field, limits)?;
        }
        scene.profiles.insert(name.clone(), Profile::new(name, &profile, &field)?.into());
        let variant = scene.variant(&variant.name)?;
        let flags = World::new(Some(world), &scene, variant, limits)?.flags;
        let grid = compile((&scene, variant, scene.profile(name)?), &flags, grid, self.watchdog)?;
        Ok(Altered { changes, scene, grid })
    }
}

fn unless_impossible<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::NoGround | Error::LimitExceeded { .. } | Error::InvalidField { .. }) => Ok(None),
        result => result.map(Some),
    }
}
