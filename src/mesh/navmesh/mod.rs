//! The navigation mesh: convex boxes in a half-edge structure, and the geometric queries on them.
//!
//! [`lattice`] defines the integer coordinates that everything here is in. [`Boxes`] are made and changed by a [`patch`],
//! which indexes the new boxes in an R-tree, labels their [`islands`] and finds their corners. The lists are [`paged`], so
//! patched boxes share all the rest with the originals. A query finds the box at a point with [`locate`], and follows
//! straight lines from there with [`raycast`]. [`margin`] measures how near those come to the walls. The searches look
//! through the portals by [`interval`] and skip the [`dead_ends`], and [`geodesics`] measures the walk to every corner.

pub mod dead_ends;
pub mod geodesics;
pub mod interval;
pub mod islands;
pub mod lattice;
pub mod locate;
pub mod margin;
pub mod paged;
pub mod patch;
pub mod raycast;

use std::ops::Range;
use std::sync::Arc;

use crate::geom::rtree::{Leaf, Tree};
use crate::scene::{Terrain, WALL};
use lattice::LatticePoint;
use paged::Paged;

/// This number stands for no side, corner, island or other numbered thing.
pub const NONE: u32 = u32::MAX;

/// The start and the end of a segment.
pub type Edge = [LatticePoint; 2];

/// Convex polygons and how they are joined. A box includes its edges, but two boxes that meet only at a
/// corner are not joined there.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    pub polygons: Paged<Polygon>,
    pub sides: Paged<Side>,
    /// These are the points where a wall juts out, so that a path may turn round it. A corner that a patch has removed
    /// stays in the list, but no side names it.
    pub corners: Paged<Corner>,
    /// Every island's label is less than this.
    pub next_island: u32,
    /// Whether all the ground has one terrain. Only then may a box have two sides on one line: with several
    /// terrains, a walk along that line must have a single neighbour, so that it has one cost.
    pub is_of_one_terrain: bool,
    /// The first tree indexes the compiled boxes, and the others any that were added round obstacles.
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
        &self.sides[side]
    }

    #[inline]
    pub fn polygon(&self, polygon: u32) -> &Polygon {
        &self.polygons[polygon]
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

    /// Lists the sides of a box with their edges.
    #[inline]
    pub fn edges(&self, polygon: u32) -> impl Iterator<Item = (u32, Edge)> {
        let &Polygon { first, end, .. } = self.polygon(polygon);
        let mut start = self.side(first).start;
        (first..end).map(move |side| {
            let next = self.side(if side + 1 == end { first } else { side + 1 }).start;
            (side, [std::mem::replace(&mut start, next), next])
        })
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
        (0..self.polygons.count()).filter(|&polygon| self.polygon(polygon).terrain != WALL)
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

    pub fn size_in_bytes(&self) -> usize {
        // A tree's inner nodes and spare room come to about as much as its leaves.
        self.polygons.size_in_bytes()
            + self.sides.size_in_bytes()
            + self.corners.size_in_bytes()
            + 2 * self.polygons.count() as usize * size_of::<Leaf>()
    }
}
