//! TODO

pub mod boundary;
pub mod connect;
pub mod context;
mod links;
pub mod outlines;
pub mod parts;
pub mod rasterise;

use super::Surface;
use super::ground::Ground;
use super::heightfield::islands::Islands;
use super::heightfield::mark;
use super::heightfield::quadtree::Pyramid;
use super::search::subgoal_graph::Index;
use crate::backend::links::links_for;
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::Frame;
use crate::limits::Limits;
use crate::scene::{Area, Profile};
use crate::watchdog::Watchdog;
use boundary::{spread, trace};
use connect::{cracks, join, narrows, steps};
use context::Workshop;
use parts::Parts;

impl Surface {
    pub fn compile(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        watchdog.before_blocking()?;
        let size = frame.cell_count()
            + area.structure.sheets.iter().map(|sheet| sheet.triangles.len()).sum::<usize>();
        Workshop::run(limits, watchdog, size, |workshop| Self::build(area, frame, profile, flags, workshop))
    }

    fn build(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        flags: &[bool],
        workshop: &Workshop,
    ) -> Result<Self, Error> {
        let (rules, build) = (Rules::new(profile, area), profile.build);
        let radius = profile.radius / frame.cell_size;
        let mut parts = Parts::new(area, frame, profile, flags);
        let warnings = std::mem::take(&mut parts.warnings);
        let (mut floors, mut outlines) = rasterise::rasterise(parts, frame, (&rules, build), workshop)?;
        join::join(&mut floors, &outlines, build.max_step, workshop)?;
        let margins = narrows::shut(&mut floors, &outlines, radius, workshop)?;
        cracks::fill(&floors, &mut outlines, build.max_step, workshop)?;
        let rims = trace::trace(&floors, &outlines, &rules, radius, workshop)?;
        drop(outlines);
        margins.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
        let fences = spread::spread(&mut floors, rims, radius, workshop)?;

        let links = links_for(area, profile);
        let (hops, islands, pyramid, index) = Default::default();
        let mut surface =
            Self { floors, fences, rules, build, links, hops, islands, pyramid, index, warnings };
        steps::lay(&mut surface, workshop)?;
        let hops = links::find(&Ground::bare(&surface), workshop)?;
        hops.all().iter().for_each(|hop| surface.floors.all[hop.from as usize].marks |= mark::HOPS);
        surface.hops = hops;
        let label = || {
            let islands = Islands::label(&surface.floors, &surface.hops);
            (Pyramid::new(&surface.floors, &islands), islands)
        };
        let (index, labels) = workshop.both(|| Index::build(&surface, workshop), label);
        (surface.index, (surface.pyramid, surface.islands)) = (index?, labels);
        Ok(surface)
    }
}
