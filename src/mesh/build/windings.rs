//! Finds the top layer at a point, by winding numbers.

use super::budget::Budget;
use super::outlines::TerrainLayer;
use super::weld::extent_of;
use crate::error::Error;
use crate::geom::rtree::{Tree, intersecting, tree};
use crate::geom::{Extent, Vec2};
use crate::mesh::navmesh::Edge;
use crate::scene::{Terrain, WALL};

/// A layer with at most this many edges is small: all its edges are tested, but only for points within its bounds.
const SMALL: usize = 64;

pub struct Windings<'a> {
    layers: &'a [TerrainLayer],
    small_layers: Tree,
    /// These are the edges of the other layers, each with the index of its layer.
    edges: Vec<(u32, Edge)>,
    edge_tree: Tree,
    /// Each of these is a layer and a part of its winding number. The list is kept only for its memory.
    turns: Vec<(u32, i32)>,
}

impl<'a> Windings<'a> {
    pub fn new(layers: &'a [TerrainLayer]) -> Self {
        let (mut small, mut edges) = (Vec::new(), Vec::new());
        for (number, layer) in (0..).zip(layers) {
            match layer.outline().count() {
                0 => {}
                1..=SMALL => {
                    small.push((number, layer.outline().map(extent_of).fold(Extent::EMPTY, Extent::union)))
                }
                _ => edges.extend(layer.outline().map(|edge| (number, edge))),
            }
        }
        let edge_tree = tree((0..).zip(edges.iter().map(|&(_, edge)| extent_of(edge))));
        Self { layers, small_layers: tree(small.into_iter()), edges, edge_tree, turns: Vec::new() }
    }

    /// Returns the terrain of the top layer that winds round a point in lattice units, or wall if none does.
    pub fn terrain_at(&mut self, point: Vec2, budget: &mut Budget) -> Result<Terrain, Error> {
        // An edge counts if it crosses the ray from the point toward higher x.
        let turn = |[a, b]: Edge| {
            let (a, b) = (a.as_vec2(), b.as_vec2());
            let rise = i32::from(b.y > point.y) - i32::from(a.y > point.y);
            if f64::from(rise) * a.side_of_line(b, point) > 0.0 { rise } else { 0 }
        };
        self.turns.clear();
        let mut pairs = 16;
        for layer in intersecting(&self.small_layers, Extent { low: point, high: point }) {
            self.turns.push((layer, self.layers[layer as usize].outline().map(turn).sum()));
            pairs += 2;
        }
        let ray = Extent { low: point, high: Vec2::new(i32::MAX.into(), point.y) };
        for (layer, edge) in intersecting(&self.edge_tree, ray).map(|number| self.edges[number as usize]) {
            self.turns.push((layer, turn(edge)));
            pairs += 1;
        }
        budget.compare_edges(pairs)?;
        self.turns.sort_unstable();
        let mut layers = self.turns.chunk_by(|a, b| a.0 == b.0);
        let top = layers.rfind(|layer| layer.iter().map(|(_, turn)| turn).sum::<i32>() != 0);
        Ok(top.map_or(WALL, |layer| self.layers[layer[0].0 as usize].terrain))
    }
}
