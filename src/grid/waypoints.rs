//! The points that a character passes through to follow a path of cells.

use super::ground::{Ground, Place};
use super::legs::{By, Leg};
use super::path::Smoothing;
use super::taut::Tightener;
use crate::geom::{Cell, Vec2};
use crate::meter::{Meter, Stopped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Walk,
    Slide,
    Jump,
    /// By the grid's link with this number.
    Link(usize),
}

#[derive(Default)]
pub(super) struct Waypoints {
    /// In world units, each with the way to it. Neighbours differ.
    pub laid: Vec<(Vec2, Movement)>,
    turns: Vec<Cell>,
    points: Vec<Vec2>,
    tightener: Tightener,
}

impl Waypoints {
    /// Without an `end`, they stop at the centre of the last cell.
    pub fn lay(
        &mut self,
        ground: &Ground,
        (start, end): (Place, Option<Vec2>),
        legs: &[Leg],
        smoothing: Smoothing,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let frame = ground.frame;
        let centre = |cell| Place { point: frame.centre(cell), cell };
        self.laid.clear();
        self.push(start.point, Movement::Walk);
        let (mut at, mut rest) = (start, legs);
        loop {
            let (walk, after) =
                rest.split_at(rest.iter().take_while(|leg| matches!(leg.by, By::Walk)).count());
            let Some((&leg, after)) = after.split_first() else {
                let last = walk.last().map_or(at.cell, |leg| leg.to);
                return self.walk(ground, (at, end.unwrap_or(frame.centre(last))), walk, smoothing, meter);
            };
            let (from, to, movement) = match leg.by {
                By::Link(hop) => (hop.from, hop.to, Movement::Link(hop.link)),
                By::Jump => (centre(leg.from), centre(leg.to), Movement::Jump),
                By::Slide | By::Walk => (centre(leg.from), centre(leg.to), Movement::Slide),
            };
            self.walk(ground, (at, from.point), walk, smoothing, meter)?;
            if movement == Movement::Slide && smoothing == Smoothing::None {
                leg.cells().for_each(|cell| self.push(frame.centre(cell), movement));
            }
            self.push(to.point, movement);
            (at, rest) = (to, after);
        }
    }

    #[inline]
    fn push(&mut self, point: Vec2, movement: Movement) {
        if self.laid.last().is_none_or(|&(last, _)| last != point) {
            self.laid.push((point, movement));
        }
    }

    /// The ends stay in world units, because the caller's own points must come back as they were given.
    fn walk(
        &mut self,
        ground: &Ground,
        (from, to): (Place, Vec2),
        legs: &[Leg],
        smoothing: Smoothing,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let frame = ground.frame;
        if legs.is_empty() && from.point == to {
            return Ok(());
        }
        match smoothing {
            Smoothing::None => {
                self.push(frame.centre(from.cell), Movement::Walk);
                for leg in legs {
                    meter.spend(4 * leg.steps() as usize)?;
                    leg.cells().for_each(|cell| self.push(frame.centre(cell), Movement::Walk));
                }
            }
            Smoothing::LineOfSight | Smoothing::Taut => {
                self.turns.clear();
                self.turns.push(from.cell);
                self.turns.extend(legs.iter().map(|leg| leg.to));
                let ends = (frame.in_cells(from.point), frame.in_cells(to));
                ground.smooth(ends, &self.turns, &mut self.points, meter)?;
                if smoothing == Smoothing::Taut {
                    self.tightener.tighten(ground, &mut self.points, meter)?;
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
