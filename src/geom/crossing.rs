//! Finds where a polygon crosses itself.

use super::shape::edges;
use super::{Extent, Vec2};

#[derive(Debug, PartialEq, Eq)]
pub enum SelfCrossing {
    None,
    /// The edges that start at these two points cross.
    Between(usize, usize),
    /// `comparisons_left` ran out.
    Unknown,
}

/// Edges that only touch or overlap do not count, so an outline may run out to a hole and back.
pub fn find_self_crossing(points: &[Vec2], comparisons_left: &mut u64) -> SelfCrossing {
    let mut sorted: Vec<(Extent, usize)> =
        edges(points).enumerate().map(|(index, (a, b))| (Extent::around(&[a, b]), index)).collect();
    // Sweep along the axis on which the edges overlap less: a comb is then as cheap as a circle.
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
    sorted.sort_by(|a, b| a.0.low.x.total_cmp(&b.0.low.x));

    let edge = |index: usize| (points[index], points[(index + 1) % points.len()]);
    for (position, &(extent, first)) in sorted.iter().enumerate() {
        let overlapping = sorted[position + 1..].iter().take_while(|(other, _)| other.low.x <= extent.high.x);
        for &(other, second) in overlapping {
            let Some(left) = comparisons_left.checked_sub(1) else { return SelfCrossing::Unknown };
            *comparisons_left = left;
            let near = other.low.y <= extent.high.y && extent.low.y <= other.high.y;
            if near && straddles(edge(first), edge(second)) && straddles(edge(second), edge(first)) {
                return SelfCrossing::Between(first.min(second), first.max(second));
            }
        }
    }
    SelfCrossing::None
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
