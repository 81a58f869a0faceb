//! The cheapest path between two cells, and the points that a character walks through to follow it.

use std::cell::RefCell;

use super::Grid;
use super::elbows::push_without_elbows;
use super::jump_points::JumpPoints;
use super::octile::{Numbering, Octile, elbow};
use super::sight::in_sight;
use super::smooth::straighten;
use crate::geom::{Cell, Vec2};
use crate::meter::{Meter, Stopped};
use crate::search::{Ending, Scratch, astar};

/// A legal point, in world units, with its cell.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec2,
    pub cell: Cell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    None,
    LineOfSight,
}

#[derive(Clone, Copy, Debug)]
pub struct PathRequest {
    pub start: Place,
    pub end: Place,
    pub diagonal_cost: f64,
    pub max_expansions: u32,
    pub smoothing: Smoothing,
}

pub struct Path<'a> {
    pub ending: Ending,
    /// In world units, from the start. Neighbours differ.
    pub points: &'a [Vec2],
    /// Of the cells, in world units.
    pub cost: f64,
}

/// What a thread keeps from one path to the next.
#[derive(Default)]
struct Buffers {
    search: Scratch,
    /// The cells where the path starts, turns and ends. It is straight or diagonal between them.
    turns: Vec<Cell>,
    points: Vec<Vec2>,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

impl Grid {
    /// Hands the path to `read`, which saves copying it out of this thread's buffers.
    pub fn with_path<T>(
        &self,
        request: &PathRequest,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped> {
        BUFFERS.with_borrow_mut(|Buffers { search, turns, points }| {
            let ending = self.find_turns(request, search, turns, meter)?;
            let end = (ending == Ending::Reached).then_some(request.end.point);
            self.lay_points(request, end, turns, points, meter)?;
            let cost = cost_in_cells(turns, request.diagonal_cost) * self.frame.cell_size;
            Ok(read(Path { ending, points, cost }))
        })
    }

    fn find_turns(
        &self,
        request: &PathRequest,
        search: &mut Scratch,
        turns: &mut Vec<Cell>,
        meter: &mut Meter,
    ) -> Result<Ending, Stopped> {
        let (start, goal) = (request.start.cell, request.end.cell);
        turns.clear();
        turns.push(start);
        // A walk that costs no more than the estimate needs no search.
        let is_clear = |a: Cell, b: Cell| in_sight(&self.cells, a.centre(), b.centre());
        for turn in [elbow(start, goal), elbow(goal, start)] {
            if is_clear(start, turn) && is_clear(turn, goal) {
                extend_to(turns, turn);
                extend_to(turns, goal);
                return Ok(Ending::Reached);
            }
        }

        let numbering = Numbering::new(&self.frame);
        let graph =
            JumpPoints { cells: &self.cells, numbering, octile: Octile::new(request.diagonal_cost), goal };
        let ending = astar(&graph, numbering.node(start), request.max_expansions, search, meter)?;
        for edge in search.path().windows(2) {
            let (from, to) = (numbering.cell(edge[0]), numbering.cell(edge[1]));
            extend_to(turns, elbow(from, to));
            extend_to(turns, to);
        }
        Ok(ending)
    }

    /// Without an `end`, the points stop at the centre of the last cell.
    fn lay_points(
        &self,
        request: &PathRequest,
        end: Option<Vec2>,
        turns: &[Cell],
        points: &mut Vec<Vec2>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let (frame, start) = (&self.frame, request.start.point);
        let end = end.unwrap_or_else(|| frame.centre(turns[turns.len() - 1]));
        points.clear();
        points.push(frame.in_cells(start));
        match request.smoothing {
            Smoothing::LineOfSight => {
                meter.spend(push_without_elbows(&self.cells, turns, points))?;
                points.push(frame.in_cells(end));
                straighten(&self.cells, points, meter)?;
            }
            Smoothing::None => {
                if start != end {
                    points.push(turns[0].centre());
                }
                for leg in turns.windows(2) {
                    let (dx, dy) = heading(leg[0], leg[1]);
                    let steps = (leg[1].x - leg[0].x).abs().max((leg[1].y - leg[0].y).abs());
                    meter.spend(4 * steps as usize)?;
                    points.extend((1..=steps).map(|step| leg[0].offset(dx * step, dy * step).centre()));
                }
                points.push(frame.in_cells(end));
            }
        }
        points.iter_mut().for_each(|point| *point = frame.in_world(*point));
        // The caller's own points must come back as they were given, not rounded through cells.
        let last = points.len() - 1;
        (points[0], points[last]) = (start, end);
        points.dedup();
        Ok(())
    }
}

fn heading(from: Cell, to: Cell) -> (i32, i32) {
    ((to.x - from.x).signum(), (to.y - from.y).signum())
}

/// Adds a straight or diagonal leg, merged with the one before if it has the same heading.
fn extend_to(turns: &mut Vec<Cell>, next: Cell) {
    match turns.as_mut_slice() {
        [.., last] if *last == next => {}
        [.., before, last] if heading(*before, *last) == heading(*last, next) => *last = next,
        _ => turns.push(next),
    }
}

/// From the counts of steps, so that it has none of the rounding of the search's integers.
fn cost_in_cells(turns: &[Cell], diagonal_cost: f64) -> f64 {
    let (mut straight, mut diagonal) = (0, 0);
    for leg in turns.windows(2) {
        let (dx, dy) = (leg[0].x.abs_diff(leg[1].x), leg[0].y.abs_diff(leg[1].y));
        straight += dx.abs_diff(dy);
        diagonal += dx.min(dy);
    }
    f64::from(straight) + f64::from(diagonal) * diagonal_cost
}
