//! Warns of links that have an end off the ground, by one rule for every kind of scene.

use super::Backend;
use crate::geom::{Extent, Vec3};
use crate::scene::{Area, Link, MOST_WARNINGS, Profile, Scene, piece};
use crate::watchdog::{Interrupted, Watchdog};

/// Looking up both ends of a link costs about this much, in a watchdog's units.
const LINK_WORK: usize = 400;
/// A shape can change what is legal up to this many cells beyond the character's radius.
const CELLS_AFFECTED: f64 = 2.0;

/// Returns a warning for each link of `area` that cannot be used because of one of its ends. `ground` is that area as
/// `profile` sees it under one set of flags, so a link is passed over where another view might find its end legal:
///
/// - if it is only for other profiles, and one of them can stand somewhere that this one cannot;
/// - if these flags switch it off, and a shape that depends on a flag lies at that end.
pub fn link_warnings(
    ground: &impl Backend,
    scene: &Scene,
    area: &Area,
    profile: &Profile,
    watchdog: &mut Watchdog,
) -> Result<Vec<String>, Interrupted> {
    let margin = profile.radius + CELLS_AFFECTED * scene.layout.cell_size();
    let speaks_for = |link: &Link| {
        link.is_for(&profile.name)
            || (link.profiles.iter().filter_map(|name| scene.profile(name).ok()))
                .all(|other| goes_wherever(profile, other, area))
    };
    let mut conditional: Option<Vec<Extent>> = None;
    let mut warnings = Vec::new();
    for (index, link) in area.links.iter().enumerate().filter(|(_, link)| speaks_for(link)) {
        watchdog.spend(LINK_WORK)?;
        for (name, end) in [("entry", link.entry), ("exit", link.exit)] {
            if ground.place(end.into()).is_some() {
                continue;
            }
            if !link.condition.holds(ground.flags()) {
                let extents = conditional.get_or_insert_with(|| conditional_extents(area));
                watchdog.spend(extents.len())?;
                let around = Extent::around(&[end.plan()]).grown(margin);
                if extents.iter().any(|extent| extent.meets(around)) {
                    continue;
                }
            }
            let link = piece("links", index, &link.name);
            warnings.push(format!("{link} cannot be used: its {name} is not on legal ground"));
            break;
        }
        if warnings.len() == MOST_WARNINGS {
            break;
        }
    }
    Ok(warnings)
}

/// Whether every point that is legal for `other` is legal for `own`.
fn goes_wherever(own: &Profile, other: &Profile, area: &Area) -> bool {
    let is_only_barred_to_own =
        |terrain: &str| own.blocked_terrains.contains(terrain) && !other.blocked_terrains.contains(terrain);
    own.radius <= other.radius
        && own.build.height <= other.build.height
        && own.build.max_slope >= other.build.max_slope
        && own.build.max_step >= other.build.max_step
        && !area.terrains.in_use().any(|(_, terrain)| is_only_barred_to_own(terrain))
}

/// Returns the box, as seen from above, round each shape, quad and wall that depends on a flag.
fn conditional_extents(area: &Area) -> Vec<Extent> {
    let around =
        |corners: &[Vec3]| Extent::around(&Vec::from_iter(corners.iter().map(|corner| corner.plan())));
    let shapes = area.shapes().filter(|shape| !shape.condition.is_constant());
    let sheets = area.structure.sheets.iter().filter(|sheet| !sheet.condition.is_constant());
    let walls = area.structure.walls.iter().filter(|wall| !wall.condition.is_constant());
    (shapes.map(|shape| shape.geometry.extent()))
        .chain(sheets.map(|sheet| around(&sheet.vertices)))
        .chain(walls.map(|wall| around(&wall.corners)))
        .collect()
}
