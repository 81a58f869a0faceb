//! Finds the move that is nearest to a wanted one, within a disc and some half-planes.
//!
//! It adds one constraint at a time, as ORCA's linear program does (van den Berg et al., 2011).

use crate::geom::Vec2;

/// A move may break a constraint by this share of the disc's radius.
const SLACK: f64 = 1e-9;

/// The moves that go at most `limit` along the unit vector `toward`.
#[derive(Clone, Copy, Debug)]
pub struct HalfPlane {
    pub toward: Vec2,
    pub limit: f64,
}

impl HalfPlane {
    /// Whether it holds a move, which is within a disc of this radius.
    pub fn holds(&self, step: Vec2, radius: f64) -> bool {
        step.dot(self.toward) <= self.limit + SLACK * radius
    }

    /// Returns the point of its edge that is nearest to `wanted`, within the disc and the other half-planes.
    pub fn nearest_on_edge(&self, wanted: Vec2, radius: f64, others: &[Self]) -> Option<Vec2> {
        let (foot, edge) = (self.toward.times(self.limit), self.toward.leftward());
        let half_chord = (radius * radius - self.limit * self.limit).sqrt();
        let (mut low, mut high) = (-half_chord, half_chord);
        for other in others {
            let (rate, room) = (edge.dot(other.toward), other.limit - foot.dot(other.toward));
            if rate.abs() <= SLACK {
                if room < -SLACK * radius {
                    return None;
                }
            } else if rate > 0.0 {
                high = high.min(room / rate);
            } else {
                low = low.max(room / rate);
            }
        }
        (self.limit.abs() <= radius && low <= high + SLACK * radius)
            .then(|| foot.along(edge, wanted.dot(edge).min(high).max(low)))
    }
}

/// Returns the allowed move that is nearest to `wanted`. Every half-plane must allow standing still.
pub fn nearest_allowed(wanted: Vec2, radius: f64, planes: &[HalfPlane]) -> Vec2 {
    let mut step = wanted.at_most(radius);
    for (index, plane) in planes.iter().enumerate() {
        debug_assert!(plane.limit >= 0.0);
        if !plane.holds(step, radius) {
            step = plane.nearest_on_edge(wanted, radius, &planes[..index]).unwrap_or_default();
        }
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sampled_move_is_nearer() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = move || Vec2::new(random.f64() * 2.0 - 1.0, random.f64() * 2.0 - 1.0);
        for count in (0..8).cycle().take(400) {
            let planes = Vec::from_iter(
                (0..count).map(|_| HalfPlane { toward: point().unit().unwrap(), limit: point().x.max(0.0) }),
            );
            let is_allowed = |step: Vec2| {
                step.length() <= 1.0 + SLACK && planes.iter().all(|plane| plane.holds(step, 1.0))
            };
            let wanted = point().times(2.0);
            let best = nearest_allowed(wanted, 1.0, &planes);
            assert!(is_allowed(best));
            let mut samples = (0..500).map(|_| point()).filter(|&step| is_allowed(step));
            assert!(samples.all(|step| step.distance(wanted) >= best.distance(wanted) - SLACK));
        }
    }
}
