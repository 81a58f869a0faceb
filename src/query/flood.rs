//! `Flood`: the costs from or toward some sources, at probes and over the cells.

use super::{Query, View, address_from_fields, max_cost, point_list};
use crate::backend::flood::{self, CostField, Flood};
use crate::backend::{Backend, Smoothing};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::limits::Limits;
use crate::proto::{self, FloodRequest, FloodResponse, Probe};
use crate::scene::needs_cells;
use crate::watchdog::Watchdog;

pub struct Checked {
    sources: Vec<Vec3>,
    probes: Vec<Vec3>,
    max_cost: f64,
    limits: FloodLimits,
    max_waypoints: usize,
}

/// The limits on the size of one flood.
#[derive(Clone, Copy)]
pub struct FloodLimits {
    max_cells: usize,
    max_expansions: u32,
}

impl FloodLimits {
    pub fn of(limits: &Limits) -> Self {
        Self { max_cells: limits.max_cells, max_expansions: limits.max_expansions }
    }

    /// Returns the request for a flood from some sources, which gives no waypoints.
    pub fn request<Place>(self, sources: &[Place], max_cost: f64) -> flood::FloodRequest<'_, Place> {
        flood::FloodRequest {
            sources,
            toward_sources: false,
            max_cost,
            max_expansions: self.max_expansions.min(self.max_cells.try_into().unwrap_or(u32::MAX)),
            max_waypoints: 0,
            smoothing: Smoothing::LineOfSight,
        }
    }

    /// Fails if a flood was cut short. `field` names the request's field that could make it smaller.
    pub fn check(self, is_cut_short: bool, field: &str) -> Result<(), Error> {
        let (most, setting) =
            (self.max_cells, "max_cells").min((self.max_expansions as usize, "max_expansions"));
        match is_cut_short {
            true => Err(Field::top(field).past_limit("the count of nodes to search", most, setting).into()),
            false => Ok(()),
        }
    }
}

impl Query for FloodRequest {
    type Checked = Checked;
    type Response = FloodResponse;

    address_from_fields!();

    fn check(&self, limits: &Limits) -> Result<Checked, Error> {
        if self.sources.is_empty() {
            return Err(Field::top("sources").invalid("needs at least one point").into());
        }
        Ok(Checked {
            sources: point_list(&self.sources, "sources", limits)?,
            probes: point_list(&self.probes, "probes", limits)?,
            max_cost: max_cost(self.max_cost)?,
            limits: FloodLimits::of(limits),
            max_waypoints: limits.max_batch_waypoints,
        })
    }

    fn check_for_walk_boxes(&self) -> Result<(), Error> {
        match self.with_cells {
            true => Err(needs_cells(
                &Field::top("with_cells"),
                "a range or a flow field cannot be had there, so ask with probes",
            )
            .into()),
            false => Ok(()),
        }
    }

    fn answer<G: Backend>(
        &self,
        checked: &Checked,
        view: &View<G>,
        watchdog: &mut Watchdog,
    ) -> Result<FloodResponse, Error> {
        let sources = view.starts(&checked.sources, watchdog)?;
        let request = flood::FloodRequest {
            toward_sources: self.toward_sources,
            max_waypoints: self.max_waypoints as usize,
            smoothing: view.smoothing(proto::Smoothing::Unspecified),
            ..checked.limits.request(&sources, checked.max_cost)
        };
        let mut flood = view.ground.flood(request, watchdog)?;
        let (mut probes, mut waypoint_count) = (Vec::with_capacity(checked.probes.len()), 0);
        for &given in &checked.probes {
            watchdog.spend(64)?;
            let own = view.ground.place(view.point(given));
            let place = own.map_or_else(|| view.snapped_start(view.point(given), watchdog), Ok)?;
            let Some(arrival) = flood.arrival(place, watchdog)? else {
                probes.push(Probe { snapped: own.is_none(), ..Probe::default() });
                continue;
            };
            waypoint_count += arrival.waypoints.len().saturating_sub(1);
            let field = Field::top("max_waypoints");
            field.at_most(
                waypoint_count,
                "waypoints for the probes",
                checked.max_waypoints,
                "max_batch_waypoints",
            )?;
            probes.push(Probe {
                reached: true,
                snapped: own.is_none(),
                cost: arrival.cost,
                source: arrival.source as u32,
                start: arrival.waypoints.first().map(|&(point, _)| view.message(point)),
                waypoints: arrival
                    .waypoints
                    .iter()
                    .skip(1)
                    .map(|&waypoint| view.waypoint(waypoint))
                    .collect(),
            });
        }
        let window = if self.with_cells { flood.reached_cells(watchdog)? } else { None };
        checked.limits.check(flood.is_cut_short(), "max_cost")?;
        let mut cells = self.with_cells.then(proto::CostField::default);
        if let Some(window) = window {
            let most = checked.limits.max_cells;
            Field::top("with_cells").at_most(
                window.cell_count(),
                "cells round what is reached",
                most,
                "max_cells",
            )?;
            let CostField { costs, steps, counts, heights } = flood.field(window, watchdog)?;
            let (column, row) = (window.low.x as u32, window.low.y as u32);
            let (columns, rows) = (window.columns().len() as u32, window.rows().len() as u32);
            cells = Some(proto::CostField { column, row, columns, rows, costs, steps, counts, heights });
        }
        Ok(FloodResponse { probes, cells, revision: view.revision })
    }
}
