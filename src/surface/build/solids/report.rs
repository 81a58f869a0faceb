//! Words what the summary says of shells.

use super::shells::Shell;
use super::winding::{Face, solid_round};
use crate::geom::{Frame, Space, Vec3};
use crate::scene::{Condition, MOST_WARNINGS, Sheet};
use crate::surface::geometry::convex::{Convex, Measures};

/// No more shells are examined for warnings once this many shells and faces have been looked at for them.
const MOST_LOOKS: usize = 1 << 24;

/// Returns the note for a mesh that took away so many square cells of ground. Like the notes of a level file, it says how the
/// mesh was read.
pub fn note(label: &str, (cells, first): (f64, Vec3), space: Space, frame: &Frame) -> String {
    format!(
        "{label} as solid where it is closed, which removed {} square units of ground inside it; the first is at {}",
        rounded(cells * frame.cell_size * frame.cell_size),
        position(first, space, frame)
    )
}

/// Returns a warning for each room that a character of some height could not use, the largest first. The hollow of a
/// solid gets none. Each warning comes with the condition under which it holds.
pub fn warnings(shells: &[Shell], sheets: &[Sheet], frame: &Frame, height: f64) -> Vec<(Condition, String)> {
    let mut looks = 0;
    let warning = |(number, room): (usize, &Shell)| {
        let fault =
            fault(room, height).filter(|_| looks < MOST_LOOKS && !is_hollow(number, shells, &mut looks))?;
        let Measures { extent, heights: (low, high), .. } = room.bounds;
        let sheet = &sheets[room.sheet];
        let [from, to] = [(extent.low, low), (extent.high, high)]
            .map(|(at, z)| position(Vec3::above(at, z), sheet.space, frame));
        Some((
            sheet.condition,
            format!(
                "{} is inside out from {from} to {to}: that part is closed and faces inward, but is too {fault} to be a \
             room; reverse its winding",
                sheet.label
            ),
        ))
    };
    let rooms = shells.iter().enumerate().rev().filter(|(_, shell)| !shell.is_solid());
    rooms.filter_map(warning).take(MOST_WARNINGS).collect()
}

/// Returns what a room is too much of for a character of some height, if anything.
fn fault(room: &Shell, height: f64) -> Option<&'static str> {
    let (low, high) = room.bounds.heights;
    // A tilted slab has tall bounds. No convex room is more than three times as high as its mean height.
    let tallest = (high - low).min(3.0 * -room.volume / room.floor_area);
    // This is the thickness of a wall, and half that of a pillar.
    let thickness = 2.0 * -room.volume / room.surface_area;
    if tallest < height { Some("low") } else { (thickness < height / 6.0).then_some("narrow") }
}

/// Whether a room is in a solid, to judge by a point just inside its highest face. It adds its work to `looks`.
fn is_hollow(room: usize, shells: &[Shell], looks: &mut usize) -> bool {
    let middle =
        |corners: &[Vec3; 3]| corners.iter().fold(Vec3::default(), |sum, &at| sum.along(at, 1.0 / 3.0));
    let ceiling = shells[room].triangles.iter().filter(|corners| corners.area() < 0.0).map(middle);
    let Some(top) = ceiling.max_by(|a, b| a.z.total_cmp(&b.z)) else { return false };
    let (low, high) = shells[room].bounds.heights;
    let point = Vec3 { z: top.z - 1e-4 * (high - low), ..top };
    let may_hold = |Measures { extent, heights, .. }: Measures| {
        (extent.low.x..=extent.high.x).contains(&point.x)
            && (extent.low.y..=extent.high.y).contains(&point.y)
            && (heights.0..=heights.1).contains(&point.z)
    };
    let mut faces = Vec::new();
    for (shell, larger) in
        shells.iter().enumerate().skip(room + 1).filter(|(_, other)| may_hold(other.bounds))
    {
        faces.extend(larger.triangles.iter().map(|corners| Face { shell, corners }));
    }
    *looks += shells.len() + faces.len();
    solid_round(point, &faces).is_some()
}

/// Writes a point whose x and y are in cells as the command line takes it, in the scene's own axes.
fn position(point: Vec3, space: Space, frame: &Frame) -> String {
    let Vec3 { x, y, z } = space.exchange(Vec3::above(frame.in_world(point.plan()), point.z));
    format!("{},{},{}", rounded(x), rounded(y), rounded(z))
}

/// Rounds to three decimals. Adding zero turns a negative zero into a plain one.
fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3 + 0.0
}
