//! Finds the ground of one cell, from the parts that touch it.
//!
//! What covers a facet too closely is cut out of it. The pieces that are left join into floors wherever
//! their heights are within a step.

use super::Strip;
use super::slice::Slice;
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::{Cell, Extent, Vec3};
use crate::scene::Build;
use crate::sort::SharedSort;
use crate::surface::build::context::BuildContext;
use crate::surface::build::parts::{FACES, Part, Parts};
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{Convex, Measures, SLIVER, square, triangle_separates};
use crate::surface::geometry::facet::Facet;

/// A height may be past a limit by this much, in world units, because levels are exported in single precision.
pub const HEIGHT_TOLERANCE: f64 = 1e-4;

/// Up to this many parts, comparing each with each is not counted as work.
pub const FEW_PARTS: usize = 24;
/// Comparing two parts costs this much, in units of `max_drawing_work`.
pub const COMPARISON_WORK: usize = 2;
/// Cutting one polygon out of another costs this much, in the same units.
const CUT_WORK: usize = 64;

/// A part clipped to the cell.
#[derive(Clone, Copy)]
pub struct Fragment<'a> {
    pub number: u32,
    pub part: Part<'a>,
    /// The clipped polygon. A wall's is empty, because a wall is clipped afresh for each [`Band`].
    pub shape: ShapeId,
    /// The area as seen from above, in square cells. A wall counts as filling the cell.
    pub area: f64,
    pub low: f64,
    pub high: f64,
    pub extent: Extent,
}

/// A fragment that may be over some ground.
#[derive(Clone, Copy)]
struct Cover {
    /// An index into [`ColumnRasteriser::fragments`].
    fragment: usize,
    area: f64,
    extent: Extent,
    /// The fragment can cover only ground that has a point below the first height, and a point above the second.
    heights: [f64; 2],
}

/// A convex piece of a facet that has headroom.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub number: u32,
    pub facet: &'a Facet,
    /// Whether something that covers the facet has cut away part of its fragment.
    pub is_cut: bool,
    pub shape: ShapeId,
    pub area: f64,
    pub low: f64,
    pub high: f64,
    pub extent: Extent,
}

/// The space over some ground that must be empty.
#[derive(Clone, Copy)]
pub struct Band<'a> {
    /// `from` and `to` are heights above this facet's plane, or above zero if there is none.
    pub over: Option<&'a Facet>,
    pub from: f64,
    pub to: f64,
}

/// Finds the floors of one cell at a time. Its memory is reused from cell to cell.
pub struct ColumnRasteriser<'a> {
    pub parts: &'a Parts,
    pub rules: &'a Rules,
    pub build: Build,
    pub context: &'a BuildContext<'a>,
    pub shapes: Shapes,
    pub cell: Cell,
    pub fragments: Vec<Fragment<'a>>,
    /// The fragments that have some area. The largest is first, since it may leave nothing for the rest to cut up.
    covers: Vec<Cover>,
    /// The pieces of the current layer.
    pub pieces: Vec<Piece<'a>>,
    /// The remains of a polygon from which others are being subtracted.
    pub left: Vec<ShapeId>,
    /// The blocks of the current floor, each with whether a jump clears it.
    pub blocks: Vec<(ShapeId, bool)>,
}

impl<'a> ColumnRasteriser<'a> {
    pub fn new(parts: &'a Parts, rules: &'a Rules, build: Build, context: &'a BuildContext<'a>) -> Self {
        Self {
            parts,
            rules,
            build,
            context,
            shapes: Shapes::default(),
            cell: Cell::new(0, 0),
            fragments: Vec::new(),
            covers: Vec::new(),
            pieces: Vec::new(),
            left: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// Adds the floors of one layer, from the lowest up, by clipping polygons. The layer's facets must come first in
    /// `slices`.
    #[inline(never)]
    pub fn rasterise_exactly<'s>(
        &mut self,
        slices: impl Iterator<Item = &'s Slice<'a>>,
        strip: &mut Strip,
    ) -> Result<(), Error>
    where
        'a: 's,
    {
        let kept = self.shapes.mark();
        self.clip_to_cell(slices);
        if self.fragments.len() > FEW_PARTS {
            self.context.spend(COMPARISON_WORK * self.fragments.len() * self.fragments.len())?;
        }
        self.find_covers();
        self.pieces.clear();
        for index in 0..self.covers.len() {
            self.cut_out_covered(index, strip)?;
        }
        let mut pieces = std::mem::take(&mut self.pieces);
        pieces.shared_sort_by_float(|item| item.low);
        let mut rest = &pieces[..];
        while let Some(lowest) = rest.first() {
            let mut top = lowest.high;
            let is_apart = |piece: &Piece| {
                let is_apart = piece.low - top > self.build.max_step + HEIGHT_TOLERANCE;
                top = if is_apart { top } else { top.max(piece.high) };
                is_apart
            };
            let floor;
            (floor, rest) = rest.split_at(rest.iter().position(is_apart).unwrap_or(rest.len()));
            self.add_floor(floor, (lowest.low, top), strip)?;
        }
        self.pieces = pieces;
        self.shapes.forget_since(kept);
        Ok(())
    }

    /// Clips the slices to the cell, and keeps as fragments those that can affect the layer's ground.
    fn clip_to_cell<'s>(&mut self, slices: impl Iterator<Item = &'s Slice<'a>>)
    where
        'a: 's,
    {
        self.fragments.clear();
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for slice @ &Slice { number, part, shape, low, high, .. } in slices {
            let shape = match part {
                Part::Ground(facet) if slice.fills(self.cell) => {
                    self.shapes.add(&square(self.cell).map(|at| Vec3 { z: facet.height_at(at.plan()), ..at }))
                }
                Part::Ground(_) => self.shapes.keep_in_column(shape, self.cell.x),
                Part::Sheer(_) if high <= lowest + self.build.max_step => continue,
                _ if high <= lowest || low > highest + self.build.height => continue,
                Part::Wall(corners) => {
                    self.fragments.push(Fragment {
                        extent: corners.extent(),
                        number,
                        part,
                        shape: ShapeId::default(),
                        area: 1.0,
                        low,
                        high,
                    });
                    continue;
                }
                _ => self.shapes.keep_in_column(shape, self.cell.x),
            };
            let Measures { area, heights: (low, high), extent } = self.shapes[shape].measure();
            if let Part::Ground(_) = part {
                (lowest, highest) = (lowest.min(low), highest.max(high));
            }
            let is_idle = (low > highest + self.build.height)
                | (matches!(part, Part::Sheer(_)) & (high <= lowest + self.build.max_step));
            self.fragments.extend((!shape.is_empty() & !is_idle).then_some(Fragment {
                number,
                part,
                shape,
                area: area.abs(),
                low,
                high,
                extent,
            }));
        }
    }

    /// Returns the part of a fragment that is within a band. As seen from above, that is where it is in the way.
    pub fn shadow(&mut self, fragment: &Fragment, band: Band) -> ShapeId {
        let (base, slope) = band.over.map(|facet| (facet.corners[0], facet.slope)).unwrap_or_default();
        let rise = |at: Vec3| at.z - (base.z + base.plan().to(at.plan()).dot(slope));
        let trim =
            |shapes: &mut Shapes, shape: ShapeId| shapes.keep_between(shape, rise, (band.from, band.to));
        let (shapes, Part::Wall(corners)) = (&mut self.shapes, fragment.part) else {
            return trim(&mut self.shapes, fragment.shape);
        };
        let faces = FACES.map(|face| {
            let face = shapes.add(&face.map(|corner| corners[corner]));
            trim(shapes, face)
        });
        let section = shapes.hull(faces.into_iter());
        let section = shapes.keep_in_row(section, self.cell.y);
        shapes.keep_in_column(section, self.cell.x)
    }

    /// Returns how far above the ground a part must reach to be in the way, in world units.
    pub fn clearable(&self, part: Part) -> f64 {
        HEIGHT_TOLERANCE + if let Part::Wall(_) = part { 0.0 } else { self.build.max_step }
    }

    /// Returns the height that must be clear above the ground, in world units.
    pub fn headroom(&self) -> f64 {
        self.build.height - HEIGHT_TOLERANCE
    }

    fn find_covers(&mut self) {
        let headroom = self.headroom();
        self.covers.clear();
        for (index, fragment) in self.fragments.iter().enumerate().filter(|(_, fragment)| fragment.has_area())
        {
            let rise = match fragment.part {
                Part::Wall(_) => HEIGHT_TOLERANCE,
                Part::Sheer(_) => self.build.max_step,
                _ => -HEIGHT_TOLERANCE,
            };
            let heights = [fragment.high - rise, fragment.low - headroom];
            self.covers.push(Cover {
                fragment: index,
                area: fragment.area,
                extent: fragment.extent,
                heights,
            });
        }
        self.covers.shared_sort_by(|a, b| b.area.total_cmp(&a.area));
    }

    /// If the cover at `index` is ground, cuts out of it whatever leaves it no headroom, and adds the rest to
    /// `pieces`.
    fn cut_out_covered(&mut self, index: usize, strip: &mut Strip) -> Result<(), Error> {
        let own = self.covers[index].fragment;
        let mut cuts = 0;
        let Fragment { number, part: Part::Ground(facet), shape, area, low, high, extent } =
            self.fragments[own]
        else {
            return Ok(());
        };
        self.left.clear();
        self.left.push(shape);
        for index in 0..self.covers.len() {
            let Cover { fragment, extent: Extent { low: near, high: far }, heights, .. } = self.covers[index];
            let overlaps = (near.x < extent.high.x)
                & (extent.low.x < far.x)
                & (near.y < extent.high.y)
                & (extent.low.y < far.y);
            if !(overlaps & (low <= heights[0]) & (high >= heights[1]) & (fragment != own)) {
                continue;
            }
            let other = self.fragments[fragment];
            // Where two facets coincide, the later one covers the earlier.
            let from = match other.part {
                Part::Ground(_) if other.number > number => -HEIGHT_TOLERANCE,
                Part::Ground(_) | Part::Slope(_) => HEIGHT_TOLERANCE,
                part => self.clearable(part),
            };
            let is_beside = other.high < low + from
                || match other.part {
                    Part::Wall(_) => false,
                    Part::Sheer(_) => triangle_separates(&facet.corners, &self.shapes[other.shape]),
                    Part::Ground(Facet { corners, .. }) | Part::Slope(corners) => {
                        triangle_separates(&facet.corners, &self.shapes[other.shape])
                            || triangle_separates(corners, &self.shapes[shape])
                    }
                };
            if is_beside {
                continue;
            }
            let shadow = self.shadow(&other, Band { over: Some(facet), from, to: self.headroom() });
            if let Some(shadow) = self.shapes.with_area(shadow) {
                cuts += self.left.len();
                self.shapes.subtract(&mut self.left, shadow, self.cell);
            }
            if self.left.is_empty() {
                break;
            }
            if cuts > FEW_PARTS {
                self.context.spend(CUT_WORK * std::mem::take(&mut cuts))?;
            }
        }
        let covered = self.cell;
        let height = low.midpoint(high) as f32;
        let is_new = |&(cell, last): &(Cell, f32)| {
            cell != covered || f64::from((last - height).abs()) > self.build.max_step / 2.0
        };
        if self.left != [shape] && strip.covered.last().is_none_or(is_new) {
            strip.covered.push((covered, height));
        }
        let whole = Piece { number, facet, is_cut: false, shape, area, low, high, extent };
        self.pieces.extend(self.left.iter().map(|&left| {
            let corners = &self.shapes[left];
            let is_cut = left != shape;
            let cut = |Measures { area, heights: (low, high), extent }| Piece {
                is_cut,
                shape: left,
                area,
                low,
                high,
                extent,
                ..whole
            };
            if is_cut { cut(corners.measure()) } else { whole }
        }));
        Ok(())
    }
}

impl Fragment<'_> {
    fn has_area(&self) -> bool {
        self.area > SLIVER
    }
}
