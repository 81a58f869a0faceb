//! Holds a path of nodes as its straight stretches, jumps and links.

use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::links::{LinkEdge, LinkEdges};
use crate::grid::search::steps::{Step, StepKind};
use crate::grid::spatial::line_of_sight::is_walk_open;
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
    pub from: Spot,
    pub to: Spot,
    pub kind: LegKind,
    /// Whether a walk or a slide is made of half steps. Otherwise it leads from centre to centre.
    pub is_narrow: bool,
}

impl Leg {
    pub fn link(edge: LinkEdge) -> Self {
        Self { from: edge.from.spot, to: edge.to.spot, kind: LegKind::Link(edge), is_narrow: false }
    }

    pub fn jump(from: Cell, to: Cell) -> Self {
        Self::between(from, to, LegKind::Jump)
    }

    #[inline]
    fn between(from: Cell, to: Cell, kind: LegKind) -> Self {
        Self { from: Spot::centre_of(from), to: Spot::centre_of(to), kind, is_narrow: false }
    }

    pub fn is_on_foot(&self) -> bool {
        matches!(self.kind, LegKind::Walk | LegKind::Slide)
    }

    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    /// Returns the signs of the leg's dx and dy.
    pub fn heading(&self) -> (i32, i32) {
        ((self.to.x - self.from.x).signum(), (self.to.y - self.from.y).signum())
    }

    /// Returns the leg's length in half cells, of which a diagonal counts as one.
    fn half_cells(&self) -> i32 {
        (self.to.x - self.from.x).abs().max((self.to.y - self.from.y).abs())
    }

    /// Returns the number of steps or half steps in a walk or a slide.
    pub fn steps(&self) -> i32 {
        if self.is_narrow { self.half_cells() } else { self.half_cells() / 2 }
    }

    /// Lists the nodes that a walk or a slide comes to, which leaves out `from`.
    pub fn spots(self) -> impl Iterator<Item = Spot> {
        let (dx, dy) = self.heading();
        let stride = if self.is_narrow { 1 } else { 2 };
        (1..self.steps() + 1).map(move |step| self.from.offset(dx * step * stride, dy * step * stride))
    }

    /// Lists the cost factor of each step of a walk or a slide.
    fn factors(self, ground: &Ground) -> impl Iterator<Item = f64> {
        self.spots()
            .map(move |spot| if self.is_narrow { ground.factor_at(spot) } else { ground.factor(spot.cell()) })
    }
}

#[derive(Default)]
pub struct Legs(pub Vec<Leg>);

impl Legs {
    /// Adds a straight or diagonal stretch of steps, each a slide if it starts on slippery ground.
    #[inline(always)]
    pub fn push_steps(&mut self, ground: &Ground, from: Cell, to: Cell) {
        debug_assert!(from.x == to.x || from.y == to.y || from.x.abs_diff(to.x) == from.y.abs_diff(to.y));
        let whole = Leg::between(from, to, LegKind::Walk);
        if !ground.rules.can_slide {
            return self.merge(whole);
        }
        self.push_slippery_steps(ground, whole);
    }

    fn push_slippery_steps(&mut self, ground: &Ground, whole: Leg) {
        let mut from = whole.from;
        for to in whole.spots() {
            let kind = if ground.slides(from.cell()) { LegKind::Slide } else { LegKind::Walk };
            self.merge(Leg { from, to, kind, ..whole });
            from = to;
        }
    }

    /// Adds a half step, which is a slide if it lies on slippery ground.
    #[cold]
    fn push_half_step(&mut self, ground: &Ground, from: Spot, to: Spot) {
        let cell = Spot::new(from.x.min(to.x), from.y.min(to.y)).cell();
        let kind = if ground.slides(cell) { LegKind::Slide } else { LegKind::Walk };
        self.merge(Leg { from, to, kind, is_narrow: true });
    }

    /// Adds the walk between two centres that takes its diagonal steps first, or the half step between any
    /// other nodes.
    #[inline(always)]
    pub fn push_walk(&mut self, ground: &Ground, from: Spot, to: Spot) {
        let Some((from, to)) = from.as_centre().zip(to.as_centre()) else {
            return self.push_half_step(ground, from, to);
        };
        self.push_steps(ground, from, diagonal_first_turn(from, to));
        self.push_steps(ground, diagonal_first_turn(from, to), to);
    }

    /// Adds the cheaper of that walk and a link, on ground of one cost. The match must allow one of them.
    #[inline(always)]
    pub fn push_walk_or_link(&mut self, ground: &Ground, link_edges: &LinkEdges, from: Spot, to: Spot) {
        let is_better = |edge: &&LinkEdge| {
            edge.cost < from.distance(to, ground.rules.octile) || !ground.is_edge_open(from, to)
        };
        match link_edges.cheapest(from, to).filter(is_better) {
            Some(&edge) => self.0.push(Leg::link(edge)),
            None => self.push_walk(ground, from, to),
        }
    }

    /// Whether no step enters a cell whose cost a soft obstacle or a visit has raised. The terrain must be of
    /// one cost.
    pub fn have_no_added_cost(&self, ground: &Ground) -> bool {
        debug_assert!(ground.rules.uniform_factor.is_some());
        let mut factors = self.0.iter().filter(|leg| leg.is_on_foot()).flat_map(|leg| leg.factors(ground));
        factors.all(|factor| Some(factor) == ground.rules.uniform_factor)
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
                ) && last.heading() == leg.heading()
                    && last.is_narrow == leg.is_narrow =>
            {
                last.to = leg.to;
            }
            _ => self.0.push(leg),
        }
    }

    /// Adds the cheapest of the moves from one node to the next. A tie goes to the step, then the jump.
    pub fn push_move(&mut self, ground: &Ground, link_edges: &LinkEdges, from: Spot, to: Spot) {
        // A jump spans at least two cells.
        if link_edges.leaving(from).is_empty() && from.x.abs_diff(to.x).max(from.y.abs_diff(to.y)) <= 2 {
            return self.push_walk(ground, from, to);
        }
        let own = ground.has_move(from, to).then(|| Step::live(from, to, ground));
        match link_edges.cheapest(from, to) {
            Some(&edge) if own.is_none_or(|step| edge.cost < step.cost) => self.0.push(Leg::link(edge)),
            _ if own.is_some_and(|step| step.kind == StepKind::Jump) => {
                self.0.push(Leg::jump(from.cell(), to.cell()))
            }
            _ => self.push_walk(ground, from, to),
        }
    }

    /// Adds a path of steps, all of which the match must allow.
    pub fn push_path(&mut self, ground: &Ground, link_edges: &LinkEdges, steps: &[Step]) {
        let (mut from, mut rest) = (steps[0].to, &steps[1..]);
        while let [step, after @ ..] = rest {
            let mut to = step.to;
            rest = after;
            match step.kind {
                StepKind::Whole => {
                    let (dx, dy) = (to.x - from.x, to.y - from.y);
                    while let [next, after @ ..] = rest
                        && next.to == to.offset(dx, dy)
                        && next.kind == StepKind::Whole
                    {
                        (to, rest) = (next.to, after);
                    }
                    self.push_steps(ground, from.cell(), to.cell());
                }
                StepKind::Half => self.push_walk(ground, from, to),
                StepKind::Jump => self.0.push(Leg::jump(from.cell(), to.cell())),
                StepKind::Link => self.0.extend(link_edges.cheapest(from, to).copied().map(Leg::link)),
            }
            from = to;
        }
    }

    /// Whether the first steps of two paths from one spot lead more than a right angle apart.
    pub fn sets_off_against(&self, other: &Self) -> bool {
        let headings = self.0.first().zip(other.0.first()).map(|(a, b)| (a.heading(), b.heading()));
        headings.is_some_and(|(a, b)| a.0 * b.0 + a.1 * b.1 < 0)
    }

    /// Returns the path's cost in world units, without the rounding of the search's integers.
    pub fn cost(&self, ground: &Ground) -> f64 {
        let (mut straight, mut diagonal, mut links) = (0.0, 0.0, 0.0);
        let uniform_factor = ground.uniform_factor();
        let (common, common_cells) = ground.common_ground();
        for leg in &self.0 {
            let steps = f64::from(leg.half_cells()) / 2.0;
            match leg.kind {
                LegKind::Link(edge) => links += ground.grid.links[edge.link].cost,
                LegKind::Jump => straight += ground.rules.jump.map_or(0.0, |jump| steps * jump.cost),
                LegKind::Walk | LegKind::Slide => {
                    let is_diagonal = leg.from.x != leg.to.x && leg.from.y != leg.to.y;
                    *(if is_diagonal { &mut diagonal } else { &mut straight }) += match uniform_factor {
                        Some(factor) => steps * factor,
                        None if !leg.is_narrow
                            && is_walk_open(&common_cells, leg.from.cell(), leg.to.cell()) =>
                        {
                            steps * common
                        }
                        None => leg.factors(ground).sum::<f64>() * if leg.is_narrow { 0.5 } else { 1.0 },
                    };
                }
            }
        }
        // A four-way character goes diagonally only where a narrow place forces it, at the cost of two steps.
        let diagonal_cost = if ground.rules.four_way { 2.0 } else { ground.rules.diagonal_cost };
        (straight + diagonal * diagonal_cost) * ground.frame.cell_size + links
    }
}
