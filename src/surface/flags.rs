//! Gives each set of flags its [`State`]: the forms of the tiles that those flags touch, and the little that follows from them.
//!
//! The compile makes each tile's form for every one of its flags alone. A form for several flags at once is compiled when a
//! match first needs it. Those forms and the states share a cache of fixed size, so memory does not grow with the flags in use.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::Surface;
use super::build::source::{FlagList, Source};
use super::form::Form;
use super::search::links::AuthoredLinks;
use super::search::portals::tile_portals::TilePortals;
use super::tiles::regions::Regions;
use super::tiles::table::{Changes, TileTable};
use super::tiles::{Floors, TileId};
use crate::error::Error;
use crate::limits::Limits;
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// The cache holds at least this many bytes, which is about 200 states of 16 doors.
const LEAST_CACHE_BYTES: usize = 3 << 20;
/// It holds at least this many forms of every tile whose forms are not all compiled ahead.
const FORMS_PER_TILE: usize = 4;
/// A failed compile counts as this many bytes. Its error is cached so that it is not tried again at every query.
const FAILURE_BYTES: usize = 1024;
/// Making a state costs this much for each tile that flags touch and for each link, in a watchdog's units.
const STATE_WORK: usize = 128;

/// A form is named by its tile's position, and by those of the tile's flags that are set.
pub type FormKey = (TileId, FlagList);

/// A surface under one set of flags.
#[derive(Debug, Default)]
pub struct State {
    pub changes: Changes,
    /// These are the portals of the changed tiles, in the same order.
    pub portals: Vec<Option<Arc<TilePortals>>>,
    /// This is the union of the [`flag_bit`] of each flag that has changed a tile.
    pub flag_bits: u64,
    pub links: AuthoredLinks,
    pub regions: Regions,
}

/// Returns the bit that stands for a flag in a set. Every 64th flag shares a bit, as in a Bloom filter.
pub fn flag_bit(flag: u32) -> u64 {
    1 << (flag % 64)
}

impl State {
    /// `forms` has an item for each tile that flags touch, with the flags that are set there. It is `None` if there are none.
    pub fn new(surface: &Surface, forms: impl Iterator<Item = Option<(FlagList, Form)>>) -> Self {
        let (tiling, mut state) = (&surface.tiling, Self::default());
        let (mut tiles, mut ids) = (Vec::new(), tiling.flagged.clone());
        for (id, form) in ids.iter_mut().zip(forms) {
            if let Some((flags, form)) =
                form.filter(|(_, form)| !Arc::ptr_eq(&form.tile, &tiling.table.tiles[*id as usize]))
            {
                *id = (tiling.table.tiles.len() + tiles.len()) as TileId;
                tiles.push(form.tile);
                state.portals.push(form.portals);
                flags.into_iter().for_each(|flag| state.flag_bits |= flag_bit(flag));
            }
        }
        if !tiles.is_empty() {
            state.changes = Changes { table: TileTable::new(tiles, &tiling.table), ids };
        }
        let floors = Floors::new(tiling, &state.changes);
        state.links = AuthoredLinks::place(&surface.links, &floors, &surface.rules);
        state.regions = Regions::label(&floors, &surface.regions);
        state
    }

    pub fn size_in_bytes(&self) -> usize {
        let tiles = self.changes.table.size_in_bytes()
            + size_of_val(&*self.changes.ids)
            + size_of_val(&*self.portals);
        size_of::<Self>() + tiles + self.links.size_in_bytes() + self.regions.size_in_bytes()
    }
}

#[derive(Debug, Default)]
struct Cache {
    /// Each is found by the flags that are set, of those that touch any tile.
    states: HashMap<FlagList, Result<Arc<State>, Error>>,
    state_bytes: usize,
    forms: HashMap<FormKey, Form>,
    /// These are the keys of `forms`, the oldest first.
    order: VecDeque<FormKey>,
    form_bytes: usize,
}

impl Cache {
    /// Makes room if the cache is full. A state is quick to make again and keeps its forms alive, so all the states go first.
    fn trim(&mut self, most_bytes: usize) {
        if self.state_bytes + self.form_bytes <= most_bytes {
            return;
        }
        (self.states, self.state_bytes) = Default::default();
        while self.form_bytes > most_bytes / 4 * 3
            && let Some(oldest) = self.order.pop_front()
        {
            self.form_bytes -= self.forms.remove(&oldest).map_or(0, |form| form.size_in_bytes());
        }
    }
}

/// The forms that flags give to the tiles of one surface.
#[derive(Debug, Default)]
pub struct FlagForms {
    /// Each of [`Tiling::flagged`](super::tiles::table::Tiling::flagged) has here the flags that touch it.
    pub flags_of_tiles: Vec<FlagList>,
    /// These are all the flags that touch any tile, in order.
    all_flags: Vec<u32>,
    /// These forms were compiled with the surface.
    pub ready: HashMap<FormKey, Form>,
    /// The other forms are compiled from this. It is `None` if there are no others.
    source: Option<Source>,
    cache: RwLock<Cache>,
    cache_bytes: usize,
    /// This keeps two threads from compiling the same forms.
    compiling: Mutex<()>,
}

impl FlagForms {
    /// `rest` is the source of the forms that are not `ready`, with the size of one form of each of their tiles.
    pub fn new(
        flags_of_tiles: Vec<FlagList>,
        ready: HashMap<FormKey, Form>,
        rest: Option<(Source, usize)>,
    ) -> Self {
        let mut all_flags = Vec::from_iter(flags_of_tiles.iter().flatten().copied());
        all_flags.sort_quickly();
        all_flags.dedup();
        let (source, bytes) = rest.unzip();
        let cache_bytes =
            if all_flags.is_empty() { 0 } else { LEAST_CACHE_BYTES.max(FORMS_PER_TILE * bytes.unwrap_or(0)) };
        Self { flags_of_tiles, all_flags, ready, source, cache_bytes, ..Self::default() }
    }

    /// The cache counts as full, so this never changes.
    pub fn size_in_bytes(&self) -> usize {
        let ready: usize = self.ready.values().map(Form::size_in_bytes).sum();
        ready
            + size_of_val(&*self.flags_of_tiles)
            + self.source.as_ref().map_or(0, Source::size_in_bytes)
            + self.cache_bytes
    }
}

/// Returns those of some flags that are set.
pub fn those_set(some: &[u32], flags: &[bool]) -> FlagList {
    some.iter().copied().filter(|&flag| flags.get(flag as usize) == Some(&true)).collect()
}

impl Surface {
    /// Returns the state for some flags, or `None` if none that touches a tile is set. It may have to compile a few tiles.
    #[inline]
    pub fn state_for(
        &self,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arc<State>>, Error> {
        let set = those_set(&self.forms.all_flags, flags);
        if set.is_empty() {
            return Ok(None);
        }
        let known = self.forms.cache.read().states.get(&set).cloned();
        known.unwrap_or_else(|| self.add_state(set, flags, limits, watchdog)).map(Some)
    }

    #[cold]
    fn add_state(
        &self,
        set: FlagList,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Arc<State>, Error> {
        let FlagForms { flags_of_tiles, ready, source, cache, compiling, cache_bytes, .. } = &self.forms;
        watchdog.spend(STATE_WORK * (flags_of_tiles.len() + self.links.len()))?;
        let keys = Vec::from_iter(
            self.tiling.flagged.iter().zip(flags_of_tiles).map(|(&tile, own)| (tile, those_set(own, flags))),
        );
        let mut found = HashMap::new();
        let find_missing = |found: &mut HashMap<FormKey, Form>| {
            let cache = cache.read();
            let wanted = keys.iter().filter(|key| !key.1.is_empty());
            found.extend(wanted.clone().filter_map(|key| {
                Some((key.clone(), ready.get(key).or_else(|| cache.forms.get(key))?.clone()))
            }));
            Vec::from_iter(wanted.filter(|key| !found.contains_key(key)).map(|key| key.0))
        };
        let (mut compiled, mut only_compile) = (Ok(Vec::new()), None);
        if let Some(source) = source.as_ref().filter(|_| !find_missing(&mut found).is_empty()) {
            watchdog.before_blocking()?;
            only_compile = Some(compiling.lock());
            compiled = self.compile_forms(source, find_missing(&mut found), flags, limits);
        } else if source.is_none() {
            find_missing(&mut found);
        }
        found.extend(compiled.iter().flatten().cloned());
        let state = compiled.as_ref().map_err(Error::clone).map(|_| {
            Arc::new(State::new(
                self,
                keys.into_iter().map(|key| found.remove(&key).map(|form| (key.1, form))),
            ))
        });

        let cache = &mut *cache.write();
        cache.trim(*cache_bytes);
        for (key, form) in compiled.into_iter().flatten() {
            cache.form_bytes += form.size_in_bytes();
            cache.order.push_back(key.clone());
            cache.forms.insert(key, form);
        }
        cache.state_bytes += state.as_ref().map_or(FAILURE_BYTES, |state| state.size_in_bytes());
        cache.states.insert(set, state.clone());
        drop(only_compile);
        state
    }
}
