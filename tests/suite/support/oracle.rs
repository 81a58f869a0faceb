//! The contract worked out the slow way, with none of the product's code.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use footpath::Navigator;
use footpath::proto::{GetGridResponse, Movement, RouteResponse};

use super::{Xy, grid_request};

pub type Cell = (i64, i64);

pub struct Oracle {
    pub origin: Xy,
    pub cell_size: f64,
    pub columns: i64,
    pub rows: i64,
    pub open: Vec<bool>,
}

impl Oracle {
    /// Over the cells that `GetGrid` reports.
    pub fn of(navigator: &Navigator, scene: &str, variant: &str) -> Self {
        Self::from(navigator.get_grid(&grid_request(scene, variant)).unwrap())
    }

    pub fn from(grid: GetGridResponse) -> Self {
        let (bounds, summary) = (grid.bounds.unwrap(), grid.summary.unwrap());
        let count = (summary.columns * summary.rows) as usize;
        assert_eq!(grid.walkable.len(), count.div_ceil(8));
        Self {
            origin: (bounds.x, bounds.y),
            cell_size: grid.cell_size,
            columns: summary.columns.into(),
            rows: summary.rows.into(),
            open: (0..count).map(|cell| grid.walkable[cell / 8] >> (cell % 8) & 1 == 1).collect(),
        }
    }

    pub fn picture(&self) -> String {
        let row = |y| (0..self.columns).map(|x| if self.is_open((x, y)) { '.' } else { '#' }).collect();
        (0..self.rows).map(row).collect::<Vec<String>>().join("/")
    }

    /// Row after row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + '_ {
        (0..self.rows).flat_map(|y| (0..self.columns).map(move |x| (x, y)))
    }

    pub fn index(&self, (x, y): Cell) -> usize {
        (y * self.columns + x) as usize
    }

    pub fn is_open(&self, (x, y): Cell) -> bool {
        (0..self.columns).contains(&x) && (0..self.rows).contains(&y) && self.open[self.index((x, y))]
    }

    pub fn in_cells(&self, (x, y): Xy) -> Xy {
        ((x - self.origin.0) / self.cell_size, (y - self.origin.1) / self.cell_size)
    }

    pub fn in_world(&self, (x, y): Xy) -> Xy {
        (self.origin.0 + x * self.cell_size, self.origin.1 + y * self.cell_size)
    }

    /// The most that rounding to 32-bit floats moves a point of the grid, in cells, up to 10,000 cells from zero.
    pub fn f32_error(&self) -> f64 {
        let far = self.in_world((self.columns as f64, self.rows as f64));
        let farthest =
            [self.origin.0, self.origin.1, far.0, far.1].map(f64::abs).into_iter().fold(0.0, f64::max);
        (farthest / self.cell_size).min(1e4) * 2_f64.powi(-24) * 2_f64.sqrt()
    }

    pub fn cell(&self, point: Xy) -> Cell {
        let (x, y) = self.in_cells(point);
        (x.floor() as i64, y.floor() as i64)
    }

    pub fn centre(&self, (x, y): Cell) -> Xy {
        self.in_world((x as f64 + 0.5, y as f64 + 0.5))
    }

    pub fn is_legal(&self, point: Xy) -> bool {
        self.is_open(self.cell(point))
    }

    /// A point in cells, in units so fine that they hold the double exactly or very nearly.
    fn fixed(&self, point: Xy, bits: u32) -> (i128, i128) {
        let (x, y) = self.in_cells(point);
        let scale = |value: f64| (value * 2_f64.powi(bits as i32)).floor() as i128;
        (scale(x), scale(y))
    }

    /// Tests every blocked cell between the two ends against the line, in integers.
    pub fn is_legal_segment(&self, a: Xy, b: Xy) -> bool {
        self.is_clear_by(a, b, 0.0)
    }

    /// As above, but a corner within `margin` cells of the line counts as touched.
    pub fn is_clear_by(&self, a: Xy, b: Xy, margin: f64) -> bool {
        const BITS: u32 = 50;
        let (from, to) = (self.fixed(a, BITS), self.fixed(b, BITS));
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let slack = (dx.abs() + dy.abs()) * (margin * 2_f64.powi(BITS as i32)) as i128;
        let side = |x: i64, y: i64| {
            dx * ((i128::from(y) << BITS) - from.1) - dy * ((i128::from(x) << BITS) - from.0)
        };
        let touches = |x: i64, y: i64| {
            let sides = [side(x, y), side(x + 1, y), side(x, y + 1), side(x + 1, y + 1)];
            sides.iter().any(|&side| side <= slack) && sides.iter().any(|&side| side >= -slack)
        };
        let (a, b) = (self.cell(a), self.cell(b));
        (a.1.min(b.1)..=a.1.max(b.1))
            .all(|y| (a.0.min(b.0)..=a.0.max(b.0)).all(|x| self.is_open((x, y)) || !touches(x, y)))
    }

    #[track_caller]
    pub fn assert_legal(&self, route: &RouteResponse) {
        assert!(route.waypoints.first().is_none_or(|start| self.is_legal((start.x, start.y))), "{route:?}");
        for (index, leg) in route.waypoints.windows(2).enumerate() {
            let (from, to) = ((leg[0].x, leg[0].y), (leg[1].x, leg[1].y));
            assert_ne!(from, to, "{route:?}");
            if leg[1].movement() == Movement::Exempt {
                assert_eq!(index + 2, route.waypoints.len(), "only the last hop may be exempt");
            } else if matches!(leg[1].movement(), Movement::Walk | Movement::Slide) {
                assert!(self.is_legal_segment(from, to), "{from:?} to {to:?} is illegal in {route:?}");
            }
        }
    }

    /// Dijkstra's algorithm. Costs are in cells, and infinite where there is no way.
    pub fn costs_from(&self, start: Cell, diagonal_cost: f64) -> Vec<f64> {
        let mut costs = vec![f64::INFINITY; self.open.len()];
        // The bits of positive doubles sort as the doubles do.
        let mut queue = BinaryHeap::from([Reverse((0_f64.to_bits(), start))]);
        while let Some(Reverse((cost, (x, y)))) = queue.pop() {
            if costs[self.index((x, y))].is_finite() {
                continue;
            }
            costs[self.index((x, y))] = f64::from_bits(cost);
            for (dx, dy) in [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)] {
                let next = (x + dx, y + dy);
                if self.is_open(next) && self.is_open((x + dx, y)) && self.is_open((x, y + dy)) {
                    let step = if dx != 0 && dy != 0 { diagonal_cost } else { 1.0 };
                    queue.push(Reverse(((f64::from_bits(cost) + step).to_bits(), next)));
                }
            }
        }
        costs
    }

    /// Tries every cell, in integers. The first of equals is in the lowest row, then column.
    pub fn nearest(&self, point: Xy, accept: impl Fn(Cell) -> bool) -> Option<Cell> {
        const BITS: u32 = 24;
        let target = self.fixed(point, BITS);
        let along = |index: i64, target: i128| ((i128::from(2 * index + 1) << (BITS - 1)) - target).pow(2);
        let candidates = self.cells().filter(|&cell| self.is_open(cell) && accept(cell));
        candidates.min_by_key(|&(x, y)| along(x, target.0) + along(y, target.1))
    }

    pub fn island_count(&self) -> u32 {
        let (mut unseen, mut islands) = (self.open.clone(), 0);
        for cell in self.cells() {
            islands += u32::from(unseen[self.index(cell)]);
            let mut stack = vec![cell];
            while let Some((x, y)) = stack.pop() {
                if self.is_open((x, y)) && std::mem::take(&mut unseen[self.index((x, y))]) {
                    stack.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
                }
            }
        }
        islands
    }
}
