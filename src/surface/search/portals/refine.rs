//! Turns a path through the portal graph into single steps, by following the tiles' flow fields.

use super::query::PortalQuery;
use crate::search::Node;
use crate::search::portals::cost_of;
use crate::surface::heightfield::FloorId;
use crate::surface::search::PathNode;
use crate::surface::tiles::tile::LocalId;

impl PortalQuery<'_> {
    /// Fills `path` with every floor of the path that a search of this graph has found.
    pub fn list_floors(&self, nodes: &[Node], path: &mut Vec<PathNode>) {
        let ground = self.tiles.ground;
        path.clear();
        path.push(PathNode { floor: self.ends[0], link: None });
        for pair in nodes.windows(2) {
            let (from, to) = (self.floor_of(pair[0]), self.floor_of(pair[1]));
            let ((id, first), (last_tile, last)) = (ground.floors.local(from), ground.floors.local(to));
            let Some(portals) = self.tiles.portals(id).filter(|_| id == last_tile) else {
                let link = ground.cheaper_link(from, to, || ground.step_between(from, to));
                path.extend((from != to).then_some(PathNode { floor: to, link }));
                continue;
            };
            let indices = [first, last].map(|node| portals.index_of(node));
            let walk = |(a, b): (usize, usize)| {
                Some(portals.weights_from(a)[b]).filter(|weight| weight.is_finite()).map(cost_of)
            };
            if let Some(link) =
                indices[0].zip(indices[1]).and_then(|pair| ground.cheaper_link(from, to, || walk(pair)))
            {
                path.push(PathNode { floor: to, link: Some(link) });
                continue;
            }
            let (tile, base) = (ground.floors.tile(id), ground.floors.global(id, 0));
            let arrival = |[from, to]: [LocalId; 2], heading: Option<usize>| {
                self.arrival([base + from, base + to], heading.is_none())
            };
            match indices {
                [_, Some(portal)] => {
                    portals.walk(tile, first, portal, |ends, heading| path.push(arrival(ends, heading)));
                }
                // Only the goal is no portal, and the field leads from there.
                [Some(portal), None] => {
                    let known = path.len();
                    portals.walk(tile, last, portal, |[to, from], heading| {
                        path.push(arrival([from, to], heading))
                    });
                    path[known..].reverse();
                }
                [None, None] => debug_assert!(false, "an edge within a tile has a portal at one end"),
            }
        }
    }

    #[inline(always)]
    fn arrival(&self, [from, to]: [FloorId; 2], is_link: bool) -> PathNode {
        PathNode {
            floor: to,
            link: if is_link { self.tiles.ground.cheaper_link(from, to, || None) } else { None },
        }
    }
}
