//! Tells a scene's author where the fast search would help, and where it cannot.

use crate::backend::rules::Rules;
use crate::scene::{Area, Layout, Scene};

/// Below this many walkable cells, the exact search seldom takes more than a tenth of a millisecond.
const LARGE_GRID: u32 = 16_384;
/// From this many floors on, the exact search takes about a millisecond even on ground of one cost.
const LARGE_SURFACE: u32 = 1 << 20;
/// A summary has at most this many of these notes.
const MOST_NOTES: usize = 8;

/// Returns a note for each of a scene's profiles whose `search` is not the best for one of its walk areas.
pub fn search_notes(scene: &Scene, area: &Area, walkable_cells: u32) -> Vec<String> {
    let is_large_surface = matches!(scene.layout, Layout::Surfaces(_)) && walkable_cells >= LARGE_SURFACE;
    let notes = scene.profiles.values().filter_map(|profile| {
        let name = &profile.name;
        if matches!(scene.layout, Layout::Boxes(_)) {
            let note = || format!("profile {name:?} gets the exact search, since walk boxes have no other");
            return profile.searches_fast.then(note);
        }
        let rules = (!profile.searches_fast && walkable_cells >= LARGE_GRID).then(|| Rules::new(profile, area))?;
        let causes = [(rules.uniform_factor.is_none(), "terrain costs"), (rules.four_way, "four-way steps"), (rules.jump.is_some(), "jumps")];
        let mut causes = causes.into_iter().chain([(is_large_surface, "many corners to search")]);
        let (_, cause) = causes.find(|&(applies, _)| applies)?;
        Some(format!(
            "profile {name:?} has {cause} on a large grid; with search = \"fast\" its long routes would be found many times \
             sooner, and cost a percent or two more"
        ))
    });
    notes.take(MOST_NOTES).collect()
}
