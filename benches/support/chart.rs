//! The README's bar chart.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

/// These are in pixels.
const WIDTH: f64 = 720.0;
const LABELS: f64 = 370.0;
const TOP: f64 = 48.0;
const ROW: f64 = 30.0;
const BAR: f64 = 18.0;

/// Writes an SVG with a bar for each case, which has a title and a number of times faster than Detour.
pub fn write_chart(path: &Path, cases: &[(&str, f64)]) -> Result<()> {
    let scale = (WIDTH - LABELS - 50.0) / cases.iter().fold(1.0, |most, &(_, ratio)| ratio.max(most));
    let (bottom, level) = (TOP + ROW * cases.len() as f64, LABELS + scale);
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="12">"#,
        bottom + 24.0
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="16" y="26" font-size="14" font-weight="bold">Times faster than Detour: whole routes with the fast search</text>"#
    )?;
    for (row, (title, ratio)) in cases.iter().enumerate() {
        let (y, length) = (TOP + ROW * row as f64, ratio * scale);
        writeln!(svg, r#"<text x="{}" y="{}" text-anchor="end">{title}</text>"#, LABELS - 10.0, y + 13.0)?;
        writeln!(svg, r##"<rect x="{LABELS}" y="{y}" width="{length:.1}" height="{BAR}" fill="#1f6fb2"/>"##)?;
        writeln!(svg, r#"<text x="{:.1}" y="{}">{ratio:.1}</text>"#, LABELS + length + 5.0, y + 13.0)?;
    }
    writeln!(svg, r#"<path d="M{level:.1} {}V{bottom}" stroke="black" stroke-dasharray="4 3"/>"#, TOP - 6.0)?;
    writeln!(svg, r#"<text x="{level:.1}" y="{}" text-anchor="middle">Detour</text></svg>"#, bottom + 14.0)?;
    Ok(std::fs::write(path, svg)?)
}
