//! Traces the barriers of each floor: the true lines of its walls and open edges, not the cells' stair-steps.

use std::ops::Range;

use smallvec::SmallVec;

use super::barrier::Barrier;
use super::convex::{Convex, HAIR, HalfPlane};
use super::cracks::Filler;
use super::floors::{FloorId, Floors, NO_FLOOR, mark};
use super::join::Side;
use super::rasterise::Outlines;
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Vec2};
use crate::grid::Rules;

/// In cells. A barrier this close to another adds nothing.
const REDUNDANT: f64 = 1e-4;

const SHARE_FLOORS: usize = 4096;

/// Each in the order of its floor.
#[derive(Default)]
pub struct Rims {
    pub barriers: Vec<(FloorId, Barrier)>,
    /// What of a cell is not the floor's, anticlockwise.
    pub holes: Vec<(FloorId, Box<[Vec2]>)>,
}

struct Tracer<'a> {
    floors: &'a Floors,
    outlines: &'a Outlines,
    rules: &'a Rules,
}

pub fn trace(
    floors: &Floors,
    outlines: &Outlines,
    rules: &Rules,
    max_step: f64,
    workshop: &Workshop,
) -> Result<Rims, Error> {
    let (tracer, filler) = (Tracer { floors, outlines, rules }, Filler { floors, outlines, max_step });
    let regions = workshop.share_out(floors.all.len(), SHARE_FLOORS, |share| {
        Ok(share.map(|floor| filler.region(floor as FloorId).map(Box::new)).collect::<Vec<_>>())
    })?;
    let region =
        |floor: FloorId| regions[floor as usize / SHARE_FLOORS][floor as usize % SHARE_FLOORS].as_deref();
    let shares = workshop.share_out(floors.all.len(), SHARE_FLOORS, |share| {
        let mut rims = Rims::default();
        for floor in share.map(|floor| floor as FloorId) {
            tracer.trace_sides(floor, region, &mut rims);
            tracer.trace_inside(floor, region(floor), &mut rims, workshop)?;
        }
        Ok(rims)
    })?;
    Ok(shares.into_iter().fold(Rims::default(), |mut all, Rims { barriers, holes }| {
        all.barriers.extend(barriers);
        all.holes.extend(holes);
        all
    }))
}

/// Those edges of a shape in a cell that do not lie along the cell's own.
fn inner_edges(shape: &Convex, cell: Cell) -> impl Iterator<Item = (Vec2, Vec2)> {
    shape.edges().filter(move |&(a, b)| {
        (0..4)
            .map(|side| Side::of(cell, side))
            .all(|side| side.position_of(a).and(side.position_of(b)).is_none())
    })
}

impl Tracer<'_> {
    /// 0 if it can be walked on, 1 if it can be jumped over, and otherwise 2.
    fn hindrance(&self, floor: FloorId) -> u8 {
        let floor = &self.floors[floor];
        if floor.is(mark::BARRED) { 2 - u8::from(self.rules.of(floor.terrain).can_jump_over) } else { 0 }
    }

    /// Wherever its ground reaches a side and no neighbour's goes on.
    fn trace_sides<'r>(
        &self,
        floor: FloorId,
        region: impl Fn(FloorId) -> Option<&'r Convex>,
        rims: &mut Rims,
    ) {
        let (own, hindrance) = (&self.floors[floor], self.hindrance(floor));
        for (number, &next) in own.next.iter().enumerate().filter(|_| hindrance < 2) {
            let side = Side::of(own.cell(), number);
            let Range { start: mut from, end } = side.stretch_of(region(floor));
            let forks =
                self.floors.forks_of(floor).iter().filter(|fork| fork.side == number).map(|fork| fork.to);
            let others = (next != NO_FLOOR).then_some(next).into_iter().chain(forks);
            let mut others: SmallVec<[(Range<f64>, u8); 2]> = others
                .map(|other| (side.stretch_of(region(other)), self.hindrance(other)))
                .filter(|(stretch, hindrance)| !stretch.is_empty() && *hindrance < 2)
                .collect();
            others.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
            let mut add = |from: f64, to: f64, can_be_jumped: bool| {
                if to - from > HAIR {
                    rims.barriers
                        .push((floor, Barrier { ends: [side.point(from), side.point(to)], can_be_jumped }));
                }
            };
            for (stretch, other_hindrance) in others {
                add(from, stretch.start.min(end), false);
                if other_hindrance > hindrance {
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
        region: Option<&Convex>,
        rims: &mut Rims,
        workshop: &Workshop,
    ) -> Result<(), Error> {
        let Some(outline) = self.outlines[floor as usize].as_ref().filter(|_| self.hindrance(floor) < 2)
        else {
            return Ok(());
        };
        let open_edges =
            || region.into_iter().flat_map(|region| inner_edges(region, self.floors[floor].cell()));
        let (cell, edges) =
            (self.floors[floor].cell(), open_edges().filter_map(|(a, b)| HalfPlane::of(a, b)));
        let edges: SmallVec<[HalfPlane; 4]> = edges.collect();
        let mut add_hole =
            |hole: &Convex| rims.holes.push((floor, hole.0.iter().map(|at| at.plan()).collect()));
        let mut found: Vec<Barrier> = Vec::new();
        let mut add =
            |(a, b): (Vec2, Vec2), can_be_jumped: bool| found.push(Barrier { ends: [a, b], can_be_jumped });
        open_edges().for_each(|edge| add(edge, false));
        for edge in &edges {
            let mut beyond = Convex::square(cell);
            beyond.keep(|at| -edge.depth(at.plan()));
            beyond.solid().inspect(&mut add_hole);
        }
        for (block, can_be_jumped) in &outline.blocks {
            let mut block = block.clone();
            edges.iter().for_each(|edge| block.keep(|at| edge.depth(at.plan()) - REDUNDANT));
            match block.clone().solid() {
                Some(block) => {
                    block.edges().for_each(|edge| add(edge, *can_be_jumped));
                    add_hole(&block);
                }
                None => block.ends().into_iter().for_each(|ends| add(ends, *can_be_jumped)),
            }
        }

        // The longest first, so that what lies along them is left out.
        let length = |barrier: &Barrier| barrier.ends[0].distance(barrier.ends[1]);
        found.sort_by(|a, b| length(b).total_cmp(&length(a)));
        if found.len() > 64 {
            workshop.spend(4 * found.len() * found.len())?;
        }
        for barrier in found {
            let covers = |other: &Barrier| {
                (barrier.can_be_jumped || !other.can_be_jumped)
                    && barrier.ends.iter().all(|&end| other.distance(end) <= HAIR / 2.0)
            };
            if !rims.barriers.iter().rev().take_while(|own| own.0 == floor).any(|(_, other)| covers(other)) {
                rims.barriers.push((floor, barrier));
            }
        }
        Ok(())
    }
}
