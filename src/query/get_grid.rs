//! `GetGrid`.

use super::{Address, Query, View};
use crate::error::Error;
use crate::grid::Summary;
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{GetGridRequest, GetGridResponse, GridSummary, Rect};
use crate::scene::Scene;

/// Cells that can be packed and encoded on an async thread.
const QUICK_CELLS: usize = 512 * 512;

impl Query for GetGridRequest {
    type Checked = ();
    type Response = GetGridResponse;

    fn address(&self) -> Address<'_> {
        let Self { scene, variant, profile, world } = self;
        Address { scene, variant, profile, world: world.as_ref(), ignore: &[] }
    }

    fn check(&self, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    fn answer(&self, (): (), view: &View, meter: &mut Meter) -> Result<GetGridResponse, Error> {
        let frame = view.ground.frame;
        if frame.cell_count() > QUICK_CELLS {
            meter.before_blocking()?;
        }
        let summary = view.ground.summary(&view.variant.area.links, &view.profile.name, meter)?;
        Ok(GetGridResponse {
            bounds: Some(Rect {
                x: frame.origin.x,
                y: frame.origin.y,
                width: f64::from(frame.columns) * frame.cell_size,
                height: f64::from(frame.rows) * frame.cell_size,
            }),
            cell_size: frame.cell_size,
            walkable: view.ground.packed_cells(),
            summary: Some(summary_message(view.scene, summary)),
            revision: view.revision,
        })
    }
}

pub fn summary_message(scene: &Scene, summary: Summary) -> GridSummary {
    let Summary { walkable_cells, islands, mut warnings } = summary;
    warnings.extend_from_slice(&scene.warnings);
    GridSummary {
        columns: scene.frame.columns as u32,
        rows: scene.frame.rows as u32,
        walkable_cells,
        islands,
        warnings,
    }
}
