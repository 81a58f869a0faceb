//! `GetGrid`, and the figures that a write reports.

use super::{Address, Query, View};
use crate::error::Error;
use crate::footing::{self, Footing, Picture, Summary};
use crate::limits::Limits;
use crate::meter::Meter;
use crate::proto::{Floors, GetGridRequest, GetGridResponse, GridSummary, Point, Rect, WalkBox};
use crate::scene::Layout;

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

    fn answer<G: Footing>(
        &self,
        (): &(),
        view: &View<G>,
        meter: &mut Meter,
    ) -> Result<GetGridResponse, Error> {
        let (walkable, boxes, floors) = match view.ground.picture(meter)? {
            Picture::Cells(bits) => (bits, Vec::new(), None),
            Picture::Boxes(boxes) => (Vec::new(), boxes, None),
            Picture::Floors(bits, footing::Floors { counts, heights, steps }) => {
                (bits, Vec::new(), Some(Floors { counts, heights, steps }))
            }
        };
        let polygons = boxes.into_iter().map(|(corners, terrain, island)| WalkBox {
            points: corners.into_iter().map(|corner| Point::new(corner.x, corner.y)).collect(),
            terrain: view.variant.area.terrains.name(terrain).to_owned(),
            island,
        });
        let (corner, width, height) = match view.scene.layout {
            Layout::Cells(frame) | Layout::Columns(frame) => (
                frame.origin,
                f64::from(frame.columns) * frame.cell_size,
                f64::from(frame.rows) * frame.cell_size,
            ),
            Layout::Boxes(plan) => (
                plan.extent.low,
                plan.extent.high.x - plan.extent.low.x,
                plan.extent.high.y - plan.extent.low.y,
            ),
        };
        Ok(GetGridResponse {
            bounds: Some(Rect { x: corner.x, y: corner.y, width, height }),
            cell_size: view.scene.layout.cell_size(),
            walkable,
            polygons: polygons.collect(),
            floors,
            summary: Some(Figures.answer(&(), view, meter)?),
            revision: view.revision,
        })
    }
}

/// Asks for a summary alone.
pub struct Figures;

impl Query for Figures {
    type Checked = ();
    type Response = GridSummary;

    fn address(&self) -> Address<'_> {
        Address { scene: "", variant: "", profile: "", world: None, ignore: &[] }
    }

    fn check(&self, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    fn answer<G: Footing>(&self, (): &(), view: &View<G>, meter: &mut Meter) -> Result<GridSummary, Error> {
        let Summary { walkable_cells, boxes, islands, mut warnings } =
            view.ground.summary(&view.variant.area.links, &view.profile.name, meter)?;
        warnings.extend_from_slice(&view.scene.warnings);
        let (columns, rows) = match view.scene.layout {
            Layout::Cells(frame) | Layout::Columns(frame) => (frame.columns as u32, frame.rows as u32),
            Layout::Boxes(_) => (0, 0),
        };
        Ok(GridSummary { columns, rows, walkable_cells, boxes, islands, warnings, notes: Vec::new() })
    }
}
