//! The terrains and flags of one walk area, numbered as they are met.

use std::collections::BTreeMap;

use super::values;
use crate::field::{Fault, Field};

/// A number for what a cell is made of. Numbers belong to one walk area.
pub type Terrain = u8;
pub const WALL: Terrain = 0;
pub const GROUND: Terrain = 1;

/// Terrains in a walk area, besides the wall, so that each fits a byte.
pub const MOST_TERRAINS: usize = Terrain::MAX as usize;

#[derive(Debug)]
pub struct Terrains {
    /// By number. The wall has no name.
    names: Vec<String>,
    numbers: BTreeMap<String, Terrain>,
    /// Whether any cell is drawn as plain ground, which always has its number.
    pub uses_ground: bool,
}

impl Default for Terrains {
    fn default() -> Self {
        let names = vec![String::new(), "ground".to_owned()];
        Self { numbers: BTreeMap::from([(names[1].clone(), GROUND)]), names, uses_ground: false }
    }
}

impl Terrains {
    /// An empty name stands for plain ground.
    pub fn number(&mut self, name: &str, field: &Field) -> Result<Terrain, Fault> {
        let known = if name.is_empty() { Some(GROUND) } else { self.numbers.get(name).copied() };
        if let Some(terrain) = known {
            self.uses_ground |= terrain == GROUND;
            return Ok(terrain);
        }
        values::name(name, field)?;
        let terrain = Terrain::try_from(self.names.len())
            .map_err(|_| field.invalid(format!("a walk area can have at most {MOST_TERRAINS} terrains")))?;
        self.names.push(name.to_owned());
        self.numbers.insert(name.to_owned(), terrain);
        Ok(terrain)
    }

    pub fn name(&self, terrain: Terrain) -> &str {
        &self.names[usize::from(terrain)]
    }

    /// One more than the highest number.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The numbers and names of those that cells are drawn in.
    pub fn in_use(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names.iter().map(String::as_str).enumerate().skip(if self.uses_ground { 1 } else { 2 })
    }
}

/// Each flag with its number.
#[derive(Debug, Default)]
pub struct Flags(pub BTreeMap<String, usize>);

/// When a shape or a link exists, by the numbers of flags.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    when: Option<usize>,
    unless: Option<usize>,
}

impl Flags {
    /// `field` is the shape or the link.
    pub fn condition(&mut self, when: &str, unless: &str, field: &Field) -> Result<Condition, Fault> {
        if !when.is_empty() && when == unless {
            return Err(field
                .member("unless")
                .invalid("is the same flag as `when`, so this could never exist"));
        }
        Ok(Condition {
            when: self.number(when, &field.member("when"))?,
            unless: self.number(unless, &field.member("unless"))?,
        })
    }

    fn number(&mut self, name: &str, field: &Field) -> Result<Option<usize>, Fault> {
        if name.is_empty() {
            return Ok(None);
        }
        values::name(name, field)?;
        let next = self.0.len();
        Ok(Some(*self.0.entry(name.to_owned()).or_insert(next)))
    }
}

impl Condition {
    pub const ALWAYS: Self = Self { when: None, unless: None };

    pub fn flags(self) -> impl Iterator<Item = usize> {
        self.when.into_iter().chain(self.unless)
    }

    pub fn is_constant(self) -> bool {
        self.when.is_none() && self.unless.is_none()
    }

    /// `flags` says by number which are set. Any beyond its end are not.
    #[inline]
    pub fn holds(self, flags: &[bool]) -> bool {
        let is_set = |flag: usize| flags.get(flag) == Some(&true);
        self.when.is_none_or(is_set) && !self.unless.is_some_and(is_set)
    }
}
