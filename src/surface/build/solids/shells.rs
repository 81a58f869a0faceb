//! Finds the closed parts of an area's meshes.
//!
//! Vertices are welded by position, since exporters repeat them. Triangles that alone share an edge join into a *patch*.
//! At a *junction*, where more than two meet, they are sorted round the edge and paired back to back, which keeps apart
//! the shells that touch. A set of patches in which every edge has found its partner is closed.

use std::f64::consts::TAU;

use crate::geom::{Frame, Vec3};
use crate::scene::Sheet;
use crate::sort::SharedSort;
use crate::surface::build::parts::in_cells;
use crate::surface::geometry::convex::{Convex, Measures};
use crate::surface::geometry::csr::Csr;

/// Vertices are welded on a lattice of this many steps to a cell. The fraction keeps round coordinates away from the
/// boundaries between steps.
const WELD_STEPS: f64 = 4096.618;
/// Two faces at a junction coincide if they are within twice this angle, in radians.
const COINCIDENT: f64 = 5e-4;

/// A closed part of a mesh.
#[derive(Clone, Debug)]
pub struct Shell {
    /// The index of the sheet that has its first triangle.
    pub sheet: usize,
    /// The corners have x and y in cells, and are anticlockwise as seen from the front.
    pub triangles: Vec<[Vec3; 3]>,
    /// The extent is in cells, and the heights are in world units.
    pub bounds: Measures,
    /// The volume is negative for a room. It and the two areas are in world units.
    pub volume: f64,
    pub surface_area: f64,
    /// The area of the faces that point upward, as seen from above.
    pub floor_area: f64,
}

impl Shell {
    fn new(sheet: usize, mut triangles: Vec<[Vec3; 3]>, frame: &Frame) -> Self {
        let origin = triangles[0][0];
        let (mut volume, mut surface_area, mut floor_area) = (0.0, 0.0, 0.0);
        for corners in &mut triangles {
            let [a, b, c] = *corners;
            let normal = a.to(b).cross(a.to(c));
            volume += dot(origin.to(a), normal) / 6.0;
            surface_area += normal.length() / 2.0;
            floor_area += normal.z.max(0.0) / 2.0;
            *corners = corners.map(|corner| in_cells(corner, frame));
        }
        let bounds = triangles.as_flattened().measure();
        Self { sheet, triangles, bounds, volume, surface_area, floor_area }
    }

    pub fn is_solid(&self) -> bool {
        self.volume > 0.0
    }
}

/// Returns the shells of the meshes among some sheets, the smallest first. The work is O(n log n) in the triangles.
/// Only meshes that depend on flags in the same way can close each other, so no flag changes the shape of a shell.
pub fn find(sheets: &[Sheet], frame: &Frame) -> Vec<Shell> {
    let mut meshes = Vec::from_iter(sheets.iter().enumerate().filter(|(_, sheet)| !sheet.is_quad));
    meshes.shared_sort_by_key(|&(index, sheet)| (sheet.condition, index));
    let alike = meshes.chunk_by(|(_, a), (_, b)| a.condition == b.condition);
    let mut shells =
        Vec::from_iter(alike.flat_map(|meshes| closed_parts(&Welded::new(meshes, frame), frame)));
    // A room with two-sided walls is also a solid of the same size. The room must come first, in spite of rounding.
    let size = |shell: &Shell| if shell.is_solid() { shell.volume } else { shell.volume * (1e-6 - 1.0) };
    shells.shared_sort_by_float(size);
    shells
}

fn closed_parts(mesh: &Welded, frame: &Frame) -> Vec<Shell> {
    let (patches, junctions) = mesh.patches();
    let mut is_taken = vec![false; mesh.triangles.len()];
    let mut shells = Vec::new();
    // A sheet that spans a solid from edge to edge pairs with one half of it. The second pass finds the whole.
    for skips_sheets in [false, true] {
        let mut groups = patches.clone();
        let mut is_ambiguous = false;
        for junction in 0..junctions.len() as u32 {
            let round = junctions.get(junction);
            let is_odd = 2 * round.iter().filter(|side| side.is_rising).count() != round.len();
            is_ambiguous |= is_odd;
            groups.pair(round, skips_sheets && is_odd);
        }
        for numbers in groups.closed().chunk_by(|a, b| a.0 == b.0) {
            if numbers.iter().all(|&(_, number)| is_taken[number as usize]) {
                continue;
            }
            let triangles = numbers.iter().map(|&(_, number)| mesh.corners(number)).collect();
            let shell = Shell::new(mesh.sheet_of(numbers[0].1), triangles, frame);
            // The two sides of a two-sided sheet are closed, but have nothing between them.
            let has_volume = shell.volume.abs() > shell.surface_area * frame.cell_size / WELD_STEPS;
            if has_volume && (shell.is_solid() || !skips_sheets) {
                numbers.iter().for_each(|&(_, number)| is_taken[number as usize] = true);
                shells.push(shell);
            }
        }
        if !is_ambiguous {
            break;
        }
    }
    shells
}

fn dot(a: Vec3, b: Vec3) -> f64 {
    a.plan().dot(b.plan()) + a.z * b.z
}

/// A triangle at a junction.
#[derive(Clone, Copy)]
struct Side {
    triangle: u32,
    /// Whether the triangle runs along the edge from its lower-numbered vertex. Its front then faces the next side.
    is_rising: bool,
}

/// The triangles of all the meshes, with one number for all the vertices at one position.
struct Welded {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// The index of each mesh's sheet, and the number at which its triangles end.
    ends: Vec<(usize, u32)>,
}

impl Welded {
    /// Each of `meshes` comes with its index among the sheets.
    fn new(meshes: &[(usize, &Sheet)], frame: &Frame) -> Self {
        let meshes = || meshes.iter().copied();
        let vertices = meshes().map(|(_, sheet)| &sheet.vertices[..]).collect::<Vec<_>>().concat();
        // A key is a position on the lattice, and then the vertex's number. The lattice wraps after a million cells.
        let scale = WELD_STEPS / frame.cell_size;
        let step = |value: f64| u128::from((value * scale) as i64 as u32);
        let key =
            |(at, number): (&Vec3, u128)| step(at.x) << 96 | step(at.y) << 64 | step(at.z) << 32 | number;
        let mut keys: Vec<u128> = vertices.iter().zip(0..).map(key).collect();
        keys.sort_quickly();
        let mut welded = vec![0; vertices.len()];
        for same in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            same.iter().for_each(|&key| welded[key as u32 as usize] = same[0] as u32);
        }
        let mut triangles = Vec::with_capacity(meshes().map(|(_, sheet)| sheet.triangles.len()).sum());
        let mut ends = Vec::new();
        let mut first = 0;
        for (index, sheet) in meshes() {
            let all = sheet.triangles.iter().chain(&sheet.slivers);
            let all = all.map(|corners| corners.map(|corner| welded[first + corner as usize]));
            triangles.extend(all.filter(|[a, b, c]| a != b && b != c && c != a));
            ends.push((index, triangles.len() as u32));
            first += sheet.vertices.len();
        }
        Self { vertices, triangles, ends }
    }

    fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.vertices[vertex as usize])
    }

    fn sheet_of(&self, triangle: u32) -> usize {
        self.ends[self.ends.partition_point(|&(_, end)| end <= triangle)].0
    }

    /// Returns the patches, and for each junction the sides round it in order. A patch with a free edge is open, and is
    /// left out of the junctions.
    fn patches(&self) -> (Groups, Csr<Side>) {
        // Each triangle's edges are listed under their lower vertices, by counting sort. An entry holds the higher
        // vertex, the triangle, and whether the edge rises.
        let mut ends = vec![0_u32; self.vertices.len() + 1];
        for &[a, b, c] in &self.triangles {
            [a.min(b), b.min(c), c.min(a)].into_iter().for_each(|low| ends[low as usize + 1] += 1);
        }
        (1..ends.len()).for_each(|index| ends[index] += ends[index - 1]);
        let mut entries = vec![0_u64; 3 * self.triangles.len()];
        for (&[a, b, c], triangle) in self.triangles.iter().zip(0_u64..) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let end = &mut ends[from.min(to) as usize];
                entries[*end as usize] = u64::from(from.max(to)) << 32 | triangle << 1 | u64::from(from < to);
                *end += 1;
            }
        }
        let side = |entry: u64| Side { triangle: entry as u32 >> 1, is_rising: entry & 1 == 1 };
        let mut patches = Groups::new(self.triangles.len());
        let mut crowded = Vec::new();
        let mut rest = &mut entries[..];
        let mut start = 0;
        for (&end, low) in ends[..self.vertices.len()].iter().zip(0_u32..) {
            let own;
            (own, rest) = rest.split_at_mut((end - std::mem::replace(&mut start, end)) as usize);
            own.sort_quickly();
            for edge in own.chunk_by(|a, b| a >> 32 == b >> 32) {
                match *edge {
                    [a, b] if (a ^ b) & 1 == 1 => patches.join(side(a).triangle, side(b).triangle),
                    [_] | [_, _] => edge.iter().for_each(|&entry| patches.open(side(entry).triangle)),
                    _ => crowded.push(([low, (edge[0] >> 32) as u32], edge)),
                }
            }
        }
        let mut junctions = Csr::default();
        let mut round = Vec::new();
        for (edge, entries) in crowded {
            round.clear();
            round.extend(
                entries.iter().map(|&entry| side(entry)).filter(|side| !patches.is_open(side.triangle)),
            );
            if !round.is_empty() {
                self.sort_round(edge, &mut round);
                junctions.push(round.iter().copied());
            }
        }
        (patches, junctions)
    }

    /// Sorts triangles by their angle round an edge. Two that coincide and face opposite ways are put front to front, as
    /// are the faces of two solids that touch. Of two that face the same way, the earlier is put behind.
    fn sort_round(&self, edge: [u32; 2], round: &mut [Side]) {
        let [from, to] = edge.map(|vertex| self.vertices[vertex as usize]);
        let axis = from.to(to);
        let least =
            if axis.x.abs() < axis.z.abs() { Vec3::new(1.0, 0.0, 0.0) } else { Vec3::new(0.0, 0.0, 1.0) };
        let across = axis.cross(least);
        let onward = axis.cross(across);
        round.shared_sort_by_key(|side| {
            let [a, b, c] = self.triangles[side.triangle as usize];
            let wing = from.to(self.vertices[(a ^ b ^ c ^ edge[0] ^ edge[1]) as usize]);
            let angle = libm::atan2(dot(wing, onward), dot(wing, across) * axis.length());
            let forward = if side.is_rising { 1 } else { -1 };
            let angle = (angle - forward as f64 * COINCIDENT).rem_euclid(TAU);
            ((angle / COINCIDENT * 4.0).round() as i64, forward * i64::from(side.triangle))
        });
    }
}

/// Sets of triangles, as a union-find forest. The root of a set is its first triangle.
#[derive(Clone)]
struct Groups {
    parents: Vec<u32>,
    /// Whether the set of each root has an edge with no partner.
    is_open: Vec<bool>,
}

impl Groups {
    fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect(), is_open: vec![false; count] }
    }

    #[inline]
    fn root(&mut self, triangle: u32) -> usize {
        let mut at = triangle as usize;
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    #[inline]
    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b) as u32;
        self.is_open[a.min(b)] |= self.is_open[a.max(b)];
    }

    fn open(&mut self, triangle: u32) {
        let root = self.root(triangle);
        self.is_open[root] = true;
    }

    fn is_open(&mut self, triangle: u32) -> bool {
        let root = self.root(triangle);
        self.is_open[root]
    }

    /// Joins the sides round a junction in pairs that are back to back, or else front to front. They nest as brackets
    /// do, and a side that is left over is open.
    fn pair(&mut self, round: &[Side], is_by_fronts: bool) {
        let mut waiting = smallvec::SmallVec::<[u32; 8]>::new();
        let mut early = smallvec::SmallVec::<[u32; 8]>::new();
        for side in round {
            if side.is_rising == is_by_fronts {
                waiting.push(side.triangle);
            } else if let Some(partner) = waiting.pop() {
                self.join(partner, side.triangle);
            } else {
                early.push(side.triangle);
            }
        }
        // The order is a circle, so the sides that came too early follow the last.
        for triangle in early {
            match waiting.pop() {
                Some(partner) => self.join(partner, triangle),
                None => self.open(triangle),
            }
        }
        waiting.into_iter().for_each(|triangle| self.open(triangle));
    }

    /// Returns the root and the number of each triangle of a closed set, in ascending order.
    fn closed(mut self) -> Vec<(u32, u32)> {
        let mut closed = Vec::new();
        for triangle in 0..self.parents.len() {
            // A parent is never later than its child, so it points at its root already.
            let root = self.parents[self.parents[triangle] as usize];
            self.parents[triangle] = root;
            closed.extend((!self.is_open[root as usize]).then_some((root, triangle as u32)));
        }
        closed.sort_quickly();
        closed
    }
}
