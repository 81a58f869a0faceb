//! Draws a window of a surface's floors, with their terrain and islands.

use super::ground::Ground;
use super::heightfield::FloorId;
use super::search::links::LinkKind;
use crate::backend::picture::{Floors, Framing, Picture};
use crate::geom::Cell;
use crate::watchdog::{Interrupted, Watchdog};

/// A surface with at most this many floors and cells is quick enough to draw and encode on an async thread.
const QUICK_FLOORS: usize = 4096;
const UNLABELLED: u32 = u32::MAX;

/// The islands under one match. An island is a piece of ground that steps alone join.
pub struct Labels {
    of_floor: Vec<u32>,
    pub open_floors: u32,
    pub islands: u32,
}

impl Ground<'_> {
    /// Returns the open floors in a window, cell by cell and upward within a cell.
    pub fn draw(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        let frame = &self.floors.frame;
        let firsts = &self.floors.firsts;
        if frame.cell_count().max(self.floors.all.len()) > QUICK_FLOORS {
            watchdog.before_blocking()?;
        }
        let window = framing.cells_of(frame);
        let labels = framing.has_islands.then(|| self.label_islands(watchdog));
        let labels = labels.transpose()?;
        let mut picture =
            Picture { walkable: vec![0; window.cell_count().div_ceil(8)], ..Picture::default() };
        let mut floors = Floors { counts: vec![0; window.cell_count()], ..Floors::default() };
        let in_window = window.rows.clone().flat_map(|row| {
            let start = frame.index(Cell::new(window.columns.start, row));
            firsts[start]..firsts[start + window.columns.len()]
        });
        for floor in in_window.filter(|&floor| self.is_open(floor)) {
            watchdog.spend(8)?;
            let cell = window.index(self.floors[floor].cell());
            let mut steps = 0;
            self.for_each_step(floor, |heading, _| steps |= 1 << heading);
            picture.walkable[cell / 8] |= 1 << (cell % 8);
            picture.terrain.extend(framing.has_terrain.then_some(self.floors[floor].terrain));
            picture.islands.extend(labels.as_ref().map(|labels| labels.of_floor[floor as usize]));
            floors.counts[cell] += 1;
            floors.heights.push(self.floors.centre_height(floor) as f32);
            floors.steps.push(steps);
        }
        Ok(Picture { window: Some(window), floors: Some(floors), ..picture })
    }

    /// Labels the islands by flood fill, counting the obstacles.
    pub fn label_islands(&self, watchdog: &mut Watchdog) -> Result<Labels, Interrupted> {
        let (mut of_floor, mut waiting) = (vec![UNLABELLED; self.floors.all.len()], Vec::new());
        let mut open_floors = 0;
        let mut islands = 0;
        let passages = &self.surface.passages;
        for seed in self.floors.ids().filter(|&floor| !passages.contains(floor) && self.is_open(floor)) {
            if of_floor[seed as usize] != UNLABELLED {
                continue;
            }
            of_floor[seed as usize] = islands;
            waiting.push(seed);
            while let Some(floor) = waiting.pop() {
                watchdog.spend(8)?;
                open_floors += u32::from(!passages.contains(floor));
                let mut enter = |next: FloorId| {
                    if of_floor[next as usize] == UNLABELLED {
                        of_floor[next as usize] = islands;
                        waiting.push(next);
                    }
                };
                self.for_each_step(floor, |_, next| enter(next));
                self.links_from(floor, false)
                    .filter(|link| link.kind == LinkKind::Passage)
                    .for_each(|link| enter(link.to));
            }
            islands += 1;
        }
        Ok(Labels { of_floor, open_floors, islands })
    }
}
