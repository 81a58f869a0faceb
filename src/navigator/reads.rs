//! The calls that change nothing.

use std::sync::Arc;

use super::Navigator;
use super::cache::Key;
use crate::error::Error;
use crate::field::Field;
use crate::grid::Grid;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{self, GetGridRequest, GetGridResponse, GetSceneRequest, GetSceneResponse};
use crate::proto::{ListScenesRequest, ListScenesResponse, SceneInfo};
use crate::query::{Address, Query, View};
use crate::scene::{Scene, Variant};

const DEFAULT_PAGE_SIZE: usize = 100;
const LARGEST_PAGE_SIZE: usize = 1000;

/// A page token is this and the last name of the page before, so it outlasts any write.
const PAGE_TOKEN_PREFIX: &str = "after:";

/// Bytes that can be copied and encoded on an async thread.
const QUICK_BYTES: usize = 32 << 10;

impl Navigator {
    pub(crate) fn query<Q: Query>(&self, request: &Q, meter: &mut Meter) -> Result<Q::Response, Error> {
        let checked = request.check(&self.limits)?;
        let address = request.address();
        loop {
            let snapshot = self.scenes.get(address.scene)?;
            let (scene, revision) = (&snapshot.scene, snapshot.revision);
            let (variant, profile) = (scene.variant(address.variant)?, scene.profile(address.profile)?);
            let key = Key::new(scene, variant);
            let grid = match self.grids.get(&key) {
                Some(grid) => grid,
                // A write has swapped this grid for a newer one in the last moment.
                None if !Arc::ptr_eq(&snapshot, &self.scenes.get(address.scene)?) => continue,
                None => {
                    meter.before_blocking()?;
                    self.compile_missing(key, variant, scene)
                }
            };
            return request.answer(checked, &View { scene, profile, grid: &grid, revision }, meter);
        }
    }

    /// No deadline stops this. Others may be waiting for it, and callers with short deadlines would
    /// otherwise start it again for ever.
    #[cold]
    fn compile_missing(&self, key: Key, variant: &Variant, scene: &Scene) -> Arc<Grid> {
        let grid = self.grids.get_or_insert(key, || {
            tracing::debug!(scene = scene.header.name, "compiling a grid that is not in the cache");
            let compiled = Grid::compile(&variant.area, &scene.frame, &mut Meter::unlimited());
            Arc::new(compiled.expect("an unlimited meter never stops"))
        });
        self.grids.trim();
        grid
    }

    pub(crate) fn read_scene(
        &self,
        request: &GetSceneRequest,
        meter: &mut Meter,
    ) -> Result<GetSceneResponse, Error> {
        let snapshot = self.scenes.get(&request.scene)?;
        if snapshot.scene.size_in_bytes() > QUICK_BYTES {
            meter.before_blocking()?;
        }
        Ok(GetSceneResponse { scene: Some(snapshot.scene.to_message()), revision: snapshot.revision })
    }

    pub(crate) fn list(
        &self,
        request: &ListScenesRequest,
        meter: &mut Meter,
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
        meter.before_blocking()?;
        let mut scenes: Vec<SceneInfo> = (self.scenes.after(after, page_size + 1).iter())
            .map(|snapshot| SceneInfo {
                name: snapshot.scene.header.name.clone(),
                revision: snapshot.revision,
                kind: proto::SceneKind::Grid.into(),
                variants: snapshot.scene.variants.keys().cloned().collect(),
                profiles: snapshot.scene.profiles.keys().cloned().collect(),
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

impl Query for GetGridRequest {
    type Checked = ();
    type Response = GetGridResponse;

    fn address(&self) -> Address<'_> {
        Address { scene: &self.scene, variant: &self.variant, profile: &self.profile }
    }

    fn check(&self, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    fn answer(&self, (): (), view: &View, meter: &mut Meter) -> Result<GetGridResponse, Error> {
        let frame = &view.grid.frame;
        if frame.cell_count() / 8 > QUICK_BYTES {
            meter.before_blocking()?;
        }
        Ok(GetGridResponse {
            bounds: Some(proto::Rect {
                x: frame.origin.x,
                y: frame.origin.y,
                width: f64::from(frame.columns) * frame.cell_size,
                height: f64::from(frame.rows) * frame.cell_size,
            }),
            cell_size: frame.cell_size,
            walkable: view.grid.packed_cells(),
            summary: Some(summary(view.grid)),
            revision: view.revision,
        })
    }
}

pub(super) fn summary(grid: &Grid) -> proto::GridSummary {
    proto::GridSummary {
        columns: grid.frame.columns as u32,
        rows: grid.frame.rows as u32,
        walkable_cells: grid.walkable_cells,
        islands: grid.island_count(),
        warnings: grid.warnings.clone(),
    }
}
