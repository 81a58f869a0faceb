//! Short ways to build scenes and requests.

#[cfg(feature = "server")]
pub mod certificates;
pub mod generated;
pub mod level;
pub mod model;
pub mod oracle;
#[cfg(all(feature = "server", unix))]
pub mod postgres;
#[cfg(feature = "server")]
pub mod process;
pub mod random_match;
#[cfg(feature = "server")]
pub mod server;
pub mod shapes;
pub mod site;
pub mod soup;
#[cfg(feature = "server")]
pub mod web;

use footpath::proto::*;
use footpath::{Limits, Navigator, read_scenes};
use serde_json::{Value, json};

pub type Xy = (f64, f64);

/// The name of the scene that the helpers make and ask.
pub const SCENE: &str = "test";

/// A file or folder of the test data.
pub fn test_data(path: &str) -> std::path::PathBuf {
    let data =
        std::env::var_os("FOOTPATH_TEST_DATA").expect("FOOTPATH_TEST_DATA must name the test data's folder");
    std::path::Path::new(&data).join(path)
}

pub fn message<M: serde::de::DeserializeOwned>(value: Value) -> M {
    serde_json::from_value(value).unwrap()
}

/// `base` with the members of `more` added or replaced.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn rect(x: f64, y: f64, width: f64, height: f64) -> Value {
    json!({"rect": {"x": x, "y": y, "width": width, "height": height}})
}

pub fn outline(points: &[Xy]) -> Value {
    json!({"points": points.iter().map(|(x, y)| json!({"x": x, "y": y})).collect::<Vec<_>>()})
}

pub fn put_request(scene: Value) -> PutSceneRequest {
    PutSceneRequest { scene: Some(message(with(json!({"name": SCENE}), scene))), ..Default::default() }
}

pub fn navigator_with(scene: Value) -> Navigator {
    let navigator = Navigator::new();
    navigator.put_scene(put_request(scene)).unwrap();
    navigator
}

pub fn examples() -> Navigator {
    navigator_serving("scenes")
}

pub fn navigator_serving(folder: impl AsRef<std::path::Path>) -> Navigator {
    let navigator = Navigator::new();
    for file in read_scenes([folder], &Limits::default()).unwrap() {
        navigator.put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() }).unwrap();
    }
    navigator
}

pub fn point((x, y): Xy) -> Option<Point> {
    Some(Point::new(x, y))
}

pub fn xy(point: Option<Point>) -> Xy {
    point.map(|point| (point.x, point.y)).unwrap()
}

pub fn points(route: &RouteResponse) -> Vec<Xy> {
    route.waypoints.iter().map(|waypoint| (waypoint.x, waypoint.y)).collect()
}

pub fn route_request(scene: &str, start: Xy, goal: Xy) -> RouteRequest {
    RouteRequest { scene: scene.into(), start: point(start), goal: point(goal), ..Default::default() }
}

/// Another kind of request about the same ground as a route.
pub fn like<M: serde::de::DeserializeOwned>(route: &RouteRequest, fields: Value) -> M {
    message(with(
        json!({"scene": route.scene, "profile": route.profile, "world": route.world, "ignore": route.ignore}),
        fields,
    ))
}

pub fn nearest_request(scene: &str, click: Xy) -> NearestLegalRequest {
    NearestLegalRequest { scene: scene.into(), point: point(click), ..Default::default() }
}

pub fn drop_request(scene: &str, release: Xy) -> DropTargetRequest {
    DropTargetRequest { scene: scene.into(), point: point(release), ..Default::default() }
}

pub fn grid_request(scene: &str, variant: &str) -> GetGridRequest {
    GetGridRequest { scene: scene.into(), variant: variant.into(), ..Default::default() }
}

/// A grid as text: rows joined by `/`, with `.` for ground and `#` for the rest.
pub fn picture(navigator: &Navigator, variant: &str) -> String {
    oracle::Oracle::of(navigator, SCENE, variant).picture()
}

/// A map of cells of 1, written with `/` between rows, `#` for walls, and `S` and `G` for the ends.
/// Each of `~*=` is a terrain of that name.
pub struct Drawn {
    pub navigator: Navigator,
    pub request: RouteRequest,
}

impl Drawn {
    pub fn new(map: &str) -> Self {
        Self::with(map, json!({}), json!({}))
    }

    /// With more in its walk area, and with a default profile.
    pub fn with(map: &str, area: Value, profile: Value) -> Self {
        let rows: Vec<String> = map.split('/').map(|row| row.replace(['S', 'G'], ".")).collect();
        let area = with(area, json!({"mask": {"rows": rows, "legend": {"~": "~", "*": "*", "=": "="}}}));
        let navigator = navigator_with(
            json!({"cell_size": 1, "variants": {"default": area}, "profiles": {"default": profile}}),
        );
        let find = |mark: char| {
            let mut rows = map.split('/').enumerate();
            rows.find_map(|(y, row)| point((row.find(mark)? as f64 + 0.5, y as f64 + 0.5)))
        };
        let request =
            RouteRequest { scene: SCENE.into(), start: find('S'), goal: find('G'), ..Default::default() };
        Self { navigator, request }
    }

    /// The route from `S` to `G`, with these fields changed. Every walk is checked against the walls.
    pub fn route(&self, changes: Value) -> RouteResponse {
        let request = with(serde_json::to_value(&self.request).unwrap(), changes);
        let route = self.navigator.route(&message(request)).unwrap();
        oracle::Oracle::of(&self.navigator, SCENE, "").assert_legal(&route);
        route
    }
}

/// A square of scattered walls, which no search crosses quickly. Its corners are joined.
pub fn noise_scene(side: usize) -> Value {
    let mut random = fastrand::Rng::with_seed(1);
    let mut row = |y: usize| -> String {
        let near_corner = |x: usize| x + y < 16 || x + y > 2 * side - 16;
        (0..side).map(|x| if random.u8(0..5) == 0 && !near_corner(x) { '#' } else { '.' }).collect()
    };
    let rows: Vec<String> = (0..side).map(&mut row).collect();
    json!({"cell_size": 1, "variants": {"default": {"mask": {"rows": rows}}}})
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-5 * expected.abs(), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{text:?} does not mention {part:?}");
    }
}

/// The first so many, or those of a range such as `FOOTPATH_SEEDS=0..5000`.
pub fn seeds(count: u64) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let chosen = std::env::var("FOOTPATH_SEEDS")
        .ok()
        .map(|range| range.split("..").map(|end| end.parse().unwrap()).collect::<Vec<u64>>());
    chosen.map_or(0..count, |ends| ends[0]..ends[1]).map(|seed| {
        println!("seed {seed}");
        (seed, fastrand::Rng::with_seed(seed))
    })
}

/// The [`seeds`], and then some that once failed.
pub fn seeds_and<const N: usize>(count: u64, fixed: [u64; N]) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    seeds(count).chain(fixed.map(|seed| (seed, fastrand::Rng::with_seed(seed))))
}
