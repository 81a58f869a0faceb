//! The cheapest path from a start to a goal that it can reach, by the engine that suits the ground.

use std::cell::RefCell;

use super::goal::Goal;
use super::index::IndexScratch;
use super::jump_points::JumpPoints;
use super::legs::Legs;
use super::octile::{Numbering, elbow};
use super::reach::Reach;
use super::sight::in_sight;
use super::steps::Steps;
use super::vector::with_best_instructions;
use super::waypoints::{Movement, Waypoints};
use crate::geom::{Cell, Vec2};
use crate::meter::{Meter, Stopped};
use crate::search::{Ending, Scratch, astar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    None,
    LineOfSight,
    Taut,
}

#[derive(Clone, Copy, Debug)]
pub struct PathRequest {
    pub goal: Goal,
    /// The world point to end at once the goal is reached. Without it, the centre of the cell.
    pub end: Option<Vec2>,
    pub max_expansions: u32,
    pub smoothing: Smoothing,
}

pub struct Path<'a> {
    pub ending: Ending,
    /// In world units, from the start. Neighbours differ.
    pub waypoints: &'a [(Vec2, Movement)],
    /// Of the cells, in world units.
    pub cost: f64,
}

/// What a thread keeps from one path to the next.
#[derive(Default)]
struct Buffers {
    search: Scratch,
    index: IndexScratch,
    legs: Legs,
    waypoints: Waypoints,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

impl Reach<'_> {
    /// Hands the path to `read`, which saves copying it out of this thread's buffers.
    pub fn with_path<T>(
        &self,
        request: &PathRequest,
        meter: &mut Meter,
        read: impl FnOnce(Path) -> T,
    ) -> Result<T, Stopped> {
        let (ground, rules) = (self.ground, self.ground.rules);
        BUFFERS.with_borrow_mut(|Buffers { search, index, legs, waypoints }| {
            legs.0.clear();
            let ending = if rules.suit_jump_points() && self.hops.0.is_empty() && !ground.changes.has_costs {
                self.search_uniform_ground(request, (index, search), legs, meter)?
            } else {
                self.search_step_by_step(request, search, legs, meter)?
            };
            let end = request.end.filter(|_| ending == Ending::Reached);
            waypoints.lay(ground, (self.start, end), &legs.0, request.smoothing, meter)?;
            Ok(read(Path { ending, waypoints: &waypoints.laid, cost: legs.cost(ground) }))
        })
    }

    fn search_uniform_ground(
        &self,
        request: &PathRequest,
        (index_scratch, search): (&mut IndexScratch, &mut Scratch),
        legs: &mut Legs,
        meter: &mut Meter,
    ) -> Result<Ending, Stopped> {
        let (ground, start) = (self.ground, self.start.cell);
        let mut push = |from: Cell, turn: Cell, to: Cell| {
            legs.push_steps(ground, from, turn);
            legs.push_steps(ground, turn, to);
        };
        // A walk that costs no more than the estimate needs no search.
        if let Some(goal) = request.goal.only_cell() {
            let is_clear = |a: Cell, b: Cell| in_sight(&ground.open, a.centre(), b.centre());
            let turns = [elbow(start, goal), elbow(goal, start)];
            if let Some(turn) = turns.into_iter().find(|&turn| is_clear(start, turn) && is_clear(turn, goal))
            {
                push(start, turn, goal);
                return Ok(Ending::Reached);
            }
        }

        let (grid, mut guide) = (ground.grid, None);
        if let (Some(index), Some(goal)) = (&grid.index, request.goal.only_cell()) {
            if ground.changes.closed.is_none() {
                let (scratch, visit) = ((index_scratch, search), |from, to| push(from, elbow(from, to), to));
                return with_best_instructions(
                    #[inline(always)]
                    || index.search(&grid.open, (start, goal), request.max_expansions, scratch, meter, visit),
                );
            }
            guide = Some(index.guide(&grid.open, goal, |_| {}));
        }

        let numbering = Numbering::new(ground.frame);
        let graph = JumpPoints {
            cells: &ground.open,
            numbering,
            octile: ground.rules.octile,
            goal: &request.goal,
            guide,
        };
        let ending = astar(&graph, numbering.node(start), request.max_expansions, search, meter)?;
        for edge in search.path().windows(2) {
            let (from, to) = (numbering.cell(edge[0]), numbering.cell(edge[1]));
            push(from, elbow(from, to), to);
        }
        Ok(ending)
    }

    fn search_step_by_step(
        &self,
        request: &PathRequest,
        search: &mut Scratch,
        legs: &mut Legs,
        meter: &mut Meter,
    ) -> Result<Ending, Stopped> {
        let numbering = Numbering::new(self.ground.frame);
        meter.spend(64 * self.hops.0.len())?;
        let graph = Steps::new(self.ground, &self.hops, &request.goal);
        let ending = astar(&graph, numbering.node(self.start.cell), request.max_expansions, search, meter)?;
        for edge in search.path().windows(2) {
            legs.push_move(self.ground, &graph, &self.hops, numbering.cell(edge[0]), numbering.cell(edge[1]));
        }
        Ok(ending)
    }
}
