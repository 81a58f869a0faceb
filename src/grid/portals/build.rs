//! Builds the portal graph of a compiled grid.

use super::costly_hops::CostlyHopsBuilder;
use super::doors::Doors;
use super::flag_terrain::cheapest_terrain;
use super::jumps::Jumps;
use super::placement::place_portals;
use super::tile_source::{TileSource, survey};
use super::tiles::{Tiles, spots_of};
use super::{BY_A_DOOR, HAS_LINK, LeastCosts, Portals};
use crate::backend::cpu_dispatch::with_best_instructions;
use crate::grid::Grid;
use crate::grid::ground::{Changes, Ground};
use crate::grid::narrow::spot::Spot;
use crate::scene::{Terrain, World};
use crate::search::Node;
use crate::search::portals::solver::TileNode;
use crate::search::portals::{PortalGraphBuilder, SolvedTile, Tile, TileGraph, weight_of};
use crate::watchdog::{Interrupted, Watchdog};

/// The graph may take this many bytes for each cell, or [`BYTES_ON_ANY_GRID`] if that is more. A game map needs a
/// quarter of that, and a random terrain in every cell about half.
const BYTES_PER_CELL: usize = 32;
const BYTES_ON_ANY_GRID: usize = 32_000_000;

/// The end of a link becomes a portal unless its tile has this many already. The rest make their tiles live.
const MOST_LINK_ENDS_IN_A_TILE: usize = 48;

/// A tile in open ground has at most this many portals.
const REGULAR_PORTALS: usize = 16;
/// This many solutions of such tiles are kept.
const MOST_CLEAR_TILES: usize = 64;

impl Portals {
    /// Builds the graph, or returns `None` if it would exceed its budget. `narrow_spots` are the nodes of the narrow places
    /// that are no centres. `link_ends` must be in order, without repeats.
    pub fn build(
        grid: &Grid,
        (narrow_spots, link_ends): (&[Spot], &[Spot]),
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self>, Interrupted> {
        let world = World::default();
        let ground = &Ground::new(grid, &world, Changes::default());
        let tiles = Tiles::new(&grid.frame);
        let cheapest_terrain = cheapest_terrain(grid);
        let costs = LeastCosts::new(grid, cheapest_terrain.as_deref());
        let mut costly_hops = CostlyHopsBuilder::new(grid, tiles);
        let jumps = Jumps::find(ground, tiles, costs, &mut costly_hops, watchdog)?;
        for edge in &grid.link_edges.all {
            costly_hops.add([edge.from.spot, edge.to.spot]);
        }
        let costly_hops = costly_hops.hops;
        let link_ends = link_portals(link_ends, tiles);

        let (doors, all_shut) = Doors::find(grid, watchdog)?.unzip();
        let door_tiles =
            doors.as_ref().map_or_else(Vec::new, |doors| door_tiles(doors, tiles, grid.clearance.margin()));
        let all_shut = all_shut.as_ref();
        let shut_ground = all_shut.map(|all_shut| all_shut.ground(grid, &world));
        let shut_spots = all_shut.map_or(&[][..], |all_shut| &all_shut.narrow_spots);

        let (cheapest, tile_terrains): (Vec<_>, Vec<_>) =
            (0..tiles.count()).map(|tile| survey(tiles.cells(tile), costs)).unzip();
        let mut spots = Vec::new();
        for ground in [ground].into_iter().chain(&shut_ground) {
            place_portals(&ground.open.rows, tiles, (costs, &cheapest), &mut spots);
            watchdog.spend(grid.frame.cell_count() / 2)?;
        }
        spots.extend(narrow_spots.iter().chain(shut_spots).filter(|&&spot| tiles.of(spot).count() > 1));
        spots.extend(jumps.between.as_flattened().iter().chain(&link_ends));
        spots.extend(jumps.ends_at_lines());
        // Portals are numbered tile by tile, so that those of one place are together in memory.
        let numbered = sorted(spots.into_iter().map(|spot| (tiles.last_of(spot), spot)).collect());
        let portal_at =
            |spot: Spot| numbered.partition_point(|&other| other < (tiles.last_of(spot), spot)) as Node;
        let portal_spots = || numbered.iter().map(|&(_, spot)| spot);
        let in_tiles = |spot: Spot| tiles.of(spot).map(move |tile| (tile, spot));
        let portals_by_tile = sorted(portal_spots().flat_map(in_tiles).collect());
        let with_portals = |spots: &[Spot]| {
            Vec::from_iter(
                spots
                    .iter()
                    .copied()
                    .chain(portal_spots().filter(|spot| !spot.is_centre()))
                    .flat_map(in_tiles),
            )
        };
        let mut narrow_spots = with_portals(narrow_spots);
        narrow_spots.extend(with_portals(shut_spots).into_iter().filter_map(|(tile, spot)| {
            Some((
                tiles.count() + door_tiles.binary_search_by_key(&tile, |&(tile, _)| tile).ok()? as Tile,
                spot,
            ))
        }));
        let narrow_spots = sorted(narrow_spots);

        let (mut builder, mut graph) = (PortalGraphBuilder::default(), TileGraph::default());
        let (mut flags, mut is_clear) = (vec![0; numbered.len()], Vec::new());
        // Many tiles of a large map are open ground of one terrain, and are solved once.
        let mut clear_tiles: Vec<(Terrain, Vec<TileNode>, SolvedTile)> = Vec::new();
        let allowed =
            (grid.frame.cell_count() * BYTES_PER_CELL).max(BYTES_ON_ANY_GRID).min(u32::MAX as usize / 2);
        let shut_forms =
            shut_ground.iter().flat_map(|ground| door_tiles.iter().map(move |&(tile, _)| (tile, ground)));
        for ((tile, ground), form) in (0..tiles.count()).map(|tile| (tile, ground)).chain(shut_forms).zip(0..)
        {
            let source =
                TileSource { tile, form, ground, tiles, costs, narrow_spots: &narrow_spots, jumps: &jumps };
            let spots = spots_of(&portals_by_tile, tile).iter().map(|&(_, spot)| spot);
            let nodes = Vec::from_iter(spots.clone().map(|spot| source.node(spot)));
            let portals = Vec::from_iter(spots.map(portal_at));
            if form != tile {
                portals.iter().for_each(|&portal| flags[portal as usize] |= BY_A_DOOR);
            }
            is_clear.push(form == tile && source.is_clear());
            let clear = tile_terrains[tile as usize]
                .filter(|_| nodes.len() <= REGULAR_PORTALS && is_clear[form as usize]);
            if let Some((.., solved)) =
                clear_tiles.iter().find(|(terrain, own, _)| Some(*terrain) == clear && *own == nodes)
            {
                builder.add_tile(solved, &portals);
                continue;
            }
            source.describe(&mut graph);
            let mut solved = with_best_instructions(
                #[inline(always)]
                || builder.solve(&graph, &nodes, watchdog),
            )?;
            if form == tile && tile_terrains[tile as usize].is_some() {
                solved.drop_shared_edges(|ends| source.is_along_an_earlier_tile(ends.map(|end| nodes[end])));
            }
            builder.add_tile(&solved, &portals);
            clear_tiles.extend(
                clear
                    .filter(|_| clear_tiles.len() < MOST_CLEAR_TILES)
                    .map(|terrain| (terrain, nodes, solved)),
            );
            if builder.size_in_bytes() > allowed {
                return Ok(None);
            }
        }
        for &[from, to] in &jumps.between {
            builder.add_crossing([from, to].map(portal_at), weight_of(costs.irregular(from, to)));
        }
        link_ends.iter().for_each(|&spot| flags[portal_at(spot) as usize] |= HAS_LINK);
        let graph = builder.finish(portal_spots().map(Spot::doubled), watchdog)?;
        Ok(Some(Self {
            graph,
            tiles,
            narrow_spots,
            flags,
            costly_hops,
            doors,
            door_tiles,
            tile_terrains,
            is_clear,
            cheapest_terrain,
        }))
    }
}

/// Returns the pairs in order, without repeats.
fn sorted(mut pairs: Vec<(Tile, Spot)>) -> Vec<(Tile, Spot)> {
    pairs.sort_unstable();
    pairs.dedup();
    pairs.shrink_to_fit();
    pairs
}

/// Lists in order the tiles that doors affect, each with those doors. A door closes the cells within `margin` of its own.
fn door_tiles(doors: &Doors, tiles: Tiles, margin: i32) -> Vec<(Tile, Vec<u32>)> {
    let mut by_tile = vec![Vec::new(); tiles.count() as usize];
    for (boxes, door) in doors.boxes().zip(0..) {
        for tile in boxes.iter().flat_map(|cells| tiles.meeting_cells(cells.grown(margin))) {
            let own = &mut by_tile[tile as usize];
            own.extend((own.last() != Some(&door)).then_some(door));
        }
    }
    (0..).zip(by_tile).filter(|(_, doors)| !doors.is_empty()).collect()
}

/// Returns the nodes at the ends of the links that are to be portals.
fn link_portals(ends: &[Spot], tiles: Tiles) -> Vec<Spot> {
    let mut counts = vec![0; tiles.count() as usize];
    let has_room = |spot: &Spot| {
        let count = &mut counts[tiles.last_of(*spot) as usize];
        *count += 1;
        *count <= MOST_LINK_ENDS_IN_A_TILE
    };
    ends.iter().copied().filter(has_room).collect()
}
