//! Compiles a walk area into a [`Grid`] for one profile, in these steps:
//!
//! 1. [`rasterise`] draws the layers and shapes that do not depend on flags, which gives the enterable cells.
//! 2. [`conditional_shapes`] cuts the other shapes into boxes of cells, and opens every cell that they could
//!    open.
//! 3. [`clearance`] erodes the enterable cells by the character's radius, which gives the open cells.
//! 4. [`NarrowPlaces::find`] finds the gaps that fit the character but hold no chain of open cells.
//! 5. [`islands`] labels the connected components of both together, with union-find over runs.
//! 6. [`Index::build`] precomputes JPS+ and the ALT landmarks, where they apply. Elsewhere [`legal_steps`](mod@legal_steps)
//!    lists the steps from each cell.
//! 7. [`Portals::build`] makes the graph of the fast search, if the profile asks for that.

pub mod clearance;
pub mod conditional_shapes;
pub mod islands;
pub mod legal_steps;
pub mod rasterise;

use super::Grid;
use super::bitmap::planes::Planes;
use super::ground::{Changes, Ground};
use super::index::Index;
use super::narrow::lattice::Lattice;
use super::narrow::marks::NarrowPlaces;
use super::path::segment_cost::CommonGround;
use super::portals::Portals;
use super::search::links::LinkEdges;
use crate::backend::links::links_for;
use crate::backend::rules::Rules;
use crate::geom::Frame;
use crate::scene::{Area, Profile, World};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};
use clearance::Clearance;
use conditional_shapes::ConditionalShapes;
use islands::Islands;
use legal_steps::legal_steps;
use rasterise::Raster;

impl Grid {
    /// Compiles an area into the cells of `frame`. It fails only if the watchdog interrupts it.
    pub fn compile(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let rules = Rules::new(profile, area);
        let clearance = Clearance::new(profile.radius / frame.cell_size, frame.f32_error());
        let Raster { mut enterable, terrain, warnings, .. } = Raster::draw(area, frame, &rules, watchdog)?;
        let conditional_shapes = ConditionalShapes::new(area, frame, &rules, &mut enterable, watchdog)?;
        let (open, enterable) = match clearance.margin() {
            0 => (enterable, None),
            _ => (clearance.erode(&enterable, watchdog)?, Some(Planes::new(enterable))),
        };
        let links = links_for(area, profile);
        let open_cells = open.count_ones();
        let open = Planes::new(open);
        let lattice = Lattice {
            clearance: &clearance,
            open: &open.minus(None),
            enterable: &enterable.as_ref().unwrap_or(&open).minus(None),
            four_way: rules.four_way,
            compiled_nodes: None,
            changed: None,
        };
        let found = enterable.is_some().then(|| NarrowPlaces::find(&lattice, frame, watchdog));
        let (narrow_places, spots) = found.transpose()?.unzip();
        let spots = spots.unwrap_or_default();
        let lattice = Lattice {
            compiled_nodes: narrow_places.as_ref().and_then(|places| places.nodes.as_ref()),
            ..lattice
        };
        let islands = Islands::label(&open.rows, &lattice, &spots, watchdog)?;
        let common_ground = (!terrain.is_empty()).then(|| CommonGround::new(&terrain, &rules, frame));
        let legal_steps = if rules.suit_jump_points() {
            Vec::new()
        } else {
            legal_steps(&open.rows, &terrain, rules.four_way, watchdog)?
        };
        let mut grid = Self {
            frame: *frame,
            links,
            link_edges: LinkEdges::default(),
            rules,
            clearance,
            f32_error: frame.f32_error(),
            narrow_places,
            islands,
            index: None,
            open_cells,
            open,
            enterable,
            terrain,
            common_ground,
            legal_steps,
            conditional_shapes,
            portals: None,
            warnings,
        };
        let world = World::default();
        let ground = Ground::new(&grid, &world, Changes::default());
        let link_edges = ground.place_links(|_| true, watchdog)?;
        let mut link_ends = Vec::from_iter(link_edges.ends());
        link_ends.shared_sort();
        link_ends.dedup();
        if grid.rules.suit_jump_points() {
            grid.index = Index::build(
                &grid.open,
                &ground.lattice(),
                (&spots, &link_ends),
                grid.rules.octile,
                watchdog,
            )?;
        }
        grid.link_edges = link_edges;
        if profile.searches_fast {
            grid.portals = Portals::build(&grid, (&spots, &link_ends), watchdog)?;
        }
        Ok(grid)
    }
}
