//! Finds the terrain that a straight walk crosses, and what that costs.

use crate::backend::terrain::TerrainRule;
use crate::mesh::ground::Ground;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::locate::Location;
use crate::mesh::navmesh::raycast::Raycast;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// Returns where a straight walk ends and its cost in world units, or `None` if a wall is in its way.
    pub fn segment_cost(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(Location, f64)>, Interrupted> {
        let mut mean_factor = 0.0;
        let mut before = 0.0;
        let end = self.trace_terrain(from, to, watchdog, |rule, fraction| {
            mean_factor += rule.factor * (fraction - std::mem::replace(&mut before, fraction))
        })?;
        Ok(end.map(|end| (end, mean_factor * from.at.distance(to) / self.mesh.lattice.scale)))
    }

    /// Gives `visit` the terrain rule of each part of a straight walk, and the fraction of the walk at which
    /// that part ends. Along a border, the cheaper side's rule holds. Returns where the walk ends, or `None`
    /// if a wall is in its way.
    pub fn trace_terrain(
        &self,
        from: Location,
        to: LatticePoint,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(TerrainRule, f64),
    ) -> Result<Option<Location>, Interrupted> {
        let boxes = self.boxes;
        let raycast = boxes.raycast(from, to, watchdog, |polygon, fraction| {
            let is_along =
                |&side: &u32| boxes.edge(side).iter().all(|&end| from.at.side_of_line(to, end) == 0);
            let beside = boxes.polygon(polygon).sides().find(is_along).and_then(|side| boxes.beyond(side));
            let (own, other) = (self.rule(polygon), self.rule(beside.unwrap_or(polygon)));
            visit(
                if (other.factor, other.slides) < (own.factor, own.slides) { other } else { own },
                fraction,
            );
        })?;
        Ok(if let Raycast::Arrived(end) = raycast { Some(end) } else { None })
    }
}
