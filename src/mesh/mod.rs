//! The walk-box back end: shapes become convex boxes with no grid in between.
//!
//! A [`Mesh`] is compiled for one profile and one set of flags. [`Mesh::with_obstacles`] gives each query its ground.

mod arrange;
mod boxes;
mod budget;
mod cones;
mod dead_ends;
mod funnel;
mod ground;
mod index;
mod lattice;
mod locate;
mod merge;
mod obstacles;
mod outlines;
mod path;
mod prices;
mod quest;
mod reach;
mod refract;
mod reshape;
mod snap;
mod walk;
mod weighted;
mod weld;

use crate::error::Error;
use crate::geom::{Plan, Vec2};
use crate::limits::Limits;
use crate::scene::piece;
use crate::scene::{Area, Link, MOST_WARNINGS, Profile, WALL};
use crate::watchdog::Watchdog;
use boxes::Boxes;
use budget::Budget;
use lattice::{Dot, Lattice};
use outlines::Layer;

/// In clearances. Islands nearer than this were probably meant to meet.
const SUSPICIOUS_GAP: f64 = 10.0;

/// It never changes, so any number of matches can share it.
#[derive(Debug)]
pub struct Mesh {
    lattice: Lattice,
    /// The legal points.
    boxes: Boxes,
    /// The ground that the profile can enter, if its radius makes that more.
    enterable: Option<Boxes>,
    /// In world units.
    radius: f64,
    /// By terrain.
    rules: Vec<Rule>,
    /// The least factor of any box, and whether every box has it.
    least_factor: f64,
    is_uniform: bool,
    /// Those that the profile may use.
    links: Vec<Link>,
    /// Whether the profile goes wherever any could.
    goes_anywhere: bool,
    warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
struct Rule {
    factor: f64,
    slides: bool,
}

impl Mesh {
    /// `flags` says by number which are set.
    pub fn compile(
        area: &Area,
        plan: &Plan,
        profile: &Profile,
        flags: &[bool],
        limits: &Limits,
        watchdog: &mut Watchdog,
    ) -> Result<Self, Error> {
        let (lattice, budget) = (Lattice::new(plan), &mut Budget::new("variant", limits, watchdog));
        let names = || (0..area.terrains.len()).map(|terrain| area.terrains.name(terrain as _));
        let rules: Vec<Rule> = names()
            .map(|name| Rule {
                factor: profile.terrain_costs.get(name).copied().unwrap_or(1.0),
                slides: profile.slides_on.contains(name),
            })
            .collect();
        let is_blocked: Vec<bool> = names().map(|name| profile.blocked_terrains.contains(name)).collect();

        let (mut layers, mut warnings, mut edges) = (Vec::new(), Vec::new(), 0);
        for (list, shapes) in [("walkable", &area.walkable), ("blocked", &area.blocked)] {
            for (index, shape) in shapes.iter().enumerate().filter(|(_, shape)| shape.condition.holds(flags))
            {
                let terrain = if is_blocked[usize::from(shape.terrain)] { WALL } else { shape.terrain };
                let layer = Layer::of_shape(&shape.geometry, terrain, &lattice);
                if layer.edges.iter().map(|[a, b]| i128::from(a.cross(*b))).sum::<i128>() == 0
                    && warnings.len() < MOST_WARNINGS
                {
                    warnings.push(format!(
                        "{} covers no area within the scene's bounds",
                        piece(list, index, &shape.name)
                    ));
                }
                edges += layer.edges.len();
                budget.check_points(edges)?;
                layers.push(layer);
            }
        }
        let gaps = weld::weld(&mut layers, SUSPICIOUS_GAP * lattice.clearance, budget)?;
        let whole = Boxes::from_layers(&layers, budget)?;
        warnings.extend(gap_warnings(&gaps, &whole, &lattice));

        let radius = profile.radius * lattice.scale;
        let (boxes, enterable) = match radius {
            0.0 => (whole, None),
            _ if 2.0 * radius >= lattice.extent.longer_side() => (Boxes::default(), Some(whole)),
            _ => (whole.eroded(radius, budget)?, Some(whole)),
        };
        let factors =
            || boxes.standing().map(|polygon| rules[usize::from(boxes.polygon(polygon).terrain)].factor);
        let least_factor = factors().reduce(f64::min).unwrap_or(1.0);
        let is_uniform = factors().all(|factor| factor == least_factor);
        Ok(Self {
            is_uniform,
            links: area.links.iter().filter(|link| link.is_for(&profile.name)).cloned().collect(),
            goes_anywhere: radius == 0.0 && !is_blocked.contains(&true),
            radius: profile.radius,
            least_factor,
            lattice,
            boxes,
            enterable,
            rules,
            warnings,
        })
    }

    pub fn size_in_bytes(&self) -> usize {
        let boxes: usize = self.enterable.iter().chain([&self.boxes]).map(Boxes::size_in_bytes).sum();
        let warnings: usize = self.warnings.iter().map(String::len).sum();
        size_of::<Self>() + size_of_val(&*self.rules) + size_of_val(&*self.links) + boxes + warnings
    }
}

/// One for each pair of islands that nearly meet.
fn gap_warnings(gaps: &[[Vec2; 2]], boxes: &Boxes, lattice: &Lattice) -> Vec<String> {
    let (mut pairs, mut warnings) = (Vec::new(), Vec::new());
    for &[corner, foot] in gaps {
        let mut islands =
            [corner, foot].map(|point| boxes.spot(point).map(|spot| boxes.polygon(spot.polygon).island));
        islands.sort_unstable();
        if islands[0].is_some()
            && islands[0] != islands[1]
            && !pairs.contains(&islands)
            && pairs.len() < MOST_WARNINGS
        {
            let (at, width) =
                (lattice.in_world(Dot::nearest_to(corner)), corner.distance(foot).round() / lattice.scale);
            warnings.push(format!(
                "two islands miss each other by only {width} at {},{}; overlap their shapes to join them",
                at.x, at.y
            ));
            pairs.push(islands);
        }
    }
    warnings
}
