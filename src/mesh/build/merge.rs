//! Merges triangles into convex boxes by removing each diagonal that is not needed, longest first (Hertel and
//! Mehlhorn, 1983).

use std::cmp::Reverse;

use super::arrange::Triangles;
use crate::mesh::navmesh::lattice::LatticePoint;
use crate::mesh::navmesh::patch::Patch;
use crate::mesh::navmesh::{NONE, Polygon, Side};
use crate::scene::WALL;

/// A box has at most this many sides, because a search or a raycast looks at all the sides of each box it
/// crosses.
const MOST_SIDES: u32 = 24;

/// Returns the boxes as a patch that replaces nothing. With
/// `allows_straight`, two neighbouring sides of a box may lie on one line.
pub fn merge(triangles: &Triangles, allows_straight: bool) -> Patch {
    let Triangles { starts, twins, terrains, .. } = triangles;
    let mut next: Vec<usize> = (0..starts.len()).map(|side| side / 3 * 3 + (side + 1) % 3).collect();
    let mut previous: Vec<usize> = (0..starts.len()).map(|side| side / 3 * 3 + (side + 2) % 3).collect();
    let mut is_gone: Vec<bool> = (0..starts.len()).map(|side| terrains[side / 3] == WALL).collect();
    let mut diagonals: Vec<usize> = (0..starts.len())
        .filter(|&side| {
            !is_gone[side]
                && (twins[side] as usize) < side
                && terrains[twins[side] as usize / 3] == terrains[side / 3]
        })
        .collect();
    diagonals.sort_by_cached_key(|&side| {
        let [a, b] = triangles.edge(side);
        Reverse((b - a).dot(b - a))
    });
    // The triangles of each box form a tree, whose root holds the number of the box's sides.
    let (mut leaders, mut lengths): (Vec<usize>, _) =
        ((0..terrains.len()).collect(), vec![3; terrains.len()]);
    for side in diagonals {
        let twin = twins[side] as usize;
        let is_convex = |leaving: usize, arriving: usize| {
            let turn = starts[previous[leaving]].side_of_line(starts[leaving], starts[next[next[arriving]]]);
            turn > 0 || (turn == 0 && allows_straight)
        };
        if !(is_convex(side, twin) && is_convex(twin, side)) {
            continue;
        }
        let (own, other) = (leader(&leaders, side / 3), leader(&leaders, twin / 3));
        if lengths[own] + lengths[other] - 2 <= MOST_SIDES {
            (leaders[other], lengths[own]) = (own, lengths[own] + lengths[other] - 2);
            for (leaving, arriving) in [(side, twin), (twin, side)] {
                let (before, after) = (previous[leaving], next[arriving]);
                (next[before], previous[after], is_gone[leaving]) = (after, before, true);
            }
        }
    }

    // The boxes are numbered along a Z-order curve, so that neighbours are near each other in memory.
    let mut firsts = Vec::new();
    for first in 0..starts.len() {
        firsts.extend((!is_gone[first]).then(|| (z_order(starts[first]), first)));
        let mut side = first;
        while !std::mem::replace(&mut is_gone[side], true) {
            side = next[side];
        }
    }
    firsts.sort_unstable();
    let mut numbers = vec![NONE; starts.len()];
    let mut patch = Patch::default();
    for (_, first) in firsts {
        let polygon = patch.polygons.len() as u32;
        let first_side = patch.sides.len() as u32;
        let mut side = first;
        while numbers[side] == NONE {
            numbers[side] = patch.sides.len() as u32;
            patch.sides.push(Side { start: starts[side], twin: twins[side], polygon, corner: NONE });
            side = next[side];
        }
        debug_assert!((3..=MOST_SIDES).contains(&(patch.sides.len() as u32 - first_side)));
        patch.polygons.push(Polygon {
            first: first_side,
            end: patch.sides.len() as u32,
            terrain: terrains[first / 3],
            island: NONE,
        });
    }
    for side in &mut patch.sides {
        side.twin = numbers.get(side.twin as usize).copied().unwrap_or(NONE);
    }
    patch
}

/// Returns the root of a triangle's tree.
fn leader(leaders: &[usize], mut triangle: usize) -> usize {
    while leaders[triangle] != triangle {
        triangle = leaders[triangle];
    }
    triangle
}

/// Interleaves the high sixteen bits of a point's coordinates (Morton, 1966).
fn z_order(at: LatticePoint) -> u32 {
    let spread = |coordinate: i32| {
        let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
        steps.into_iter().fold(coordinate as u32 >> 16, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(at.x) | spread(at.y) << 1
}
