//! A coarse graph for floods. Each component of a tile is one node, and only the tiles that have an obstacle have a node for
//! each floor. A node is named by any of its floors.

use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::surface::tiles::tile::Exit;
use crate::surface::tiles::{LinkKind, TileId};

/// Which moves a flood takes besides steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moves {
    /// It takes only the walks through passages.
    OnFoot,
    Forward,
    /// It follows every move from its end to its start.
    Backward,
}

impl Ground<'_> {
    /// Returns a number that every coarse node's is below.
    pub fn coarse_limit(&self) -> usize {
        (self.floors.totals().component
            + self.obstacles.as_ref().map_or(0, |obstacles| obstacles.lists.floors_in_tiles)) as usize
    }

    #[inline]
    fn obstacle_offset(&self, tile: TileId) -> Option<u32> {
        self.obstacles.as_ref()?.lists.offset_of(tile)
    }

    #[inline]
    pub fn has_obstacle_in(&self, tile: TileId) -> bool {
        self.obstacle_offset(tile).is_some()
    }

    /// Returns the number of the coarse node that holds an open floor.
    #[inline]
    pub fn coarse_node(&self, floor: FloorId) -> usize {
        let (tile, local) = self.floors.local(floor);
        let own = self.obstacle_offset(tile).map(|offset| self.floors.totals().component + offset + local);
        own.unwrap_or_else(|| self.floors.component(floor)) as usize
    }

    /// Calls `visit` with a floor of each coarse node that one move leads to from that of an open floor. Returns the work done, in
    /// a watchdog's units.
    #[inline]
    pub fn for_each_coarse_neighbour(
        &self,
        floor: FloorId,
        moves: Moves,
        mut visit: impl FnMut(FloorId),
    ) -> usize {
        let floors = &self.floors;
        let mut all_from = |floor: FloorId, with_steps: bool| {
            if with_steps {
                self.for_each_step(floor, |step| visit(step.to));
            }
            self.for_each_link(floor, moves == Moves::Backward, |link| {
                if moves != Moves::OnFoot || link.kind == LinkKind::Passage {
                    visit(link.to);
                }
            });
        };
        let id = floors.page(floor).tile;
        if self.has_obstacle_in(id) {
            all_from(floor, true);
            return 8;
        }
        let tile = floors.tile(id);
        let is_by_obstacle = self.obstacles.is_some()
            && floors
                .tiling
                .positions_in(tile.cells().grown(1))
                .any(|position| self.has_obstacle_in(floors.tile_in(position)));
        let mut work = 32;
        for &exit in tile.exits.get(floors.component_in_tile(floor)) {
            match exit {
                Exit::Links(node) => all_from(floors.global(id, node), false),
                Exit::Steps { first, side, count, .. } => {
                    for floor in tile.run(first, side, if is_by_obstacle { count } else { 1 }) {
                        all_from(floors.global(id, floor), true);
                        work += 8;
                    }
                }
            }
        }
        work
    }
}
