//! Makes a floor of some pieces of ground: its facets, its terrain, and what is in the way on it.

use smallvec::SmallVec;

use super::Strip;
use super::column::{Band, COMPARISON_WORK, ColumnRasteriser, FEW_PARTS, Fragment, HEIGHT_TOLERANCE, Piece};
use crate::error::Error;
use crate::geom::{Extent, Vec2};
use crate::scene::Terrain;
use crate::sort::SharedSort;
use crate::surface::build::parts::Part;
use crate::surface::geometry::clip::ShapeId;
use crate::surface::geometry::convex::{Convex, EPSILON, HalfPlane, SLIVER, boxes_touch};
use crate::surface::geometry::facet::Facet;
use crate::surface::heightfield::mark;

/// A wall may lean or stand back this many cells from the edge of the ground, and still be what ends it.
const NEAR_A_WALL: f64 = 0.1;
/// Ground that rises by less than this share of a step within a cell is level enough to judge a tall thing from.
const NEARLY_LEVEL: f64 = 0.25;

impl ColumnRasteriser<'_> {
    /// Adds the floor that some pieces make to a strip. There must be at least one piece, and `heights` are the
    /// lowest and the highest of them all.
    pub fn add_floor(
        &mut self,
        pieces: &[Piece],
        heights: (f64, f64),
        strip: &mut Strip,
    ) -> Result<(), Error> {
        debug_assert!(!pieces.is_empty());
        let first = pieces[0].facet;
        let centre = self.cell.centre();
        let is_in_plane = pieces[1..].iter().all(|piece| first.has_plane_of(piece.facet, self.cell));
        self.blocks.clear();
        if self.is_lattice(pieces, heights) || self.overlaps_itself(pieces, heights) {
            return Ok(());
        }
        if pieces.len() > FEW_PARTS {
            self.context.spend(COMPARISON_WORK * pieces.len() * self.fragments.len())?;
        }
        if is_in_plane {
            self.block_plane(pieces)
        } else {
            self.block_pieces(pieces, heights)
        }

        let area: f64 = pieces.iter().map(|piece| piece.area).sum();
        let hull = match pieces {
            _ if area >= 1.0 - SLIVER => ShapeId::default(),
            [only] => only.shape,
            _ => self.shapes.hull(pieces.iter().map(|piece| piece.shape)),
        };
        if !hull.is_empty() {
            self.block_low_ceilings(pieces, heights);
        }
        let is_walled = !hull.is_empty()
            && !self.blocks.is_empty()
            && !self.has_bevels(heights, 1.0 - area)
            && self.block_inside_of_walls(pieces, hull, area);
        if !hull.is_empty() && !is_in_plane && !is_walled {
            self.block_overhung_cracks(pieces, heights);
        }
        let hull = if is_walled { self.close_seams(hull) } else { hull };
        let rule = |piece: &Piece| self.rules.terrains.of(piece.facet.terrain);
        let is_barred = pieces.iter().all(|piece| !rule(piece).can_enter);
        let barred = pieces.iter().filter(|piece| !is_barred && !rule(piece).can_enter);
        self.blocks.extend(barred.map(|piece| (piece.shape, rule(piece).can_jump_over)));

        let facets = match is_in_plane {
            true => (pieces[0].number, 0),
            false => (self.list_facets(pieces, !hull.is_empty(), strip), mark::UNEVEN),
        };
        strip.push(self.cell, facets, self.terrain_at(centre, pieces), is_barred, heights);
        if !hull.is_empty() || !self.blocks.is_empty() {
            let blocks =
                self.blocks.iter().map(|&(block, can_be_jumped)| (&self.shapes[block], can_be_jumped));
            strip.outlines.outline_last(&self.shapes[hull], blocks, is_walled);
        }
        Ok(())
    }

    /// Whether the pieces are many small ledges that rise through a character's whole height, as in a portcullis.
    /// Nothing stands there, and working out the reason exactly would take longer than all the rest of a room.
    fn is_lattice(&self, pieces: &[Piece], (bottom, top): (f64, f64)) -> bool {
        let rise = |piece: &Piece| piece.facet.slope.x.abs() + piece.facet.slope.y.abs();
        pieces.len() > FEW_PARTS / 2
            && top - bottom > self.build.height + pieces.iter().map(rise).fold(0.0, f64::max)
    }

    /// Whether some of the pieces are over others, as round the post of a spiral stair. A floor has one height at each
    /// point, and this one would join every storey to every other, so the cell is left out.
    fn overlaps_itself(&self, pieces: &[Piece], (bottom, top): (f64, f64)) -> bool {
        let is_over = |upper: &Piece, lower: &Piece| {
            let (upper_shape, lower_shape) = (&self.shapes[upper.shape], &self.shapes[lower.shape]);
            upper.high - lower.low >= self.headroom()
                && upper.low > lower.low
                && !upper_shape.has_edge_past(lower_shape, EPSILON)
                && !lower_shape.has_edge_past(upper_shape, EPSILON)
        };
        top - bottom >= self.headroom()
            && pieces.iter().any(|upper| pieces.iter().any(|lower| is_over(upper, lower)))
    }

    /// Adds the list of an uneven floor's facets to a strip, and returns its number. Where something has cut a crack
    /// in a facet, that facet must not give the height there, so triangles of its pieces stand in for it.
    fn list_facets(&self, pieces: &[Piece], may_have_cracks: bool, strip: &mut Strip) -> u32 {
        let mut numbers = SmallVec::<[u32; 16]>::new();
        for piece in pieces {
            if !(piece.is_cut && may_have_cracks) {
                numbers.push(piece.number);
                continue;
            }
            let corners = &self.shapes[piece.shape];
            let fan = corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]);
            for corners in fan.filter(|corners| corners.area() > EPSILON * EPSILON) {
                numbers.push((self.parts.facets.len() + strip.cut_facets.len()) as u32);
                strip.cut_facets.push(Facet { corners, ..*piece.facet });
            }
        }
        numbers.sort_quickly();
        numbers.dedup();
        strip.uneven.push(numbers.iter().copied())
    }

    /// Returns the terrain of the top piece at a point, or of the nearest piece if none is there.
    fn terrain_at(&self, point: Vec2, pieces: &[Piece]) -> Terrain {
        let first = pieces[0].facet.terrain;
        if pieces.iter().all(|piece| piece.facet.terrain == first) {
            return first;
        }
        let rank = |piece: &Piece| {
            let depth = self.shapes[piece.shape].sides().map(|side| side.depth(point)).fold(-1e-9, f64::min);
            (depth, piece.facet.height_at(point), piece.number)
        };
        let top =
            pieces.iter().max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        top.map_or(first, |piece| piece.facet.terrain)
    }

    /// Adds a block that no jump clears, unless it is empty.
    fn block(&mut self, shape: ShapeId) {
        self.blocks.extend((!shape.is_empty()).then_some((shape, false)));
    }

    /// Finds the blocks of a floor whose pieces are in one plane.
    fn block_plane(&mut self, pieces: &[Piece]) {
        let plane = pieces[0].facet;
        // The lowest that the plane is anywhere in the cell is above this.
        let bottom = pieces[0].low - plane.slope.x.abs() - plane.slope.y.abs();
        for index in 0..self.fragments.len() {
            let other = self.fragments[index];
            let from = self.clearable(other.part);
            if other.high >= bottom + from && pieces.iter().all(|piece| piece.number != other.number) {
                let shadow = self.shadow(&other, Band { over: Some(plane), from, to: self.headroom() });
                self.block(shadow);
            }
        }
    }

    /// Finds the blocks of an uneven floor. What is too high for all the pieces is in the way throughout. The rest is
    /// so only where it touches a piece that it is too high for: the second step of a stair must not be judged from
    /// the floor beside it.
    fn block_pieces(&mut self, pieces: &[Piece], (bottom, top): (f64, f64)) {
        for index in 0..self.fragments.len() {
            let other = self.fragments[index];
            let to = self.headroom();
            let from = self.clearable(other.part);
            if other.low > top + to || other.high < bottom + from {
                continue;
            }
            if other.high >= top + from {
                let shadow = self.shadow(&other, Band { over: None, from: top + from, to: bottom + to });
                self.block(shadow);
                let is_all_of_it = shadow == other.shape;
                if !shadow.is_empty() && (is_all_of_it || top - bottom <= NEARLY_LEVEL * from) {
                    continue;
                }
            }
            for piece in pieces.iter().filter(|piece| {
                (other.high >= piece.low + from)
                    & (piece.number != other.number)
                    & boxes_touch(piece.extent, other.extent)
            }) {
                if !other.shape.is_empty() && !self.shapes[piece.shape].touches(&self.shapes[other.shape]) {
                    continue;
                }
                let mut shadow = self.shadow(&other, Band { over: Some(piece.facet), from, to });
                if shadow.is_empty() {
                    continue;
                }
                let sides: SmallVec<[HalfPlane; 8]> =
                    self.shapes[piece.shape].inner_edges(self.cell).filter_map(HalfPlane::of).collect();
                for side in sides {
                    shadow = self.shapes.keep(shadow, |at| side.depth(at.plan()) + EPSILON);
                }
                self.block(shadow);
            }
        }
    }

    /// Blocks what lies beside the pieces under a ceiling that is too low for the ground within a step of them. That
    /// ground would otherwise be filled as a crack.
    fn block_low_ceilings(&mut self, pieces: &[Piece], (bottom, top): (f64, f64)) {
        let is_a_step_up = |other: &&Fragment| {
            matches!(other.part, Part::Ground(_)) && other.low <= top + self.clearable(other.part)
        };
        let top = self.fragments.iter().filter(is_a_step_up).fold(top, |top, step| top.max(step.high));
        let band = Band { over: None, from: bottom + self.headroom(), to: top + self.headroom() };
        for index in 0..self.fragments.len() {
            let other = self.fragments[index];
            if band.from < band.to && other.high > band.from && other.low < band.to && other.area > SLIVER {
                self.block_beside(pieces, &other, band);
            }
        }
    }

    /// Blocks the parts of cracks that have something over them, more than a step above the lowest ground. A point there
    /// may have the height of that ground. A bevel between two pieces, such as a sloping riser, is the crack itself.
    fn block_overhung_cracks(&mut self, pieces: &[Piece], (bottom, top): (f64, f64)) {
        let step = self.build.max_step + HEIGHT_TOLERANCE;
        for index in 0..self.fragments.len() {
            let other = self.fragments[index];
            let overhangs = match other.part {
                Part::Slope(corners) => corners.heights().1 - corners.heights().0 > step,
                Part::Sheer(_) => true,
                Part::Ground(_) | Part::Wall(_) => false,
            };
            if overhangs && other.area > SLIVER && other.high > bottom + step && other.low < top + step {
                self.block_beside(pieces, &other, Band { over: None, from: bottom + step, to: top + step });
            }
        }
    }

    /// Blocks what of a fragment is in a band, as seen from above, except where there is a piece of ground.
    fn block_beside(&mut self, pieces: &[Piece], fragment: &Fragment, band: Band) {
        let shadow = self.shadow(fragment, band);
        let Some(shadow) = self.shapes.with_area(shadow) else { return };
        self.left.clear();
        self.left.push(shadow);
        let extent = self.shapes[shadow].extent();
        for piece in pieces.iter().filter(|piece| boxes_touch(piece.extent, extent)) {
            self.shapes.subtract(&mut self.left, piece.shape, self.cell);
        }
        self.blocks.extend(self.left.iter().map(|&part| (part, false)));
    }

    /// Whether slopes within a step of the ground's heights make up over a quarter of `void`, the area of the cell
    /// that is not ground.
    fn has_bevels(&self, (bottom, top): (f64, f64), void: f64) -> bool {
        let step = self.build.max_step + HEIGHT_TOLERANCE;
        let is_bevel = |other: &&Fragment| {
            matches!(other.part, Part::Slope(_)) && other.low >= bottom - step && other.high <= top + step
        };
        self.fragments.iter().filter(is_bevel).map(|bevel| bevel.area).sum::<f64>() > void / 4.0
    }

    /// Returns whether the ground ends mostly at blocks. If it does, the gaps between the pieces and their hull are
    /// inside a wall, and become blocks too.
    fn block_inside_of_walls(&mut self, pieces: &[Piece], hull: ShapeId, area: f64) -> bool {
        if pieces.len().max(self.blocks.len()) > 2 * FEW_PARTS {
            return true;
        }
        let vote = |(a, b): (Vec2, Vec2)| {
            let is_at_wall = self.is_by_a_block(a.along(a.to(b), 0.5), NEAR_A_WALL);
            if is_at_wall { a.distance(b) } else { -a.distance(b) }
        };
        if self.shapes[hull].area() <= area + SLIVER {
            return self.shapes[hull].inner_edges(self.cell).map(vote).sum::<f64>() > 0.0;
        }
        let is_boundary = |&(a, b): &(Vec2, Vec2)| {
            let past = HalfPlane::of((a, b)).map(|side| a.along(a.to(b), 0.5).along(side.inward, -SLIVER));
            past.is_some_and(|past| {
                !pieces.iter().any(|piece| {
                    boxes_touch(Extent { low: past, high: past }, piece.extent)
                        && self.shapes[piece.shape].holds(past)
                })
            })
        };
        let edges = pieces.iter().flat_map(|piece| self.shapes[piece.shape].inner_edges(self.cell));
        let is_walled = edges.filter(is_boundary).map(vote).sum::<f64>() > 0.0;
        if is_walled {
            self.left.clear();
            self.left.push(hull);
            pieces.iter().for_each(|piece| self.shapes.subtract(&mut self.left, piece.shape, self.cell));
            let mut gaps = std::mem::take(&mut self.left);
            gaps.retain(|&gap| !self.is_seam(gap, pieces));
            self.blocks.extend(gaps.iter().map(|&gap| (gap, false)));
            self.left = gaps;
        }
        is_walled
    }
}
