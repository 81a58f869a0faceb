//! Lays a match over the boxes, by cutting out only the obstacles that matter to each query.
//!
//! The query is first answered without any obstacles. Taking ground away makes no answer better, so the answer holds if no
//! obstacle comes near the points and segments that it depends on. Otherwise the obstacles that do are cut out, and the
//! query is answered again. A query that runs into a crowd has all of them cut out at once.
//!
//! Each obstacle has a [`footprint`]. [`carve`] makes the patches that take footprints out of the boxes or put one back, and
//! [`cuts`] keeps those for the other queries of a batch. The boxes that a query sees depend only on the match and on that
//! query, so it gets the same answer in a batch as alone.

mod carve;
mod cuts;
mod footprint;

use std::sync::Arc;

use super::Mesh;
use super::build::budget::Budget;
use super::build::weld::SEAL;
use super::ground::{Dependencies, Ground};
use super::navmesh::Boxes;
use crate::error::Error;
use crate::limits::Limits;
use crate::scene::World;
use crate::watchdog::Watchdog;
use carve::Carver;
pub use cuts::Cuts;
use footprint::Footprint;

/// After this many rounds, all the remaining obstacles are cut out. Until then each round looks about twice
/// as far as the last, so that a crowd is not found one obstacle at a time.
const ROUNDS_BEFORE_ALL: u32 = 8;

/// A query has run into a crowd if one in this many of the match's obstacles is close to its answer.
const CROWD_SHARE: usize = 8;
/// A crowd has at least this many obstacles.
const SMALLEST_CROWD: usize = 16;
/// An obstacle is close if it is within this many times its own width.
const CLOSE: f64 = 1.5;

/// A mesh under one match.
#[derive(Clone)]
pub struct Overlay<'a> {
    mesh: &'a Mesh,
    world: &'a World<'a>,
    limits: &'a Limits,
    /// Every obstacle of the match has its footprint here, and is known by its index.
    footprints: Vec<Footprint>,
    shared: Option<&'a Cuts>,
    /// These are the boxes less every obstacle, once [`Self::ground`] has cut them.
    whole: Option<Arc<Boxes>>,
}

/// How far one query has got with its obstacles.
struct Progress {
    round: u32,
    ignored: Vec<u32>,
    waiting: Vec<u32>,
    cut_out: Vec<u32>,
    /// These are the boxes less the obstacles that have been cut out, if there are any.
    carved: Option<Arc<Boxes>>,
    /// A query that is alone keeps its cuts here.
    own: Cuts,
}

impl<'a> Overlay<'a> {
    pub fn new(mesh: &'a Mesh, world: &'a World<'a>, limits: &'a Limits) -> Self {
        let footprints = world.obstacles.iter().map(|obstacle| Footprint::of(obstacle, mesh)).collect();
        Self { mesh, world, limits, footprints, shared: None, whole: None }
    }

    /// Makes the queries use `cuts`, which must be given only to overlays of this mesh and this match.
    pub fn share(&mut self, cuts: &'a Cuts) {
        self.shared = Some(cuts);
    }

    /// Returns what `answer` gives with the world's obstacles in place, except those named in `ignore`. It
    /// may call `answer` several times, with more obstacles cut out each time.
    pub fn answer<T>(
        &self,
        ignore: &[String],
        watchdog: &mut Watchdog,
        mut answer: impl FnMut(&Ground, &mut Watchdog) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut progress = self.begin(ignore);
        loop {
            let ground = Ground {
                mesh: self.mesh,
                boxes: progress.carved.as_deref().unwrap_or(&self.mesh.boxes),
                flags: &self.world.flags,
                dependencies: (!progress.waiting.is_empty()).then(Dependencies::default),
            };
            let answered = answer(&ground, watchdog)?;
            let Some(dependencies) = ground.dependencies else { return Ok(answered) };
            if !self.cut_more(&mut progress, dependencies, watchdog)? {
                return Ok(answered);
            }
        }
    }

    /// Returns the ground with all the obstacles cut out, for a query that is too long to be answered several times.
    pub fn ground(&mut self, watchdog: &mut Watchdog) -> Result<Ground<'_>, Error> {
        if !self.footprints.is_empty() {
            watchdog.before_blocking()?;
            let carver = Carver { mesh: self.mesh, footprints: &self.footprints };
            self.whole = Cuts::default().all_but(&[], &carver, self.limits, watchdog)?;
        }
        let boxes = self.whole.as_deref().unwrap_or(&self.mesh.boxes);
        Ok(Ground { mesh: self.mesh, boxes, flags: &self.world.flags, dependencies: None })
    }

    fn begin(&self, ignore: &[String]) -> Progress {
        let (mut ignored, mut waiting) = (Vec::new(), Vec::with_capacity(self.footprints.len()));
        for (obstacle, is_ignored) in (0..).zip(self.world.ignored(ignore)) {
            if is_ignored { &mut ignored } else { &mut waiting }.push(obstacle);
        }
        Progress { round: 0, ignored, waiting, cut_out: Vec::new(), carved: None, own: Cuts::default() }
    }

    /// Cuts out the obstacles that could change an answer, and some that are near it. Returns whether there were any.
    fn cut_more(
        &self,
        progress: &mut Progress,
        dependencies: Dependencies,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        let Progress { round, ignored, waiting, cut_out, carved, own } = progress;
        let lattice = &self.mesh.lattice;
        let mut segments = dependencies.segments.into_inner();
        segments.iter_mut().flatten().for_each(|end| *end = lattice.to_lattice(*end));
        watchdog.spend(8 * waiting.len() * segments.len())?;
        watchdog.check()?;
        let is_near = |obstacle: u32, widths: f64| {
            let footprint = &self.footprints[obstacle as usize];
            let range = 2.0 * SEAL + lattice.margin + widths * footprint.extent().longer_side();
            segments.iter().any(|&segment| footprint.comes_near(segment, range))
        };
        let needs_all = dependencies.lacks_path.get() || dependencies.is_everywhere.get();
        if !needs_all && !waiting.iter().any(|&obstacle| is_near(obstacle, 0.0)) {
            return Ok(false);
        }
        watchdog.before_blocking()?;

        let widths = f64::from((1 << *round) - 1) / 2.0;
        let close = || waiting.iter().filter(|&&obstacle| is_near(obstacle, widths.max(CLOSE))).count();
        let crowd = SMALLEST_CROWD.max(self.footprints.len() / CROWD_SHARE);
        let takes_all = needs_all || *round == ROUNDS_BEFORE_ALL || cut_out.len() + close() >= crowd;
        cut_out.extend(waiting.extract_if(.., |&mut obstacle| takes_all || is_near(obstacle, widths)));
        *round += 1;

        let (cuts, carver) =
            (self.shared.unwrap_or(own), Carver { mesh: self.mesh, footprints: &self.footprints });
        let mut whole = None;
        if takes_all && (ignored.is_empty() || cut_out.len() >= SMALLEST_CROWD * ignored.len()) {
            whole = cuts.all_but(ignored, &carver, self.limits, watchdog)?;
        }
        *carved = Some(match whole {
            Some(boxes) => boxes,
            None => cuts.without(cut_out, &carver, &mut Budget::new("world", self.limits, watchdog))?.into(),
        });
        Ok(true)
    }
}
