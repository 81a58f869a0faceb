//! The fast search on a small level of one cost: a visibility graph with hub labels, so that a route needs no search at all. It
//! follows Euclidean hub labelling (Du, Shen and Cheema, 2023), but over the squares between the cells' centres.
//!
//! 1. `sight` says which centres a straight line joins. Steps can follow such a line at the octile cost of its ends.
//! 2. `graph` joins the *corners* that see each other, which are the subgoals. The shared
//!    [`hub_labels`](crate::search::hub_labels) then give the cheapest way between any two.
//! 3. `pages` lists for each page the corners that its floors see, and the ways on from those to their hubs.
//! 4. `query` finds the cheapest hub that the pages of a start and a goal share, and lists the corners on the way.
//!
//! A line weighs its octile cost, and a very little for its length. So a path is as cheap as the exact search's, and is also
//! pulled tight round its corners, which leaves nearly nothing to smooth. The labels hold only while no flag has changed a tile.

mod graph;
mod pages;
mod query;
mod sight;

use crate::error::Error;
use crate::geom::Cell;
use crate::search::octile::Octile;
use crate::search::{Cost, hub_labels};
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::FloorId;
use graph::CornerGraph;
use pages::PageLabels;

/// A line's weight is its cost times this.
const WEIGHT_PER_COST: Cost = 64;
/// Each cell of its length adds this, which is about an eight-thousandth of a step.
const WEIGHT_PER_CELL: f32 = 8192.0;
/// A surface gets no labels if the corners' own would have more than this many ways each.
const MOST_WAYS_PER_CORNER: usize = 64;

#[derive(Debug)]
pub struct SightLabels {
    /// Each corner has here the ways to its hubs, in the order of those.
    ways: Csr<CornerWay>,
    pages: PageLabels,
}

/// The cheapest way from a corner to one of its hubs.
#[derive(Clone, Copy, Debug)]
struct CornerWay {
    /// This is the corner's own floor.
    floor: FloorId,
    hub: u32,
    /// This is the index, among all the ways, of the next corner's way to the same hub. At the hub, it is this way's own.
    next: u32,
}

/// Returns the weight of a straight line. It is rounded up by more than its error, so that no detour weighs less.
#[inline(always)]
fn weight_between(octile: Octile, a: Cell, b: Cell) -> Cost {
    let (dx, dy) = ((a.x - b.x) as f32, (a.y - b.y) as f32);
    let length = ((dx * dx + dy * dy).sqrt() * WEIGHT_PER_CELL) as i64 as Cost;
    octile.between(a, b) * WEIGHT_PER_COST + length + 2
}

impl SightLabels {
    /// Returns `None` unless the profile only takes eight-way steps on ground of one cost, or if the labels would be too large.
    pub fn build(surface: &Surface, context: &BuildContext) -> Result<Option<Self>, Error> {
        if !surface.rules.suit_jump_points() || !surface.links.is_empty() {
            return Ok(None);
        }
        let ground = Ground::new(surface, &surface.unflagged, &[]);
        let Some(graph) = CornerGraph::build(&ground, context)? else { return Ok(None) };
        let most = MOST_WAYS_PER_CORNER * graph.corners.len();
        let Some(labels) = hub_labels::label(&graph, most, &mut context.watchdog())? else { return Ok(None) };
        let Some(pages) = PageLabels::build(&ground.floors, (&graph, &labels), context)? else {
            return Ok(None);
        };
        let mut firsts = vec![0];
        labels.iter().for_each(|label| firsts.push(firsts[firsts.len() - 1] + label.len() as u32));
        let mut ways = Csr::default();
        for (corner, label) in graph.corners.iter().zip(&labels) {
            ways.push(label.iter().map(|way| {
                let place = labels[way.next as usize].partition_point(|other| other.hub < way.hub);
                CornerWay {
                    floor: corner.floor,
                    hub: way.hub,
                    next: firsts[way.next as usize] + place as u32,
                }
            }));
        }
        ways.shrink_to_fit();
        Ok(Some(Self { ways, pages }))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.ways.size_in_bytes() + self.pages.size_in_bytes()
    }
}
