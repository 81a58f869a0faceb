//! Tells which shell a point is in. x and y are in cells, and heights in world units.

use crate::geom::Vec3;

/// A triangle of a shell.
#[derive(Clone, Copy)]
pub struct Face<'a> {
    /// The index of the shell, among all of them from the smallest up.
    pub shell: usize,
    pub corners: &'a [Vec3; 3],
}

impl Face<'_> {
    /// Returns 1 if a ray straight up from a point comes out of the face's front, -1 if it goes into it, and 0 if it
    /// misses. The ray is moved aside by less than any distance, so it crosses just one of two faces that share an edge.
    fn crossing(self, point: Vec3) -> i32 {
        let [a, b, c] = *self.corners;
        let side = |from: Vec3, to: Vec3| {
            let weight = from.plan().side_of_line(to.plan(), point.plan());
            let tilt = [weight, from.y - to.y, to.x - from.x].into_iter().find(|&value| value != 0.0);
            (weight.abs(), tilt.map_or(0, |tilt| if tilt > 0.0 { 1 } else { -1 }))
        };
        let ((of_a, sign), (of_b, second)) = (side(b, c), side(c, a));
        if sign != second {
            return 0;
        }
        let (of_c, third) = side(a, b);
        let rise = of_a * (a.z - point.z) + of_b * (b.z - point.z) + of_c * (c.z - point.z);
        if sign == third && rise > 0.0 { sign } else { 0 }
    }
}

/// Returns the smallest shell round a point, if that is a solid. `faces` must be in the order of their shells, and
/// include all that are straight above the point.
pub fn solid_round(point: Vec3, faces: &[Face]) -> Option<usize> {
    debug_assert!(faces.is_sorted_by_key(|face| face.shell));
    let winding = |own: &[Face]| (own[0].shell, own.iter().map(|face| face.crossing(point)).sum::<i32>());
    let smallest = faces.chunk_by(|a, b| a.shell == b.shell).map(winding).find(|&(_, winding)| winding != 0);
    smallest.filter(|&(_, winding)| winding > 0).map(|(shell, _)| shell)
}
