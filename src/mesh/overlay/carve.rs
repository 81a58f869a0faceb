//! Makes the patches that cut obstacles out of the boxes, and those that put an obstacle's ground back.
//!
//! A patch is built by the same steps as the whole mesh. Most edges of a crowd are either inside another obstacle or clear of
//! everything, and those skip the costly steps.

use std::collections::BTreeMap;

use super::footprint::Footprint;
use crate::error::Error;
use crate::geom::rtree::{intersecting, tree};
use crate::geom::{Extent, Vec2};
use crate::mesh::Mesh;
use crate::mesh::build::arrange::arrange;
use crate::mesh::build::budget::Budget;
use crate::mesh::build::merge::merge;
use crate::mesh::build::outlines::TerrainLayer;
use crate::mesh::build::weld::{SEAL, extent_of, weld};
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::margin::are_within;
use crate::mesh::navmesh::patch::Patch;
use crate::mesh::navmesh::{Boxes, Edge, NONE};
use crate::scene::{Terrain, WALL};

/// Welding does nothing to things that are more than this many lattice units apart.
const APART: f64 = 4.0 * SEAL;
/// A box is remade if it is within this many clearances of an obstacle. The end of a link in any other box then stays where
/// it was placed.
const REMADE_WITHIN: f64 = 3.0;

/// A connected set of compiled boxes, and the obstacles that may touch them. Both lists are sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub obstacles: Vec<u32>,
    pub polygons: Vec<u32>,
}

/// A mesh, and the footprints of a match's obstacles.
pub struct Carver<'a> {
    pub mesh: &'a Mesh,
    pub footprints: &'a [Footprint],
}

impl Carver<'_> {
    /// Divides the boxes that some obstacles may touch into regions, no two of which adjoin.
    pub fn regions(&self, obstacles: &[u32], budget: &mut Budget) -> Result<Vec<Region>, Error> {
        let boxes = &self.mesh.boxes;
        let mut touched: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for &obstacle in obstacles {
            for polygon in self.footprints[obstacle as usize].boxes_near(boxes, self.range()) {
                budget.compare_edges(16)?;
                touched.entry(polygon).or_default().push(obstacle);
            }
        }
        let mut regions = Vec::new();
        while let Some((first, mut obstacles)) = touched.pop_first() {
            let (mut polygons, mut done) = (vec![first], 0);
            while let Some(&polygon) = polygons.get(done) {
                done += 1;
                for other in boxes.polygon(polygon).sides().filter_map(|side| boxes.beyond(side)) {
                    if let Some(more) = touched.remove(&other) {
                        polygons.push(other);
                        obstacles.extend(more);
                    }
                }
            }
            polygons.sort_unstable();
            obstacles.sort_unstable();
            obstacles.dedup();
            regions.push(Region { obstacles, polygons });
        }
        Ok(regions)
    }

    /// Returns the patch that cuts a region's obstacles out of it, or `None` if rounding changed a seam.
    pub fn cut(&self, region: &Region, budget: &mut Budget) -> Result<Option<Patch>, Error> {
        let boxes = &self.mesh.boxes;
        let mut layers = boxes.as_layers(&region.polygons);
        self.add_walls(&mut layers, &region.obstacles, self.mesh.lattice.extent, budget)?;
        remake(boxes, &region.polygons, layers, budget)
    }

    /// Returns the patch that gives back to `carved` the ground under one obstacle, less any other that is not `ignored`.
    /// Returns `None` if rounding changed a seam.
    pub fn restore(
        &self,
        carved: &Boxes,
        obstacle: u32,
        ignored: &[u32],
        budget: &mut Budget,
    ) -> Result<Option<Patch>, Error> {
        let (compiled, scene) = (&self.mesh.boxes, self.mesh.lattice.extent);
        let on_lattice = |at: Vec2| {
            Vec2::new(
                at.x.round().clamp(scene.low.x, scene.high.x),
                at.y.round().clamp(scene.low.y, scene.high.y),
            )
        };
        let around = self.footprints[obstacle as usize].extent().grown(APART);
        let frame = Extent { low: on_lattice(around.low), high: on_lattice(around.high) };
        let framed = Footprint { core: frame, radius: 0.0 };

        let mut replaced: Vec<u32> = framed.boxes_near(carved, self.range()).collect();
        replaced.sort_unstable();
        let mut rings: BTreeMap<Terrain, Vec<Vec<Vec2>>> = BTreeMap::new();
        for polygon in framed.boxes_near(compiled, 0.0).map(|polygon| compiled.polygon(polygon)) {
            let ring = polygon.sides().map(|side| compiled.side(side).start.as_vec2());
            rings.entry(polygon.terrain).or_default().push(ring.collect());
        }
        let mut layers = carved.as_layers(&replaced);
        for (terrain, rings) in rings {
            layers.push(TerrainLayer::new(terrain, rings, frame).without_opposites());
        }
        let is_other =
            |other: &u32| self.footprints[*other as usize].extent().meets(frame) && !ignored.contains(other);
        let others: Vec<u32> = (0..self.footprints.len() as u32).filter(is_other).collect();
        self.add_walls(&mut layers, &others, frame, budget)?;
        remake(carved, &replaced, layers, budget)
    }

    fn range(&self) -> f64 {
        2.0 * SEAL + REMADE_WITHIN * self.mesh.lattice.clearance
    }

    /// Appends to the layers of ground a layer of wall for each obstacle, cut off at `frame`.
    fn add_walls(
        &self,
        layers: &mut Vec<TerrainLayer>,
        obstacles: &[u32],
        frame: Extent,
        budget: &mut Budget,
    ) -> Result<(), Error> {
        let footprints: Vec<Footprint> =
            obstacles.iter().map(|&obstacle| self.footprints[obstacle as usize]).collect();
        let index = tree((0..).zip(footprints.iter().map(Footprint::extent)));
        let mut ground_near: Vec<Vec<Edge>> = vec![Vec::new(); footprints.len()];
        let mut points = 0;
        for &edge in layers.iter().flat_map(|layer| &layer.edges) {
            for obstacle in intersecting(&index, extent_of(edge).grown(APART)).map(|number| number as usize) {
                budget.compare_edges(1)?;
                if footprints[obstacle].comes_near(edge.map(LatticePoint::as_vec2), APART) {
                    ground_near[obstacle].push(edge);
                }
            }
            points += 1;
        }

        for ((number, footprint), ground) in (0..).zip(&footprints).zip(ground_near) {
            let extent = footprint.extent().grown(APART);
            let others = intersecting(&index, extent).filter(|&other| other != number);
            let others: Vec<&Footprint> = others.map(|other| &footprints[other as usize]).collect();
            let mut layer = TerrainLayer::new(WALL, vec![footprint.ring()], frame);
            points += layer.edges.len();
            budget.check_points(points)?;
            budget.compare_edges(64 + layer.edges.len() * (others.len() + ground.len()) / 4)?;
            // A tiny ring, or a thin piece of one, may be welded to itself.
            let keeps_shape = frame.union(extent) == frame
                && footprint.extent().corners().windows(2).all(|ends| ends[0].distance(ends[1]) > APART)
                && layer.edges.iter().all(|[a, b]| a.distance(*b) > APART);
            for edge in std::mem::take(&mut layer.edges) {
                let ends = [edge[0].as_vec2(), edge[1].as_vec2()];
                if others.iter().any(|other| ends.iter().all(|&end| other.buries(end, APART))) {
                    layer.buried.push(edge);
                } else if keeps_shape
                    && others.iter().all(|other| !other.comes_near(ends, APART))
                    && ground.iter().all(|&other| !are_within(other, edge, APART))
                {
                    layer.lone.push(edge);
                } else {
                    layer.edges.push(edge);
                }
            }
            layers.push(layer);
        }
        Ok(())
    }
}

/// Returns the patch that puts the ground of the layers in place of the `replaced` boxes, which are sorted. Returns `None`
/// if rounding changed a side that the new boxes must share with an old one.
fn remake(
    boxes: &Boxes,
    replaced: &[u32],
    mut layers: Vec<TerrainLayer>,
    budget: &mut Budget,
) -> Result<Option<Patch>, Error> {
    weld(&mut layers, 0.0, budget)?;
    let triangles = arrange(&layers, true, budget)?;
    budget.watchdog.check()?;
    let mut patch = Patch { replaced: replaced.to_vec(), ..merge(&triangles, boxes.is_of_one_terrain) };

    let sides = replaced.iter().flat_map(|&polygon| boxes.polygon(polygon).sides());
    let outward =
        sides.filter(|&side| boxes.beyond(side).is_some_and(|other| replaced.binary_search(&other).is_err()));
    let mut frontier: BTreeMap<Edge, u32> =
        outward.map(|side| (boxes.edge(side), boxes.side(side).twin)).collect();
    for polygon in &patch.polygons {
        for side in polygon.sides().filter(|&side| patch.sides[side as usize].twin == NONE) {
            let next = if side + 1 == polygon.end { polygon.first } else { side + 1 };
            let edge = [patch.sides[side as usize].start, patch.sides[next as usize].start];
            patch.seams.extend(frontier.remove(&edge).map(|twin| (side, twin)));
        }
    }
    Ok(frontier.is_empty().then_some(patch))
}
