//! Compiled grids, bounded in bytes, the least recently used going first.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;

use crate::geom::Frame;
use crate::grid::Grid;
use crate::scene::{Profile, Scene, Variant};

/// All that a compile reads. So an entry is never out of date: a changed variant or profile has another key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    variant: u64,
    profile: u64,
    frame: Frame,
}

impl Key {
    #[inline]
    pub fn new(scene: &Scene, variant: &Variant, profile: &Profile) -> Self {
        Self { variant: variant.id, profile: profile.id, frame: scene.frame }
    }
}

/// A validated frame holds no NaN.
impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.variant ^ self.profile.rotate_left(32));
    }
}

#[derive(Debug)]
struct Entry {
    grid: OnceLock<Arc<Grid>>,
    last_used: AtomicU64,
    /// The cache's total, to which this entry adds its grid for as long as it lives.
    bytes: Arc<AtomicUsize>,
}

impl Entry {
    fn size_in_bytes(&self) -> usize {
        self.grid.get().map_or(0, |grid| grid.size_in_bytes())
    }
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
    /// Advances with each new grid and not with each use, so that hits share no written memory.
    clock: AtomicU64,
    /// Keeps two threads from each evicting for the same excess.
    trimming: Mutex<()>,
    /// Grids that were compiled for a query.
    pub misses: AtomicU64,
    pub evictions: AtomicU64,
}

impl GridCache {
    pub fn new(most_bytes: usize) -> Self {
        let (bytes, clock, trimming, misses, evictions) = Default::default();
        Self { entries: DashMap::new(), bytes, most_bytes, clock, trimming, misses, evictions }
    }

    /// Never waits for a compile.
    #[inline]
    pub fn get(&self, key: &Key) -> Option<Arc<Grid>> {
        let entry = self.entries.get(key)?;
        let now = self.clock.load(Relaxed);
        if entry.last_used.load(Relaxed) != now {
            entry.last_used.store(now, Relaxed);
        }
        entry.grid.get().cloned()
    }

    /// Whether the grid is there or on its way. This does not count as a use.
    pub fn has(&self, key: &Key) -> bool {
        self.entries.contains_key(key)
    }

    /// Of callers that miss together, one runs `compile` and the others wait for its grid.
    /// Call [`Self::trim`] afterwards.
    pub fn get_or_insert(&self, key: Key, compile: impl FnOnce() -> Arc<Grid>) -> Arc<Grid> {
        let vacant =
            || Arc::new(Entry { grid: OnceLock::new(), last_used: 0.into(), bytes: Arc::clone(&self.bytes) });
        // The map's guard ends with this statement, before the compile.
        let entry = Arc::clone(&self.entries.entry(key).or_insert_with(vacant));
        let grid = entry.grid.get_or_init(|| {
            let grid = compile();
            self.bytes.fetch_add(grid.size_in_bytes(), Relaxed);
            entry.last_used.store(self.clock.fetch_add(2, Relaxed) + 1, Relaxed);
            grid
        });
        if grid.size_in_bytes() > self.most_bytes {
            tracing::warn!(
                bytes = grid.size_in_bytes(),
                "a grid is larger than the cache, so each use compiles it"
            );
            self.remove(&key);
        }
        Arc::clone(grid)
    }

    pub fn remove(&self, key: &Key) {
        self.entries.remove(key);
    }

    /// Evicts until the grids fit.
    pub fn trim(&self) {
        let _alone = self.trimming.lock();
        let mut excess = self.bytes.load(Relaxed).saturating_sub(self.most_bytes);
        if excess == 0 {
            return;
        }
        let mut compiled: Vec<(u64, usize, Key)> = (self.entries.iter())
            .map(|entry| (entry.last_used.load(Relaxed), entry.size_in_bytes(), *entry.key()))
            .filter(|&(_, size, _)| size > 0)
            .collect();
        compiled.sort_unstable_by_key(|&(last_used, ..)| std::cmp::Reverse(last_used));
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
