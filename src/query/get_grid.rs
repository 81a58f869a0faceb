//! `GetGrid`, and the figures that a write reports.

use super::search_notes::search_notes;
use super::{Address, Query, View};
use crate::backend::link_warnings::link_warnings;
use crate::backend::picture::{self, Framing, Picture, Window};
use crate::backend::{Backend, Summary};
use crate::error::Error;
use crate::field::Field;
use crate::geom::{Extent, Space, Vec2};
use crate::limits::Limits;
use crate::proto::{
    CellWindow, Floors, GetGridRequest, GetGridResponse, GridSummary, Link, Point, Rect, UpAxis, WalkBox,
};
use crate::scene::{Fall, Layout, Scene, Terrain, values};
use crate::watchdog::Watchdog;

impl Query for GetGridRequest {
    /// This is the window in world units, and the most cells that it may hold.
    type Checked = (Option<Extent>, usize);
    type Response = GetGridResponse;

    fn address(&self) -> Address<'_> {
        let Self { scene, variant, profile, world, .. } = self;
        Address { scene, variant, profile, world: world.as_ref(), ignore: &[] }
    }

    fn check(&self, limits: &Limits) -> Result<Self::Checked, Error> {
        Ok((
            self.window
                .as_ref()
                .map(|window| values::rect(window, &Field::top("window"), limits))
                .transpose()?,
            limits.max_cells,
        ))
    }

    fn answer<G: Backend>(
        &self,
        &(window, max_cells): &Self::Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<GetGridResponse, Error> {
        let (area, layout) = (&view.variant.area, &view.scene.layout);
        let framing =
            Framing { area, window, has_terrain: self.with_terrain, has_islands: self.with_islands };
        if let Layout::Surfaces(frame) = layout {
            let cells = Field::top("window").at_most(
                framing.cells_of(frame).cell_count(),
                "cells",
                max_cells,
                "max_cells",
            );
            cells.map_err(|fault| fault.advise("ask for a smaller window"))?;
        }
        let Picture { window, walkable, terrain, islands, floors, boxes } =
            view.ground.picture(&framing, watchdog)?;
        let terrain_name = |terrain: Terrain| area.terrains.name(terrain).to_owned();
        let polygons = boxes.into_iter().map(|(corners, terrain, island)| WalkBox {
            points: corners.into_iter().map(|corner| Point::new(corner.x, corner.y)).collect(),
            terrain: terrain_name(terrain),
            island,
        });
        let named_terrains = if self.with_terrain { area.terrains.len() } else { 0 };
        let (shift_x, shift_y) = if let Layout::Cells(frame) = layout { frame.mask_shift } else { (0, 0) };
        Ok(GetGridResponse {
            bounds: Some(bounds(layout)),
            cell_size: layout.cell_size(),
            walkable,
            polygons: polygons.collect(),
            floors: floors.map(|picture::Floors { counts, heights, steps }| Floors {
                counts,
                heights,
                steps,
            }),
            summary: Some(Figures.answer(&(), view, watchdog)?),
            revision: view.revision,
            window: window.map(|Window { columns, rows }| CellWindow {
                column: columns.start as u32,
                row: rows.start as u32,
                columns: columns.len() as u32,
                rows: rows.len() as u32,
            }),
            terrain,
            terrain_names: (0..named_terrains).map(|terrain| terrain_name(terrain as Terrain)).collect(),
            islands,
            links: if self.with_links { present_links(view) } else { Vec::new() },
            up: up(view.scene).into(),
            mask_column: -shift_x as i32,
            mask_row: -shift_y as i32,
        })
    }
}

fn bounds(layout: &Layout) -> Rect {
    let (corner, size) = match layout {
        Layout::Cells(frame) | Layout::Surfaces(frame) => (
            frame.origin,
            Vec2::new(f64::from(frame.columns) * frame.cell_size, f64::from(frame.rows) * frame.cell_size),
        ),
        Layout::Boxes(plan) => (plan.extent.low, plan.extent.low.to(plan.extent.high)),
    };
    Rect { x: corner.x, y: corner.y, width: size.x, height: size.y }
}

fn up(scene: &Scene) -> UpAxis {
    match (scene.space, scene.fall) {
        (Space::Flat, Fall::TowardHighY) => UpAxis::NegativeY,
        (Space::Flat | Space::YUp, _) => UpAxis::Y,
        (Space::ZUp, _) => UpAxis::Z,
    }
}

fn present_links<G: Backend>(view: &View<G>) -> Vec<Link> {
    (view.variant.area.links.iter().zip(&view.variant.message.links))
        .filter(|(link, _)| link.is_for(&view.profile.name) && link.condition.holds(view.ground.flags()))
        .map(|(_, message)| message.clone())
        .collect()
}

/// A query for the summary alone, which a write reports.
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

    fn answer<G: Backend>(
        &self,
        (): &(),
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<GridSummary, Error> {
        let Summary { walkable_cells, boxes, islands, mut warnings, mut notes } =
            view.ground.summary(watchdog)?;
        if islands == 0 {
            warnings.insert(0, "there is no ground for this profile".to_owned());
        }
        warnings.extend(link_warnings(view.ground, view.scene, &view.variant.area, view.profile, watchdog)?);
        warnings.extend_from_slice(&view.scene.warnings);
        notes.extend(search_notes(view.scene, &view.variant.area, walkable_cells));
        let (columns, rows) = match view.scene.layout {
            Layout::Cells(frame) | Layout::Surfaces(frame) => (frame.columns as u32, frame.rows as u32),
            Layout::Boxes(_) => (0, 0),
        };
        Ok(GridSummary { columns, rows, walkable_cells, boxes, islands, warnings, notes })
    }
}
