//! Turns layers of overlapping shapes into triangles of ground, by way of the planar arrangement of their
//! edges.
//!
//! All edges are cut at their crossings in one pass, since a second would round shared edges apart. Each face
//! of the arrangement then takes the terrain of the top layer that winds round it.

use std::collections::HashMap;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::string::clip::ClipRule;
use i_overlay::string::overlay::StringOverlay;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::budget::Budget;
use super::outlines::TerrainLayer;
use super::windings::Windings;
use crate::error::Error;
use crate::geom::Vec2;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::{Edge, NONE};
use crate::scene::{Terrain, WALL};

/// Rounding never moves an edge across a point that is this many lattice units from it.
const DEEP: f64 = 256.0;

/// A triangulation as half-edges. Side `3 * n + k` leaves corner `k` of triangle `n`, and has the triangle on
/// its left.
pub struct Triangles {
    pub starts: Vec<LatticePoint>,
    /// This holds each side's opposite in the triangle beyond it, or [`NONE`] on the convex hull.
    pub twins: Vec<u32>,
    /// Whether each side is one of the edges that the triangulation was made to keep.
    is_constraint: Vec<bool>,
    /// This holds the terrain of each triangle.
    pub terrains: Vec<Terrain>,
}

/// Triangulates the layers, which must have been welded. Unless `keeps_corners` is set, a corner in the
/// middle of a straight border is dropped.
pub fn arrange(
    layers: &[TerrainLayer],
    keeps_corners: bool,
    budget: &mut Budget,
) -> Result<Triangles, Error> {
    let mut edges = cut_at_crossings(layers);
    edges.extend(layers.iter().flat_map(|layer| &layer.lone));
    let mut faces = Triangles::triangulate(edges, budget)?;
    let mut windings = Windings::new(layers);
    faces.assign_terrains(|triangles, face| windings.terrain_at(triangles.deepest_point(face), budget))?;
    let is_tidy = !faces.has_needless_constraint();
    if is_tidy && keeps_corners {
        return Ok(faces);
    }

    // The second triangulation leaves out the edges that have the same terrain on both sides, if there are any.
    let mut borders = faces.borders();
    if !keeps_corners {
        let count = borders.len();
        borders = straightened(borders);
        if is_tidy && borders.len() == count {
            return Ok(faces);
        }
    }
    let mut triangles = Triangles::triangulate(borders.iter().map(|&(edge, _)| edge).collect(), budget)?;
    let on_left: HashMap<Edge, Terrain> = borders.into_iter().collect();
    triangles.assign_terrains(|triangles, face| {
        let mut sides = face
            .iter()
            .flat_map(|triangle| 3 * triangle..3 * triangle + 3)
            .filter(|&side| triangles.is_constraint[side]);
        Ok(sides.find_map(|side| on_left.get(&triangles.edge(side)).copied()).unwrap_or(WALL))
    })?;
    Ok(triangles)
}

fn cut_at_crossings(layers: &[TerrainLayer]) -> Vec<Edge> {
    let mut overlay = StringOverlay::<i32>::new(layers.iter().map(|layer| layer.edges.len()).sum());
    for edge in layers.iter().flat_map(|layer| &layer.edges) {
        overlay.add_string_line(edge.map(|at| IntPoint::new(at.x, at.y)));
    }
    // With no polygon to clip them by, all the lines are outside it.
    let chains =
        overlay.clip_string_lines(FillRule::NonZero, ClipRule { invert: true, boundary_included: true });
    let edges = chains.iter().flat_map(|chain| chain.windows(2));
    edges.map(|ends| [ends[0], ends[1]].map(|end| LatticePoint { x: end.x, y: end.y })).collect()
}

/// Returns the distinct ends of some edges, and each distinct edge as the indices of its ends. Both lists are sorted.
fn numbered(edges: &[Edge]) -> (Vec<LatticePoint>, Vec<[usize; 2]>) {
    let ends = edges.as_flattened();
    let mut order: Vec<(i64, u32)> = ends.iter().map(|end| end.rank()).zip(0..).collect();
    order.sort_unstable_by_key(|&(rank, _)| rank);
    let (mut corners, mut numbers) = (Vec::new(), vec![0; ends.len()]);
    for same in order.chunk_by(|a, b| a.0 == b.0) {
        same.iter().for_each(|&(_, end)| numbers[end as usize] = corners.len() as u64);
        corners.push(ends[same[0].1 as usize]);
    }
    let mut pairs: Vec<u64> =
        numbers.chunks_exact(2).map(|ends| ends[0].min(ends[1]) << 32 | ends[0].max(ends[1])).collect();
    pairs.sort_unstable();
    pairs.dedup();
    (corners, pairs.into_iter().map(|pair| [(pair >> 32) as usize, pair as u32 as usize]).collect())
}

/// Joins edges that go straight on at a corner where nothing else meets them.
fn straightened(mut borders: Vec<(Edge, Terrain)>) -> Vec<(Edge, Terrain)> {
    let mut neighbours: Vec<Edge> = borders.iter().flat_map(|&([a, b], _)| [[a, b], [b, a]]).collect();
    neighbours.sort_unstable_by_key(|[a, b]| (a.rank(), b.rank()));
    neighbours.dedup();
    let straight: HashMap<LatticePoint, Edge> = (neighbours.chunk_by(|a, b| a[0] == b[0]))
        .filter_map(|around| match *around {
            [[corner, a], [_, b]] if corner.is_on(a, b) => Some((corner, [a, b])),
            _ => None,
        })
        .collect();
    if straight.is_empty() {
        return borders;
    }
    borders.retain(|([start, _], _)| !straight.contains_key(start));
    for ([start, end], _) in &mut borders {
        let mut before = *start;
        while let Some(&[a, b]) = straight.get(end) {
            (before, *end) = (*end, if a == before { b } else { a });
        }
    }
    borders
}

impl Triangles {
    /// Makes the constrained Delaunay triangulation of some edges, with every triangle a wall. It fails if
    /// the edges meet anywhere but at their ends.
    fn triangulate(edges: Vec<Edge>, budget: &mut Budget) -> Result<Self, Error> {
        budget.watchdog.check()?;
        let (corners, numbers) = numbered(&edges);
        let points = corners.iter().map(|at| Point2::new(f64::from(at.x), f64::from(at.y))).collect();
        let mut has_conflict = false;
        let found = ConstrainedDelaunayTriangulation::<_>::try_bulk_load_cdt(points, numbers, |_| {
            has_conflict = true
        });
        let found = found.ok().filter(|_| !has_conflict).ok_or_else(|| Error::Internal {
            problem: "the edges of the walk boxes still cross".to_owned(),
        })?;

        budget.watchdog.check()?;

        let count = 3 * found.num_inner_faces();
        let (mut starts, mut twins, mut is_constraint) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        let mut numbers = vec![NONE; found.num_directed_edges()];
        for face in found.inner_faces() {
            for side in face.adjacent_edges() {
                numbers[side.index()] = starts.len() as u32;
                starts.push(corners[side.from().index()]);
                twins.push(side.rev().index() as u32);
                is_constraint.push(side.is_constraint_edge());
            }
        }
        twins.iter_mut().for_each(|twin| *twin = numbers[*twin as usize]);
        Ok(Self { starts, twins, is_constraint, terrains: vec![WALL; count / 3] })
    }

    #[inline]
    pub fn edge(&self, side: usize) -> Edge {
        [self.starts[side], self.starts[side / 3 * 3 + (side + 1) % 3]]
    }

    /// Gives a terrain to each face, which is a set of triangles that no constraint edge divides. A face that
    /// is open to the outside is wall.
    fn assign_terrains(
        &mut self,
        mut terrain_of: impl FnMut(&Self, &[usize]) -> Result<Terrain, Error>,
    ) -> Result<(), Error> {
        let mut is_seen = vec![false; self.terrains.len()];
        for first in 0..self.terrains.len() {
            if std::mem::replace(&mut is_seen[first], true) {
                continue;
            }
            let mut face = vec![first];
            let mut done = 0;
            let mut is_outside = false;
            while let Some(&triangle) = face.get(done) {
                done += 1;
                for side in (3 * triangle..3 * triangle + 3).filter(|&side| !self.is_constraint[side]) {
                    match self.twins[side] {
                        NONE => is_outside = true,
                        twin if !std::mem::replace(&mut is_seen[twin as usize / 3], true) => {
                            face.push(twin as usize / 3)
                        }
                        _ => {}
                    }
                }
            }
            let terrain = if is_outside { WALL } else { terrain_of(self, &face)? };
            face.into_iter().for_each(|triangle| self.terrains[triangle] = terrain);
        }
        Ok(())
    }

    /// Returns the centre of a circle inscribed in a triangle of a face: the first that is [`DEEP`], or else the largest. It
    /// is the point least likely to have changed sides when the edges were rounded.
    fn deepest_point(&self, face: &[usize]) -> Vec2 {
        let circle = |&triangle: &usize| {
            let ([a, b], c) = (self.edge(3 * triangle), self.starts[3 * triangle + 2]);
            let perimeter = a.distance(b) + b.distance(c) + c.distance(a);
            let incentre = a
                .as_vec2()
                .along((b - a).as_vec2(), c.distance(a) / perimeter)
                .along((c - a).as_vec2(), a.distance(b) / perimeter);
            (a.side_of_line(b, c) as f64 / perimeter, incentre)
        };
        let deep = face.iter().map(circle).find(|&(radius, _)| radius > DEEP);
        let deepest = deep.or_else(|| face.iter().map(circle).max_by(|a, b| a.0.total_cmp(&b.0)));
        deepest.expect("a piece has a triangle").1
    }

    /// Returns the terrain on the right of a side.
    fn beyond(&self, side: usize) -> Terrain {
        self.terrains.get(self.twins[side] as usize / 3).copied().unwrap_or(WALL)
    }

    /// Whether some constraint edge has the same ground on both sides.
    fn has_needless_constraint(&self) -> bool {
        let mut constraints = (0..self.starts.len()).filter(|&side| self.is_constraint[side]);
        constraints
            .any(|side| self.terrains[side / 3] != WALL && self.terrains[side / 3] == self.beyond(side))
    }

    /// Returns each side that has ground on its left and anything else on its right, with the terrain on its
    /// left.
    fn borders(&self) -> Vec<(Edge, Terrain)> {
        (0..self.starts.len())
            .map(|side| (side, self.terrains[side / 3]))
            .filter(|&(side, terrain)| terrain != WALL && terrain != self.beyond(side))
            .map(|(side, terrain)| (self.edge(side), terrain))
            .collect()
    }
}
