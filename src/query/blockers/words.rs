//! Describes blockers.

use super::changes::{Change, LinkFault, Piece, Size};
use super::frontier::vector;
use super::trial::Trials;
use crate::proto::{Blocker, BlockerKind, Point};

pub fn named(kind: BlockerKind, name: &str, message: String) -> Blocker {
    Blocker { kind: kind.into(), name: name.to_owned(), message, ..Blocker::default() }
}

/// Returns a thing's name, or else its place in its list.
fn label(noun: &str, name: &str, list: &str, index: usize) -> String {
    if name.is_empty() { format!("the {noun} {list}[{index}]") } else { format!("the {noun} {name:?}") }
}

/// Returns a length to three digits or so.
fn number(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0, 0.1, 0.01].iter().take_while(|&&least| value < least).count();
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

pub fn flag(name: &str, is_set: bool) -> Blocker {
    named(BlockerKind::Flag, name, format!("the flag {name:?} is {}", if is_set { "set" } else { "not set" }))
}

pub fn obstacle(id: &str) -> Blocker {
    let which = if id.is_empty() { "an obstacle".to_owned() } else { format!("the obstacle {id:?}") };
    named(BlockerKind::Obstacle, id, format!("{which} is in the way"))
}

pub fn terrain(name: &str) -> Blocker {
    named(BlockerKind::Terrain, name, format!("this profile cannot enter the terrain {name:?}"))
}

pub fn wall(piece: Piece, area: &crate::proto::WalkArea) -> Blocker {
    let (noun, name, list, index) = match piece {
        Piece::Blocked(index) => ("blocked shape", &area.blocked[index].name, "blocked", index),
        Piece::Wall(index) => ("wall", &area.walls[index].name, "walls", index),
        Piece::Mesh(index) => ("wall", &area.meshes[index].name, "meshes", index),
    };
    named(BlockerKind::Wall, name, format!("{} is in the way", label(noun, name, list, index)))
}

/// Describes ground that nothing joins. `ends` has a point of each side, unless the fault is an end's snap.
pub fn no_ground(at: Point, ends: Option<[Point; 2]>) -> Blocker {
    let message = match ends.map(|ends| ends.map(vector)) {
        Some([a, b]) => format!(
            "a wall or a gap parts the ground, whose two sides come within {} of each other here",
            number(a.distance(b))
        ),
        None => "this end of the route is farther than max_snap from any ground".to_owned(),
    };
    Blocker { at: Some(at), ..named(BlockerKind::Wall, "", message) }
}

pub fn blocker(change: &Change, trials: &Trials) -> Blocker {
    let area = &trials.case.selection.variant.message;
    match *change {
        Change::Flag(ref name) => flag(name, trials.flags.contains(name)),
        Change::Obstacle(index) => obstacle(&trials.obstacles[index].id),
        Change::Terrain(ref name) => terrain(name),
        Change::Wall(piece) => wall(piece, area),
        Change::Link(index, fault) => {
            let link = &area.links[index];
            let off_ground = |end: &str, written: Option<Point>, legal: Point| {
                let distance = number(vector(written.unwrap_or_default()).distance(vector(legal)));
                format!("has its {end} off legal ground, by {distance}")
            };
            let problem = match fault {
                LinkFault::OneWay => "leads only the other way".to_owned(),
                LinkFault::ForOthers => "is not for this profile".to_owned(),
                LinkFault::Entry(legal) => off_ground("entry", link.entry, legal),
                LinkFault::Exit(legal) => off_ground("exit", link.exit, legal),
            };
            named(
                BlockerKind::Link,
                &link.name,
                format!("{} {problem}", label("link", &link.name, "links", index)),
            )
        }
        Change::Size(size, passing) => {
            let factor = if size == Size::Radius { 2.0 } else { 1.0 };
            let [found, own] = [passing, size.of(trials.case.profile)].map(|value| number(factor * value));
            let (kind, message) = match size {
                Size::Radius => (
                    BlockerKind::TooNarrow,
                    format!("the gap is about {found} wide, and this profile needs {own}"),
                ),
                Size::Slope => (
                    BlockerKind::TooSteep,
                    format!("the slope is about {found} degrees, and this profile's max_slope is {own}"),
                ),
                Size::Step => (
                    BlockerKind::TooHigh,
                    format!("the ledge is about {found} high, and this profile's max_step is {own}"),
                ),
                Size::Height => (
                    BlockerKind::TooLow,
                    format!("the headroom is about {found}, and this profile's height is {own}"),
                ),
            };
            Blocker { limit: Some(passing), ..named(kind, "", message) }
        }
    }
}
