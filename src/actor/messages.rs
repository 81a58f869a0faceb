//! Drives an actor by messages, which is how the bindings wrap it.

use super::{Actor, Axes, Event, Pointer, Question, Settings, State, Surroundings, Ticket, Walk};
use crate::error::Error;
use crate::field::{Fault, Field};
use crate::navigator::Navigator;
use crate::proto::actor_command::Command;
use crate::proto::{
    self, ActorCommand, ActorEvent, ActorEventKind, ActorOrder, ActorQuestion, ActorResponse, ActorState,
};
use crate::proto::{Smoothing, Snap, UpAxis, actor_answer, actor_pointer};
use crate::scene::values::enum_value;

impl Actor {
    /// Carries out a command that came as a message. `start` puts a new actor in `slot`, and the others need one there.
    ///
    /// A navigator answers the actor's questions at once. Without one, they are in the response.
    pub fn obey(
        slot: &mut Option<Self>,
        command: ActorCommand,
        navigator: Option<&Navigator>,
    ) -> Result<ActorResponse, Error> {
        let mut response = ActorResponse::default();
        let actor = match (required(command.command, "command")?, &mut *slot) {
            (Command::Start(start), _) => {
                let (position, surroundings) =
                    (required(start.position, "position")?, start.surroundings.unwrap_or_default());
                slot.insert(Self::new(
                    position,
                    surroundings_of(surroundings),
                    settings_of(start.settings.unwrap_or_default())?,
                )?)
            }
            (command, Some(actor)) => actor.carry_out(command, &mut response).map(|()| actor)?,
            (_, None) => {
                return Err(Field::top("command").invalid("an actor's first command must be start").into());
            }
        };
        navigator.into_iter().for_each(|navigator| actor.ask(navigator));
        while let Some(Question { ticket, request }) = actor.next_question() {
            response.questions.push(ActorQuestion { ticket: ticket.0, request: Some(request) });
        }
        response.set_state(match actor.state() {
            State::Idle => ActorState::Idle,
            State::Walking => ActorState::Walking,
            State::Talking => ActorState::Talking,
            State::Dragged => ActorState::Dragged,
            State::Falling => ActorState::Falling,
            State::Landing => ActorState::Landing,
        });
        Ok(ActorResponse { position: Some(actor.position()), heading: Some(actor.heading()), ..response })
    }

    fn carry_out(&mut self, command: Command, response: &mut ActorResponse) -> Result<(), Error> {
        match command {
            Command::Start(_) => unreachable!("it makes a new actor"),
            Command::Update(seconds) => {
                response.events = self.update(seconds)?.into_iter().map(event_message).collect()
            }
            Command::Walk(walk) => self.walk(walk_of(walk)?)?,
            Command::Pointer(pointer) => {
                response.took_pointer = self.pointer(match required(pointer.action, "pointer")? {
                    actor_pointer::Action::Press(point) => Pointer::Press(point),
                    actor_pointer::Action::Drag(point) => Pointer::Drag(point),
                    actor_pointer::Action::Hover(point) => Pointer::Hover(point),
                    actor_pointer::Action::Release(point) => Pointer::Release(point),
                })?;
            }
            Command::Order(number) => {
                match enum_value(number, &Field::top("order"), ActorOrder::as_str_name)? {
                    ActorOrder::Unspecified => required(None, "order")?,
                    ActorOrder::Talk => self.talk()?,
                    ActorOrder::Stop => self.stop(),
                    ActorOrder::LetFall => self.let_fall(),
                    ActorOrder::AskAgain => self.ask_again(),
                }
            }
            Command::Place(position) => self.place(position)?,
            Command::Settings(settings) => self.set_settings(settings_of(settings)?)?,
            Command::Surroundings(surroundings) => self.set_surroundings(surroundings_of(surroundings)),
            Command::Answer(answer) => {
                let result = match required(answer.result, "result")? {
                    actor_answer::Result::Response(batch) => Ok(batch),
                    actor_answer::Result::Failure(cause) => Err(cause),
                };
                self.answer(Ticket(answer.ticket), result);
            }
        }
        Ok(())
    }
}

fn required<T>(value: Option<T>, field: &str) -> Result<T, Fault> {
    value.ok_or_else(|| Field::top(field).invalid("is required"))
}

fn surroundings_of(message: proto::ActorSurroundings) -> Surroundings {
    let proto::ActorSurroundings { scene, variant, profile, world, ignore } = message;
    Surroundings { scene, variant, profile, world: world.unwrap_or_default(), ignore }
}

fn settings_of(message: proto::ActorSettings) -> Result<Settings, Fault> {
    let usual = match enum_value(message.up, &Field::top("up"), UpAxis::as_str_name)? {
        UpAxis::Unspecified | UpAxis::NegativeY => Settings::default(),
        UpAxis::Y => Settings::in_metres(Axes::YUp),
        UpAxis::Z => Settings::in_metres(Axes::ZUp),
    };
    Ok(Settings {
        axes: usual.axes,
        speed: message.speed.unwrap_or(usual.speed),
        body: message.body.unwrap_or(usual.body),
        drag_threshold: message.drag_threshold.unwrap_or(usual.drag_threshold),
        lands_within_reach: message.lands_within_reach,
        landing_seconds: message.landing_seconds.unwrap_or(usual.landing_seconds),
        link_seconds: message.link_seconds,
        turn_rate: message.turn_rate,
        cell_size: message.cell_size.unwrap_or(usual.cell_size),
        cell_origin: message.cell_origin.unwrap_or_default(),
    })
}

fn walk_of(message: proto::ActorWalk) -> Result<Walk, Fault> {
    let proto::ActorWalk {
        goal,
        tag,
        stop_within,
        exact_goal,
        require_complete,
        snap,
        max_snap,
        smoothing,
        max_waypoints,
    } = message;
    let (goal, snap) = (required(goal, "goal")?, enum_value(snap, &Field::top("snap"), Snap::as_str_name)?);
    let smoothing = enum_value(smoothing, &Field::top("smoothing"), Smoothing::as_str_name)?;
    Ok(Walk {
        goal,
        tag,
        stop_within,
        exact_goal,
        require_complete,
        snap,
        max_snap,
        smoothing,
        max_waypoints,
    })
}

fn event_message(event: Event) -> ActorEvent {
    let of = |kind: ActorEventKind| ActorEvent { kind: kind.into(), ..ActorEvent::default() };
    match event {
        Event::Arrived(tag) => ActorEvent { tag, ..of(ActorEventKind::Arrived) },
        Event::StoppedShort(outcome) => {
            ActorEvent { outcome: outcome.into(), ..of(ActorEventKind::StoppedShort) }
        }
        Event::Cancelled => of(ActorEventKind::Cancelled),
        Event::Began(movement, link) => {
            ActorEvent { movement: movement.into(), link, ..of(ActorEventKind::Began) }
        }
        Event::Ended(movement, link) => {
            ActorEvent { movement: movement.into(), link, ..of(ActorEventKind::Ended) }
        }
        Event::Grabbed => of(ActorEventKind::Grabbed),
        Event::Released => of(ActorEventKind::Released),
        Event::Landed => of(ActorEventKind::Landed),
        Event::Recovered => of(ActorEventKind::Recovered),
        Event::Failed(message) => ActorEvent { message, ..of(ActorEventKind::Failed) },
    }
}
