//! Compiles a scene's shapes into walk boxes.
//!
//! 1. [`outlines`] turns each shape into a layer of edges on the lattice.
//! 2. [`weld`] makes edges that nearly meet share their corners.
//! 3. [`arrange`] cuts the edges at their crossings, makes a constrained Delaunay triangulation of them, and
//!    gives each triangle the terrain of the top layer there, which [`windings`] finds.
//! 4. [`merge`] joins the triangles into convex boxes (Hertel and Mehlhorn, 1983).
//! 5. [`Boxes::patched`] indexes the boxes, and finds their islands and corners.
//! 6. If the profile has a radius, [`reshape`] erodes the ground: it lays a strip of wall along every wall,
//!    and repeats steps 2 to 5.
//! 7. The dead ends are found, the landmarks are measured, and the ends of the links are placed.
//!
//! Throughout, a [`Budget`] counts work and points against the limits.

pub mod arrange;
pub mod budget;
pub mod merge;
pub mod outlines;
pub mod reshape;
pub mod weld;
pub mod windings;

use super::Mesh;
use super::ground::Ground;
use super::landmarks::Landmarks;
use super::navmesh::Boxes;
use super::navmesh::dead_ends::DeadEnds;
use super::navmesh::lattice::{Lattice, LatticePoint};
use crate::backend::links::links_for;
use crate::backend::terrain::TerrainRules;
use crate::error::Error;
use crate::geom::{Plan, Vec2};
use crate::limits::Limits;
use crate::scene::{Area, MOST_WARNINGS, Profile, WALL, piece};
use crate::watchdog::Watchdog;
use budget::Budget;
use outlines::TerrainLayer;

/// Islands that are within this many clearances of each other were probably meant to meet.
const SUSPICIOUS_GAP: f64 = 10.0;

impl Mesh {
    /// Builds the walk boxes of an area for a profile. `flags` says, by number, which flags are set. It fails
    /// if the build passes a limit or is interrupted.
    pub fn compile(
        area: &Area,
        plan: &Plan,
        profile: &Profile,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        let lattice = Lattice::new(plan);
        let budget = &mut Budget::new("variant", limits, watchdog);
        let rules = TerrainRules::new(profile, area);
        let mut layers = Vec::new();
        let mut warnings = Vec::new();
        let mut edges = 0;
        for (list, shapes) in [("walkable", &area.walkable), ("blocked", &area.blocked)] {
            for (index, shape) in shapes.iter().enumerate().filter(|(_, shape)| shape.condition.holds(flags))
            {
                let terrain = if rules.of(shape.terrain).can_enter { shape.terrain } else { WALL };
                let layer = TerrainLayer::of_shape(&shape.geometry, terrain, &lattice);
                if layer.edges.iter().map(|[a, b]| i128::from(a.cross(*b))).sum::<i128>() == 0
                    && warnings.len() < MOST_WARNINGS
                {
                    warnings.push(format!(
                        "{} covers no area within the scene's bounds",
                        piece(list, index, &shape.name)
                    ));
                }
                edges += layer.edges.len();
                budget.check_points(edges)?;
                layers.push(layer);
            }
        }
        let gaps = weld::weld(&mut layers, SUSPICIOUS_GAP * lattice.clearance, budget)?;
        let whole = Boxes::from_layers(&layers, budget)?;
        warnings.extend(gap_warnings(&gaps, &whole, &lattice));

        let radius = profile.radius * lattice.scale;
        let (boxes, enterable) = match radius {
            0.0 => (whole, None),
            _ if 2.0 * radius >= lattice.extent.longer_side() => (Boxes::default(), Some(whole)),
            _ => (whole.eroded(radius, budget)?, Some(whole)),
        };
        let factors = || boxes.walkable().map(|polygon| rules.of(boxes.polygon(polygon).terrain).factor);
        let least_factor = factors().reduce(f64::min).unwrap_or(1.0);
        let is_uniform = factors().all(|factor| factor == least_factor);
        let mut mesh = Self {
            is_uniform,
            dead_ends: DeadEnds::of(&boxes),
            landmarks: Landmarks::choose(&boxes, watchdog)?,
            link_ends: Vec::new(),
            links: links_for(area, profile),
            radius: profile.radius,
            least_factor,
            lattice,
            boxes,
            enterable,
            rules,
            warnings,
        };
        let ground = Ground { mesh: &mesh, boxes: &mesh.boxes, flags, dependencies: None };
        mesh.link_ends = ground.place_links(watchdog)?;
        Ok(mesh)
    }
}

/// Returns a warning for each pair of islands that nearly meet. `gaps` are as [`weld::weld`] returns them.
fn gap_warnings(gaps: &[[Vec2; 2]], boxes: &Boxes, lattice: &Lattice) -> Vec<String> {
    let mut pairs = Vec::new();
    let mut warnings = Vec::new();
    for &[corner, foot] in gaps {
        let mut islands = [corner, foot]
            .map(|point| boxes.locate(point).map(|location| boxes.polygon(location.polygon).island));
        islands.sort_unstable();
        if islands[0].is_some()
            && islands[0] != islands[1]
            && !pairs.contains(&islands)
            && pairs.len() < MOST_WARNINGS
        {
            let at = lattice.to_world(LatticePoint::nearest_to(corner));
            let width = corner.distance(foot).round() / lattice.scale;
            warnings.push(format!(
                "two islands miss each other by only {width} at {},{}; overlap their shapes to join them",
                at.x, at.y
            ));
            pairs.push(islands);
        }
    }
    warnings
}
