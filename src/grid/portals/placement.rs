//! Chooses the portals among the cells of the lines between tiles.
//!
//! Every run of open cells gets one, so no connection is lost. The rest are where cheap paths are likely to cross: in
//! doors and on roads, and beside the walls and the costly ground that paths go round. On open ground they are the tiles'
//! corners and the middles of their sides, through which eight-way paths lose nothing.

use super::LeastCosts;
use super::tiles::{SIDE, SPACING, Tiles};
use crate::geom::Cell;
use crate::grid::bitmap::bits::Bits;
use crate::grid::narrow::spot::Spot;
use crate::search::Cost;

/// A stretch that is cheaper to cross than what lies beside it has a portal within about this many cells of that end.
const NEAR_AN_END: usize = 2;
/// Any other stretch has a portal if it is at least this many cells long.
const LONG_STRETCH: usize = 5;

/// A crossing with a wall on one side counts as this costly.
const WALLED: Cost = Cost::MAX / 4;

/// Adds the portals on all the lines, with repeats. `cheapest` has the least cost of a step in each tile.
pub fn place_portals(
    open: &Bits,
    tiles: Tiles,
    (costs, cheapest): (LeastCosts, &[Cost]),
    portals: &mut Vec<Spot>,
) {
    for (x, y) in (0..tiles.down).flat_map(|y| (0..tiles.across).map(move |x| (x, y))) {
        let (corner, tile) = (Cell::new(x * SPACING, y * SPACING), (y * tiles.across + x) as usize);
        if x > 0 {
            place_on_side(open, (corner, (0, 1)), (costs, cheapest[tile].min(cheapest[tile - 1])), portals);
        }
        if y > 0 {
            let before = cheapest[tile - tiles.across as usize];
            place_on_side(open, (corner, (1, 0)), (costs, cheapest[tile].min(before)), portals);
        }
    }
}

/// Returns how many cells apart the portals are on ground that costs `ratio` times the cheapest nearby. A path crosses
/// little of such ground, so even one more step there is a large share of its cost.
fn spacing(ratio: Cost, four_way: bool) -> usize {
    match ratio {
        0..4 if !four_way => 8,
        0..8 => 4,
        8..16 => 2,
        _ => 1,
    }
}

/// Adds the portals of the side that starts at a corner and runs along (dx, dy).
fn place_on_side(
    open: &Bits,
    (corner, (dx, dy)): (Cell, (i32, i32)),
    (costs, cheapest): (LeastCosts, Cost),
    portals: &mut Vec<Spot>,
) {
    let all = costs.grid.frame.all_cells();
    let cell_at = |index: usize| corner.offset(dx * index as i32, dy * index as i32);
    let cost = |cell: Cell| {
        (all.contains(cell) && open.get(cell.x, cell.y))
            .then(|| costs.steps_into(Spot::centre_of(cell))[0].min(WALLED / 4))
    };
    // A crossing is the three cells of a walk straight over the line.
    let crossings: [Option<[Cost; 3]>; SIDE as usize] = std::array::from_fn(|index| {
        let cell = cell_at(index);
        let beside = |side: i32| cost(cell.offset(side * dy, side * dx)).unwrap_or(WALLED);
        Some([beside(-1), cost(cell)?, beside(1)])
    });
    let total = |crossing: [Cost; 3]| crossing.iter().sum::<Cost>();
    let mut add = |index: usize| portals.push(Spot::centre_of(cell_at(index)));
    let mut end = 0;
    for stretch in crossings.chunk_by(|a, b| a == b) {
        let first = end;
        end += stretch.len();
        let (Some(own), last) = (stretch[0], end - 1) else { continue };
        let neighbours = [first.wrapping_sub(1), end].map(|index| crossings.get(index).copied().flatten());
        // A path that goes round something costlier keeps to that end of the stretch.
        let is_hugged = neighbours.map(|other| other.is_none_or(|other| total(own) <= total(other)));
        let is_walled = total(own) >= WALLED;
        let spacing = spacing(own[1] / cheapest, costs.grid.rules.four_way) * if is_walled { 2 } else { 1 };
        let regular = (first.next_multiple_of(spacing)..end).step_by(spacing);
        regular.clone().for_each(&mut add);
        let outermost = regular.clone().next().zip(regular.clone().next_back());
        if is_walled {
            // A path can cross in a dog-leg, where the wall changes sides.
            let is_dog_leg = neighbours[1]
                .is_some_and(|next| total(next) >= WALLED && (next[0] == WALLED) != (own[0] == WALLED));
            if is_dog_leg {
                add(last);
            } else if outermost.is_none() && is_hugged == [true; 2] {
                add(first.midpoint(last));
            }
        } else if outermost.is_some() || stretch.len() > 2 * NEAR_AN_END + 1 {
            let gaps = outermost.map_or([usize::MAX; 2], |(low, high)| [low - first, last - high]);
            let ends = [first, last].into_iter().zip(gaps).zip(is_hugged);
            ends.filter(|&((_, gap), is_hugged)| is_hugged && gap > NEAR_AN_END + 1)
                .for_each(|((index, _), _)| add(index));
            if outermost.is_none() && is_hugged == [false; 2] {
                add(first.midpoint(last));
            }
        } else if is_hugged == [true; 2] || stretch.len() >= LONG_STRETCH {
            add(first.midpoint(last));
        }
    }
}
