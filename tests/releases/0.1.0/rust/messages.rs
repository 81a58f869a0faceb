//! The messages and enums of `footpath::proto`.

use std::collections::BTreeMap;

use footpath::proto::*;

message!(Scene {
    name: String, kind: i32, bounds: Option<Rect>, cell_size: Option<f64>, variants: BTreeMap<String, WalkArea>,
    profiles: BTreeMap<String, Profile>, up: i32, fall_speed: Option<f64>,
});
message!(WalkArea {
    mask: Option<Mask>, walkable: Vec<Shape>, paint: Option<Mask>, blocked: Vec<Shape>, links: Vec<Link>,
    surfaces: Vec<Quad>, walls: Vec<Wall>, meshes: Vec<TriangleMesh>, source: Option<LevelSource>,
});
message!(LevelSource { file: String, select: Vec<Selector>, level: String });
message!(Selector {
    layer: String, property: String, equals: String, of_class: String, name: String, tile_shapes: bool,
    skip_tile_objects: bool, values: Vec<u32>, colors: Vec<String>, walkable: bool, terrain: String, when: String,
    unless: String,
});
message!(Mask { rows: Vec<String>, legend: BTreeMap<String, String>, column: i32, row: i32 });
message!(Shape {
    name: String, terrain: String, when: String, unless: String, geometry: Option<shape::Geometry>,
});
message!(Point { x: f64, y: f64, z: f64 });
message!(Rect { x: f64, y: f64, width: f64, height: f64 });
message!(Circle { x: f64, y: f64, radius: f64 });
message!(Outline { points: Vec<Point> });
message!(Link {
    name: String, entry: Option<Point>, exit: Option<Point>, cost: Option<f64>, two_way: bool,
    profiles: Vec<String>, when: String, unless: String,
});
message!(Quad {
    center: Option<Point>, rotation: Option<Point>, width: f64, depth: f64, terrain: String, when: String,
    unless: String, name: String,
});
message!(Wall {
    center: Option<Point>, rotation: Option<Point>, size: Option<Point>, when: String, unless: String,
    name: String,
});
message!(TriangleMesh { vertices: Vec<f64>, indices: Vec<u32>, name: String });
message!(Profile {
    radius: f64, terrain_costs: BTreeMap<String, f64>, blocked_terrains: Vec<String>, four_way: bool,
    diagonal_cost: Option<f64>, jump: Option<Jump>, slides_on: Vec<String>, height: Option<f64>,
    max_slope: Option<f64>, max_step: Option<f64>,
});
message!(Jump { over: Vec<String>, max_cells: u32, cost: Option<f64> });
message!(World { flags: Vec<String>, obstacles: Vec<Obstacle>, min_revision: u32, ignore_unknown_flags: bool });
message!(Obstacle { id: String, radius: f64, cost: Option<f64>, geometry: Option<obstacle::Geometry> });
message!(RouteRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    start: Option<Point>, goal: Option<Point>, exact_goal: bool, smoothing: i32, require_complete: bool,
    max_waypoints: u32, stop_within: f64, max_expansions: u32, visited: Vec<Point>, snap: i32,
    max_snap: Option<f64>,
});
response!(RouteResponse {
    waypoints: Vec<Waypoint>, outcome: i32, length: f64, cost: f64, start_snapped: bool, goal_snapped: bool,
    truncated: bool, revision: u32,
});
message!(Waypoint { x: f64, y: f64, z: f64, movement: i32, link: String });
message!(NearestLegalRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    point: Option<Point>, reachable_from: Option<Point>, snap: i32,
});
response!(NearestLegalResponse { point: Option<Point>, snapped: bool, distance: f64, revision: u32 });
message!(DropTargetRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    point: Option<Point>,
});
response!(DropTargetResponse {
    point: Option<Point>, in_column: bool, fall_height: f64, fall_seconds: f64, revision: u32,
});
message!(RaycastRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    start: Option<Point>, target: Option<Point>,
});
response!(RaycastResponse { clear: bool, stop: Option<Point>, revision: u32 });
message!(MoveAlongRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    start: Option<Point>, target: Option<Point>,
});
response!(MoveAlongResponse { point: Option<Point>, blocked: bool, revision: u32, start_snapped: bool });
message!(CheckPathRequest {
    scene: String, variant: String, profile: String, world: Option<World>, ignore: Vec<String>,
    waypoints: Vec<Waypoint>,
});
response!(CheckPathResponse { valid: bool, blocked_waypoint: Option<u32>, revision: u32 });
message!(BatchRequest { scene: String, variant: String, world: Option<World>, queries: Vec<Query> });
message!(Query { query: Option<query::Query> });
response!(BatchResponse { answers: Vec<Answer>, revision: u32 });
response!(Answer { answer: Option<answer::Answer> });
response!(Failure { code: i32, reason: String, message: String });
message!(RebuildGridRequest {
    scene: String, variant: String, expected_revision: Option<u32>, dry_run: bool,
    files: BTreeMap<String, Vec<u8>>, change: Option<rebuild_grid_request::Change>,
});
message!(Patch { remove: Vec<String>, add: Option<WalkArea> });
response!(RebuildGridResponse { revision: u32, summary: Option<GridSummary> });
response!(GridSummary {
    columns: u32, rows: u32, walkable_cells: u32, islands: u32, warnings: Vec<String>, boxes: u32,
    notes: Vec<String>,
});
message!(GetGridRequest {
    scene: String, variant: String, profile: String, world: Option<World>, window: Option<Rect>,
    with_terrain: bool, with_islands: bool, with_links: bool,
});
response!(GetGridResponse {
    bounds: Option<Rect>, cell_size: f64, walkable: Vec<u8>, summary: Option<GridSummary>, revision: u32,
    polygons: Vec<WalkBox>, floors: Option<Floors>, window: Option<CellWindow>, terrain: Vec<u8>,
    terrain_names: Vec<String>, islands: Vec<u32>, links: Vec<Link>, up: i32, mask_column: i32, mask_row: i32,
});
response!(CellWindow { column: u32, row: u32, columns: u32, rows: u32 });
response!(Floors { counts: Vec<u32>, heights: Vec<f32>, steps: Vec<u8> });
response!(WalkBox { points: Vec<Point>, terrain: String, island: u32 });
message!(PutSceneRequest {
    scene: Option<Scene>, expected_revision: Option<u32>, files: BTreeMap<String, Vec<u8>>,
});
response!(PutSceneResponse { revision: u32, variants: BTreeMap<String, GridSummary> });
message!(GetSceneRequest { scene: String });
response!(GetSceneResponse { scene: Option<Scene>, revision: u32 });
message!(ListScenesRequest { page_size: u32, page_token: String });
response!(ListScenesResponse { scenes: Vec<SceneInfo>, next_page_token: String });
response!(SceneInfo {
    name: String, revision: u32, kind: i32, variants: Vec<String>, profiles: Vec<String>, flags: Vec<String>,
});
message!(DeleteSceneRequest { scene: String, expected_revision: Option<u32> });
response!(DeleteSceneResponse {});
message!(WatchScenesRequest { scenes: Vec<String> });
response!(WatchScenesResponse { scene: String, revision: u32, deleted: bool });

oneof!(shape::Geometry { Rect(Rect), Circle(Circle), Polygon(Outline), Line(Outline) });
oneof!(obstacle::Geometry { Rect(Rect), At(Point) });
oneof!(query::Query {
    Route(RouteRequest), NearestLegal(NearestLegalRequest), DropTarget(DropTargetRequest),
    Raycast(RaycastRequest), MoveAlong(MoveAlongRequest), CheckPath(CheckPathRequest),
});
oneof!(answer::Answer {
    Route(RouteResponse), NearestLegal(NearestLegalResponse), DropTarget(DropTargetResponse),
    Raycast(RaycastResponse), MoveAlong(MoveAlongResponse), CheckPath(CheckPathResponse), Failure(Failure),
});
oneof!(rebuild_grid_request::Change { Area(WalkArea), Patch(Patch) });

enumeration!(SceneKind { Unspecified = 0, Grid = 1, WalkBoxes = 2, Surfaces = 3 });
enumeration!(UpAxis { Unspecified = 0, NegativeY = 1, Y = 2, Z = 3 });
enumeration!(Smoothing { Unspecified = 0, None = 1, LineOfSight = 2, Taut = 3 });
enumeration!(Outcome { Unspecified = 0, Complete = 1, Partial = 2, Unreachable = 3, BudgetExhausted = 4 });
enumeration!(Movement { Unspecified = 0, Walk = 1, Jump = 2, Slide = 3, Link = 4, Exempt = 5 });
enumeration!(Snap { Unspecified = 0, Nearest = 1, Cross = 2 });

enum_field!(Scene: kind, set_kind, SceneKind);
enum_field!(Scene: up, set_up, UpAxis);
enum_field!(RouteRequest: smoothing, set_smoothing, Smoothing);
enum_field!(RouteRequest: snap, set_snap, Snap);
enum_field!(RouteResponse: outcome, set_outcome, Outcome);
enum_field!(Waypoint: movement, set_movement, Movement);
enum_field!(NearestLegalRequest: snap, set_snap, Snap);
enum_field!(GetGridResponse: up, set_up, UpAxis);
enum_field!(SceneInfo: kind, set_kind, SceneKind);

const _: fn(&Scene) -> f64 = Scene::cell_size;
const _: fn(&Scene) -> f64 = Scene::fall_speed;
const _: fn(&Link) -> f64 = Link::cost;
const _: fn(&Profile) -> f64 = Profile::diagonal_cost;
const _: fn(&Profile) -> f64 = Profile::height;
const _: fn(&Profile) -> f64 = Profile::max_slope;
const _: fn(&Profile) -> f64 = Profile::max_step;
const _: fn(&Jump) -> f64 = Jump::cost;
const _: fn(&Obstacle) -> f64 = Obstacle::cost;
const _: fn(&RouteRequest) -> f64 = RouteRequest::max_snap;
const _: fn(&CheckPathResponse) -> u32 = CheckPathResponse::blocked_waypoint;
const _: fn(&RebuildGridRequest) -> u32 = RebuildGridRequest::expected_revision;
const _: fn(&PutSceneRequest) -> u32 = PutSceneRequest::expected_revision;
const _: fn(&DeleteSceneRequest) -> u32 = DeleteSceneRequest::expected_revision;

const _: Point = Point::new(0_f64, 0_f64);
const _: Point = Point::new_3d(0_f64, 0_f64, 0_f64);
const fn point_of(waypoint: &Waypoint) -> Point {
    waypoint.point()
}
implements!(Waypoint: From<Point>);
