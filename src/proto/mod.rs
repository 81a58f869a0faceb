//! The messages of `footpath.v1`, and with the `server` feature its gRPC clients.
//!
//! Every message implements serde's traits with the standard protobuf JSON mapping. Zero values are
//! written out. Field names are read in `snake_case` or `camelCase`, and enum values by their full or
//! short name in any case. A whole number may be written as `1`, `1.0` or `"1"`.

// `codegen/` generates the messages with prost, and their JSON mapping with pbjson. That mapping reads enums and
// numbers with these two modules, which take more spellings than pbjson's own.
mod enums;
pub(crate) mod numbers;

// The generated clients leave their modules undocumented, and pbjson's code predates some lints.
#[allow(missing_docs, clippy::all)]
mod generated {
    include!("../../proto/generated/messages.rs");
    include!("../../proto/generated/json.rs");
}

pub use generated::*;

/// This is the encoded `FileDescriptorSet` of the whole API.
#[cfg(feature = "server")]
pub(crate) const DESCRIPTORS: &[u8] = include_bytes!("../../proto/generated/descriptors.bin");

impl From<Point> for Waypoint {
    /// Makes a waypoint that is reached by walking.
    fn from(Point { x, y, z }: Point) -> Self {
        Self { x, y, z, movement: Movement::Walk.into(), ..Self::default() }
    }
}

impl Waypoint {
    /// Returns the waypoint's position.
    pub const fn point(&self) -> Point {
        Point::new_3d(self.x, self.y, self.z)
    }
}

impl Point {
    /// Makes a point of a flat scene, whose `z` is 0.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y, z: 0.0 }
    }

    /// Makes a point of a scene of surfaces.
    pub const fn new_3d(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }
}
