//! Chooses the authored links of a path. They may go one way, and depend on flags, so the labels know only the walks between them.

use super::WEIGHT_PER_COST;
use super::graph::CornerGraph;
use super::pages::{HubWeights, PageWay};
use crate::search::Cost;
use crate::search::hub_labels::HubWay;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use crate::surface::search::links::OffMeshLink;

/// A surface gets no labels if it has more authored links than this, since a query tries them all.
const MOST_LINKS: usize = 64;
/// Nor does it if one costs more than this, so that no sum of weights overflows.
const DEAREST_LINK: Cost = 1 << 48;

/// The walks to and from each direction of each authored link, in the order of the ground's own list.
#[derive(Debug, Default)]
pub struct LinkWalks {
    /// Each link has here the ways from its entry to that corner's hubs.
    entries: Csr<PageWay>,
    exits: Csr<PageWay>,
    /// Each link has a row here, with the weight of the walk from its exit to the entry of each.
    between: Vec<Option<Cost>>,
}

impl LinkWalks {
    /// Whether labels can serve the links of some ground.
    pub fn can_serve(ground: &Ground) -> bool {
        let links = &ground.state.links.all;
        // Every link is listed from both its ends.
        links.len() <= 2 * MOST_LINKS && links.iter().all(|link| link.cost <= DEAREST_LINK)
    }

    pub fn measure(ground: &Ground, graph: &CornerGraph, labels: &[Vec<HubWay>]) -> Self {
        let (links, mut walks) = (&ground.state.links.all, Self::default());
        let label = |end: FloorId| labels[graph.node_of(end) as usize].iter().map(|way| PageWay::new(way, 0));
        for link in links {
            walks.entries.push(label(link.from));
            walks.exits.push(label(link.to));
        }
        let mut hubs = HubWeights::default();
        for exit in (0..links.len() as u32).map(|link| walks.exits.get(link)) {
            exit.iter().for_each(|&way| hubs.offer(way));
            walks.between.extend(
                (0..links.len() as u32).map(|link| hubs.weight_by(walks.entries.get(link).iter().copied())),
            );
            hubs.forget(exit);
        }
        walks
    }

    /// Returns the links of the cheapest path in order, by Dijkstra's algorithm over the links alone. It is given the ways from the
    /// start and from the goal to their hubs, and the weight of the walk between them if there is one.
    pub fn choose(
        &self,
        ground: &Ground,
        [from_start, from_goal]: &[HubWeights; 2],
        on_foot: Option<Cost>,
    ) -> Vec<OffMeshLink> {
        let links = &ground.state.links.all;
        let through = |link: usize, to_entry: Option<Cost>| {
            to_entry.map_or(Cost::MAX, |weight| weight + links[link].cost * WEIGHT_PER_COST)
        };
        // Each link that may be taken has here the weight of the lightest path through it so far, and the link before.
        let mut waiting = Vec::<(Cost, usize, Option<usize>)>::from_iter(
            (0..links.len()).filter(|&link| ground.is_enabled(&links[link], false)).map(|link| {
                (
                    through(link, from_start.weight_by(self.entries.get(link as u32).iter().copied())),
                    link,
                    None,
                )
            }),
        );
        let (mut best, mut last, mut earlier) =
            (on_foot.unwrap_or(Cost::MAX), None, [None::<u8>; 2 * MOST_LINKS]);
        loop {
            let lightest = (0..waiting.len()).min_by_key(|&index| waiting[index].0);
            let Some(index) = lightest.filter(|&index| waiting[index].0 < best) else { break };
            let (so_far, link, before) = waiting.swap_remove(index);
            earlier[link] = before.map(|before| before as u8);
            if let Some(onward) = from_goal
                .weight_by(self.exits.get(link as u32).iter().copied())
                .filter(|onward| so_far + onward < best)
            {
                (best, last) = (so_far + onward, Some(link as u8));
            }
            for (weight, next, before) in &mut waiting {
                let offered =
                    through(*next, self.between[link * links.len() + *next].map(|walk| so_far + walk));
                if offered < *weight {
                    (*weight, *before) = (offered, Some(link));
                }
            }
        }
        let backward = std::iter::successors(last, |&link| earlier[usize::from(link)]);
        let mut chosen = Vec::from_iter(backward.map(|link| links[usize::from(link)]));
        chosen.reverse();
        chosen
    }

    pub fn size_in_bytes(&self) -> usize {
        self.entries.size_in_bytes() + self.exits.size_in_bytes() + size_of_val(&*self.between)
    }
}
