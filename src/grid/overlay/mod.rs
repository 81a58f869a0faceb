//! Draws one match's flags and obstacles over a compiled grid.
//!
//! [`stamps`] turns the match into boxes of cells, each with an effect. A `Drawing` writes those that close
//! cells into bitmaps, and those that change terrain or cost into [`marks`]. [`Overlay::ground`] then hands a
//! query a [`Ground`] that reads the grid through both. Between the queries of a batch, only the obstacles
//! that one ignores and the next does not, or the reverse, are redrawn.
//!
//! The bitmaps are as large as the grid, so that reading through them costs just one more load. They belong
//! to the thread and are clear between requests, and a request writes and wipes only around its own cells. So
//! the cost follows the size of the stamps and not of the grid, and nothing is kept of any match.

pub mod marks;
pub mod stamps;

use std::cell::RefCell;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{Cell, CellBox, Vec2};
use crate::grid::Grid;
use crate::grid::bitmap::planes::Planes;
use crate::grid::ground::{Changes, Ground};
use crate::grid::narrow::marks::MatchMarks;
use crate::scene::World;
use crate::watchdog::{Interrupted, Watchdog};
use marks::{Mark, Marks};
use stamps::{Effect, Stamps, work_to_fill};

/// When more obstacles than this come or go between two queries, everything is drawn again.
const MOST_REDRAWN: usize = 4;

/// Transposing or wiping a whole box costs about one unit of work for this many of its cells.
const CELLS_PER_WORK: usize = 16;

/// A thread reuses this memory from one request to the next.
#[derive(Default)]
struct Buffers {
    stamps: Stamps,
    /// This says, for each obstacle, whether the current query ignores it.
    ignored: Vec<bool>,
    /// These are the boxes of the obstacles that have come or gone since the last query.
    to_redraw: Vec<CellBox>,
    /// These cells have a count of visits in `marks`.
    visited: Vec<Cell>,
    /// The match keeps the character out of these cells.
    closed: Planes,
    /// These are the closed cells and those whose centre is too near them. It is unused if the radius rules
    /// out no centre.
    inflated: Planes,
    /// These mark the narrow places that the closed cells make. They are unused whenever `inflated` is.
    narrow: RefCell<MatchMarks>,
    marks: Marks,
    /// These are the cells that have a mark.
    marked: Planes,
}

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
}

/// An overlay applies one match to a grid, for any number of queries in turn.
pub struct Overlay<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    /// This is `None` until a query has something to draw.
    drawing: Option<Drawing<'a>>,
}

impl<'a> Overlay<'a> {
    #[inline]
    pub fn new(grid: &'a Grid, world: &'a World<'a>) -> Self {
        Self { grid, world, drawing: None }
    }

    /// Returns the ground for one query, without the obstacles that `ignore` names, and with a higher cost in
    /// the cells of the world points in `visited`. After an error the overlay must not be used again.
    #[inline]
    pub fn ground(
        &mut self,
        ignore: &'a [String],
        visited: &[Vec2],
        watchdog: &mut Watchdog,
    ) -> Result<Ground<'_>, Interrupted> {
        let (grid, world) = (self.grid, self.world);
        if world.obstacles.is_empty() && grid.conditional_shapes.shapes.is_empty() && visited.is_empty() {
            return Ok(Ground::new(grid, world, Changes::default()));
        }
        let drawing = match &mut self.drawing {
            Some(drawing) => drawing,
            none => none.insert(Drawing::new(grid, world, watchdog)?),
        };
        drawing.set_visited(&[]);
        drawing.set_ignored(world.ignored(ignore), watchdog)?;
        drawing.set_visited(visited);
        Ok(Ground::new(grid, world, drawing.changes()))
    }
}

/// This says which buffers a stamp writes to.
#[derive(Clone, Copy)]
struct Writes {
    bits: bool,
    marks: bool,
}

/// A drawing is a match as written into the thread's buffers. Dropping it wipes them.
struct Drawing<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    buffers: ThreadScratch<Buffers>,
    is_drawn: bool,
    /// Whether any stamp sets marks.
    has_marks: bool,
    /// This is the box around all the stamps, if they are so many or so large that transposing and wiping the
    /// whole box is quicker than handling each of them.
    bulk_box: Option<CellBox>,
    /// This box holds the visits of all the queries so far, whose bands are still touched.
    around_visits: Option<CellBox>,
}

impl<'a> Drawing<'a> {
    /// Gathers the match's stamps and sizes the buffers. Nothing is drawn until [`Self::set_ignored`].
    fn new(grid: &'a Grid, world: &'a World<'a>, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let mut this = Self {
            grid,
            world,
            buffers: ThreadScratch::take(&BUFFERS),
            is_drawn: false,
            has_marks: false,
            bulk_box: None,
            around_visits: None,
        };
        let Buffers { stamps, closed, inflated, narrow, ignored, .. } = &mut *this.buffers;
        closed.reshape(&grid.frame);
        closed.keep_touched_bands(&grid.frame);
        if grid.clearance.margin() > 0 {
            inflated.reshape(&grid.frame);
            narrow.get_mut().reshape(&grid.frame);
        }
        ignored.clear();
        ignored.resize(world.obstacles.len(), false);
        stamps.gather(grid, world, &mut closed.rows, watchdog)?;

        let stamps = &this.buffers.stamps.all;
        let affected = stamps.iter().map(|&(cells, _)| this.affected_by(cells));
        let work: usize = affected.clone().map(work_to_fill).sum();
        this.bulk_box = (affected.reduce(CellBox::union))
            .filter(|all| all.grown(32).columns().len() * all.grown(32).rows().len() < work * CELLS_PER_WORK);
        this.has_marks = stamps.iter().any(|&(_, effect)| this.writes_of(effect).marks);
        if this.has_marks {
            this.buffers.marks.fit(&grid.frame);
            this.buffers.marked.reshape(&grid.frame);
            this.buffers.marked.keep_touched_bands(&grid.frame);
        }
        Ok(this)
    }

    /// Makes the buffers show all but the ignored obstacles. `ignored` has one item for each obstacle.
    fn set_ignored(
        &mut self,
        ignored: impl Iterator<Item = bool>,
        watchdog: &mut Watchdog,
    ) -> Result<(), Interrupted> {
        let Buffers { stamps, ignored: before, to_redraw, .. } = &mut *self.buffers;
        watchdog.spend(before.len())?;
        to_redraw.clear();
        for ((was_ignored, cells), is_ignored) in before.iter_mut().zip(&stamps.around_obstacles).zip(ignored)
        {
            if std::mem::replace(was_ignored, is_ignored) != is_ignored {
                to_redraw.extend(*cells);
            }
        }
        if !self.is_drawn || to_redraw.len() > MOST_REDRAWN {
            self.wipe_all();
            self.is_drawn = true;
            return self.draw(self.grid.frame.all_cells(), watchdog);
        }
        while let Some(cells) = self.buffers.to_redraw.pop() {
            let cells = self.affected_by(cells);
            self.erase(cells);
            if self.grid.clearance.margin() > 0 {
                self.buffers.narrow.get_mut().invalidate(cells);
            }
            self.draw(cells, watchdog)?;
        }
        Ok(())
    }

    /// Returns a stamp's box grown by the cells whose centre it can rule out, within the grid.
    #[inline(always)]
    fn affected_by(&self, cells: CellBox) -> CellBox {
        let grown = cells.grown(self.grid.clearance.margin());
        grown.intersection(self.grid.frame.all_cells()).unwrap_or(cells)
    }

    /// Returns which buffers a stamp writes to.
    #[inline(always)]
    fn writes_of(&self, effect: Effect) -> Writes {
        match effect {
            Effect::Shut => Writes { bits: true, marks: false },
            Effect::Terrain(_) => Writes { bits: false, marks: true },
            Effect::Obstacle(number) if self.world.obstacles[number].cost.is_some() => {
                Writes { bits: false, marks: true }
            }
            // A jump must tell a hard obstacle from the water beneath it.
            Effect::Obstacle(_) => Writes { bits: true, marks: self.grid.rules.jump.is_some() },
        }
    }

    fn is_shown(&self, effect: Effect) -> bool {
        !matches!(effect, Effect::Obstacle(number) if self.buffers.ignored[number])
    }

    /// Draws every stamp that is not ignored, within `clip`.
    fn draw(&mut self, clip: CellBox, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let clearance = &self.grid.clearance;
        let by_rows = self.bulk_box.is_some();
        watchdog.spend(self.buffers.stamps.all.len())?;
        for index in 0..self.buffers.stamps.all.len() {
            let (cells, effect) = self.buffers.stamps.all[index];
            let affected = cells.grown(clearance.margin()).intersection(clip);
            let Some(affected) = affected.filter(|_| self.is_shown(effect)) else { continue };
            watchdog.spend(work_to_fill(affected))?;
            let writes = self.writes_of(effect);
            let Buffers { closed, inflated, narrow, .. } = &mut *self.buffers;
            if writes.bits && clearance.margin() > 0 {
                narrow.get_mut().invalidate(affected);
                clearance.inflate(&mut inflated.rows, cells, clip);
                if !by_rows {
                    clearance.inflate(&mut inflated.columns, cells.transposed(), clip.transposed());
                }
            }
            let Some(cells) = cells.intersection(clip) else { continue };
            match (writes.bits, by_rows) {
                (true, true) => {
                    closed.rows.fill_box(cells, true);
                    closed.touch_bands(cells);
                }
                (true, false) => closed.fill(cells, true),
                (false, _) => {}
            }
            if writes.marks {
                watchdog.spend(cells.rows().len() * cells.columns().len() / 2)?;
                self.mark(cells, effect);
            }
        }
        if let Some(cells) = self.bulk_box.and_then(|all| all.intersection(clip)) {
            let Buffers { closed, inflated, .. } = &mut *self.buffers;
            closed.rows.transpose_into(&mut closed.columns, cells);
            if clearance.margin() > 0 {
                inflated.rows.transpose_into(&mut inflated.columns, cells);
            }
        }
        Ok(())
    }

    /// Writes a stamp's effect into the marks. Where soft obstacles overlap, the costliest one counts.
    fn mark(&mut self, cells: CellBox, effect: Effect) {
        let obstacles = &self.world.obstacles;
        self.buffers.marked.fill(cells, true);
        self.buffers.marks.change(cells, &self.grid.frame, |mark| match effect {
            Effect::Shut => mark,
            Effect::Terrain(terrain) => mark.with_terrain(terrain),
            Effect::Obstacle(number) => match (obstacles[number].cost, mark.soft_obstacle()) {
                (None, _) => mark.with_hard(),
                (cost, Some(other)) if obstacles[other].cost >= cost => mark,
                _ => mark.with_soft_obstacle(number),
            },
        });
    }

    /// Clears a box, and nothing outside it.
    fn erase(&mut self, cells: CellBox) {
        self.buffers.closed.fill(cells, false);
        if self.grid.clearance.margin() > 0 {
            self.buffers.inflated.fill(cells, false);
        }
        if self.has_marks {
            self.buffers.marks.change(cells, &self.grid.frame, |_| Mark::NONE);
            self.buffers.marked.fill(cells, false);
        }
    }

    /// Clears what a stamp has written, and maybe what others near it have.
    #[inline(always)]
    fn wipe(&mut self, cells: CellBox, Writes { bits, marks }: Writes) {
        let (affected, buffers) = (self.affected_by(cells), &mut *self.buffers);
        if bits {
            buffers.closed.wipe(cells);
        }
        if bits && self.grid.clearance.margin() > 0 {
            buffers.inflated.wipe(affected);
        }
        if marks {
            buffers.marks.change(cells, &self.grid.frame, |_| Mark::NONE);
            buffers.marked.wipe(cells);
        }
    }

    /// Clears all that the stamps wrote. No deadline can stop this, but it never costs much more than one
    /// pass over the grid.
    fn wipe_all(&mut self) {
        if !self.is_drawn {
            return;
        }
        self.buffers.narrow.get_mut().clear();
        if let Some(all) = self.bulk_box {
            return self.wipe(all, Writes { bits: true, marks: self.has_marks });
        }
        for index in 0..self.buffers.stamps.all.len() {
            let (cells, effect) = self.buffers.stamps.all[index];
            self.wipe(cells, self.writes_of(effect));
        }
    }

    /// Replaces the counts of visits with one visit for each world point that is on the grid.
    fn set_visited(&mut self, points: &[Vec2]) {
        let frame = &self.grid.frame;
        let (Buffers { visited, marks, marked, .. }, around_visits) =
            (&mut *self.buffers, &mut self.around_visits);
        for cell in visited.drain(..) {
            marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(0));
            marked.fill(CellBox::of(cell), marks.at(frame.index(cell)) != Mark::NONE);
        }
        for cell in points.iter().filter_map(|&point| frame.cell_at(point)) {
            marks.fit(frame);
            marked.reshape(frame);
            marked.keep_touched_bands(frame);
            *around_visits =
                Some(around_visits.map_or(CellBox::of(cell), |all| all.union(CellBox::of(cell))));
            marked.fill(CellBox::of(cell), true);
            visited.push(cell);
            marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(mark.visits() + 1));
        }
    }

    /// Describes what is drawn. That depends only on the stamps that are shown now, and not on earlier
    /// queries, so that a query in a batch gets the same search algorithm as on its own.
    fn changes(&self) -> Changes<'_> {
        let buffers = &*self.buffers;
        let mut closes = false;
        let mut marks = false;
        let mut has_costs = !buffers.visited.is_empty();
        for &(_, effect) in buffers.stamps.all.iter().filter(|&&(_, effect)| self.is_shown(effect)) {
            let writes = self.writes_of(effect);
            closes |= writes.bits;
            marks |= writes.marks;
            has_costs |= matches!(effect, Effect::Obstacle(_)) && !writes.bits;
        }
        let has_margin = self.grid.clearance.margin() > 0;
        Changes {
            closed: closes.then_some(&buffers.closed),
            inflated: closes.then_some(if has_margin { &buffers.inflated } else { &buffers.closed }),
            narrow: (closes && has_margin).then_some(&buffers.narrow),
            shut: buffers.stamps.shut(),
            stamps: &buffers.stamps.all,
            marks: (marks || has_costs).then_some(&buffers.marks),
            marked: (marks || has_costs).then_some(&buffers.marked),
            has_costs,
        }
    }
}

impl Drop for Drawing<'_> {
    fn drop(&mut self) {
        self.set_visited(&[]);
        self.wipe_all();
        if let Some(cells) = self.around_visits {
            self.buffers.marked.wipe(cells);
        }
        self.buffers.stamps.clear();
    }
}
