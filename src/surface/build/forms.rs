//! Compiles the forms that flags give to tiles: ahead for each flag alone, and on demand for several at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::context::BuildContext;
use super::source::{FlagList, Source};
use super::windows::{self, Window};
use super::{Donor, place_of};
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::limits::Limits;
use crate::surface::Surface;
use crate::surface::flags::{FormKey, those_set};
use crate::surface::form::Form;
use crate::surface::search::portals::tile_portals::PortalSolver;
use crate::surface::tiles::TileId;
use crate::surface::tiles::table::tile_counts;
use crate::surface::tiles::tile::{TILE_SIDE, Tile};
use crate::watchdog::Watchdog;

/// Forms are compiled ahead for as many tiles as the level has, and this many more. Flags that each touch much of a level would
/// otherwise multiply its compile.
const SPARE_FORMS: usize = 256;

/// The positions of the tiles that flags touch, and the flags that touch each.
type Flagged<'a> = (&'a [TileId], &'a [FlagList]);

/// Returns the form of a tile under some flags. If they have made no difference, that is the form with no flag set.
fn keyed_form(
    (tile, flags): (Tile, &[bool]),
    (source, solver): (&Source, Option<&PortalSolver>),
    (flagged, flags_of_tiles): Flagged,
    base: impl Fn(TileId) -> Form,
) -> (FormKey, Form) {
    let columns = tile_counts(&source.settings.frame)[0];
    let position = (tile.corner.y / TILE_SIDE * columns + tile.corner.x / TILE_SIDE) as TileId;
    let own = &flags_of_tiles[flagged.partition_point(|&other| other < position)];
    let form = Some(base(position)).filter(|base| *base.tile == tile);
    ((position, those_set(own, flags)), form.unwrap_or_else(|| PortalSolver::form_of(solver, Arc::new(tile))))
}

/// Returns the form of each tile for each of its flags alone, as far as [`SPARE_FORMS`] and the limits allow.
pub(super) fn for_single_flags(
    (source, rules, solver): (&Source, &Rules, Option<&PortalSolver>),
    all @ (flagged, flags_of_tiles): Flagged,
    base: &[Form],
    donor: Option<Donor>,
    context: &BuildContext,
) -> Result<HashMap<FormKey, Form>, Error> {
    let mut tiles_of_flags = BTreeMap::<u32, Vec<TileId>>::new();
    for (&position, flags) in flagged.iter().zip(flags_of_tiles) {
        flags.iter().for_each(|&flag| tiles_of_flags.entry(flag).or_default().push(position));
    }
    let (mut ready, mut wanted, mut room) = (HashMap::new(), Vec::new(), base.len() + SPARE_FORMS);
    for (flag, mut tiles) in tiles_of_flags {
        let Some(left) = room.checked_sub(tiles.len()) else { continue };
        room = left;
        tiles.retain(|&position| {
            let key = (position, FlagList::from_slice(&[flag]));
            let Some(donor) = donor.filter(|donor| donor.has(position)) else { return true };
            let Some(form) = donor.surface.forms.ready.get(&key) else { return true };
            let own_base = Some(&base[position as usize]).filter(|base| Arc::ptr_eq(&base.tile, &form.tile));
            ready.insert(key, own_base.cloned().unwrap_or_else(|| donor.adopt(form.clone(), solver)));
            false
        });
        wanted.push((Vec::from_iter((0..=flag).map(|other| other == flag)), tiles));
    }
    let settings = &source.settings;
    let windows = Vec::from_iter(wanted.iter().flat_map(|(flags, tiles)| {
        Window::covering(
            tiles.iter().map(|&position| place_of(position, &settings.frame)).collect(),
            flags,
            settings,
        )
    }));
    let finish = |tile: Tile, flags: &[bool]| {
        keyed_form((tile, flags), (source, solver), all, |position| base[position as usize].clone())
    };
    match windows::compile(&windows, (source, rules), &context.with_own_totals(), finish) {
        Ok(forms) => ready.extend(forms),
        // Only the requests that set a flag fail for what it would take to compile.
        Err(_) => context.check()?,
    }
    Ok(ready)
}

/// Returns what is needed to compile the forms that are not `ready`, and the size of one form of each of their tiles. `bins`
/// has the bin of each position.
pub fn source_for_the_rest(
    source: Source,
    (flagged, flags_of_tiles): Flagged,
    (base, ready): (&[Form], &HashMap<FormKey, Form>),
    (bins, bin_count): (&[u32], usize),
) -> Option<(Source, usize)> {
    let (mut is_kept, mut bytes) = (vec![false; bin_count], 0);
    for (&position, flags) in flagged.iter().zip(flags_of_tiles) {
        if !ready.contains_key(&(position, flags.clone())) {
            is_kept[bins[position as usize] as usize] = true;
            bytes += base[position as usize].size_in_bytes();
        }
    }
    (bytes > 0).then(|| (source.only(&is_kept), bytes))
}

impl Surface {
    /// Compiles the forms of some tiles under a match's flags. No deadline stops it, since other queries may be waiting for them.
    pub(in crate::surface) fn compile_forms(
        &self,
        source: &Source,
        positions: Vec<TileId>,
        flags: &[bool],
        limits: &Limits,
    ) -> Result<Vec<(FormKey, Form)>, Error> {
        let frame = &self.settings.frame;
        let windows = Window::covering(
            positions.into_iter().map(|position| place_of(position, frame)).collect(),
            flags,
            &self.settings,
        );
        let size = windows.iter().map(|window| window.cell_count(&self.settings)).sum();
        let solver = self.portals.is_some().then(|| PortalSolver::new(&self.rules));
        let flagged = (&*self.tiling.flagged, &*self.forms.flags_of_tiles);
        let finish = |tile: Tile, flags: &[bool]| {
            keyed_form((tile, flags), (source, solver.as_ref()), flagged, |position| self.base_form(position))
        };
        BuildContext::run(limits, &Watchdog::unlimited(), (frame, size), |context| {
            windows::compile(&windows, (source, &self.rules), context, finish)
        })
    }
}
