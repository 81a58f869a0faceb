//! Replaces a scene's revision and its grids, so that no query waits and none sees a mixture.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Navigator;
use super::cache::{CompileResult, Key};
use super::registry::{SceneWriter, Snapshot};
use crate::error::Error;
use crate::proto::GridSummary;
use crate::query::{Compiled, Figures, Selection};
use crate::scene::{DEFAULT_NAME, Profile, Scene, Variant, World};
use crate::watchdog::Watchdog;

/// A revision that is being made ready to serve. Its grids stay out of the cache until the swap, so that they
/// cannot evict the old grids while those are still in use.
pub struct Staged<'a> {
    navigator: &'a Navigator,
    pub scene: Scene,
    /// Whether the scene is equal to the one that is already served.
    pub is_unchanged: bool,
    old: Option<Arc<Snapshot>>,
    compiled: StagedGrids,
}

/// The grids that go into the cache at the swap.
struct StagedGrids {
    grids: HashMap<Key, CompileResult>,
    /// How many more bytes of grids the cache could hold. A grid that does not fit is dropped once it is
    /// summarised.
    free_bytes: usize,
}

impl Navigator {
    pub(crate) fn stage(&self, writer: &SceneWriter, mut scene: Scene) -> Staged<'_> {
        let old = self.scenes.find(writer.name);
        let is_unchanged =
            old.as_ref().is_some_and(|old| scene.share_with(&old.scene)) && writer.check_is_current().is_ok();
        Staged {
            navigator: self,
            scene,
            is_unchanged,
            old,
            compiled: StagedGrids { grids: HashMap::new(), free_bytes: self.limits.cache_bytes },
        }
    }

    /// Stops serving a scene, if it is served, and remembers its last revision.
    pub(crate) fn retire(&self, writer: &SceneWriter, revision: u32) {
        if let Some(old) = writer.retire(revision) {
            self.grids.remove_all(grid_keys(&old.scene).map(|(.., key)| key).collect());
            tracing::debug!(scene = writer.name, "removed");
        }
    }
}

impl Staged<'_> {
    /// Compiles a variant afresh for the default profile. If it has changed the layout, the others must compile on that too.
    pub fn recompile(&mut self, variant: &str, watchdog: &mut Watchdog) -> Result<GridSummary, Error> {
        if self.old.as_ref().is_some_and(|old| old.scene.layout != self.scene.layout) {
            let others = Vec::from_iter(self.scene.variants.keys().filter(|&name| name != variant).cloned());
            others.iter().try_for_each(|other| self.summary(other, true, watchdog).map(drop))?;
        }
        self.summary(variant, false, watchdog)
    }

    /// Compiles each variant for the default profile, unless it is in the cache.
    pub fn compile_variants(
        &mut self,
        watchdog: &mut Watchdog,
    ) -> Result<BTreeMap<String, GridSummary>, Error> {
        let names: Vec<String> = self.scene.variants.keys().cloned().collect();
        let mut summaries = BTreeMap::new();
        for name in names {
            let summary = self.summary(&name, true, watchdog)?;
            summaries.insert(name, summary);
        }
        Ok(summaries)
    }

    fn summary(
        &mut self,
        variant: &str,
        may_reuse: bool,
        watchdog: &mut Watchdog,
    ) -> Result<GridSummary, Error> {
        let scene = &self.scene;
        let variant = scene.variant(variant)?;
        let profile = scene.profile(DEFAULT_NAME)?;
        let grid =
            match self.navigator.grids.get(&Key::new(scene, variant, profile, &[])).filter(|_| may_reuse) {
                Some(grid) => grid?,
                None => self.compiled.add(
                    (scene, variant, profile),
                    self.old.as_deref(),
                    self.navigator,
                    watchdog,
                )?,
            };
        let world = World::default();
        let selection = Selection { scene, variant, revision: 0 };
        grid.under(&world, &self.navigator.limits).answer(&Figures, &(), selection, profile, watchdog)
    }

    /// Compiles a replacement for every other cached grid that the write changes, so that no query has to
    /// wait for one. A grid that is past a limit fails only its own queries, since what a write may do must not depend on which
    /// queries came before it.
    pub fn compile_grids_in_use(&mut self, watchdog: &mut Watchdog) -> Result<(), Error> {
        let scene = &self.scene;
        for (variant, profile, old_key) in self.old.iter().flat_map(|old| grid_keys(&old.scene)) {
            if let Some((variant, profile)) = scene.variants.get(variant).zip(scene.profiles.get(profile))
                && let key = Key::new(scene, variant, profile, &[])
                && key != old_key
                && self.navigator.grids.has(&old_key)
                && !self.compiled.grids.contains_key(&key)
            {
                match self.compiled.add(
                    (scene, variant, profile),
                    self.old.as_deref(),
                    self.navigator,
                    watchdog,
                ) {
                    Err(error @ Error::LimitExceeded { .. }) => {
                        drop(self.compiled.grids.insert(key, Err(error)))
                    }
                    result => drop(result?),
                }
            }
        }
        Ok(watchdog.check()?)
    }

    /// Publishes the revision. The new grids go in before it, and the old ones come out after it, so a query
    /// finds the grid of whichever revision it took.
    pub fn swap(self, writer: &SceneWriter, revision: u32) {
        let Self { navigator, scene, old, compiled, .. } = self;
        let is_kept = |variant: &String, profile: &String, key: &Key| {
            (scene.variants.get(variant).zip(scene.profiles.get(profile)))
                .is_some_and(|(variant, profile)| Key::new(&scene, variant, profile, &[]) == *key)
        };
        let outdated: Vec<Key> = (old.iter().flat_map(|old| grid_keys(&old.scene)))
            .filter_map(|(variant, profile, key)| (!is_kept(variant, profile, &key)).then_some(key))
            .collect();
        for (key, grid) in compiled.grids {
            navigator.grids.get_or_insert(key, || grid).ok();
        }
        tracing::debug!(scene = writer.name, revision, "serving");
        writer.publish(Arc::new(Snapshot { scene, revision }));
        navigator.grids.remove_all(outdated);
        navigator.grids.trim();
    }
}

impl StagedGrids {
    fn add(
        &mut self,
        input @ (scene, variant, profile): (&Scene, &Variant, &Profile),
        old: Option<&Snapshot>,
        navigator: &Navigator,
        watchdog: &mut Watchdog,
    ) -> Result<Arc<Compiled>, Error> {
        let mut earlier =
            old.map_or(Vec::new(), |old| navigator.grids.relatives(&old.scene, &variant.name, &profile.name));
        earlier.extend(
            Key::of_relatives(scene, &variant.name, &profile.name)
                .filter_map(|key| self.grids.get(&key)?.clone().ok()),
        );
        let grid = Arc::new(Compiled::new(input, &[], &earlier, &navigator.limits, watchdog)?);
        if let Some(free_bytes) = self.free_bytes.checked_sub(grid.size_in_bytes()) {
            self.free_bytes = free_bytes;
            self.grids.insert(Key::new(scene, variant, profile, &[]), Ok(Arc::clone(&grid)));
        }
        Ok(grid)
    }
}

/// Returns the names of each pair of variant and profile, with the key of their grid when no flag is set.
fn grid_keys(scene: &Scene) -> impl Iterator<Item = (&String, &String, Key)> {
    scene.variants.iter().flat_map(move |(name, variant)| {
        scene
            .profiles
            .values()
            .map(move |profile| (name, &profile.name, Key::new(scene, variant, profile, &[])))
    })
}
