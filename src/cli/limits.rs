//! A flag for each of the library's limits.

use crate::Limits;

/// The flags default to the library's own values, so the two cannot drift apart.
macro_rules! limit_flags {
    ($($(#[$help:meta])+ $name:ident: $kind:ty,)+) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "Limits")]
        pub struct LimitFlags {$(
            $(#[$help])+
            #[arg(long, value_name = "N", hide_short_help = true, default_value_t = Limits::default().$name)]
            $name: $kind,
        )+}

        impl LimitFlags {
            pub fn limits(&self) -> Limits {
                let mut limits = Limits::default();
                $(limits.$name = self.$name;)+
                limits
            }
        }
    };
}

limit_flags! {
    /// Cells in a grid, or floors in a scene of surfaces
    max_cells: usize,
    /// Cells along a side of a grid, up to 32768
    max_side: usize,
    /// Shapes in a walk area
    max_shapes: usize,
    /// Triangles in a walk area
    max_triangles: usize,
    /// Points in a polygon, line or face
    max_outline_points: usize,
    /// Corners and crossings in the walk boxes of a variant
    max_mesh_points: usize,
    /// Variants in a scene
    max_variants: usize,
    /// Profiles in a scene
    max_profiles: usize,
    /// Flags in a scene
    max_flags: usize,
    /// Links in a walk area
    max_links: usize,
    /// A profile's radius, in cells
    max_radius_cells: usize,
    /// Obstacles in a world, up to 65535
    max_obstacles: usize,
    /// Cells covered by a request's obstacles, or by a walk area's shapes that depend on flags
    max_overlay_cells: usize,
    /// Agents in one call of Steer
    max_agents: usize,
    /// Queries in a batch
    max_batch_queries: usize,
    /// Waypoints in all the answers of a batch
    max_batch_waypoints: usize,
    /// Distance of a coordinate from zero, up to 1e12
    max_coordinate: f64,
    /// Work to draw a scene's shapes, very roughly in nanoseconds
    max_drawing_work: u64,
    /// Nodes that a query may expand
    max_expansions: u32,
    /// Bytes in a query
    max_query_bytes: usize,
    /// Bytes in a scene, or in a file or request that holds one
    max_scene_bytes: usize,
    /// Bytes of compiled grids to keep
    cache_bytes: usize,
}
