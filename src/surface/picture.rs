//! Draws a window of a surface's floors, with their terrain and islands.

use super::ground::Ground;
use super::heightfield::FloorId;
use super::search::coarse::Moves;
use crate::backend::picture::{Floors, Framing, Picture};
use crate::geom::Cell;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A surface with at most this many floors and cells is quick enough to draw and encode on an async thread.
const QUICK_FLOORS: usize = 4096;
const UNLABELLED: u32 = u32::MAX;

/// The islands under one match. An island is a piece of ground that walking alone joins.
pub struct Islands {
    /// Each coarse node has its island here. They are numbered in the order of their first floors, row after row.
    labels: Vec<u32>,
    pub open_floors: u32,
    pub count: u32,
}

impl Ground<'_> {
    /// Returns the open floors in a window, cell by cell and upward within a cell.
    pub fn draw(&self, framing: &Framing, watchdog: &mut Watchdog) -> Result<Picture, Interrupted> {
        let frame = self.floors.frame;
        if frame.cell_count().max(self.floors.id_limit()) > QUICK_FLOORS {
            watchdog.before_blocking()?;
        }
        let window = framing.cells_of(frame);
        let islands = framing.has_islands.then(|| self.label_islands(watchdog)).transpose()?;
        let mut picture =
            Picture { walkable: vec![0; window.cell_count().div_ceil(8)], ..Picture::default() };
        let mut floors = Floors { counts: vec![0; window.cell_count()], ..Floors::default() };
        let cells = window.rows.clone().flat_map(|y| window.columns.clone().map(move |x| Cell::new(x, y)));
        for (index, cell) in cells.enumerate() {
            watchdog.spend(2)?;
            for floor in self.floors.in_cell(cell).filter(|&floor| self.is_open(floor)) {
                watchdog.spend(8)?;
                let mut steps = self.headings(floor);
                if self.obstacles.is_some() {
                    steps = 0;
                    self.for_each_step(floor, |step| steps |= 1 << step.heading);
                }
                picture.walkable[index / 8] |= 1 << (index % 8);
                picture.terrain.extend(framing.has_terrain.then_some(self.floors[floor].terrain));
                picture
                    .islands
                    .extend(islands.as_ref().map(|islands| islands.labels[self.coarse_node(floor)]));
                floors.counts[index] += 1;
                floors.heights.push(self.floors.centre_height(floor) as f32);
                floors.steps.push(steps);
            }
        }
        Ok(Picture { window: Some(window), floors: Some(floors), ..picture })
    }

    /// Labels the islands by flood fill, counting the obstacles.
    pub fn label_islands(&self, watchdog: &mut Watchdog) -> Result<Islands, Interrupted> {
        let floors = &self.floors;
        let (mut seeds, mut open_floors) = (Vec::<FloorId>::new(), 0);
        for id in floors.all_tiles() {
            let (tile, known) = (floors.tile(id), seeds.len());
            if self.has_obstacle_in(id) {
                let all = tile.ids().map(|floor| floors.global(id, floor));
                seeds.extend(all.filter(|&floor| floors.is_floor(floor) && self.is_open(floor)));
                open_floors += (seeds.len() - known) as u32;
            } else {
                let with_centres = tile.components.iter().filter(|component| component.centres > 0);
                seeds.extend(with_centres.map(|component| floors.global(id, component.first)));
                open_floors += tile.components.iter().map(|component| component.centres).sum::<u32>();
            }
            watchdog.spend(8 + 16 * (seeds.len() - known))?;
        }
        seeds.shared_sort_by_key(|&floor| floors.key(floor));
        let (mut labels, mut count, mut waiting) = (vec![UNLABELLED; self.coarse_limit()], 0, Vec::new());
        for seed in seeds {
            let mut enter = |floor: FloorId, waiting: &mut Vec<FloorId>| {
                let label = &mut labels[self.coarse_node(floor)];
                if *label == UNLABELLED {
                    *label = count;
                    waiting.push(floor);
                }
            };
            enter(seed, &mut waiting);
            let is_new = !waiting.is_empty();
            while let Some(floor) = waiting.pop() {
                watchdog.spend(
                    self.for_each_coarse_neighbour(floor, Moves::OnFoot, |next| enter(next, &mut waiting)),
                )?;
            }
            count += u32::from(is_new);
        }
        Ok(Islands { labels, open_floors, count })
    }
}
