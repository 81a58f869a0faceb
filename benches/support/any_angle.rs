//! The `polyanya` crate, which gives the true shortest length.

use std::collections::BTreeMap;

use glam::Vec2;
use polyanya::{Mesh, Triangulation};

use crate::map::{Cell, Map};

/// A mesh of the island that most of a map's ground is on.
pub struct AnyAngle(Mesh);

impl AnyAngle {
    /// Traces the outline of the island that `on` is on, triangulates it, and merges the triangles.
    pub fn new(map: &Map, on: Cell) -> Self {
        let mut rings = outlines(map, on).into_iter();
        // The first ring starts at the island's lowest corner, so it is the outer one.
        let mut triangulation = Triangulation::from_outer_edges(&rings.next().unwrap_or_default());
        triangulation.add_obstacles(rings);
        let mut mesh = triangulation.as_navmesh();
        while mesh.merge_polygons() {}
        mesh.bake();
        Self(mesh)
    }

    /// The length between two cell centres.
    pub fn route(&self, (start, goal): (Cell, Cell)) -> Option<f64> {
        let centre = |(x, y): Cell| Vec2::new(x as f32 + 0.5, y as f32 + 0.5);
        self.0.path(centre(start), centre(goal)).map(|path| path.length.into())
    }
}

/// The cells that can be walked to from one.
pub fn island(map: &Map, on: Cell) -> Vec<bool> {
    let (mut inside, mut stack) = (vec![false; map.open.len()], vec![on]);
    while let Some((x, y)) = stack.pop() {
        if map.is_open((x, y)) && !std::mem::replace(&mut inside[map.index((x, y))], true) {
            stack.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
    }
    inside
}

/// Each ring keeps the ground on its left. Where two walls meet at a corner, the rings are set a little
/// apart into the ground, so that the mesh has no way through there and no vertex twice.
pub(crate) fn outlines(map: &Map, on: Cell) -> Vec<Vec<Vec2>> {
    const APART: f32 = 0.01;
    let inside = island(map, on);
    let is_ground = |cell: Cell| map.is_open(cell) && inside[map.index(cell)];
    let mut edges: BTreeMap<(Cell, Cell), bool> = BTreeMap::new();
    for (x, y) in
        (0..map.rows).flat_map(|y| (0..map.columns).map(move |x| (x, y))).filter(|&cell| is_ground(cell))
    {
        let sides =
            [((x, y), (1, 0)), ((x + 1, y), (0, 1)), ((x + 1, y + 1), (-1, 0)), ((x, y + 1), (0, -1))];
        edges.extend(
            sides.into_iter().filter(|&(_, (dx, dy))| !is_ground((x + dy, y - dx))).map(|edge| (edge, false)),
        );
    }
    let mut rings = Vec::new();
    for mut edge in edges.keys().copied().collect::<Vec<_>>() {
        let mut ring = Vec::new();
        while edges.insert(edge, true) == Some(false) {
            let ((x, y), (dx, dy)) = edge;
            let (end, turns) = ((x + dx, y + dy), [(-dy, dx), (dx, dy), (dy, -dx)]);
            let mut ways = turns.into_iter().filter(|&heading| edges.contains_key(&(end, heading)));
            let Some(heading) = ways.next() else { break };
            let apart = if ways.next().is_some() { APART } else { 0.0 };
            if heading != (dx, dy) {
                let inward = Vec2::new((heading.0 - dx) as f32, (heading.1 - dy) as f32);
                ring.push(Vec2::new(end.0 as f32, end.1 as f32) + inward * apart);
            }
            edge = (end, heading);
        }
        rings.extend((!ring.is_empty()).then_some(ring));
    }
    rings
}
