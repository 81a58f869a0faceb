//! Decides what can be reached from one start. The region labels settle it, unless obstacles may have cut a region in
//! two. Then a bidirectional breadth-first search does.

use crate::backend::links::LinkedIslands;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec3;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::quadtree::region_bit;
use crate::surface::heightfield::{FloorId, mark};
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static FLOODS: ScratchSlot<Floods> = const { ScratchSlot::new(None) };
}

/// Taking a floor from a flood costs this much, in a watchdog's units.
const FLOOD_WORK: usize = 8;
/// Each flood keeps the memory of at most this many floors between queries.
const FLOORS_KEPT: usize = 1 << 18;

/// A start whose own node is cut off from the goal looks for another on this many floors.
const MOST_FLOORS_TO_ANOTHER_NODE: usize = 64;

const UNKNOWN: u8 = 0;
/// The forward flood has come to the floor.
const REACHED: u8 = 1;
/// The floor leads to the one that is being asked about.
const LEADING: u8 = 2;
/// The floor leads to one that cannot be reached, and so cannot be reached itself.
const CUT_OFF: u8 = 3;

/// One flood goes forward from the start, and takes turns with one backward from each floor that is asked about.
#[derive(Default)]
struct Floods {
    /// The state of each floor. All are [`UNKNOWN`] between queries.
    states: Vec<u8>,
    forward: Vec<FloorId>,
    /// How many floors of `forward` have been expanded.
    done: usize,
    backward: Vec<FloorId>,
}

/// The ground that can be reached from one start. It is explored only as far as the questions require.
pub struct Reach<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Place,
    /// The regions that can be reached when no obstacle is counted.
    regions: LinkedIslands,
    /// This is `None` until a question needs a flood.
    floods: Option<ThreadScratch<Floods>>,
}

impl<'a> Reach<'a> {
    #[inline]
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let region = |floor: FloorId| ground.surface.islands.region(floor);
        let enabled = ground.surface.off_mesh_links.authored().filter(|link| ground.is_enabled(link, false));
        watchdog.spend(16 * ground.surface.links.len())?;
        let regions = LinkedIslands::new(
            region(start.centre),
            enabled.map(|link| (region(link.from), region(link.to))),
        );
        Ok(Self { ground, start, regions, floods: None })
    }

    /// Whether an open floor can be reached.
    #[inline]
    pub fn has(&mut self, floor: FloorId, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let ground = self.ground;
        let start = self.start.centre;
        let region = ground.surface.islands.region(floor);
        if !self.regions.contains(region) {
            return Ok(false);
        }
        if ground.obstacles.is_none()
            || (self.floods.is_none() && ground.is_static_path_free(start, floor, watchdog)?)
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

    /// Makes the start join the search at another node that it sees, if a goal that is cut off can be reached from there.
    /// A smoothed route may pass a gap that the search does not know, such as one between two obstacles. A character that
    /// asks again in that gap must not be lost because its nearest centre is shut in.
    #[cold]
    pub fn start_elsewhere(&mut self, goal: FloorId, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let (ground, start) = (self.ground, self.start);
        let is_hemmed_in = ground.floors[start.centre].steps != u8::MAX || ground.obstacles.is_some();
        let is_by_obstacle =
            ground.obstacles.as_ref().is_some_and(|obstacles| obstacles.is_near(start.spot.floor));
        let is_at_node = start.spot.at.distance(ground.centre(start.centre).at) < 1e-9;
        if !is_hemmed_in || (is_at_node && !is_by_obstacle) {
            return Ok(false);
        }
        let mut tried: Vec<Self> = Vec::new();
        for node in ground.nodes_around(start.spot, MOST_FLOORS_TO_ANOTHER_NODE, mark::SHUT) {
            watchdog.spend(64)?;
            let mut is_known = !ground.is_open(node);
            for reach in tried.iter_mut().chain([&mut *self]) {
                is_known = is_known || reach.has(node, watchdog)?;
            }
            if !is_known && ground.can_walk_to(start.spot, node) {
                let mut other = Self::new(ground, Place { centre: node, ..start }, watchdog)?;
                if other.has(goal, watchdog)? {
                    *self = other;
                    return Ok(true);
                }
                tried.push(other);
            }
        }
        Ok(false)
    }

    /// Returns the place nearest to a world point that can be reached, which is at worst the start.
    pub fn nearest_place(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let ground = self.ground;
        let region_bits = self.regions.iter().fold(0, |region_bits, region| region_bits | region_bit(region));
        let nearest = ground.nearest_where(
            point,
            region_bits,
            |floor, watchdog| self.has(floor, watchdog),
            watchdog,
        )?;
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

    /// Whether `goal` can be reached. The forward flood goes on from where the last question left it.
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
        let first = backward.len();
        let mut have_met = false;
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
    /// Calls `visit` with each floor that one move leads to from an open floor, or leads from if `is_backward`.
    #[inline]
    fn for_each_neighbour(&self, floor: FloorId, is_backward: bool, mut visit: impl FnMut(FloorId)) {
        self.for_each_step(floor, |_, next| visit(next));
        self.links_from(floor, is_backward).for_each(|link| visit(link.to));
    }
}
