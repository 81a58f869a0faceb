//! Holds a path of cells as its straight stretches, jumps and links.

use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::search::astar::StepGraph;
use crate::grid::search::links::{LinkEdge, LinkEdges};
use crate::search::octile::diagonal_first_turn;

/// This says how a character gets from one end of a leg to the other.
#[derive(Clone, Copy)]
pub enum LegKind {
    Walk,
    Slide,
    Jump,
    Link(LinkEdge),
}

/// A leg is one stretch of a path. A walk or a slide runs along an axis or a diagonal, and is merged with the
/// next if that has the same kind and heading.
#[derive(Clone, Copy)]
pub struct Leg {
    pub from: Cell,
    pub to: Cell,
    pub kind: LegKind,
}

impl Leg {
    /// Returns the signs of the leg's dx and dy.
    pub fn heading(&self) -> (i32, i32) {
        ((self.to.x - self.from.x).signum(), (self.to.y - self.from.y).signum())
    }

    /// Returns the leg's length in steps, of which a diagonal counts as one.
    pub fn steps(&self) -> i32 {
        (self.to.x - self.from.x).abs().max((self.to.y - self.from.y).abs())
    }

    /// Lists the cells that a walk or a slide enters, which leaves out `from`.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let (dx, dy) = self.heading();
        (1..=self.steps()).map(move |step| self.from.offset(dx * step, dy * step))
    }
}

#[derive(Default)]
pub struct Legs(pub Vec<Leg>);

impl Legs {
    /// Adds a straight or diagonal stretch of steps, each a slide if it starts on slippery ground.
    #[inline(always)]
    pub fn push_steps(&mut self, ground: &Ground, from: Cell, to: Cell) {
        debug_assert!(from.x == to.x || from.y == to.y || from.x.abs_diff(to.x) == from.y.abs_diff(to.y));
        let whole = Leg { from, to, kind: LegKind::Walk };
        if !ground.rules.can_slide {
            return self.merge(whole);
        }
        self.push_slippery_steps(ground, whole);
    }

    fn push_slippery_steps(&mut self, ground: &Ground, whole: Leg) {
        let mut from = whole.from;
        for to in whole.cells() {
            self.merge(Leg {
                from,
                to,
                kind: if ground.slides(from) { LegKind::Slide } else { LegKind::Walk },
            });
            from = to;
        }
    }

    /// Adds the walk that takes its diagonal steps first.
    #[inline]
    pub fn push_walk(&mut self, ground: &Ground, from: Cell, to: Cell) {
        self.push_steps(ground, from, diagonal_first_turn(from, to));
        self.push_steps(ground, diagonal_first_turn(from, to), to);
    }

    /// Whether no step enters a cell whose cost a soft obstacle or a visit has raised. The terrain must be of
    /// one cost.
    pub fn have_no_added_cost(&self, ground: &Ground) -> bool {
        debug_assert!(ground.rules.uniform_factor.is_some());
        let steps = self
            .0
            .iter()
            .filter(|leg| matches!(leg.kind, LegKind::Walk | LegKind::Slide))
            .flat_map(|leg| leg.cells());
        steps.map(|cell| ground.factor(cell)).all(|factor| Some(factor) == ground.rules.uniform_factor)
    }

    /// Appends a leg, or extends the last one if this continues it. A leg of no length is dropped.
    #[inline]
    fn merge(&mut self, leg: Leg) {
        match self.0.last_mut() {
            _ if leg.from == leg.to => {}
            Some(last)
                if matches!(
                    (last.kind, leg.kind),
                    (LegKind::Walk, LegKind::Walk) | (LegKind::Slide, LegKind::Slide)
                ) && last.heading() == leg.heading() =>
            {
                last.to = leg.to;
            }
            _ => self.0.push(leg),
        }
    }

    /// Adds the cheapest of the moves from one cell to the next. A tie goes to the step, then the jump.
    pub fn push_move(
        &mut self,
        ground: &Ground,
        graph: &StepGraph,
        link_edges: &LinkEdges,
        from: Cell,
        to: Cell,
    ) {
        let mut leg = Leg { from, to, kind: LegKind::Walk };
        let (dx, dy) = leg.heading();
        let is_diagonal = dx != 0 && dy != 0;
        let can_step =
            leg.steps() == 1 && ground.open.can_step(from, dx, dy) && !(is_diagonal && ground.rules.four_way);
        let step = can_step.then(|| (graph.step_cost(to, is_diagonal), LegKind::Walk));
        let can_jump = !can_step && !is_diagonal && ground.jump(from, dx, dy, &mut 0) == Some(to);
        let jump = can_jump.then(|| (graph.jump_cost(from, to), LegKind::Jump));
        let links = link_edges
            .leaving(from)
            .iter()
            .filter(|edge| edge.to.cell == to)
            .map(|edge| (edge.cost, LegKind::Link(*edge)));
        leg.kind = step
            .into_iter()
            .chain(jump)
            .chain(links)
            .min_by_key(|&(cost, _)| cost)
            .map_or(LegKind::Walk, |(_, kind)| kind);
        if matches!(leg.kind, LegKind::Walk) { self.push_steps(ground, from, to) } else { self.0.push(leg) }
    }

    /// Returns the path's cost in world units, without the rounding of the search's integers.
    pub fn cost(&self, ground: &Ground) -> f64 {
        let (mut straight, mut diagonal, mut links) = (0.0, 0.0, 0.0);
        let uniform_factor = ground.uniform_factor();
        for leg in &self.0 {
            let steps = f64::from(leg.steps());
            match leg.kind {
                LegKind::Link(edge) => links += ground.grid.links[edge.link].cost,
                LegKind::Jump => straight += ground.rules.jump.map_or(0.0, |jump| steps * jump.cost),
                LegKind::Walk | LegKind::Slide => {
                    let is_diagonal = leg.from.x != leg.to.x && leg.from.y != leg.to.y;
                    *(if is_diagonal { &mut diagonal } else { &mut straight }) += match uniform_factor {
                        Some(factor) => steps * factor,
                        None => leg.cells().map(|cell| ground.factor(cell)).sum(),
                    };
                }
            }
        }
        (straight + diagonal * ground.rules.diagonal_cost) * ground.frame.cell_size + links
    }
}
