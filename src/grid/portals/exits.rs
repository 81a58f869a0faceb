//! Bounds the cost to the goal from a spot in a live tile, by the ways out of that tile.
//!
//! A path can cross from one live tile into the next anywhere, and not only at a portal. So a tile also counts the exits of the live
//! tiles round it. Its own alone would give too high a bound, and the search would miss the cheapest way from some starts but not from
//! their neighbours.

use smallvec::SmallVec;

use super::Portals;
use super::tile_states::TileStates;
use crate::geom::Cell;
use crate::grid::ground::Ground;
use crate::grid::narrow::spot::Spot;
use crate::grid::search::links::LinkEdges;
use crate::search::Cost;
use crate::search::landmark_heuristic::LandmarkHeuristic;
use crate::search::octile::Octile;

/// This is a place in half cells, with a bound on the cost from there to the goal.
type Exit = (Cell, Cost);

/// This holds a list of exits for each live tile.
#[derive(Default)]
pub struct Exits {
    all: Vec<Exit>,
    /// Each list ends at this index in `all`.
    ends: Vec<u32>,
}

impl Exits {
    #[inline(always)]
    pub fn new(
        portals: &Portals,
        (ground, link_edges): (&Ground, &LinkEdges),
        states: &TileStates,
        heuristic: &LandmarkHeuristic,
    ) -> Self {
        let (graph, octile) = (&portals.graph, ground.rules.octile);
        let (mut own, mut shared) = (Self::default(), Self::default());
        let mut found = SmallVec::<[Exit; 64]>::new();
        for &tile in states.live() {
            found.clear();
            for (portal, _) in graph.portals_of(tile) {
                found.push((graph.at(portal), heuristic.from(portal, graph.at(portal))));
            }
            // A link that has no portal is a way out too.
            let cells = portals.tiles.cells(tile);
            let in_rows =
                link_edges.leaving_all(Spot::centre_of(cells.low)..Spot::centre_of(cells.high).offset(1, 0));
            let links = in_rows.iter().filter(|edge| {
                cells.contains(edge.from.spot.cell()) && portals.portal_at(edge.from.spot).is_none()
            });
            found.extend(links.map(|edge| (edge.from.spot.doubled(), edge.cost)));
            own.push(&mut found, octile);
        }
        for &tile in states.live() {
            found.clear();
            for near in portals.tiles.meeting_cells(portals.tiles.cells(tile)) {
                found.extend_from_slice(states.live_index(near).map_or(&[], |index| own.of(index)));
            }
            shared.push(&mut found, octile);
        }
        shared
    }

    /// Adds a list, without the exits that give no spot a lower bound than another does.
    fn push(&mut self, exits: &mut [Exit], octile: Octile) {
        let first = self.all.len();
        exits.sort_unstable_by_key(|&(_, onward)| onward);
        for &mut (at, onward) in exits {
            if least(&self.all[first..], at, octile).is_none_or(|least| onward < least) {
                self.all.push((at, onward));
            }
        }
        self.ends.push(self.all.len() as u32);
    }

    #[inline(always)]
    fn of(&self, index: usize) -> &[Exit] {
        let first = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.all[first as usize..self.ends[index] as usize]
    }

    /// Returns the bound for a place in half cells, in the live tile with an index. It is `None` if that has no exit.
    #[inline(always)]
    pub fn bound(&self, index: usize, at: Cell, octile: Octile) -> Option<Cost> {
        least(self.of(index), at, octile)
    }
}

#[inline(always)]
fn least(exits: &[Exit], at: Cell, octile: Octile) -> Option<Cost> {
    exits.iter().map(|&(exit, onward)| (octile.between(at, exit) / 2).saturating_add(onward)).min()
}
