//! The `pathfinding` crate's A* over the floors that `GetGrid` gives.

use anyhow::{Context, Result};
use footpath::proto::{GetGridResponse, Point};
use pathfinding::prelude::astar;

const HEADINGS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// Floors with their steps worked out in advance.
pub struct FloorGraph {
    /// Of each floor, with y up.
    pub centres: Vec<Point>,
    cells: Vec<(i32, i32)>,
    /// Where each leads, and its cost in tenths of a cell.
    steps: Vec<Vec<(u32, u32)>>,
}

impl FloorGraph {
    /// Of a scene of surfaces.
    pub fn new(grid: GetGridResponse) -> Result<Self> {
        let ((floors, bounds), summary) =
            grid.floors.zip(grid.bounds).zip(grid.summary).context("it has no floors")?;
        let columns = summary.columns as i32;
        let in_cell = |(cell, &count): (i32, &u32)| {
            std::iter::repeat_n((cell % columns, cell / columns), count as usize)
        };
        let cells: Vec<(i32, i32)> = (0..).zip(&floors.counts).flat_map(in_cell).collect();
        let middle = |index: i32| (f64::from(index) + 0.5) * grid.cell_size;
        let centre = |(&(x, z), &y): (&(i32, i32), &f32)| {
            Point::new_3d(bounds.x + middle(x), y.into(), bounds.y + middle(z))
        };
        let step = |floor: usize, heading: usize| {
            let cell = (cells[floor].0 + HEADINGS[heading].0, cells[floor].1 + HEADINGS[heading].1);
            let there = (cells.partition_point(|other| (other.1, other.0) < (cell.1, cell.0))..cells.len())
                .take_while(|&other| cells[other] == cell);
            let gap = |other: &usize| (floors.heights[*other] - floors.heights[floor]).abs();
            there
                .min_by(|a, b| gap(a).total_cmp(&gap(b)))
                .map(|to| (to as u32, if heading < 4 { 10 } else { 14 }))
        };
        let from = |floor: usize| {
            (0..8)
                .filter(|bit| floors.steps[floor] >> bit & 1 == 1)
                .filter_map(|heading| step(floor, heading))
                .collect()
        };
        Ok(Self {
            centres: cells.iter().zip(&floors.heights).map(centre).collect(),
            steps: (0..cells.len()).map(from).collect(),
            cells,
        })
    }

    /// Of the cheapest path, in tenths of a cell.
    pub fn cost(&self, [start, goal]: [usize; 2]) -> Option<u32> {
        let octile = |&floor: &u32| {
            let ((x, y), (goal_x, goal_y)) = (self.cells[floor as usize], self.cells[goal]);
            10 * x.abs_diff(goal_x).max(y.abs_diff(goal_y)) + 4 * x.abs_diff(goal_x).min(y.abs_diff(goal_y))
        };
        let found = astar(
            &(start as u32),
            |&floor| self.steps[floor as usize].iter().copied(),
            octile,
            |&floor| floor as usize == goal,
        );
        found.map(|(_, cost)| cost)
    }
}
