//! The points that a character passes through to follow a path of cells.

use super::legs::{LegKind, Leg};
use super::taut::Tightener;
use crate::backend::{Movement, Smoothing};
use crate::geom::{Cell, EDGE_TOLERANCE, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::watchdog::{Interrupted, Watchdog};

#[derive(Default)]
pub struct Waypoints {
    /// In world units, each with the way to it. Neighbours differ.
    pub output: Vec<(Vec2, Movement)>,
    turns: Vec<Cell>,
    points: Vec<Vec2>,
    tightener: Tightener,
}

impl Waypoints {
    /// Without an `end`, they stop at the centre of the last cell.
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
        let (mut at, mut rest) = (start, legs);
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

    /// The ends stay in world units, because the caller's own points must come back as they were given.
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

/// The point of a slide that is level with a route's end, if that is past the centre of `cell`, the slide's
/// first or last. Going back to the centre would trap a character that asks for a new route every tick.
/// `inward` is 1 at the first cell and -1 at the last.
fn project_onto_slide(ground: &Ground, slide: &Leg, cell: Cell, end: Vec2, inward: f64) -> Option<Vec2> {
    let (at, (dx, dy)) = (ground.frame.in_cells(end), slide.heading());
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
