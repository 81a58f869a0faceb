//! Decides which cells can be reached from a start, before any search.
//!
//! Island labels settle it if the request closes no cell and there are no jumps. Otherwise two
//! floods take turns, forward from the start and backward from the cell, until they meet or one runs out. So
//! the work for a cut-off cell is that of the smaller side: a few runs for a goal ringed by other units.

use std::cell::{OnceCell, RefCell};

use super::flood::{Flood, FloodContext};
use super::links::LinkEdges;
use super::static_path::StaticPath;
use crate::backend::links::LinkedIslands;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::{CellBox, Vec2};
use crate::grid::ground::{Ground, Place};
use crate::grid::narrow::marks::NarrowMarks;
use crate::grid::narrow::spot::Spot;
use crate::grid::portals::doors::Zones;
use crate::grid::portals::route::{FastSearch, Query};
use crate::watchdog::{Interrupted, Watchdog};

/// After this many nearest cells have proved cut off, all that is reachable is flooded, which ends the
/// guessing.
const MOST_GUESSES: usize = 8;

/// The fast search may expand this many nodes to show that a goal can be reached. A flood is quicker to show that it cannot.
const EXPANSIONS_BEFORE_A_FLOOD: u32 = 4096;

#[derive(Default)]
struct Floods {
    forward: Flood,
    /// Between calls, this holds only cells that are known to be cut off.
    backward: Flood,
}

thread_local! {
    static FLOODS: ScratchSlot<Floods> = const { ScratchSlot::new(None) };
    static FAST_SEARCHES: ScratchSlot<FastSearch> = const { ScratchSlot::new(None) };
}

/// A reach is the ground that walks, jumps and links lead to from one start. It is explored only as far as
/// needed.
pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    pub link_edges: LinkEdges,
    /// These are the start's island and those that links lead to, or `None` if a jump might lead anywhere.
    islands: Option<LinkedIslands>,
    /// This is the result of the last call to [`Ground::static_path`], kept for the search to reuse.
    pub static_path: StaticPath,
    /// These are the floods and the reversed link edges, or `None` if island labels are enough.
    floods: Option<(ThreadScratch<Floods>, OnceCell<LinkEdges>)>,
    /// This is `None` if the grid has no portal graph, or its index is quicker.
    fast: Option<RefCell<ThreadScratch<FastSearch>>>,
    /// These rule out most of what shut doors and links leave cut off. Only a grid with a portal graph has them.
    zones: Option<Zones<'a>>,
}

impl<'a> Reach<'a> {
    #[inline]
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let link_edges = ground.link_edges(watchdog)?;
        let island = |spot: Spot| ground.grid.island(spot);
        let links = link_edges.all.iter().map(|edge| (island(edge.from.spot), island(edge.to.spot)));
        let islands = ground.rules.jump.is_none().then(|| LinkedIslands::new(island(start.spot), links));
        let floods = (islands.is_none() || ground.changes.closed.is_some()).then(|| {
            let mut floods = ThreadScratch::take(&FLOODS);
            floods.forward.reshape(ground);
            floods.backward.reshape(ground);
            (floods, OnceCell::new())
        });
        let suits_index = ground.grid.index.is_some() && floods.is_none() && !ground.changes.has_costs;
        let fast = (ground.grid.portals.is_some() && !suits_index).then(|| {
            let mut search = ThreadScratch::take(&FAST_SEARCHES);
            search.reset();
            RefCell::new(search)
        });
        let doors = ground.grid.portals.as_ref().and_then(|portals| portals.doors.as_ref());
        let zones = doors.filter(|_| floods.is_some()).map(|doors| Zones::new(doors, ground, start.spot));
        Ok(Self {
            ground,
            start,
            link_edges,
            islands,
            floods,
            fast,
            zones,
            static_path: StaticPath::default(),
        })
    }

    /// Returns the fast search and what it needs to know, or `None` if it does not apply.
    #[inline]
    pub fn fast_search(&self) -> Option<(&RefCell<ThreadScratch<FastSearch>>, Query<'_>)> {
        let Self { ground, link_edges, start, .. } = self;
        let search = self.fast.as_ref()?;
        Some((
            search,
            Query { portals: ground.grid.portals.as_ref()?, ground, link_edges, start: start.spot },
        ))
    }

    /// Whether any path leads from the start to the place.
    #[inline]
    pub fn includes(&mut self, place: Place, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        if !self.may_include(place.spot) {
            return Ok(false);
        }
        if self.floods.is_none() {
            return Ok(true);
        }
        if self.islands.is_some() {
            self.static_path =
                self.ground.static_path((self.start.spot, place.spot), &self.link_edges, watchdog)?;
        }
        if !self.static_path.spots.is_empty() {
            return Ok(true);
        }
        if let Some((search, query)) = self.fast_search()
            && search.borrow_mut().finds_quickly(query, place.spot, EXPANSIONS_BEFORE_A_FLOOD, watchdog)?
        {
            return Ok(true);
        }
        self.floods_meet(place.spot, watchdog)
    }

    /// Returns the reachable centre or middle nearest to a world point. There always is one, since the start's
    /// node is one or touches one.
    pub fn nearest_place(&mut self, point: Vec2, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let ground = self.ground;
        let boxes = self
            .islands
            .iter()
            .flat_map(LinkedIslands::iter)
            .map(|island| ground.grid.islands.box_of(island));
        let within = boxes.reduce(CellBox::union).unwrap_or(ground.frame.all_cells());
        for guess in 0.. {
            if guess == MOST_GUESSES {
                self.flood_everything(watchdog)?;
            }
            match ground.nearest_place_where(point, within, |spot| self.may_include(spot), watchdog)? {
                Some(place) if self.includes(place, watchdog)? => return Ok(place),
                Some(_) => {}
                None => break,
            }
        }
        unreachable!("the start's own node is reachable")
    }

    /// Returns false if a node is already known to be cut off. It does no flooding.
    #[inline]
    fn may_include(&self, spot: Spot) -> bool {
        let by_islands =
            || self.islands.as_ref().is_none_or(|islands| islands.contains(self.ground.grid.island(spot)));
        self.zones.as_ref().is_none_or(|zones| zones.may_include(spot, &self.link_edges))
            && by_islands()
            && self.floods.as_ref().is_none_or(|(floods, _)| {
                let is_whole = floods.forward.len() > 0 && floods.forward.is_exhausted();
                if is_whole { floods.forward.has(spot) } else { !floods.backward.has(spot) }
            })
    }

    /// Whether a flood from the start meets one from `spot`. The forward flood is kept for later calls, and
    /// the backward one only if it ran out.
    fn floods_meet(&mut self, spot: Spot, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let ground = self.ground;
        let start = self.start.spot;
        let link_edges = &self.link_edges;
        let Some((floods, reversed)) = &mut self.floods else { return Ok(true) };
        let reversed = reversed.get_or_init(|| link_edges.reversed());
        let Floods { forward, backward } = &mut **floods;
        let cut_off = backward.len();
        let marks = ground.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let unmarked = unmarked.as_ref();
        let (ahead, behind) = (spot.cell(), start.cell());
        forward.enter(start, &FloodContext { ground, link_edges, unmarked, target: ahead, other: backward });
        let mut have_met = backward.enter(
            spot,
            &FloodContext { ground, link_edges: reversed, unmarked, target: behind, other: forward },
        );
        while !(have_met || forward.is_exhausted() || backward.is_exhausted()) {
            have_met = backward.spread(
                &FloodContext { ground, link_edges: reversed, unmarked, target: behind, other: forward },
                watchdog,
            )? || forward.spread(
                &FloodContext { ground, link_edges, unmarked, target: ahead, other: backward },
                watchdog,
            )?;
        }
        if have_met || !backward.is_exhausted() {
            backward.truncate(cut_off);
        }
        Ok(have_met)
    }

    /// Runs the forward flood to its end, after which [`Self::may_include`] is exact.
    fn flood_everything(&mut self, watchdog: &mut Watchdog) -> Result<(), Interrupted> {
        let Some((floods, _)) = &mut self.floods else { return Ok(()) };
        let Floods { forward, backward } = &mut **floods;
        let marks = self.ground.narrow_marks(watchdog)?;
        let unmarked = marks.as_ref().map(NarrowMarks::unmarked);
        let context = FloodContext {
            ground: self.ground,
            link_edges: &self.link_edges,
            unmarked: unmarked.as_ref(),
            target: self.start.spot.cell(),
            other: backward,
        };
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
