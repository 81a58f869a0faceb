//! Convex boxes, and how they are joined.

pub mod dead_ends;
pub mod lattice;
pub mod locate;
pub mod raycast;
pub mod rtree;

use std::ops::Range;
use std::sync::Arc;

use crate::geom::Extent;
use crate::scene::{Terrain, WALL};
use dead_ends::DeadEnds;
use lattice::LatticePoint;
use rtree::{Leaf, Tree, tree};

/// Stands for no side, corner, island or other numbered thing.
pub const NONE: u32 = u32::MAX;

/// The start and the end of a segment.
pub type Edge = [LatticePoint; 2];

/// In steps. An island that is no wider than this was left by rounding.
const SLIVER: f64 = 4.0;

/// Boxes hold their edges. Two that meet only at a corner are not joined there.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    pub polygons: Vec<Polygon>,
    pub sides: Vec<Side>,
    /// Where a wall juts out, so that a route may turn round it.
    pub corners: Vec<Corner>,
    pub islands: u32,
    pub dead_ends: DeadEnds,
    /// Of the compiled boxes, and of any that have been added round obstacles.
    pub trees: Vec<Arc<Tree>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Polygon {
    /// Its sides are numbered from here, anticlockwise with y upward.
    pub first: u32,
    pub end: u32,
    /// The wall, once it has been taken out.
    pub terrain: Terrain,
    pub island: u32,
}

/// It has its box on its left.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub start: LatticePoint,
    /// The same side in the box beyond. With [`NONE`] it is a wall.
    pub twin: u32,
    pub polygon: u32,
    /// The corner at its start, or [`NONE`].
    pub corner: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// The wall that leaves it. The ground lies anticlockwise from there.
    pub side: u32,
    /// Vectors along the wall that leaves it and back along the wall that arrives.
    pub after: LatticePoint,
    pub before: LatticePoint,
}

impl Polygon {
    #[inline]
    pub fn sides(&self) -> Range<u32> {
        self.first..self.end
    }
}

impl Boxes {
    #[inline]
    pub fn side(&self, side: u32) -> &Side {
        &self.sides[side as usize]
    }

    #[inline]
    pub fn polygon(&self, polygon: u32) -> &Polygon {
        &self.polygons[polygon as usize]
    }

    #[inline]
    pub fn next(&self, side: u32) -> u32 {
        let polygon = self.polygon(self.side(side).polygon);
        if side + 1 == polygon.end { polygon.first } else { side + 1 }
    }

    #[inline]
    pub fn previous(&self, side: u32) -> u32 {
        let polygon = self.polygon(self.side(side).polygon);
        if side == polygon.first { polygon.end - 1 } else { side - 1 }
    }

    #[inline]
    pub fn edge(&self, side: u32) -> Edge {
        [self.side(side).start, self.side(self.next(side)).start]
    }

    #[inline]
    pub fn twin(&self, side: u32) -> Option<u32> {
        Some(self.side(side).twin).filter(|&twin| twin != NONE)
    }

    /// The box beyond a side.
    #[inline]
    pub fn beyond(&self, side: u32) -> Option<u32> {
        self.twin(side).map(|twin| self.side(twin).polygon)
    }

    /// Those that have not been taken out.
    pub fn walkable(&self) -> impl Iterator<Item = u32> {
        (0..self.polygons.len() as u32).filter(|&polygon| self.polygon(polygon).terrain != WALL)
    }

    pub fn walls(&self) -> impl Iterator<Item = u32> {
        self.walkable()
            .flat_map(|polygon| self.polygon(polygon).sides())
            .filter(|&side| self.twin(side).is_none())
    }

    /// The sides that leave the same point as this one with no wall between, anticlockwise from any wall.
    #[inline]
    pub fn fan(&self, side: u32) -> impl Iterator<Item = u32> {
        let mut first = side;
        while let Some(earlier) =
            self.twin(first).map(|twin| self.next(twin)).filter(|&earlier| earlier != side)
        {
            first = earlier;
        }
        std::iter::successors(Some(first), move |&side| {
            self.twin(self.previous(side)).filter(|&later| later != first)
        })
    }

    /// The wall that leaves the point where this side starts, and the wall that arrives there.
    pub fn walls_at(&self, side: u32) -> Option<(u32, u32)> {
        let mut fan = self.fan(side);
        let leaving = fan.next().filter(|&first| self.twin(first).is_none())?;
        Some((leaving, self.previous(fan.last().unwrap_or(leaving))))
    }

    /// Indexes the boxes from `first_new` on, and works out the islands, dead ends and corners of all.
    pub fn finish(&mut self, first_new: usize) {
        let extent = |polygon: &Polygon| {
            polygon
                .sides()
                .map(|side| Extent::around(&[self.side(side).start.as_vec2()]))
                .fold(Extent::EMPTY, Extent::union)
        };
        let new = tree(
            (0..).zip(&self.polygons).skip(first_new).map(|(number, polygon)| (number, extent(polygon))),
        );
        self.trees.push(Arc::new(new));
        self.label_islands();
        self.dead_ends = DeadEnds::of(self);

        self.corners.clear();
        self.sides.iter_mut().for_each(|side| side.corner = NONE);
        for wall in self.walls().collect::<Vec<_>>() {
            let Some((_, arriving)) = self.walls_at(wall) else { continue };
            let [at, next] = self.edge(wall);
            let corner = Corner { side: wall, after: next - at, before: self.side(arriving).start - at };
            if corner.after.cross(corner.before) < 0 {
                let mut side = Some(wall);
                while let Some(leaving) = side {
                    self.sides[leaving as usize].corner = self.corners.len() as u32;
                    side = self.twin(self.previous(leaving));
                }
                self.corners.push(corner);
            }
        }
    }

    fn label_islands(&mut self) {
        self.polygons.iter_mut().for_each(|polygon| polygon.island = NONE);
        self.islands = 0;
        let mut members = Vec::new();
        for first in 0..self.polygons.len() as u32 {
            if self.polygon(first).terrain == WALL || self.polygon(first).island != NONE {
                continue;
            }
            self.polygons[first as usize].island = self.islands;
            members.clear();
            members.push(first);
            let (mut done, mut twice_area, mut perimeter) = (0, 0_i128, 0.0);
            while let Some(&polygon) = members.get(done) {
                done += 1;
                for side in self.polygon(polygon).sides() {
                    match self.beyond(side) {
                        Some(other) if self.polygon(other).island == NONE => {
                            self.polygons[other as usize].island = self.islands;
                            members.push(other);
                        }
                        Some(_) => {}
                        None => {
                            let [a, b] = self.edge(side);
                            (twice_area, perimeter) =
                                (twice_area + i128::from(a.cross(b)), perimeter + a.distance(b));
                        }
                    }
                }
            }
            if twice_area as f64 > SLIVER * perimeter {
                self.islands += 1;
            } else {
                members.iter().for_each(|&polygon| self.polygons[polygon as usize].terrain = WALL);
            }
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        // A tree's inner nodes and spare room come to about as much as its leaves.
        size_of_val(&*self.polygons)
            + size_of_val(&*self.sides)
            + size_of_val(&*self.corners)
            + self.dead_ends.size_in_bytes()
            + 2 * self.polygons.len() * size_of::<Leaf>()
    }
}
