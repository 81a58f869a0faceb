//! The back end for surfaces: a grid with several floors in a column.
//!
//! The cells say which ground adjoins which, and are what is searched. Heights come from the facets themselves, and
//! walls and edges are barriers that lie where the geometry has them, so neither shows the cells' stair-steps.

mod backend;
mod barrier;
mod clutter;
mod column;
mod convex;
mod cracks;
mod draft;
mod fences;
mod flood;
mod floors;
mod ground;
mod holes;
mod hops;
mod index;
mod islands;
mod join;
mod layers;
mod lists;
mod narrows;
mod nearest;
mod outlines;
mod overlay;
mod parts;
mod path;
mod picture;
mod pyramid;
mod rasterise;
mod reach;
mod relief;
mod rims;
mod row;
mod seams;
mod search;
mod shapes;
mod slice;
mod smooth;
mod sorting;
mod steps;
mod taut;
mod walk;
mod welding;
mod workshop;

use crate::error::Error;
use crate::geom::Frame;
use crate::grid::Rules;
use crate::limits::Limits;
use crate::scene::{Area, Build, Link, Profile};
use crate::watchdog::Watchdog;
use fences::Fences;
use floors::{Floors, mark};
use ground::Ground;
use hops::Hops;
use index::Index;
use islands::Islands;
pub use overlay::Overlay;
use parts::Parts;
use pyramid::Pyramid;
use workshop::Workshop;

/// A walk area compiled for one profile and one set of flags.
#[derive(Debug)]
pub struct Surface {
    floors: Floors,
    fences: Fences,
    rules: Rules,
    build: Build,
    /// Those that the profile may use.
    links: Vec<Link>,
    hops: Hops,
    islands: Islands,
    pyramid: Pyramid,
    index: Option<Index>,
    warnings: Vec<String>,
}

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
        let (rules, build) = (Rules::new(profile, area, frame), profile.build);
        let radius = profile.radius / frame.cell_size;
        let mut parts = Parts::new(area, frame, profile, flags);
        let warnings = std::mem::take(&mut parts.warnings);
        let (mut floors, mut outlines) = rasterise::rasterise(parts, frame, (&rules, build), workshop)?;
        join::join(&mut floors, &outlines, build.max_step, workshop)?;
        let margins = narrows::shut(&mut floors, &outlines, radius, workshop)?;
        cracks::fill(&floors, &mut outlines, build.max_step, workshop)?;
        let rims = rims::trace(&floors, &outlines, &rules, radius, workshop)?;
        drop(outlines);
        margins.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
        let fences = Fences::new(&mut floors, rims, radius, workshop)?;

        let links = area.links.iter().filter(|link| link.is_for(&profile.name)).cloned().collect();
        let (hops, islands, pyramid, index) = Default::default();
        let mut surface =
            Self { floors, fences, rules, build, links, hops, islands, pyramid, index, warnings };
        steps::lay(&mut surface, workshop)?;
        let hops = Hops::find(&Ground::bare(&surface), workshop)?;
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

    pub fn size_in_bytes(&self) -> usize {
        let ground = self.floors.size_in_bytes() + self.fences.size_in_bytes() + size_of_val(self.hops.all());
        let guides = self.islands.size_in_bytes() + self.pyramid.size_in_bytes();
        let index = self.index.as_ref().map_or(0, Index::size_in_bytes);
        size_of::<Self>() + size_of_val(&*self.links) + ground + guides + index
    }
}
