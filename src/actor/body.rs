//! What of an actor outlasts each thing that it does.

use super::Event;
use super::memory::Memory;
use crate::geom::Vec2;

#[derive(Clone, Debug)]
pub struct Body {
    pub position: Vec2,
    /// A unit vector.
    pub heading: Vec2,
    pub memory: Memory,
    /// Those that the game has not been given yet.
    pub events: Vec<Event>,
}

impl Body {
    pub fn at(position: Vec2) -> Self {
        Self { position, heading: Vec2::new(1.0, 0.0), memory: Memory::default(), events: Vec::new() }
    }

    pub fn face(&mut self, point: Vec2) {
        self.heading = self.position.to(point).unit().unwrap_or(self.heading);
    }
}
