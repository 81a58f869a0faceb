//! Characters and matches worked out the slow way, from the same messages that the product is sent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use footpath::proto::*;

use super::oracle::{Cell, Oracle};
use super::{Xy, xy};

/// A cell's centre, the middle of its edge or its corner, in half cells.
pub type Spot = (i64, i64);

pub fn centre_of((x, y): Cell) -> Spot {
    (2 * x + 1, 2 * y + 1)
}

pub fn is_centre((x, y): Spot) -> bool {
    x % 2 != 0 && y % 2 != 0
}

/// The cells that a spot is in or on the edge of, some of them more than once.
fn touched_by((x, y): Spot) -> [Cell; 4] {
    [(x - 1, y - 1), (x, y - 1), (x - 1, y), (x, y)].map(|(x, y)| (x.div_euclid(2), y.div_euclid(2)))
}

fn around((x, y): Spot, steps: i64) -> impl Iterator<Item = Spot> {
    (-steps..=steps).flat_map(move |dy| (-steps..=steps).map(move |dx| (x + dx, y + dy)))
}

/// Knows masks and rectangles, in a scene with bounds and one variant.
pub struct Model<'a> {
    pub profile: &'a Profile,
    /// The cells that the character may be in.
    pub enterable: Oracle,
    /// Those whose centre is legal.
    pub open: Oracle,
    pub terrain: Vec<Option<&'a str>>,
    pub factors: Vec<f64>,
    pub links: Vec<&'a Link>,
    hard: Vec<bool>,
    /// The legal spots that touch no open cell.
    middles: BTreeSet<Spot>,
    /// The nodes of the narrow places, and where a half step leads from each.
    pub half_steps: BTreeMap<Spot, Vec<Spot>>,
}

fn holds(rect: &Rect, (x, y): Xy) -> bool {
    rect.x <= x && x < rect.x + rect.width && rect.y <= y && y < rect.y + rect.height
}

pub fn distance(a: Xy, b: Xy) -> f64 {
    (a.0 - b.0).hypot(a.1 - b.1)
}

fn terrain_at<'a>(
    area: &'a WalkArea,
    exists: impl Fn(&str, &str) -> bool,
    cell: Cell,
    centre: Xy,
) -> Option<&'a str> {
    let marked = |mask: &'a Option<Mask>, beneath| {
        let Some(mask) = mask else { return beneath };
        let row = mask.rows.get((cell.1 - i64::from(mask.row)) as usize);
        match row.and_then(|row| row.get((cell.0 - i64::from(mask.column)) as usize..)?.get(..1)) {
            None | Some(" ") => beneath,
            Some("#") => None,
            Some(".") => Some("ground"),
            Some(mark) => Some(mask.legend[mark].as_str()),
        }
    };
    let covers = |shape: &&Shape| {
        exists(&shape.when, &shape.unless)
            && matches!(&shape.geometry, Some(shape::Geometry::Rect(rect)) if holds(rect, centre))
    };
    let walkable = area.walkable.iter().rfind(covers).map(|shape| shape.terrain.as_str());
    marked(&area.paint, walkable.or(marked(&area.mask, None)))
        .filter(|_| !area.blocked.iter().any(|shape| covers(&shape)))
}

impl<'a> Model<'a> {
    /// For the profile, world, `ignore` and `visited` of a route.
    pub fn new(scene: &'a Scene, request: &'a RouteRequest) -> Self {
        let (area, profile) = (&scene.variants["default"], &scene.profiles[&request.profile]);
        let (bounds, cell_size, world) =
            (scene.bounds.unwrap(), scene.cell_size(), request.world.as_ref().unwrap());
        let (columns, rows) = ((bounds.width / cell_size) as i64, (bounds.height / cell_size) as i64);
        let grid = |open| Oracle { origin: (bounds.x, bounds.y), cell_size, columns, rows, open };
        let cells = grid(Vec::new());
        let is_set = |flag: &str| world.flags.iter().any(|set| set == flag);
        let exists = |when: &str, unless: &str| (when.is_empty() || is_set(when)) && !is_set(unless);
        let terrain: Vec<_> =
            cells.cells().map(|cell| terrain_at(area, exists, cell, cells.centre(cell))).collect();

        let (mut hard, mut factors) = (Vec::new(), Vec::new());
        for (cell, terrain) in cells.cells().zip(&terrain) {
            let seen = world
                .obstacles
                .iter()
                .filter(|obstacle| obstacle.id.is_empty() || !request.ignore.contains(&obstacle.id));
            let here = seen.filter(|obstacle| match obstacle.geometry.unwrap() {
                obstacle::Geometry::Rect(rect) => {
                    holds(&rect, cells.centre(cell))
                        || cells.cell((rect.x + rect.width / 2.0, rect.y + rect.height / 2.0)) == cell
                }
                obstacle::Geometry::At(at) => {
                    distance((at.x, at.y), cells.centre(cell)) <= obstacle.radius
                        || cells.cell((at.x, at.y)) == cell
                }
                _ => unreachable!(),
            });
            hard.push(here.clone().any(|obstacle| obstacle.cost.is_none()));
            let visits =
                request.visited.iter().filter(|point| cells.cell((point.x, point.y)) == cell).count();
            let own = terrain.and_then(|name| profile.terrain_costs.get(name)).unwrap_or(&1.0);
            factors.push(
                own * here.filter_map(|obstacle| obstacle.cost).fold(1.0, f64::max) * (1 + visits) as f64,
            );
        }
        let allowed = |terrain: &Option<&str>| {
            terrain.is_some_and(|name| !profile.blocked_terrains.iter().any(|other| other == name))
        };
        let enterable =
            grid(terrain.iter().zip(&hard).map(|(terrain, hard)| allowed(terrain) && !hard).collect());
        let is_usable = |link: &&Link| {
            exists(&link.when, &link.unless)
                && (link.profiles.is_empty() || link.profiles.contains(&request.profile))
        };
        let links = area.links.iter().filter(is_usable).collect();
        let (open, middles, half_steps) = (grid(Vec::new()), BTreeSet::new(), BTreeMap::new());
        let mut model = Self { profile, enterable, open, terrain, factors, links, hard, middles, half_steps };
        model.open.open =
            cells.cells().map(|cell| model.is_legal(cells.centre(cell), cells.centre(cell))).collect();
        if profile.radius > cell_size / 2.0 {
            cells.cells().for_each(|(x, y)| model.add_half_steps_round((2 * x, 2 * y)));
        }
        model
    }

    /// Joins the legal spots round a corner, if one of them is a middle or its open cells touch only there.
    fn add_half_steps_round(&mut self, corner: Spot) {
        let open_cells = |spot| touched_by(spot).map(|cell| self.open.is_open(cell));
        let legal =
            Vec::from_iter(around(corner, 1).filter(|&spot| self.can_walk(self.point_of(spot), spot)));
        let middles = Vec::from_iter(legal.iter().copied().filter(|&spot| open_cells(spot) == [false; 4]));
        if middles.is_empty()
            && ![[true, false, false, true], [false, true, true, false]].contains(&open_cells(corner))
        {
            return;
        }
        let four_way = self.profile.four_way;
        let is_node = |&spot: &Spot| is_centre(spot) || four_way || open_cells(spot) != [true; 4];
        let nodes = Vec::from_iter(legal.into_iter().filter(is_node));
        for &from in &nodes {
            let can_turn = |to: Spot| {
                to.0 != from.0
                    && to.1 != from.1
                    && (nodes.contains(&(from.0, to.1)) || nodes.contains(&(to.0, from.1)))
            };
            let steps = around(from, 1)
                .filter(|&to| to != from && nodes.contains(&to) && !(four_way && can_turn(to)));
            let steps = Vec::from_iter(steps.filter(|&to| self.can_walk(self.point_of(from), to)));
            self.half_steps.entry(from).or_default().extend(steps);
        }
        self.middles.extend(middles);
    }

    pub fn point_of(&self, (x, y): Spot) -> Xy {
        self.open.in_world((x as f64 / 2.0, y as f64 / 2.0))
    }

    fn can_walk(&self, from: Xy, to: Spot) -> bool {
        self.is_legal(from, self.point_of(to))
    }

    /// The spots that a snap may choose: the open cells' centres and then the middles, each row after row.
    pub fn snap_targets(&self) -> Vec<Spot> {
        let mut middles = Vec::from_iter(self.middles.iter().copied());
        middles.sort_by_key(|&(x, y)| (y, x));
        self.open.cells().filter(|&cell| self.open.is_open(cell)).map(centre_of).chain(middles).collect()
    }

    /// The first of the nearest among some spots. The squares are exact for the points that the tests use.
    pub fn nearest_of(&self, point: Xy, spots: impl IntoIterator<Item = Spot>) -> Option<Spot> {
        let (x, y) = self.open.in_cells(point);
        let square = |spot: &Spot| (spot.0 as f64 / 2.0 - x).powi(2) + (spot.1 as f64 / 2.0 - y).powi(2);
        spots.into_iter().min_by(|a, b| square(a).total_cmp(&square(b)))
    }

    /// The number of sets of open cells that steps and half steps join.
    pub fn island_count(&self) -> u32 {
        let (mut seen, mut count) = (BTreeSet::new(), 0);
        for cell in self.open.cells().filter(|&cell| self.open.is_open(cell)) {
            count += u32::from(!seen.contains(&centre_of(cell)));
            let mut stack = vec![centre_of(cell)];
            while let Some((x, y)) = stack.pop() {
                if seen.insert((x, y)) {
                    let beside = [(x + 2, y), (x - 2, y), (x, y + 2), (x, y - 2)].into_iter();
                    stack.extend(
                        beside.filter(|&spot| is_centre(spot) && self.open.is_open(touched_by(spot)[0])),
                    );
                    stack.extend(self.half_steps.get(&(x, y)).into_iter().flatten());
                }
            }
        }
        count
    }

    /// A segment, or with equal ends a point.
    pub fn is_legal(&self, a: Xy, b: Xy) -> bool {
        self.is_clear_by(a, b, 0.0)
    }

    /// With `margin` cells to spare.
    pub fn is_clear_by(&self, a: Xy, b: Xy, margin: f64) -> bool {
        let grid = &self.enterable;
        if !(grid.is_legal(a) && grid.is_legal(b) && grid.is_clear_by(a, b, margin)) {
            return false;
        }
        let (a, b, radius) = (grid.in_cells(a), grid.in_cells(b), self.profile.radius / grid.cell_size);
        let near =
            |a: f64, b: f64| (a.min(b) - radius - 1.0).floor() as i64..=(a.max(b) + radius + 1.0) as i64;
        let mut walls = near(a.1, b.1)
            .flat_map(|y| near(a.0, b.0).map(move |x| (x, y)))
            .filter(|&cell| !grid.is_open(cell));
        let slack = 2e-6 + 2.0 * grid.f32_error();
        radius == 0.0 || walls.all(|cell| gap_to_square(a, b, cell) >= radius - slack + 2.0 * margin)
    }

    /// The node from which a route that ends at the point is searched.
    pub fn anchor(&self, point: Xy) -> Option<Spot> {
        let own = centre_of(self.open.cell(point));
        let usable = |&spot: &Spot| self.can_walk(point, spot);
        let in_narrow_place = |spot: &Spot| !is_centre(*spot) && self.half_steps.contains_key(spot);
        (Some(own).filter(usable))
            .or_else(|| self.nearest_of(point, around(own, 2).filter(|&spot| is_centre(spot)).filter(usable)))
            .or_else(|| self.nearest_of(point, around(own, 3).filter(in_narrow_place).filter(usable)))
            .or_else(|| {
                let is_open = |&spot: &Spot| is_centre(spot) && self.open.is_open(touched_by(spot)[0]);
                let by_one_turn = |&spot: &Spot| around(spot, 1).any(|turn| usable(&turn));
                let is_wide = self.profile.radius > self.open.cell_size / 2.0;
                self.nearest_of(point, around(own, 2).filter(|_| is_wide).filter(is_open).filter(by_one_turn))
            })
    }

    /// The first open cell in a spread from the point, always to the nearest next cell, that crosses obstacles but no wall.
    /// A nearer middle beside the cells of the spread takes its place.
    pub fn way_out(&self, point: Xy) -> Option<Spot> {
        let grid = &self.open;
        let is_ground = |&(x, y): &Cell| {
            (0..grid.columns).contains(&x)
                && (0..grid.rows).contains(&y)
                && self.terrain[grid.index((x, y))]
                    .is_some_and(|name| !self.profile.blocked_terrains.iter().any(|other| other == name))
        };
        let mut spread = vec![Some(grid.cell(point)).filter(is_ground)?];
        let nearest_middle = |spread: &[Cell]| {
            let beside = spread.iter().flat_map(|&cell| around(centre_of(cell), 1));
            self.nearest_of(point, beside.filter(|spot| self.middles.contains(spot)))
        };
        while !grid.is_open(spread[spread.len() - 1]) {
            let beside = spread.iter().flat_map(|&(x, y)| [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
            let rank = |&(x, y): &Cell| {
                let (dx, dy) =
                    (grid.in_cells(point).0 - x as f64 - 0.5, grid.in_cells(point).1 - y as f64 - 0.5);
                ((dx * dx + dy * dy).sqrt().to_bits(), y, x)
            };
            let next = beside.filter(|cell| is_ground(cell) && !spread.contains(cell)).min_by_key(rank);
            let is_far = |middle: &Spot| {
                let gap = |spot: Spot| distance(point, self.point_of(spot)) / grid.cell_size;
                next.is_none_or(|next| gap(centre_of(next)) > gap(*middle) + 1.0)
            };
            if let Some(middle) = nearest_middle(&spread).filter(is_far) {
                return Some(middle);
            }
            spread.push(next?);
        }
        self.nearest_of(point, spread.pop().map(centre_of).into_iter().chain(nearest_middle(&spread)))
    }

    pub fn slides(&self, cell: Cell) -> bool {
        self.terrain[self.open.index(cell)]
            .is_some_and(|name| self.profile.slides_on.iter().any(|other| other == name))
    }

    pub fn jump(&self, from: Cell, (dx, dy): Cell) -> Option<Cell> {
        let (jump, grid) = (self.profile.jump.as_ref()?, &self.open);
        let along = |step: i64| (from.0 + dx * step, from.1 + dy * step);
        let length = (1..grid.columns + grid.rows).find(|&step| grid.is_open(along(step)))?;
        let is_gap = |cell: Cell| {
            (0..grid.columns).contains(&cell.0)
                && (0..grid.rows).contains(&cell.1)
                && !self.hard[grid.index(cell)]
                && self.terrain[grid.index(cell)]
                    .is_some_and(|name| jump.over.iter().any(|other| other == name))
        };
        let gap = (1..length).filter(|&step| is_gap(along(step))).count() as u32;
        let (a, b) = (grid.in_cells(grid.centre(from)), grid.in_cells(grid.centre(along(length))));
        let body = (self.profile.radius / grid.cell_size - 2e-6).max(0.1);
        let is_stopped = || {
            grid.cells().any(|cell| {
                !self.enterable.is_open(cell) && !is_gap(cell) && gap_to_square(a, b, cell) < body
            })
        };
        ((1..=jump.max_cells).contains(&gap) && !is_stopped()).then(|| along(length))
    }

    /// Dijkstra's algorithm over steps, half steps, jumps and links, in world units. It lists only what it reaches.
    pub fn costs_from(&self, start: Spot) -> BTreeMap<Spot, f64> {
        let grid = &self.open;
        let mut hops = Vec::new();
        for link in &self.links {
            if let (Some(entry), Some(exit)) = (self.anchor(xy(link.entry)), self.anchor(xy(link.exit))) {
                let cost = link.cost.unwrap_or(distance(xy(link.entry), xy(link.exit)));
                hops.push((entry, exit, cost));
                hops.extend(link.two_way.then_some((exit, entry, cost)));
            }
        }
        let diagonal = if self.profile.four_way { 2.0 } else { self.profile.diagonal_cost.unwrap_or(1.4) };
        let mut costs = BTreeMap::new();
        let mut queue = BinaryHeap::from([Reverse((0_f64.to_bits(), start))]);
        while let Some(Reverse((cost, spot))) = queue.pop() {
            if costs.contains_key(&spot) {
                continue;
            }
            costs.insert(spot, f64::from_bits(cost));
            let mut offer =
                |next: Spot, more: f64| queue.push(Reverse(((f64::from_bits(cost) + more).to_bits(), next)));
            hops.iter().filter(|hop| hop.0 == spot).for_each(|&(_, exit, cost)| offer(exit, cost));
            for &next in self.half_steps.get(&spot).into_iter().flatten() {
                let length = if next.0 != spot.0 && next.1 != spot.1 { diagonal } else { 1.0 };
                let factor = touched_by(next)
                    .map(|cell| self.factors[grid.index(cell)])
                    .into_iter()
                    .fold(0.0, f64::max);
                offer(next, length * grid.cell_size / 2.0 * factor);
            }
            if !is_centre(spot) {
                continue;
            }
            let (x, y) = touched_by(spot)[0];
            for (dx, dy) in [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)] {
                let (next, is_diagonal) = ((x + dx, y + dy), dx != 0 && dy != 0);
                if grid.is_open(next)
                    && grid.is_open((x + dx, y))
                    && grid.is_open((x, y + dy))
                    && !(is_diagonal && self.profile.four_way)
                {
                    let length = if is_diagonal { diagonal } else { 1.0 };
                    offer(centre_of(next), length * grid.cell_size * self.factors[grid.index(next)]);
                } else if !is_diagonal && let Some(landing) = self.jump((x, y), (dx, dy)) {
                    let factor = self.profile.jump.as_ref().unwrap().cost.unwrap_or(3.0);
                    offer(centre_of(landing), factor * distance(grid.centre((x, y)), grid.centre(landing)));
                }
            }
        }
        costs
    }

    /// The pieces of a segment between the grid's lines: each one's cell and length.
    pub fn pieces(&self, a: Xy, b: Xy) -> Vec<(Cell, f64)> {
        let (from, to) = (self.open.in_cells(a), self.open.in_cells(b));
        let cuts = |a: f64, b: f64| {
            (a.min(b).floor() as i64 + 1..a.max(b).ceil() as i64).map(move |line| (line as f64 - a) / (b - a))
        };
        let mut shares: Vec<f64> = cuts(from.0, to.0).chain(cuts(from.1, to.1)).chain([0.0, 1.0]).collect();
        shares.sort_by(f64::total_cmp);
        let cell = |share: f64| {
            ((from.0 + (to.0 - from.0) * share) as i64, (from.1 + (to.1 - from.1) * share) as i64)
        };
        let pieces = shares.windows(2).filter(|pair| pair[1] - pair[0] > 1e-9);
        pieces.map(|pair| (cell(pair[0].midpoint(pair[1])), (pair[1] - pair[0]) * distance(a, b))).collect()
    }

    /// Length weighted by the cost of the cells crossed.
    pub fn weight(&self, a: Xy, b: Xy) -> f64 {
        self.pieces(a, b).into_iter().map(|(cell, length)| length * self.factors[self.open.index(cell)]).sum()
    }
}

/// The distance from a segment to a cell, which is convex along the segment, by ternary search. Beyond any
/// radius used here, a lower bound will do.
fn gap_to_square(a: Xy, b: Xy, (x, y): Cell) -> f64 {
    let (centre, way) = ((x as f64 + 0.5 - a.0, y as f64 + 0.5 - a.1), (b.0 - a.0, b.1 - a.1));
    let share =
        ((centre.0 * way.0 + centre.1 * way.1) / (way.0 * way.0 + way.1 * way.1 + 1e-18)).clamp(0.0, 1.0);
    if (centre.0 - way.0 * share).abs().max((centre.1 - way.1 * share).abs()) > 2.6 {
        return 1.8;
    }
    let gap = |share: f64| {
        let outside =
            |a: f64, b: f64, cell: i64| ((a + (b - a) * share - cell as f64 - 0.5).abs() - 0.5).max(0.0);
        (outside(a.0, b.0, x).powi(2) + outside(a.1, b.1, y).powi(2)).sqrt()
    };
    let (mut low, mut high) = (0.0, if a == b { 0.0 } else { 1.0 });
    while high - low > 1e-9 {
        let third = (high - low) / 3.0;
        if gap(low + third) < gap(high - third) { high -= third } else { low += third }
    }
    gap(low)
}
