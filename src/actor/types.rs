//! The public types that a game passes to an actor, and gets back from it.

use crate::geom::Space;
use crate::proto::{BatchRequest, Movement, Outcome, Point, Rect, Smoothing, Snap, World};

/// The axes of the scene that an actor is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// The scene is a grid or walk boxes.
    #[default]
    Flat,
    /// The scene has surfaces, with y up.
    YUp,
    /// The scene has surfaces, with z up.
    ZUp,
}

/// How an actor moves. Lengths are in world units and times in seconds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The scene's axes. They decide the horizontal plane in which the actor turns and remembers where it has
    /// been.
    pub axes: Axes,
    /// The speed of walks, slides and jumps. The default is 120 units a second.
    pub speed: f64,
    /// The area in which a press hits the actor, relative to its position. The default is 40 wide and 80
    /// tall, and stands on the position as on a screen. On surfaces, its x applies to both horizontal axes
    /// and its y to the height.
    pub body: Rect,
    /// A press becomes a drag once the pointer is farther than this from where it was pressed. The default is
    /// 8.
    pub drag_threshold: f64,
    /// If this is set, an actor that the pointer lets go lands only where it could have walked to from where
    /// it was picked up, and so never behind a locked door. It is off by default.
    pub lands_within_reach: bool,
    /// How long a landing lasts. The default is 0.2.
    pub landing_seconds: f64,
    /// How long any link takes, or 0 for a teleport. By default a link is crossed in a straight line at
    /// `speed`.
    pub link_seconds: Option<f64>,
    /// The fastest that the actor turns on a curve, in radians a second. If it is set, turns are rounded
    /// wherever there is room.
    pub turn_rate: Option<f64>,
    /// The side of the cells in which the actor remembers where it has been. The default is 10, as for a
    /// scene.
    pub cell_size: f64,
    /// A corner of one of those cells. Use the corner of the scene's `bounds`, if it has them.
    pub cell_origin: Point,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            axes: Axes::Flat,
            speed: 120.0,
            body: Rect { x: -20.0, y: -80.0, width: 40.0, height: 80.0 },
            drag_threshold: 8.0,
            lands_within_reach: false,
            landing_seconds: 0.2,
            link_seconds: None,
            turn_rate: None,
            cell_size: 10.0,
            cell_origin: Point::default(),
        }
    }
}

impl Settings {
    /// Returns settings for surfaces that are measured in metres: a speed of 3, cells of 0.25, a drag
    /// threshold of 0.1, and a body 0.6 wide and 1.8 tall.
    pub fn in_metres(axes: Axes) -> Self {
        let body = Rect { x: -0.3, y: 0.0, width: 0.6, height: 1.8 };
        Self { axes, speed: 3.0, body, drag_threshold: 0.1, cell_size: 0.25, ..Self::default() }
    }

    /// Returns the actor's space. `Flat` is treated as z up, which keeps each point's z, so an actor that has
    /// not been told its axes still follows routes on surfaces.
    pub(super) fn space(&self) -> Space {
        if self.axes == Axes::YUp { Space::YUp } else { Space::ZUp }
    }
}

/// The scene, profile and match that an actor asks about. Each field means what it does in a `RouteRequest`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Surroundings {
    /// The scene's name.
    pub scene: String,
    /// The scene's state.
    pub variant: String,
    /// The kind of character.
    pub profile: String,
    /// The match's flags and obstacles.
    pub world: World,
    /// The ids of obstacles to leave out, such as the actor's own.
    pub ignore: Vec<String>,
}

impl Surroundings {
    /// Creates surroundings with the default profile, and no flags or obstacles.
    pub fn new(scene: impl Into<String>, variant: impl Into<String>) -> Self {
        Self { scene: scene.into(), variant: variant.into(), ..Self::default() }
    }
}

/// An order to walk somewhere. Every field but `tag` means what it does in a `RouteRequest`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Walk {
    /// Where the walk should end.
    pub goal: Point,
    /// A label for the game's own use. It comes back in [`Event::Arrived`], and in no other event.
    pub tag: Option<String>,
    /// The walk counts as arriving if it ends this near to the goal.
    pub stop_within: f64,
    /// If this is set, the actor goes on to the goal itself even when that is off the ground.
    pub exact_goal: bool,
    /// If this is set, the actor stays where it is when the goal is cut off. A goal that is snapped does
    /// not count as cut off unless it moves farther than `max_snap`.
    pub require_complete: bool,
    /// How to move a goal that is not legal.
    pub snap: Snap,
    /// The farthest that the goal or the start may be moved.
    pub max_snap: Option<f64>,
    /// How to straighten the route.
    pub smoothing: Smoothing,
    /// The actor asks for its route in pieces of this many waypoints, or all at once if this is 0.
    pub max_waypoints: u32,
}

impl Walk {
    /// Creates a walk to `goal`, with no tag and the default options.
    pub fn to(goal: Point) -> Self {
        Self { goal, ..Self::default() }
    }

    /// Returns the same walk with this `stop_within`.
    #[must_use]
    pub fn stopping_within(self, stop_within: f64) -> Self {
        Self { stop_within, ..self }
    }

    /// Returns the same walk with this tag.
    #[must_use]
    pub fn tagged(self, tag: impl Into<String>) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }
}

/// What a mouse or a finger did, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pointer {
    /// The button went down.
    Press(Point),
    /// The pointer moved with the button held.
    Drag(Point),
    /// The pointer moved with no button held.
    Hover(Point),
    /// The button came up.
    Release(Point),
}

/// What an actor is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// The actor stands still.
    Idle,
    /// The actor follows a route, or waits for one.
    Walking,
    /// The actor talks until [`Actor::stop`](super::Actor::stop) is called.
    Talking,
    /// The pointer holds the actor.
    Dragged,
    /// The actor falls to its drop target, or waits to hear where that is.
    Falling,
    /// The actor has just landed, and stays still for [`Settings::landing_seconds`].
    Landing,
}

/// Something that happened to an actor. Each walk ends in exactly one of the first three, or in `Failed`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A walk ended at the point asked for, or within `stop_within` of it. The event holds the walk's tag.
    Arrived(Option<String>),
    /// A walk ended somewhere else. The outcome is `Complete` if the goal had to be snapped.
    StoppedShort(Outcome),
    /// A walk was interrupted or replaced.
    Cancelled,
    /// A jump, a slide or a link began. The string is the link's name, and is empty for the other two.
    Began(Movement, String),
    /// A jump, a slide or a link ended, or was interrupted.
    Ended(Movement, String),
    /// The pointer picked the actor up.
    Grabbed,
    /// The pointer let the actor go.
    Released,
    /// The actor reached its drop target, and the landing began.
    Landed,
    /// The landing ran to its end.
    Recovered,
    /// A question for a route or a drop target failed, for this reason. Any walk has ended, and a dropped
    /// actor is back where it was picked up.
    Failed(String),
}

/// Tells an actor which question an answer belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub(super) u64);

/// Something that an actor needs to know. Every question is one `Batch` call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The ticket to pass to [`Actor::answer`](super::Actor::answer) with the result.
    pub ticket: Ticket,
    /// The request to send to `Batch`.
    pub request: BatchRequest,
}
