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

// `Actor` is the state machine. The game's input is checked by `validate`, and pointer events go to
// `dragging`. A walk is run by a `path_follower`, which asks for its route through `questions` and then moves the
// `body` along it. `history` remembers the cells passed, so that a later route can avoid them, and `steering`
// shapes the curves that round its turns. `types` holds the rest of the public API, and `messages` its form for the bindings.

mod body;
mod dragging;
mod history;
mod messages;
mod path_follower;
mod questions;
mod steering;
mod types;
mod validate;

use std::fmt::Display;

use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec3;
use crate::navigator::Navigator;
use crate::proto::{BatchResponse, Outcome, Point, answer};
use crate::scene::values;
use body::Body;
use dragging::Press;
use path_follower::PathFollower;
use questions::QuestionQueue;
pub use types::{Axes, Event, Pointer, Question, Settings, State, Surroundings, Ticket, Walk};

/// A state machine that reads no clock and makes no call: the same inputs give the same events.
///
/// Each frame, give it the [pointer](Self::pointer), pass its [questions](Self::next_question) to a server or
/// [to a navigator](Self::ask), and [update](Self::update) it.
#[derive(Clone, Debug)]
pub struct Actor {
    settings: Settings,
    body: Body,
    questions: QuestionQueue,
    pose: Pose,
    /// The walk in progress. It advances only while the pose is `Standing`, so a walk that starts during a
    /// landing waits.
    follower: Option<PathFollower>,
    /// The press that may yet become a drag.
    press: Option<Press>,
    /// Where the actor last left the ground. It goes back there if no drop target can be found.
    picked_up_at: Vec3,
    /// Whether the pointer has held the actor since then. If not, it fell because the ground went.
    was_carried: bool,
}

/// What the actor is doing, apart from walking.
#[derive(Clone, Copy, Debug)]
enum Pose {
    Standing,
    Talking,
    /// The pointer holds the actor. `offset` is the vector from the pointer to its feet.
    Dragged {
        offset: Vec3,
    },
    /// The actor has been let go, and waits for the answer to this `DropTarget` question.
    AwaitingDropTarget(Ticket),
    /// The actor moves in a straight line to its drop target.
    Falling {
        target: Vec3,
        seconds_left: f64,
    },
    /// The actor has reached the ground, and cannot walk yet.
    Landing {
        seconds_left: f64,
    },
}

impl Actor {
    /// Creates an idle actor. It fails if the position or a setting is out of range.
    pub fn new(position: Point, surroundings: Surroundings, settings: Settings) -> Result<Self, Error> {
        validate::settings(&settings)?;
        let position = validate::point(position, "position")?;
        let body = Body::at(position);
        let questions = QuestionQueue::new(surroundings);
        Ok(Self {
            settings,
            body,
            questions,
            pose: Pose::Standing,
            follower: None,
            press: None,
            picked_up_at: position,
            was_carried: false,
        })
    }

    /// Returns the position of the actor's feet.
    pub fn position(&self) -> Point {
        to_point(self.body.position)
    }

    /// Returns the horizontal unit vector along the actor's latest step. Before any step it points along x.
    pub fn heading(&self) -> Point {
        to_point(self.body.heading)
    }

    /// Returns what the actor is doing.
    pub fn state(&self) -> State {
        match self.pose {
            Pose::Standing if self.follower.is_some() => State::Walking,
            Pose::Standing => State::Idle,
            Pose::Talking => State::Talking,
            Pose::Dragged { .. } => State::Dragged,
            Pose::AwaitingDropTarget(_) | Pose::Falling { .. } => State::Falling,
            Pose::Landing { .. } => State::Landing,
        }
    }

    /// Returns the actor's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Replaces the settings, or fails if one is out of range. They apply at once, even in mid-walk, but
    /// turns that have already been planned keep their curves.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        validate::settings(&settings)?;
        self.settings = settings;
        Ok(())
    }

    /// Returns the scene, profile and match that the actor's questions are about.
    pub fn surroundings(&self) -> &Surroundings {
        &self.questions.surroundings
    }

    /// Replaces the surroundings for later questions. If the scene, variant, profile or flags changed, the
    /// actor also [asks again](Self::ask_again).
    pub fn set_surroundings(&mut self, surroundings: Surroundings) {
        let old = std::mem::replace(&mut self.questions.surroundings, surroundings);
        let new = &self.questions.surroundings;
        self.questions.sends_visited |= old.scene != new.scene;
        if (&old.scene, &old.variant, &old.profile, &old.world.flags)
            != (&new.scene, &new.variant, &new.profile, &new.world.flags)
        {
            self.body.history.clear();
            self.ask_again();
        }
    }

    /// Asks for a new route for the current walk, which keeps its tag, or for a new target for the current
    /// fall.
    pub fn ask_again(&mut self) {
        self.questions.pending.clear();
        if let Some(earlier) = self.follower.take() {
            self.follower = Some(PathFollower::new(
                earlier.walk.clone(),
                Some(earlier),
                &mut self.body,
                &mut self.questions,
                &self.settings,
            ));
        } else if self.state() == State::Falling {
            self.ask_for_drop();
        }
    }

    /// Starts a walk, and cancels any other. It is refused while the actor talks, is dragged or falls.
    pub fn walk(&mut self, walk: Walk) -> Result<(), Error> {
        validate::walk(&walk)?;
        self.refuse_while(&[State::Talking, State::Dragged, State::Falling])?;
        let earlier = self.follower.take();
        self.body.events.extend(earlier.is_some().then_some(Event::Cancelled));
        self.questions.pending.clear();
        self.follower =
            Some(PathFollower::new(walk, earlier, &mut self.body, &mut self.questions, &self.settings));
        Ok(())
    }

    /// Starts talking, and cancels any walk. It is refused while the actor is dragged or falls.
    pub fn talk(&mut self) -> Result<(), Error> {
        self.refuse_while(&[State::Dragged, State::Falling])?;
        self.take_pose(Pose::Talking);
        Ok(())
    }

    /// Ends the actor's talk, or cancels its walk. In the middle of a jump or a link, it is put at the nearer
    /// end.
    pub fn stop(&mut self) {
        self.cancel_walk();
        if let Pose::Talking = self.pose {
            self.pose = Pose::Standing;
        }
    }

    /// Teleports the actor and leaves it idle, whatever it was doing.
    pub fn place(&mut self, position: Point) -> Result<(), Error> {
        let position = validate::point(position, "position")?;
        self.take_pose(Pose::Standing);
        self.body.position = position;
        Ok(())
    }

    /// Drops the actor from where it is, whatever it was doing. Use this when the ground has gone from under
    /// it.
    pub fn let_fall(&mut self) {
        self.leave_ground(Pose::Standing);
        self.ask_for_drop();
    }

    /// Advances the actor by `seconds`, and returns the events since the last update, in order.
    pub fn update(&mut self, seconds: f64) -> Result<Vec<Event>, Error> {
        let mut seconds = values::not_negative(seconds, &Field::top("seconds"))?;
        if let Pose::Falling { target, seconds_left: left } = self.pose {
            let body = &mut self.body;
            if left > seconds {
                body.position = body.position.along(body.position.to(target), seconds / left);
                self.pose = Pose::Falling { target, seconds_left: left - seconds };
            } else {
                body.position = target;
                self.pose = Pose::Landing { seconds_left: self.settings.landing_seconds };
                seconds -= left;
                body.events.push(Event::Landed);
            }
        }
        if let Pose::Landing { seconds_left: left } = self.pose {
            (self.pose, seconds) = if left > seconds {
                (Pose::Landing { seconds_left: left - seconds }, 0.0)
            } else {
                (Pose::Standing, seconds - left)
            };
            self.body.events.extend(matches!(self.pose, Pose::Standing).then_some(Event::Recovered));
        }
        if let (Pose::Standing, Some(follower)) = (self.pose, &mut self.follower)
            && let Some(ending) =
                follower.advance(seconds, &mut self.body, &mut self.questions, &self.settings)
        {
            if let Event::Arrived(_) | Event::StoppedShort(Outcome::Complete) = ending {
                self.body.history.clear();
            }
            self.follower = None;
            self.questions.pending.clear();
            self.body.events.push(ending);
        }
        Ok(std::mem::take(&mut self.body.events))
    }

    /// Takes the oldest question that has not been asked, if there is one. Answers may come in any order, and
    /// however late.
    pub fn next_question(&mut self) -> Option<Question> {
        self.questions.pending.pop_front()
    }

    /// Gives the actor the result of a question. A result for a walk or a fall that has since ended is
    /// ignored.
    pub fn answer(&mut self, ticket: Ticket, result: Result<BatchResponse, impl Display>) {
        let answers = result.map(|batch| batch.answers).map_err(|error| error.to_string());
        let taken = match (self.pose, &mut self.follower) {
            (Pose::AwaitingDropTarget(own), _) if own == ticket => {
                let fall =
                    answers.and_then(|mut answers| match answers.pop().and_then(|answer| answer.answer) {
                        Some(answer::Answer::DropTarget(target)) => {
                            Ok((target.point.unwrap_or_default(), target.fall_seconds))
                        }
                        other => Err(QuestionQueue::failure_message(other)),
                    });
                let fall = fall.map(|(target, seconds)| {
                    self.pose = Pose::Falling { target: to_vec3(target), seconds_left: seconds }
                });
                fall.inspect_err(|_| (self.pose, self.body.position) = (Pose::Standing, self.picked_up_at))
            }
            (_, Some(follower)) => {
                follower.take_answer(ticket, answers, &self.body, &mut self.questions, &self.settings)
            }
            _ => Ok(()),
        };
        if let Err(problem) = taken {
            self.end_walk(Event::Failed(problem));
        }
    }

    /// Answers all the actor's questions from a navigator in this process.
    pub fn ask(&mut self, navigator: &Navigator) {
        while let Some(Question { ticket, request }) = self.next_question() {
            self.answer(ticket, navigator.batch(&request));
        }
    }

    fn ask_for_drop(&mut self) {
        let reachable_from =
            (self.settings.lands_within_reach && self.was_carried).then_some(self.picked_up_at);
        self.pose = Pose::AwaitingDropTarget(self.questions.ask_for_drop(self.body.position, reachable_from));
    }

    fn leave_ground(&mut self, pose: Pose) {
        // The walk is cancelled first, because that may move the body.
        self.cancel_walk();
        if !matches!(self.state(), State::Dragged | State::Falling) {
            self.picked_up_at = self.body.position;
            self.was_carried = false;
        }
        self.take_pose(pose);
    }

    fn take_pose(&mut self, pose: Pose) {
        self.cancel_walk();
        self.questions.pending.clear();
        self.body.history.clear();
        (self.pose, self.press) = (pose, None);
    }

    fn cancel_walk(&mut self) {
        if self.follower.is_some() {
            self.end_walk(Event::Cancelled);
        }
    }

    fn end_walk(&mut self, event: Event) {
        self.follower.take().into_iter().for_each(|follower| follower.interrupt(&mut self.body));
        self.questions.pending.clear();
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

/// Converts a point without exchanging axes, because the actor's own vectors are in the scene's axes.
fn to_vec3(Point { x, y, z }: Point) -> Vec3 {
    Vec3 { x, y, z }
}

fn to_point(Vec3 { x, y, z }: Vec3) -> Point {
    Point { x, y, z }
}
