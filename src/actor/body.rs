//! What of an actor outlasts each thing that it does.

use super::history::VisitHistory;
use super::{Event, Settings};
use crate::geom::Vec3;

#[derive(Clone, Debug)]
pub struct Body {
    pub position: Vec3,
    /// A level unit vector.
    pub heading: Vec3,
    pub history: VisitHistory,
    /// Those that the game has not been given yet.
    pub events: Vec<Event>,
}

impl Body {
    pub fn at(position: Vec3) -> Self {
        Self {
            position,
            heading: Vec3::new(1.0, 0.0, 0.0),
            history: VisitHistory::default(),
            events: Vec::new(),
        }
    }

    pub fn face(&mut self, point: Vec3, settings: &Settings) {
        let level = settings.space().exchange(self.position.to(point)).plan().unit();
        self.heading = level.map_or(self.heading, |level| settings.space().exchange(level.into()));
    }
}
