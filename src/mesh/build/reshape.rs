//! Makes boxes from layers, and takes ground away from boxes: along the walls for a radius, or under obstacles.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::arrange::arrange;
use super::budget::Budget;
use super::merge::merge_into;
use super::outlines::{TerrainLayer, add_ring, round_corner};
use super::weld::{SEAL, extent_of, weld};
use crate::error::Error;
use crate::geom::Extent;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::{Boxes, Edge, NONE};
use crate::scene::{Terrain, WALL};

impl Boxes {
    /// Makes finished boxes from layers, which must have been welded.
    pub fn from_layers(layers: &[TerrainLayer], budget: &mut Budget) -> Result<Self, Error> {
        let mut boxes = Self::default();
        let triangles = arrange(layers, false, budget)?;
        merge_into(&mut boxes, &triangles, is_of_one_terrain(triangles.terrains.iter().copied()));
        boxes.finish(0);
        Ok(boxes)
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
        for corner in &self.corners {
            let Some((leaving, arriving)) = self.walls_at(corner.side) else { continue };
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
        let mut layers = self.as_layers(&self.walkable().collect());
        layers.push(TerrainLayer { terrain: WALL, edges: without_opposites(edges), seals: false });
        weld(&mut layers, 0.0, budget)?;
        Self::from_layers(&layers, budget)
    }

    /// Returns these boxes less the obstacles. It remakes only the boxes that the obstacles may touch, unless
    /// rounding stops those from joining the rest.
    pub fn carved(&self, obstacles: &[TerrainLayer], budget: &mut Budget) -> Result<Self, Error> {
        let extent = |layer: &TerrainLayer| {
            layer.edges.iter().map(|&edge| extent_of(edge)).fold(Extent::EMPTY, Extent::union)
        };
        let mut touched = BTreeSet::new();
        for obstacle in obstacles.iter().filter(|obstacle| !obstacle.edges.is_empty()) {
            let near: Vec<u32> = self.intersecting(extent(obstacle).grown(2.0 * SEAL)).collect();
            budget.compare_edges(near.len())?;
            touched.extend(near);
        }
        if let Some(carved) = self.remade(&touched, obstacles, budget)? {
            return Ok(carved);
        }
        Ok(self.remade(&self.walkable().collect(), obstacles, budget)?.expect("no box is left to join to"))
    }

    /// Returns a copy in which the `touched` boxes are replaced by new ones that leave out the obstacles.
    /// Returns `None` if rounding changed a side that the new boxes must share with an old one.
    fn remade(
        &self,
        touched: &BTreeSet<u32>,
        obstacles: &[TerrainLayer],
        budget: &mut Budget,
    ) -> Result<Option<Self>, Error> {
        let mut layers = self.as_layers(touched);
        layers.extend_from_slice(obstacles);
        weld(&mut layers, 0.0, budget)?;
        let mut boxes = self.clone();
        let triangles = arrange(&layers, true, budget)?;
        merge_into(
            &mut boxes,
            &triangles,
            is_of_one_terrain(self.polygons.iter().map(|polygon| polygon.terrain)),
        );

        let mut frontier = HashMap::new();
        for &polygon in touched {
            boxes.polygons[polygon as usize].terrain = WALL;
            let outward = self
                .polygon(polygon)
                .sides()
                .filter(|&side| self.beyond(side).is_some_and(|other| !touched.contains(&other)));
            frontier.extend(outward.map(|side| (self.edge(side), self.side(side).twin)));
        }
        for side in self.sides.len()..boxes.sides.len() {
            if boxes.sides[side].twin == NONE
                && let Some(twin) = frontier.remove(&boxes.edge(side as u32))
            {
                (boxes.sides[side].twin, boxes.sides[twin as usize].twin) = (twin, side as u32);
            }
        }
        Ok(frontier.is_empty().then(|| {
            boxes.finish(self.polygons.len());
            boxes
        }))
    }

    /// Returns the outlines of some of the boxes, as a layer for each terrain.
    fn as_layers(&self, polygons: &BTreeSet<u32>) -> Vec<TerrainLayer> {
        let mut outlines: BTreeMap<Terrain, Vec<Edge>> = BTreeMap::new();
        for polygon in polygons.iter().map(|&polygon| self.polygon(polygon)) {
            let is_inner = |side: u32| {
                self.beyond(side).is_some_and(|other| {
                    self.polygon(other).terrain == polygon.terrain && polygons.contains(&other)
                })
            };
            outlines
                .entry(polygon.terrain)
                .or_default()
                .extend(polygon.sides().filter(|&side| !is_inner(side)).map(|side| self.edge(side)));
        }
        outlines.into_iter().map(|(terrain, edges)| TerrainLayer { terrain, edges, seals: false }).collect()
    }
}

/// Whether all the ground has one terrain. Only then may a box have two sides on one line: with several
/// terrains, a walk along that line must have a single neighbour, so that it has one cost.
fn is_of_one_terrain(terrains: impl Iterator<Item = Terrain>) -> bool {
    let mut ground = terrains.filter(|&terrain| terrain != WALL);
    ground.next().is_none_or(|first| ground.all(|terrain| terrain == first))
}

/// Removes edges that are cancelled by their reverses, which changes no winding number.
fn without_opposites(mut edges: Vec<Edge>) -> Vec<Edge> {
    let undirected = |&[a, b]: &Edge| [a.min(b), a.max(b)];
    edges.sort_unstable_by_key(undirected);
    let cancels = |same: &[Edge]| 2 * same.iter().filter(|[a, b]| a < b).count() == same.len();
    edges
        .chunk_by(|a, b| undirected(a) == undirected(b))
        .filter(|same| !cancels(same))
        .flatten()
        .copied()
        .collect()
}
