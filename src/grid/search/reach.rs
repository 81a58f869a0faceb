//! Which cells can be reached from a start, known before any search.
//!
//! Island labels settle it for a grid that a request leaves as compiled. Otherwise two floods take
//! turns, forward from the start and backward from the cell, until they meet or one runs out. So the
//! work for a cut-off cell is that of the smaller side: a few runs for a goal ringed by other units.

use super::flood::{FloodContext, Flood};
use super::links::LinkEdges;
use super::static_path::StaticPath;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{Cell, Vec2};
use crate::grid::build::islands::Island;
use crate::grid::ground::{Ground, Place};
use crate::watchdog::{Interrupted, Watchdog};

/// After this many nearest cells have proved cut off, flooding all that is reachable is the safer bet.
const MOST_GUESSES: usize = 8;

#[derive(Default)]
struct Floods {
    forward: Flood,
    /// Between questions, only cells that are known to be cut off.
    backward: Flood,
}

thread_local! {
    static FLOODS: ScratchSlot<Floods> = const { ScratchSlot::new(None) };
}

pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    pub link_edges: LinkEdges,
    /// The start's island, if nothing leads off it.
    island: Option<Island>,
    /// From [`Ground::open_way`], to the last cell that was asked about.
    pub static_path: StaticPath,
    /// The floods and the reversed hops, if labels are not enough.
    floods: Option<(ThreadScratch<Floods>, LinkEdges)>,
}

impl<'a> Reach<'a> {
    #[inline]
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let link_edges = ground.link_edges(watchdog)?;
        let only_walks = link_edges.0.is_empty() && ground.rules.jump.is_none();
        let island = only_walks.then(|| ground.grid.island(start.cell));
        let floods = (!only_walks || ground.changes.closed.is_some()).then(|| {
            let mut floods = ThreadScratch::take(&FLOODS);
            floods.forward.reshape(ground.frame);
            floods.backward.reshape(ground.frame);
            (floods, link_edges.reversed())
        });
        Ok(Self { ground, start, link_edges, island, floods, static_path: StaticPath::default() })
    }

    #[inline]
    pub fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        if !self.may_include(place.cell) {
            return Ok(false);
        }
        if self.floods.is_none() {
            return Ok(true);
        }
        if self.island.is_some() {
            self.static_path = self.ground.static_path(self.start.cell, place.cell, watchdog)?;
        }
        Ok(!self.static_path.cells.is_empty() || self.floods_meet(place.cell, watchdog)?)
    }

    /// The reachable cell centre nearest to a point.
    pub fn nearest_centre(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let ground = self.ground;
        let within =
            self.island.map_or(ground.frame.all_cells(), |island| ground.grid.islands.box_of(island));
        for guess in 0.. {
            if guess == MOST_GUESSES {
                self.flood_everything(watchdog)?;
            }
            match ground.nearest_centre_where(point, within, |cell| self.may_include(cell), watchdog)? {
                Some(place) if self.includes(place, watchdog)? => return Ok(place),
                Some(_) => {}
                None => break,
            }
        }
        unreachable!("the start's own cell is reachable")
    }

    /// False only for an open cell that is known to be cut off.
    #[inline]
    fn may_include(&self, cell: Cell) -> bool {
        self.island.is_none_or(|island| self.ground.grid.island(cell) == island)
            && self.floods.as_ref().is_none_or(|(floods, _)| {
                let is_whole = floods.forward.len() > 0 && floods.forward.is_exhausted();
                if is_whole { floods.forward.has(cell) } else { !floods.backward.has(cell) }
            })
    }

    fn floods_meet(&mut self, cell: Cell, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let (ground, start, link_edges) = (self.ground, self.start.cell, &self.link_edges);
        let Some((floods, reversed)) = &mut self.floods else { return Ok(true) };
        let Floods { forward, backward } = &mut **floods;
        let cut_off = backward.len();
        forward.enter(start, &FloodContext { ground, link_edges, target: cell, other: backward });
        let mut have_met =
            backward.enter(cell, &FloodContext { ground, link_edges: reversed, target: start, other: forward });
        while !(have_met || forward.is_exhausted() || backward.is_exhausted()) {
            have_met = backward
                .spread(&FloodContext { ground, link_edges: reversed, target: start, other: forward }, watchdog)?
                || forward.spread(&FloodContext { ground, link_edges, target: cell, other: backward }, watchdog)?;
        }
        if have_met || !backward.is_exhausted() {
            backward.truncate(cut_off);
        }
        Ok(have_met)
    }

    fn flood_everything(&mut self, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let Some((floods, _)) = &mut self.floods else { return Ok(()) };
        let Floods { forward, backward } = &mut **floods;
        let context =
            FloodContext { ground: self.ground, link_edges: &self.link_edges, target: self.start.cell, other: backward };
        while !forward.is_exhausted() {
            forward.spread(&context, watchdog)?;
        }
        Ok(())
    }
}

impl Drop for Reach<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some((floods, _)) = &mut self.floods {
            floods.forward.truncate(0);
            floods.backward.truncate(0);
        }
    }
}
