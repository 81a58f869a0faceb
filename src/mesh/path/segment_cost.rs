//! What a straight walk crosses, and what that costs.

use crate::backend::terrain::TerrainRule;
use crate::mesh::ground::Ground;
use crate::mesh::navmesh::lattice::Dot;
use crate::mesh::navmesh::locate::Spot;
use crate::mesh::navmesh::raycast::Walked;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// Where a legal walk ends, and its cost in world units.
    pub fn priced_walk(
        &self,
        from: Spot,
        to: Dot,
        watchdog: &mut Watchdog,
    ) -> Result<Option<(Spot, f64)>, Interrupted> {
        let (mut mean_factor, mut before) = (0.0, 0.0);
        let end = self.trace(from, to, watchdog, |rule, share| {
            mean_factor += rule.factor * (share - std::mem::replace(&mut before, share))
        })?;
        Ok(end.map(|end| (end, mean_factor * from.dot.distance(to) / self.mesh.lattice.scale)))
    }

    /// Gives `visit` the rule of each part of a walk, and the share of the way at which that ends. Along a border,
    /// it is the cheaper side's.
    pub fn trace(
        &self,
        from: Spot,
        to: Dot,
        watchdog: &mut Watchdog,
        mut visit: impl FnMut(TerrainRule, f64),
    ) -> Result<Option<Spot>, Interrupted> {
        let boxes = self.boxes;
        let walked = boxes.walk(from, to, watchdog, |polygon, share| {
            let is_along = |&side: &u32| boxes.edge(side).iter().all(|&end| from.dot.side(to, end) == 0);
            let beside = boxes.polygon(polygon).sides().find(is_along).and_then(|side| boxes.beyond(side));
            let (own, other) = (self.rule(polygon), self.rule(beside.unwrap_or(polygon)));
            visit(if (other.factor, other.slides) < (own.factor, own.slides) { other } else { own }, share);
        })?;
        Ok(if let Walked::Arrived(end) = walked { Some(end) } else { None })
    }
}
