//! Finds the ways through doors and corridors that a character fits, but that no chain of legal cell centres passes.
//!
//! The lines between neighbouring centres cut the ground into squares, and a walk gets from square to square only where such
//! a line is legal. So a route needs no more than a node for each legal stretch of a line, and moves within each square.
//!
//! 1. `middles` puts a node in the middle of each legal stretch that reaches neither of its centres.
//! 2. `graph` joins the nodes and centres of each square that see each other.
//! 3. Where two of them are still not joined nearby, `middles` looks for a bent way between them, with a node at each bend.
//! 4. `graph` drops the nodes that lead nowhere, such as those in the corners of rooms.
//!
//! Nothing is added where steps already lead round a corner, so routes that pass no narrow place keep their costs.

mod graph;
mod middles;

use super::context::{BuildContext, CHUNK_FLOORS};
use crate::error::Error;
use crate::sort::SharedSort;
use crate::surface::build::draft::Draft;
use crate::surface::heightfield::Spot;
use crate::surface::heightfield::{FloorId, mark};
use graph::PassageGraph;

/// Trying one pair of nodes costs about this much, in units of `max_drawing_work`.
const PAIR_WORK: usize = 64;

/// The nodes in passages, and the moves that they add.
pub struct Found {
    /// They are in the order of their floors, and numbered on from the last floor.
    pub middles: Vec<Spot>,
    /// Each is a straight walk between two nodes, which works both ways.
    pub moves: Vec<[FloorId; 2]>,
}

/// Finds the passages of a surface whose steps are known.
pub fn find(draft: &Draft, context: &BuildContext) -> Result<Found, Error> {
    let floors = &draft.floors;
    let chunks = context.map_chunks(floors.all.len(), CHUNK_FLOORS, |chunk| {
        let mut middles = Vec::new();
        let mut pairs = Vec::new();
        let is_by_a_barrier = |&floor: &FloorId| {
            floors[floor].is(mark::NEAR_BARRIER | mark::FORKS) && !floors[floor].is(mark::SHUT | mark::BARRED)
        };
        for floor in chunk.map(|floor| floor as FloorId).filter(is_by_a_barrier) {
            draft.find_middles(floor, &mut middles);
            graph::find_parted_centres(floors, floor, &mut pairs);
        }
        Ok((middles, pairs))
    })?;
    let (middles, pairs): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
    let mut graph = PassageGraph::new(draft, middles.concat());
    let mut pairs = pairs.concat();
    pairs.extend(graph.pairs_in_squares());
    pairs.sort_quickly();
    pairs.dedup();

    let mut hidden = Vec::new();
    for pair @ [from, to] in pairs {
        context.spend(PAIR_WORK)?;
        match draft.has_line_of_sight(graph.spot(from), graph.spot(to)) {
            true => graph.join(pair),
            false => hidden.push(pair),
        }
    }
    // No bent way counts toward another pair, or a change could carry on from pair to pair beyond any window.
    hidden.retain(|&pair| !graph.are_joined_nearby(pair));
    for pair @ [from, to] in hidden {
        context.spend(16 * PAIR_WORK)?;
        if let Some(bends) = draft.find_bends(graph.spot(from), graph.spot(to)) {
            graph.join_by_way_of(pair, bends);
        }
    }
    Ok(graph.without_dead_nodes())
}
