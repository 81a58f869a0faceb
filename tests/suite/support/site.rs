//! Short ways to build and ask a scene of surfaces. y is up.

use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use super::{SCENE, message, navigator_with, with};

pub type Xyz = [f64; 3];

pub fn at([x, y, z]: Xyz) -> Value {
    json!({"x": x, "y": y, "z": z})
}

pub fn xyz(point: Option<Point>) -> Xyz {
    point.map(|Point { x, y, z }| [x, y, z]).unwrap()
}

pub fn stops(route: &RouteResponse) -> Vec<Xyz> {
    route.waypoints.iter().map(|waypoint| xyz(Some(waypoint.point()))).collect()
}

pub fn apart(a: Xyz, b: Xyz) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

pub fn between(a: Xyz, b: Xyz, share: f64) -> Xyz {
    [0, 1, 2].map(|axis| a[axis] + (b[axis] - a[axis]) * share)
}

/// Points along a route, no farther apart than `spacing`, and the waypoints among them.
pub fn sampled(stops: &[Xyz], spacing: f64) -> impl Iterator<Item = Xyz> {
    stops.windows(2).flat_map(move |leg| {
        let count = (apart(leg[0], leg[1]) / spacing).ceil();
        (1..count as u32).map(move |step| between(leg[0], leg[1], f64::from(step) / count)).chain([leg[1]])
    })
}

pub fn quad(center: Xyz, width: f64, depth: f64) -> Value {
    json!({"center": at(center), "width": width, "depth": depth})
}

pub fn wall(center: Xyz, size: Xyz) -> Value {
    json!({"center": at(center), "size": at(size)})
}

pub fn turned(part: Value, degrees: Xyz) -> Value {
    with(part, json!({"rotation": at(degrees)}))
}

/// Each face is convex, and anticlockwise from its front.
pub fn mesh(faces: &[Vec<Xyz>]) -> Value {
    let triangles =
        faces.iter().flat_map(|face| face[1..].windows(2).flat_map(|pair| [face[0], pair[0], pair[1]]));
    let vertices: Vec<f64> = triangles.flatten().collect();
    json!({"indices": (0..vertices.len() / 3).collect::<Vec<_>>(), "vertices": vertices})
}

#[track_caller]
pub fn assert_at(actual: Xyz, expected: Xyz, leeway: f64) {
    assert!(apart(actual, expected) <= leeway, "{actual:?} is not within {leeway} of {expected:?}");
}

pub struct Site {
    pub navigator: Navigator,
    /// Fields for every request.
    pub common: Value,
}

impl Site {
    pub fn new(area: Value, profile: Value) -> Self {
        Self::of(json!({"variants": {"default": area}, "profiles": {"default": profile}}))
    }

    pub fn of(scene: Value) -> Self {
        Self {
            navigator: navigator_with(with(scene, json!({"kind": "surfaces"}))),
            common: json!({"scene": SCENE}),
        }
    }

    pub fn under(mut self, world: Value) -> Self {
        self.common["world"] = world;
        self
    }

    pub fn request<R: serde::de::DeserializeOwned>(&self, own: Value) -> R {
        message(with(self.common.clone(), own))
    }

    /// It must pass `CheckPath`.
    #[track_caller]
    pub fn route_with(&self, start: Xyz, goal: Xyz, more: Value) -> RouteResponse {
        let route = self
            .navigator
            .route(&self.request(with(json!({"start": at(start), "goal": at(goal)}), more)))
            .unwrap();
        let check = CheckPathRequest { waypoints: route.waypoints.clone(), ..self.request(json!({})) };
        let blocked = self.navigator.check_path(&check).unwrap().blocked_waypoint;
        assert_eq!(blocked, None, "from {start:?} to {goal:?}: {:?}", stops(&route));
        route
    }

    #[track_caller]
    pub fn route(&self, start: Xyz, goal: Xyz) -> RouteResponse {
        self.route_with(start, goal, json!({}))
    }

    #[track_caller]
    pub fn joins(&self, start: Xyz, goal: Xyz) -> bool {
        let route = self.route(start, goal);
        route.outcome() == Outcome::Complete && !route.start_snapped && !route.goal_snapped
    }

    pub fn nearest(&self, point: Xyz) -> NearestLegalResponse {
        self.navigator.nearest_legal(&self.request(json!({"point": at(point)}))).unwrap()
    }

    pub fn drop(&self, point: Xyz) -> DropTargetResponse {
        self.navigator.drop_target(&self.request(json!({"point": at(point)}))).unwrap()
    }

    pub fn ray(&self, start: Xyz, target: Xyz) -> RaycastResponse {
        self.navigator.raycast(&self.request(json!({"start": at(start), "target": at(target)}))).unwrap()
    }

    pub fn holds(&self, stops: &[Xyz]) -> bool {
        let waypoints: Vec<Value> = stops.iter().copied().map(at).collect();
        self.navigator.check_path(&self.request(json!({"waypoints": waypoints}))).unwrap().valid
    }

    /// From a legal point. Gives where it ends, and whether it was blocked.
    #[track_caller]
    pub fn step(&self, start: Xyz, target: Xyz) -> (Xyz, bool) {
        self.mover()(start, target)
    }

    fn mover(&self) -> impl FnMut(Xyz, Xyz) -> (Xyz, bool) {
        let mut request: MoveAlongRequest = self.request(json!({}));
        move |start, target| {
            [request.start, request.target] = [start, target].map(|[x, y, z]| Some(Point { x, y, z }));
            let moved = self.navigator.move_along(&request).unwrap();
            assert!(!moved.start_snapped, "{start:?} is not legal");
            (xyz(moved.point), moved.blocked)
        }
    }

    /// Follows a route as a game would, telling no move what height to end at.
    #[track_caller]
    pub fn assert_followed(&self, route: &RouteResponse, stride: f64) {
        let (stops, mut step) = (stops(route), self.mover());
        let end = sampled(&stops, stride).fold(stops[0], |from, [x, _, z]| {
            let (to, is_blocked) = step(from, [x, 999.0, z]);
            assert!(!is_blocked, "blocked at {to:?} on {stops:?}");
            to
        });
        assert_at(end, stops[stops.len() - 1], 1e-5);
    }

    pub fn grid(&self) -> GetGridResponse {
        self.navigator.get_grid(&self.request(json!({"with_terrain": true}))).unwrap()
    }

    pub fn summary(&self) -> GridSummary {
        self.grid().summary.unwrap()
    }
}
