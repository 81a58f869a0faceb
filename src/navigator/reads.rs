//! The calls that change nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Navigator;
use super::cache::Key;
use super::compile_budget::peak_bytes;
use super::journal::Journal;
use super::registry::Snapshot;
use crate::error::Error;
use crate::field::Field;
use crate::proto::{self, BatchRequest, BatchResponse, GetSceneRequest, GetSceneResponse};
use crate::proto::{ListScenesRequest, ListScenesResponse, SceneInfo, SteerRequest, SteerResponse};
use crate::query::blockers::Allowance;
use crate::query::{Batch, Compiled, Query, Selection, Steer};
use crate::scene::{Layout, Profile, World};
use crate::watchdog::Watchdog;

const DEFAULT_PAGE_SIZE: usize = 100;
const LARGEST_PAGE_SIZE: usize = 1000;

/// A page token is this prefix and the last name of the page before, so it stays valid after any write.
const PAGE_TOKEN_PREFIX: &str = "after:";

/// A scene of up to this many bytes is quick enough to copy and encode on an async thread.
const QUICK_BYTES: usize = 32 << 10;

/// Up to this many scenes are quick enough to list on an async thread.
const QUICK_SCENES: usize = 100;

impl Navigator {
    pub(crate) fn query<Q: Query>(&self, request: &Q, watchdog: &mut Watchdog) -> Result<Q::Response, Error> {
        let checked = request.check(&self.limits)?;
        let address = request.address();
        loop {
            let snapshot = self.scenes.get_at_least(address.scene, min_revision(address.world))?;
            let selection = snapshot.select(address.variant)?;
            let world = World::new(address.world, selection.scene, selection.variant, &self.limits)?;
            let profile = selection.scene.profile(address.profile)?;
            if let Some(grid) = self.grid(&snapshot, selection, profile, &world, watchdog)? {
                let mut response =
                    grid.answer((request, &checked), (selection, profile), (&world, &self.limits), watchdog)?;
                if let Some(route) = request.to_explain(&mut response) {
                    self.explain(
                        (selection, profile, &grid),
                        address.world,
                        route,
                        &mut Allowance::default(),
                        watchdog,
                    )?;
                }
                return Ok(response);
            }
        }
    }

    pub(crate) fn answer_batch(
        &self,
        request: &BatchRequest,
        watchdog: &mut Watchdog,
    ) -> Result<BatchResponse, Error> {
        let (queries, limits) = (&request.queries, &self.limits);
        Field::top("queries").at_most(
            queries.len(),
            "queries",
            limits.max_batch_queries,
            "max_batch_queries",
        )?;
        loop {
            let snapshot = self.scenes.get_at_least(&request.scene, min_revision(request.world.as_ref()))?;
            let selection = snapshot.select(&request.variant)?;
            let world = &World::new(request.world.as_ref(), selection.scene, selection.variant, limits)?;
            let grid_for = |profile: &Profile, watchdog: &mut Watchdog| {
                self.grid(&snapshot, selection, profile, world, watchdog)
            };
            let batch = Batch { selection, world, world_message: request.world.as_ref(), queries, limits };
            if let Some(mut answers) = batch.answer(grid_for, watchdog)?
                && self.explain_all(&batch, &mut answers, grid_for, watchdog)?
            {
                return Ok(BatchResponse { answers, revision: selection.revision });
            }
        }
    }

    pub(crate) fn answer_steer(
        &self,
        request: &SteerRequest,
        watchdog: &mut Watchdog,
    ) -> Result<SteerResponse, Error> {
        let (world_message, limits) = (request.world.as_ref(), &self.limits);
        Steer::check(request, limits)?;
        loop {
            let snapshot = self.scenes.get_at_least(&request.scene, min_revision(world_message))?;
            let selection = snapshot.select(&request.variant)?;
            let world = &World::new(world_message, selection.scene, selection.variant, limits)?;
            let grid_for = |profile: &Profile, watchdog: &mut Watchdog| {
                self.grid(&snapshot, selection, profile, world, watchdog)
            };
            if let Some(steps) =
                (Steer { selection, world, world_message, limits }).answer(request, grid_for, watchdog)?
            {
                return Ok(steps);
            }
        }
    }

    /// Returns a profile's grid, and compiles it if it is not cached. Returns `None` if a write has just
    /// replaced the snapshot, in which case the caller starts again.
    #[inline]
    fn grid(
        &self,
        snapshot: &Arc<Snapshot>,
        selection: Selection,
        profile: &Profile,
        world: &World,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Arc<Compiled>>, Error> {
        let Selection { scene, variant, .. } = selection;
        let name = &selection.scene.header.name;
        let key = Key::new(scene, variant, profile, &world.flags);
        if let Some(grid) = self.grids.get(&key) {
            return grid.map(Some);
        }
        if !Arc::ptr_eq(snapshot, &self.scenes.get(name)?) {
            return Ok(None);
        }
        // No deadline stops this compile. Others may be waiting for it, and callers with short deadlines
        // would otherwise start it again for ever.
        watchdog.before_blocking()?;
        let bytes = if self.grids.has(&key) { 0 } else { peak_bytes(scene, variant, profile, &self.limits) };
        let _share = self.compile_budget.take(bytes, watchdog)?;
        let grid = self.grids.get_or_insert(key, || {
            self.grids.misses.fetch_add(1, Relaxed);
            tracing::debug!(
                scene = name,
                profile = profile.name,
                "compiling a grid that is not in the cache"
            );
            let earlier = self.grids.relatives(scene, &variant.name, &profile.name);
            Compiled::new(
                (scene, variant, profile),
                &world.flags,
                &earlier,
                &self.limits,
                &mut Watchdog::unlimited(),
            )
            .map(Arc::new)
        });
        self.grids.trim();
        grid.map(Some)
    }

    pub(crate) fn read_scene(
        &self,
        request: &GetSceneRequest,
        watchdog: &mut Watchdog,
    ) -> Result<GetSceneResponse, Error> {
        let snapshot = self.scenes.get(&request.scene)?;
        if snapshot.scene.size_in_bytes() > QUICK_BYTES {
            watchdog.before_blocking()?;
        }
        Ok(GetSceneResponse { scene: Some(snapshot.scene.to_message()), revision: snapshot.revision })
    }

    pub(crate) fn list(
        &self,
        request: &ListScenesRequest,
        journal: &dyn Journal,
        watchdog: &mut Watchdog,
    ) -> Result<ListScenesResponse, Error> {
        let page_size = match request.page_size as usize {
            0 => DEFAULT_PAGE_SIZE,
            size @ 1..=LARGEST_PAGE_SIZE => size,
            size => {
                let problem = format!("must be at most {LARGEST_PAGE_SIZE}, not {size}");
                return Err(Field::top("page_size").invalid(problem).into());
            }
        };
        let after = match request.page_token.as_str() {
            "" => "",
            token => token.strip_prefix(PAGE_TOKEN_PREFIX).ok_or_else(|| {
                Field::top("page_token").invalid("must be empty, or the next_page_token of an earlier page")
            })?,
        };
        if page_size.min(self.scenes.len()) > QUICK_SCENES {
            watchdog.before_blocking()?;
        }
        let mut scenes: Vec<SceneInfo> = (self.scenes.after(after, page_size + 1).iter())
            .map(|snapshot| SceneInfo {
                name: snapshot.scene.header.name.clone(),
                revision: snapshot.revision,
                kind: match snapshot.scene.layout {
                    Layout::Cells(_) => proto::SceneKind::Grid.into(),
                    Layout::Boxes(_) => proto::SceneKind::WalkBoxes.into(),
                    Layout::Surfaces(_) => proto::SceneKind::Surfaces.into(),
                },
                variants: snapshot.scene.variants.keys().cloned().collect(),
                profiles: snapshot.scene.profiles.keys().cloned().collect(),
                flags: snapshot.scene.flags.iter().cloned().collect(),
                file: journal.file_of(&snapshot.scene.header.name),
            })
            .collect();
        let mut next_page_token = String::new();
        if scenes.len() > page_size {
            scenes.pop();
            next_page_token = format!("{PAGE_TOKEN_PREFIX}{}", scenes[page_size - 1].name);
        }
        Ok(ListScenesResponse { scenes, next_page_token })
    }
}

#[inline]
fn min_revision(world: Option<&proto::World>) -> u32 {
    world.map_or(0, |world| world.min_revision)
}
