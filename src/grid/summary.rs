//! A grid's figures under one match.

use super::bitmap::Bitmap;
use super::build::islands::Islands;
use super::ground::{Changes, Ground};
use crate::backend::Summary;
use crate::scene::Link;
use crate::watchdog::{Interrupted, Watchdog};

impl Ground<'_> {
    /// `links` are all the area's. This reads the whole grid if the match closes any cell.
    pub fn summary(
        &self,
        links: &[Link],
        profile: &str,
        watchdog: &mut Watchdog,
    ) -> Result<Summary, Interrupted> {
        let (compiled, warnings) = (&self.grid.open.rows, self.grid.warnings.clone());
        let now: Option<Bitmap> = self.changes.shaded.map(|shaded| compiled.without(&shaded.rows));
        let walkable_cells = now.as_ref().map_or(self.grid.open_cells, Bitmap::count_ones);
        let islands = match &now {
            Some(now) => Islands::label(now, watchdog)?.count(),
            None => self.grid.islands.count(),
        };
        let with_all_open = Ground::new(self.grid, self.world, Changes::default());
        Ok(Summary { walkable_cells, boxes: 0, islands, warnings }.checked(links, |link, end| {
            let ground = if link.condition.holds(&self.world.flags) { self } else { &with_all_open };
            // Of a link for other profiles, this one can tell only if it goes wherever any of them can.
            (link.is_for(profile) || self.rules.goes_anywhere()) && ground.place(end).is_none()
        }))
    }
}
