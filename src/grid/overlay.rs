//! One match laid over a compiled grid.
//!
//! Its bitmaps are as large as the grid, so that reading through them is one more load. But they are a
//! thread's own, and clear between requests, and a request writes and wipes only its own cells. So the
//! cost follows the obstacles and the flags' shapes, and nothing is kept of any match.

use std::cell::Cell as Slot;

use super::Grid;
use super::cells::Planes;
use super::ground::{Changes, Ground};
use super::marks::{Mark, Marks};
use super::spare::Spare;
use crate::geom::{Cell, CellBox, Vec2};
use crate::meter::{Meter, Stopped};
use crate::scene::{Obstacle, Terrain, World};

/// When more obstacles than this come or go between two queries, all is drawn again.
const MOST_REDRAWN: usize = 4;

/// After a request with more pieces than this, their memory is handed back.
const PIECES_KEPT: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// Cells that the flags leave closed.
    Shut,
    Terrain(Terrain),
    /// Cells of the obstacle with this number.
    Obstacle(usize),
}

#[derive(Default)]
struct Memory {
    pieces: Vec<(CellBox, Effect)>,
    /// For each obstacle: whether the current query leaves it out, and the box around its cells.
    obstacles: Vec<(bool, Option<CellBox>)>,
    visited: Vec<Cell>,
    boxes: Vec<CellBox>,
    /// The cells that cannot be entered now.
    closed: Planes,
    /// Those, and the cells whose centre is too near them. Unused if the radius rules out no centre.
    shaded: Planes,
    marks: Marks,
}

thread_local! {
    static MEMORY: Slot<Option<Box<Memory>>> = const { Slot::new(None) };
}

pub struct Overlay<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    /// Taken only if there is something to draw.
    memory: Option<Spare<Memory>>,
    is_drawn: bool,
    uses_marks: bool,
}

impl<'a> Overlay<'a> {
    #[inline]
    pub fn new(grid: &'a Grid, world: &'a World<'a>) -> Self {
        Self { grid, world, memory: None, is_drawn: false, uses_marks: false }
    }

    /// The ground for one query. After an error the overlay must not be used again.
    #[inline]
    pub fn ground(
        &mut self,
        ignore: &'a [String],
        visited: &[Vec2],
        meter: &mut Meter,
    ) -> Result<Ground<'_>, Stopped> {
        let (grid, world) = (self.grid, self.world);
        if self.memory.is_none()
            && world.obstacles.is_empty()
            && grid.switches.shapes.is_empty()
            && visited.is_empty()
        {
            return Ok(Ground::new(grid, world, Changes::default()));
        }
        if self.memory.is_none() {
            self.memory = Some(Spare::take(&MEMORY));
            self.drawing().gather(meter)?;
        }
        let is_drawn = std::mem::replace(&mut self.is_drawn, true);
        let has_soft = world.obstacles.iter().any(|obstacle| obstacle.cost.is_some());
        let has_terrain = grid.rules.needs_terrain() && !grid.switches.shapes.is_empty();
        self.uses_marks |= has_soft || has_terrain || grid.rules.jump.is_some() || !visited.is_empty();

        let mut drawing = self.drawing();
        if drawing.uses_marks {
            drawing.memory.marks.fit(&grid.frame);
        }
        drawing.visit(&[]);
        drawing.leave_out(world.ignored(ignore), is_drawn, meter)?;
        drawing.visit(visited);
        Ok(Ground::new(grid, world, drawing.changes()))
    }

    fn drawing(&mut self) -> Drawing<'_> {
        let memory = self.memory.as_mut().expect("the memory is taken before anything is drawn");
        Drawing { grid: self.grid, world: self.world, memory, uses_marks: self.uses_marks }
    }
}

impl Drop for Overlay<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.memory.is_some() {
            let mut drawing = self.drawing();
            drawing.visit(&[]);
            drawing.wipe_all();
            drawing.memory.pieces.clear();
            drawing.memory.pieces.shrink_to(PIECES_KEPT);
            drawing.memory.boxes.clear();
            drawing.memory.boxes.shrink_to(PIECES_KEPT);
            drawing.memory.obstacles.clear();
        }
    }
}

/// An overlay that has its memory.
struct Drawing<'a> {
    grid: &'a Grid,
    world: &'a World<'a>,
    memory: &'a mut Memory,
    uses_marks: bool,
}

impl<'a> Drawing<'a> {
    /// Turns the world into pieces. It leaves the bitmaps clear.
    fn gather(&mut self, meter: &mut Meter) -> Result<(), Stopped> {
        let (grid, world) = (self.grid, self.world);
        self.memory.closed.reshape(&grid.frame);
        if grid.rules.clearance.margin() > 0 {
            self.memory.shaded.reshape(&grid.frame);
        }
        self.gather_switches(meter)?;
        for (number, obstacle) in world.obstacles.iter().enumerate() {
            self.gather_obstacle(number, obstacle, meter)?;
        }
        Ok(())
    }

    fn gather_switches(&mut self, meter: &mut Meter) -> Result<(), Stopped> {
        let (switches, rules) = (&self.grid.switches, &self.grid.rules);
        let Memory { pieces, boxes, closed, .. } = self.memory;
        let present = switches.shapes.iter().filter(|switch| switch.condition.holds(&self.world.flags));
        let count: usize = present.clone().map(|switch| switch.boxes.len()).sum();
        meter.spend(switches.shapes.len() + 4 * (count + switches.closed_without_shapes.len()))?;
        let layers = (switches.closed_without_shapes.iter().map(|&cells| (cells, true))).chain(
            present.clone().flat_map(|switch| {
                switch.boxes.iter().map(|&cells| (cells, !rules.of(switch.terrain).can_enter))
            }),
        );
        let shut = layers.clone().filter(|&(_, is_shut)| is_shut).map(|(cells, _)| cells);
        if layers.clone().all(|(_, is_shut)| is_shut) {
            pieces.extend(shut.map(|cells| (cells, Effect::Shut)));
        } else {
            // One shape may open what an earlier one shut, so draw them in order and read what is left.
            meter.spend(layers.clone().map(|(cells, _)| work_to_fill(cells)).sum())?;
            layers.for_each(|(cells, is_shut)| closed.rows.fill_box(cells, is_shut));
            boxes.clear();
            for cells in shut {
                for row in cells.rows() {
                    closed
                        .rows
                        .bits()
                        .runs(row, cells.columns(), true)
                        .for_each(|run| CellBox::run(row, run).stack_on(boxes));
                }
                closed.rows.fill_box(cells, false);
            }
            pieces.extend(boxes.iter().map(|&cells| (cells, Effect::Shut)));
        }
        if rules.needs_terrain() {
            pieces.extend(present.flat_map(|switch| {
                switch.boxes.iter().map(|&cells| (cells, Effect::Terrain(switch.terrain)))
            }));
        }
        Ok(())
    }

    fn gather_obstacle(
        &mut self,
        number: usize,
        obstacle: &Obstacle,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let (frame, Memory { pieces, obstacles, boxes, .. }) = (&self.grid.frame, &mut *self.memory);
        boxes.clear();
        meter.spend(8)?;
        if let Some(geometry) = &obstacle.geometry {
            geometry.for_each_span(frame, |row, columns| {
                CellBox::run(row, columns).stack_on(boxes);
                meter.spend(4)
            })?;
        }
        let middle = frame.cell_at(obstacle.middle);
        boxes.extend(
            middle
                .filter(|&middle| boxes.iter().all(|cells| cells.nearest_to(middle) != middle))
                .map(CellBox::of),
        );
        pieces.extend(boxes.iter().map(|&cells| (cells, Effect::Obstacle(number))));
        obstacles.push((false, boxes.iter().copied().reduce(CellBox::union)));
        Ok(())
    }

    /// Makes the bitmaps show all but the ignored obstacles.
    fn leave_out(
        &mut self,
        ignored: impl Iterator<Item = bool>,
        is_drawn: bool,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        meter.spend(self.memory.obstacles.len())?;
        let changed = &mut self.memory.boxes;
        changed.clear();
        for ((was_ignored, cells), is_ignored) in self.memory.obstacles.iter_mut().zip(ignored) {
            if std::mem::replace(was_ignored, is_ignored) != is_ignored {
                changed.extend(*cells);
            }
        }
        if !is_drawn || changed.len() > MOST_REDRAWN {
            if is_drawn {
                self.wipe_all();
            }
            return self.draw(self.grid.frame.all_cells(), meter);
        }
        while let Some(cells) = self.memory.boxes.pop() {
            let cells = self.affected_by(cells);
            self.wipe(cells, true, true);
            self.draw(cells, meter)?;
        }
        Ok(())
    }

    fn affected_by(&self, cells: CellBox) -> CellBox {
        cells
            .grown(self.grid.rules.clearance.margin())
            .intersection(self.grid.frame.all_cells())
            .unwrap_or(cells)
    }

    /// Whether a piece sets bits, and whether it sets marks.
    fn targets(&self, effect: Effect) -> (bool, bool) {
        match effect {
            Effect::Shut => (true, false),
            Effect::Terrain(_) => (false, true),
            Effect::Obstacle(number) if self.world.obstacles[number].cost.is_some() => (false, true),
            // A jump must tell a hard obstacle from the water beneath it.
            Effect::Obstacle(_) => (true, self.grid.rules.jump.is_some()),
        }
    }

    fn is_shown(&self, effect: Effect) -> bool {
        !matches!(effect, Effect::Obstacle(number) if self.memory.obstacles[number].0)
    }

    fn draw(&mut self, clip: CellBox, meter: &mut Meter) -> Result<(), Stopped> {
        let (frame, clearance, obstacles) =
            (&self.grid.frame, &self.grid.rules.clearance, &self.world.obstacles);
        meter.spend(self.memory.pieces.len())?;
        for index in 0..self.memory.pieces.len() {
            let (cells, effect) = self.memory.pieces[index];
            let Some(affected) = cells.grown(clearance.margin()).intersection(clip) else { continue };
            if !self.is_shown(effect) {
                continue;
            }
            let (sets_bits, sets_marks) = self.targets(effect);
            meter.spend(work_to_fill(affected))?;
            if sets_bits && clearance.margin() > 0 {
                clearance.shade(&mut self.memory.shaded, cells, clip);
            }
            let Some(cells) = cells.intersection(clip) else { continue };
            if sets_bits {
                self.memory.closed.fill(cells, true);
            }
            if sets_marks {
                meter.spend(cells.rows().len() * cells.columns().len() / 2)?;
                self.memory.marks.change(cells, frame, |mark| match effect {
                    Effect::Shut => mark,
                    Effect::Terrain(terrain) => mark.with_terrain(terrain),
                    Effect::Obstacle(number) => match (obstacles[number].cost, mark.soft_obstacle()) {
                        (None, _) => mark.with_hard(),
                        (cost, Some(other)) if obstacles[other].cost >= cost => mark,
                        _ => mark.with_soft_obstacle(number),
                    },
                });
            }
        }
        Ok(())
    }

    fn wipe(&mut self, cells: CellBox, bits: bool, marks: bool) {
        if bits {
            self.memory.closed.fill(cells, false);
        }
        if bits && self.grid.rules.clearance.margin() > 0 {
            self.memory.shaded.fill(cells, false);
        }
        if marks && self.uses_marks {
            self.memory.marks.change(cells, &self.grid.frame, |_| Mark::NONE);
        }
    }

    fn wipe_all(&mut self) {
        for index in 0..self.memory.pieces.len() {
            let (cells, effect) = self.memory.pieces[index];
            let (bits, marks) = self.targets(effect);
            self.wipe(self.affected_by(cells), bits, marks);
        }
    }

    /// Replaces the visited cells.
    fn visit(&mut self, points: &[Vec2]) {
        let (frame, Memory { visited, marks, .. }) = (&self.grid.frame, &mut *self.memory);
        visited.drain(..).for_each(|cell| marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(0)));
        visited.extend(points.iter().filter_map(|&point| frame.cell_at(point)));
        for &cell in &*visited {
            marks.change(CellBox::of(cell), frame, |mark| mark.with_visits(mark.visits() + 1));
        }
    }

    /// What is shown decides this, not what was drawn for earlier queries, so that a query in a batch
    /// gets the same engine as on its own.
    fn changes(self) -> Changes<'a> {
        let (mut closes, mut marks, mut weighs) = (false, false, !self.memory.visited.is_empty());
        for &(_, effect) in self.memory.pieces.iter().filter(|&&(_, effect)| self.is_shown(effect)) {
            let (sets_bits, sets_marks) = self.targets(effect);
            closes |= sets_bits;
            marks |= sets_marks;
            weighs |= matches!(effect, Effect::Obstacle(_)) && !sets_bits;
        }
        let has_margin = self.grid.rules.clearance.margin() > 0;
        let memory = &*self.memory;
        Changes {
            closed: closes.then_some(&memory.closed),
            shaded: closes.then_some(if has_margin { &memory.shaded } else { &memory.closed }),
            marks: (marks || weighs).then_some(&memory.marks),
            has_costs: weighs,
        }
    }
}

/// In a meter's units.
fn work_to_fill(cells: CellBox) -> usize {
    let (width, height) = (cells.columns().len(), cells.rows().len());
    2 * (width + height) + width * height / 64
}
