//! A character that walks its routes, and can be dragged and dropped.
//!
//! ```
//! use footpath::actor::{Event, Settings, State, Surroundings, Walk};
//! use footpath::proto::{Point, PutSceneRequest};
//! use footpath::{Actor, Limits, Navigator, read_scenes};
//!
//! let navigator = Navigator::new();
//! for file in read_scenes(["scenes/room.toml"], &Limits::default())? {
//!     navigator.put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() })?;
//! }
//! let mut actor = Actor::new(Point::new(120.0, 520.0), Surroundings::new("room", ""), Settings::default())?;
//! actor.walk(Walk::to(Point::new(690.0, 520.0)).tagged("open the chest"))?;
//! let mut events = Vec::new();
//! while actor.state() == State::Walking {
//!     actor.ask(&navigator);
//!     events.extend(actor.update(1.0 / 60.0)?);
//! }
//! assert_eq!(events, [Event::Arrived(Some("open the chest".into()))]);
//! # Ok::<(), footpath::Error>(())
//! ```

mod asking;
mod body;
mod checks;
mod memory;
mod steering;
mod types;
mod walking;

use std::fmt::Display;

use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::navigator::Navigator;
use crate::proto::{BatchResponse, Outcome, Point, answer};
use crate::scene::values;
use asking::Asker;
use body::Body;
use checks::finite;
pub use types::{Axes, Event, Pointer, Question, Settings, State, Surroundings, Ticket, Walk};
use walking::Walking;

/// A state machine that reads no clock and makes no call: the same inputs give the same events.
///
/// Each frame, give it the [pointer](Self::pointer), pass its [questions](Self::next_question) to a server or
/// [to a navigator](Self::ask), and [update](Self::update) it.
#[derive(Clone, Debug)]
pub struct Actor {
    settings: Settings,
    body: Body,
    asker: Asker,
    pose: Pose,
    /// It moves only while standing. One that is given during a landing waits.
    walking: Option<Walking>,
    /// A press that may become a drag: where it was, and the actor's position from there.
    armed: Option<(Vec3, Vec3)>,
    /// Where it was last picked up.
    home: Vec3,
}

#[derive(Clone, Copy, Debug)]
enum Pose {
    Standing,
    Talking,
    /// With its position from the pointer.
    Dragged(Vec3),
    /// It has been let go, and has asked where to.
    Hanging(Ticket),
    /// With its target and the seconds left.
    Falling(Vec3, f64),
    /// With the seconds left.
    Landing(f64),
}

impl Actor {
    /// An idle one. It fails if the position or a setting is out of range.
    pub fn new(position: Point, surroundings: Surroundings, settings: Settings) -> Result<Self, Error> {
        checks::settings(&settings)?;
        let position = finite(position, "position")?;
        let (body, asker) = (Body::at(position), Asker::new(surroundings));
        Ok(Self { settings, body, asker, pose: Pose::Standing, walking: None, armed: None, home: position })
    }

    /// Where its feet are.
    pub fn position(&self) -> Point {
        message(self.body.position)
    }

    /// A level unit vector along its latest step; at first, along x.
    pub fn heading(&self) -> Point {
        message(self.body.heading)
    }

    /// What it is doing.
    pub fn state(&self) -> State {
        match self.pose {
            Pose::Standing if self.walking.is_some() => State::Walking,
            Pose::Standing => State::Idle,
            Pose::Talking => State::Talking,
            Pose::Dragged(_) => State::Dragged,
            Pose::Hanging(_) | Pose::Falling(..) => State::Falling,
            Pose::Landing(_) => State::Landing,
        }
    }

    /// How it moves.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// They apply at once, in mid-walk too, but for curves that have been proposed already.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        checks::settings(&settings)?;
        self.settings = settings;
        Ok(())
    }

    /// The ground that it asks about.
    pub fn surroundings(&self) -> &Surroundings {
        &self.asker.surroundings
    }

    /// Later questions are about this ground. If more than the obstacles changed, it also [asks again](Self::ask_again).
    pub fn set_surroundings(&mut self, surroundings: Surroundings) {
        let (old, new) =
            (std::mem::replace(&mut self.asker.surroundings, surroundings), &self.asker.surroundings);
        self.asker.has_cells |= old.scene != new.scene;
        if (&old.scene, &old.variant, &old.profile, &old.world.flags)
            != (&new.scene, &new.variant, &new.profile, &new.world.flags)
        {
            self.body.memory.clear();
            self.ask_again();
        }
    }

    /// Finds a new route for its walk, which keeps its tag, or a new target for its fall.
    pub fn ask_again(&mut self) {
        self.asker.waiting.clear();
        if let Some(earlier) = self.walking.take() {
            self.walking = Some(Walking::new(
                earlier.walk.clone(),
                Some(earlier),
                &mut self.body,
                &mut self.asker,
                &self.settings,
            ));
        } else if self.state() == State::Falling {
            self.pose = Pose::Hanging(self.asker.ask_for_drop(self.body.position));
        }
    }

    /// Starts a walk, and cancels any other. It is refused while the actor talks, is dragged or falls.
    pub fn walk(&mut self, walk: Walk) -> Result<(), Error> {
        checks::walk(&walk)?;
        self.refuse_while(&[State::Talking, State::Dragged, State::Falling])?;
        let earlier = self.walking.take();
        self.body.events.extend(earlier.is_some().then_some(Event::Cancelled));
        self.asker.waiting.clear();
        self.walking = Some(Walking::new(walk, earlier, &mut self.body, &mut self.asker, &self.settings));
        Ok(())
    }

    /// Starts talking, and cancels any walk. It is refused while the actor is dragged or falls.
    pub fn talk(&mut self) -> Result<(), Error> {
        self.refuse_while(&[State::Dragged, State::Falling])?;
        self.take_pose(Pose::Talking);
        Ok(())
    }

    /// Ends its talk, or cancels its walk. In the middle of a jump or a link, it is put at the nearer end.
    pub fn stop(&mut self) {
        self.cancel_walk();
        if let Pose::Talking = self.pose {
            self.pose = Pose::Standing;
        }
    }

    /// Puts it somewhere at once, idle, whatever it was doing.
    pub fn place(&mut self, position: Point) -> Result<(), Error> {
        let position = finite(position, "position")?;
        self.take_pose(Pose::Standing);
        self.body.position = position;
        Ok(())
    }

    /// Drops it from where it is, whatever it was doing: as when the ground has gone from under it.
    pub fn let_fall(&mut self) {
        self.take_off(Pose::Standing);
        self.pose = Pose::Hanging(self.asker.ask_for_drop(self.body.position));
    }

    /// Gives whether the actor has taken the event. If not, the game should handle it too.
    ///
    /// A press on the actor is not taken, unless it catches it in a fall.
    pub fn pointer(&mut self, event: Pointer) -> Result<bool, Error> {
        let (Pointer::Press(at) | Pointer::Drag(at) | Pointer::Hover(at) | Pointer::Release(at)) = event;
        let at = finite(at, "pointer")?;
        match (event, self.pose, self.armed) {
            (Pointer::Press(_), Pose::Standing | Pose::Landing(_), _) => {
                self.armed = self.is_under(at).then_some((at, at.to(self.body.position)));
            }
            (Pointer::Press(_), Pose::Hanging(_) | Pose::Falling(..), _) if self.is_under(at) => {
                self.grab(at.to(self.body.position))
            }
            (Pointer::Drag(_), _, Some((pressed, offset)))
                if pressed.distance(at) > self.settings.drag_threshold =>
            {
                self.grab(offset)
            }
            (Pointer::Hover(_) | Pointer::Release(_), ..) => self.armed = None,
            _ => {}
        }
        let Pose::Dragged(offset) = self.pose else { return Ok(false) };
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

    /// Lets time pass, and gives all that has happened since the last update, in order.
    pub fn update(&mut self, seconds: f64) -> Result<Vec<Event>, Error> {
        let mut seconds = values::not_negative(seconds, &Field::top("seconds"))?;
        if let Pose::Falling(target, left) = self.pose {
            let body = &mut self.body;
            if left > seconds {
                (body.position, self.pose) = (
                    body.position.along(body.position.to(target), seconds / left),
                    Pose::Falling(target, left - seconds),
                );
            } else {
                (body.position, self.pose, seconds) =
                    (target, Pose::Landing(self.settings.landing_seconds), seconds - left);
                body.events.push(Event::Landed);
            }
        }
        if let Pose::Landing(left) = self.pose {
            (self.pose, seconds) = if left > seconds {
                (Pose::Landing(left - seconds), 0.0)
            } else {
                (Pose::Standing, seconds - left)
            };
            self.body.events.extend(matches!(self.pose, Pose::Standing).then_some(Event::Recovered));
        }
        if let (Pose::Standing, Some(walking)) = (self.pose, &mut self.walking)
            && let Some(ending) = walking.advance(seconds, &mut self.body, &mut self.asker, &self.settings)
        {
            if let Event::Arrived(_) | Event::StoppedShort(Outcome::Complete) = ending {
                self.body.memory.clear();
            }
            self.walking = None;
            self.asker.waiting.clear();
            self.body.events.push(ending);
        }
        Ok(std::mem::take(&mut self.body.events))
    }

    /// Takes the oldest question that has not been asked. Answers may come in any order, and however late.
    pub fn next_question(&mut self) -> Option<Question> {
        self.asker.waiting.pop_front()
    }

    /// Gives it the result of a question. One about a walk or a fall that has since ended is ignored.
    pub fn answer(&mut self, ticket: Ticket, result: Result<BatchResponse, impl Display>) {
        let answers = result.map(|batch| batch.answers).map_err(|error| error.to_string());
        let heard = match (self.pose, &mut self.walking) {
            (Pose::Hanging(own), _) if own == ticket => {
                let fall =
                    answers.and_then(|mut answers| match answers.pop().and_then(|answer| answer.answer) {
                        Some(answer::Answer::DropTarget(target)) => {
                            Ok((target.point.unwrap_or_default(), target.fall_seconds))
                        }
                        other => Err(Asker::complaint(other)),
                    });
                let fall = fall.map(|(target, seconds)| self.pose = Pose::Falling(vector(target), seconds));
                fall.inspect_err(|_| (self.pose, self.body.position) = (Pose::Standing, self.home))
            }
            (_, Some(walking)) => walking.hear(ticket, answers, &self.body, &mut self.asker, &self.settings),
            _ => Ok(()),
        };
        if let Err(problem) = heard {
            self.end_walk(Event::Failed(problem));
        }
    }

    /// Answers all its questions in process.
    pub fn ask(&mut self, navigator: &Navigator) {
        while let Some(Question { ticket, request }) = self.next_question() {
            self.answer(ticket, navigator.batch(&request));
        }
    }

    fn is_under(&self, point: Vec3) -> bool {
        let (at, body) = (self.body.position.to(point), self.settings.body);
        let (across, up) = (body.x..=body.x + body.width, body.y..=body.y + body.height);
        let Vec3 { x, y, z } = self.settings.space().exchange(at);
        across.contains(&x)
            && if self.settings.axes == Axes::Flat {
                up.contains(&y)
            } else {
                across.contains(&y) && up.contains(&z)
            }
    }

    fn grab(&mut self, offset: Vec3) {
        self.take_off(Pose::Dragged(offset));
        self.body.events.push(Event::Grabbed);
    }

    fn take_off(&mut self, pose: Pose) {
        // First, since ending a walk may move the body.
        self.cancel_walk();
        if !matches!(self.state(), State::Dragged | State::Falling) {
            self.home = self.body.position;
        }
        self.take_pose(pose);
    }

    fn take_pose(&mut self, pose: Pose) {
        self.cancel_walk();
        self.asker.waiting.clear();
        self.body.memory.clear();
        (self.pose, self.armed) = (pose, None);
    }

    fn cancel_walk(&mut self) {
        if self.walking.is_some() {
            self.end_walk(Event::Cancelled);
        }
    }

    fn end_walk(&mut self, event: Event) {
        self.walking.take().into_iter().for_each(|walking| walking.interrupt(&mut self.body));
        self.asker.waiting.clear();
        self.body.events.push(event);
    }

    fn refuse_while(&self, states: &[State]) -> Result<(), Error> {
        let doing = match self.state() {
            state if !states.contains(&state) => return Ok(()),
            State::Talking => "talking",
            State::Dragged => "dragged",
            _ => "falling",
        };
        Err(Error::ActorBusy { doing })
    }
}

/// The actor's own vectors are in the scene's axes.
fn vector(Point { x, y, z }: Point) -> Vec3 {
    Vec3 { x, y, z }
}

fn message(Vec3 { x, y, z }: Vec3) -> Point {
    Point { x, y, z }
}
