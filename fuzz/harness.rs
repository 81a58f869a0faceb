//! Sends an input as a request's level file, and asks a route of whatever is accepted.

use footpath::proto::{
    LevelSource, Point, PutSceneRequest, RouteRequest, Scene, SceneKind, Selector, WalkArea,
};
use footpath::{Error, Limits, Navigator};

/// Every file that a map or a project may refer to is the part of the input after this.
const DIVIDER: &[u8] = b"\n=====\n";

/// It panics on anything but an answer or a refusal. `selector` is tried as well as the conventions.
pub fn check(name: &str, input: &[u8], selector: Option<Selector>) {
    let (own, other) = match input.windows(DIVIDER.len()).position(|window| window == DIVIDER) {
        Some(end) => (&input[..end], Some(&input[end + DIVIDER.len()..])),
        None => (input, None),
    };
    let files = [(name, own)].into_iter().chain(other.map(|other| ("other", other)));
    let files = files.map(|(name, bytes)| (name.to_owned(), bytes.to_vec())).collect();
    let request = PutSceneRequest { files, ..Default::default() };
    put(&request, name, SceneKind::Unspecified, Vec::new());
    if let Some(selector) = selector {
        let kind = if input.len().is_multiple_of(2) { SceneKind::Unspecified } else { SceneKind::WalkBoxes };
        put(&request, name, kind, vec![selector]);
    }
}

fn put(request: &PutSceneRequest, file: &str, kind: SceneKind, select: Vec<Selector>) {
    // Small limits keep each run quick, and make going past one easy to find.
    let mut limits = Limits::default();
    (limits.max_cells, limits.max_drawing_work, limits.max_scene_bytes) = (1 << 14, 4_000_000, 1 << 20);
    limits.max_triangles = 1 << 14;
    let navigator = Navigator::with_limits(limits).expect("these limits are allowed");
    let area = WalkArea {
        source: Some(LevelSource { file: file.into(), select, ..Default::default() }),
        ..Default::default()
    };
    let scene = Scene {
        name: "fuzz".into(),
        kind: kind.into(),
        variants: [("default".into(), area)].into(),
        ..Default::default()
    };
    let route = RouteRequest {
        scene: "fuzz".into(),
        start: Some(Point::default()),
        goal: Some(Point::new_3d(40.0, 40.0, 40.0)),
        ..Default::default()
    };
    let result = navigator
        .put_scene(PutSceneRequest { scene: Some(scene), ..request.clone() })
        .and_then(|_| navigator.route(&route));
    let is_expected = |error: &Error| {
        matches!(error, Error::InvalidField { .. } | Error::LimitExceeded { .. } | Error::NoGround)
    };
    assert!(result.as_ref().err().is_none_or(is_expected), "{result:?}");
}
