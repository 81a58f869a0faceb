//! Formats answers as text for people. Programs should use `--json`, whose form is stable.

use std::collections::BTreeMap;

use crate::proto::{
    Blocker, CostField, DropTargetResponse, FloodResponse, GridSummary, Movement, NearestLegalResponse,
    Outcome, PickPointsResponse, Point, Probe, RouteResponse, SceneInfo, Waypoint,
};

pub fn scene(heading: &str, variants: &BTreeMap<String, GridSummary>) -> String {
    variants
        .iter()
        .fold(heading.to_owned(), |text, (name, summary)| format!("{text}\n{}", variant(name, summary)))
}

pub fn scenes(scenes: &[SceneInfo]) -> String {
    let Some(width) = scenes.iter().map(|scene| scene.name.chars().count().max(5)).max() else {
        return "There are no scenes.".to_owned();
    };
    let row = |scene: &SceneInfo| {
        format!("\n{:width$}  {:>8}  {}", scene.name, scene.revision, scene.variants.join(", "))
    };
    format!("{:width$}  REVISION  VARIANTS{}", "SCENE", scenes.iter().map(row).collect::<String>())
}

pub fn variant(name: &str, summary: &GridSummary) -> String {
    let GridSummary { columns, rows, walkable_cells, boxes, islands, .. } = *summary;
    let size = match (columns, boxes) {
        (0, 1) => "1 walk box".to_owned(),
        (0, _) => format!("{boxes} walk boxes"),
        _ => format!("{columns} x {rows} cells, {walkable_cells} walkable"),
    };
    let figures = format!("  {name}: {size}, {}", counted(islands as usize, "island"));
    let figures = summary.notes.iter().fold(figures, |text, note| format!("{text}\n    {note}"));
    summary.warnings.iter().fold(figures, |text, warning| format!("{text}\n    warning: {warning}"))
}

pub fn route(route: &RouteResponse, is_3d: bool) -> String {
    let outcome = match route.outcome() {
        Outcome::Complete => "complete",
        Outcome::Partial => "partial (the goal is cut off)",
        Outcome::BudgetExhausted => "budget exhausted",
        Outcome::Unreachable => {
            "unreachable (the goal is cut off, costs more than --max-cost, or an end is past --max-snap)"
        }
        other => other.as_str_name(),
    };
    let waypoints = counted(route.waypoints.len(), "waypoint");
    let mut lines =
        vec![format!("{outcome}: {waypoints}, length {}, cost {}", number(route.length), number(route.cost))];
    lines.extend(route.waypoints.iter().map(|own| waypoint(own, is_3d)));
    lines.extend(route.blockers.iter().map(|own| format!("In the way: {}", blocker(own, is_3d))));
    lines.extend(route.goal_index.map(|index| format!("The route is for goal {index}, counted from 0.")));
    let notes = [
        (route.start_snapped, "The start is not on legal ground."),
        (route.goal_snapped, "The goal is not on legal ground."),
        (route.truncated, "The route is truncated; ask again from its last waypoint."),
    ];
    lines.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).to_owned()));
    lines.join("\n")
}

pub fn blocker(blocker: &Blocker, is_3d: bool) -> String {
    let Point { x, y, z } = blocker.at.unwrap_or_default();
    format!("at {}, {}", [x, y, z].map(number)[..2 + usize::from(is_3d)].join(","), blocker.message)
}

fn waypoint(waypoint: &Waypoint, is_3d: bool) -> String {
    let how = match waypoint.movement() {
        Movement::Jump => " (jump)".to_owned(),
        Movement::Slide => " (slide)".to_owned(),
        Movement::Link => format!(" (link {:?})", waypoint.link),
        Movement::Exempt => " (exempt hop)".to_owned(),
        _ => String::new(),
    };
    format!("  {}{how}", point(Some(waypoint.point()), is_3d))
}

pub fn flood(flood: &FloodResponse, probes: &[Point], is_3d: bool) -> String {
    let mut lines = Vec::from_iter(flood.cells.as_ref().map(field));
    for (&asked, Probe { reached, cost, source, waypoints, snapped, .. }) in probes.iter().zip(&flood.probes)
    {
        let how = if *reached {
            format!("cost {}, source {source}", number(*cost))
        } else {
            "not reached".to_owned()
        };
        lines.push(format!(
            "{}: {how}{}",
            point(Some(asked), is_3d),
            if *snapped { " (snapped)" } else { "" }
        ));
        lines.extend(waypoints.iter().map(|own| waypoint(own, is_3d)));
    }
    lines.join("\n")
}

/// Formats a cost field, with a table of its costs if it is flat and fits a terminal.
fn field(field: &CostField) -> String {
    const WIDEST_TABLE: u32 = 20;
    let CostField { column, row, columns, rows, costs, counts, .. } = field;
    let reached = counted(
        costs.iter().filter(|&&cost| cost >= 0.0).count(),
        if counts.is_empty() { "cell" } else { "floor" },
    );
    let most = number(costs.iter().copied().fold(0.0, f32::max).into());
    let mut text = format!(
        "{reached} reached, at a cost of up to {most}, in {columns} x {rows} cells from column {column}, row {row}"
    );
    if counts.is_empty() && (1..=WIDEST_TABLE).contains(columns.max(rows)) {
        let entries = Vec::from_iter(
            costs.iter().map(|&cost| if cost < 0.0 { ".".to_owned() } else { number(cost.into()) }),
        );
        let width = entries.iter().map(String::len).max().unwrap_or(0) + 2;
        for row in entries.chunks(*columns as usize) {
            text.push('\n');
            text.extend(row.iter().map(|entry| format!("{entry:>width$}")));
        }
    }
    text
}

pub fn picks(picked: &PickPointsResponse, count: u32, is_3d: bool) -> String {
    let mut lines = Vec::from_iter(picked.points.iter().map(|&own| point(Some(own), is_3d)));
    if lines.len() < count as usize {
        lines.push(format!("There is room for {}.", counted(lines.len(), "point")));
    }
    lines.join("\n")
}

pub fn nearest(nearest: &NearestLegalResponse, is_3d: bool) -> String {
    let how = if nearest.snapped {
        format!("moved by {}", number(nearest.distance))
    } else {
        "already legal".to_owned()
    };
    format!("{} ({how})", point(nearest.point, is_3d))
}

pub fn drop(landing: &DropTargetResponse, is_3d: bool) -> String {
    let place =
        if landing.in_column { "straight below" } else { "nowhere to land below, so the nearest ground" };
    let height = number(landing.fall_height);
    let seconds = number(landing.fall_seconds);
    format!("{} ({place}; falls {height} in {seconds} s)", point(landing.point, is_3d))
}

/// Formats a point in full, because a rounded one might not be legal.
pub fn point(point: Option<Point>, is_3d: bool) -> String {
    let Point { x, y, z } = point.unwrap_or_default();
    if is_3d { format!("{x},{y},{z}") } else { format!("{x},{y}") }
}

/// Formats a number to three decimals or six significant digits, whichever keeps more, without trailing
/// zeros.
fn number(value: f64) -> String {
    let decimals = (5.0 - value.abs().log10().floor()).clamp(3.0, 12.0) as usize;
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
