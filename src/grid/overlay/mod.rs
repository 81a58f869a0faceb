//! One match laid over a compiled grid.
//!
//! Its bitmaps are as large as the grid, so that reading through them is one more load. But they are a
//! thread's own, and clear between requests, and a request writes and wipes only around its own cells. So
//! the cost follows the obstacles and the flags' shapes, and nothing is kept of any match.

pub mod marks;
pub mod stamps;

use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{Cell, CellBox, Vec2};
use crate::grid::Grid;
use crate::grid::bitmap::planes::Planes;
use crate::grid::ground::{Changes, Ground};
use crate::scene::World;
use crate::watchdog::{Interrupted, Watchdog};
use marks::{Mark, Marks};
use stamps::{Effect, Stamps, work_to_fill};

/// When more obstacles than this come or go between two queries, all is drawn again.
const MOST_REDRAWN: usize = 4;

/// Transposing or wiping a whole box costs about one unit of work for this many of its cells.
const CELLS_PER_WORK: usize = 16;

#[derive(Default)]
struct Buffers {
    stamps: Stamps,
    /// For each obstacle, whether the current query leaves it out.
    ignored: Vec<bool>,
    to_redraw: Vec<CellBox>,
    visited: Vec<Cell>,
    /// The cells that cannot be entered now.
    closed: Planes,
    /// Those, and the cells whose centre is too near them. Unused if the radius rules out no centre.
    inflated: Planes,
    marks: Marks,
}

thread_local! {
    static BUFFERS: ScratchSlot<Buffers> = const { ScratchSlot::new(None) };
}

pub struct Overlay<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    /// Begun only if there is something to draw.
    drawing: Option<Drawing<'a>>,
}

impl<'a> Overlay<'a> {
    #[inline]
    pub fn new(grid: &'a Grid, world: &'a World<'a>) -> Self {
        Self { grid, world, drawing: None }
    }

    /// The ground for one query. After an error the overlay must not be used again.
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

struct Drawing<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    buffers: ThreadScratch<Buffers>,
    is_drawn: bool,
    /// Some piece sets marks.
    has_marks: bool,
    /// The box around all the pieces, if they are so many or so large that it is quicker to transpose and
    /// to wipe that than each of them.
    bulk_box: Option<CellBox>,
}

impl<'a> Drawing<'a> {
    fn new(grid: &'a Grid, world: &'a World<'a>, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let mut this = Self {
            grid,
            world,
            buffers: ThreadScratch::take(&BUFFERS),
            is_drawn: false,
            has_marks: false,
            bulk_box: None,
        };
        let Buffers { stamps, closed, inflated, ignored, .. } = &mut *this.buffers;
        closed.reshape(&grid.frame);
        if grid.clearance.margin() > 0 {
            inflated.reshape(&grid.frame);
        }
        ignored.clear();
        ignored.resize(world.obstacles.len(), false);
        stamps.gather(grid, world, &mut closed.rows, watchdog)?;

        let stamps = &this.buffers.stamps.all;
        let affected = stamps.iter().map(|&(cells, _)| this.affected_by(cells));
        let work: usize = affected.clone().map(work_to_fill).sum();
        this.bulk_box = (affected.reduce(CellBox::union))
            .filter(|all| all.grown(32).columns().len() * all.grown(32).rows().len() < work * CELLS_PER_WORK);
        this.has_marks = stamps.iter().any(|&(_, effect)| this.writes_of(effect).1);
        if this.has_marks {
            this.buffers.marks.fit(&grid.frame);
        }
        Ok(this)
    }

    /// Makes the bitmaps show all but the ignored obstacles.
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
            self.wipe(cells, true, self.has_marks);
            self.draw(cells, watchdog)?;
        }
        Ok(())
    }

    fn affected_by(&self, cells: CellBox) -> CellBox {
        let grown = cells.grown(self.grid.clearance.margin());
        grown.intersection(self.grid.frame.all_cells()).unwrap_or(cells)
    }

    /// Whether a piece sets bits, and whether it sets marks.
    fn writes_of(&self, effect: Effect) -> (bool, bool) {
        match effect {
            Effect::Shut => (true, false),
            Effect::Terrain(_) => (false, true),
            Effect::Obstacle(number) if self.world.obstacles[number].cost.is_some() => (false, true),
            // A jump must tell a hard obstacle from the water beneath it.
            Effect::Obstacle(_) => (true, self.grid.rules.jump.is_some()),
        }
    }

    fn is_shown(&self, effect: Effect) -> bool {
        !matches!(effect, Effect::Obstacle(number) if self.buffers.ignored[number])
    }

    fn draw(&mut self, clip: CellBox, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let (clearance, by_rows) = (&self.grid.clearance, self.bulk_box.is_some());
        watchdog.spend(self.buffers.stamps.all.len())?;
        for index in 0..self.buffers.stamps.all.len() {
            let (cells, effect) = self.buffers.stamps.all[index];
            let affected = cells.grown(clearance.margin()).intersection(clip);
            let Some(affected) = affected.filter(|_| self.is_shown(effect)) else { continue };
            watchdog.spend(work_to_fill(affected))?;
            let ((sets_bits, sets_marks), Buffers { closed, inflated, .. }) =
                (self.writes_of(effect), &mut *self.buffers);
            if sets_bits && clearance.margin() > 0 {
                clearance.inflate(&mut inflated.rows, cells, clip);
                if !by_rows {
                    clearance.inflate(&mut inflated.columns, cells.transposed(), clip.transposed());
                }
            }
            let Some(cells) = cells.intersection(clip) else { continue };
            match (sets_bits, by_rows) {
                (true, true) => closed.rows.fill_box(cells, true),
                (true, false) => closed.fill(cells, true),
                (false, _) => {}
            }
            if sets_marks {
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

    fn mark(&mut self, cells: CellBox, effect: Effect) {
        let obstacles = &self.world.obstacles;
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

    fn wipe(&mut self, cells: CellBox, bits: bool, marks: bool) {
        if bits {
            self.buffers.closed.fill(cells, false);
        }
        if bits && self.grid.clearance.margin() > 0 {
            self.buffers.inflated.fill(cells, false);
        }
        if marks {
            self.buffers.marks.change(cells, &self.grid.frame, |_| Mark::NONE);
        }
    }

    /// No deadline can stop this, but it never costs much more than one pass over the grid.
    fn wipe_all(&mut self) {
        if !self.is_drawn {
            return;
        }
        if let Some(all) = self.bulk_box {
            return self.wipe(all, true, self.has_marks);
        }
        for index in 0..self.buffers.stamps.all.len() {
            let (cells, effect) = self.buffers.stamps.all[index];
            let (bits, marks) = self.writes_of(effect);
            self.wipe(self.affected_by(cells), bits, marks);
        }
    }

    /// Replaces the visited cells.
    fn set_visited(&mut self, points: &[Vec2]) {
        let (frame, Buffers { visited, marks, .. }) = (&self.grid.frame, &mut *self.buffers);
        visited.drain(..).for_each(|cell| marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(0)));
        for cell in points.iter().filter_map(|&point| frame.cell_at(point)) {
            marks.fit(frame);
            visited.push(cell);
            marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(mark.visits() + 1));
        }
    }

    /// What is shown decides this, not what was drawn for earlier queries, so that a query in a batch
    /// gets the same engine as on its own.
    fn changes(&self) -> Changes<'_> {
        let buffers = &*self.buffers;
        let (mut closes, mut marks, mut has_costs) = (false, false, !buffers.visited.is_empty());
        for &(_, effect) in buffers.stamps.all.iter().filter(|&&(_, effect)| self.is_shown(effect)) {
            let (sets_bits, sets_marks) = self.writes_of(effect);
            closes |= sets_bits;
            marks |= sets_marks;
            has_costs |= matches!(effect, Effect::Obstacle(_)) && !sets_bits;
        }
        let has_margin = self.grid.clearance.margin() > 0;
        Changes {
            closed: closes.then_some(&buffers.closed),
            inflated: closes.then_some(if has_margin { &buffers.inflated } else { &buffers.closed }),
            shut: buffers.stamps.shut(),
            marks: (marks || has_costs).then_some(&buffers.marks),
            has_costs,
        }
    }
}

impl Drop for Drawing<'_> {
    fn drop(&mut self) {
        self.set_visited(&[]);
        self.wipe_all();
        self.buffers.stamps.clear();
    }
}
