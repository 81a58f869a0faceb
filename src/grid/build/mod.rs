//! Compiles a walk area into a [`Grid`].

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
        let (islands, open_cells, open) =
            (Islands::label(&open, watchdog)?, open.count_ones(), Planes::new(open));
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
