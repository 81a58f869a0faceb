//! Names what stopped a straight walk, by looking at what the scene and the match have just beyond where it ended.

use std::f64::consts::TAU;

use super::changes::Piece;
use super::words;
use crate::backend::{Backend, Position, Sweep};
use crate::error::Error;
use crate::geom::{Cell, Extent, Frame, Geometry, Vec2, Vec3};
use crate::proto::{Blocker, BlockerKind};
use crate::query::View;
use crate::scene::{Condition, Item, Layer, Layout, Mask, Obstacle, Terrain, WALL};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// A walk ends less than this many cells from what stopped it.
const BITE: f64 = 0.06;
/// On surfaces, an obstacle or a terrain can shut a floor from this many cells away.
const FLOOR_LEEWAY: f64 = 0.75;
/// A line blocks each cell that it touches, so from this many cells off the cell's centre.
const LINE_LEEWAY: f64 = 0.71;
const RING_POINTS: u32 = 16;
/// A mesh of more triangles is not named, since looking through it would take far longer than the walk did.
const MOST_TRIANGLES: usize = 2048;

/// What is in the way. Where several things are in one place, the earlier here is blamed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Wall(Piece),
    /// A piece of ground is not there now.
    Absent(Condition),
    NoGround,
    Terrain(Terrain),
    /// A wall is there now that is not always.
    Present(Condition),
    Obstacle(usize),
}

/// Looks for what is in a character's way, in the internal axes.
pub struct Hit<'a, G> {
    pub view: &'a View<'a, G>,
    pub ignore: &'a [String],
}

impl<G: Backend> Hit<'_, G> {
    /// Describes what kept a sweep from its target, if anything did.
    pub fn of_sweep(
        &self,
        sweep: Sweep<G::Point>,
        target: G::Point,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Blocker>, Error> {
        if sweep.normal.is_some() {
            return self.at(sweep.stop.in_3d(), sweep.normal, watchdog).map(Some);
        }
        Ok((!self.view.ground.is_on_floor_of(target, sweep.stop)).then(|| Blocker {
            at: Some(self.view.message(sweep.stop)),
            ..words::named(BlockerKind::TooHigh, "", "the walk ends on another floor".to_owned())
        }))
    }

    /// Describes what a character at `at` is up against. `normal` points away from that. It is `None` if the point itself is
    /// not legal.
    pub fn at(&self, at: Vec3, normal: Option<Vec2>, watchdog: &mut Watchdog) -> Result<Blocker, Error> {
        let View { scene, variant, profile, world, .. } = *self.view;
        let (radius, cell_size) = (profile.radius, scene.layout.cell_size());
        let probe = at.plan().along(normal.unwrap_or_default(), -(radius + BITE * cell_size));
        let spread = if normal.is_some() { 0.0 } else { radius };
        let cause = match &scene.layout {
            Layout::Cells(frame) => self.in_cells(frame, probe, spread, watchdog)?,
            Layout::Boxes(_) => self.in_boxes(probe, spread, watchdog)?,
            Layout::Surfaces(_) => {
                self.near(Vec3::above(probe, at.z), spread + FLOOR_LEEWAY * cell_size, watchdog)?
            }
        };
        let blocker = match cause.unwrap_or(Cause::NoGround) {
            Cause::Wall(piece) => words::wall(piece, &variant.message),
            Cause::Absent(condition) | Cause::Present(condition) => self.flag(condition),
            Cause::NoGround => words::named(BlockerKind::Wall, "", "the ground ends here".to_owned()),
            Cause::Terrain(terrain) => words::terrain(variant.area.terrains.name(terrain)),
            Cause::Obstacle(index) => words::obstacle(world.obstacles[index].id),
        };
        let touched = at.plan().along(normal.unwrap_or_default(), -radius);
        Ok(Blocker { at: Some(scene.space.message(Vec3::above(touched, at.z))), ..blocker })
    }

    /// Describes a flag whose change would help to change whether a condition holds.
    pub fn flag(&self, condition: Condition) -> Blocker {
        let flags = &self.view.world.flags;
        let is_set = |flag: usize| flags.get(flag) == Some(&true);
        let flag =
            condition.when.filter(|&when| !is_set(when) || condition.holds(flags)).or(condition.unless);
        let name = self.view.variant.area.flags.0.iter().find(|&(_, &number)| Some(number) == flag);
        words::flag(name.map_or("", |(name, _)| name), flag.is_some_and(is_set))
    }

    /// Returns what blocks the cell nearest to a point, of those within `spread` and a cell.
    fn in_cells(
        &self,
        frame: &Frame,
        point: Vec2,
        spread: f64,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Cause>, Error> {
        let (at, span) = (frame.in_cells(point), (spread / frame.cell_size) as i32 + 1);
        let Some(middle) = frame.cell_at(point) else { return Ok(None) };
        if let Some(cause) = self.near(frame.centre(middle).into(), 0.0, watchdog)? {
            return Ok(Some(cause));
        }
        let mut cells = Vec::from_iter(
            (-span..=span).flat_map(|y| (-span..=span).map(move |x| Cell::new(middle.x + x, middle.y + y))),
        );
        let distance = |cell: &Cell| Extent::around(&[cell.centre()]).grown(0.5).distance_to(at);
        cells.shared_sort_by_float(distance);
        for cell in cells {
            if let Some(cause) = self.near(frame.centre(cell).into(), 0.0, watchdog)? {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }

    /// Returns what is in the way at a point. The ground's own faults are found only at a point, so it also tries a ring of `spread`.
    fn in_boxes(&self, point: Vec2, spread: f64, watchdog: &mut Watchdog) -> Result<Option<Cause>, Error> {
        let reach = BITE * (self.view.scene.layout.cell_size() + self.view.profile.radius);
        let mut cause = self.near(point.into(), spread + reach, watchdog)?;
        for turn in (0..RING_POINTS).filter(|_| spread > 0.0) {
            if cause.is_none() {
                let way = Vec2::new(1.0, 0.0).turned(TAU * f64::from(turn) / f64::from(RING_POINTS));
                cause = self.near(point.along(way, spread + reach).into(), 0.0, watchdog)?;
            }
        }
        Ok(cause)
    }

    /// Returns the nearest thing in the way that is within `reach` of a point.
    fn near(&self, point: Vec3, reach: f64, watchdog: &mut Watchdog) -> Result<Option<Cause>, Error> {
        let View { scene, variant, profile, world, .. } = *self.view;
        let (area, at, cell_size) = (&variant.area, point.plan(), scene.layout.cell_size());
        let line_leeway = if let Layout::Cells(_) = scene.layout { LINE_LEEWAY * cell_size } else { 0.0 };
        let distance = |geometry: &Geometry| {
            (geometry.distance_to(at) - if let Geometry::Line(_) = geometry { line_leeway } else { 0.0 })
                .max(0.0)
        };
        let is_barred = |terrain: Terrain| profile.blocked_terrains.contains(area.terrains.name(terrain));
        let in_way = |piece: Piece, condition: Condition| {
            if condition.is_constant() { Cause::Wall(piece) } else { Cause::Present(condition) }
        };
        let (mut found, mut top, mut absent) = (Vec::<(f64, Cause)>::new(), None, None);
        for item in variant.items_near(Extent::around(&[at]).grown(reach + line_leeway), watchdog)? {
            match item {
                Item::Walkable(index) if distance(&area.walkable[index].geometry) == 0.0 => {
                    match area.walkable[index].condition {
                        condition if condition.holds(&world.flags) => top = top.max(Some(index)),
                        _ if !is_barred(area.walkable[index].terrain) => absent = absent.max(Some(index)),
                        _ => {}
                    }
                }
                Item::Blocked(index) if area.blocked[index].condition.holds(&world.flags) => {
                    found.push((
                        distance(&area.blocked[index].geometry),
                        in_way(Piece::Blocked(index), area.blocked[index].condition),
                    ));
                }
                Item::Wall(index) if area.structure.walls[index].condition.holds(&world.flags) => {
                    let wall = &area.structure.walls[index];
                    found.push((
                        self.distance_to_box(&wall.corners, point),
                        in_way(Piece::Wall(index), wall.condition),
                    ));
                }
                Item::Sheet(index) => {
                    let sheet = &area.structure.sheets[index];
                    let cause = match sheet.condition.holds(&world.flags) {
                        _ if sheet.triangles.len() > MOST_TRIANGLES => continue,
                        true if sheet.is_wall => in_way(Piece::Mesh(index), sheet.condition),
                        true if is_barred(sheet.terrain) => Cause::Terrain(sheet.terrain),
                        true if !sheet.condition.is_constant() => Cause::Present(sheet.condition),
                        false if !sheet.is_wall => Cause::Absent(sheet.condition),
                        _ => continue,
                    };
                    watchdog.spend(16 * sheet.triangles.len())?;
                    // A floor that is there is in the way only where it stands up from the character's own.
                    let floor = point.z
                        + if let Cause::Present(_) = cause { 1.0 } else { -1.0 } * profile.build.max_step;
                    let triangles = sheet.corners().filter(|corners| self.is_level_with(corners, floor));
                    found.extend(triangles.map(|corners| {
                        (distance(&Geometry::Polygon(corners.map(Vec3::plan).into())), cause)
                    }));
                }
                _ => {}
            }
        }
        if !matches!(scene.layout, Layout::Surfaces(_)) {
            let terrain = self.marked(area.paint.as_ref(), at);
            let absent = absent
                .filter(|_| terrain.is_none() && absent > top)
                .map(|index| Cause::Absent(area.walkable[index].condition));
            let terrain = terrain
                .or(top.map(|index| area.walkable[index].terrain))
                .or(self.marked(area.mask.as_ref(), at))
                .unwrap_or(WALL);
            let cause = if terrain == WALL {
                Some(Cause::NoGround)
            } else {
                is_barred(terrain).then_some(Cause::Terrain(terrain))
            };
            found.extend(cause.map(|cause| (0.0, absent.unwrap_or(cause))));
        }
        watchdog.spend(4 * world.obstacles.len())?;
        for (index, (obstacle, is_ignored)) in
            world.obstacles.iter().zip(world.ignored(self.ignore)).enumerate()
        {
            if !is_ignored
                && obstacle.cost.is_none()
                && let apart = self.distance_to_obstacle(obstacle, point)
                && apart <= reach
            {
                found.push((apart, Cause::Obstacle(index)));
            }
        }
        Ok(found
            .into_iter()
            .filter(|&(distance, _)| distance <= reach)
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .map(|(_, cause)| cause))
    }

    /// Returns the terrain that a mask or the paint gives a point, if it gives any.
    fn marked(&self, layer: Option<&Layer>, at: Vec2) -> Option<Terrain> {
        let (layer, Layout::Cells(frame)) = (layer?, &self.view.scene.layout) else { return None };
        let mark = layer.cells.mark_at(frame, frame.cell_at(at)?)?;
        Some(if mark == Mask::BLOCKED { WALL } else { layer.terrains[usize::from(mark)] })
    }

    /// Whether some corners span any of the character's height above `floor`.
    fn is_level_with(&self, corners: &[Vec3], floor: f64) -> bool {
        corners.iter().any(|corner| corner.z >= floor)
            && corners.iter().any(|corner| corner.z <= floor + self.view.profile.build.height)
    }

    /// Returns the distance as seen from above, or infinity if the box is on another floor.
    fn distance_to_box(&self, corners: &[Vec3; 8], point: Vec3) -> f64 {
        let faces = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
        let faces = faces.into_iter().filter(|_| self.is_level_with(corners, point.z));
        faces
            .map(|face| {
                Geometry::Polygon(face.map(|corner| corners[corner].plan()).into()).distance_to(point.plan())
            })
            .fold(f64::INFINITY, f64::min)
    }

    #[inline]
    fn distance_to_obstacle(&self, obstacle: &Obstacle, point: Vec3) -> f64 {
        let own =
            obstacle.geometry.as_ref().map_or(f64::INFINITY, |geometry| geometry.distance_to(point.plan()));
        match (&self.view.scene.layout, &obstacle.corners) {
            (_, Some(corners)) => self.distance_to_box(corners, point),
            (Layout::Surfaces(_), _)
                if (obstacle.height - point.z).abs() > self.view.profile.build.height =>
            {
                f64::INFINITY
            }
            // It also takes the cell that holds its middle.
            (Layout::Cells(frame) | Layout::Surfaces(frame), _) => {
                let cell = Extent::around(&[frame.centre(Cell::holding(frame.in_cells(obstacle.middle)))])
                    .grown(frame.cell_size / 2.0);
                own.min(cell.distance_to(point.plan()))
            }
            (Layout::Boxes(_), _) => own,
        }
    }
}
