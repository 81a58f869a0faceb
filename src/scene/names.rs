//! The terrains and flags of one walk area, numbered as they are met.

use std::collections::BTreeMap;

use super::values;
use crate::field::{Fault, Field};
use crate::sort::inserted;

/// This number says what a cell is made of. It has that meaning only within one walk area.
pub type Terrain = u8;
pub const WALL: Terrain = 0;
pub const GROUND: Terrain = 1;

/// A walk area may have this many terrains besides the wall, so that each number fits in a byte.
pub const MOST_TERRAINS: usize = Terrain::MAX as usize;

#[derive(Debug)]
pub struct Terrains {
    /// The names are indexed by terrain number. The wall's name is empty.
    names: Vec<String>,
    numbers: BTreeMap<String, Terrain>,
    /// It is true if any cell is drawn as plain ground, which has its number either way.
    pub uses_ground: bool,
}

impl Default for Terrains {
    fn default() -> Self {
        let names = vec![String::new(), "ground".to_owned()];
        Self { numbers: inserted([(names[1].clone(), GROUND)]), names, uses_ground: false }
    }
}

impl Terrains {
    /// Returns the terrain's number, and gives it the next one if it is new. An empty name stands for plain ground.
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

    /// Returns one more than the highest number.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Returns the numbers and names of the terrains that cells are drawn in, without the wall.
    pub fn in_use(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names.iter().map(String::as_str).enumerate().skip(if self.uses_ground { 1 } else { 2 })
    }
}

/// This maps the name of each flag to its number, counted from 0.
#[derive(Debug, Default)]
pub struct Flags(pub BTreeMap<String, usize>);

/// A shape or a link exists while the flag numbered `when` is set, and the flag numbered `unless` is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    pub when: Option<usize>,
    pub unless: Option<usize>,
}

impl Flags {
    /// Numbers the flags of a condition. `field` is the shape or the link that has it.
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

    /// Tells whether the condition holds. `flags` says by number which are set, and a flag beyond its end is not.
    #[inline]
    pub fn holds(self, flags: &[bool]) -> bool {
        let is_set = |flag: usize| flags.get(flag) == Some(&true);
        self.when.is_none_or(is_set) && !self.unless.is_some_and(is_set)
    }
}
