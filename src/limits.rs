//! The limits on what a scene or a request may ask for.

use crate::field::{Fault, Field};

/// The line-of-sight test is exact, and a cell's number fits 32 bits, up to this side.
const LONGEST_SIDE: usize = 32_768;

/// The grid of a scene of surfaces may have this many times `max_cells`.
const SURFACE_CELLS_FACTOR: usize = 8;
/// Such a scene may take `max_drawing_work` for every so many of its cells.
const CELLS_PER_SURFACE_WORK: usize = 1 << 23;

/// Up to here a double resolves a ten-thousandth of a unit.
pub(crate) const FARTHEST_COORDINATE: f64 = 1e12;

/// Bounds on size and work, each checked before the memory or the time is spent.
///
/// ```
/// let mut limits = footpath::Limits::default();
/// limits.cache_bytes = 64 << 20;
/// let navigator = footpath::Navigator::with_limits(limits)?;
/// # Ok::<(), footpath::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The most cells in a grid. A scene of surfaces may have eight times as many, since its plain ground takes little memory.
    /// This also bounds the floors that are compiled at once, and those that are not plain. The default is 4096 x 4096.
    pub max_cells: usize,
    /// The most cells along one side of a grid. The default is 16,384, and it may be at most 32,768.
    pub max_side: usize,
    /// The most shapes, quads, walls and meshes in one walk area. The default is 100,000.
    pub max_shapes: usize,
    /// The most triangles in the meshes of one walk area. The default is 4,000,000.
    pub max_triangles: usize,
    /// The most points in one polygon, line or face. The default is 10,000.
    pub max_outline_points: usize,
    /// The most corners of shapes and crossings of their edges, in the walk boxes of one variant or round the
    /// obstacles of one request. A circle has 64 corners. The default is 500,000.
    pub max_mesh_points: usize,
    /// The most variants in a scene. The default is 256.
    pub max_variants: usize,
    /// The most profiles in a scene. The default is 256.
    pub max_profiles: usize,
    /// The most flags in a scene. The default is 256.
    pub max_flags: usize,
    /// The most links in one walk area. The default is 4,096.
    pub max_links: usize,
    /// The largest radius of a profile on a grid, in cells. The default is 64.
    pub max_radius_cells: usize,
    /// The most obstacles in a world. The default is 4,096, and it may be at most 65,535.
    pub max_obstacles: usize,
    /// The most cells in the bounding boxes of a request's obstacles, added up. It also bounds those of a
    /// walk area's shapes that depend on flags. The default is four times 4096 x 4096.
    pub max_overlay_cells: usize,
    /// The most agents in one tick of a crowd. The default is 4,096.
    pub max_agents: usize,
    /// The most queries in a batch. The default is 4,096.
    pub max_batch_queries: usize,
    /// The most waypoints in all the answers of a batch. The default is 2^21.
    pub max_batch_waypoints: usize,
    /// The farthest that a coordinate may be from zero. The default is 10^9, and it may be at most 10^12.
    pub max_coordinate: f64,
    /// The most work that rasterising all the shapes of a scene may take, in units of very roughly a
    /// nanosecond. A scene of surfaces gets this much for every 2^23 cells. The default is 10^9.
    pub max_drawing_work: u64,
    /// The most search nodes that one query may expand. The default is more than any grid has.
    pub max_expansions: u32,
    /// The most bytes in a message to the server that holds no scene. The default is 1 MiB.
    pub max_query_bytes: usize,
    /// The most bytes in a scene file, a level file, a stored scene, or a message that holds a scene or a
    /// walk area. The default is 64 MiB.
    pub max_scene_bytes: usize,
    /// The most bytes of compiled grids to keep in the cache. The default is 1 GiB.
    pub cache_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_cells: 4096 * 4096,
            max_side: 16_384,
            max_shapes: 100_000,
            max_triangles: 4_000_000,
            max_outline_points: 10_000,
            max_mesh_points: 500_000,
            max_variants: 256,
            max_profiles: 256,
            max_flags: 256,
            max_links: 4096,
            max_radius_cells: 64,
            max_obstacles: 4096,
            max_overlay_cells: 4 * 4096 * 4096,
            max_agents: 4096,
            max_batch_queries: 4096,
            max_batch_waypoints: 1 << 21,
            max_coordinate: 1e9,
            max_drawing_work: 1_000_000_000,
            max_expansions: u32::MAX,
            max_query_bytes: 1 << 20,
            max_scene_bytes: 64 << 20,
            cache_bytes: 1 << 30,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        if !(1..=LONGEST_SIDE).contains(&self.max_side) {
            return Err(Field::top("max_side").invalid(format!("must be from 1 to {LONGEST_SIDE}")));
        }
        if !(self.max_coordinate > 0.0 && self.max_coordinate <= FARTHEST_COORDINATE) {
            let problem = format!("must be above 0 and at most {FARTHEST_COORDINATE:e}");
            return Err(Field::top("max_coordinate").invalid(problem));
        }
        // An overlay numbers its soft obstacles in 16 bits.
        if self.max_obstacles > u16::MAX.into() {
            return Err(Field::top("max_obstacles").invalid(format!("must be at most {}", u16::MAX)));
        }
        if self.max_expansions == 0 {
            return Err(Field::top("max_expansions").invalid("must be at least 1"));
        }
        Ok(())
    }

    /// Returns these limits as they apply to the grid of a scene of surfaces.
    pub(crate) fn for_surfaces(&self) -> Self {
        Self { max_cells: self.max_cells.saturating_mul(SURFACE_CELLS_FACTOR), ..self.clone() }
    }

    /// Returns the most drawing work for a scene of surfaces whose grid has so many cells.
    pub(crate) fn surface_work(&self, cells: usize) -> u64 {
        self.max_drawing_work.saturating_mul(cells.div_ceil(CELLS_PER_SURFACE_WORK).max(1) as u64)
    }

    /// Checks a grid's size. The counts are doubles because a bad scene can ask for more cells than an
    /// integer holds.
    pub(crate) fn check_grid_size(&self, columns: f64, rows: f64, field: &Field) -> Result<(), Fault> {
        let size = || format!("a grid of {columns} x {rows} cells");
        if columns.max(rows) > self.max_side as f64 {
            return Err(field.past_limit(size(), format!("{} on a side", self.max_side), "max_side"));
        }
        if columns * rows > self.max_cells as f64 {
            return Err(field.past_limit(size(), format!("{} in all", self.max_cells), "max_cells"));
        }
        Ok(())
    }
}
