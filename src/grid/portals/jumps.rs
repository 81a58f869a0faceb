//! Lists the jumps of the compiled grid for the portal graph.

use super::LeastCosts;
use super::costly_hops::CostlyHopsBuilder;
use super::tiles::{SPACING, Tiles};
use crate::geom::{Cell, CellBox};
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::spatial::line_of_sight::is_walk_open;
use crate::search::portals::Tile;
use crate::watchdog::{Interrupted, Watchdog};

/// A jump between tiles stands in for others whose ends are both within this many cells of its own.
pub const NEAR: u32 = 3;

/// Each jump is listed one way only.
#[derive(Default)]
pub struct Jumps {
    /// These are all the jumps that one tile holds, in the order of their tiles.
    pub within: Vec<(Tile, [Spot; 2])>,
    /// These are enough of the other jumps to lose no connection. Their ends must be portals.
    pub between: Vec<[Spot; 2]>,
}

impl Jumps {
    /// Lists the jumps, and adds them all to `costly_hops`.
    pub fn find(
        ground: &Ground,
        tiles: Tiles,
        costs: LeastCosts,
        costly_hops: &mut CostlyHopsBuilder,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let mut jumps = Self::default();
        for tile in (0..tiles.count()).take_while(|_| ground.rules.jump.is_some()) {
            let (cells, first) = (tiles.cells(tile), jumps.between.len());
            let mut work = 1024;
            let own = cells.rows().flat_map(|y| cells.columns().map(move |x| Cell::new(x, y)));
            for from in own.filter(|&cell| ground.open.is_open(cell)) {
                for (dx, dy) in [(1, 0), (0, 1)] {
                    let Some(to) = ground.jump(from, dx, dy, &mut work) else { continue };
                    let ends = [from, to].map(Spot::centre_of);
                    costly_hops.add(ends);
                    costly_hops.add([ends[1], ends[0]]);
                    if cells.contains(to) {
                        jumps.within.push((tile, ends));
                    } else if tiles.last_of(ends[0]) == tile
                        && tiles.shared(ends[0], ends[1]).is_none()
                        && !jumps.between[first..]
                            .iter()
                            .any(|&other| stands_in_for(other, ends, ground, costs))
                    {
                        jumps.between.push(ends);
                    }
                }
            }
            watchdog.spend(work)?;
        }
        Ok(jumps)
    }

    /// Lists the ends at which the jumps within tiles meet a line head on. A path goes on from there into the next tile, so
    /// they must be portals.
    pub fn ends_at_lines(&self) -> impl Iterator<Item = Spot> {
        self.within.iter().flat_map(|&(_, ends)| {
            let along = move |end: &Spot| if ends[0].y == ends[1].y { end.cell().x } else { end.cell().y };
            ends.into_iter().filter(move |end| along(end) % SPACING == 0)
        })
    }
}

/// Whether a path that takes one jump could take another instead, for a few more steps at most.
fn stands_in_for(kept: [Spot; 2], jump: [Spot; 2], ground: &Ground, costs: LeastCosts) -> bool {
    let is_no_costlier = |cells: CellBox, than: Spot| {
        let mut all = cells.rows().flat_map(|y| cells.columns().map(move |x| Cell::new(x, y)));
        all.all(|cell| {
            !ground.open.is_open(cell)
                || costs.steps_into(Spot::centre_of(cell))[0] <= costs.steps_into(than)[0]
        })
    };
    costs.irregular(kept[0], kept[1]) <= costs.irregular(jump[0], jump[1])
        && kept.into_iter().zip(jump).all(|(a, b)| {
            a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) <= 2 * NEAR
                && is_no_costlier(CellBox::of(a.cell()).union(CellBox::of(b.cell())), b)
                && (is_walk_open(&ground.open, a.cell(), b.cell())
                    || is_walk_open(&ground.open, b.cell(), a.cell()))
        })
}
