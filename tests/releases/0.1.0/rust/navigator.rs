//! The items at the crate's root.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use footpath::proto::*;
use footpath::{Error, Limits, Navigator, SceneFile, read_scenes};

implements!(Navigator: Debug + Default + Send + Sync + Unpin + 'static);
const _: fn() -> Navigator = Navigator::new;
const _: fn(Limits) -> Result<Navigator, Error> = Navigator::with_limits;

type Read<Request, Response> = fn(&Navigator, &Request) -> Result<Response, Error>;
const _: Read<RouteRequest, RouteResponse> = Navigator::route;
const _: Read<NearestLegalRequest, NearestLegalResponse> = Navigator::nearest_legal;
const _: Read<DropTargetRequest, DropTargetResponse> = Navigator::drop_target;
const _: Read<RaycastRequest, RaycastResponse> = Navigator::raycast;
const _: Read<MoveAlongRequest, MoveAlongResponse> = Navigator::move_along;
const _: Read<CheckPathRequest, CheckPathResponse> = Navigator::check_path;
const _: Read<BatchRequest, BatchResponse> = Navigator::batch;
const _: Read<GetGridRequest, GetGridResponse> = Navigator::get_grid;
const _: Read<GetSceneRequest, GetSceneResponse> = Navigator::get_scene;
const _: Read<ListScenesRequest, ListScenesResponse> = Navigator::list_scenes;

type Write<Request, Response> = fn(&Navigator, Request) -> Result<Response, Error>;
const _: Write<PutSceneRequest, PutSceneResponse> = Navigator::put_scene;
const _: Write<RebuildGridRequest, RebuildGridResponse> = Navigator::rebuild_grid;
const _: Write<DeleteSceneRequest, DeleteSceneResponse> = Navigator::delete_scene;

fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>, limits: &Limits) -> Result<Vec<SceneFile>, Error> {
    read_scenes(paths, limits)
}

plain_data!(SceneFile);
fields!(SceneFile { path: PathBuf, scene: Scene });
const _: fn(&SceneFile, &mut BTreeMap<String, GridSummary>) = SceneFile::annotate;

plain_data!(Limits: Default + PartialEq);
fields!(Limits {
    max_cells: usize,
    max_side: usize,
    max_shapes: usize,
    max_triangles: usize,
    max_outline_points: usize,
    max_mesh_points: usize,
    max_variants: usize,
    max_profiles: usize,
    max_flags: usize,
    max_links: usize,
    max_radius_cells: usize,
    max_obstacles: usize,
    max_overlay_cells: usize,
    max_batch_queries: usize,
    max_batch_waypoints: usize,
    max_coordinate: f64,
    max_drawing_work: u64,
    max_expansions: u32,
    max_query_bytes: usize,
    max_scene_bytes: usize,
    cache_bytes: usize,
});

plain_data!(Error: Eq + std::error::Error);
const _: fn(&Error) -> &'static str = Error::reason;
variants!(Error {
    NoGround,
    Unauthenticated,
    ReadOnlyToken,
    WritesDisabled,
    Stopping,
    Overloaded,
    DeadlineExceeded,
    Cancelled,
});
variant_fields!(Error::InvalidField { field: String, problem: String });
variant_fields!(Error::LimitExceeded { field: String, problem: String });
variant_fields!(Error::InvalidFile { file: String, line: Option<usize>, problem: String });
variant_fields!(Error::SceneNotFound { name: String, choices: String });
variant_fields!(Error::VariantNotFound { name: String, choices: String });
variant_fields!(Error::ProfileNotFound { name: String, choices: String });
variant_fields!(Error::FlagNotFound { name: String, choices: String });
variant_fields!(Error::StaleRevision { expected: u32, actual: u32 });
variant_fields!(Error::RevisionNotReached { scene: String, wanted: u32, actual: u32 });
variant_fields!(Error::StoreUnavailable { store: String, problem: String });
variant_fields!(Error::OriginNotAllowed { whence: String, origin: String });
variant_fields!(Error::ActorBusy { doing: &'static str });
variant_fields!(Error::Internal { problem: String });
