//! Lets the pointer pick an actor up, carry it and let it go.

use super::{Actor, Axes, Event, Pointer, Pose, validate};
use crate::error::Error;
use crate::geom::Vec3;

/// A press on the actor, which becomes a drag once the pointer has moved far enough.
#[derive(Clone, Copy, Debug)]
pub struct Press {
    at: Vec3,
    /// The vector from the pointer to the actor's feet.
    offset: Vec3,
}

impl Actor {
    /// Handles a pointer event, and returns whether the actor consumed it. If not, the game should handle it
    /// too.
    ///
    /// A press on the actor is not consumed, unless it catches the actor in a fall.
    pub fn pointer(&mut self, event: Pointer) -> Result<bool, Error> {
        let (Pointer::Press(at) | Pointer::Drag(at) | Pointer::Hover(at) | Pointer::Release(at)) = event;
        let at = validate::point(at, "pointer")?;
        match (event, self.pose, self.press) {
            (Pointer::Press(_), Pose::Standing | Pose::Landing { .. }, _) => {
                self.press = self.is_under(at).then_some(Press { at, offset: at.to(self.body.position) });
            }
            (Pointer::Press(_), Pose::AwaitingDropTarget(_) | Pose::Falling { .. }, _)
                if self.is_under(at) =>
            {
                self.grab(at.to(self.body.position))
            }
            (Pointer::Drag(_), _, Some(Press { at: pressed, offset }))
                if pressed.distance(at) > self.settings.drag_threshold =>
            {
                self.grab(offset)
            }
            (Pointer::Hover(_) | Pointer::Release(_), ..) => self.press = None,
            _ => {}
        }
        let Pose::Dragged { offset } = self.pose else { return Ok(false) };
        // A hover means that the release was missed, as it is outside a window.
        if !matches!(event, Pointer::Hover(_)) {
            self.body.position = at.along(offset, 1.0);
        }
        if matches!(event, Pointer::Hover(_) | Pointer::Release(_)) {
            self.body.events.push(Event::Released);
            self.let_fall();
        }
        Ok(true)
    }

    fn is_under(&self, point: Vec3) -> bool {
        let (at, body) = (self.body.position.to(point), self.settings.body);
        let across = body.x..=body.x + body.width;
        let up = body.y..=body.y + body.height;
        let Vec3 { x, y, z } = self.settings.space().exchange(at);
        across.contains(&x)
            && if self.settings.axes == Axes::Flat {
                up.contains(&y)
            } else {
                across.contains(&y) && up.contains(&z)
            }
    }

    fn grab(&mut self, offset: Vec3) {
        self.leave_ground(Pose::Dragged { offset });
        self.was_carried = true;
        self.body.events.push(Event::Grabbed);
    }
}
