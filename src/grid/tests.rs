//! Jump point search against A* over single steps. The tests in `tests/` check whole answers.

use super::bitmap::Bitmap;
use super::cells::Cells;
use super::jump_points::JumpPoints;
use super::octile::{Numbering, Octile};
use super::steps::Steps;
use crate::geom::{Cell, Frame, Vec2};
use crate::meter::Meter;
use crate::search::{Ending, Scratch, astar};

#[test]
fn jump_points_cost_what_single_steps_cost() {
    let (mut scratch, mut reached, mut cut_off) = (Scratch::default(), 0, 0);
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (columns, rows) = (random.i32(1..200), random.i32(1..140));
        let density = [0.0, 0.001, 0.01, 0.1, 0.25, 0.4][seed as usize % 6];
        let mut open = Bitmap::new(columns, rows);
        for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
            open.fill(y, x..x + 1, random.f64() >= density);
        }
        for _ in 0..random.u32(0..12) {
            let (x, y) = (random.i32(0..columns), random.i32(0..rows));
            let (right, bottom) = (random.i32(x..columns).min(x + 70), random.i32(y..rows).min(y + 30));
            (y..=bottom).for_each(|row| open.fill(row, x..right + 1, false));
        }
        let cells = &Cells::new(open);
        let frame = Frame { origin: Vec2::new(0.0, 0.0), cell_size: 1.0, columns, rows, mask_shift: (0, 0) };
        let (numbering, octile) = (Numbering::new(&frame), Octile::new(1.0 + random.f64()));

        for _ in 0..12 {
            let [start, goal] = [(); 2].map(|()| Cell::new(random.i32(0..columns), random.i32(0..rows)));
            if !cells.is_open(start) || !cells.is_open(goal) {
                continue;
            }
            let cost = |scratch: &Scratch| -> u64 {
                let edges = scratch.path().windows(2);
                edges.map(|edge| octile.between(numbering.cell(edge[0]), numbering.cell(edge[1]))).sum()
            };
            let (from, meter) = (numbering.node(start), &mut Meter::unlimited());
            let slow = astar(&Steps { cells, numbering, octile, goal }, from, u32::MAX, &mut scratch, meter);
            let slow_cost = cost(&scratch);
            let fast =
                astar(&JumpPoints { cells, numbering, octile, goal }, from, u32::MAX, &mut scratch, meter);
            assert_eq!(fast, slow, "seed {seed}");
            if slow == Ok(Ending::Reached) {
                assert_eq!(cost(&scratch), slow_cost, "seed {seed}, {start:?} to {goal:?}");
                reached += 1;
            } else {
                cut_off += 1;
            }
        }
    }
    assert!(reached > 1000 && cut_off > 100, "{reached} reached, {cut_off} cut off");
}
