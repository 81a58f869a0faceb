//! Compiles a walk area into a [`Surface`]. `Surface::build` runs these steps, which `context` spreads over threads.
//!
//! 1. `parts` sorts the triangles into ground and the rest, by slope, as Recast's `rcMarkWalkableTriangles` does.
//! 2. `rasterise` finds the floors of each cell. It leaves their exact shapes in `outlines`. `solids` then
//!    takes away the ground that is inside closed meshes.
//! 3. `connect` joins neighbouring floors, shuts those that are plainly too narrow, and fills cracks.
//! 4. `boundary` traces the barriers, and lists them on the floors near them.
//! 5. `connect::steps` marks the legal centres, and the steps between them.
//! 6. `passages` adds nodes in the middles of narrow places, where no chain of legal centres passes.
//! 7. `links` finds the jumps, and the nodes at the ends of authored links.
//! 8. The subgoal graph is built, beside the island labels and the quadtree.

pub mod boundary;
pub mod connect;
pub mod context;
mod links;
pub mod outlines;
pub mod parts;
mod passages;
pub mod rasterise;
mod solids;

use super::Surface;
use super::geometry::clearance::Clearance;
use super::ground::Ground;
use super::heightfield::islands::Islands;
use super::heightfield::mark;
use super::heightfield::passages::Passages;
use super::heightfield::quadtree::Quadtree;
use super::search::subgoal_graph::SubgoalGraph;
use crate::backend::links::links_for;
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::Frame;
use crate::limits::Limits;
use crate::scene::{Area, DEFAULT_NAME, Profile};
use crate::watchdog::Watchdog;
use boundary::{spread, trace};
use connect::{cracks, join, narrows, steps};
use context::BuildContext;
use parts::Parts;
use solids::{carve, report, shells};

impl Surface {
    /// Compiles an area for one profile and one set of flags. It fails if it passes one of `limits`, or is
    /// interrupted.
    pub fn compile(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        watchdog.before_blocking()?;
        let size = frame.cell_count()
            + area.structure.sheets.iter().map(|sheet| sheet.triangles.len()).sum::<usize>();
        BuildContext::run(limits, watchdog, size, |context| Self::build(area, frame, profile, flags, context))
    }

    fn build(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        flags: &[bool],
        context: &BuildContext,
    ) -> Result<Self, Error> {
        let rules = Rules::new(profile, area);
        let build = profile.build;
        let radius = profile.radius / frame.cell_size;
        // 1. Collect the triangles and walls that exist under these flags.
        let mut parts = Parts::new(area, frame, profile, flags);
        let mut warnings = std::mem::take(&mut parts.warnings);
        // 2. Find the floors of each cell.
        let sheets = &area.structure.sheets;
        let (rasterised, shells) = context.join(
            || rasterise::rasterise(parts, frame, (&rules, build), context),
            || shells::find(sheets, flags, frame),
        );
        let (mut floors, mut outlines) = rasterised?;
        let losses = carve::carve(&shells, &mut floors, &mut outlines, build, context)?;
        let notes = report::notes(&losses, &shells, sheets, frame);
        // A room that only some kinds of character fit in is no mistake.
        if profile.name == DEFAULT_NAME {
            warnings.extend(report::warnings(&shells, sheets, frame, build.height));
        }
        drop((losses, shells));
        // 3. Connect the floors.
        join::join(&mut floors, &outlines, build.max_step, context)?;
        let margins = narrows::shut(&mut floors, &outlines, radius, context)?;
        cracks::fill(&floors, &mut outlines, build.max_step, context)?;
        // 4. Trace the barriers, and list them on the floors near them.
        let contours = trace::trace(&floors, &outlines, (&rules, build.max_step), radius, context)?;
        drop(outlines);
        margins.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
        let barriers = spread::spread(&mut floors, contours, Clearance::new(profile.radius, frame), context)?;

        let links = links_for(area, profile);

        let mut surface = Self {
            passages: Passages::none(&floors),
            floors,
            barriers,
            rules,
            build,
            links,
            off_mesh_links: Default::default(),
            islands: Islands::default(),
            quadtree: Quadtree::default(),
            graph: None,
            warnings,
            notes,
        };
        // 5. Mark the legal centres and steps.
        steps::mark_steps(&mut surface, context)?;
        // 6. Find the passages.
        let found = passages::find(&Ground::without_obstacles(&surface), context)?;
        surface.passages = Passages::add_to(&mut surface.floors, found.middles);
        // 7. Find the off-mesh links.
        let off_mesh_links = links::find(&Ground::without_obstacles(&surface), &found.moves, context)?;
        off_mesh_links
            .all()
            .iter()
            .for_each(|link| surface.floors.all[link.from as usize].marks |= mark::OFF_MESH_LINK);
        surface.off_mesh_links = off_mesh_links;
        // 8. Build what speeds up the queries.
        let label = || {
            let islands = Islands::label(&surface.floors, &surface.passages, &surface.off_mesh_links);
            (Quadtree::new(&surface.floors, &islands), islands)
        };
        let (graph, (quadtree, islands)) = context.join(|| SubgoalGraph::build(&surface, context), label);
        surface.graph = graph?;
        surface.quadtree = quadtree;
        surface.islands = islands;
        Ok(surface)
    }
}
