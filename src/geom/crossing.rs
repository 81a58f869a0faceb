//! Finds where a polygon crosses itself.

use super::shape::edges;
use super::{Extent, Vec2};
use crate::sort::SharedSort;

#[derive(Debug, PartialEq, Eq)]
pub enum SelfCrossing {
    None,
    /// The edges that start at these two points cross.
    Between(usize, usize),
    /// The budget of comparisons ran out before the answer was known.
    Unknown,
}

/// Looks for two edges of a polygon that cross, by sweep and prune, and takes one from `comparisons_left` for
/// each pair that it compares. Edges that only touch or overlap do not count, so an outline may run out to a
/// hole and back.
pub fn find_self_crossing(points: &[Vec2], comparisons_left: &mut u64) -> SelfCrossing {
    let numbers: Vec<usize> =
        (0..points.len()).filter(|&index| points[index] != points[(index + 1) % points.len()]).collect();
    let points = &numbers.iter().map(|&index| points[index]).collect::<Vec<_>>();
    let mut sorted: Vec<(Extent, usize)> =
        edges(points).enumerate().map(|(index, (a, b))| (Extent::around(&[a, b]), index)).collect();
    // The sweep runs along the axis on which the edges overlap less, so that a comb is as cheap as a circle.
    let whole = Extent::around(points);
    let overlap = |axis: fn(Vec2) -> f64| {
        let total: f64 = sorted.iter().map(|(edge, _)| axis(edge.high) - axis(edge.low)).sum();
        total / (axis(whole.high) - axis(whole.low))
    };
    if overlap(|point| point.y) < overlap(|point| point.x) {
        for (edge, _) in &mut sorted {
            *edge = Extent { low: edge.low.transposed(), high: edge.high.transposed() };
        }
    }
    sorted.shared_sort_by_float(|item| item.0.low.x);

    let edge = |index: usize| (points[index], points[(index + 1) % points.len()]);
    for (position, &(extent, first)) in sorted.iter().enumerate() {
        let overlapping = sorted[position + 1..].iter().take_while(|(other, _)| other.low.x <= extent.high.x);
        for &(other, second) in overlapping {
            let Some(left) = comparisons_left.checked_sub(1) else { return SelfCrossing::Unknown };
            *comparisons_left = left;
            let near = other.low.y <= extent.high.y && extent.low.y <= other.high.y;
            let passes = |first, second| passes_through(points, first, second);
            if near
                && (straddles(edge(first), edge(second)) && straddles(edge(second), edge(first))
                    || passes(first, second)
                    || passes(second, first))
            {
                return SelfCrossing::Between(numbers[first.min(second)], numbers[first.max(second)]);
            }
        }
    }
    SelfCrossing::None
}

/// Whether a corner lies on an edge or at its start, and the outline goes from one side to the other there.
fn passes_through(points: &[Vec2], edge: usize, corner: usize) -> bool {
    let around =
        |index: usize| [index + points.len() - 1, index, index + 1].map(|index| points[index % points.len()]);
    let ([before, start, end], [from, at, to]) = (around(edge), around(corner));
    if at != start && (at.to(start).dot(at.to(end)) >= 0.0 || start.side_of_line(end, at) != 0.0) {
        return false;
    }
    let before = if at == start { before } else { start };
    // This is positive to the left of the outline as it passes through the corner, and zero on it.
    let side = |point: Vec2| {
        let sides = [before.side_of_line(at, point), at.side_of_line(end, point)];
        if before.side_of_line(at, end) >= 0.0 { sides[0].min(sides[1]) } else { sides[0].max(sides[1]) }
    };
    side(from) * side(to) < 0.0
}

/// Whether the ends of `other` lie on opposite sides of the line through `edge`, by more than rounding.
fn straddles(edge: (Vec2, Vec2), other: (Vec2, Vec2)) -> bool {
    let along = edge.0.to(edge.1);
    let side = |point: Vec2| {
        let (left, right) = (along.x * (point.y - edge.0.y), along.y * (point.x - edge.0.x));
        if (left - right).abs() > 1e-12 * (left.abs() + right.abs()) { left - right } else { 0.0 }
    };
    side(other.0) * side(other.1) < 0.0
}
