//! Keeps what has been cut for one match, so that neither a later round nor another query of the batch cuts it again.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::carve::{Carver, Region};
use crate::error::Error;
use crate::limits::Limits;
use crate::mesh::build::budget::Budget;
use crate::mesh::navmesh::patch::Patch;
use crate::mesh::navmesh::{Boxes, NONE};
use crate::watchdog::Watchdog;

/// No more patches are kept once they have this many sides in all.
const MOST_SIDES: usize = 1 << 20;

/// The cuts of one mesh under one match. Each is what a query would have made for itself.
#[derive(Default)]
pub struct Cuts {
    patches: Mutex<Patches>,
    /// These are the boxes less every obstacle. The lock is held while they are cut, so that only one thread does it.
    whole: Mutex<Option<Arc<Boxes>>>,
}

#[derive(Default)]
struct Patches {
    /// Each patch comes with the work that it took, which counts against the limit of every query that uses it.
    by_region: BTreeMap<Region, (Arc<Patch>, u64)>,
    sides: usize,
}

impl Cuts {
    /// Returns the compiled boxes less some obstacles. It remakes only the boxes that those may touch, unless rounding stops
    /// the new ones from joining the rest.
    pub(super) fn without(
        &self,
        obstacles: &[u32],
        carver: &Carver,
        budget: &mut Budget,
    ) -> Result<Boxes, Error> {
        let boxes = &carver.mesh.boxes;
        let (mut patches, mut points) = (Vec::new(), 0);
        for region in carver.regions(obstacles, budget)? {
            let Some(patch) = self.patch(region, carver, budget)? else {
                let everywhere =
                    Region { obstacles: obstacles.to_vec(), polygons: boxes.walkable().collect() };
                patches = vec![self.patch(everywhere, carver, budget)?.expect("no box is left to join to")];
                break;
            };
            // Each point starts one side that has no twin in the patch.
            points += patch.sides.iter().filter(|side| side.twin == NONE).count();
            budget.check_points(points)?;
            patches.push(patch);
        }
        Ok(boxes.patched(&patches, budget.watchdog)?)
    }

    /// Returns the boxes less every obstacle, with the ground under the `ignored` ones put back. Returns `None` if rounding
    /// or a limit prevents that, although it might not prevent cutting out just the others.
    pub(super) fn all_but(
        &self,
        ignored: &[u32],
        carver: &Carver,
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arc<Boxes>>, Error> {
        let budget = &mut Budget::new("world", limits, watchdog);
        let mut restored = || {
            let mut boxes = self.whole(carver, budget)?;
            budget.work = 0;
            for &obstacle in ignored {
                let Some(patch) = carver.restore(&boxes, obstacle, ignored, budget)? else { return Ok(None) };
                boxes = boxes.patched(&[patch.into()], budget.watchdog)?.into();
            }
            Ok(Some(boxes))
        };
        match restored() {
            Err(Error::LimitExceeded { .. } | Error::Internal { .. }) if !ignored.is_empty() => Ok(None),
            other => other,
        }
    }

    fn whole(&self, carver: &Carver, budget: &mut Budget) -> Result<Arc<Boxes>, Error> {
        let mut whole = self.whole.lock();
        if let Some(boxes) = &*whole {
            return Ok(boxes.clone());
        }
        let all: Vec<u32> = (0..carver.footprints.len() as u32).collect();
        Ok(whole.insert(self.without(&all, carver, budget)?.into()).clone())
    }

    fn patch(
        &self,
        region: Region,
        carver: &Carver,
        budget: &mut Budget,
    ) -> Result<Option<Arc<Patch>>, Error> {
        let known = self.patches.lock().by_region.get(&region).cloned();
        if let Some((patch, work)) = known {
            budget.charge(work)?;
            return Ok(Some(patch));
        }
        let before = budget.work;
        let Some(patch) = carver.cut(&region, budget)?.map(Arc::new) else { return Ok(None) };
        let mut patches = self.patches.lock();
        if patches.sides < MOST_SIDES {
            patches.sides += patch.sides.len() + region.polygons.len() + region.obstacles.len();
            patches.by_region.insert(region, (patch.clone(), budget.work - before));
        }
        Ok(Some(patch))
    }
}
