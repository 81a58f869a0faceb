//! Works out the points that a character passes through to follow a path of cells.

use super::legs::{Leg, LegKind};
use super::taut::Tightener;
use crate::backend::{Movement, Smoothing};
use crate::geom::{Cell, EDGE_TOLERANCE, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::watchdog::{Interrupted, Watchdog};

#[derive(Default)]
pub struct Waypoints {
    /// These are the waypoints in world units, each with how it is reached. No two in a row are the same
    /// point.
    pub output: Vec<(Vec2, Movement)>,
    /// This and `points` are scratch for smoothing one walk, in cells.
    turns: Vec<Cell>,
    points: Vec<Vec2>,
    tightener: Tightener,
}

impl Waypoints {
    /// Fills `output` with the waypoints from `start` along `legs` to `end`. Without an `end`, they stop at
    /// the centre of the last cell.
    pub fn build(
        &mut self,
        ground: &Ground,
        (start, end): (Place, Option<Vec2>),
        legs: &[Leg],
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let frame = ground.frame;
        let centre = |cell| Place { point: frame.centre(cell), cell };
        self.output.clear();
        self.push(start.point, Movement::Walk);
        let mut at = start;
        let mut rest = legs;
        loop {
            let (walk, after) =
                rest.split_at(rest.iter().take_while(|leg| matches!(leg.kind, LegKind::Walk)).count());
            let Some((&leg, after)) = after.split_first() else {
                let last = walk.last().map_or(at.cell, |leg| leg.to);
                return self.walk(ground, (at, end.unwrap_or(frame.centre(last))), walk, smoothing, watchdog);
            };
            let (from, to, movement) = match leg.kind {
                LegKind::Link(edge) => (edge.from, edge.to, Movement::Link(edge.link)),
                LegKind::Jump => (centre(leg.from), centre(leg.to), Movement::Jump),
                LegKind::Slide | LegKind::Walk => {
                    let first = Some(at.point).filter(|_| walk.is_empty() && self.output.len() == 1);
                    let last = end.filter(|_| after.is_empty());
                    let [from, to] =
                        [(leg.from, first, 1.0), (leg.to, last, -1.0)].map(|(cell, point, inward)| {
                            let along = point
                                .filter(|_| smoothing != Smoothing::None)
                                .and_then(|point| project_onto_slide(ground, &leg, cell, point, inward));
                            along.map_or(centre(cell), |point| Place { point, cell })
                        });
                    (from, to, Movement::Slide)
                }
            };
            self.walk(ground, (at, from.point), walk, smoothing, watchdog)?;
            if movement == Movement::Slide && smoothing == Smoothing::None {
                leg.cells().for_each(|cell| self.push(frame.centre(cell), movement));
            }
            self.push(to.point, movement);
            (at, rest) = (to, after);
        }
    }

    #[inline]
    fn push(&mut self, point: Vec2, movement: Movement) {
        if self.output.last().is_none_or(|&(last, _)| last != point) {
            self.output.push((point, movement));
        }
    }

    /// Appends the waypoints of a stretch that is all walking. Its ends stay in world units, because the
    /// caller's own points must come back exactly as they were given.
    fn walk(
        &mut self,
        ground: &Ground,
        (from, to): (Place, Vec2),
        legs: &[Leg],
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let frame = ground.frame;
        if legs.is_empty() && from.point == to {
            return Ok(());
        }
        match smoothing {
            Smoothing::None => {
                self.push(frame.centre(from.cell), Movement::Walk);
                for leg in legs {
                    watchdog.spend(4 * leg.steps() as usize)?;
                    leg.cells().for_each(|cell| self.push(frame.centre(cell), Movement::Walk));
                }
            }
            Smoothing::LineOfSight | Smoothing::Taut => {
                self.turns.clear();
                self.turns.push(from.cell);
                self.turns.extend(legs.iter().map(|leg| leg.to));
                let ends = (frame.in_cells(from.point), frame.in_cells(to));
                ground.smooth(ends, &self.turns, &mut self.points, watchdog)?;
                if smoothing == Smoothing::Taut {
                    self.tightener.tighten(ground, &mut self.points, watchdog)?;
                }
                for index in 1..self.points.len() - 1 {
                    self.push(frame.in_world(self.points[index]), Movement::Walk);
                }
            }
        }
        self.push(to, Movement::Walk);
        Ok(())
    }
}

/// Projects a route's start or end onto the line of a slide, in world units. `cell` is the slide's first
/// cell, with `inward` 1, or its last, with `inward` -1. Returns `None` unless the result is in that cell,
/// past its centre, and can be walked to. Going back to the centre would trap a character that asks for a new
/// route every tick.
fn project_onto_slide(ground: &Ground, slide: &Leg, cell: Cell, end: Vec2, inward: f64) -> Option<Vec2> {
    let at = ground.frame.in_cells(end);
    let (dx, dy) = slide.heading();
    let heading = Vec2::new(f64::from(dx) * inward, f64::from(dy) * inward);
    let passed = cell.centre().to(at).dot(heading) / heading.dot(heading);
    let level = cell.centre().along(heading, passed);
    if !(passed > 0.0
        && passed < 0.5 - EDGE_TOLERANCE
        && Cell::holding(at) == cell
        && ground.is_safe_segment(at, level))
    {
        return None;
    }
    Some(if at.distance(level) < EDGE_TOLERANCE { end } else { ground.frame.in_world(level) })
}
