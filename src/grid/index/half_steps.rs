//! Stores the nodes of narrow places that are no centres, and the half steps between all nodes.

use super::corners::Corners;
use crate::grid::narrow::lattice::Lattice;
use crate::grid::narrow::spot::Spot;
use crate::search::octile::Octile;
use crate::search::{Cost, Node};
use crate::watchdog::{Interrupted, Watchdog};

/// All three lists are empty on a grid that has no narrow place.
#[derive(Debug, Default)]
pub struct HalfSteps {
    /// These spots are in order, and their nodes follow those of the corners.
    spots: Vec<Spot>,
    /// The half steps from node `n` are `edges[first_edges[n]..first_edges[n + 1]]`.
    first_edges: Vec<u32>,
    edges: Vec<Node>,
}

impl HalfSteps {
    /// A spot takes at most this much, with its half steps both ways.
    pub const BYTES_PER_SPOT: usize = size_of::<Spot>() + size_of::<u32>() + 12 * size_of::<Node>();

    /// Joins `spots`, which are in order, to each other and to the corners. Those must include every open cell
    /// from which a half step starts.
    pub fn new(
        lattice: &Lattice,
        spots: Vec<Spot>,
        corners: &Corners,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let mut this = Self { spots, ..Self::default() };
        let mut edges = Vec::new();
        for (node, &from) in (corners.count() as Node..).zip(&this.spots) {
            watchdog.spend(lattice.work())?;
            for to in lattice.half_steps(from) {
                let next = this.node_at(to, corners).expect("a half step leads to a node");
                edges.push((node, next));
                edges.extend(to.is_centre().then_some((next, node)));
            }
        }
        edges.sort_unstable();
        let mut first = 0;
        this.first_edges = Vec::from_iter((0..=(corners.count() + this.spots.len()) as Node).map(|node| {
            first += edges[first..].iter().take_while(|&&(from, _)| from < node).count();
            first as u32
        }));
        this.edges = edges.iter().map(|&(_, to)| to).collect();
        Ok(this)
    }

    pub fn spot_count(&self) -> usize {
        self.spots.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.spots) + size_of_val(&*self.first_edges) + size_of_val(&*self.edges)
    }

    /// Returns the index's node at a spot, or `None` if it has none there.
    #[inline(always)]
    pub fn node_at(&self, spot: Spot, corners: &Corners) -> Option<Node> {
        match spot.as_centre() {
            Some(cell) => corners.at(cell),
            None => self.spots.binary_search(&spot).ok().map(|index| (corners.count() + index) as Node),
        }
    }

    #[inline(always)]
    pub fn spot(&self, node: Node, corners: &Corners) -> Spot {
        match (node as usize).checked_sub(corners.count()) {
            None => Spot::centre_of(corners.cell(node)),
            Some(index) => self.spots[index],
        }
    }

    /// Whether any half step starts from a node.
    #[inline(always)]
    pub fn any_leaves(&self, node: Node) -> bool {
        self.first_edges.get(node as usize..node as usize + 2).is_some_and(|range| range[0] != range[1])
    }

    /// Calls `visit` with the far end and the cost of each half step from a node.
    #[inline(always)]
    pub fn for_each_from(
        &self,
        node: Node,
        corners: &Corners,
        octile: Octile,
        mut visit: impl FnMut(Node, Cost),
    ) {
        let Some(&[first, end]) = self.first_edges.get(node as usize..node as usize + 2) else { return };
        for &next in &self.edges[first as usize..end as usize] {
            let [from, to] = [node, next].map(|node| self.spot(node, corners).doubled());
            visit(next, octile.between(from, to).div_ceil(2));
        }
    }
}
