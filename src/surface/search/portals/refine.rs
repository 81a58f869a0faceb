//! Turns a path through the portal graph into straight runs of steps, by following the tiles' flow fields.

use smallvec::SmallVec;

use super::graph::GraphNode;
use super::query::PortalQuery;
use super::tile_portals::TilePortals;
use crate::backend::prefetch::prefetch;
use crate::search::Node;
use crate::search::portals::cost_of;
use crate::surface::heightfield::{FloorId, HEADINGS, mark};
use crate::surface::search::PathNode;
use crate::surface::tiles::TileId;
use crate::surface::tiles::tile::LocalId;

impl PortalQuery<'_> {
    /// Fills `path` with the path that a search of this graph has found. It leaves out most floors where the path goes straight on
    /// over one terrain.
    pub fn list_turns(&self, nodes: &[Node], path: &mut Vec<PathNode>) {
        let ground = self.tiles.ground;
        if ground.floors.is_worth_prefetching() {
            self.prefetch_tiles(nodes);
        }
        path.clear();
        path.push(PathNode::walked(self.ends[0]));
        for pair in nodes.windows(2) {
            let (from, to) = (self.floor_of(pair[0]), self.floor_of(pair[1]));
            let tile = ground.floors.page(from).tile;
            let is_simple =
                self.tiles.graph.nodes.get(pair[0] as usize).is_some_and(GraphNode::has_only_crossings);
            match self.tiles.portals(tile).filter(|_| ground.floors.page(to).tile == tile) {
                Some(portals) => self.cross_tile((tile, portals), [from, to], path),
                None if is_simple => path.push(PathNode::walked(to)),
                None => {
                    let link = ground.cheaper_link(from, to, || ground.step_between(from, to));
                    path.extend((from != to).then_some(PathNode { floor: to, link }));
                }
            }
        }
    }

    /// Prefetches the tiles that a path crosses, and their portals.
    fn prefetch_tiles(&self, nodes: &[Node]) {
        let (graph, floors) = (self.tiles.graph, &self.tiles.ground.floors);
        let portals = nodes.iter().filter_map(|&node| graph.nodes.get(node as usize));
        let mut tiles = SmallVec::<[TileId; 256]>::from_iter(portals.map(|portal| portal.tile));
        tiles.dedup();
        tiles.iter().filter_map(|&tile| graph.tiles[tile as usize].as_deref()).for_each(prefetch);
        floors.prefetch_floors(&tiles);
        for &tile in &tiles {
            if let Some(portals) =
                graph.tiles[tile as usize].as_deref().filter(|own| own.open_ground.is_none())
            {
                prefetch(&*portals.nodes);
                prefetch(&*floors.tile(tile).pages);
            }
        }
    }

    /// Appends the way between two floors of a tile, of which one at least is a portal.
    fn cross_tile(
        &self,
        (id, portals): (TileId, &TilePortals),
        [from, to]: [FloorId; 2],
        path: &mut Vec<PathNode>,
    ) {
        let (ground, floors) = (self.tiles.ground, &self.tiles.ground.floors);
        if from == to {
            return;
        }
        if portals.open_ground.is_some() {
            let [(heading, count), _] = ground.direct_steps(floors.cell(from), floors.cell(to));
            let turn = floors
                .id(floors.cell(from).offset(HEADINGS[heading].0 * count, HEADINGS[heading].1 * count), 0);
            path.extend((turn != from && turn != to).then_some(PathNode::walked(turn)));
            return path.push(PathNode::walked(to));
        }
        let (tile, base) = (floors.tile(id), floors.global(id, 0));
        let indices = [from, to].map(|floor| portals.index_of(floor - base));
        let walk = |(a, b): (usize, usize)| {
            Some(portals.weights_from(a)[b]).filter(|weight| weight.is_finite()).map(cost_of)
        };
        let linked =
            indices[0].zip(indices[1]).filter(|_| !tile.anchors.is_empty() || !tile.links.is_empty());
        if let Some(link) = linked.and_then(|pair| ground.cheaper_link(from, to, || walk(pair))) {
            return path.push(PathNode { floor: to, link: Some(link) });
        }
        let arrival = |[from, to]: [LocalId; 2], heading: Option<usize>| PathNode {
            floor: base + to,
            link: heading.map_or_else(|| ground.cheaper_link(base + from, base + to, || None), |_| None),
        };
        match indices {
            [_, Some(portal)] => {
                // This is the heading of the last step, if the next may take its place in the path.
                let mut run = None;
                portals.walk(tile, from - base, portal, |ends @ [from, to], heading| {
                    let is_alike = tile[from].terrain == tile[to].terrain;
                    if is_alike && run.is_some() && run == heading {
                        path.pop();
                    }
                    path.push(arrival(ends, heading));
                    run = heading.filter(|_| is_alike && !tile[to].is(mark::SUBGOAL));
                });
            }
            // Only the goal is no portal, and the field leads from there.
            [Some(portal), None] => {
                let known = path.len();
                portals.walk(tile, to - base, portal, |[to, from], heading| {
                    path.push(arrival([from, to], heading))
                });
                path[known..].reverse();
            }
            [None, None] => debug_assert!(false, "an edge within a tile has a portal at one end"),
        }
    }
}
