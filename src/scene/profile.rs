//! A validated kind of character.

use std::collections::{BTreeMap, BTreeSet};

use super::names::MOST_TERRAINS;
use super::values;
use crate::error::quoted;
use crate::field::{Fault, Field};
use crate::proto;
use crate::sort::inserted;

const DEFAULT_DIAGONAL_COST: f64 = 1.4;
const DEFAULT_JUMP_COST: f64 = 3.0;
const DEFAULT_HEIGHT: f64 = 1.8;
const DEFAULT_MAX_SLOPE: f64 = 45.0;
const DEFAULT_MAX_STEP: f64 = 0.3;
/// `max_slope` may be this many degrees. Steeper ground rises by more than a character's height within one cell.
pub const STEEPEST_SLOPE: f64 = 85.0;
const CHEAPEST_FACTOR: f64 = 1e-6;

#[derive(Debug)]
pub struct Profile {
    /// The id is unique in the process, so that it can stand for the name and contents in a cache key.
    pub id: u64,
    pub name: String,
    /// The radius is in world units.
    pub radius: f64,
    pub terrain_costs: BTreeMap<String, f64>,
    pub blocked_terrains: BTreeSet<String>,
    pub slides_on: BTreeSet<String>,
    pub four_way: bool,
    /// A diagonal step costs this many times a straight one. It is from 1 to 2.
    pub diagonal_cost: f64,
    pub jump: Option<Jump>,
    pub jumps_over: BTreeSet<String>,
    pub build: Build,
    /// Whether its routes may cost a little more than the cheapest, so that they are found sooner.
    pub searches_fast: bool,
}

/// The measures of a character that decide where on surfaces it can walk. Lengths are in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Build {
    pub height: f64,
    /// The slope is in degrees from level.
    pub max_slope: f64,
    pub max_step: f64,
}

impl Build {
    fn new(message: &proto::Profile, field: &Field) -> Result<Self, Fault> {
        let height = values::not_negative(message.height.unwrap_or(DEFAULT_HEIGHT), &field.member("height"))?;
        let max_step =
            values::not_negative(message.max_step.unwrap_or(DEFAULT_MAX_STEP), &field.member("max_step"))?;
        if max_step >= height {
            let field = field.member(if message.max_step.is_some() { "max_step" } else { "height" });
            return Err(
                field.invalid(format!("max_step ({max_step:?}) must be less than height ({height:?})"))
            );
        }
        let max_slope = message.max_slope.unwrap_or(DEFAULT_MAX_SLOPE);
        if !(0.0..=STEEPEST_SLOPE).contains(&max_slope) {
            let problem = format!("must be from 0 to {STEEPEST_SLOPE} degrees, not {max_slope:?}");
            return Err(field.member("max_slope").invalid(problem));
        }
        Ok(Self { height, max_slope, max_step })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jump {
    pub max_cells: u32,
    /// A jump costs its length times this factor.
    pub cost: f64,
}

impl Profile {
    pub fn new(name: &str, message: &proto::Profile, field: &Field) -> Result<Self, Fault> {
        values::name(name, field)?;
        let diagonal_cost = message.diagonal_cost.unwrap_or(DEFAULT_DIAGONAL_COST);
        if !(1.0..=2.0).contains(&diagonal_cost) {
            let problem = format!("must be from 1 to 2, not {diagonal_cost:?}");
            return Err(field.member("diagonal_cost").invalid(problem));
        }
        let costs_field = field.member("terrain_costs");
        check_count(message.terrain_costs.len(), &costs_field)?;
        for (terrain, &cost) in &message.terrain_costs {
            values::name(terrain, &costs_field.member(terrain))?;
            values::cost_factor(cost, CHEAPEST_FACTOR, &costs_field.member(terrain))?;
        }
        let search = message.search.unwrap_or_default();
        let search = values::enum_value(search, &field.member("search"), proto::Search::as_str_name)?;
        let mut profile = Self {
            id: super::next_id(),
            name: name.to_owned(),
            radius: values::not_negative(message.radius, &field.member("radius"))?,
            terrain_costs: message.terrain_costs.clone(),
            blocked_terrains: terrain_set(&message.blocked_terrains, &field.member("blocked_terrains"))?,
            slides_on: terrain_set(&message.slides_on, &field.member("slides_on"))?,
            four_way: message.four_way,
            diagonal_cost,
            jump: None,
            jumps_over: BTreeSet::new(),
            build: Build::new(message, field)?,
            searches_fast: search == proto::Search::Fast,
        };
        if let Some(jump) = &message.jump {
            profile.read_jump(jump, &field.member("jump"))?;
        }
        Ok(profile)
    }

    fn read_jump(&mut self, jump: &proto::Jump, field: &Field) -> Result<(), Fault> {
        let over_field = field.member("over");
        self.jumps_over = terrain_set(&jump.over, &over_field)?;
        if jump.over.is_empty() {
            return Err(over_field.invalid("must name at least one of the profile's blocked_terrains"));
        }
        if let Some(index) = jump.over.iter().position(|terrain| !self.blocked_terrains.contains(terrain)) {
            let problem = format!(
                "{} must be in blocked_terrains too, or it is walked over",
                quoted(&jump.over[index])
            );
            return Err(over_field.item(index).invalid(problem));
        }
        if jump.max_cells == 0 {
            return Err(field.member("max_cells").invalid("must be at least 1"));
        }
        let cost = jump.cost.unwrap_or(DEFAULT_JUMP_COST);
        let cost = values::cost_factor(cost, CHEAPEST_FACTOR, &field.member("cost"))?;
        self.jump = Some(Jump { max_cells: jump.max_cells, cost });
        Ok(())
    }

    /// Returns a warning for each part of the profile that can have no effect, given the terrains of all the
    /// variants.
    pub fn warnings(&self, terrains: &BTreeSet<&str>) -> impl Iterator<Item = String> {
        let if_entered = self.terrain_costs.keys().chain(&self.slides_on);
        let named: BTreeSet<&str> =
            inserted(if_entered.clone().chain(&self.blocked_terrains).map(String::as_str));
        let absent = named.into_iter().filter(|terrain| !terrains.contains(terrain));
        let blocked = if_entered.filter(|terrain| self.blocked_terrains.contains(*terrain));
        let name = &self.name;
        (absent.map(move |terrain| {
            format!("profile {name:?} names the terrain {terrain:?}, which no variant has")
        }))
        .chain(blocked.map(move |terrain| {
            format!("profile {name:?} cannot enter {terrain:?}, so its cost or slide there has no effect")
        }))
    }
}

fn check_count(count: usize, field: &Field) -> Result<(), Fault> {
    if count <= MOST_TERRAINS {
        return Ok(());
    }
    Err(field.invalid(format!("can name at most {MOST_TERRAINS} terrains, not {count}")))
}

fn terrain_set(names: &[String], field: &Field) -> Result<BTreeSet<String>, Fault> {
    check_count(names.len(), field)?;
    names.iter().enumerate().try_for_each(|(index, name)| values::name(name, &field.item(index)))?;
    Ok(inserted(names.iter().cloned()))
}
