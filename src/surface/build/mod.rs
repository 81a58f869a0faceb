//! Compiles a walk area into a [`Surface`], by these steps. `context` spreads them over threads.
//!
//! 1. `parts` sorts the triangles into ground and the rest, by slope, as Recast's `rcMarkWalkableTriangles` does. `source` bins
//!    them by tile. This file then takes over every tile that an earlier surface has already, and `windows` compiles the
//!    others by steps 2 to 8.
//! 2. `rasterise` finds the floors of each cell. It leaves their exact shapes in `outlines`. `solids` then
//!    takes away the ground that is inside closed meshes.
//! 3. `connect` joins neighbouring floors, shuts those that are plainly too narrow, and fills cracks.
//! 4. `boundary` traces the barriers, and lists them on the floors near them. The result is a `draft`.
//! 5. `connect::steps` marks the legal centres, and the steps between them.
//! 6. `passages` adds nodes in the middles of narrow places, where no chain of legal centres passes.
//! 7. `links` finds the jumps, and the nodes at the ends of authored links.
//! 8. `pack` cuts the window into tiles.
//! 9. `forms` compiles the tiles that each flag touches once more, with that flag set.
//! 10. This file joins the tiles into regions, and builds the quadtree and the graphs of the searches.

pub mod boundary;
pub mod connect;
pub mod context;
mod draft;
mod forms;
mod links;
pub mod outlines;
mod pack;
pub mod parts;
mod passages;
pub mod rasterise;
pub mod solids;
pub mod source;
mod windows;

use std::sync::Arc;

use super::Surface;
use super::flags::{FlagForms, State};
use super::form::Form;
use super::geometry::csr::Csr;
use super::ground::Ground;
use super::path::corners::CornerLegs;
use super::remarks::Remarks;
use super::search::portals::graph::PortalGraph;
use super::search::portals::tile_portals::PortalSolver;
use super::search::subgoal_graph::SubgoalGraph;
use super::search::visibility::SightLabels;
use super::settings::Settings;
use super::tiles::quadtree::Quadtree;
use super::tiles::regions::FixedRegions;
use super::tiles::table::{Tiling, tile_counts};
use super::tiles::{Floors, TileId};
use crate::backend::links::links_for;
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::{Cell, Frame};
use crate::limits::Limits;
use crate::scene::{Area, Profile};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;
use context::BuildContext;
use source::Source;
use windows::Window;

/// Returns the column and row, counted in tiles, of the tile at a position.
fn place_of(position: TileId, frame: &Frame) -> Cell {
    let columns = tile_counts(frame)[0];
    Cell::new(position as i32 % columns, position as i32 / columns)
}

/// An earlier surface, from which the tiles that have not changed are taken.
#[derive(Clone, Copy)]
struct Donor<'a> {
    surface: &'a Surface,
    /// These are the new surface's fingerprints, by position.
    fingerprints: &'a [u64],
    /// Whether the two have the same costs and search, and so the same portals.
    shares_portals: bool,
}

impl Donor<'_> {
    fn has(&self, position: TileId) -> bool {
        self.surface.fingerprints[position as usize] == self.fingerprints[position as usize]
    }

    /// Returns one of the donor's forms as the new surface needs it.
    fn adopt(&self, form: Form, solver: Option<&PortalSolver>) -> Form {
        if self.shares_portals { form } else { PortalSolver::form_of(solver, form.tile) }
    }
}

impl Surface {
    /// Compiles an area for one profile. It shares what it can with one of the `earlier` surfaces, which never changes the result.
    /// It fails if it passes one of `limits`, or is interrupted.
    pub fn compile(
        (area, frame, profile): (&Area, &Frame, &Profile),
        earlier: &[&Self],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        watchdog.before_blocking()?;
        let size = frame.cell_count()
            + area.structure.sheets.iter().map(|sheet| sheet.triangles.len()).sum::<usize>();
        let build = |earlier: &[&Self]| {
            BuildContext::run(limits, watchdog, (frame, size), |context| {
                Self::build((area, frame, profile), earlier, context)
            })
        };
        // A donor's work counts too, so that no scene is accepted which could not be compiled afresh. That may count too much.
        match build(earlier) {
            Err(Error::LimitExceeded { .. }) if !earlier.is_empty() => build(&[]),
            result => result,
        }
    }

    fn build(
        (area, frame, profile): (&Area, &Frame, &Profile),
        earlier: &[&Self],
        context: &BuildContext,
    ) -> Result<Self, Error> {
        let (rules, links) = (Rules::new(profile, area), links_for(area, profile));
        let settings = Settings::new(frame, profile, &rules);
        let (source, warnings) = Source::new((area, &links), profile, &settings, context)?;
        let binning_work = context.work();
        let positions = 0..tile_counts(frame).into_iter().product::<i32>() as TileId;
        let bins = Vec::from_iter(positions.clone().map(|position| source.bin_of(place_of(position, frame))));
        let of_bins = source.fingerprints(&rules.terrains, context)?;
        let fingerprints = Vec::from_iter(bins.iter().map(|&bin| of_bins[bin as usize]));

        let donors = earlier.iter().filter(|surface| surface.settings == settings).map(|surface| {
            let shares_portals = surface.rules == rules && surface.portals.is_some() == profile.searches_fast;
            let donor = Donor { surface, fingerprints: &fingerprints, shares_portals };
            (positions.clone().filter(|&position| donor.has(position)).count(), donor)
        });
        let donor = donors
            .filter(|&(count, _)| count > 0)
            .max_by_key(|&(count, donor)| (count, donor.shares_portals));
        let donor = donor.map(|(_, donor)| donor);
        context.spend(donor.map_or(0, |donor| donor.surface.work as usize))?;
        let solver = profile.searches_fast.then(|| PortalSolver::new(&rules));
        let base = base_forms((&source, &rules), donor, solver.as_ref(), context)?;
        let work = context.work() - binning_work;

        let flags = source.map_bins(context, |bin| source.flags_in(bin))?;
        let flags_of = |position: &TileId| &flags[bins[*position as usize] as usize];
        let flagged = Vec::from_iter(positions.clone().filter(|position| !flags_of(position).is_empty()));
        let flags_of_tiles = Vec::from_iter(flagged.iter().map(|position| flags_of(position).clone()));
        let input = (&source, &rules, solver.as_ref());
        let ready = forms::for_single_flags(input, (&flagged, &flags_of_tiles), &base, donor, context)?;
        drop(solver);

        let mut solid_sheets = Csr::default();
        let shells = source.map_bins(context, |bin| source.shells_in(bin))?;
        for &bin in &bins {
            solid_sheets.push(shells[bin as usize].iter().map(|&shell| source.sheet_of(shell)));
        }
        let cheapest = source.map_bins(context, |bin| {
            let rules = source.terrains_in(bin).map(|terrain| rules.terrains.of(terrain));
            rules.filter(|rule| rule.can_enter).map(|rule| rule.factor).reduce(f64::min)
        })?;
        let rest = forms::source_for_the_rest(
            source,
            (&flagged, &flags_of_tiles),
            (&base, &ready),
            (&bins, flags.len()),
        );

        let (tiles, portals): (_, Vec<_>) = base.into_iter().map(|form| (form.tile, form.portals)).unzip();
        let mut surface = Self {
            settings,
            rules,
            links,
            tiling: Tiling::new(frame, tiles, flagged),
            fingerprints,
            work,
            forms: FlagForms::new(flags_of_tiles, ready, rest),
            unflagged: State::default(),
            regions: FixedRegions::default(),
            quadtree: Quadtree::default(),
            graph: None,
            labels: None,
            portals: None,
            remarks: Remarks::new(area, warnings, solid_sheets),
        };
        let floors = Floors::new(&surface.tiling, &surface.unflagged.changes);
        surface.regions = FixedRegions::label(&floors);
        surface.quadtree = Quadtree::new(&floors, &surface.regions);
        surface.unflagged = State::new(&surface, std::iter::empty());
        let cheapest_in = |position: TileId| cheapest[bins[position as usize] as usize];
        let (graph, portals) = context.join(
            || SubgoalGraph::build(&surface, profile.searches_fast, context),
            || {
                profile
                    .searches_fast
                    .then(|| PortalGraph::build(&surface, portals, cheapest_in, context))
                    .transpose()
            },
        );
        (surface.graph, surface.portals) = (graph?, portals?);
        if profile.searches_fast
            && surface.graph.is_some()
            && let Some(labels) = SightLabels::build(&surface, context)?
        {
            let legs = CornerLegs::new(
                &Ground::new(&surface, &surface.unflagged, &[]),
                &labels,
                &mut context.watchdog(),
            )?;
            surface.labels = Some((labels, legs));
        }
        Ok(surface)
    }

    /// Returns the form of a tile when no flag is set.
    fn base_form(&self, position: TileId) -> Form {
        let portals = self.portals.as_ref().and_then(|graph| graph.tiles[position as usize].clone());
        Form { tile: Arc::clone(&self.tiling.table.tiles[position as usize]), portals }
    }
}

/// Returns the form of every tile when no flag is set, in the order of their positions.
fn base_forms(
    (source, rules): (&Source, &Rules),
    donor: Option<Donor>,
    solver: Option<&PortalSolver>,
    context: &BuildContext,
) -> Result<Vec<Form>, Error> {
    let frame = &source.settings.frame;
    let (kept, new): (Vec<TileId>, Vec<_>) = (0..tile_counts(frame).into_iter().product::<i32>() as TileId)
        .partition(|&position| donor.is_some_and(|donor| donor.has(position)));
    let windows = Window::covering(
        new.into_iter().map(|position| place_of(position, frame)).collect(),
        &[],
        &source.settings,
    );
    let mut forms = windows::compile(&windows, (source, rules), context, |tile, _| {
        PortalSolver::form_of(solver, Arc::new(tile))
    })?;
    if let Some(donor) = donor {
        let adopted = context.map_chunks(kept.len(), 64, |chunk| {
            let forms = Vec::from_iter(
                kept[chunk].iter().map(|&position| donor.adopt(donor.surface.base_form(position), solver)),
            );
            context.count_records(forms.iter().map(|form| form.tile.weight()).sum()).map(|()| forms)
        })?;
        forms.extend(adopted.into_iter().flatten());
    }
    forms.shared_sort_by_key(|form| (form.tile.corner.y, form.tile.corner.x));
    Ok(forms)
}
