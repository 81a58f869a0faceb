//! Traces the barriers of each floor: the true lines of its walls and open edges, not the cells' stair-steps.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::clutter;
use super::weld::weld;
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::Vec2;
use crate::surface::build::connect::join::Side;
use crate::surface::build::context::{SHARE_FLOORS, Workshop};
use crate::surface::build::outlines::Outlines;
use crate::surface::geometry::barrier::Barrier;
use crate::surface::geometry::clip::{Shape, Shapes};
use crate::surface::geometry::convex::{Convex, HAIR, HalfPlane};
use crate::surface::geometry::csr::Lists;
use crate::surface::heightfield::holes::Holes;
use crate::surface::heightfield::{FloorId, Floors, NO_FLOOR, mark};

/// In cells. What is no farther than this inside an open edge adds nothing to it.
const REDUNDANT: f64 = 1e-4;

pub struct Rims {
    pub barriers: Vec<Barrier>,
    /// For each, the floors that it lies on.
    pub owners: Lists<FloorId>,
    pub holes: Holes,
}

/// Each in the order of its floor.
#[derive(Default)]
struct Traced {
    barriers: Vec<(FloorId, Barrier)>,
    holes: Holes,
}

struct Tracer<'a> {
    floors: &'a Floors,
    outlines: &'a Outlines,
    rules: &'a Rules,
    /// In cells.
    radius: f64,
}

pub fn trace(
    floors: &Floors,
    outlines: &Outlines,
    rules: &Rules,
    radius: f64,
    workshop: &Workshop,
) -> Result<Rims, Error> {
    let tracer = Tracer { floors, outlines, rules, radius };
    let shares = workshop.share_out(floors.all.len(), SHARE_FLOORS, |share| {
        let (mut rims, mut shapes) = (Traced::default(), Shapes::default());
        for floor in share
            .map(|floor| floor as FloorId)
            .filter(|&floor| !floors[floor].is(mark::SHUT) && tracer.hindrance(floor) < 2)
        {
            tracer.trace_sides(floor, &mut rims);
            if !outlines.is_plain(floor) {
                tracer.trace_inside(floor, &mut shapes, &mut rims, workshop)?;
            }
        }
        let (barriers, owners) = weld(floors, &rims.barriers);
        Ok(Rims { barriers, owners, holes: rims.holes })
    })?;
    let barriers = shares.iter().map(|rims| &rims.barriers[..]).collect::<Vec<_>>().concat();
    let (owners, holes): (Vec<_>, _) = shares.into_iter().map(|rims| (rims.owners, rims.holes)).unzip();
    Ok(Rims { barriers, owners: Lists::joined(owners), holes: Holes::joined(holes) })
}

impl Tracer<'_> {
    /// 0 if it can be walked on, 1 if it can be jumped over, and otherwise 2.
    fn hindrance(&self, floor: FloorId) -> u8 {
        let floor = &self.floors[floor];
        if floor.is(mark::BARRED) {
            2 - u8::from(self.rules.terrains.of(floor.terrain).can_jump_over)
        } else {
            0
        }
    }

    /// Wherever its ground reaches a side and no neighbour's goes on.
    fn trace_sides(&self, floor: FloorId, rims: &mut Traced) {
        let region = |floor: FloorId| self.outlines.hull(floor);
        let (own, hindrance) = (&self.floors[floor], self.hindrance(floor));
        for (number, &next) in own.next.iter().enumerate() {
            if next != NO_FLOOR && self.outlines.is_plain(next) && !self.floors[next].is(mark::BARRED) {
                continue;
            }
            let side = Side::of(own.cell(), number);
            let Range { start: mut from, end } = side.stretch_of(region(floor));
            let goes_on = || {
                let beyond = side.stretch_of(region(next));
                (beyond.start <= from + HAIR)
                    & (beyond.end >= end - HAIR)
                    & (self.hindrance(next) <= hindrance)
            };
            if end - from <= HAIR || (next != NO_FLOOR && !own.is(mark::FORKS) && goes_on()) {
                continue;
            }
            let forks =
                self.floors.forks_of(floor).iter().filter(|fork| fork.side == number).map(|fork| fork.to);
            let others = (next != NO_FLOOR).then_some(next).into_iter().chain(forks);
            let mut beyond = SmallVec::<[(Range<f64>, u8); 2]>::new();
            others.for_each(|other| beyond.push((side.stretch_of(region(other)), self.hindrance(other))));
            beyond.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
            let mut add = |from: f64, to: f64, can_be_jumped: bool| {
                if to - from > HAIR {
                    rims.barriers
                        .push((floor, Barrier::new([side.point(from), side.point(to)], can_be_jumped)));
                }
            };
            for (stretch, other_hindrance) in
                beyond.iter().filter(|(stretch, hindrance)| !stretch.is_empty() && *hindrance < 2)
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

    fn trace_inside(
        &self,
        floor: FloorId,
        shapes: &mut Shapes,
        rims: &mut Traced,
        workshop: &Workshop,
    ) -> Result<(), Error> {
        let mut open_edges = SmallVec::<[HalfPlane; 4]>::new();
        for (a, b) in self.outlines.hull(floor).unwrap_or_default().inner_edges(self.floors[floor].cell()) {
            if let Some(edge) = HalfPlane::of((a, b)) {
                open_edges.push(edge);
                rims.barriers.push((floor, Barrier::new([a, b], false)));
                rims.holes.fenced.push(floor, [b, a]);
            }
        }
        shapes.forget_since(0);
        // Those that a jump clears come second.
        let mut blocks: [SmallVec<[Shape; 8]>; 2] = Default::default();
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
                rims.holes.clutter.push(floor, shapes[block].iter().map(|at| at.plan()));
            }
            blocks[0] = smallvec![hull];
        }
        let mut found = SmallVec::<[Barrier; 8]>::new();
        for (blocks, can_be_jumped) in blocks.iter().zip([false, true]) {
            let is_round_clutter = merged.is_some() && !can_be_jumped;
            let mut add = |(a, b): (Vec2, Vec2)| {
                if !clutter::is_out_of_reach((a, b), &open_edges, self.radius) {
                    found.push(Barrier { ends: [a, b], can_be_jumped, is_round_clutter });
                }
            };
            for &block in blocks {
                match shapes.solid(block) {
                    Some(block) => {
                        shapes[block].edges().for_each(&mut add);
                        if !is_round_clutter {
                            rims.holes.fenced.push(floor, shapes[block].iter().map(|at| at.plan()));
                        }
                    }
                    None => shapes[block].ends().into_iter().for_each(&mut add),
                }
            }
        }

        // The longest first, so that what lies along them is left out.
        let length = |barrier: &Barrier| barrier.ends[0].distance(barrier.ends[1]);
        found.sort_by(|a, b| length(b).total_cmp(&length(a)));
        if found.len() > 64 {
            workshop.spend(4 * found.len() * found.len())?;
        }
        for &barrier in &found {
            let covers = |other: &Barrier| {
                (barrier.can_be_jumped || !other.can_be_jumped)
                    && (barrier.is_round_clutter || !other.is_round_clutter)
                    && barrier.ends.iter().all(|&end| other.holds(end))
            };
            if !rims.barriers.iter().rev().take_while(|own| own.0 == floor).any(|(_, other)| covers(other)) {
                rims.barriers.push((floor, barrier));
            }
        }
        Ok(())
    }
}
