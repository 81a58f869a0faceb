//! Finds the cheapest path through a corridor of boxes with different costs. It bends at each border as light
//! refracts.
//!
//! Within one cost, the funnel algorithm gives the path. That leaves where to cross each border, and the
//! total cost is convex in those positions. They are moved all together, by ever smaller shifts, because a
//! thin river's two banks must be crossed in line.

use super::funnel::string_pull;
use super::problem::Problem;
use crate::geom::Vec2;
use crate::mesh::ground::Place;
use crate::mesh::navmesh::Edge;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::locate::Location;
use crate::mesh::path::Leg;
use crate::watchdog::{Interrupted, Watchdog};

/// The crossings are shifted for at most this many rounds. Halving the shift from the length of the whole
/// scene to a clearance takes about 17, and the rounds that move a crossing come on top.
const MOST_ROUNDS: usize = 60;

/// A turn that saves less than this many clearances is left out. Turns are moved clear of their borders, so a
/// route that is asked for again from one would otherwise begin by turning there once more, for ever.
const NEGLIGIBLE_GAIN: f64 = 4.0;

/// A side by which a path leaves a box, and the point on it, in lattice units.
pub struct Crossing {
    pub side: u32,
    pub at: Vec2,
}

/// A part of the corridor whose boxes all have the same cost factor.
struct TerrainSection {
    factor: f64,
    sides: Vec<u32>,
    portals: Vec<Edge>,
    /// This edge ends the run. The last run ends at a point, which is an edge of no length.
    border: Edge,
    /// The path crosses the border this many lattice units from its first end.
    along: f64,
}

impl TerrainSection {
    /// Returns where the border is crossed, once that is shifted along it by `shift` lattice units.
    fn end(&self, shift: f64) -> LatticePoint {
        let [a, b] = self.border;
        let length = a.distance(b);
        if a == b {
            a
        } else {
            LatticePoint::nearest_to(
                a.as_vec2().along((b - a).as_vec2(), (self.along + shift).clamp(0.0, length) / length),
            )
        }
    }

    /// Returns the length in lattice units of the shortest path through the run, times its factor.
    fn cost(&self, start: LatticePoint, end: LatticePoint) -> f64 {
        let mut at = start;
        let mut length = 0.0;
        string_pull(start, &self.portals, end, |turn| {
            length += std::mem::replace(&mut at, turn).distance(turn)
        });
        length * self.factor
    }
}

/// Returns the legs of a path from `from` to `to` by way of the crossings. `from` must be in the box of the
/// first crossing. With `may_move_end`, the path may end elsewhere within the goal's radius.
pub fn refract(
    problem: &Problem,
    from: Location,
    crossings: &[Crossing],
    to: Place,
    may_move_end: bool,
    watchdog: &mut Watchdog,
) -> Result<Vec<Leg>, Interrupted> {
    let ground = problem.ground;
    let boxes = problem.ground.boxes;
    debug_assert!(
        crossings.first().is_none_or(|first| boxes.side(first.side).polygon == from.polygon),
        "the path starts in the box of its first crossing"
    );
    let run = |polygon: u32| TerrainSection {
        factor: ground.rule(polygon).factor,
        sides: Vec::new(),
        portals: Vec::new(),
        border: [to.location.at; 2],
        along: 0.0,
    };
    let mut runs = Vec::new();
    let mut current = run(from.polygon);
    let mut corridor = Vec::new();
    for &Crossing { side, at } in crossings {
        let edge = boxes.edge(side);
        let twin = boxes.side(side).twin;
        let beyond = run(boxes.side(twin).polygon);
        // Going into a box and straight back leads nowhere, unless that box is cheaper.
        let note =
            |sides: &mut Vec<u32>| sides.pop_if(|last| *last == twin).is_none().then(|| sides.push(side));
        note(&mut corridor);
        if beyond.factor == current.factor {
            note(&mut current.sides);
        } else {
            (current.border, current.along) = (edge, at.distance(edge[0].as_vec2()));
            runs.push(std::mem::replace(&mut current, beyond));
        }
    }
    runs.push(current);
    runs.iter_mut().for_each(|run| run.portals = run.sides.iter().map(|&side| boxes.edge(side)).collect());
    optimise_crossings(&mut runs, from.at, ground.mesh.lattice.clearance, watchdog)?;

    let mut turns = Vec::new();
    let mut start = from.at;
    for run in &runs {
        string_pull(start, &run.portals, run.end(0.0), |turn| turns.push((turn, Some(run.factor))));
        start = run.end(0.0);
    }
    let legs = match checked_legs(problem, from, &turns, to, watchdog)? {
        Some(legs) => legs,
        None => {
            // Rounding put a crossing behind a wall. The corridor's own corners are exact.
            turns.clear();
            let portals: Vec<Edge> = corridor.iter().map(|&side| boxes.edge(side)).collect();
            string_pull(from.at, &portals, to.location.at, |turn| turns.push((turn, None)));
            checked_legs(problem, from, &turns, to, watchdog)?.expect("the funnel keeps to its corridor")
        }
    };
    shortened(problem, from, legs, may_move_end, watchdog)
}

/// Moves the crossings along their borders to lower the total cost, until the shift is less than `precision`
/// lattice units. Each round picks the best of three positions on every border, by dynamic programming.
fn optimise_crossings(
    runs: &mut [TerrainSection],
    start: LatticePoint,
    precision: f64,
    watchdog: &mut Watchdog,
) -> Result<(), Interrupted> {
    let mut shift = runs.iter().map(|run| run.border[0].distance(run.border[1])).fold(0.0, f64::max) / 4.0;
    let mut choices = vec![[0; 3]; runs.len()];
    for _ in 0..MOST_ROUNDS {
        if shift < precision {
            break;
        }
        // `before` holds the three points on the previous border, each with the least cost of reaching it.
        let shifts = [0.0, -shift, shift];
        let mut before = [(start, 0.0); 3];
        for (run, choices) in runs.iter().zip(&mut choices) {
            watchdog.spend(100 * (1 + run.portals.len()))?;
            before = std::array::from_fn(|index| {
                let end = run.end(shifts[index]);
                let costs = before.map(|(start, cost)| cost + run.cost(start, end));
                choices[index] = (0..3).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
                (end, costs[choices[index]])
            });
        }
        let mut chosen = 0;
        let mut has_moved = false;
        for (run, choices) in runs.iter_mut().zip(&choices).rev() {
            run.along = (run.along + shifts[chosen]).clamp(0.0, run.border[0].distance(run.border[1]));
            (has_moved, chosen) = (has_moved || chosen != 0, choices[chosen]);
        }
        if !has_moved {
            shift /= 2.0;
        }
    }
    Ok(())
}

/// Returns the legs through some turns, or `None` if one is not legal. A turn comes with the cost factor of
/// the leg that leads to it, if that is known.
fn checked_legs(
    problem: &Problem,
    mut from: Location,
    turns: &[(LatticePoint, Option<f64>)],
    to: Place,
    watchdog: &mut Watchdog,
) -> Result<Option<Vec<Leg>>, Interrupted> {
    let ground = problem.ground;
    let mut legs = Vec::<Leg>::new();
    for &(turn, factor) in turns {
        let Some((location, cost)) = ground.segment_cost(from, turn, watchdog)? else { return Ok(None) };
        legs.push(match factor {
            Some(factor) => problem.walk_leg(from, ground.place_at(location), factor),
            None => Leg { to: ground.place_at(location), link: None, cost },
        });
        from = location;
    }
    legs.last_mut().into_iter().for_each(|leg| leg.to = to);
    Ok(ground.boxes.is_same(from, to.location).then_some(legs))
}

/// Leaves out each turn that only the corridor called for, where a straight leg is legal and costs next to
/// nothing more.
fn shortened(
    problem: &Problem,
    start: Location,
    legs: Vec<Leg>,
    may_move_end: bool,
    watchdog: &mut Watchdog,
) -> Result<Vec<Leg>, Interrupted> {
    let ground = problem.ground;
    let straight = |from: Location, to: Place, most: f64, watchdog: &mut Watchdog| {
        let found = ground.segment_cost(from, to.location.at, watchdog)?;
        let found = found
            .filter(|&(end, cost)| cost <= most * (1.0 + 1e-9) && ground.boxes.is_same(end, to.location));
        Ok::<_, Interrupted>(found.map(|(_, cost)| Leg { to, link: None, cost }))
    };
    let factor = |from: Location, leg: &Leg| leg.cost / from.at.distance(leg.to.location.at).max(1.0);
    let negligible = NEGLIGIBLE_GAIN * ground.mesh.lattice.clearance;
    let mut kept: Vec<Leg> = Vec::new();
    for mut leg in legs {
        while let Some((last, earlier)) = kept.split_last()
            && let from = earlier.last().map_or(start, |leg| leg.to.location)
            && let higher_factor = factor(from, last).max(factor(last.to.location, &leg))
            && let Some(direct) =
                straight(from, leg.to, last.cost + leg.cost + higher_factor * negligible, watchdog)?
        {
            leg = direct;
            kept.pop();
        }
        kept.push(leg);
    }
    if let Some((last, earlier)) = kept.split_last_mut().filter(|_| may_move_end)
        && let from = earlier.last().map_or(ground.place_at(start), |leg| leg.to)
        && let Some(end) = problem.straight_to_goal(from, watchdog)?
        && let Some(direct) = straight(from.location, end, last.cost, watchdog)?
    {
        *last = direct;
    }
    Ok(kept)
}
