//! Pulls a path tight through a corridor of portals, by the funnel algorithm, which is also called string
//! pulling.

use crate::mesh::navmesh::Edge;
use crate::mesh::navmesh::lattice::LatticePoint;

/// Calls `turn` with each point of the shortest path after `start`, up to and including `end`. A portal is
/// its right end and then its left.
pub fn string_pull(
    start: LatticePoint,
    mut portals: &[Edge],
    end: LatticePoint,
    mut turn: impl FnMut(LatticePoint),
) {
    // From a point on a portal, its two ends would be half a turn apart, and neither left nor right.
    while let [[right, left], rest @ ..] = portals
        && start.is_on(*right, *left)
    {
        portals = rest;
    }
    while let [rest @ .., [right, left]] = portals
        && end.is_on(*right, *left)
    {
        portals = rest;
    }
    // `rays` holds the funnel's right ray and then its left: the point that each passes through, and the
    // index of the next portal after that point.
    let mut apex = start;
    let mut rays = [(start, 0); 2];
    let mut index = 0;
    'portals: while index <= portals.len() {
        let portal = portals.get(index).copied().unwrap_or([end; 2]);
        index += 1;
        for (own, other, inward) in [(0, 1, 1), (1, 0, -1)] {
            if apex.side_of_line(rays[own].0, portal[own]).signum() * inward < 0 {
                continue;
            }
            if apex.side_of_line(rays[other].0, portal[own]).signum() * inward > 0 {
                (apex, index) = rays[other];
                rays = [rays[other]; 2];
                turn(apex);
                continue 'portals;
            }
            rays[own] = (portal[own], index);
        }
    }
    turn(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(start: (i32, i32), portals: &[[(i32, i32); 2]], end: (i32, i32)) -> Vec<(i32, i32)> {
        let point = |(x, y)| LatticePoint { x, y };
        let mut turns = Vec::new();
        let portals: Vec<Edge> = portals.iter().map(|portal| portal.map(point)).collect();
        string_pull(point(start), &portals, point(end), |turn| turns.push((turn.x, turn.y)));
        turns
    }

    #[test]
    fn left_and_right_hold_on_a_portal_that_is_crossed_at_a_slant() {
        // The portal from (0,0) to (10,20) is crossed on the heading (1,3), and so from its right to its left.
        let portal = [[(10, 20), (0, 0)]];
        assert_eq!(turns((3, 4), &portal, (7, 16)), [(7, 16)]);
        assert_eq!(turns((11, 19), &portal, (15, 31)), [(10, 20), (15, 31)]);
        assert_eq!(turns((5, 10), &portal, (-7, 0)), [(-7, 0)]);
    }
}
