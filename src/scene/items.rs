//! Finds the shapes, walls and sheets of a variant that lie near a point.

use super::{Area, Variant};
use crate::geom::rtree::{Tree, intersecting, tree};
use crate::geom::{Extent, Vec3};
use crate::watchdog::{Interrupted, Watchdog};

/// A tree of up to this many items is quick enough to build on an async thread.
const QUICK_ITEMS: usize = 64;

/// An item of a walk area, by its index in its list.
#[derive(Clone, Copy)]
pub enum Item {
    Walkable(usize),
    Blocked(usize),
    Wall(usize),
    Sheet(usize),
}

impl Variant {
    /// Lists the items whose bounds meet an extent, as seen from above. The first call builds a tree of them.
    pub fn items_near(
        &self,
        extent: Extent,
        watchdog: &mut Watchdog,
    ) -> Result<impl Iterator<Item = Item> + use<'_>, Interrupted> {
        let Area { walkable, blocked, structure, .. } = &self.area;
        let [shapes, solids] =
            [walkable.len() + blocked.len(), walkable.len() + blocked.len() + structure.walls.len()];
        if self.item_tree.get().is_none() && (solids > QUICK_ITEMS || !structure.sheets.is_empty()) {
            watchdog.before_blocking()?;
        }
        watchdog.spend(32)?;
        let numbers = intersecting(self.item_tree.get_or_init(|| item_tree(&self.area)), extent);
        Ok(numbers.map(move |number| match number as usize {
            number if number < walkable.len() => Item::Walkable(number),
            number if number < shapes => Item::Blocked(number - walkable.len()),
            number if number < solids => Item::Wall(number - shapes),
            number => Item::Sheet(number - solids),
        }))
    }
}

fn item_tree(area: &Area) -> Tree {
    let around = |corners: &[Vec3]| {
        corners.iter().fold(Extent::EMPTY, |extent, corner| extent.union(Extent::around(&[corner.plan()])))
    };
    let walls = area.structure.walls.iter().map(|wall| around(&wall.corners));
    let sheets = area.structure.sheets.iter().map(|sheet| around(&sheet.vertices));
    tree((0..).zip(area.shapes().map(|shape| shape.geometry.extent()).chain(walls).chain(sheets)))
}
