//! Explains routes that are cut off, which can take compiles that are in no cache.

use std::sync::Arc;

use super::Navigator;
use super::compile_budget::peak_bytes;
use crate::error::Error;
use crate::proto::{self, Answer, RouteRequest, RouteResponse, answer, query};
use crate::query::blockers::{Allowance, Case, explain};
use crate::query::{Batch, Compiled, Query, Selection};
use crate::scene::{Profile, Scene, Variant};
use crate::watchdog::Watchdog;

impl Navigator {
    /// Explains the routes of a batch that ask for it. It returns false if `grid_for` finds that the scene has been replaced.
    pub(super) fn explain_all(
        &self,
        batch: &Batch,
        answers: &mut [Answer],
        grid_for: impl Fn(&Profile, &mut Watchdog) -> Result<Option<Arc<Compiled>>, Error>,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Error> {
        let allowance = &mut Allowance::default();
        for (asked, Answer { answer }) in batch.queries.iter().zip(answers) {
            let (Some(query::Query::Route(request)), Some(answer::Answer::Route(response))) =
                (&asked.query, &mut *answer)
            else {
                continue;
            };
            let Some(route) = request.to_explain(response) else { continue };
            let profile = batch.selection.scene.profile(&request.profile)?;
            let Some(grid) = grid_for(profile, watchdog)? else { return Ok(false) };
            match self.explain(
                (batch.selection, profile, &grid),
                batch.world_message,
                route,
                allowance,
                watchdog,
            ) {
                Err(fault @ Error::LimitExceeded { .. }) => {
                    *answer = Some(answer::Answer::Failure(fault.into()))
                }
                result => result?,
            }
        }
        Ok(true)
    }

    /// Fills in the blockers of a route that was cut off on this grid.
    pub(super) fn explain(
        &self,
        (selection, profile, grid): (Selection, &Profile, &Arc<Compiled>),
        world: Option<&proto::World>,
        route: (&RouteRequest, &mut RouteResponse),
        allowance: &mut Allowance,
        watchdog: &mut Watchdog,
    ) -> Result<(), Error> {
        let limits = &self.limits;
        let compile = &|input: (&Scene, &Variant, &Profile),
                        flags: &[bool],
                        earlier: &Arc<Compiled>,
                        watchdog: &mut Watchdog| {
            let _share = self.compile_budget.take(peak_bytes(input.0, input.1, input.2, limits), watchdog)?;
            Compiled::new(input, flags, std::slice::from_ref(earlier), limits, watchdog)
        };
        explain(Case { selection, profile, grid, world, limits, compile }, route, allowance, watchdog)
    }
}
