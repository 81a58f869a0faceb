//! What each terrain of a walk area means to one profile.

use crate::scene::{Area, Profile, Terrain};

/// How a profile treats one terrain. The default is the rule of the wall.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TerrainRule {
    pub can_enter: bool,
    pub can_jump_over: bool,
    pub slides: bool,
    /// A length walked on this terrain costs that length times this.
    pub factor: f64,
}

/// The rule of each terrain, by its number in the walk area.
#[derive(Debug, PartialEq)]
pub struct TerrainRules(Vec<TerrainRule>);

impl TerrainRules {
    pub fn new(profile: &Profile, area: &Area) -> Self {
        let mut rules = vec![TerrainRule::default(); area.terrains.len()];
        for (number, name) in area.terrains.in_use() {
            let can_enter = !profile.blocked_terrains.contains(name);
            rules[number] = TerrainRule {
                can_enter,
                can_jump_over: profile.jumps_over.contains(name),
                slides: can_enter && profile.slides_on.contains(name),
                factor: profile.terrain_costs.get(name).copied().unwrap_or(1.0),
            };
        }
        Self(rules)
    }

    #[inline]
    pub fn of(&self, terrain: Terrain) -> &TerrainRule {
        &self.0[usize::from(terrain)]
    }

    /// Lists the rules in the order of their terrains' numbers.
    pub fn iter(&self) -> impl Iterator<Item = &TerrainRule> {
        self.0.iter()
    }

    pub fn can_slide(&self) -> bool {
        self.iter().any(|rule| rule.slides)
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
