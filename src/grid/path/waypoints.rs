//! Works out the points that a character passes through to follow a path of cells.

use super::ends::{Stretch, can_skip, start_of_slide};
use super::legs::{Leg, LegKind};
use super::taut::Tightener;
use crate::backend::{Movement, Smoothing};
use crate::geom::{Cell, Vec2};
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
    /// the last node.
    pub fn build(
        &mut self,
        ground: &Ground,
        (start, end): (Place, Option<Vec2>),
        legs: &mut [Leg],
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let last = ground.place_at(legs.last().map_or(start.spot, |leg| leg.to));
        let end = Place { point: end.unwrap_or(last.point), ..last };
        self.output.clear();
        self.push(start.point, Movement::Walk);
        let (mut from, mut rest) = (start, legs);
        loop {
            let (legs, after) = rest.split_at_mut(rest.iter().take_while(|leg| leg.is_on_foot()).count());
            let Some((leg, after)) = after.split_first_mut() else {
                self.go_on_foot(ground, Stretch { from, legs, to: end }, smoothing, watchdog)?;
                break;
            };
            let (to, landing, movement) = match leg.kind {
                LegKind::Link(edge) => (edge.from, edge.to, Movement::Link(edge.link)),
                _ => (ground.place_at(leg.from), ground.place_at(leg.to), Movement::Jump),
            };
            self.go_on_foot(ground, Stretch { from, legs, to }, smoothing, watchdog)?;
            self.push(landing.point, movement);
            (from, rest) = (landing, after);
        }
        // A character that stands on a waypoint, as nearly as 32-bit floats allow, can get no nearer to it.
        while let [_, (next, Movement::Walk | Movement::Slide), _, ..] = self.output[..]
            && ground.is_same_point(start.point, next)
        {
            self.output.remove(1);
        }
        Ok(())
    }

    /// Appends the waypoints of a stretch of walks and slides, with the turn that an end in a nook needs.
    fn go_on_foot(
        &mut self,
        ground: &Ground,
        Stretch { from, legs, to }: Stretch,
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        if legs.is_empty() && from.point == to.point {
            return Ok(());
        }
        if !ground.may_be_narrow() {
            return self.walk_and_slide(ground, Stretch { from, legs, to }, smoothing, watchdog);
        }
        let turns = [from, to].map(|end| ground.turn_toward(end));
        let [first, last] = [(from, turns[0]), (to, turns[1])]
            .map(|(end, turn)| turn.map_or(end, |turn| Place { point: ground.place_at(turn).point, ..end }));
        self.push(first.point, Movement::Walk);
        let first_index = self.output.len() - 1;
        self.walk_and_slide(ground, Stretch { from: first, legs, to: last }, smoothing, watchdog)?;
        let last_index = self.output.len() - 1;
        self.push(to.point, Movement::Walk);
        for (index, turn) in [(last_index, turns[1]), (first_index, turns[0])] {
            if let Some(turn) = turn
                && let [(before, _), (_, Movement::Walk), (after, Movement::Walk), ..] =
                    self.output[index.max(1) - 1..]
                && self.output[index].0 == ground.place_at(turn).point
                && can_skip(ground, before, turn, after)
            {
                self.output.remove(index);
            }
        }
        Ok(())
    }

    /// Appends the waypoints of a stretch whose ends can walk straight to their nodes.
    fn walk_and_slide(
        &mut self,
        ground: &Ground,
        mut stretch: Stretch,
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        if ground.may_be_narrow()
            && (smoothing == Smoothing::None || stretch.legs.iter().any(|leg| leg.is_narrow))
        {
            stretch.join_nearest_steps(ground);
        }
        let Stretch { from: start, legs: mut rest, to: end } = stretch;
        let mut from = start;
        loop {
            let is_first = from.spot == start.spot;
            let walked = rest.iter().take_while(|leg| matches!(leg.kind, LegKind::Walk)).count();
            let (legs, after) = rest.split_at_mut(walked);
            let Some((&mut slide, after)) = after.split_first_mut() else {
                return self.walk(ground, Stretch { from, legs, to: end }, smoothing, watchdog);
            };
            let [to, stop] =
                [(slide, is_first && walked == 0, start), (slide.reversed(), after.is_empty(), end)].map(
                    |(slide, is_at_end, end)| {
                        if is_at_end {
                            start_of_slide(ground, slide, end.point)
                        } else {
                            ground.place_at(slide.from)
                        }
                    },
                );
            self.walk(ground, Stretch { from, legs, to }, smoothing, watchdog)?;
            if smoothing == Smoothing::None {
                let between = slide.spots().filter(|&spot| spot != slide.to);
                between.for_each(|spot| self.push(ground.place_at(spot).point, Movement::Slide));
            }
            self.push(stop.point, Movement::Slide);
            (from, rest) = (stop, after);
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
        mut walk: Stretch,
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let frame = ground.frame;
        let (from, to) = (walk.from.point, walk.to.point);
        let skips_at_once = smoothing == Smoothing::None || !ground.has_uniform_cost();
        // If both ends skip a node, any one that is left is in the middle of the path, and no end's own.
        let skips_both = skips_at_once && (walk.skip_last_node(ground) & walk.skip_first_node(ground));
        if smoothing == Smoothing::None {
            if !walk.legs.is_empty() || skips_both || !is_direct(ground, &walk) {
                self.push(ground.place_at(walk.from.spot).point, Movement::Walk);
            }
            for leg in walk.legs {
                watchdog.spend(4 * leg.steps() as usize)?;
                leg.spots().for_each(|spot| self.push(ground.place_at(spot).point, Movement::Walk));
            }
        } else if !walk.legs.is_empty() || !(from == to || can_skip(ground, from, walk.from.spot, to)) {
            ground.smooth(&walk, &mut self.turns, &mut self.points, watchdog)?;
            // On uniform ground, smoothing itself drops a node that lies behind an end, unless a wall is near.
            if let [_, first, .., _] = self.points[..]
                && !skips_at_once
            {
                let last = self.points[self.points.len() - 2];
                let is_shorter = last == walk.to.spot.position() && walk.skip_last_node(ground);
                if (first == walk.from.spot.position() && walk.skip_first_node(ground)) || is_shorter {
                    ground.smooth(&walk, &mut self.turns, &mut self.points, watchdog)?;
                }
            }
            if smoothing == Smoothing::Taut {
                self.tightener.tighten(ground, &mut self.points, watchdog)?;
            }
            for index in 1..self.points.len() - 1 {
                self.push(frame.in_world(self.points[index]), Movement::Walk);
            }
        }
        self.push(to, Movement::Walk);
        Ok(())
    }
}

/// Whether an unsmoothed walk that has only one node can leave it out. It stays if it is a turn on the way
/// from one cell to another.
fn is_direct(ground: &Ground, walk: &Stretch) -> bool {
    let (from, node, to) = (walk.from.point, ground.place_at(walk.from.spot).point, walk.to.point);
    let is_past = node.to(from).dot(node.to(to)) > 0.0;
    from == to
        || ((is_past || ground.frame.cell_at(from) == ground.frame.cell_at(to))
            && can_skip(ground, from, walk.from.spot, to))
}
