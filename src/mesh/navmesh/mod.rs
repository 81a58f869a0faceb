//! The navigation mesh: convex boxes in a half-edge structure, and the geometric queries on them.
//!
//! [`lattice`] defines the integer coordinates that everything here is in. Once the build has filled
//! [`Boxes`] with polygons and sides, [`Boxes::finish`] indexes them in an [`rtree`], labels the islands by
//! flood fill, and finds the [`dead_ends`] and the corners. A query then finds the box at a point with
//! [`locate`], and follows straight lines from there with [`raycast`]. [`margin`] measures how near those
//! come to the walls.

pub mod dead_ends;
pub mod lattice;
pub mod locate;
pub mod margin;
pub mod raycast;
pub mod rtree;

use std::ops::Range;
use std::sync::Arc;

use crate::geom::Extent;
use crate::scene::{Terrain, WALL};
use dead_ends::DeadEnds;
use lattice::LatticePoint;
use rtree::{Leaf, Tree, tree};

/// This number stands for no side, corner, island or other numbered thing.
pub const NONE: u32 = u32::MAX;

/// The start and the end of a segment.
pub type Edge = [LatticePoint; 2];

/// An island that is no wider than about this many lattice units was left by rounding, and is removed.
const SLIVER: f64 = 4.0;

/// Convex polygons and how they are joined. A box includes its edges, but two boxes that meet only at a
/// corner are not joined there.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    pub polygons: Vec<Polygon>,
    pub sides: Vec<Side>,
    /// These are the points where a wall juts out, so that a path may turn round it.
    pub corners: Vec<Corner>,
    /// This is the number of islands, which are sets of boxes joined by portals.
    pub islands: u32,
    pub dead_ends: DeadEnds,
    /// The first tree indexes the compiled boxes, and a second any that were added round obstacles.
    pub trees: Vec<Arc<Tree>>,
}

/// One convex box.
#[derive(Clone, Copy, Debug)]
pub struct Polygon {
    /// Its sides have the numbers `first..end`, and run anticlockwise with y upward.
    pub first: u32,
    pub end: u32,
    /// This is [`WALL`] once the box has been removed. It stays in the list, so that no numbers change.
    pub terrain: Terrain,
    pub island: u32,
}

/// A half-edge, which has its box on its left and ends where the box's next side starts.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub start: LatticePoint,
    /// This is the opposite half-edge, in the box beyond, or [`NONE`] if the side is a wall.
    pub twin: u32,
    pub polygon: u32,
    /// This is the index in [`Boxes::corners`] of the corner at its start, or [`NONE`].
    pub corner: u32,
}

/// A reflex vertex of the ground: a point where the ground spans more than half a turn between two walls.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// This wall leaves the corner. The ground lies anticlockwise from it.
    pub side: u32,
    /// This vector runs along the wall that leaves the corner.
    pub after: LatticePoint,
    /// This vector runs back along the wall that arrives at the corner.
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

    /// Returns the box beyond a side, or `None` if the side is a wall.
    #[inline]
    pub fn beyond(&self, side: u32) -> Option<u32> {
        self.twin(side).map(|twin| self.side(twin).polygon)
    }

    /// Lists the boxes that have not been removed.
    pub fn walkable(&self) -> impl Iterator<Item = u32> {
        (0..self.polygons.len() as u32).filter(|&polygon| self.polygon(polygon).terrain != WALL)
    }

    /// Lists the sides that have no box beyond them.
    pub fn walls(&self) -> impl Iterator<Item = u32> {
        self.walkable()
            .flat_map(|polygon| self.polygon(polygon).sides())
            .filter(|&side| self.twin(side).is_none())
    }

    /// Lists the sides that start at the same point as this one with no wall between. They come
    /// anticlockwise, from the wall if there is one.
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

    /// Returns the wall that leaves the start of this side and the wall that arrives there, or `None` if that
    /// point has ground all round it.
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

    /// Numbers the islands by flood fill, and removes those that are slivers.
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
            let mut done = 0;
            let mut twice_area = 0_i128;
            let mut perimeter = 0.0;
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
