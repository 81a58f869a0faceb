//! The items of `footpath::actor`.

use std::fmt::Display;
use std::hash::Hash;

use footpath::actor::*;
use footpath::proto::{BatchRequest, BatchResponse, Movement, Outcome, Point, Rect, Smoothing, Snap, World};
use footpath::{Error, Navigator};

plain_data!(Actor);
const _: fn(Point, Surroundings, Settings) -> Result<footpath::Actor, Error> = Actor::new;
const _: fn(&Actor) -> Point = Actor::position;
const _: fn(&Actor) -> Point = Actor::heading;
const _: fn(&Actor) -> State = Actor::state;
const _: fn(&Actor) -> &Settings = Actor::settings;
const _: fn(&mut Actor, Settings) -> Result<(), Error> = Actor::set_settings;
const _: fn(&Actor) -> &Surroundings = Actor::surroundings;
const _: fn(&mut Actor, Surroundings) = Actor::set_surroundings;
const _: fn(&mut Actor) = Actor::ask_again;
const _: fn(&mut Actor, Walk) -> Result<(), Error> = Actor::walk;
const _: fn(&mut Actor) -> Result<(), Error> = Actor::talk;
const _: fn(&mut Actor) = Actor::stop;
const _: fn(&mut Actor, Point) -> Result<(), Error> = Actor::place;
const _: fn(&mut Actor) = Actor::let_fall;
const _: fn(&mut Actor, Pointer) -> Result<bool, Error> = Actor::pointer;
const _: fn(&mut Actor, f64) -> Result<Vec<Event>, Error> = Actor::update;
const _: fn(&mut Actor) -> Option<Question> = Actor::next_question;
const _: fn(&mut Actor, &Navigator) = Actor::ask;
fn answer(actor: &mut Actor, ticket: Ticket, result: Result<BatchResponse, impl Display>) {
    actor.answer(ticket, result)
}

plain_data!(Axes: Copy + Default + Eq);
variants!(Axes { Flat, YUp, ZUp });

plain_data!(Settings: Default + PartialEq);
fields!(Settings {
    axes: Axes,
    speed: f64,
    body: Rect,
    drag_threshold: f64,
    landing_seconds: f64,
    link_seconds: Option<f64>,
    turn_rate: Option<f64>,
    cell_size: f64,
    cell_origin: Point,
});
const _: fn(Axes) -> Settings = Settings::in_metres;

plain_data!(Surroundings: Default + PartialEq);
fields!(Surroundings { scene: String, variant: String, profile: String, world: World, ignore: Vec<String> });
fn surroundings(scene: impl Into<String>, variant: impl Into<String>) -> Surroundings {
    Surroundings::new(scene, variant)
}

plain_data!(Walk: Default + PartialEq);
fields!(Walk {
    goal: Point,
    tag: Option<String>,
    stop_within: f64,
    exact_goal: bool,
    require_complete: bool,
    snap: Snap,
    max_snap: Option<f64>,
    smoothing: Smoothing,
    max_waypoints: u32,
});
const _: fn(Point) -> Walk = Walk::to;
const _: fn(Walk, f64) -> Walk = Walk::stopping_within;
fn tagged(walk: Walk, tag: impl Into<String>) -> Walk {
    walk.tagged(tag)
}

plain_data!(Pointer: Copy + PartialEq);
variants!(Pointer { Press(Point), Drag(Point), Hover(Point), Release(Point) });

plain_data!(State: Copy + Eq);
variants!(State { Idle, Walking, Talking, Dragged, Falling, Landing });

plain_data!(Event: PartialEq);
variants!(Event {
    Arrived(Option<String>),
    StoppedShort(Outcome),
    Cancelled,
    Began(Movement, String),
    Ended(Movement, String),
    Grabbed,
    Released,
    Landed,
    Recovered,
    Failed(String),
});

plain_data!(Ticket: Copy + Eq + Hash);

plain_data!(Question: PartialEq);
fields!(Question { ticket: Ticket, request: BatchRequest });
