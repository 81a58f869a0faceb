//! A profile as a search over cells needs it: what each step costs, and which moves there are.

use super::lower_bound::Metric;
use super::terrain::TerrainRules;
use crate::geom::Cell;
use crate::scene::{Area, Jump, Profile, WALL};
use crate::search::Cost;
use crate::search::octile::{Octile, STRAIGHT};

#[derive(Debug, PartialEq)]
pub struct Rules {
    pub terrains: TerrainRules,
    /// This holds [`Self::step_costs`] for each terrain. Where all cost alike, any index gives that cost.
    pub terrain_step_costs: [[Cost; 2]; 256],
    pub four_way: bool,
    pub diagonal_cost: f64,
    /// It is `None` also if the area has no terrain that the profile could jump over.
    pub jump: Option<Jump>,
    pub can_slide: bool,
    /// This is the factor of every terrain that the profile can enter, or `None` if they differ.
    pub uniform_factor: Option<f64>,
    /// This is the least factor of any terrain that the profile can enter.
    pub cheapest_terrain: f64,
    /// The search's costs are relative to this, the least factor on any step or jump. So open ground
    /// at the cheapest is a lower bound, and rounding is as fine for factors below 1 as above.
    cheapest_factor: f64,
    pub octile: Octile,
}

impl Rules {
    pub fn new(profile: &Profile, area: &Area) -> Self {
        let terrains = TerrainRules::new(profile, area);
        let factors = || terrains.iter().filter(|rule| rule.can_enter).map(|rule| rule.factor);
        let least = factors().reduce(f64::min).unwrap_or(1.0);
        let uniform_factor = factors().all(|factor| factor == least).then_some(least);
        let jump = profile.jump.filter(|_| terrains.iter().any(|rule| rule.can_jump_over));
        let mut rules = Self {
            four_way: profile.four_way,
            diagonal_cost: profile.diagonal_cost,
            jump,
            can_slide: terrains.can_slide(),
            uniform_factor,
            cheapest_terrain: least,
            cheapest_factor: jump.map_or(least, |jump| jump.cost.min(least)),
            octile: if profile.four_way { Octile::FOUR_WAY } else { Octile::new(profile.diagonal_cost) },
            terrains,
            terrain_step_costs: [[0; 2]; 256],
        };
        for (number, terrain) in rules.terrains.iter().enumerate() {
            rules.terrain_step_costs[number] = rules.step_costs(terrain.factor.max(least));
        }
        rules
    }

    /// Whether the character only takes eight-way steps, all on ground of one cost.
    #[inline]
    pub fn suit_jump_points(&self) -> bool {
        self.uniform_factor.is_some() && self.jump.is_none() && !self.four_way
    }

    /// Returns what crossing open ground costs at the least.
    #[inline]
    pub fn metric(&self) -> Metric {
        Metric {
            factor: self.cheapest_factor,
            diagonal: Some(if self.four_way { 2.0 } else { self.diagonal_cost }),
        }
    }

    /// Whether queries need to know more of a cell than that it is open.
    pub fn needs_terrain(&self) -> bool {
        self.uniform_factor.is_none() || self.jump.is_some() || self.can_slide
    }

    /// Returns what the search pays for a straight step and for a diagonal one at this factor.
    #[inline]
    pub fn step_costs(&self, factor: f64) -> [Cost; 2] {
        [STRAIGHT, self.octile.diagonal()]
            .map(|cost| (cost as f64 * (factor / self.cheapest_factor) + 0.5) as Cost)
    }

    /// Returns what the search pays, on the cheapest terrain, between a cell's centre and its corner.
    pub fn half_diagonal_cost(&self) -> Cost {
        self.terrain_step_costs[usize::from(WALL)][1].div_ceil(2)
    }

    /// Returns what the search pays for a jump between two cells of one row or column.
    pub fn jump_cost(&self, from: Cell, to: Cell) -> Cost {
        let factor = self.jump.map_or(0.0, |jump| jump.cost);
        self.search_cost(factor * f64::from(from.x.abs_diff(to.x) + from.y.abs_diff(to.y)))
    }

    /// Returns what the search pays for a move that costs as much as `steps` straight steps at a factor of 1.
    pub fn search_cost(&self, steps: f64) -> Cost {
        (steps / self.cheapest_factor * STRAIGHT as f64 + 0.5) as Cost
    }
}
