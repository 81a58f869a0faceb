//! Checks JPS and the JPS+ index against A* over single steps. The tests in `tests/` check whole answers.

use serde_json::json;

use super::astar::StepGraph;
use super::goal::Goal;
use super::jps::Jps;
use super::links::LinkEdges;
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::field::Field;
use crate::geom::Cell;
use crate::grid::Grid;
use crate::grid::ground::Ground;
use crate::grid::index::IndexQuery;
use crate::grid::narrow::spot::Spot;
use crate::limits::Limits;
use crate::scene::{Scene, World};
use crate::search::octile::Numbering;
use crate::search::{Ending, Graph, Scratch, astar};
use crate::watchdog::Watchdog;

/// Makes a grid with scattered one-cell walls and some large ones.
fn random_grid(random: &mut fastrand::Rng) -> Grid {
    let (columns, rows) = (random.i32(1..200), random.i32(1..140));
    let density = random.choice([0.0, 0.001, 0.01, 0.1, 0.25, 0.4]).unwrap();
    let mut row = |_| (0..columns).map(|_| if random.f64() < density { '#' } else { '.' }).collect();
    let mask: Vec<String> = (0..rows).map(&mut row).collect();
    let walls: Vec<_> = (0..random.u32(0..12))
        .map(|_| json!({"rect": {"x": random.i32(0..columns), "y": random.i32(0..rows), "width": random.u32(1..70), "height": random.u32(1..30)}}))
        .collect();
    let message = json!({
        "name": "s",
        "cell_size": 1,
        "variants": {"default": {"mask": {"rows": mask}, "blocked": walls}},
        "profiles": {"default": {"diagonal_cost": 1.001 + 0.998 * random.f64()}},
    });
    compiled(message)
}

fn compiled(message: serde_json::Value) -> Grid {
    let scene =
        Scene::new(serde_json::from_value(message).unwrap(), &Field::Root, &Limits::default()).unwrap();
    let (variant, profile) = (scene.variant("").unwrap(), scene.profile("").unwrap());
    let crate::scene::Layout::Cells(frame) = &scene.layout else { panic!("it is no grid") };
    Grid::compile(&variant.area, frame, profile, &mut Watchdog::unlimited()).unwrap()
}

/// Returns the cost to the goal, or `None` if it cannot be reached.
fn cost(graph: &impl Graph, grid: &Grid, start: Cell) -> Option<u64> {
    let numbering = Numbering::new(&grid.frame);
    let mut scratch = Scratch::default();
    let ending = astar(graph, numbering.node(start), u32::MAX, &mut scratch, &mut Watchdog::unlimited());
    let edges = scratch.path().windows(2);
    let cost =
        edges.map(|edge| grid.rules.octile.between(numbering.cell(edge[0]), numbering.cell(edge[1]))).sum();
    (ending == Ok(Ending::Reached)).then_some(cost)
}

#[inline(always)]
fn index_path(grid: &Grid, start: Cell, goal: Cell) -> Vec<(Cell, Cell)> {
    let mut path = Vec::new();
    let scratch = &mut Scratch::default();
    let visit = |from: Spot, to: Spot| path.push((from.cell(), to.cell()));
    let ending = grid.index.as_ref().unwrap().search(
        IndexQuery {
            open: &grid.open,
            link_edges: &LinkEdges::default(),
            start: Spot::centre_of(start),
            goal: Spot::centre_of(goal),
        },
        u32::MAX,
        scratch,
        &mut Watchdog::unlimited(),
        visit,
    );
    assert_eq!(ending, Ok(Ending::Reached));
    path
}

#[test]
fn a_large_field_of_pillars_has_no_index() {
    for (side, has_index) in [(200, true), (1200, false)] {
        let rows = vec![["..".repeat(side / 2), ".#".repeat(side / 2)]; side / 2].concat();
        let grid = compiled(json!({"name": "s", "variants": {"default": {"mask": {"rows": rows}}}}));
        assert_eq!(grid.index.is_some(), has_index);
    }
}

#[test]
fn jps_and_the_index_cost_what_astar_over_single_steps_costs() {
    let (mut reached, mut cut_off, mut indexed) = (0, 0, 0);
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let grid = random_grid(&mut random);
        let world = World::default();
        let link_edges = LinkEdges::default();
        let ground = Ground::new(&grid, &world, Default::default());
        let frame = &grid.frame;
        let octile = grid.rules.octile;
        for _ in 0..12 {
            let [start, end] =
                [(); 2].map(|()| Cell::new(random.i32(0..frame.columns), random.i32(0..frame.rows)));
            if !ground.open.is_open(start) || !ground.open.is_open(end) {
                continue;
            }
            let disc = Goal::within(random.f64() * 20.0, frame.centre(end), &ground).unwrap();
            for goal in &[Goal::at(Spot::centre_of(end)), disc] {
                let slow = cost(&StepGraph::new(&ground, &link_edges, goal), &grid, start);
                let jps = Jps {
                    cells: &ground.open,
                    numbering: Numbering::new(frame),
                    octile,
                    goal,
                    stops: None,
                    unmarked: None,
                };
                assert_eq!(cost(&jps, &grid, start), slow, "seed {seed}, {start:?} to {goal:?}");
                if slow.is_some_and(|cost| cost > octile.between(start, end)) && goal.only_spot().is_some() {
                    let portable = index_path(&grid, start, end);
                    assert_eq!(
                        portable,
                        with_best_instructions(
                            #[inline(always)]
                            || index_path(&grid, start, end)
                        )
                    );
                    assert_eq!(
                        Some(portable.iter().map(|&(from, to)| octile.between(from, to)).sum()),
                        slow,
                        "seed {seed}"
                    );
                    indexed += 1;
                }
                *(if slow.is_some() { &mut reached } else { &mut cut_off }) += 1;
            }
        }
    }
    assert!(
        indexed > 400 && reached > 2000 && cut_off > 200,
        "{reached} reached, {indexed} by the index, {cut_off} cut off"
    );
}
