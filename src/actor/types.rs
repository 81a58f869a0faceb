//! What a game tells an actor, and what it hears back.

use crate::geom::Space;
use crate::proto::{BatchRequest, Movement, Outcome, Point, Rect, Smoothing, Snap, World};

/// The axes of the scene that an actor is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// A grid or walk boxes.
    #[default]
    Flat,
    /// Surfaces, with y up.
    YUp,
    /// Surfaces, with z up.
    ZUp,
}

/// How an actor moves. Lengths are in world units and times in seconds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// It turns, and remembers where it has been, in the level plane of these.
    pub axes: Axes,
    /// For walks, slides and jumps. The default is 120 a second.
    pub speed: f64,
    /// Where a press is on the actor, relative to its position. The default is 40 wide and 80 tall, standing on its
    /// position as on a screen. On surfaces, its x is for both level axes and its y is for the height.
    pub body: Rect,
    /// A pressed pointer takes the actor once it is farther than this from the press. The default is 8.
    pub drag_threshold: f64,
    /// How long a landing lasts. The default is 0.2.
    pub landing_seconds: f64,
    /// How long any link takes: 0 for a teleport. By default a link is crossed in a straight line at `speed`.
    pub link_seconds: Option<f64>,
    /// In radians a second. If it is set, turns are rounded wherever there is room.
    pub turn_rate: Option<f64>,
    /// The cells in which it remembers where it has been. The default is 10, as for a scene.
    pub cell_size: f64,
    /// A corner of one of those cells: that of the scene's `bounds`, if it has them.
    pub cell_origin: Point,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            axes: Axes::Flat,
            speed: 120.0,
            body: Rect { x: -20.0, y: -80.0, width: 40.0, height: 80.0 },
            drag_threshold: 8.0,
            landing_seconds: 0.2,
            link_seconds: None,
            turn_rate: None,
            cell_size: 10.0,
            cell_origin: Point::default(),
        }
    }
}

impl Settings {
    /// For surfaces in metres: a speed of 3, cells of 0.25, a drag after 0.1, and a body 0.6 wide and 1.8 tall.
    pub fn in_metres(axes: Axes) -> Self {
        let body = Rect { x: -0.3, y: 0.0, width: 0.6, height: 1.8 };
        Self { axes, speed: 3.0, body, drag_threshold: 0.1, cell_size: 0.25, ..Self::default() }
    }

    /// It keeps the z of a flat scene's points, so an actor that has not been told of its axes still follows routes.
    pub(super) fn space(&self) -> Space {
        if self.axes == Axes::YUp { Space::YUp } else { Space::ZUp }
    }
}

/// The ground that an actor asks about. Each field means what it does in a `RouteRequest`.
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
    /// With the default profile, and no flags or obstacles.
    pub fn new(scene: impl Into<String>, variant: impl Into<String>) -> Self {
        Self { scene: scene.into(), variant: variant.into(), ..Self::default() }
    }
}

/// Where to walk. But for the tag, each field means what it does in a `RouteRequest`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Walk {
    /// Where it should end.
    pub goal: Point,
    /// It comes back in [`Event::Arrived`], and in no other way.
    pub tag: Option<String>,
    /// Ending this near to the goal is arriving.
    pub stop_within: f64,
    /// Goes on to a goal that is off the ground.
    pub exact_goal: bool,
    /// Stays put if the goal is cut off.
    pub require_complete: bool,
    /// How to move a goal that is not legal.
    pub snap: Snap,
    /// The farthest that the goal or the start may be moved.
    pub max_snap: Option<f64>,
    /// How to straighten the route.
    pub smoothing: Smoothing,
    /// Asks for the route in pieces of so many waypoints; 0 for all at once.
    pub max_waypoints: u32,
}

impl Walk {
    /// A plain walk.
    pub fn to(goal: Point) -> Self {
        Self { goal, ..Self::default() }
    }

    /// The same walk, with a `stop_within`.
    #[must_use]
    pub fn stopping_within(self, stop_within: f64) -> Self {
        Self { stop_within, ..self }
    }

    /// The same walk, with a tag.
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
    /// It moved with the button held.
    Drag(Point),
    /// It moved with no button held.
    Hover(Point),
    /// The button came up.
    Release(Point),
}

/// What an actor is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Nothing.
    Idle,
    /// Following a route, or waiting for one.
    Walking,
    /// Until [`Actor::stop`](super::Actor::stop).
    Talking,
    /// Held by the pointer.
    Dragged,
    /// On its way to the drop target, or waiting to hear where that is.
    Falling,
    /// Just down.
    Landing,
}

/// Something that happened to an actor. Each walk ends in exactly one of the first three, or in `Failed`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A walk ended at the point asked for, or within `stop_within` of it. This is its tag.
    Arrived(Option<String>),
    /// A walk ended somewhere else. The outcome is `Complete` if the goal had to be snapped.
    StoppedShort(Outcome),
    /// A walk was interrupted or replaced.
    Cancelled,
    /// A jump, a slide or a link began. With a link comes its name.
    Began(Movement, String),
    /// That ended, or was interrupted.
    Ended(Movement, String),
    /// The pointer took it.
    Grabbed,
    /// It was let go.
    Released,
    /// It reached the drop target, and the landing began.
    Landed,
    /// The landing ran to its end.
    Recovered,
    /// A route or a drop target could not be had, for this reason. A walk has ended. A dropped actor is back where
    /// it was picked up.
    Failed(String),
}

/// Tells an actor which question an answer belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub(super) u64);

/// Something that an actor needs to know. Every question is one `Batch` call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// To give back with the answer.
    pub ticket: Ticket,
    /// What to ask.
    pub request: BatchRequest,
}
