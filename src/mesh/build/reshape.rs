//! Makes boxes from layers, and layers from boxes, and erodes boxes by a radius.

use std::collections::BTreeMap;

use super::arrange::arrange;
use super::budget::Budget;
use super::merge::merge;
use super::outlines::{TerrainLayer, add_ring, round_corner};
use super::weld::weld;
use crate::error::Error;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::{Boxes, Edge};
use crate::scene::{Terrain, WALL};

impl Boxes {
    /// Makes finished boxes from layers, which must have been welded.
    pub fn from_layers(layers: &[TerrainLayer], budget: &mut Budget) -> Result<Self, Error> {
        let triangles = arrange(layers, false, budget)?;
        let mut ground = triangles.terrains.iter().filter(|&&terrain| terrain != WALL);
        let is_of_one_terrain = ground.next().is_none_or(|first| ground.all(|terrain| terrain == first));
        let empty = Self { is_of_one_terrain, ..Self::default() };
        Ok(empty.patched(&[merge(&triangles, is_of_one_terrain).into()], budget.watchdog)?)
    }

    /// Returns the ground that is at least `radius` lattice units from every wall.
    pub fn eroded(&self, radius: f64, budget: &mut Budget) -> Result<Self, Error> {
        let mut edges = Vec::new();
        for wall in self.walls() {
            let [a, b] = self.edge(wall).map(LatticePoint::as_vec2);
            let normal = self.normal(wall);
            add_ring(&mut edges, &[a, b, b.along(normal, radius), a.along(normal, radius)]);
            budget.check_points(edges.len() / 2)?;
        }
        for corner in 0..self.corners.count() {
            let Some((leaving, arriving)) = self.walls_at(self.corners[corner].side) else { continue };
            let at = self.side(leaving).start.as_vec2();
            let first = self.normal(leaving);
            let last = self.normal(arriving);
            let angle = first.angle_to(last).abs();
            let arc = round_corner(at, first, angle, radius);
            add_ring(
                &mut edges,
                &[at, at.along(first, radius)]
                    .into_iter()
                    .chain(arc)
                    .chain([at.along(last, radius)])
                    .collect::<Vec<_>>(),
            );
            budget.check_points(edges.len() / 2)?;
        }
        let mut layers = self.as_layers(&self.walkable().collect::<Vec<_>>());
        layers.push(TerrainLayer::of_edges(WALL, edges).without_opposites());
        weld(&mut layers, 0.0, budget)?;
        Self::from_layers(&layers, budget)
    }

    /// Returns the outlines of a sorted list of boxes, as a layer for each terrain.
    pub fn as_layers(&self, polygons: &[u32]) -> Vec<TerrainLayer> {
        let mut outlines: BTreeMap<Terrain, Vec<Edge>> = BTreeMap::new();
        for polygon in polygons.iter().map(|&polygon| self.polygon(polygon)) {
            let is_inner = |side: u32| {
                self.beyond(side).is_some_and(|other| {
                    self.polygon(other).terrain == polygon.terrain && polygons.binary_search(&other).is_ok()
                })
            };
            outlines
                .entry(polygon.terrain)
                .or_default()
                .extend(polygon.sides().filter(|&side| !is_inner(side)).map(|side| self.edge(side)));
        }
        outlines.into_iter().map(|(terrain, edges)| TerrainLayer::of_edges(terrain, edges)).collect()
    }
}
