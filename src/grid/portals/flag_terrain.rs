//! Works out the cheapest and the costliest terrain that flags can give each cell.

use crate::geom::{Cell, CellBox};
use crate::grid::Grid;
use crate::scene::{Terrain, WALL};

/// Returns each cell's costliest terrain under any flags, or `None` if no flag changes the grid's own.
pub fn costliest_terrain(grid: &Grid) -> Option<Vec<Terrain>> {
    terrain_under_any_flags(grid, f64::gt)
}

/// Returns each cell's cheapest terrain under any flags, or `None` if no flag can improve on the grid's own.
pub fn cheapest_terrain(grid: &Grid) -> Option<Vec<Terrain>> {
    let (rules, shapes) = (&grid.rules.terrains, &grid.conditional_shapes);
    let mut cheapest = terrain_under_any_flags(grid, f64::lt);
    // A gap that flags make may be jumped for less than a walk there costs. A wall has the least step costs of any terrain.
    if let Some(jump) = grid.rules.jump {
        let gaps = shapes.shapes.iter().filter(|shape| rules.of(shape.terrain).can_jump_over);
        for boxes in gaps.map(|shape| &shape.boxes).chain([&shapes.closed_without_shapes]) {
            if !boxes.is_empty() {
                let terrain = cheapest.get_or_insert_with(|| grid.terrain.clone());
                change_terrain(terrain, boxes, grid, |own| {
                    if rules.of(own).factor > jump.cost { WALL } else { own }
                });
            }
        }
    }
    cheapest
}

fn change_terrain(
    terrain: &mut [Terrain],
    boxes: &[CellBox],
    grid: &Grid,
    change: impl Fn(Terrain) -> Terrain,
) {
    for (cells, y) in boxes.iter().flat_map(|cells| cells.rows().map(move |y| (cells, y))) {
        let row = &mut terrain[grid.frame.index(Cell::new(cells.low.x, y))..][..cells.columns().len()];
        row.iter_mut().for_each(|own| *own = change(*own));
    }
}

/// Returns each cell's terrain under whichever flags make its factor the most preferred, or `None` if flags give no cell
/// another that can be entered.
fn terrain_under_any_flags(grid: &Grid, is_preferred: fn(&f64, &f64) -> bool) -> Option<Vec<Terrain>> {
    let rules = &grid.rules.terrains;
    let mut chosen: Option<Vec<Terrain>> = None;
    let shapes = grid.conditional_shapes.shapes.iter().filter(|_| !grid.terrain.is_empty());
    for shape in shapes.filter(|shape| rules.of(shape.terrain).can_enter) {
        change_terrain(chosen.get_or_insert_with(|| grid.terrain.clone()), &shape.boxes, grid, |own| {
            let is_kept = rules.of(own).can_enter
                && !is_preferred(&rules.of(shape.terrain).factor, &rules.of(own).factor);
            if is_kept { own } else { shape.terrain }
        });
    }
    chosen
}
