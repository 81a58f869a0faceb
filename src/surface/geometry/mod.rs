//! Plane geometry and containers that know nothing of floors. Lengths are in cells.
//!
//! While a surface is compiled, `clip` cuts triangles into convex polygons (Sutherland and Hodgman, 1974) and takes
//! their hulls (Andrew's monotone chain, 1979). `convex` measures those polygons, and tests them for overlap by
//! separating axes. Their edges become the segments of `barrier`, against which queries sweep a disc. `facet` gives the
//! ground its heights, `crossings` steps along a ray, and `csr` stores the many short lists of every stage.

pub mod barrier;
pub mod clearance;
pub mod clip;
pub mod convex;
pub mod crossings;
pub mod csr;
pub mod facet;
