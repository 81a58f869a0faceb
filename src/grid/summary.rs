//! A grid's figures under one match.

use super::bitmap::Bitmap;
use super::ground::{Changes, Ground};
use super::islands::Islands;
use super::rasterise::piece;
use crate::meter::{Meter, Stopped};
use crate::scene::{Link, MOST_WARNINGS};

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub walkable_cells: u32,
    pub islands: u32,
    pub warnings: Vec<String>,
}

impl Ground<'_> {
    /// One bit a cell, row after row.
    pub fn packed_cells(&self) -> Vec<u8> {
        self.open.rows.packed()
    }

    /// `links` are all the area's. This reads the whole grid if the match closes any cell.
    pub fn summary(&self, links: &[Link], profile: &str, meter: &mut Meter) -> Result<Summary, Stopped> {
        let (compiled, mut warnings) = (&self.grid.open.rows, self.grid.warnings.clone());
        let now: Option<Bitmap> = self.changes.shaded.map(|shaded| compiled.without(&shaded.rows));
        let walkable_cells = now.as_ref().map_or(self.grid.open_cells, Bitmap::count_ones);
        let islands = match &now {
            Some(now) => Islands::label(now, meter)?.count(),
            None => self.grid.islands.count(),
        };
        if walkable_cells == 0 {
            warnings.insert(0, "there is no ground for this profile".to_owned());
        }

        let with_all_open = Ground::new(self.grid, self.world, Changes::default());
        // Of a link for other profiles, this one can tell only if it goes wherever any of them can.
        let judged =
            links.iter().enumerate().filter(|(_, link)| link.is_for(profile) || self.rules.goes_anywhere());
        let unusable = judged.filter_map(|(index, link)| {
            let ground = if link.condition.holds(&self.world.flags) { self } else { &with_all_open };
            let (end, _) = [("entry", link.entry), ("exit", link.exit)]
                .into_iter()
                .find(|&(_, end)| ground.place(end).is_none())?;
            Some(format!(
                "{} cannot be used: its {end} is not on legal ground",
                piece("links", index, &link.name)
            ))
        });
        warnings.extend(unusable.take(MOST_WARNINGS));
        Ok(Summary { walkable_cells, islands, warnings })
    }
}
