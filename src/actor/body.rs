//! The state of an actor that lasts from one walk, drag or fall to the next.

use super::history::VisitHistory;
use super::{Event, Settings};
use crate::geom::Vec3;

#[derive(Clone, Debug)]
pub struct Body {
    pub position: Vec3,
    /// The horizontal unit vector along the latest step.
    pub heading: Vec3,
    pub history: VisitHistory,
    /// The events that the game has not been given yet.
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

    /// Turns toward a point. The heading stays as it is if the point is straight above or below.
    pub fn face(&mut self, point: Vec3, settings: &Settings) {
        let level = settings.space().exchange(self.position.to(point)).plan().unit();
        self.heading = level.map_or(self.heading, |level| settings.space().exchange(level.into()));
    }
}
