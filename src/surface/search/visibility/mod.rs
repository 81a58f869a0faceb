//! The fast search on a small level of one cost: a visibility graph with hub labels, so that a route needs no search at all. It
//! follows Euclidean hub labelling (Du, Shen and Cheema, 2023), but over the squares between the cells' centres.
//!
//! 1. `sight` says which centres a straight line joins. Steps can follow such a line at the octile cost of its ends.
//! 2. `graph` joins the *corners* that see each other, which are the subgoals. The shared
//!    [`hub_labels`](crate::search::hub_labels) then give the cheapest way between any two.
//! 3. `pages` lists for each page the corners that its floors see, and the ways on from those to their hubs.
//! 4. `query` finds the cheapest hub that the pages of a start and a goal share, and lists the corners on the way. `links`
//!    first says which authored links to take.
//!
//! A line weighs its octile cost, and a very little for its length. So a path is as cheap as the exact search's, and is also
//! pulled tight round its corners, which leaves little to smooth. The labels hold only while no flag has changed a tile.

mod graph;
mod links;
mod pages;
mod query;
mod sight;

use crate::error::Error;
use crate::geom::Cell;
use crate::search::octile::{Octile, STRAIGHT};
use crate::search::{Cost, hub_labels};
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::geometry::csr::Csr;
use crate::surface::ground::Ground;
use crate::surface::heightfield::{FloorId, mark};
use crate::surface::tiles::Floors;
use graph::CornerGraph;
use links::LinkWalks;
use pages::PageLabels;

/// A line's weight is its cost times this.
const WEIGHT_PER_COST: Cost = 64;
/// Each cell of its length adds this, which is about an eight-thousandth of a step.
const WEIGHT_PER_CELL: f64 = 8192.0;
/// A surface gets no labels if it is more than this many cells across, so that no line weighs more than a page's way may.
const LONGEST_SIDE: i32 = 4096;
/// Nor does it if the corners' own would have more than this many ways each.
const MOST_WAYS_PER_CORNER: usize = 64;

#[derive(Debug)]
pub struct SightLabels {
    /// Each corner has here the ways to its hubs, in the order of those.
    ways: Csr<CornerWay>,
    pages: PageLabels,
    links: LinkWalks,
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

/// Returns the weight of the straight line between two cells. Rounding changes it by up to a half, so 2 is added, and then
/// no detour weighs less than the line. It is worked out in floats, so that the compiler can do several at once.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn weight_between(octile: Octile, a: Cell, b: Cell) -> Cost {
    // A float of this size has whole numbers in its lowest bits.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let [straight, extra] =
        [STRAIGHT, octile.diagonal() - STRAIGHT].map(|cost| (cost * WEIGHT_PER_COST) as f64);
    let (dx, dy) = (f64::from(a.x - b.x), f64::from(a.y - b.y));
    let (short, long) = if dx.abs() < dy.abs() { (dx.abs(), dy.abs()) } else { (dy.abs(), dx.abs()) };
    let weight = long * straight + short * extra + (dx * dx + dy * dy).sqrt() * WEIGHT_PER_CELL;
    (weight + (WHOLE + 2.0)).to_bits() - WHOLE.to_bits()
}

impl SightLabels {
    /// Returns `None` unless the profile only takes eight-way steps on ground of one cost, or if the labels would be too large.
    pub fn build(surface: &Surface, context: &BuildContext) -> Result<Option<Self>, Error> {
        let ground = Ground::new(surface, &surface.unflagged, &[]);
        let side = ground.floors.frame.columns.max(ground.floors.frame.rows);
        if !surface.rules.suit_jump_points() || side > LONGEST_SIDE || !LinkWalks::can_serve(&ground) {
            return Ok(None);
        }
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
        Ok(Some(Self { ways, pages, links: LinkWalks::measure(&ground, &graph, &labels) }))
    }

    /// Lists each corner's way to each of its hubs, as the corners that it passes before any link.
    pub fn chains(&self, floors: &Floors) -> impl Iterator<Item = impl Iterator<Item = FloorId>> {
        let ways = self.ways.items();
        let next = move |way: &&CornerWay| {
            let (from, next) = (way.floor, &ways[way.next as usize]);
            let is_line = !floors[from].is(mark::OFF_MESH_LINK) || sight::sees(floors, from, next.floor);
            (from != next.floor && is_line).then_some(next)
        };
        ways.iter().map(move |way| std::iter::successors(Some(way), next).map(|way| way.floor))
    }

    pub fn size_in_bytes(&self) -> usize {
        self.ways.size_in_bytes() + self.pages.size_in_bytes() + self.links.size_in_bytes()
    }
}
