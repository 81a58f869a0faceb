//! Decides what can be reached from one start. The region labels settle it, unless obstacles may have cut a region in
//! two. Then a static path may, and otherwise a bidirectional breadth-first search of the coarse graph does.

use std::cell::RefCell;

use super::FloorPath;
use super::coarse::Moves;
use crate::backend::Backend;
use crate::backend::links::LinkedIslands;
use crate::backend::thread_scratch::{ScratchSlot, ThreadScratch};
use crate::geom::Vec3;
use crate::surface::ground::{Ground, Place};
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::quadtree::region_bit;
use crate::watchdog::{Interrupted, Watchdog};

thread_local! {
    static FLOODS: ScratchSlot<Floods> = const { ScratchSlot::new(None) };
}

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
    /// The state of each coarse node. All are [`UNKNOWN`] between queries.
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
    /// This is `None` until a question needs [`Self::others`].
    others: Option<Vec<Self>>,
    /// Whether `start` has its own node, and not one of those others.
    pub is_own: bool,
    /// This is `None` until a question needs a search. A route can use the path that showed its goal to be reachable.
    pub path: RefCell<Option<ThreadScratch<FloorPath>>>,
}

impl<'a> Reach<'a> {
    #[inline]
    pub fn new(ground: &'a Ground<'a>, start: Place, watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let region = |floor: FloorId| ground.region(floor);
        let enabled = ground.state.links.all.iter().filter(|link| ground.is_enabled(link, false));
        watchdog.spend(16 * ground.surface.links.len())?;
        let regions = LinkedIslands::new(
            region(start.centre),
            enabled.map(|link| (region(link.from), region(link.to))),
        );
        Ok(Self {
            ground,
            start,
            regions,
            floods: None,
            others: None,
            is_own: true,
            path: RefCell::new(None),
        })
    }

    /// Whether an open floor can be reached.
    #[inline]
    pub fn has(&mut self, floor: FloorId, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        let ground = self.ground;
        let start = self.start.centre;
        let region = ground.region(floor);
        if !self.regions.contains(region) {
            return Ok(false);
        }
        if ground.obstacles.is_none()
            || (self.floods.is_none()
                && ground.has_static_path(
                    (start, floor),
                    self.path.get_mut().get_or_insert_with(FloorPath::take),
                    watchdog,
                )?)
        {
            return Ok(true);
        }
        let floods = self.floods.get_or_insert_with(|| {
            let mut floods = ThreadScratch::take(&FLOODS);
            floods.begin(ground, start);
            floods
        });
        floods.reach(ground, floor, watchdog)
    }

    /// Makes the start join the search at another node that it sees, if a goal that is cut off can be reached from there.
    #[cold]
    pub fn start_elsewhere(&mut self, goal: FloorId, watchdog: &mut Watchdog) -> Result<bool, Interrupted> {
        for index in 0..self.others(watchdog)?.len() {
            if self.others(watchdog)?[index].has(goal, watchdog)? {
                self.change_to(index);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns what can be reached from the other nodes that the start sees, one for each pocket of ground. A smoothed route
    /// may pass a gap that the search does not know, such as one between two obstacles. A character that asks again in that gap
    /// must not be lost because its nearest centre is shut in.
    fn others(&mut self, watchdog: &mut Watchdog) -> Result<&mut [Self], Interrupted> {
        if self.others.is_none() {
            let (ground, start, mut others) = (self.ground, self.start, Vec::<Self>::new());
            for node in ground.nodes_for_another_start(start) {
                watchdog.spend(64)?;
                let mut is_known = !ground.is_open(node);
                for reach in others.iter_mut().chain([&mut *self]) {
                    is_known = is_known || reach.has(node, watchdog)?;
                }
                if !is_known && ground.can_walk_to(start.spot, node) {
                    let mut other = Self::new(ground, Place { centre: node, ..start }, watchdog)?;
                    other.is_own = false;
                    others.push(other);
                }
            }
            self.others = Some(others);
        }
        Ok(self.others.as_deref_mut().unwrap_or_default())
    }

    /// Changes places with one of [`Self::others`].
    fn change_to(&mut self, index: usize) {
        let mut others = self.others.take().unwrap_or_default();
        std::mem::swap(self, &mut others[index]);
        self.others = Some(others);
    }

    /// Changes back to the start's own node.
    pub fn change_back(&mut self) {
        if let Some(index) = self.others.iter().flatten().position(|other| other.is_own) {
            self.change_to(index);
        }
    }

    /// Returns the place nearest to a world point that can be reached, which is at worst the start. The start then joins the search
    /// at a node that leads there.
    pub fn nearest_place(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let mut nearest = self.nearest_from_centre(point, watchdog)?;
        // Looking for other nodes is slow among obstacles, and is needless if nothing is nearer.
        if self.ground.nodes_for_another_start(self.start).next().is_none()
            || self.ground.nearest(point, watchdog)?.is_none_or(|any| any.point == nearest.point)
        {
            return Ok(nearest);
        }
        for index in 0..self.others(watchdog)?.len() {
            let other = self.others(watchdog)?[index].nearest_from_centre(point, watchdog)?;
            if point.compare_distances(other.point, nearest.point).is_lt() {
                nearest = other;
                self.change_to(index);
            }
        }
        Ok(nearest)
    }

    fn nearest_from_centre(&mut self, point: Vec3, watchdog: &mut Watchdog) -> Result<Place, Interrupted> {
        let ground = self.ground;
        if ground.obstacles.is_some()
            && let Some(any) = ground.nearest(point, watchdog)?
            && self.has(any.centre, watchdog)?
        {
            return Ok(any);
        }
        // If units have shut the start in, its few floors are far quicker to try than all those that are nearer to the point.
        if let Some(Floods { states, forward, done, .. }) = self.floods.as_deref()
            && *done == forward.len()
            && forward.iter().all(|&floor| ground.has_obstacle_in(ground.floors.page(floor).tile))
        {
            let is_reached = |floor, _: &mut Watchdog| Ok(states[ground.coarse_node(floor)] == REACHED);
            return Ok(ground.nearest_among((point, forward), is_reached, watchdog)?.unwrap_or(self.start));
        }
        let parts =
            ground.state.regions.merged().iter().filter(|&&(_, region)| self.regions.contains(region));
        let regions = self.regions.iter().chain(parts.map(|&(fixed, _)| fixed));
        let region_bits = regions.fold(0, |region_bits, region| region_bits | region_bit(region));
        let nearest = ground.nearest_where(
            point,
            region_bits,
            |floor, watchdog| self.has(floor, watchdog),
            watchdog,
        )?;
        Ok(nearest.unwrap_or(self.start))
    }
}

impl Ground<'_> {
    /// Whether a wall or an obstacle could have shut in a start's node.
    pub fn may_be_shut_in(&self, start: Place) -> bool {
        self.floors[start.centre].steps != u8::MAX || self.obstacles.is_some()
    }

    /// Lists the nodes that a start might join in place of its own. There are none if nothing could have shut that in.
    pub fn nodes_for_another_start(&self, start: Place) -> impl Iterator<Item = FloorId> {
        self.may_be_shut_in(start)
            .then(|| self.nodes_around(start.spot, MOST_FLOORS_TO_ANOTHER_NODE, mark::SHUT))
            .into_iter()
            .flatten()
    }
}

impl Drop for Reach<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(Floods { states, forward, backward, .. }) = self.floods.as_deref_mut() {
            for list in [forward, backward] {
                list.drain(..).for_each(|floor| states[self.ground.coarse_node(floor)] = UNKNOWN);
                list.shrink_to(FLOORS_KEPT);
            }
        }
    }
}

impl Floods {
    fn begin(&mut self, ground: &Ground, start: FloorId) {
        if self.states.len() < ground.coarse_limit() {
            self.states = vec![UNKNOWN; ground.coarse_limit()];
        }
        (self.states[ground.coarse_node(start)], self.done) = (REACHED, 0);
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
        let known = &mut states[ground.coarse_node(goal)];
        if *known != UNKNOWN || *done == forward.len() {
            return Ok(*known == REACHED);
        }
        *known = LEADING;
        let first = backward.len();
        backward.push(goal);
        let (mut have_met, mut next) = (false, first);
        while !have_met && next < backward.len() && *done < forward.len() {
            let work = ground.for_each_coarse_neighbour(forward[*done], Moves::Forward, |floor| {
                let state = &mut states[ground.coarse_node(floor)];
                have_met |= *state == LEADING;
                if matches!(*state, UNKNOWN | LEADING) {
                    *state = REACHED;
                    forward.push(floor);
                }
            });
            let more = ground.for_each_coarse_neighbour(backward[next], Moves::Backward, |floor| {
                let state = &mut states[ground.coarse_node(floor)];
                have_met |= *state == REACHED;
                if *state == UNKNOWN {
                    *state = LEADING;
                    backward.push(floor);
                }
            });
            watchdog.spend(work + more)?;
            (*done, next) = (*done + 1, next + 1);
        }
        for &floor in &backward[first..] {
            let state = &mut states[ground.coarse_node(floor)];
            if *state == LEADING {
                *state = if have_met { UNKNOWN } else { CUT_OFF };
            }
        }
        backward.truncate(if have_met { first } else { backward.len() });
        Ok(have_met)
    }
}
