//! Makes edges that meet, but for rounding, meet exactly.
//!
//! A corner on a slanted edge is rounded to one side of it. Unwelded, that would part two boxes that share the
//! edge, or let a route through between two walls.

use std::collections::{HashMap, HashSet};

use super::budget::Budget;
use super::outlines::TerrainLayer;
use crate::error::Error;
use crate::geom::rtree::{intersecting, tree};
use crate::geom::{Extent, Vec2};
use crate::mesh::navmesh::Edge;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::margin::crosses;

/// Rounding can put things that meet up to this many lattice units apart.
pub const ROUNDING: f64 = 4.0;
/// A crack beside a wall is closed if it is at most this many lattice units wide. That is enough for shapes
/// that were drawn in single precision.
pub const SEAL: f64 = 256.0;

/// At most this many near misses between walkable shapes are kept for warnings.
const MOST_GAPS: usize = 4096;

pub fn extent_of([a, b]: Edge) -> Extent {
    Extent::around(&[a.as_vec2(), b.as_vec2()])
}

/// Merges corners that nearly coincide, and splits each edge at the corners that nearly lie on it.
///
/// Returns the corners of ground that miss other ground by at most `widest_gap` lattice units, each with the
/// point that it misses. It also checks the number of crossings against the budget, before any memory is
/// taken for them.
pub fn weld(
    layers: &mut [TerrainLayer],
    widest_gap: f64,
    budget: &mut Budget,
) -> Result<Vec<[Vec2; 2]>, Error> {
    let numbered = layers.iter().enumerate();
    let edges: Vec<(usize, Edge)> =
        numbered.flat_map(|(number, layer)| layer.edges.iter().map(move |&edge| (number, edge))).collect();
    budget.check_points(edges.len())?;
    let edge_tree = tree((0..).zip(edges.iter().map(|&(_, edge)| extent_of(edge))));
    let mut moves = HashMap::new();
    let mut fixed = HashSet::new();
    let mut splits = Vec::new();
    let mut gaps = Vec::new();
    let mut crossings = 0;
    for (number, &(layer, [a, b])) in edges.iter().enumerate() {
        let mut pairs = 16;
        for other in intersecting(&edge_tree, extent_of([a, b]).grown(SEAL.max(widest_gap))) {
            let (other_layer, [corner, next]) = edges[other as usize];
            pairs += 1;
            crossings += usize::from(crosses([a, b], [corner, next]));
            if corner == a || corner == b {
                continue;
            }
            let seals = layer != other_layer && (layers[layer].seals || layers[other_layer].seals);
            let tolerance = if seals { SEAL } else { ROUNDING };
            let foot = corner.as_vec2().nearest_on(a.as_vec2(), b.as_vec2());
            let distance = corner.as_vec2().distance(foot);
            if distance > tolerance {
                // Between two edges of one thin wall is the wall itself, which is no gap.
                let is_ground = !seals && !layers[layer].seals;
                gaps.extend(
                    (is_ground && distance <= widest_gap && gaps.len() < MOST_GAPS)
                        .then_some([corner.as_vec2(), foot]),
                );
            } else if corner.distance(a) <= tolerance {
                // The later shape gives way. No corner moves twice.
                let (from, to) = if (layer, a) < (other_layer, corner) { (corner, a) } else { (a, corner) };
                if !(fixed.contains(&from) || moves.contains_key(&from) || moves.contains_key(&to)) {
                    moves.insert(from, to);
                    fixed.insert(to);
                }
            } else if corner.distance(b) > tolerance {
                splits.push((number, (corner - a).dot(b - a), corner));
            }
        }
        budget.compare_edges(pairs)?;
        budget.check_points(edges.len() + crossings / 2 + splits.len())?;
    }

    // A split is an edge's number, a measure of how far along the edge it is, and the corner to insert there.
    splits.sort_unstable();
    let mut splits = splits.into_iter().peekable();
    let moved = |at: LatticePoint| moves.get(&at).copied().unwrap_or(at);
    for layer in layers.iter_mut() {
        layer.edges.clear();
        layer.buried.iter_mut().flatten().for_each(|end| *end = moved(*end));
    }
    for (number, (layer, [a, b])) in edges.into_iter().enumerate() {
        let inserted =
            std::iter::from_fn(|| splits.next_if(|split| split.0 == number)).map(|(.., corner)| corner);
        let mut from = moved(a);
        for to in inserted.chain([b]).map(moved) {
            layers[layer].edges.extend((from != to).then_some([from, to]));
            from = to;
        }
    }
    Ok(gaps)
}
