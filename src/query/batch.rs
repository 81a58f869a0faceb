//! `Batch`: many queries of one match, shared out over the cores if they take long.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::{Compiled, Query, Selection, Steer};
use crate::backend::HAS_THREADS;
use crate::error::Error;
use crate::field::Field;
use crate::limits::Limits;
use crate::mesh::Cuts;
use crate::proto::{self, Answer, answer, query};
use crate::scene::{Profile, World, or_default};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;

/// A batch that takes longer than this is shared out over the cores. Waking them costs tens of
/// microseconds, and each has to draw the overlay for itself.
const TIME_ALONE: Duration = Duration::from_micros(300);

/// More routes than this seldom finish in the time that a call gets on an async thread, so none of them is tried there.
const MOST_ROUTES_INLINE: usize = 64;

/// So many cells of a cost field take about as much memory as a waypoint.
const CELLS_PER_WAYPOINT: usize = 8;

/// An agent's step takes about as much memory as this many waypoints.
const WAYPOINTS_PER_AGENT: usize = 8;

/// Batches may still borrow this many threads. With none left a batch works alone, so it never waits for another.
static SPARE_THREADS: LazyLock<AtomicUsize> =
    LazyLock::new(|| (std::thread::available_parallelism().map_or(1, NonZero::get) - 1).into());

/// A count taken from [`SPARE_THREADS`].
struct BorrowedThreads(usize);

impl BorrowedThreads {
    fn up_to(most: usize) -> Self {
        let spare = SPARE_THREADS.fetch_update(Relaxed, Relaxed, |spare| Some(spare.saturating_sub(most)));
        Self(spare.unwrap_or(0).min(most))
    }
}

impl Drop for BorrowedThreads {
    fn drop(&mut self) {
        SPARE_THREADS.fetch_add(self.0, Relaxed);
    }
}

/// Runs `$body` on whichever request a query holds, with `$answer` the matching kind of answer. A crowd is in no group,
/// and never comes here.
macro_rules! with_request {
    ($query:expr, |$request:ident, $answer:pat_param| $body:expr) => {
        with_request!($query, $request, $answer, $body, Route NearestLegal DropTarget Raycast MoveAlong CheckPath Flood PickPoints)
    };
    ($query:expr, $request:ident, $answer:pat_param, $body:expr, $($kind:ident)+) => {
        match $query {$(
            query::Query::$kind($request) => {
                let $answer = answer::Answer::$kind;
                $body
            }
        )+
            query::Query::Steer(_) => unreachable!("crowds are answered before the groups are made"),
        }
    };
}

/// Queries that share a selection and a match.
pub struct Batch<'a> {
    pub selection: Selection<'a>,
    pub world: &'a World<'a>,
    pub world_message: Option<&'a proto::World>,
    pub queries: &'a [proto::Query],
    pub limits: &'a Limits,
}

/// The queries of one profile, which share an overlay.
struct Group<'a> {
    profile: &'a Profile,
    grid: &'a Compiled,
    /// Each query comes with its index in the batch.
    queries: &'a [(usize, &'a query::Query)],
    /// On walk boxes, all the threads share the obstacles that any of them has cut out.
    cuts: Cuts,
    taken: AtomicUsize,
    waypoints: &'a AtomicUsize,
}

impl Batch<'_> {
    /// Answers every query. `grid_for` returns the compiled area of a profile. If that returns `None`, so does this,
    /// before it has answered anything.
    pub fn answer(
        &self,
        mut grid_for: impl FnMut(&Profile, &mut Watchdog) -> Result<Option<Arc<Compiled>>, Error>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Vec<Answer>>, Error> {
        let is_route = |message: &&proto::Query| matches!(message.query, Some(query::Query::Route(_)));
        if self.queries.iter().filter(is_route).count() > MOST_ROUTES_INLINE {
            watchdog.before_blocking()?;
        }
        let mut answers = vec![Answer::default(); self.queries.len()];
        let (mut queries, waypoints) = (Vec::with_capacity(self.queries.len()), &AtomicUsize::new(0));
        for (index, message) in self.queries.iter().enumerate() {
            match &message.query {
                Some(query::Query::Steer(request)) => {
                    answers[index] = match self.steer(request, &mut grid_for, watchdog) {
                        Ok(Some(steps)) => {
                            self.count_waypoints(waypoints, WAYPOINTS_PER_AGENT * steps.steps.len())?;
                            Answer { answer: Some(answer::Answer::Steer(steps)) }
                        }
                        Ok(None) => return Ok(None),
                        Err(stopped @ (Error::DeadlineExceeded | Error::Cancelled)) => return Err(stopped),
                        Err(error) => failure(&error),
                    }
                }
                Some(query) => queries.push((index, query)),
                None => {
                    answers[index] =
                        failure(&Field::top("query").invalid("needs one of its kinds to be set").into())
                }
            }
        }
        queries.shared_sort_by_key(|(_, query)| profile_name(query));

        let mut groups = Vec::new();
        for queries in queries.chunk_by(|a, b| profile_name(a.1) == profile_name(b.1)) {
            let found = self.selection.scene.profile(profile_name(queries[0].1));
            match found.and_then(|profile| Ok((profile, grid_for(profile, watchdog)?))) {
                Ok((profile, Some(grid))) => groups.push((profile, grid, queries)),
                Ok((_, None)) => return Ok(None),
                Err(fault @ (Error::ProfileNotFound { .. } | Error::LimitExceeded { .. })) => {
                    for &(index, query) in queries {
                        let own_fault = with_request!(query, |request, _| self.check(request).err());
                        answers[index] = failure(own_fault.as_ref().unwrap_or(&fault));
                    }
                }
                Err(error) => return Err(error),
            }
        }

        // WebAssembly has no clock, and no spare thread either.
        let spread_at = (!watchdog.must_not_block && SPARE_THREADS.load(Relaxed) > 0)
            .then(|| Instant::now() + TIME_ALONE);
        for (profile, grid, queries) in groups {
            let group = Group {
                profile,
                grid: &grid,
                queries,
                cuts: Cuts::default(),
                taken: AtomicUsize::new(0),
                waypoints,
            };
            let mut done = self.work(&group, spread_at, watchdog)?;
            if HAS_THREADS && done.len() < queries.len() {
                let threads = BorrowedThreads::up_to(queries.len() - done.len() - 1);
                let mut shares = vec![Ok(Vec::new()); threads.0];
                done.extend(rayon::in_place_scope(|scope| {
                    for share in &mut shares {
                        let (group, mut watchdog) = (&group, watchdog.clone());
                        scope.spawn(move |_| *share = self.work(group, None, &mut watchdog));
                    }
                    self.work(&group, None, watchdog)
                })?);
                for share in shares {
                    done.extend(share?);
                }
            }
            done.into_iter().for_each(|(index, answer)| answers[index] = answer);
        }
        Ok(Some(answers))
    }

    /// Answers queries of the group until none is left. At the time `until` it returns early if several are left to
    /// share.
    fn work(
        &self,
        group: &Group,
        until: Option<Instant>,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<(usize, Answer)>, Error> {
        let mut overlay = group.grid.under(self.world, self.limits);
        overlay.share(&group.cuts);
        let mut done = Vec::with_capacity(group.queries.len());
        let should_share = || {
            group.taken.load(Relaxed) + 1 < group.queries.len()
                && until.is_some_and(|until| Instant::now() > until)
        };
        while !should_share()
            && let Some(&(index, query)) = group.queries.get(group.taken.fetch_add(1, Relaxed))
        {
            watchdog.spend(64)?;
            let result = with_request!(query, |request, answer| self.check(request).and_then(|checked| {
                let (selection, profile) = (self.selection, group.profile);
                match request.obstacles() {
                    [] => overlay.answer(request, &checked, selection, profile, watchdog),
                    _ => group.grid.answer(
                        (request, &checked),
                        (selection, profile),
                        (self.world, self.limits),
                        watchdog,
                    ),
                }
                .map(answer)
            }));
            if let Ok(answer) = &result {
                self.count_waypoints(group.waypoints, size_in_waypoints(answer))?;
            }
            done.push(match result {
                Ok(answer) => (index, Answer { answer: Some(answer) }),
                Err(stopped @ (Error::DeadlineExceeded | Error::Cancelled)) => return Err(stopped),
                Err(error) => (index, failure(&error)),
            });
        }
        Ok(done)
    }

    fn check<Q: Query>(&self, request: &Q) -> Result<Q::Checked, Error> {
        let address = request.address();
        check_unset(address.scene, address.variant, address.world)?;
        request.check(self.limits)
    }

    fn steer(
        &self,
        request: &proto::SteerRequest,
        grid_for: impl FnMut(&Profile, &mut Watchdog) -> Result<Option<Arc<Compiled>>, Error>,
        watchdog: &mut Watchdog,
    ) -> Result<Option<proto::SteerResponse>, Error> {
        let Self { selection, world, world_message, limits, .. } = *self;
        check_unset(&request.scene, &request.variant, request.world.as_ref())?;
        Steer::check(request, limits)?;
        Steer { selection, world, world_message, limits }.answer(request, grid_for, watchdog)
    }

    /// The whole batch fails, because which query went past the limit would depend on timing.
    fn count_waypoints(&self, count: &AtomicUsize, more: usize) -> Result<(), Error> {
        let most = self.limits.max_batch_waypoints;
        if count.fetch_add(more, Relaxed) + more <= most {
            return Ok(());
        }
        let fault =
            Field::top("queries").past_limit("the count of their waypoints", most, "max_batch_waypoints");
        Err(fault.advise("set max_waypoints or max_cost, or send smaller batches").into())
    }
}

/// Fails if a query sets a field that its batch has.
fn check_unset(scene: &str, variant: &str, world: Option<&proto::World>) -> Result<(), Error> {
    let own = [("scene", !scene.is_empty()), ("variant", !variant.is_empty()), ("world", world.is_some())];
    match own.into_iter().find(|&(_, is_set)| is_set) {
        Some((name, _)) => {
            Err(Field::top(name).invalid("must be left unset in a batch, which has its own").into())
        }
        None => Ok(()),
    }
}

/// Returns what an answer counts toward `max_batch_waypoints`.
fn size_in_waypoints(answer: &answer::Answer) -> usize {
    match answer {
        answer::Answer::Route(route) => route.waypoints.len(),
        answer::Answer::Flood(flood) => {
            let cells = flood.cells.as_ref().map_or(0, |cells| cells.costs.len() + cells.counts.len());
            cells / CELLS_PER_WAYPOINT
                + flood.probes.iter().map(|probe| 1 + probe.waypoints.len()).sum::<usize>()
        }
        answer::Answer::PickPoints(picked) => picked.points.len(),
        _ => 0,
    }
}

fn profile_name(query: &query::Query) -> &str {
    or_default(with_request!(query, |request, _| request.address().profile))
}

fn failure(error: &Error) -> Answer {
    Answer { answer: Some(answer::Answer::Failure(error.clone().into())) }
}
