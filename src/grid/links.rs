//! The links that one query can use.

use std::ops::Range;

use super::ground::{Ground, Place};
use crate::geom::{Cell, Vec2};
use crate::meter::{Meter, Stopped};
use crate::search::Cost;

/// In cells. A waypoint this close to the end of a link is that end, as after a trip through `f32`.
const END_TOLERANCE: f64 = 0.01;

/// One direction of a link.
#[derive(Clone, Copy)]
pub(super) struct Hop {
    pub from: Place,
    pub to: Place,
    /// Its place in the grid's links.
    pub link: usize,
    pub cost: Cost,
}

/// Sorted by the row and column of `from`.
#[derive(Default)]
pub(super) struct Hops(pub Vec<Hop>);

impl Hops {
    fn sorted(mut hops: Vec<Hop>) -> Self {
        hops.sort_by_key(|hop| (hop.from.cell.y, hop.from.cell.x));
        Self(hops)
    }

    pub fn reversed(&self) -> Self {
        Self::sorted(self.0.iter().map(|hop| Hop { from: hop.to, to: hop.from, ..*hop }).collect())
    }

    /// Those that leave from a run of cells.
    #[inline(always)]
    pub fn leaving_run(&self, row: i32, columns: Range<i32>) -> &[Hop] {
        if self.0.is_empty() {
            return &[];
        }
        let before =
            |column: i32| self.0.partition_point(|hop| (hop.from.cell.y, hop.from.cell.x) < (row, column));
        &self.0[before(columns.start)..before(columns.end)]
    }

    #[inline(always)]
    pub fn leaving(&self, cell: Cell) -> &[Hop] {
        self.leaving_run(cell.y, cell.x..cell.x + 1)
    }
}

impl Ground<'_> {
    /// The links that the flags allow and whose ends are legal now.
    #[inline]
    pub(super) fn hops(&self, meter: &mut Meter) -> Result<Hops, Stopped> {
        let mut hops = Vec::new();
        for (index, link) in self.grid.links.iter().enumerate() {
            meter.spend(4 * self.sight_work(link.entry, link.entry))?;
            if link.condition.holds(&self.world.flags)
                && let (Some(from), Some(to)) = (self.place(link.entry), self.place(link.exit))
            {
                let hop = Hop {
                    from,
                    to,
                    link: index,
                    cost: self.rules.search_cost(link.cost / self.frame.cell_size),
                };
                hops.push(hop);
                hops.extend(link.two_way.then_some(Hop { from: to, to: from, ..hop }));
            }
        }
        Ok(Hops::sorted(hops))
    }

    pub fn link_name(&self, link: usize) -> &str {
        &self.grid.links[link].name
    }

    /// Whether a link of this name leads from one world point to another now.
    pub fn is_link(&self, name: &str, from: Vec2, to: Vec2, meter: &mut Meter) -> Result<bool, Stopped> {
        meter.spend(self.grid.links.len())?;
        let is_at = |point: Vec2, end: Vec2| point.distance(end) <= END_TOLERANCE * self.frame.cell_size;
        Ok(self.grid.links.iter().any(|link| {
            let joins = |from, to| is_at(from, link.entry) && is_at(to, link.exit);
            link.name == name
                && (joins(from, to) || (link.two_way && joins(to, from)))
                && link.condition.holds(&self.world.flags)
                && self.place(link.entry).is_some()
                && self.place(link.exit).is_some()
        }))
    }
}
