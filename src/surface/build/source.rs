//! All that the tiles are compiled from, whatever the flags, sorted into bins by where it can have an effect.
//!
//! A bin is one tile, or a square of them if the halo is wider than a tile. Its fingerprint is a hash of its items. So a tile
//! whose fingerprint has not changed need not be compiled again, and only the flags of its items can change it.

use std::hash::{DefaultHasher, Hash, Hasher};

use smallvec::SmallVec;

use super::context::BuildContext;
use super::parts::{Part, Parts, classify, in_cells};
use super::solids::report;
use super::solids::shells::{self, Shell};
use super::windows::halo;
use crate::backend::terrain::TerrainRules;
use crate::error::Error;
use crate::geom::{Cell, CellBox, Extent, Vec3};
use crate::scene::{Area, Condition, DEFAULT_NAME, Link, Profile, Terrain};
use crate::sort::SharedSort;
use crate::surface::geometry::convex::Convex;
use crate::surface::geometry::csr::Csr;
use crate::surface::geometry::facet::Facet;
use crate::surface::settings::Settings;
use crate::surface::tiles::tile::{TILE_BITS, TILE_SIDE};

/// Putting an item in one bin costs this much, in units of `max_drawing_work`.
const BIN_WORK: usize = 4;
/// A thread hashes this many items or bins at a time.
const CHUNK_HASHES: usize = 4096;

/// These are the numbers of some flags, in order.
pub type FlagList = SmallVec<[u32; 4]>;

#[derive(Clone, Debug)]
enum Item {
    Ground(Facet),
    Slope([Vec3; 3]),
    Sheer([Vec3; 3]),
    Wall(Box<[Vec3; 8]>),
    /// This is a face that is not upright, with the index of its shell.
    ShellFace([Vec3; 3], u32),
    /// This is an end of an authored link, in cells and then as a world point.
    LinkEnd([Vec3; 2]),
}

impl Item {
    fn corners(&self) -> &[Vec3] {
        match self {
            Self::Ground(Facet { corners, .. })
            | Self::Slope(corners)
            | Self::Sheer(corners)
            | Self::ShellFace(corners, _) => corners,
            Self::Wall(corners) => &**corners,
            Self::LinkEnd(points) => &points[..1],
        }
    }

    /// Returns the cells within `margin` of the item's bounding box, if any are among `cells`.
    fn cells_near(&self, margin: i32, cells: CellBox) -> Option<CellBox> {
        let Extent { low, high } = self.corners().extent().grown(f64::from(margin + 1));
        CellBox { low: Cell::holding(low), high: Cell::holding(high) }.intersection(cells)
    }
}

/// What exists in one window under one set of flags.
#[derive(Default)]
pub struct Contents {
    pub parts: Parts,
    /// These have only the faces that are over or under the window.
    pub shells: Vec<Shell>,
    /// Each of `shells` has here its index among those of the whole source.
    pub shell_indices: Vec<u32>,
    /// These are world points.
    pub link_ends: Vec<Vec3>,
}

#[derive(Debug)]
pub struct Source {
    pub settings: Settings,
    /// Each item has an index into `conditions`. The order is that of the scene, since it decides which facet is on top.
    items: Vec<(Item, u32)>,
    conditions: Vec<Condition>,
    /// The shells are sorted from the smallest up. Their faces are among the items.
    shells: Vec<Shell>,
    /// A bin has two to this power of cells on a side.
    bin_bits: u32,
    /// These are the columns and rows of the bins.
    all_bins: CellBox,
    bins: Csr<u32>,
}

impl Source {
    /// Returns the source, and the warnings about it, each with the condition under which it holds.
    pub fn new(
        (area, links): (&Area, &[Link]),
        profile: &Profile,
        settings: &Settings,
        context: &BuildContext,
    ) -> Result<(Self, Vec<(Condition, String)>), Error> {
        let (frame, sheets) = (&settings.frame, &area.structure.sheets);
        let mut conditions = Vec::from_iter(area.structure.conditions());
        let (mut items, mut warnings) = (Vec::new(), Vec::new());
        let add_sheets = || {
            items.reserve(sheets.iter().map(|sheet| sheet.triangles.len()).sum());
            for (sheet, number) in sheets.iter().zip(0..) {
                let warning = classify(sheet, frame, profile.build.max_slope, |part| {
                    let item = match part {
                        Part::Ground(facet) => Item::Ground(*facet),
                        Part::Slope(corners) => Item::Slope(*corners),
                        Part::Sheer(corners) => Item::Sheer(*corners),
                        Part::Wall(corners) => Item::Wall(Box::new(*corners)),
                    };
                    items.push((item, number));
                });
                warnings.extend(warning.map(|warning| (sheet.condition, warning)));
            }
        };
        let ((), mut shells) = context.join(add_sheets, || shells::find(sheets, frame));
        warnings.extend(report::warnings(&shells, sheets, frame, profile.build.height));
        // A ramp or a room that only some kinds of character can use is no mistake.
        warnings.retain(|_| profile.name == DEFAULT_NAME);

        for (wall, number) in area.structure.walls.iter().zip(sheets.len() as u32..) {
            items.push((Item::Wall(Box::new(wall.corners.map(|corner| in_cells(corner, frame)))), number));
        }
        for (shell, index) in shells.iter_mut().zip(0..) {
            let is_upright = |[a, b, c]: &[Vec3; 3]| a.plan().side_of_line(b.plan(), c.plan()) == 0.0;
            let faces =
                std::mem::take(&mut shell.triangles).into_iter().filter(|corners| !is_upright(corners));
            items.extend(faces.map(|corners| (Item::ShellFace(corners, index), shell.sheet as u32)));
        }
        let ends = links.iter().flat_map(|link| [link.entry, link.exit]);
        items.extend(ends.map(|end| (Item::LinkEnd([in_cells(end, frame), end]), conditions.len() as u32)));
        conditions.push(Condition::ALWAYS);

        let bin_bits = (halo(settings).max(TILE_SIDE) as u32).next_power_of_two().ilog2();
        let last = frame.all_cells().high;
        let all_bins =
            CellBox { low: Cell::new(0, 0), high: Cell::new(last.x >> bin_bits, last.y >> bin_bits) };
        let mut source =
            Self { settings: *settings, items, conditions, shells, bin_bits, all_bins, bins: Csr::default() };
        let near = Vec::from_iter(source.items.iter().map(|(item, _)| source.bins_near(item)));
        context.spend(BIN_WORK * near.iter().flatten().map(|bins| bins.cell_count()).sum::<usize>())?;
        let pairs = near.iter().zip(0..).filter_map(|(&bins, item)| Some((bins?, item)));
        let pairs =
            pairs.flat_map(|(bins, item)| bins.cells().map(move |bin| (all_bins.index(bin) as u32, item)));
        source.bins = Csr::from_pairs(all_bins.cell_count(), pairs);
        Ok((source, warnings))
    }

    fn bins_of(&self, CellBox { low, high }: CellBox) -> CellBox {
        let [low, high] = [low, high].map(|cell| Cell::new(cell.x >> self.bin_bits, cell.y >> self.bin_bits));
        CellBox { low, high }
    }

    fn bins_near(&self, item: &Item) -> Option<CellBox> {
        item.cells_near(halo(&self.settings), self.settings.frame.all_cells())
            .map(|cells| self.bins_of(cells))
    }

    /// Returns the bin of the tile in a column and row of tiles.
    pub fn bin_of(&self, tile: Cell) -> u32 {
        let shift = self.bin_bits - u32::from(TILE_BITS);
        self.all_bins.index(Cell::new(tile.x >> shift, tile.y >> shift)) as u32
    }

    fn items_in(&self, bin: u32) -> impl Iterator<Item = &(Item, u32)> {
        self.bins.get(bin).iter().map(|&item| &self.items[item as usize])
    }

    /// Returns what `describe` gives for each bin, in order.
    pub fn map_bins<T: Send>(
        &self,
        context: &BuildContext,
        describe: impl Fn(u32) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let chunks = context.map_chunks(self.bins.len(), CHUNK_HASHES / 16, |bins| {
            Ok(Vec::from_iter(bins.map(|bin| describe(bin as u32))))
        })?;
        Ok(chunks.into_iter().flatten().collect())
    }

    /// Returns a hash of all that can affect the tiles of each bin.
    pub fn fingerprints(&self, terrains: &TerrainRules, context: &BuildContext) -> Result<Vec<u64>, Error> {
        let hashes = context.map_chunks(self.items.len(), CHUNK_HASHES, |chunk| {
            Ok(Vec::from_iter(self.items[chunk].iter().map(|item| self.hash(item, terrains))))
        })?;
        let hashes = hashes.concat();
        self.map_bins(context, |bin| {
            let (mut hasher, mut last_shell) = (DefaultHasher::new(), None);
            for &number in self.bins.get(bin) {
                // A patch renumbers the shells, so only the places where one ends and the next begins count.
                if let Item::ShellFace(_, shell) = self.items[number as usize].0 {
                    hasher.write_u8((last_shell.replace(shell) == Some(shell)).into());
                }
                hasher.write_u64(hashes[number as usize]);
            }
            hasher.finish()
        })
    }

    fn hash(&self, (item, condition): &(Item, u32), terrains: &TerrainRules) -> u64 {
        let mut hasher = DefaultHasher::new();
        let mut add = |points: &[Vec3]| {
            points.iter().for_each(|at| [at.x, at.y, at.z].map(f64::to_bits).hash(&mut hasher))
        };
        add(if let Item::LinkEnd(points) = item { points } else { item.corners() });
        (std::mem::discriminant(item), self.conditions[*condition as usize]).hash(&mut hasher);
        match *item {
            Item::Ground(Facet { terrain, .. }) => {
                (terrain, terrains.of(terrain).can_enter, terrains.of(terrain).can_jump_over)
                    .hash(&mut hasher)
            }
            Item::ShellFace(_, shell) => {
                let shell = &self.shells[shell as usize];
                (shell.is_solid(), shell.bounds.heights.0.to_bits(), shell.bounds.heights.1.to_bits())
                    .hash(&mut hasher)
            }
            _ => {}
        }
        hasher.finish()
    }

    /// Returns the flags that can change the tiles of a bin.
    pub fn flags_in(&self, bin: u32) -> FlagList {
        let conditions = self.items_in(bin).map(|&(_, condition)| self.conditions[condition as usize]);
        let mut flags = FlagList::from_iter(conditions.flat_map(Condition::flags).map(|flag| flag as u32));
        flags.sort_quickly();
        flags.dedup();
        flags.shrink_to_fit();
        flags
    }

    /// Lists the terrain of each facet in a bin.
    pub fn terrains_in(&self, bin: u32) -> impl Iterator<Item = Terrain> {
        self.items_in(bin)
            .filter_map(|(item, _)| if let Item::Ground(facet) = item { Some(facet.terrain) } else { None })
    }

    /// Returns the indices of the shells in a bin, in order.
    pub fn shells_in(&self, bin: u32) -> Vec<u32> {
        let faces = self
            .items_in(bin)
            .filter_map(|(item, _)| if let &Item::ShellFace(_, shell) = item { Some(shell) } else { None });
        let mut shells = Vec::from_iter(faces);
        shells.dedup();
        shells
    }

    /// Returns the index of the sheet that a shell is named after.
    pub fn sheet_of(&self, shell: u32) -> u32 {
        self.shells[shell as usize].sheet as u32
    }

    /// Returns what exists in a window that is `core` with its halo.
    pub fn contents(&self, (core, window): (CellBox, CellBox), flags: &[bool]) -> Contents {
        let bins = self.bins_of(core).cells().flat_map(|bin| self.bins.get(self.all_bins.index(bin) as u32));
        let mut numbers = Vec::from_iter(bins.copied());
        numbers.sort_quickly();
        numbers.dedup();
        let mut contents = Contents::default();
        for (item, condition) in numbers.into_iter().map(|number| &self.items[number as usize]) {
            if !self.conditions[*condition as usize].holds(flags) || item.cells_near(0, window).is_none() {
                continue;
            }
            match item {
                Item::Ground(facet) => contents.parts.push(Part::Ground(facet)),
                Item::Slope(corners) => contents.parts.push(Part::Slope(corners)),
                Item::Sheer(corners) => contents.parts.push(Part::Sheer(corners)),
                Item::Wall(corners) => contents.parts.push(Part::Wall(corners)),
                Item::ShellFace(corners, index) => {
                    if contents.shell_indices.last() != Some(index) {
                        contents.shell_indices.push(*index);
                        contents.shells.push(self.shells[*index as usize].clone());
                    }
                    contents.shells.last_mut().into_iter().for_each(|shell| shell.triangles.push(*corners));
                }
                Item::LinkEnd([_, point]) => contents.link_ends.push(*point),
            }
        }
        contents
    }

    /// Returns a source that can compile only the tiles of the bins for which `is_kept` is true.
    pub fn only(self, is_kept: &[bool]) -> Self {
        let kept_in = |bin: u32| if is_kept[bin as usize] { self.bins.get(bin) } else { &[] };
        let mut numbers = Vec::from_iter((0..self.bins.len() as u32).flat_map(kept_in).copied());
        numbers.sort_quickly();
        numbers.dedup();
        let mut bins = Csr::default();
        for bin in 0..self.bins.len() as u32 {
            bins.push(kept_in(bin).iter().map(|item| numbers.partition_point(|other| other < item) as u32));
        }
        bins.shrink_to_fit();
        Self { items: numbers.iter().map(|&item| self.items[item as usize].clone()).collect(), bins, ..self }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.items)
            + size_of_val(&*self.conditions)
            + size_of_val(&*self.shells)
            + self.bins.size_in_bytes()
    }
}
