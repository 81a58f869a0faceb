//! Labels the connected components of a tile, and lists the ways out of each.

use crate::geom::{Cell, CellBox};
use crate::search::union_find::UnionFind;
use crate::surface::build::draft::Draft;
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::{FloorId, HEADINGS, Heightfield, mark};
use crate::surface::tiles::tile::{Component, Exit, LocalId, PAGE_FLOORS, TILE_SIDE, Tile};
use crate::surface::tiles::{FloorKey, LinkKind};

/// A side of a tile is in the open if no floor within this many cells is near a barrier. The halo covers that, so both tiles agree.
const OPEN_MARGIN: i32 = 3;

/// Sets a tile's `components`, `labels` and `exits`.
pub fn label(tile: &mut Tile, draft: &Draft) {
    let (sets, count) = join(tile).into_labels();
    let (mut numbers, mut components) = (vec![None; count as usize], Vec::<Component>::new());
    let key = |tile: &Tile, node: LocalId| {
        FloorKey::new(tile.cell(node), tile.pages[(node / PAGE_FLOORS) as usize].layer)
    };
    let mut labels = vec![0; tile.floors.len()];
    for (node, floors) in open_records(tile) {
        let record = tile.record_of(node) as usize;
        let number = *numbers[sets[record] as usize].get_or_insert(components.len());
        if number == components.len() {
            components.push(Component { first: node, centres: 0 });
        }
        labels[record] = number as u32;
        let own = &mut components[number];
        if !tile[node].is(mark::MIDDLE) {
            if own.centres == 0 || key(tile, node) < key(tile, own.first) {
                own.first = node;
            }
            own.centres += floors;
        }
    }

    if components.len() > 1 {
        tile.labels = labels.into();
    }

    let mut exits = Vec::from_iter((0..4).flat_map(|side| runs(tile, &draft.floors, side)));
    let is_exit = |&node: &LocalId| {
        tile[node].is(mark::ANCHOR)
            || tile
                .links_of(node)
                .iter()
                .any(|link| link.kind == LinkKind::Jump || !tile.holds(link.to.cell()))
    };
    let link_nodes =
        open_records(tile).map(|(node, _)| node).filter(|&node| tile[node].is(mark::OFF_MESH_LINK));
    exits.extend(link_nodes.filter(is_exit).map(Exit::Links));
    let component_of = |&(Exit::Steps { first: node, .. } | Exit::Links(node)): &Exit| {
        tile.component_of_record(tile.record_of(node))
    };
    let by_component = Csr::from_pairs(components.len(), exits.iter().map(component_of).zip(0..));
    let mut lists = Csr::default();
    for component in 0..components.len() as u32 {
        lists.push(by_component.get(component).iter().map(|&exit| exits[exit as usize]));
    }
    lists.shrink_to_fit();
    (tile.components, tile.exits) = (components.into(), lists);
}

/// Lists the first node of each open record, with the count of floors that share the record.
fn open_records(tile: &Tile) -> impl Iterator<Item = (LocalId, u32)> {
    let all = tile.pages.iter().zip(0..).flat_map(|(page, index)| {
        let records = page.mask() + 1;
        (0..records).map(move |offset| (index * PAGE_FLOORS + offset, PAGE_FLOORS / records))
    });
    all.filter(|&(node, _)| tile[node].is(mark::OPEN))
}

/// Returns the sets of records that steps and passages within the tile join.
fn join(tile: &Tile) -> UnionFind {
    let mut sets = UnionFind::new(tile.floors.len());
    for (node, _) in open_records(tile) {
        // Every step works both ways. A plain page looks out from its first cell, and leaves the rest to its neighbours.
        let index = node % PAGE_FLOORS;
        let is_wanted = [index % 8 == 7, index / 8 == 7, true, true];
        for side in (0..4).filter(|&side| is_wanted[side] && tile[node].can_step(side)) {
            if let Some((next, _)) = tile.step((node, tile.cell(node)), side) {
                sets.join(tile.record_of(node), tile.record_of(next));
            }
        }
    }
    for link in tile.links.iter().filter(|link| link.kind == LinkKind::Passage && tile.holds(link.to.cell()))
    {
        sets.join(tile.record_of(link.from), tile.record_of(tile.id(link.to.cell(), link.to.layer)));
    }
    sets
}

/// Returns the runs of steps over one side of a tile.
fn runs(tile: &Tile, floors: &Heightfield, side: usize) -> Vec<Exit> {
    let along = 1 - side % 2;
    let layer_of = |floor: FloorId| floor - floors.in_cell(floors[floor].cell()).start;
    let is_alike =
        |a: FloorId, b: FloorId| floors[a].terrain == floors[b].terrain && layer_of(a) == layer_of(b);
    // This gives the floor that follows one in a run, in the direction of a side.
    let following = |floor: FloorId, toward: usize| {
        let (next, beyond) = (floors[floor].next[toward], floors[floor].next[side]);
        let is_joined = floors[floor].can_step(toward)
            && tile.holds(floors[next].cell())
            && floors[next].can_step(side)
            && floors[beyond].can_step(toward)
            && floors[beyond].next[toward] == floors[next].next[side];
        (is_joined && is_alike(floor, next) && is_alike(beyond, floors[next].next[side])).then_some(next)
    };
    let far = |offset: i32| offset.max(0) * (TILE_SIDE - 1);
    let corner: Cell = tile.corner.offset(far(HEADINGS[side].0), far(HEADINGS[side].1));
    let last = corner.offset(HEADINGS[along].0 * (TILE_SIDE - 1), HEADINGS[along].1 * (TILE_SIDE - 1));
    let border = CellBox::of(corner).union(CellBox::of(last.offset(HEADINGS[side].0, HEADINGS[side].1)));
    let near = border.grown(OPEN_MARGIN).intersection(floors.cells);
    let is_in_the_open = near.is_some_and(|near| {
        near.rows().all(|y| {
            let [first, last] = [near.low.x, near.high.x].map(|x| floors.in_cell(Cell::new(x, y)));
            (first.start..last.end).all(|floor| !floors[floor].is(mark::NEAR_BARRIER))
        })
    });
    let mut runs = Vec::new();
    for cell in
        (0..TILE_SIDE).map(|offset| corner.offset(HEADINGS[along].0 * offset, HEADINGS[along].1 * offset))
    {
        for (floor, layer) in floors.in_cell(cell).zip(0..) {
            if floors[floor].can_step(side) && following(floor, along + 2).is_none() {
                let count = std::iter::successors(Some(floor), |&floor| following(floor, along)).count();
                runs.push(Exit::Steps {
                    first: tile.id(cell, layer),
                    side: side as u8,
                    count: count as u8,
                    is_in_the_open,
                });
            }
        }
    }
    runs
}
