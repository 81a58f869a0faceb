//! The README's bar chart.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

/// In pixels.
const WIDTH: f64 = 720.0;
const LABELS: f64 = 130.0;
const TOP: f64 = 70.0;
const ROW: f64 = 38.0;
const BAR: f64 = 14.0;
const COLOURS: [&str; 2] = ["#1f6fb2", "#e08a1e"];

/// Writes an SVG with two bars for each map, each a number of times faster than Detour.
pub fn write_chart(path: &Path, maps: &[&str], series: [(&str, &[f64]); 2]) -> Result<()> {
    let scale =
        (WIDTH - LABELS - 60.0) / series.iter().flat_map(|(_, ratios)| *ratios).fold(1.0, |a, &b| b.max(a));
    let (bottom, level) = (TOP + ROW * maps.len() as f64, LABELS + scale);
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="13">"#,
        bottom + 28.0
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="16" y="26" font-size="14" font-weight="bold">Times faster than Detour: a whole route on uniform ground, with no obstacles</text>"#
    )?;
    for (row, map) in maps.iter().enumerate() {
        writeln!(
            svg,
            r#"<text x="{}" y="{}" text-anchor="end">{map}</text>"#,
            LABELS - 10.0,
            TOP + ROW * row as f64 + 19.0
        )?;
    }
    for (number, ((name, ratios), colour)) in series.into_iter().zip(COLOURS).enumerate() {
        let key = LABELS + 170.0 * number as f64;
        writeln!(
            svg,
            r#"<rect x="{key}" y="40" width="12" height="12" fill="{colour}"/><text x="{}" y="51">{name}</text>"#,
            key + 18.0
        )?;
        for (row, ratio) in ratios.iter().enumerate() {
            let (y, length) = (TOP + ROW * row as f64 + (BAR + 1.0) * number as f64, ratio * scale);
            writeln!(
                svg,
                r#"<rect x="{LABELS}" y="{y}" width="{length:.1}" height="{BAR}" fill="{colour}"/>"#
            )?;
            writeln!(
                svg,
                r#"<text x="{:.1}" y="{}" font-size="12">{ratio:.1}</text>"#,
                LABELS + length + 5.0,
                y + 11.0
            )?;
        }
    }
    writeln!(svg, r#"<path d="M{level:.1} {}V{bottom}" stroke="black" stroke-dasharray="4 3"/>"#, TOP - 6.0)?;
    writeln!(svg, r#"<text x="{level:.1}" y="{}" text-anchor="middle">Detour</text></svg>"#, bottom + 16.0)?;
    Ok(std::fs::write(path, svg)?)
}
