//! Puts new boxes in the place of old ones, with work in proportion to the change.

use std::ops::Range;
use std::sync::Arc;

use super::{Boxes, Corner, NONE, Polygon, Side};
use crate::geom::Extent;
use crate::geom::rtree::tree;
use crate::scene::WALL;
use crate::watchdog::{Interrupted, Watchdog};

/// New boxes, and where they go. The new boxes and sides are numbered from zero.
#[derive(Default)]
pub struct Patch {
    pub polygons: Vec<Polygon>,
    pub sides: Vec<Side>,
    /// These old boxes are removed.
    pub replaced: Vec<u32>,
    /// Each of these pairs a new side with its twin in an old box that stays.
    pub seams: Vec<(u32, u32)>,
}

impl Boxes {
    /// Returns these boxes with the patches in place. The result shares every page that they leave alone. No patch may
    /// replace a box that another replaces or is joined to.
    pub fn patched(&self, patches: &[Arc<Patch>], watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let mut boxes = self.clone();
        for patch in patches {
            watchdog.spend(64 * patch.sides.len())?;
            let new = boxes.splice(patch);
            boxes.label_islands(new.clone(), watchdog)?;
            boxes.find_corners(new);
        }
        watchdog.check()?;
        let new = self.polygons.count()..boxes.polygons.count();
        let tree = tree(new.map(|polygon| (polygon, boxes.extent(polygon))));
        boxes.trees.push(Arc::new(tree));
        Ok(boxes)
    }

    /// Exchanges the boxes and joins the seams. Returns the numbers of the new boxes.
    fn splice(&mut self, patch: &Patch) -> Range<u32> {
        let (first_polygon, first_side) = (self.polygons.count(), self.sides.count());
        patch.replaced.iter().for_each(|&polygon| self.polygons[polygon].terrain = WALL);
        self.polygons.extend(patch.polygons.iter().map(|&polygon| Polygon {
            first: first_side + polygon.first,
            end: first_side + polygon.end,
            ..polygon
        }));
        self.sides.extend(patch.sides.iter().map(|&side| Side {
            twin: if side.twin == NONE { NONE } else { first_side + side.twin },
            polygon: first_polygon + side.polygon,
            ..side
        }));
        for &(new, old) in &patch.seams {
            self.sides[first_side + new].twin = old;
            self.sides[old].twin = first_side + new;
        }
        first_polygon..self.polygons.count()
    }

    /// Numbers the corners at the vertices of the new boxes. A corner that old boxes share gets a new number too.
    fn find_corners(&mut self, new: Range<u32>) {
        let mut corners = Vec::new();
        for polygon in new.clone() {
            let polygon = *self.polygon(polygon);
            for side in polygon.sides() {
                // Each fan of new boxes begins at a wall or a seam.
                let begins_fan = self.beyond(side).is_none_or(|other| !new.contains(&other));
                if polygon.terrain == WALL || !begins_fan || self.side(side).corner != NONE {
                    continue;
                }
                let Some((wall, arriving)) = self.walls_at(side) else { continue };
                let [at, next] = self.edge(wall);
                let corner = Corner { side: wall, after: next - at, before: self.side(arriving).start - at };
                let mut number = NONE;
                if corner.after.cross(corner.before) < 0 {
                    number = self.corners.count() + corners.len() as u32;
                    corners.push(corner);
                }
                let mut leaving = Some(wall);
                while let Some(side) = leaving {
                    if self.side(side).corner != number {
                        self.sides[side].corner = number;
                    }
                    leaving = self.twin(self.previous(side));
                }
            }
        }
        self.corners.extend(corners.into_iter());
    }

    fn extent(&self, polygon: u32) -> Extent {
        let vertices = self.polygon(polygon).sides().map(|side| self.side(side).start.as_vec2());
        vertices.fold(Extent::EMPTY, |extent, at| extent.union(Extent { low: at, high: at }))
    }
}
