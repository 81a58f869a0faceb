//! Compiles a walk area into a [`Grid`] for one profile, in these steps:
//!
//! 1. [`rasterise`] draws the layers and shapes that do not depend on flags, which gives the enterable cells.
//! 2. [`conditional_shapes`] cuts the other shapes into boxes of cells, and opens every cell that they could
//!    open.
//! 3. [`clearance`] erodes the enterable cells by the character's radius, which gives the open cells.
//! 4. [`islands`] labels the connected components of the open cells, with union-find over runs.
//! 5. [`Index::build`] precomputes JPS+ and the ALT landmarks, where they apply.

pub mod clearance;
pub mod conditional_shapes;
pub mod islands;
pub mod rasterise;

use super::Grid;
use super::bitmap::planes::Planes;
use super::index::Index;
use crate::backend::links::links_for;
use crate::backend::rules::Rules;
use crate::geom::Frame;
use crate::scene::{Area, Profile};
use crate::watchdog::{Interrupted, Watchdog};
use clearance::Clearance;
use conditional_shapes::ConditionalShapes;
use islands::Islands;
use rasterise::Canvas;

impl Grid {
    /// Compiles an area into the cells of `frame`. It fails only if the watchdog interrupts it.
    pub fn compile(
        area: &Area,
        frame: &Frame,
        profile: &Profile,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Interrupted> {
        let rules = Rules::new(profile, area);
        let clearance = Clearance::new(profile.radius / frame.cell_size);
        let Canvas { mut enterable, terrain, warnings, .. } = Canvas::draw(area, frame, &rules, watchdog)?;
        let conditional_shapes = ConditionalShapes::new(area, frame, &rules, &mut enterable, watchdog)?;
        let (open, enterable) = match clearance.margin() {
            0 => (enterable, None),
            _ => (clearance.erode(&enterable, watchdog)?, Some(Planes::new(enterable))),
        };
        let links = links_for(area, profile);
        let islands = Islands::label(&open, watchdog)?;
        let open_cells = open.count_ones();
        let open = Planes::new(open);
        // The index knows nothing of links, so a link that is always there would leave it unused.
        let may_be_uniform =
            rules.suit_jump_points() && links.iter().all(|link| !link.condition.is_constant());
        let index = if may_be_uniform { Index::build(&open, rules.octile, watchdog)? } else { None };
        Ok(Self {
            frame: *frame,
            links,
            rules,
            clearance,
            islands,
            index,
            open_cells,
            open,
            enterable,
            terrain,
            conditional_shapes,
            warnings,
        })
    }
}
