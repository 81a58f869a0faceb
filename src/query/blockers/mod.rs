//! Says what is in the way, for all back ends alike.
//!
//! `hit` names what stopped a straight walk, from the scene's own shapes. A route that is cut off is explained by experiment:
//!
//! 1. `changes` lists what could be undone: flags, obstacles, links, terrains, the profile's sizes, and walls.
//! 2. `trial` asks for the route with some of them undone. More kinds are added, in that order, until it is complete.
//! 3. Those that are not needed are dropped by halves, as in QuickXplain (Junker, 2004), and each size is tightened by bisection.
//! 4. `frontier` finds where each one that is left stops the route, and `words` describes it.

mod changes;
mod frontier;
mod hit;
mod trial;
mod words;

use crate::error::Error;
use crate::proto::{Blocker, Point, RouteRequest, RouteResponse};
use crate::sort::SharedSort;
use crate::watchdog::Watchdog;
use changes::{Change, Size, Suspects};
pub use hit::Hit;
use trial::Trials;
pub use trial::{Allowance, Case};
pub use words::named;

/// Fills in the blockers of a route that is cut off.
pub fn explain(
    case: Case,
    (request, response): (&RouteRequest, &mut RouteResponse),
    allowance: &mut Allowance,
    watchdog: &mut Watchdog,
) -> Result<(), Error> {
    watchdog.before_blocking()?;
    let trials = &mut Trials::new(case, request, allowance, watchdog);
    // A route that only costs too much has nothing in its way.
    if trials.opens(&[])? {
        return Ok(());
    }
    let (gap, ends) = trials.gap()?;
    let Some(mut changes) = opening_changes(trials, gap)? else {
        response.blockers = vec![words::no_ground(gap, ends)];
        return Ok(());
    };
    drop_needless(trials, &mut changes)?;
    loop {
        let loose = changes.clone();
        for index in 0..changes.len() {
            tighten(trials, &mut changes, index)?;
        }
        // A size also decides where the ends are snapped to, so a tighter one can make another change needless.
        let count = changes.len();
        if changes != loose {
            drop_needless(trials, &mut changes)?;
        }
        if changes.len() == count {
            break;
        }
    }
    let route = trials.route(&changes)?.unwrap_or_default();
    let mut found = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let (rank, at) = frontier::locate(trials, &changes, index, &route)?;
        found.push((rank, Blocker { at: Some(at), ..words::blocker(change, trials) }));
    }
    found.shared_sort_by_key(|&(rank, _)| rank);
    response.blockers = found.into_iter().map(|(_, blocker)| blocker).collect();
    Ok(())
}

/// Returns some changes that open a way together, the least drastic first.
fn opening_changes(trials: &mut Trials, gap: Point) -> Result<Option<Vec<Change>>, Error> {
    let Suspects { tiers, levers, sizes, walls } = Suspects::new(trials, gap)?;
    let mut attempts = Vec::from_iter((1..=tiers.len()).map(|count| tiers[..count].concat()));
    attempts.extend(sizes.iter().map(|sizes| [&tiers.concat(), &sizes[..]].concat()));
    // A wall that is enough by itself is blamed alone.
    let with_walls = Vec::from_iter(attempts.last().map(|all| [&all[..], &walls].concat()));
    attempts.extend([walls.clone()].into_iter().chain(with_walls).filter(|_| !walls.is_empty()));
    attempts.dedup();
    for attempt in attempts {
        for levers in &levers {
            let changes = [&levers[..], &attempt].concat();
            if !changes.is_empty() && trials.opens(&changes)? {
                return Ok(Some(changes));
            }
        }
    }
    Ok(None)
}

/// Drops every change that the others can do without, trying the last first.
fn drop_needless(trials: &mut Trials, changes: &mut Vec<Change>) -> Result<(), Error> {
    loop {
        let before = changes.len();
        let mut ranges = vec![0..before / 2, before / 2..before];
        while let Some(range) = ranges.pop() {
            let rest = [&changes[..range.start], &changes[range.end..]].concat();
            if !range.is_empty() && !rest.is_empty() && trials.opens(&rest)? {
                *changes = rest;
            } else if range.len() > 1 {
                let middle = range.start.midpoint(range.end);
                ranges.extend([range.start..middle, middle..range.end]);
            }
        }
        // A change can shut one way as it opens another, so dropping it may make a later one needless.
        if changes.len() == before || changes.len() == 1 {
            return Ok(());
        }
    }
}

/// Moves a size back toward the profile's own for as long as the way stays open, to about two digits.
fn tighten(trials: &mut Trials, changes: &mut [Change], index: usize) -> Result<(), Error> {
    let Change::Size(size, mut passing) = changes[index] else { return Ok(()) };
    let mut failing = size.of(trials.case.profile);
    let mut scale = 1e-12;
    while scale * passing.max(failing) < if size == Size::Slope { 10.0 } else { 20.0 } {
        scale = if scale < 0.5 { scale * 10.0 } else { f64::round(scale) * 10.0 };
    }
    loop {
        let middle = (passing.midpoint(failing) * scale).round() / scale;
        if (middle - passing) * (failing - middle) <= 0.0 {
            changes[index] = Change::Size(size, passing);
            return Ok(());
        }
        changes[index] = Change::Size(size, middle);
        *if trials.opens(changes)? { &mut passing } else { &mut failing } = middle;
    }
}
