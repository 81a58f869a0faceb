//! Finds names in a walk area that have no effect, and so are likely to be misspelt.

use std::collections::BTreeSet;

use crate::proto;

/// Returns a warning for each terrain that makes no difference to any profile, and for each character of a
/// legend that is not in its rows.
pub fn warnings(scene: &proto::Scene, area: &proto::WalkArea) -> Vec<String> {
    let masks = || area.mask.iter().chain(&area.paint);
    let (used, unused): (Vec<_>, Vec<_>) = masks()
        .flat_map(|mask| mask.legend.iter().map(move |entry| (mask, entry)))
        .partition(|(mask, (mark, _))| mask.rows.iter().any(|row| row.contains(*mark)));
    let drawn = area
        .walkable
        .iter()
        .map(|shape| &shape.terrain)
        .chain(area.surfaces.iter().map(|quad| &quad.terrain));
    let terrains: BTreeSet<&String> =
        drawn.chain(used.into_iter().map(|(_, (_, terrain))| terrain)).collect();
    // A profile that names "ground" treats every other terrain differently from it, so they all matter.
    let matters = |terrain: &String, profile: &proto::Profile| {
        let mut named =
            profile.terrain_costs.keys().chain(&profile.blocked_terrains).chain(&profile.slides_on);
        named.any(|name| name == terrain || name == "ground")
    };
    let idle = terrains.into_iter().filter(|terrain| {
        !["", "ground"].contains(&terrain.as_str())
            && !scene.profiles.values().any(|profile| matters(terrain, profile))
    });
    let idle = idle.map(|terrain| {
        format!("no profile names the terrain {terrain:?}, so it is plain ground to them all")
    });
    idle.chain(
        unused
            .into_iter()
            .map(|(_, (mark, terrain))| format!("no cell is {mark:?}, the legend's mark for {terrain:?}")),
    )
    .collect()
}
