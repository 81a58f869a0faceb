//! Finds the separate pieces of ground in what `GetGrid` gives.

use serde::Serialize;

use crate::proto::{GetGridResponse, Point, UpAxis};

#[derive(Serialize)]
pub struct Island {
    /// In cells, floors or walk boxes.
    pub size: usize,
    /// A legal point on it.
    pub at: Point,
}

/// The largest first.
pub fn of(grid: &GetGridResponse, up: UpAxis) -> Vec<Island> {
    let mut islands = if grid.polygons.is_empty() { of_cells(grid, up) } else { of_boxes(grid) };
    islands.sort_by_key(|island| std::cmp::Reverse(island.size));
    islands
}

fn of_boxes(grid: &GetGridResponse) -> Vec<Island> {
    let mut islands = std::collections::BTreeMap::new();
    for polygon in &grid.polygons {
        let mean = |axis: fn(&Point) -> f64| {
            polygon.points.iter().map(axis).sum::<f64>() / polygon.points.len() as f64
        };
        let first = || Island { size: 0, at: Point::new(mean(|point| point.x), mean(|point| point.y)) };
        islands.entry(polygon.island).or_insert_with(first).size += 1;
    }
    islands.into_values().collect()
}

/// A flat grid is taken as one floor in each open cell.
fn of_cells(grid: &GetGridResponse, up: UpAxis) -> Vec<Island> {
    let (columns, rows) =
        grid.summary.as_ref().map_or((0, 0), |summary| (summary.columns as usize, summary.rows as usize));
    let (floors, bounds) = (grid.floors.as_ref(), grid.bounds.unwrap_or_default());
    let mut firsts = vec![0_u32];
    for cell in 0..columns * rows {
        firsts.push(
            firsts[cell]
                + floors.map_or(u32::from(grid.walkable[cell / 8] >> (cell % 8) & 1), |floors| {
                    floors.counts[cell]
                }),
        );
    }
    let in_cell = |cell: usize| firsts[cell] as usize..firsts[cell + 1] as usize;
    let height = |floor: usize| floors.map_or(0.0, |floors| f64::from(floors.heights[floor]));
    let (mut is_seen, mut islands) = (vec![false; firsts[columns * rows] as usize], Vec::new());
    for seed @ (cell, floor) in
        (0..columns * rows).flat_map(|cell| in_cell(cell).map(move |floor| (cell, floor)))
    {
        if std::mem::replace(&mut is_seen[floor], true) {
            continue;
        }
        let middle = |index: usize| (index as f64 + 0.5) * grid.cell_size;
        let (x, y) = (bounds.x + middle(cell % columns), bounds.y + middle(cell / columns));
        let at = if floors.is_some() && up != UpAxis::Z {
            Point::new_3d(x, height(floor), y)
        } else {
            Point::new_3d(x, y, height(floor))
        };
        let (mut size, mut waiting) = (0, std::collections::VecDeque::from([seed]));
        while let Some((cell, floor)) = waiting.pop_front() {
            size += 1;
            let (column, row) = (cell % columns, cell / columns);
            let sides = [
                (column + 1 < columns, cell + 1),
                (row + 1 < rows, cell + columns),
                (column > 0, cell.wrapping_sub(1)),
                (row > 0, cell.wrapping_sub(columns)),
            ];
            for (side, (is_inside, next)) in sides.into_iter().enumerate() {
                if is_inside && floors.is_none_or(|floors| floors.steps[floor] >> side & 1 == 1) {
                    let gap = |other: &usize| (height(*other) - height(floor)).abs();
                    let nearest = in_cell(next).min_by(|a, b| gap(a).total_cmp(&gap(b)));
                    waiting.extend(
                        nearest
                            .filter(|&other| !std::mem::replace(&mut is_seen[other], true))
                            .map(|other| (next, other)),
                    );
                }
            }
        }
        islands.push(Island { size, at });
    }
    islands
}
