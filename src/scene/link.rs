//! A validated link.

use super::names::{Condition, Flags};
use super::values;
use crate::field::{Fault, Field};
use crate::geom::{Space, Vec3};
use crate::limits::Limits;
use crate::proto;

#[derive(Clone, Debug)]
pub struct Link {
    pub name: String,
    pub entry: Vec3,
    pub exit: Vec3,
    /// The cost is in world units. By default it is the distance between the ends.
    pub cost: f64,
    pub two_way: bool,
    /// Only these profiles may use the link. If the list is empty, all may.
    pub profiles: Vec<String>,
    pub condition: Condition,
}

impl Link {
    pub fn new(
        message: &proto::Link,
        space: Space,
        flags: &mut Flags,
        field: &Field,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        values::optional_name(&message.name, &field.member("name"))?;
        let entry = values::required_point(message.entry.as_ref(), &field.member("entry"), limits)?;
        let exit = values::required_point(message.exit.as_ref(), &field.member("exit"), limits)?;
        let (entry, exit) = (space.exchange(entry), space.exchange(exit));
        if entry == exit {
            return Err(field.member("exit").invalid("must differ from the entry"));
        }
        Ok(Self {
            name: message.name.clone(),
            entry,
            exit,
            cost: values::not_negative(message.cost.unwrap_or(entry.distance(exit)), &field.member("cost"))?,
            two_way: message.two_way,
            profiles: message.profiles.clone(),
            condition: flags.condition(&message.when, &message.unless, field)?,
        })
    }

    pub fn is_for(&self, profile: &str) -> bool {
        self.profiles.is_empty() || self.profiles.iter().any(|name| name == profile)
    }
}
