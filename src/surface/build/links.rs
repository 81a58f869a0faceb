//! Finds the jumps that a profile can make, and the nodes at the ends of its links.

use super::context::BuildContext;
use super::draft::Draft;
use crate::backend::terrain::TerrainRules;
use crate::error::Error;
use crate::geom::{Cell, CellBox, Vec3};
use crate::search::nearest_first;
use crate::sort::SharedSort;
use crate::surface::heightfield::{FloorId, NO_FLOOR, Spot, mark};
use crate::surface::settings::Settings;
use crate::surface::tiles::LinkKind;

/// Following a jump across one floor costs this much, in units of `max_drawing_work`.
const JUMP_WORK: usize = 8;
/// The end of a link joins the search within this many cells. Even a narrow passage has a node in every cell.
const ANCHOR_REACH: i32 = 3;

impl Draft {
    /// Lists a move from both its ends.
    pub fn add_link(&mut self, [from, to]: [FloorId; 2], kind: LinkKind) {
        self.links.extend([(from, to, kind), (to, from, kind)]);
    }

    /// Lists the nodes at the ends of links, each with the marks that it gets for that.
    pub fn link_marks(&self) -> impl Iterator<Item = (FloorId, u16)> {
        let anchors = self.anchors.iter().map(|&(_, node)| (node, mark::OFF_MESH_LINK | mark::ANCHOR));
        anchors.chain(self.links.iter().map(|&(from, ..)| (from, mark::OFF_MESH_LINK)))
    }

    /// Adds the jumps. The steps must be known.
    pub fn add_jumps(
        &mut self,
        terrains: &TerrainRules,
        settings: &Settings,
        context: &BuildContext,
    ) -> Result<(), Error> {
        let Some(max_cells) = settings.jump_cells else { return Ok(()) };
        for from in self.floors.ids() {
            let own = self.floors[from];
            for side in (0..2).filter(|&side| own.is(mark::OPEN) && !own.can_step(side)) {
                let (landing, cells) =
                    self.jump_from((from, side), terrains, (max_cells, settings.longest_jump()));
                context.spend(JUMP_WORK * cells as usize)?;
                landing.into_iter().for_each(|to| self.add_link([from, to], LinkKind::Jump));
            }
        }
        Ok(())
    }

    /// Returns the floor on which a jump over a side lands, if it can be made, and how many cells ahead the search
    /// went. A jump clears from 1 to `max_cells` cells of terrain that cannot be entered, and spans up to `longest` in all.
    fn jump_from(
        &self,
        (from, side): (FloorId, usize),
        terrains: &TerrainRules,
        (max_cells, longest): (u32, u32),
    ) -> (Option<FloorId>, u32) {
        let mut at = self.floors[from].next[side];
        let (mut gap, mut cells) = (0, 1);
        while at != NO_FLOOR
            && !self.floors[at].is(mark::OPEN | mark::SHUT)
            && gap <= max_cells
            && cells < longest
        {
            let rule = terrains.of(self.floors[at].terrain);
            if !rule.can_enter && !rule.can_jump_over {
                break;
            }
            (at, gap, cells) = (self.floors[at].next[side], gap + u32::from(!rule.can_enter), cells + 1);
        }
        let lands = at != NO_FLOOR
            && (1..=max_cells).contains(&gap)
            && self.floors[at].is(mark::OPEN)
            && self.is_ray_clear(self.centre(from), self.centre(at), (self.clearance().safe, true));
        (lands.then_some(at), cells)
    }

    /// Returns the open node that a world point can walk straight to, or `None` if the point is not legal or there is none.
    pub fn anchor_of(&self, point: Vec3, settings: &Settings) -> Option<FloorId> {
        let (floors, at) = (&self.floors, settings.frame.in_cells(point.plan()));
        let cell = settings.frame.holds(at).then(|| Cell::holding(at))?;
        let grounds =
            floors.in_cell(cell).filter(|&floor| self.barriers.is_ground((floors[floor].marks, floor), at));
        let gap = |height: f64| (height - point.z).abs();
        let (floor, height) = grounds
            .map(|floor| (floor, floors.height_at(floor, at)))
            .min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))?;
        let spot = Spot { floor, at };
        if gap(height) > settings.leeway(height) || !self.has_room(spot, self.clearance().legal) {
            return None;
        }
        let can_walk_to = |&node: &FloorId| {
            floors.all.get(node as usize).is_none_or(|floor| floor.is(mark::OPEN))
                && self.is_ray_clear(spot, self.centre(node), (self.clearance().onward_from_caller(), false))
        };
        let distance = |node: FloorId| at.distance(self.centre(node).at);
        let is_near = move |&next: &FloorId| {
            !floors[next].is(mark::SHUT)
                && CellBox::of(cell).grown(ANCHOR_REACH).contains(floors[next].cell())
        };
        let around =
            nearest_first(floor, distance, |floor| floors.beside(floor).filter(is_near)).flat_map(|floor| {
                let mut nodes = Vec::from_iter(self.middles_on(floor..floor + 1).chain([floor]));
                nodes.shared_sort_by_float(|&node| distance(node));
                nodes
            });
        std::iter::once(floor).chain(around).find(can_walk_to)
    }
}
