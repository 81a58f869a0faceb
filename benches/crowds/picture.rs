//! The multiplayer guide's picture of two armies at a gap.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use crate::scenes::{RADIUS, Setup, TICK};
use crate::tally::Tally;

/// Each panel shows these cells: the first column and row, and how many there are of each.
const WINDOW: [usize; 4] = [156, 12, 50, 70];
/// The panels are at these times, in seconds.
const TIMES: [f64; 4] = [0.0, 6.0, 11.0, 26.0];
/// An agent's track is drawn for this many ticks back.
const TRAIL: usize = 30;

pub fn write(path: &Path, setup: &Setup, tally: &Tally) -> Result<()> {
    let [left, top, columns, rows] = WINDOW;
    let (width, height) = (TIMES.len() * (columns + 1) - 1, rows + 5);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" viewBox="0 0 {width} {height}">"#,
        4 * width
    );
    write!(
        svg,
        r##"<rect width="100%" height="100%" fill="white"/><defs><g id="ground"><path fill="#d5d9de" d=""##
    )?;
    let mask = setup.scene.variants["default"].mask.iter().flat_map(|mask| &mask.rows);
    for (y, row) in mask.enumerate().skip(top).take(rows) {
        let mut x = left;
        for run in row.as_bytes()[left..left + columns].chunk_by(|a, b| (*a == b'.') == (*b == b'.')) {
            if run[0] != b'.' {
                write!(svg, "M{x} {y}h{0}v1h-{0}z", run.len())?;
            }
            x += run.len();
        }
    }
    svg.push_str(r#""/>"#);
    for obstacle in setup.request.world.iter().flat_map(|world| &world.obstacles) {
        if let Some(footpath::proto::obstacle::Geometry::Rect(rect)) = obstacle.geometry {
            write!(
                svg,
                r##"<path fill="#555" d="M{} {}h{2}v{3}h-{2}z"/>"##,
                rect.x, rect.y, rect.width, rect.height
            )?;
        }
    }
    svg.push_str("</g></defs>\n");
    for (panel, seconds) in TIMES.into_iter().enumerate() {
        let (x, tick) = (panel * (columns + 1), (seconds / TICK) as usize);
        write!(svg, r#"<text x="{x}" y="3.6" font-family="sans-serif" font-size="3.2">{seconds} s</text>"#)?;
        write!(
            svg,
            r##"<svg x="{x}" y="5" width="{columns}" height="{rows}" viewBox="{left} {top} {columns} {rows}"><use href="#ground"/>"##
        )?;
        for (army, colour) in tally.tracks.chunks(tally.tracks.len() / 2).zip(["#1f6fb2", "#d95f02"]) {
            let (mut trails, mut discs) = (String::new(), String::new());
            for track in army {
                for (index, point) in track[tick.saturating_sub(TRAIL)..=tick].iter().step_by(6).enumerate() {
                    write!(trails, "{}{:.1} {:.1}", if index == 0 { 'M' } else { ' ' }, point.x, point.y)?;
                }
                write!(discs, "M{:.2} {:.2}h0", track[tick].x, track[tick].y)?;
            }
            write!(
                svg,
                r#"<g stroke="{colour}" fill="none"><path stroke-width=".15" opacity=".5" d="{trails}"/>"#
            )?;
            write!(svg, r#"<path stroke-width="{}" stroke-linecap="round" d="{discs}"/></g>"#, 2.0 * RADIUS)?;
        }
        svg.push_str("</svg>\n");
    }
    Ok(std::fs::write(path, svg + "</svg>\n")?)
}
