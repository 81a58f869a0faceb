//! Traces the barriers of each floor: the true lines of its walls and open edges, not the cells' stair-steps.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::clutter;
use super::ledges::Ledges;
use super::weld::{WELD_SIDE, weld};
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::Vec2;
use crate::sort::SharedSort;
use crate::surface::build::connect::join::Side;
use crate::surface::build::context::BuildContext;
use crate::surface::build::outlines::Outlines;
use crate::surface::geometry::barrier::Barrier;
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{Convex, EPSILON, HalfPlane};
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::holes::Holes;
use crate::surface::heightfield::{FloorId, Heightfield, NO_FLOOR, mark};

/// The part of a block that is within this many cells of an open edge adds nothing to that edge, and is cut off.
const REDUNDANT: f64 = 1e-4;
/// Looking for ledges between two facets of a floor costs this much, in units of `max_drawing_work`.
const LEDGE_WORK: usize = 8;

/// The barriers and holes of a surface, before the barriers are spread.
pub struct Contours {
    pub barriers: Vec<Barrier>,
    /// Each barrier has a list here of the floors that it lies on.
    pub owners: Csr<FloorId>,
    pub holes: Holes,
}

/// The barriers and holes of one chunk of floors, sorted by floor and not yet welded.
#[derive(Default)]
struct Traced {
    barriers: Vec<(FloorId, Barrier)>,
    holes: Holes,
}

/// How much a floor's terrain is in the profile's way, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hindrance {
    Walkable,
    Jumpable,
    Impassable,
}

struct Tracer<'a> {
    floors: &'a Heightfield,
    outlines: &'a Outlines,
    rules: &'a Rules,
    /// The profile's radius, in cells.
    radius: f64,
}

/// Returns the contours of the floors that are not shut and can be walked on or jumped over. `radius` is in cells.
pub fn trace(
    floors: &Heightfield,
    outlines: &Outlines,
    (rules, max_step): (&Rules, f64),
    radius: f64,
    context: &BuildContext,
) -> Result<Contours, Error> {
    let tracer = Tracer { floors, outlines, rules, radius };
    let ledges = Ledges { floors, outlines, max_step };
    // Each job takes whole rows of the squares within which barriers are welded.
    let (cells, top) = (floors.cells, floors.cells.low.y / WELD_SIDE * WELD_SIDE);
    let chunks = context.map_chunks((cells.high.y + 1 - top) as usize, WELD_SIDE as usize, |rows| {
        let chunk = rows.flat_map(|row| floors.in_row(top + row as i32, cells.columns()));
        let mut contours = Traced::default();
        let mut shapes = Shapes::default();
        for floor in chunk.filter(|&floor| {
            !floors[floor].is(mark::SHUT) && tracer.hindrance(floor) != Hindrance::Impassable
        }) {
            let own = &floors[floor];
            let goes_on = |&next: &FloorId| tracer.is_plain_ground(next) && ledges.are_level(floor, next);
            let has_clear_sides = !own.is(mark::FORKS) && own.next.iter().all(goes_on);
            if !has_clear_sides {
                tracer.trace_sides(floor, &mut contours);
            }
            if !outlines.is_plain(floor) {
                tracer.trace_inside(floor, &mut shapes, &mut contours, context)?;
            }
            if !has_clear_sides {
                ledges.on_sides(floor, |ends| contours.add_ledge(floor, ends));
            }
            if ledges.may_be_inside(floor) {
                context.spend(LEDGE_WORK * floors.facets_of(floor).count().pow(2))?;
                shapes.forget_since(0);
                for crack in ledges.inside(floor, &mut shapes, |ends| contours.add_ledge(floor, ends)) {
                    shapes[crack].edges().for_each(|(a, b)| contours.add_ledge(floor, [a, b]));
                    contours.holes.outlined.push(floor, shapes[crack].iter().map(|at| at.plan()));
                }
            }
        }
        let (barriers, owners) = weld(floors, &contours.barriers);
        Ok(Contours { barriers, owners, holes: contours.holes })
    })?;
    let barriers = chunks.iter().map(|contours| &contours.barriers[..]).collect::<Vec<_>>().concat();
    let (owners, holes): (Vec<_>, _) =
        chunks.into_iter().map(|contours| (contours.owners, contours.holes)).unzip();
    Ok(Contours { barriers, owners: Csr::concat(owners), holes: Holes::concat(holes) })
}

impl Traced {
    /// Adds a barrier, unless one that the floor already has covers it.
    fn add_ledge(&mut self, floor: FloorId, ends: [Vec2; 2]) {
        let mut own = self.barriers.iter().rev().take_while(|&&(other, _)| other == floor);
        let covers = |other: &Barrier| ends.iter().all(|&end| other.distance(end) <= REDUNDANT / 2.0);
        if !own.any(|(_, other)| !other.can_be_jumped && !other.is_round_clutter && covers(other)) {
            self.barriers.push((floor, Barrier::new(ends, false)));
        }
    }
}

impl Tracer<'_> {
    fn hindrance(&self, floor: FloorId) -> Hindrance {
        let floor = &self.floors[floor];
        if !floor.is(mark::BARRED) {
            Hindrance::Walkable
        } else if self.rules.terrains.of(floor.terrain).can_jump_over {
            Hindrance::Jumpable
        } else {
            Hindrance::Impassable
        }
    }

    /// Whether a floor exists, is plain, and can be walked on. A side that leads to such a floor needs no barrier.
    #[inline(always)]
    fn is_plain_ground(&self, floor: FloorId) -> bool {
        self.floors
            .all
            .get(floor as usize)
            .is_some_and(|own| !own.is(mark::BARRED) && self.outlines.is_plain(floor))
    }

    /// Adds a barrier wherever a floor's ground reaches a side of its cell, and the ground beyond is missing or is
    /// more of a hindrance.
    fn trace_sides(&self, floor: FloorId, contours: &mut Traced) {
        let hull_of = |floor: FloorId| self.outlines.hull(floor);
        let own = &self.floors[floor];
        let hindrance = self.hindrance(floor);
        for (number, &next) in own.next.iter().enumerate() {
            if self.is_plain_ground(next) {
                continue;
            }
            let side = Side::of(own.cell(), number);
            let Range { start: mut from, end } = side.stretch_of(hull_of(floor));
            let goes_on = || {
                let beyond = side.stretch_of(hull_of(next));
                (beyond.start <= from + EPSILON)
                    & (beyond.end >= end - EPSILON)
                    & (self.hindrance(next) <= hindrance)
            };
            if end - from <= EPSILON || (next != NO_FLOOR && !own.is(mark::FORKS) && goes_on()) {
                continue;
            }
            let mut beyond = SmallVec::<[(Range<f64>, Hindrance); 2]>::new();
            beyond.extend((next != NO_FLOOR).then(|| (side.stretch_of(hull_of(next)), self.hindrance(next))));
            for fork in self.floors.forks_of(floor).iter().filter(|fork| fork.side == number) {
                // A walk takes the fork only along the stretch that it had before cracks were filled.
                let stretch = fork.stretch.start - EPSILON..fork.stretch.end + EPSILON;
                // Two walks that pass either side of an end go on to different floors, so none may pass through it.
                for end in
                    [stretch.start, stretch.end].into_iter().filter(|end| (end - end.round()).abs() > EPSILON)
                {
                    contours.barriers.push((floor, Barrier::new([side.point(end); 2], false)));
                }
                beyond.push((stretch, self.hindrance(fork.to)));
            }
            beyond.shared_sort_by_float(|item| item.0.start);
            let mut add = |from: f64, to: f64, can_be_jumped: bool| {
                if to - from > EPSILON {
                    contours
                        .barriers
                        .push((floor, Barrier::new([side.point(from), side.point(to)], can_be_jumped)));
                }
            };
            for (stretch, other_hindrance) in beyond
                .iter()
                .filter(|(stretch, hindrance)| !stretch.is_empty() && *hindrance != Hindrance::Impassable)
            {
                add(from, stretch.start.min(end), false);
                if *other_hindrance > hindrance {
                    add(from.max(stretch.start), stretch.end.min(end), true);
                }
                from = from.max(stretch.end);
            }
            add(from, end, false);
        }
    }

    /// Adds the barriers and holes within a floor's cell: those of its blocks, and of the open edges at which its
    /// hull ends.
    fn trace_inside(
        &self,
        floor: FloorId,
        shapes: &mut Shapes,
        contours: &mut Traced,
        context: &BuildContext,
    ) -> Result<(), Error> {
        let mut open_edges = SmallVec::<[HalfPlane; 4]>::new();
        for (a, b) in self.outlines.hull(floor).unwrap_or_default().inner_edges(self.floors[floor].cell()) {
            if let Some(edge) = HalfPlane::of((a, b)) {
                open_edges.push(edge);
                contours.barriers.push((floor, Barrier::new([a, b], false)));
                contours.holes.outlined.push(floor, [b, a]);
            }
        }
        shapes.forget_since(0);
        // The first list has the blocks that no jump clears, and the second has the others.
        let mut blocks: [SmallVec<[ShapeId; 8]>; 2] = Default::default();
        for (block, can_be_jumped) in self.outlines.blocks(floor) {
            let whole = shapes.add(block);
            let block = open_edges
                .iter()
                .fold(whole, |block, edge| shapes.keep(block, |at| edge.depth(at.plan()) - REDUNDANT));
            blocks[usize::from(can_be_jumped)].extend((!block.is_empty()).then_some(block));
        }
        if blocks.iter().all(|blocks| blocks.is_empty()) {
            return Ok(());
        }
        let merged = clutter::merge(&blocks[0], &open_edges, self.radius, shapes);
        if let Some(hull) = merged {
            for &block in &blocks[0] {
                contours.holes.clutter.push(floor, shapes[block].iter().map(|at| at.plan()));
            }
            blocks[0] = smallvec![hull];
        }
        let mut found = SmallVec::<[Barrier; 8]>::new();
        for (blocks, can_be_jumped) in blocks.iter().zip([false, true]) {
            let is_round_clutter = merged.is_some() && !can_be_jumped;
            let mut add = |(a, b): (Vec2, Vec2)| {
                if !clutter::is_redundant((a, b), &open_edges, self.radius) {
                    found.push(Barrier { is_round_clutter, ..Barrier::new([a, b], can_be_jumped) });
                }
            };
            for &block in blocks {
                match shapes.with_area(block) {
                    Some(block) => {
                        shapes[block].edges().for_each(&mut add);
                        if !is_round_clutter {
                            contours.holes.outlined.push(floor, shapes[block].iter().map(|at| at.plan()));
                        }
                    }
                    None => shapes[block].ends().into_iter().for_each(&mut add),
                }
            }
        }

        // The longest barriers go first, so that the shorter ones that lie along them are left out.
        let length = |barrier: &Barrier| barrier.ends[0].distance(barrier.ends[1]);
        found.shared_sort_by(|a, b| length(b).total_cmp(&length(a)));
        if found.len() > 64 {
            context.spend(4 * found.len() * found.len())?;
        }
        for &barrier in &found {
            let covers = |other: &Barrier| {
                (barrier.can_be_jumped || !other.can_be_jumped)
                    && (barrier.is_round_clutter || !other.is_round_clutter)
                    && barrier.ends.iter().all(|&end| other.holds(end))
            };
            if !contours
                .barriers
                .iter()
                .rev()
                .take_while(|own| own.0 == floor)
                .any(|(_, other)| covers(other))
            {
                contours.barriers.push((floor, barrier));
            }
        }
        Ok(())
    }
}
