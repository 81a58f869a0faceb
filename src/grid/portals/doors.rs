//! Holds what is known in advance of the grid with all its doors shut. A *door* here is any cells that flags can close.
//!
//! The islands of that grid are *zones*. An open door can only join the zones beside it, so a few lookups show most goals
//! that shut doors have cut off, where a flood would have to fill a whole zone.

use std::cell::OnceCell;

use crate::backend::links::LinkedIslands;
use crate::geom::{Cell, CellBox};
use crate::grid::Grid;
use crate::grid::bitmap::Bitmap;
use crate::grid::bitmap::planes::Planes;
use crate::grid::build::islands::Islands;
use crate::grid::ground::{Changes, Ground};
use crate::grid::narrow::marks::NarrowPlaces;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::links::LinkEdges;
use crate::scene::World;
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

/// A grid with more doors than this is treated as if they were obstacles.
const MOST_DOORS: usize = 1024;

#[derive(Debug)]
struct Door {
    boxes: Vec<CellBox>,
    /// Every move that the door can affect has both its ends in these cells.
    surroundings: CellBox,
    /// These are the zones and the earlier doors that the surroundings meet, numbered as in [`Zones`].
    neighbours: Vec<u32>,
}

#[derive(Debug)]
pub struct Doors {
    doors: Vec<Door>,
    /// These cells are open while all the doors are shut.
    open: Bitmap,
    zones: Islands,
}

/// This is the grid with all its doors shut, which only the build needs.
pub struct AllShut {
    closed: Planes,
    inflated: Planes,
    /// These are the nodes of its narrow places that are no centres, in order.
    pub narrow_spots: Vec<Spot>,
}

impl AllShut {
    pub fn ground<'a>(&'a self, grid: &'a Grid, world: &'a World) -> Ground<'a> {
        let changes =
            Changes { closed: Some(&self.closed), inflated: Some(&self.inflated), ..Changes::default() };
        Ground::new(grid, world, changes)
    }
}

impl Doors {
    /// Returns `None` if the grid has no doors or too many, or if the profile jumps, since a
    /// jump may join any zones.
    pub fn find(grid: &Grid, watchdog: &mut Watchdog) -> Result<Option<(Self, AllShut)>, Interrupted> {
        let (frame, shapes) = (&grid.frame, &grid.conditional_shapes);
        let walls = shapes.shapes.iter().filter(|shape| !grid.rules.terrains.of(shape.terrain).can_enter);
        let gaps = shapes.closed_without_shapes.iter().map(|&cells| vec![cells]);
        let all_boxes = Vec::from_iter(walls.map(|shape| shape.boxes.clone()).chain(gaps));
        if all_boxes.is_empty() || all_boxes.len() > MOST_DOORS || grid.rules.jump.is_some() {
            return Ok(None);
        }
        let [mut closed, mut inflated] = [(); 2].map(|()| Bitmap::new(frame.columns, frame.rows));
        for &cells in all_boxes.iter().flatten() {
            watchdog.spend(cells.rows().len() * (4 + cells.columns().len() / 64))?;
            closed.fill_box(cells, true);
            grid.clearance.inflate(&mut inflated, cells, frame.all_cells());
        }
        let open = grid.open.rows.without(&inflated);
        let mut all_shut = AllShut {
            closed: Planes::new(closed),
            inflated: Planes::new(inflated),
            narrow_spots: Vec::new(),
        };
        let world = World::default();
        let ground = all_shut.ground(grid, &world);
        let lattice = ground.lattice();
        let narrow_spots = if ground.may_be_narrow() {
            NarrowPlaces::find(&lattice, frame, watchdog)?.1
        } else {
            Vec::new()
        };
        let zones = Islands::label(&open, &lattice, &narrow_spots, watchdog)?;
        all_shut.narrow_spots = narrow_spots;

        let mut this = Self { doors: Vec::new(), open, zones };
        for boxes in all_boxes {
            let around = boxes
                .iter()
                .fold(boxes[0], |all, &cells| all.union(cells))
                .grown(grid.clearance.margin() + 1);
            let surroundings = around.intersection(frame.all_cells()).expect("a door is on the grid");
            watchdog.spend(
                surroundings.rows().len() * (8 + surroundings.columns().len() / 8) + this.doors.len(),
            )?;
            let neighbours = this.neighbours_of(surroundings, &all_shut.narrow_spots);
            this.doors.push(Door { boxes, surroundings, neighbours });
        }
        Ok(Some((this, all_shut)))
    }

    fn neighbours_of(&self, cells: CellBox, narrow_spots: &[Spot]) -> Vec<u32> {
        let runs = cells.rows().flat_map(|y| {
            self.open.bits().runs(y, cells.columns(), true).map(move |run| Cell::new(run.start, y))
        });
        let before = |y: i32| narrow_spots.partition_point(|spot| spot.y < 2 * y);
        let spots = narrow_spots[before(cells.low.y)..before(cells.high.y + 1)].iter().copied();
        let spots = runs.map(Spot::centre_of).chain(spots.filter(|spot| cells.contains(spot.cell())));
        let doors =
            self.doors.iter().zip(0..).filter(|(door, _)| door.surroundings.intersection(cells).is_some());
        let mut neighbours = Vec::from_iter(
            spots.filter_map(|spot| self.zone_of(spot)).chain(doors.map(|(_, number)| number)),
        );
        neighbours.shared_sort();
        neighbours.dedup();
        neighbours
    }

    /// Returns the zone of a legal spot, or `None` if it is legal only while some door is open.
    #[inline]
    fn zone_of(&self, spot: Spot) -> Option<u32> {
        Some(MOST_DOORS as u32 + self.zones.find(&self.open, spot)?)
    }

    /// Lists each door's boxes of cells, in the order of their numbers.
    pub fn boxes(&self) -> impl Iterator<Item = &[CellBox]> {
        self.doors.iter().map(|door| &door.boxes[..])
    }

    /// Whether the match has closed all of a door's cells.
    pub fn is_shut(&self, door: usize, ground: &Ground) -> bool {
        let is_closed = |closed: &Planes, cells: CellBox| {
            let is_wide = cells.columns().len() >= cells.rows().len();
            let (bits, cells) = if is_wide {
                (closed.rows.bits(), cells)
            } else {
                (closed.columns.bits(), cells.transposed())
            };
            cells.rows().all(|y| bits.is_run_open(y, cells.low.x, cells.high.x))
        };
        ground
            .changes
            .closed
            .is_some_and(|closed| self.doors[door].boxes.iter().all(|&cells| is_closed(closed, cells)))
    }

    pub fn size_in_bytes(&self) -> usize {
        let doors = self
            .doors
            .iter()
            .map(|door| size_of_val(door) + size_of_val(&*door.boxes) + size_of_val(&*door.neighbours));
        doors.sum::<usize>() + self.open.size_in_bytes() + self.zones.size_in_bytes()
    }
}

/// These are the zones and the doors that a start may reach in one match. Doors are numbered first, and zones from
/// [`MOST_DOORS`].
pub struct Zones<'a> {
    doors: &'a Doors,
    ground: &'a Ground<'a>,
    start: Option<u32>,
    /// This is worked out only when a spot is in another zone than the start.
    reached: OnceCell<LinkedIslands>,
}

impl<'a> Zones<'a> {
    pub fn new(doors: &'a Doors, ground: &'a Ground<'a>, start: Spot) -> Self {
        let this = Self { doors, ground, start: None, reached: OnceCell::new() };
        Self { start: this.number_of(start), ..this }
    }

    /// Returns the zone of a spot that is legal in the match, or else an open door that it is beside.
    #[inline]
    fn number_of(&self, spot: Spot) -> Option<u32> {
        self.doors.zone_of(spot).or_else(|| {
            let mut beside =
                self.doors.doors.iter().zip(0..).filter(|(door, _)| door.surroundings.contains(spot.cell()));
            beside
                .find(|&(_, number)| !self.doors.is_shut(number as usize, self.ground))
                .map(|(_, number)| number)
        })
    }

    /// Returns false if no path can lead from the start to a legal spot.
    pub fn may_include(&self, spot: Spot, link_edges: &LinkEdges) -> bool {
        let (Some(start), Some(own)) = (self.start, self.number_of(spot)) else { return true };
        start == own || self.reached.get_or_init(|| self.reach(start, link_edges)).contains(own)
    }

    fn reach(&self, start: u32, link_edges: &LinkEdges) -> LinkedIslands {
        let is_open =
            |number: u32| number as usize >= MOST_DOORS || !self.doors.is_shut(number as usize, self.ground);
        let mut joins = Vec::with_capacity(4 * self.doors.doors.len() + link_edges.all.len());
        for (door, number) in self.doors.doors.iter().zip(0..).filter(|&(_, number)| is_open(number)) {
            let others = door.neighbours.iter().filter(|&&other| is_open(other));
            others.for_each(|&other| joins.extend([(number, other), (other, number)]));
        }
        joins.extend(
            link_edges
                .all
                .iter()
                .filter_map(|edge| self.number_of(edge.from.spot).zip(self.number_of(edge.to.spot))),
        );
        LinkedIslands::new(start, joins.into_iter())
    }
}
