//! Brute force over triangles and over `GetGrid`'s floors, with none of the product's code. y is up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use footpath::proto::{GetGridResponse, RouteResponse, TriangleMesh};

use super::site::{Xyz, apart, between};

pub type Triangle = [Xyz; 3];

pub fn triangles(mesh: &TriangleMesh) -> Vec<Triangle> {
    let vertices = mesh.vertices.as_chunks::<3>().0;
    mesh.indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|corners| corners.map(|corner| vertices[corner as usize]))
        .collect()
}

/// Its length is twice the area.
pub fn normal([a, b, c]: Triangle) -> Xyz {
    let (u, v) = ([0, 1, 2].map(|axis| b[axis] - a[axis]), [0, 1, 2].map(|axis| c[axis] - a[axis]));
    [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
}

pub fn is_flat_enough(triangle: Triangle, degrees: f64) -> bool {
    normal(triangle)[1] / apart(normal(triangle), [0.0; 3]) >= degrees.to_radians().cos() - 1e-7
}

/// About x, then y, then z.
pub fn rotated(mut point: Xyz, degrees: Xyz) -> Xyz {
    for (axis, degrees) in degrees.into_iter().enumerate() {
        let ((sine, cosine), u, v) = (degrees.to_radians().sin_cos(), (axis + 1) % 3, (axis + 2) % 3);
        (point[u], point[v]) = (point[u] * cosine - point[v] * sine, point[u] * sine + point[v] * cosine);
    }
    point
}

/// As seen from above, how far a triangle is from a point, and its height where it is nearest.
pub fn nearest_on([a, b, c]: Triangle, point: Xyz) -> (f64, f64) {
    let weights =
        [[point, b, c], [a, point, c], [a, b, point]].map(|part| normal(part)[1] / normal([a, b, c])[1]);
    if weights.iter().all(|weight| (0.0..=1.0 + 1e-9).contains(weight)) {
        return (0.0, weights[0] * a[1] + weights[1] * b[1] + weights[2] * c[1]);
    }
    let on_edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
        let (dx, dz) = (to[0] - from[0], to[2] - from[2]);
        let share = ((point[0] - from[0]) * dx + (point[2] - from[2]) * dz) / (dx * dx + dz * dz).max(1e-300);
        let [x, y, z] = between(from, to, share.clamp(0.0, 1.0));
        ((x - point[0]).hypot(z - point[2]), y)
    });
    on_edges.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// Triangles in squares of 2, each in all that it comes within 1 of.
pub struct Soup(std::collections::HashMap<(i32, i32), Vec<Triangle>>);

impl Soup {
    pub fn new(triangles: impl IntoIterator<Item = Triangle>) -> Self {
        let mut soup = Self(Default::default());
        for triangle in triangles {
            let squares = |axis: usize| {
                let values = triangle.map(|corner| corner[axis]);
                square(values.into_iter().fold(f64::MAX, f64::min) - 1.0)
                    ..=square(values.into_iter().fold(f64::MIN, f64::max) + 1.0)
            };
            for key in squares(0).flat_map(|x| squares(2).map(move |z| (x, z))) {
                soup.0.entry(key).or_default().push(triangle);
            }
        }
        soup
    }

    /// [`nearest_on`] for each triangle that may be within 1.
    pub fn around(&self, point: Xyz) -> impl Iterator<Item = (f64, f64)> {
        self.0
            .get(&(square(point[0]), square(point[2])))
            .into_iter()
            .flatten()
            .map(move |&triangle| nearest_on(triangle, point))
    }

    pub fn is_near(&self, point: Xyz, across: f64, up: f64) -> bool {
        self.around(point).any(|(distance, height)| distance <= across && (height - point[1]).abs() <= up)
    }
}

fn square(value: f64) -> i32 {
    (value / 2.0).floor() as i32
}

/// The floors that `GetGrid` gives, as its comments say to read them.
pub struct FloorGraph {
    pub centres: Vec<Xyz>,
    pub terrains: Vec<String>,
    /// From each floor: where to, and whether diagonally.
    steps: Vec<Vec<(usize, bool)>>,
}

impl FloorGraph {
    /// The grid must have its terrain.
    pub fn of(grid: GetGridResponse) -> Self {
        let (floors, bounds, columns) =
            (grid.floors.unwrap(), grid.bounds.unwrap(), grid.summary.unwrap().columns as i32);
        let cells: Vec<i32> =
            (0..).zip(&floors.counts).flat_map(|(cell, &count)| (0..count).map(move |_| cell)).collect();
        let centre = |index: i32, low: f64| low + (f64::from(index) + 0.5) * grid.cell_size;
        let centres: Vec<Xyz> = (cells.iter().zip(&floors.heights))
            .map(|(cell, &height)| {
                [centre(cell % columns, bounds.x), height.into(), centre(cell / columns, bounds.y)]
            })
            .collect();
        let headings = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
        let from = |floor: usize| {
            let open = (0..8).filter(|bit| floors.steps[floor] >> bit & 1 == 1);
            let step = |bit: usize| {
                let cell = cells[floor] + headings[bit].0 + headings[bit].1 * columns;
                let there = cells.partition_point(|&other| other < cell)
                    ..cells.partition_point(|&other| other <= cell);
                let gap = |other: &usize| (centres[*other][1] - centres[floor][1]).abs();
                (there.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap(), bit >= 4)
            };
            open.map(step).collect()
        };
        let terrains =
            grid.terrain.iter().map(|&number| grid.terrain_names[usize::from(number)].clone()).collect();
        Self { steps: (0..cells.len()).map(from).collect(), centres, terrains }
    }

    /// Whether an unsmoothed route gets from one centre to the next by something other than a step or a link.
    pub fn leaves_the_steps(&self, route: &RouteResponse) -> bool {
        let mut before: Option<usize> = None;
        route.waypoints.iter().any(|waypoint| {
            before = before.filter(|_| waypoint.link.is_empty());
            let point = [waypoint.x, waypoint.y, waypoint.z];
            let floor = self.centres.iter().position(|&centre| apart(centre, point) < 1e-5);
            let is_step =
                |(from, to): (usize, usize)| from == to || self.steps[from].iter().any(|step| step.0 == to);
            let has_left = before.zip(floor).is_some_and(|ends| !is_step(ends));
            before = floor.or(before);
            has_left
        })
    }

    /// To each floor, in tenths of a cell, by Dijkstra's algorithm. `hops` are further moves with their costs.
    pub fn costs_from(
        &self,
        start: usize,
        factor: impl Fn(usize) -> u64,
        hops: &[(usize, usize, u64)],
    ) -> Vec<Option<u64>> {
        let (mut costs, mut queue) =
            (vec![None; self.centres.len()], BinaryHeap::from([Reverse((0, start))]));
        while let Some(Reverse((cost, floor))) = queue.pop() {
            if costs[floor].is_none() {
                costs[floor] = Some(cost);
                let steps = self.steps[floor]
                    .iter()
                    .map(|&(to, is_diagonal)| (to, factor(to) * if is_diagonal { 14 } else { 10 }));
                let hops = hops.iter().filter(|hop| hop.0 == floor).map(|hop| (hop.1, hop.2));
                queue.extend(
                    steps
                        .chain(hops)
                        .filter(|&(to, _)| costs[to].is_none())
                        .map(|(to, more)| Reverse((cost + more, to))),
                );
            }
        }
        costs
    }
}
