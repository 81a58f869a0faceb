//! What can be reached from one start. Labels settle it, unless obstacles may have cut a region in two.

use crate::backend::links::LinkedIslands;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec3;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::FloorId;
use crate::surface::heightfield::quadtree::sign;
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static FLOODS: ScratchSlot<Floods> = const { ScratchSlot::new(None) };
}

/// What taking a floor from a flood costs, in a watchdog's units.
const FLOOD_WORK: usize = 8;
/// After floods over more floors than this, their lists' memory is handed back.
const FLOORS_KEPT: usize = 1 << 18;

const UNKNOWN: u8 = 0;
const REACHED: u8 = 1;
/// It leads to the floor that is being asked about. Once that proves cut off, it stays so marked.
const LEADING: u8 = 2;
const CUT_OFF: u8 = 3;

/// One flood goes forward from the start, and takes turns with one backward from each floor that is asked about.
#[derive(Default)]
struct Floods {
    /// For each floor. All are unknown between queries.
    states: Vec<u8>,
    forward: Vec<FloorId>,
    /// How many of those have been gone on from.
    done: usize,
    backward: Vec<FloorId>,
}

pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// The regions that can be reached when no obstacle is counted.
    regions: LinkedIslands,
    floods: Option<ThreadScratch<Floods>>,
}

impl<'a> Reach<'a> {
    #[inline]
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let region = |floor: FloorId| ground.surface.islands.region(floor);
        let offered = ground.surface.hops.links().filter(|hop| ground.is_offered(hop, false));
        watchdog.spend(16 * ground.surface.links.len())?;
        let regions =
            LinkedIslands::new(region(start.centre), offered.map(|hop| (region(hop.from), region(hop.to))));
        Ok(Self { ground, start, regions, floods: None })
    }

    #[inline]
    pub fn has(&mut self, floor: FloorId, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let (ground, start) = (self.ground, self.start.centre);
        let region = ground.surface.islands.region(floor);
        if !self.regions.contains(region) {
            return Ok(false);
        }
        if ground.crowd.is_none()
            || (self.floods.is_none() && ground.is_best_way_free(start, floor, watchdog)?)
        {
            return Ok(true);
        }
        let floods = self.floods.get_or_insert_with(|| {
            let mut floods = ThreadScratch::take(&FLOODS);
            floods.begin(ground.floors.all.len(), start);
            floods
        });
        floods.reach(ground, floor, watchdog)
    }

    pub fn nearest_place(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let ground = self.ground;
        let signs = self.regions.iter().fold(0, |signs, region| signs | sign(region));
        let nearest =
            ground.nearest_where(point, signs, |floor, watchdog| self.has(floor, watchdog), watchdog)?;
        Ok(nearest.unwrap_or(self.start))
    }
}

impl Drop for Reach<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(Floods { states, forward, backward, .. }) = self.floods.as_deref_mut() {
            for list in [forward, backward] {
                list.drain(..).for_each(|floor| states[floor as usize] = UNKNOWN);
                list.shrink_to(FLOORS_KEPT);
            }
        }
    }
}

impl Floods {
    fn begin(&mut self, floors: usize, start: FloorId) {
        if self.states.len() < floors {
            self.states = vec![UNKNOWN; floors];
        }
        (self.states[start as usize], self.done) = (REACHED, 0);
        self.forward.push(start);
    }

    fn reach(
        &mut self,
        ground: &Ground,
        goal: FloorId,
        watchdog: &mut Watchdog,
    ) -> Result<bool, Interrupted> {
        let Self { states, forward, done, backward } = self;
        if states[goal as usize] != UNKNOWN || *done == forward.len() {
            return Ok(states[goal as usize] == REACHED);
        }
        let (first, mut have_met) = (backward.len(), false);
        states[goal as usize] = LEADING;
        backward.push(goal);
        let mut next = first;
        while !have_met && next < backward.len() && *done < forward.len() {
            watchdog.spend(2 * FLOOD_WORK)?;
            ground.for_each_neighbour(forward[*done], false, |floor| {
                have_met |= states[floor as usize] == LEADING;
                if matches!(states[floor as usize], UNKNOWN | LEADING) {
                    states[floor as usize] = REACHED;
                    forward.push(floor);
                }
            });
            ground.for_each_neighbour(backward[next], true, |floor| {
                have_met |= states[floor as usize] == REACHED;
                if states[floor as usize] == UNKNOWN {
                    states[floor as usize] = LEADING;
                    backward.push(floor);
                }
            });
            (*done, next) = (*done + 1, next + 1);
        }
        for &floor in backward[first..].iter() {
            if states[floor as usize] == LEADING {
                states[floor as usize] = if have_met { UNKNOWN } else { CUT_OFF };
            }
        }
        backward.truncate(if have_met { first } else { backward.len() });
        Ok(have_met)
    }
}

impl Ground<'_> {
    /// Of an open floor: where one move leads from it, or with `is_backward` where one leads to it from.
    #[inline]
    fn for_each_neighbour(&self, floor: FloorId, is_backward: bool, mut visit: impl FnMut(FloorId)) {
        self.for_each_step(floor, |_, next| visit(next));
        self.hops_from(floor, is_backward).for_each(|hop| visit(hop.to));
    }
}
