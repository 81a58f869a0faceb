//! Cuts out of the boxes only the obstacles that matter to a query.
//!
//! The query is first answered without any obstacles. Taking ground away makes no answer better, so the
//! answer holds if no obstacle comes near the points and segments that it depends on. Otherwise the obstacles
//! that do are cut out, and the query is answered again.

use super::Mesh;
use super::build::budget::Budget;
use super::build::outlines::TerrainLayer;
use super::build::weld::SEAL;
use super::ground::{Dependencies, Ground};
use crate::error::Error;
use crate::geom::{Extent, Geometry, Vec2};
use crate::limits::Limits;
use crate::scene::World;
use crate::watchdog::Watchdog;

/// After this many rounds, all the remaining obstacles are cut out. Until then each round looks about twice
/// as far as the last, so that a crowd is not found one obstacle at a time.
const ROUNDS_BEFORE_ALL: u32 = 8;

/// The polygon that stands for a circle reaches at most this many times its radius.
const ROUNDNESS: f64 = 1.01;

impl Mesh {
    /// Returns what `answer` gives with the world's obstacles in place, except those named in `ignore`. It
    /// may call `answer` several times, with more obstacles cut out each time.
    pub fn with_obstacles<T>(
        &self,
        world: &World,
        ignore: &[String],
        limits: &Limits,
        watchdog: &mut Watchdog,
        mut answer: impl FnMut(&Ground, &mut Watchdog) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let seen = world.obstacles.iter().zip(world.ignored(ignore)).filter(|&(_, is_ignored)| !is_ignored);
        let mut waiting: Vec<&Geometry> =
            seen.filter_map(|(obstacle, _)| obstacle.geometry.as_ref()).collect();
        let mut cut_out = Vec::new();
        let mut carved = None;
        for round in 0.. {
            let dependencies = (!waiting.is_empty()).then(Dependencies::default);
            let ground = Ground {
                mesh: self,
                boxes: carved.as_ref().unwrap_or(&self.boxes),
                flags: &world.flags,
                dependencies,
            };
            let answered = answer(&ground, watchdog)?;
            let Some(Dependencies { segments, lacks_path, is_everywhere }) = ground.dependencies else {
                return Ok(answered);
            };

            let segments = segments.into_inner();
            let needs_all = lacks_path.get() || is_everywhere.get();
            watchdog.spend(8 * waiting.len() * segments.len())?;
            watchdog.check()?;
            let is_near = |obstacle: &Geometry, widths: f64| {
                segments.iter().any(|&segment| self.comes_near(obstacle, widths, segment))
            };
            if !needs_all && !waiting.iter().any(|obstacle| is_near(obstacle, 0.0)) {
                return Ok(answered);
            }
            watchdog.before_blocking()?;
            let takes_all = needs_all || round == ROUNDS_BEFORE_ALL;
            let widths = f64::from((1 << round) - 1) / 2.0;
            let taken = waiting.extract_if(.., |obstacle| takes_all || is_near(obstacle, widths));
            cut_out.extend(
                taken.map(|obstacle| TerrainLayer::of_obstacle(obstacle, self.radius, &self.lattice)),
            );
            carved = Some(self.boxes.carved(&cut_out, &mut Budget::new("world", limits, watchdog))?);
        }
        unreachable!("the last round leaves no obstacle waiting")
    }

    /// Whether a segment may touch the obstacle, once that is grown by the character's radius and by `widths`
    /// times its own width. It errs toward `true`.
    fn comes_near(&self, obstacle: &Geometry, widths: f64, [a, b]: [Vec2; 2]) -> bool {
        let extent = obstacle.extent();
        let margin = ROUNDNESS * self.radius
            + (2.0 * SEAL + self.lattice.margin) / self.lattice.scale
            + widths * (extent.longer_side() + 2.0 * self.radius);
        if let &Geometry::Circle { centre, radius } = obstacle {
            return centre.nearest_on(a, b).distance(centre) <= ROUNDNESS * radius + margin;
        }
        let grown = extent.grown(margin);
        let own = Extent::around(&[a, b]);
        let sides = grown.corners().map(|corner| a.to(b).leftward().dot(a.to(corner)));
        grown.meets(own) && sides.iter().any(|&side| side >= 0.0) && sides.iter().any(|&side| side <= 0.0)
    }
}
