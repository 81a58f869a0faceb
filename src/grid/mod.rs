//! The grid back end: compiling a walk area, and the geometric questions that queries are made of.
//!
//! A [`Grid`] is compiled once. An [`Overlay`] lays a match over it and gives each query its ground,
//! on which a reach from a start finds paths.

mod axes;
mod backend;
mod bitmap;
mod bits;
mod cells;
mod clearance;
mod elbows;
mod engines;
mod escape;
mod estimate;
mod flood;
mod funnel;
mod goal;
mod ground;
mod index;
mod islands;
mod jump_points;
mod jumps;
mod legs;
mod link_stops;
mod links;
mod marks;
mod nearest;
mod octile;
mod open_way;
mod overlay;
mod path;
mod picture;
mod pieces;
mod rasterise;
mod reach;
mod rules;
mod sight;
mod smooth;
mod spare;
mod steps;
mod summary;
mod sweep;
mod switches;
mod taut;
#[cfg(test)]
mod tests;
mod vector;
mod waypoints;

use crate::geom::{Cell, Frame};
use crate::scene::{Area, Link, Profile, Terrain};
use crate::watchdog::{Interrupted, Watchdog};
use cells::Planes;
use index::Index;
use islands::{Island, Islands};
pub use overlay::Overlay;
use rasterise::Canvas;
pub use rules::Rules;
use switches::Switches;
pub use {
    estimate::Estimate, index::Bearings, octile::STRAIGHT, spare::Spare, vector::with_best_instructions,
};

/// A walk area compiled for one profile, with every cell open that any flags could open. It never
/// changes, so any number of matches can share it.
#[derive(Debug)]
pub struct Grid {
    pub frame: Frame,
    /// Those that the profile may use.
    links: Vec<Link>,
    rules: Rules,
    /// The cells whose centre is legal.
    open: Planes,
    open_cells: u32,
    /// The cells that the profile can enter, if its radius makes those more than the open ones.
    enterable: Option<Planes>,
    /// For each cell when no shape that depends on a flag is there; empty if the rules do not need it.
    terrain: Vec<Terrain>,
    switches: Switches,
    islands: Islands,
    /// For uniform ground, unless it would be too large.
    index: Option<Index>,
    warnings: Vec<String>,
}

impl Grid {
    pub fn compile(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let rules = Rules::new(profile, area, frame);
        let Canvas { mut enterable, terrain, warnings, .. } = Canvas::draw(area, frame, &rules, watchdog)?;
        let switches = Switches::new(area, frame, &rules, &mut enterable, watchdog)?;
        let (open, enterable) = match rules.clearance.margin() {
            0 => (enterable, None),
            _ => (rules.clearance.erode(&enterable, watchdog)?, Some(Planes::new(enterable))),
        };
        let links: Vec<Link> = area.links.iter().filter(|link| link.is_for(&profile.name)).cloned().collect();
        let (islands, open_cells, open) =
            (Islands::label(&open, watchdog)?, open.count_ones(), Planes::new(open));
        let may_be_uniform =
            rules.suit_jump_points() && links.iter().all(|link| !link.condition.is_constant());
        let index =
            if may_be_uniform { Index::build(&open, &islands, rules.octile, watchdog)? } else { None };
        Ok(Self {
            frame: *frame,
            links,
            rules,
            islands,
            index,
            open_cells,
            open,
            enterable,
            terrain,
            switches,
            warnings,
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        let planes: usize = self.enterable.iter().chain([&self.open]).map(Planes::size_in_bytes).sum();
        let parts = self.islands.size_in_bytes() + self.switches.size_in_bytes() + self.terrain.len();
        size_of::<Self>()
            + size_of_val(&*self.links)
            + warnings
            + planes
            + parts
            + self.index.as_ref().map_or(0, Index::size_in_bytes)
    }

    /// The cells that the profile can enter.
    #[inline]
    fn enterable(&self) -> &Planes {
        self.enterable.as_ref().unwrap_or(&self.open)
    }

    /// The island of an open cell. Flags and obstacles can split islands, but never join them.
    #[inline]
    fn island(&self, cell: Cell) -> Island {
        self.islands.of(&self.open.rows, cell)
    }
}
