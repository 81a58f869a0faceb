//! An LRU cache of compiled grids, bounded in bytes.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;

use crate::error::Error;
use crate::query::Compiled;
use crate::scene::{Layout, Profile, Scene, Variant};
use crate::sort::SharedSort;

/// A failed compile counts as this many bytes. Its error is cached so that it is not tried again at every
/// query.
const FAILURE_BYTES: usize = 1024;

pub type CompileResult = Result<Arc<Compiled>, Error>;

/// Identifies everything that a compile reads. An entry is therefore never out of date, because a changed
/// variant or profile has another key.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    variant: u64,
    profile: u64,
    layout: Layout,
    /// The numbers of the flags that are set and that some shape depends on. It is empty except for walk boxes,
    /// since the other kinds are compiled once for all flags.
    flags: Vec<usize>,
}

impl Key {
    /// `flags[n]` says whether the scene's flag number `n` is set. An empty slice sets none.
    #[inline]
    pub fn new(scene: &Scene, variant: &Variant, profile: &Profile, flags: &[bool]) -> Self {
        let flags = if scene.layout.compiles_flags() {
            variant.shape_flags.iter().copied().filter(|&flag| flags.get(flag) == Some(&true)).collect()
        } else {
            Vec::new()
        };
        Self { variant: variant.id, profile: profile.id, layout: scene.layout, flags }
    }

    /// Lists the keys of the named variant with any profile, and of the named profile with any variant. There are none unless the
    /// scene has surfaces, since only those can share anything.
    pub fn of_relatives<'a>(
        scene: &'a Scene,
        variant: &str,
        profile: &str,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let (variant, profile) = (scene.variants.get(variant), scene.profiles.get(profile));
        let of_variant = scene.profiles.values().filter_map(move |profile| Some((variant?, profile)));
        let of_profile = scene.variants.values().filter_map(move |variant| Some((variant, profile?)));
        let all = of_variant.chain(of_profile).take_while(|_| matches!(scene.layout, Layout::Surfaces(_)));
        all.map(|(variant, profile)| Self::new(scene, variant, profile, &[]))
    }
}

/// A validated layout holds no NaN.
impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.variant ^ self.profile.rotate_left(32));
        self.flags.iter().for_each(|&flag| hasher.write_usize(flag));
    }
}

#[derive(Debug)]
struct Entry {
    grid: OnceLock<CompileResult>,
    last_used: AtomicU64,
    /// The cache's total, to which this entry adds its grid for as long as it lives.
    bytes: Arc<AtomicUsize>,
}

impl Entry {
    fn size_in_bytes(&self) -> usize {
        self.grid.get().map_or(0, size_in_bytes)
    }
}

fn size_in_bytes(result: &CompileResult) -> usize {
    result.as_ref().map_or(FAILURE_BYTES, |compiled| compiled.size_in_bytes())
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.bytes.fetch_sub(self.size_in_bytes(), Relaxed);
    }
}

#[derive(Debug)]
pub struct GridCache {
    entries: DashMap<Key, Arc<Entry>>,
    bytes: Arc<AtomicUsize>,
    most_bytes: usize,
    /// The logical time for `last_used`. It advances with each new grid and not with each use, so that cache
    /// hits write to no shared memory.
    clock: AtomicU64,
    /// Keeps two threads from each evicting for the same excess.
    trimming: Mutex<()>,
    /// The number of grids that a query had to compile.
    pub misses: AtomicU64,
    pub evictions: AtomicU64,
}

impl GridCache {
    pub fn new(most_bytes: usize) -> Self {
        let (bytes, clock, trimming, misses, evictions) = Default::default();
        Self { entries: DashMap::new(), bytes, most_bytes, clock, trimming, misses, evictions }
    }

    /// Returns a grid, or `None` if it is missing or still being compiled. It never waits for a compile.
    #[inline]
    pub fn get(&self, key: &Key) -> Option<CompileResult> {
        let entry = self.entries.get(key)?;
        let now = self.clock.load(Relaxed);
        if entry.last_used.load(Relaxed) != now {
            entry.last_used.store(now, Relaxed);
        }
        entry.grid.get().cloned()
    }

    /// Returns the cached surfaces of a scene that a variant and a profile could share tiles with. This does not count as a use.
    pub fn relatives(&self, scene: &Scene, variant: &str, profile: &str) -> Vec<Arc<Compiled>> {
        let cached = |key: Key| self.entries.get(&key)?.grid.get()?.clone().ok();
        Key::of_relatives(scene, variant, profile).filter_map(cached).collect()
    }

    /// Returns whether the grid is cached or being compiled. This does not count as a use.
    pub fn has(&self, key: &Key) -> bool {
        self.entries.contains_key(key)
    }

    /// Returns a grid, and compiles it if need be. When several callers miss together, one runs `compile` and
    /// the others wait for its result. Call [`Self::trim`] afterwards.
    pub fn get_or_insert(&self, key: Key, compile: impl FnOnce() -> CompileResult) -> CompileResult {
        let vacant =
            || Arc::new(Entry { grid: OnceLock::new(), last_used: 0.into(), bytes: Arc::clone(&self.bytes) });
        // The map's guard ends with this statement, before the compile.
        let entry = Arc::clone(&self.entries.entry(key.clone()).or_insert_with(vacant));
        let grid = entry.grid.get_or_init(|| {
            let grid = compile();
            self.bytes.fetch_add(size_in_bytes(&grid), Relaxed);
            entry.last_used.store(self.clock.fetch_add(2, Relaxed) + 1, Relaxed);
            grid
        });
        if size_in_bytes(grid) > self.most_bytes {
            tracing::warn!(
                bytes = size_in_bytes(grid),
                "a grid is larger than the cache, so each use compiles it"
            );
            self.remove(&key);
        }
        grid.clone()
    }

    pub fn remove(&self, key: &Key) {
        self.entries.remove(key);
    }

    /// Removes these keys, which must have no flags. For walk boxes it also removes their grids
    /// for every set of flags.
    pub fn remove_all(&self, keys: Vec<Key>) {
        debug_assert!(keys.iter().all(|key| key.flags.is_empty()));
        keys.iter().for_each(|key| self.remove(key));
        let flagged: HashSet<Key> = keys.into_iter().filter(|key| key.layout.compiles_flags()).collect();
        if !flagged.is_empty() {
            self.entries.retain(|key, _| {
                key.flags.is_empty() || !flagged.contains(&Key { flags: Vec::new(), ..*key })
            });
        }
    }

    /// Evicts the least recently used grids until the rest fit.
    pub fn trim(&self) {
        let _alone = self.trimming.lock();
        let mut excess = self.bytes.load(Relaxed).saturating_sub(self.most_bytes);
        if excess == 0 {
            return;
        }
        let mut compiled: Vec<(u64, usize, Key)> = (self.entries.iter())
            .map(|entry| (entry.last_used.load(Relaxed), entry.size_in_bytes(), entry.key().clone()))
            .filter(|&(_, size, _)| size > 0)
            .collect();
        compiled.shared_sort_by_key(|&(last_used, ..)| std::cmp::Reverse(last_used));
        while excess > 0
            && let Some((_, size, key)) = compiled.pop()
        {
            self.remove(&key);
            self.evictions.fetch_add(1, Relaxed);
            excess = excess.saturating_sub(size);
        }
    }
}

#[cfg(any(test, feature = "server"))]
impl GridCache {
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}
