//! Shows a grid as one query sees it: which points are legal, and what each cell costs.

use std::cell::RefCell;

use super::Grid;
use super::bitmap::planes::{Cells, Planes};
use super::build::clearance::Clearance;
use super::narrow::lattice::Lattice;
use super::narrow::marks::MatchMarks;
use super::narrow::spot::Spot;
use super::overlay::marks::{Mark, Marks};
use super::overlay::stamps::Stamp;
use super::spatial::line_of_sight::{CORNER_MARGIN, in_sight, is_exactly_in_sight};
use crate::backend::rules::Rules;
use crate::backend::terrain::TerrainRule;
use crate::geom::{Cell, Frame, Vec2};
use crate::scene::{Fall, GROUND, World};
use crate::search::Cost;
use crate::watchdog::{Interrupted, Watchdog};

/// A place is a legal point, in world units, with a nearby node that it can walk to. That is an open
/// cell's centre in a straight line, except in a narrow place.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec2,
    pub spot: Spot,
}

/// These are the differences that an overlay makes to the compiled grid. The default is no difference.
#[derive(Clone, Copy, Default)]
pub struct Changes<'a> {
    /// Flags or hard obstacles have closed these cells. It is `None` if they have closed none.
    pub closed: Option<&'a Planes>,
    /// These are the closed cells grown by the character's radius: all those whose centre is no longer legal.
    pub inflated: Option<&'a Planes>,
    /// These mark the narrow places that the closed cells make. It is `None` if there can be none.
    pub narrow: Option<&'a RefCell<MatchMarks>>,
    /// These stamps cover the cells that flags have closed, and not those that obstacles have.
    pub shut: &'a [Stamp],
    /// These are all the match's stamps, even those of the obstacles that the query ignores.
    pub stamps: &'a [Stamp],
    /// This is `None` if no cell has a mark.
    pub marks: Option<&'a Marks>,
    /// These are the cells that have a mark. It is `None` if `marks` is.
    pub marked: Option<&'a Planes>,
    /// Whether any cell has a soft obstacle or a visit.
    pub has_costs: bool,
}

/// The ground is a compiled grid with one match's changes applied. It is a cheap view that copies no cells.
pub struct Ground<'a> {
    pub grid: &'a Grid,
    pub world: &'a World<'a>,
    pub changes: Changes<'a>,
    pub rules: &'a Rules,
    pub clearance: &'a Clearance,
    pub frame: &'a Frame,
    /// These cells have a legal centre. Searches, snaps and drops use them.
    pub open: Cells<'a>,
    /// The character may be in these cells, and its whole radius must stay within them.
    pub enterable: Cells<'a>,
}

impl<'a> Ground<'a> {
    #[inline]
    pub fn new(grid: &'a Grid, world: &'a World<'a>, changes: Changes<'a>) -> Self {
        let enterable = grid.enterable().minus(changes.closed);
        let open = grid.open.minus(changes.inflated);
        Self {
            grid,
            world,
            changes,
            rules: &grid.rules,
            clearance: &grid.clearance,
            frame: &grid.frame,
            open,
            enterable,
        }
    }

    /// Whether the radius is over half a cell, without which no place is narrow.
    #[inline]
    pub fn may_be_narrow(&self) -> bool {
        self.grid.narrow_places.is_some()
    }

    #[inline]
    pub fn lattice(&self) -> Lattice<'_> {
        let Self { clearance, open, enterable, .. } = self;
        let compiled_nodes = self.grid.narrow_places.as_ref().and_then(|places| places.nodes.as_ref());
        Lattice {
            clearance,
            open,
            enterable,
            four_way: self.rules.four_way,
            compiled_nodes,
            changed: self.changes.inflated,
        }
    }

    /// Whether a world point is in an enterable cell, and at least the radius from every cell that is not.
    #[inline]
    pub fn is_legal(&self, point: Vec2) -> bool {
        let at = self.frame.in_cells(point);
        self.frame.holds(at)
            && self.enterable.is_open(Cell::holding(at))
            && (self.clearance.radius == 0.0
                || self.open.surrounds(Cell::holding(at))
                || self.clearance.is_kept(&self.enterable, at, at, self.clearance.callers_slack))
    }

    /// Whether the character can walk straight between two of the caller's world points. The test is exact,
    /// with no safety margin at corners.
    pub fn is_legal_segment(&self, a: Vec2, b: Vec2, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let (a, b) = (self.frame.in_cells(a), self.frame.in_cells(b));
        if !(self.frame.holds(a) && self.frame.holds(b)) {
            return Ok(false);
        }
        watchdog.spend(self.sight_work(a, b))?;
        Ok(is_exactly_in_sight(&self.enterable, a, b)
            && self.clearance.is_kept(&self.enterable, a, b, self.clearance.callers_slack))
    }

    /// Whether a segment is legal, and stays so after rounding to world units and to 32-bit floats. Its ends are in cells, and
    /// inside the grid.
    #[inline]
    pub fn is_safe_segment(&self, a: Vec2, b: Vec2) -> bool {
        // A capsule that is far wider than the margin at corners holds all the cells that the line touches.
        let margin = CORNER_MARGIN + self.grid.f32_error;
        (self.clearance.radius - self.clearance.own_slack > 4.0 * margin
            || in_sight(&self.enterable, a, b, margin))
            && self.clearance.is_kept(&self.enterable, a, b, self.clearance.own_slack)
    }

    /// Whether a point of a safe segment, in cells, can itself be the end of one. Without a radius, it must be
    /// so far inside its cell that rounding leaves it there.
    #[inline]
    pub fn is_safe_point(&self, at: Vec2) -> bool {
        let is_inside = |value: f64| (value - value.round()).abs() > self.clearance.own_slack;
        self.clearance.radius > self.clearance.callers_slack || (is_inside(at.x) && is_inside(at.y))
    }

    /// Estimates the work of testing a segment whose ends are in cells.
    #[inline]
    pub fn sight_work(&self, a: Vec2, b: Vec2) -> usize {
        let (dx, dy) = ((b.x - a.x).abs(), (b.y - a.y).abs());
        let radius = self.clearance.radius;
        8 + (dx.max(dy) / 32.0 + (dx.min(dy) + 2.0 * radius) * if radius > 0.0 { 8.0 } else { 1.0 }) as usize
    }

    /// Returns where a fall from a world point lands: at the point's x, level with the centre of the first
    /// open cell that it meets. Returns `None` if it meets none.
    pub fn ground_below(&self, point: Vec2, fall: Fall) -> Option<Vec2> {
        let at = self.frame.in_cells(point);
        // These casts saturate, so a point far outside stays outside.
        let (column, row) = (at.x.floor() as i32, at.y.floor() as i32);
        if !(0..self.frame.columns).contains(&column) {
            return None;
        }
        let last_row = self.frame.rows - 1;
        let landing = match fall {
            Fall::TowardHighY => self.open.columns.find_forward(column, row.max(0), last_row, true),
            Fall::TowardLowY | Fall::TowardLowZ => {
                self.open.columns.find_backward(column, row.min(last_row), 0, true)
            }
        }?;
        let centre = self.frame.centre(Cell::new(column, landing));
        // The x itself may be within the radius of a wall, though the centre is not.
        let below = Some(Vec2::new(point.x, centre.y)).filter(|&below| self.is_legal(below));
        let is_steady = |&below: &Vec2| self.is_legal(self.as_held(below));
        let steady =
            below.and_then(|below| [below, self.nudged_toward(below, centre)].into_iter().find(is_steady));
        Some(steady.unwrap_or(centre))
    }

    /// Returns the mark of the cell with this [`Frame::index`].
    #[inline]
    pub fn mark(&self, index: usize) -> Mark {
        self.changes.marks.map_or(Mark::NONE, |marks| marks.at(index))
    }

    /// Returns the profile's rule for a cell's terrain under the match's flags. The rules must need terrain,
    /// since the grid keeps none otherwise.
    #[inline]
    pub fn terrain(&self, cell: Cell) -> &TerrainRule {
        debug_assert!(self.rules.needs_terrain());
        let index = self.frame.index(cell);
        self.rules.terrains.of(self.mark(index).terrain().unwrap_or(self.grid.terrain[index]))
    }

    /// Whether a step out of the cell is a slide.
    #[inline]
    pub fn slides(&self, cell: Cell) -> bool {
        self.rules.can_slide && self.terrain(cell).slides
    }

    /// Returns the cost factor that all cells share, or `None` if they may differ.
    #[inline]
    pub fn uniform_factor(&self) -> Option<f64> {
        self.rules.uniform_factor.filter(|_| !self.changes.has_costs)
    }

    /// Returns what the cost of a step into the cell is multiplied by, for its terrain, soft obstacle and
    /// visits.
    #[inline(always)]
    pub fn factor(&self, cell: Cell) -> f64 {
        let index = self.frame.index(cell);
        match (self.mark(index), self.grid.terrain.get(index)) {
            (Mark::NONE, Some(&terrain)) => self.rules.terrains.of(terrain).factor,
            (mark, _) => self.marked_factor(cell, mark),
        }
    }

    fn marked_factor(&self, cell: Cell, mark: Mark) -> f64 {
        let terrain = self.rules.uniform_factor.unwrap_or_else(|| self.terrain(cell).factor);
        let soft = mark.soft_obstacle().and_then(|number| self.world.obstacles[number].cost);
        terrain * soft.unwrap_or(1.0) * f64::from(1 + mark.visits())
    }

    /// Returns the search's costs of a straight step and a diagonal one into the cell.
    #[inline(always)]
    pub fn step_costs(&self, cell: Cell) -> [Cost; 2] {
        let index = self.frame.index(cell);
        if self.mark(index) != Mark::NONE {
            return self.marked_step_costs(cell);
        }
        let terrain = self.grid.terrain.get(index).map_or(GROUND, |&terrain| terrain);
        self.rules.terrain_step_costs[usize::from(terrain)]
    }

    #[cold]
    fn marked_step_costs(&self, cell: Cell) -> [Cost; 2] {
        self.rules.step_costs(self.factor(cell))
    }

    #[inline(always)]
    pub fn step_cost(&self, cell: Cell, is_diagonal: bool) -> Cost {
        self.step_costs(cell)[usize::from(is_diagonal)]
    }

    /// Returns the factor of a step to a legal spot, which is the highest of the cells that it touches.
    pub fn factor_at(&self, spot: Spot) -> f64 {
        spot.touching_cells().map(|cell| self.factor(cell)).fold(0.0, f64::max)
    }
}
