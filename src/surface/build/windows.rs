//! Compiles tiles, a window at a time. A window is a block of tiles with a *halo* of cells round it, as in a tiled Recast build.
//!
//! The halo holds all that can affect those tiles, and no step depends on where the window ends. So a tile comes out the same
//! to the last bit in any window, and always fits its neighbours.

use super::boundary::weld::WELD_SIDE;
use super::boundary::{spread, trace};
use super::connect::{cracks, join, narrows, steps};
use super::context::BuildContext;
use super::draft::Draft;
use super::pack::Packer;
use super::solids::carve;
use super::source::{Contents, Source};
use super::{passages, rasterise};
use crate::backend::rules::Rules;
use crate::error::Error;
use crate::geom::{Cell, CellBox};
use crate::sort::SharedSort;
use crate::surface::heightfield::mark;
use crate::surface::settings::Settings;
use crate::surface::tiles::LinkKind;
use crate::surface::tiles::tile::{TILE_SIDE, Tile};

/// The nodes and moves of a passage depend on what is legal up to this many cells away.
const PASSAGE_REACH: u32 = 6;
/// A window has up to this many cells on a side without its halo, or eight halos if that is more. A larger one would spend a
/// smaller share on its halo, but no longer fit in the processor's cache.
const WINDOW_SIDE: i32 = 384;

/// Returns how far from a tile anything can affect it, in cells.
pub fn halo(settings: &Settings) -> i32 {
    let radius = settings.clearance.safe;
    let barriers = (radius + 1.5).ceil() as u32 + PASSAGE_REACH.max(settings.longest_jump() + 1);
    // Tracing a barrier looks at the floors beside it, and spreading it at those within the radius on its far side.
    let shutting = if settings.clearance.radius < narrows::LEAST_RADIUS {
        0
    } else {
        u32::from(narrows::MOST_JOINS) + 2
    };
    (barriers.next_multiple_of(WELD_SIDE as u32) + shutting.max((radius + 2.0).ceil() as u32)) as i32
}

/// Some tiles that are compiled together.
pub struct Window<'a> {
    /// Each tile is given by its column and row among the tiles.
    tiles: Vec<Cell>,
    flags: &'a [bool],
}

/// Returns the cells of the box round some tiles, of which there must be one at least.
fn cells_of(tiles: &[Cell]) -> CellBox {
    let CellBox { low, high } =
        tiles.iter().fold(CellBox::of(tiles[0]), |all, &tile| all.union(CellBox::of(tile)));
    let corner = |tile: Cell| Cell::new(tile.x * TILE_SIDE, tile.y * TILE_SIDE);
    CellBox { low: corner(low), high: corner(high).offset(TILE_SIDE - 1, TILE_SIDE - 1) }
}

impl<'a> Window<'a> {
    /// Groups tiles into windows, by halving their box for as long as it is too large, or the halves have fewer cells.
    pub fn covering(tiles: Vec<Cell>, flags: &'a [bool], settings: &Settings) -> Vec<Self> {
        if tiles.len() <= 1 {
            return Vec::from_iter((!tiles.is_empty()).then_some(Self { tiles, flags }));
        }
        let cells = cells_of(&tiles);
        let is_wide = cells.columns().len() >= cells.rows().len();
        let lines = if is_wide { cells.columns() } else { cells.rows() };
        let middle = lines.start.midpoint(lines.end) / TILE_SIDE;
        let halves: (Vec<_>, Vec<_>) =
            tiles.iter().partition(|tile| (if is_wide { tile.x } else { tile.y }) < middle);
        let parts = Vec::from_iter(
            [halves.0, halves.1].into_iter().flat_map(|half| Self::covering(half, flags, settings)),
        );
        let whole = Self { tiles, flags };
        let is_too_large = lines.len() as i32 > WINDOW_SIDE.max(8 * halo(settings));
        let is_sparse =
            parts.iter().map(|part| part.cell_count(settings)).sum::<usize>() < whole.cell_count(settings);
        if is_too_large || is_sparse { parts } else { vec![whole] }
    }

    /// Returns the count of the window's cells, with its halo.
    pub fn cell_count(&self, settings: &Settings) -> usize {
        self.cells(settings).1.cell_count()
    }

    /// Returns the window's cells without its halo, and with it.
    fn cells(&self, settings: &Settings) -> (CellBox, CellBox) {
        let (core, all) = (cells_of(&self.tiles), settings.frame.all_cells());
        let on_grid =
            |cells: CellBox| CellBox { low: all.nearest_to(cells.low), high: all.nearest_to(cells.high) };
        (on_grid(core), on_grid(core.grown(halo(settings))))
    }

    fn compile<T: Send>(
        &self,
        (source, rules): (&Source, &Rules),
        context: &BuildContext,
        finish: &(impl Fn(Tile, &[bool]) -> T + Sync),
    ) -> Result<Vec<T>, Error> {
        let (core, window) = self.cells(&source.settings);
        let mut contents = source.contents((core, window), self.flags);
        let whole_facets = contents.parts.facets.len();
        let shell_indices = std::mem::take(&mut contents.shell_indices);
        let mut draft = draft(contents, window, (rules, &source.settings), context)?;
        draft.losses.iter_mut().for_each(|loss| loss.shell = shell_indices[loss.shell] as usize);
        let packer = Packer::new(&draft, (core, whole_facets), source, context)?;
        let tiles = context.map_chunks_with(
            (self.tiles.len(), 1),
            || packer.new_scratch(),
            |index, scratch| {
                let tile = packer.pack(self.tiles[index.start], scratch);
                context.count_records(tile.weight()).map(|()| finish(tile, self.flags))
            },
        )?;
        Ok(tiles)
    }
}

/// Compiles windows, and returns what `finish` makes of each tile and the flags that it was compiled for.
pub fn compile<T: Send>(
    windows: &[Window],
    input: (&Source, &Rules),
    context: &BuildContext,
    finish: impl Fn(Tile, &[bool]) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let inner =
        if windows.len() >= 2 * context.thread_count() { context.on_one_thread() } else { context.clone() };
    let tiles =
        context.map_chunks(windows.len(), 1, |index| windows[index.start].compile(input, &inner, &finish))?;
    Ok(tiles.into_iter().flatten().collect())
}

/// Runs steps 2 to 7 of the [module's](super) list.
fn draft(
    Contents { parts, shells, link_ends, .. }: Contents,
    window: CellBox,
    (rules, settings): (&Rules, &Settings),
    context: &BuildContext,
) -> Result<Draft, Error> {
    let (build, radius) = (settings.build, settings.clearance.radius);
    let (mut floors, mut outlines) = rasterise::rasterise(parts, window, (rules, build), context)?;
    let losses = carve::carve(&shells, &mut floors, &mut outlines, build, context)?;

    join::join(&mut floors, &outlines, build.max_step, context)?;
    let margins = narrows::shut(&mut floors, &outlines, radius, context)?;
    cracks::fill(&floors, &mut outlines, build.max_step, context)?;

    let contours = trace::trace(&floors, &outlines, (rules, build.max_step), radius, context)?;
    let heights = outlines.into_heights();
    margins.into_iter().for_each(|floor| floors.all[floor as usize].marks |= mark::SHUT);
    let barriers = spread::spread(&mut floors, contours, settings.clearance, context)?;

    let (middles, links, anchors) = Default::default();
    let mut draft = Draft { floors, barriers, heights, middles, links, anchors, losses };
    steps::mark_steps(&mut draft, context)?;

    let found = passages::find(&draft, context)?;
    found.middles.iter().for_each(|middle| draft.floors.all[middle.floor as usize].marks |= mark::PASSAGE);
    draft.middles = found.middles;
    found.moves.into_iter().for_each(|ends| draft.add_link(ends, LinkKind::Passage));

    draft.add_jumps(&rules.terrains, settings, context)?;
    draft.links.shared_sort_by_key(|&(from, ..)| from);
    draft.anchors =
        link_ends.into_iter().filter_map(|end| Some((end, draft.anchor_of(end, settings)?))).collect();
    for (node, marks) in Vec::from_iter(draft.link_marks()) {
        draft.floors.all.get_mut(node as usize).into_iter().for_each(|floor| floor.marks |= marks);
    }
    Ok(draft)
}
