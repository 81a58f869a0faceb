//! Finds what each corner sees, and joins the corners that see each other.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::sight::{Beam, for_each_seen};
use super::{WEIGHT_PER_COST, weight_between};
use crate::error::Error;
use crate::geom::Cell;
use crate::search::trees::UndirectedGraph;
use crate::search::{Cost, Node};
use crate::sort::SharedSort;
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::tile::{PAGE_FLOORS, bit_of};
use crate::surface::tiles::{Floors, LinkKind};

/// A surface gets no graph if it has more corners than this.
pub const MOST_CORNERS: usize = 1 << 13;
/// Nor does it if they see more floors than this in all, which bounds the compile at about a tenth of a second.
const MOST_SIGHTINGS: usize = 1 << 23;
/// A thread looks from this many corners at a time.
const CHUNK_CORNERS: usize = 64;

/// A floor at which a cheapest path may turn.
#[derive(Clone, Copy)]
pub struct Corner {
    pub floor: FloorId,
    pub cell: Cell,
    /// Every turn here goes round the square on this diagonal heading. It is `None` if there are several such squares, or if a
    /// link ends here.
    pub wall: Option<usize>,
}

/// The floors of one page that one corner sees.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub page: u32,
    pub floors: u64,
}

pub struct CornerGraph {
    /// The corners are in the order of their floors' numbers.
    pub corners: Vec<Corner>,
    /// Each corner has here the floors from which a cheapest path may first turn there, in the order of their pages.
    pub sightings: Csr<Sighting>,
    edges: Csr<(Node, Cost)>,
}

impl Corner {
    fn at(floors: &Floors, floor: FloorId) -> Self {
        let walls = floors[floor].missing_diagonals();
        let is_simple = walls.count_ones() == 1 && !floors[floor].is(mark::OFF_MESH_LINK);
        Self { floor, cell: floors.cell(floor), wall: is_simple.then(|| 4 + walls.trailing_zeros() as usize) }
    }
}

/// The memory for looking from one corner after another.
struct Looking {
    /// Each page has here the floors that the corner has seen.
    masks: Vec<u64>,
    pages: Vec<u32>,
    beams: Vec<Beam>,
}

impl Looking {
    /// Appends the sightings of a corner, and returns how many floors they have.
    fn look(&mut self, floors: &Floors, corner: Corner, sightings: &mut Csr<Sighting>) -> usize {
        let Self { masks, pages, beams } = self;
        let mut count = 0;
        let mut see = |floor: FloorId| {
            let mask = &mut masks[(floor / PAGE_FLOORS) as usize];
            pages.extend((*mask == 0).then_some(floor / PAGE_FLOORS));
            *mask |= bit_of(floor);
            count += 1;
        };
        if floors[corner.floor].is(mark::OFF_MESH_LINK) {
            see(corner.floor);
        }
        for side in 0..4 {
            // A path that comes straight at a wall's corner does not turn round it.
            if corner.wall.is_none_or(|wall| wall % 2 != side % 2) {
                for_each_seen(floors, (corner.floor, side + 4), beams, &mut see);
            }
            let mut at = corner.floor;
            while floors[at].can_step(side) {
                at = floors.step(at, side);
                see(at);
            }
        }
        pages.sort_quickly();
        sightings.push(
            pages.drain(..).map(|page| Sighting { page, floors: std::mem::take(&mut masks[page as usize]) }),
        );
        count
    }
}

impl CornerGraph {
    /// Returns `None` if the graph would be too large.
    pub fn build(ground: &Ground, context: &BuildContext) -> Result<Option<Self>, Error> {
        let floors = &ground.floors;
        let corners = Vec::from_iter(floors.subgoals().map(|floor| Corner::at(floors, floor)));
        if corners.len() > MOST_CORNERS {
            return Ok(None);
        }
        let (page_count, seen) = (floors.totals().page as usize, AtomicUsize::new(0));
        let chunks = context.map_chunks_with(
            (corners.len(), CHUNK_CORNERS),
            || Looking { masks: vec![0; page_count], pages: Vec::new(), beams: Vec::new() },
            |chunk, looking| {
                let mut sightings = Csr::default();
                for &corner in corners[chunk].iter().take_while(|_| seen.load(Relaxed) <= MOST_SIGHTINGS) {
                    seen.fetch_add(looking.look(floors, corner, &mut sightings), Relaxed);
                }
                Ok(sightings)
            },
        )?;
        if seen.into_inner() > MOST_SIGHTINGS {
            return Ok(None);
        }
        let mut graph = Self { corners, sightings: Csr::concat(chunks), edges: Csr::default() };
        graph.edges = graph.find_edges(ground);
        Ok(Some(graph))
    }

    fn find_edges(&self, ground: &Ground) -> Csr<(Node, Cost)> {
        let (octile, mut edges) = (ground.surface.rules.octile, Csr::default());
        let in_pages = self.corners.iter().map(|corner| corner.floor / PAGE_FLOORS).zip(0..);
        let by_page = Csr::from_pairs(ground.floors.totals().page as usize, in_pages);
        for (corner, node) in self.corners.iter().zip(0..) {
            let near = self.sightings.get(node).iter().flat_map(|sighting| {
                let is_seen =
                    |other: &&Node| sighting.floors & bit_of(self.corners[**other as usize].floor) != 0;
                by_page.get(sighting.page).iter().filter(is_seen).copied()
            });
            let lines = near
                .filter(|&other| other != node && self.sees(other, corner.floor))
                .map(|other| (other, weight_between(octile, corner.cell, self.corners[other as usize].cell)));
            let passages = ground.all_links(corner.floor).filter(|link| link.kind == LinkKind::Passage);
            edges
                .push(lines.chain(passages.map(|link| (self.node_of(link.to), link.cost * WEIGHT_PER_COST))));
        }
        edges
    }

    fn sees(&self, corner: Node, floor: FloorId) -> bool {
        let all = self.sightings.get(corner);
        all.binary_search_by_key(&(floor / PAGE_FLOORS), |sighting| sighting.page)
            .is_ok_and(|index| all[index].floors & bit_of(floor) != 0)
    }

    /// Returns the node of a floor, which must be a corner.
    pub fn node_of(&self, floor: FloorId) -> Node {
        self.corners.partition_point(|corner| corner.floor < floor) as Node
    }
}

impl UndirectedGraph for CornerGraph {
    fn node_count(&self) -> usize {
        self.corners.len()
    }

    #[inline(always)]
    fn for_each_edge(&self, node: Node, _: Node, mut visit: impl FnMut(Node, Cost)) {
        self.edges.get(node).iter().for_each(|&(next, weight)| visit(next, weight));
    }
}
