//! The things that could be undone to open a way, and how each is done to a scene.

use super::trial::Trials;
use crate::error::Error;
use crate::geom::{Extent, Space, Vec2, Vec3};
use crate::proto::{self, NearestLegalRequest, Point};
use crate::scene::{Area, Condition, Profile, STEEPEST_SLOPE, Sheet};
use crate::sort::SharedSort;

/// At most this many settings are tried of the flags that shut one way as they open another.
const MOST_SETTINGS: usize = 24;
/// A profile's step must be less than its height, so neither is taken past this share of the other.
const STEP_SHARE: f64 = 0.99;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The flag is set if it was not, and unset if it was.
    Flag(String),
    /// The number counts in [`Trials::obstacles`].
    Obstacle(usize),
    /// The number is the link's index in the walk area.
    Link(usize, LinkFault),
    Terrain(String),
    Size(Size, f64),
    Wall(Piece),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkFault {
    OneWay,
    ForOthers,
    /// The end is moved to this legal point.
    Entry(Point),
    Exit(Point),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Radius,
    Slope,
    Step,
    Height,
}

/// An item of a walk area that is always in the way, by its index in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Blocked(usize),
    Wall(usize),
    Mesh(usize),
}

impl Size {
    pub fn of(self, profile: &Profile) -> f64 {
        match self {
            Self::Radius => profile.radius,
            Self::Slope => profile.build.max_slope,
            Self::Step => profile.build.max_step,
            Self::Height => profile.build.height,
        }
    }
}

/// Makes the changes that are to a profile.
pub fn apply_to_profile(changes: &[Change], profile: &mut proto::Profile) {
    for change in changes {
        match *change {
            Change::Flag(_) | Change::Obstacle(_) | Change::Link(..) | Change::Wall(_) => {}
            Change::Terrain(ref terrain) => {
                profile.blocked_terrains.retain(|other| other != terrain);
                profile.jump.iter_mut().for_each(|jump| jump.over.retain(|other| other != terrain));
                profile.jump.take_if(|jump| jump.over.is_empty());
            }
            Change::Size(Size::Radius, value) => profile.radius = value,
            Change::Size(Size::Slope, value) => profile.max_slope = Some(value),
            Change::Size(Size::Step, value) => profile.max_step = Some(value),
            Change::Size(Size::Height, value) => profile.height = Some(value),
        }
    }
}

/// Makes the changes that are to a walk area.
pub fn apply_to_area(changes: &[Change], area: &mut proto::WalkArea) {
    let mut pieces = Vec::new();
    for change in changes {
        match *change {
            Change::Flag(_) | Change::Obstacle(_) | Change::Terrain(_) | Change::Size(..) => {}
            Change::Link(link, LinkFault::OneWay) => area.links[link].two_way = true,
            Change::Link(link, LinkFault::ForOthers) => area.links[link].profiles.clear(),
            Change::Link(link, LinkFault::Entry(point)) => area.links[link].entry = Some(point),
            Change::Link(link, LinkFault::Exit(point)) => area.links[link].exit = Some(point),
            Change::Wall(piece) => pieces.push(piece),
        }
    }
    area.links.retain(|link| link.entry != link.exit);
    pieces.shared_sort();
    remove(&mut area.blocked, &pieces, Piece::Blocked);
    remove(&mut area.walls, &pieces, Piece::Wall);
    remove(&mut area.meshes, &pieces, Piece::Mesh);
}

fn remove<T>(items: &mut Vec<T>, sorted: &[Piece], piece: fn(usize) -> Piece) {
    let mut indices = 0..;
    items.retain(|_| indices.next().is_some_and(|index| sorted.binary_search(&piece(index)).is_err()));
}

/// All that could be changed for one route.
pub struct Suspects {
    /// These can only open ways. They are the flags, the obstacles, the links and the terrains.
    pub tiers: [Vec<Change>; 4],
    /// These are settings of the flags that can also shut a way. The first changes none.
    pub levers: Vec<Vec<Change>>,
    /// These are the profile's sizes at their loosest. A step and a height limit each other, so each has a list.
    pub sizes: Vec<Vec<Change>>,
    pub walls: Vec<Change>,
}

impl Suspects {
    /// Of things alike, those nearest to `gap` come first, and so are blamed first.
    pub fn new(trials: &mut Trials, gap: Point) -> Result<Self, Error> {
        let (selection, profile) = (trials.case.selection, trials.case.profile);
        let (area, space) = (&selection.variant.area, selection.scene.space);
        let plan = |Point { x, y, z }: Point| space.exchange(Vec3::new(x, y, z)).plan();
        let nearest_first = |mut changes: Vec<(Extent, Change)>| {
            changes.shared_sort_by_float(|change| change.0.distance_to(plan(gap)));
            Vec::from_iter(changes.into_iter().map(|(_, change)| change))
        };
        let (doors, levers) = flags(area, profile, &trials.flags);
        let middles = trials.obstacles.iter().map(|obstacle| Extent::around(&[plan(middle_of(obstacle))]));
        let obstacles = nearest_first(middles.zip((0..).map(Change::Obstacle)).collect());
        let links = link_faults(trials, &[&doors[..], &obstacles].concat())?;
        let terrains = area.terrains.in_use().filter(|(_, name)| profile.blocked_terrains.contains(*name));
        let terrains = terrains.map(|(_, name)| Change::Terrain(name.to_owned())).collect();
        Ok(Self {
            tiers: [doors, obstacles, links, terrains],
            levers: settings(&levers),
            sizes: sizes(profile, space),
            walls: nearest_first(walls(area)),
        })
    }
}

pub fn middle_of(obstacle: &proto::Obstacle) -> Point {
    match obstacle.geometry {
        Some(proto::obstacle::Geometry::At(at)) => at,
        Some(proto::obstacle::Geometry::Rect(rect)) => {
            Point::new(rect.x + rect.width / 2.0, rect.y + rect.height / 2.0)
        }
        None => Point::default(),
    }
}

/// Returns the flags whose change can only open ways, and those whose change can both open and shut them.
fn flags(area: &Area, profile: &Profile, set: &[String]) -> (Vec<Change>, Vec<Change>) {
    // For each flag, these say whether setting it can open a way, and whether it can shut one.
    let mut effects = vec![[false; 2]; area.flags.0.len()];
    let mut note = |condition: Condition, helps: bool| {
        condition.when.into_iter().for_each(|flag| effects[flag][usize::from(!helps)] = true);
        condition.unless.into_iter().for_each(|flag| effects[flag][usize::from(helps)] = true);
    };
    let is_ground = |terrain| !profile.blocked_terrains.contains(area.terrains.name(terrain));
    area.walkable.iter().for_each(|shape| note(shape.condition, is_ground(shape.terrain)));
    area.blocked.iter().for_each(|shape| note(shape.condition, false));
    area.links.iter().for_each(|link| note(link.condition, true));
    area.structure.walls.iter().for_each(|wall| note(wall.condition, false));
    for sheet in &area.structure.sheets {
        // Ground on one floor can be a ceiling to another.
        note(sheet.condition, false);
        note(sheet.condition, !sheet.is_wall);
    }
    let (mut doors, mut levers) = (Vec::new(), Vec::new());
    for (name, &number) in &area.flags.0 {
        match (effects[number], set.contains(name)) {
            ([true, true], _) => levers.push(Change::Flag(name.clone())),
            ([true, false], false) | ([false, true], true) => doors.push(Change::Flag(name.clone())),
            _ => {}
        }
    }
    (doors, levers)
}

/// Returns none of the levers, all of them, each alone, and then pairs.
fn settings(levers: &[Change]) -> Vec<Vec<Change>> {
    let singles = levers.iter().map(|lever| vec![lever.clone()]);
    let pairs = (0..levers.len())
        .flat_map(|second| (0..second).map(move |first| vec![levers[first].clone(), levers[second].clone()]));
    let all = (levers.len() > 2).then(|| levers.to_vec());
    [Vec::new()].into_iter().chain(all).chain(singles).chain(pairs).take(MOST_SETTINGS).collect()
}

/// Returns what keeps each link from being used both ways, once the changes `cleared` have been made.
fn link_faults(trials: &mut Trials, cleared: &[Change]) -> Result<Vec<Change>, Error> {
    let (variant, mut faults) = (trials.case.selection.variant, Vec::new());
    for (index, (link, message)) in variant.area.links.iter().zip(&variant.message.links).enumerate() {
        faults.extend((!link.two_way).then_some(Change::Link(index, LinkFault::OneWay)));
        faults.extend(
            (!link.is_for(&trials.case.profile.name)).then_some(Change::Link(index, LinkFault::ForOthers)),
        );
        for (point, fault) in
            [(message.entry, LinkFault::Entry as fn(Point) -> LinkFault), (message.exit, LinkFault::Exit)]
        {
            let found = trials.ask(cleared, &NearestLegalRequest { point, ..Default::default() })?;
            faults.extend(
                found
                    .filter(|found| found.snapped)
                    .and_then(|found| Some(Change::Link(index, fault(found.point?)))),
            );
        }
    }
    Ok(faults)
}

fn sizes(profile: &Profile, space: Space) -> Vec<Vec<Change>> {
    let narrow = Vec::from_iter((profile.radius > 0.0).then_some(Change::Size(Size::Radius, 0.0)));
    if space == Space::Flat {
        return vec![narrow];
    }
    let (build, mut steep) = (profile.build, narrow.clone());
    steep.extend((build.max_slope < STEEPEST_SLOPE).then_some(Change::Size(Size::Slope, STEEPEST_SLOPE)));
    let lowest = (build.max_step / STEP_SHARE).max((1.0 - STEP_SHARE) * build.height);
    let with = |change: Change| [&steep[..], &[change]].concat();
    vec![
        narrow,
        steep.clone(),
        with(Change::Size(Size::Height, lowest)),
        with(Change::Size(Size::Step, STEP_SHARE * build.height)),
    ]
}

fn walls(area: &Area) -> Vec<(Extent, Change)> {
    let around = |corners: &[Vec3]| {
        Extent::around(&Vec::<Vec2>::from_iter(corners.iter().map(|corner| corner.plan())))
    };
    let blocked = area
        .blocked
        .iter()
        .enumerate()
        .map(|(index, shape)| (shape.geometry.extent(), Piece::Blocked(index)));
    let boxes = area
        .structure
        .walls
        .iter()
        .enumerate()
        .map(|(index, wall)| (around(&wall.corners), Piece::Wall(index)));
    let is_wall = |(_, sheet): &(usize, &Sheet)| sheet.is_wall;
    let meshes = area
        .structure
        .sheets
        .iter()
        .enumerate()
        .filter(is_wall)
        .map(|(index, sheet)| (around(&sheet.vertices), Piece::Mesh(index)));
    blocked.chain(boxes).chain(meshes).map(|(extent, piece)| (extent, Change::Wall(piece))).collect()
}
