//! A validated kind of character.

use crate::field::{Fault, Field};
use crate::proto;

#[derive(Clone, Debug)]
pub struct Profile {
    /// Relative to a straight step.
    pub diagonal_cost: f64,
}

impl Default for Profile {
    fn default() -> Self {
        Self { diagonal_cost: 1.4 }
    }
}

impl Profile {
    pub fn new(message: &proto::Profile, field: &Field) -> Result<Self, Fault> {
        let diagonal_cost = message.diagonal_cost.unwrap_or(Self::default().diagonal_cost);
        if !(diagonal_cost > 1.0 && diagonal_cost < 2.0) {
            let problem = format!("must be above 1 and below 2, not {diagonal_cost:?}");
            return Err(field.member("diagonal_cost").invalid(problem));
        }
        Ok(Self { diagonal_cost })
    }
}
