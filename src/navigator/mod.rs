//! The synchronous engine: scenes, their revisions, and the cache of compiled grids.
//!
//! As in the API, a "grid" here is a walk area compiled for one profile, whichever kind the scene is.
//!
//! A query (`reads`) takes the scene's current snapshot from the `registry`, gets its grid from the `cache`,
//! and hands both to `crate::query`. It never waits for a write. If the grid is missing, it compiles that within
//! the `compile_budget`, as `explanations` does for its trials.
//!
//! A write (`writes`) locks the scene in the `registry`, and compiles the new revision beside the old one
//! (`swap`). It records that in the `journal`, and only then publishes it. Queries that hold the old snapshot
//! finish on it, as in read-copy-update.

mod cache;
mod compile_budget;
mod explanations;
mod journal;
mod reads;
mod registry;
mod swap;
#[cfg(test)]
mod tests;
mod writes;

use std::fmt;

use crate::error::Error;
use crate::import::Readers;
use crate::limits::Limits;
use crate::proto::{BatchRequest, BatchResponse, CheckPathRequest, CheckPathResponse};
use crate::proto::{DeleteSceneRequest, DeleteSceneResponse, DropTargetRequest, DropTargetResponse};
use crate::proto::{
    FloodRequest, FloodResponse, GetGridRequest, GetGridResponse, GetSceneRequest, GetSceneResponse,
    PickPointsRequest, PickPointsResponse,
};
use crate::proto::{ListScenesRequest, ListScenesResponse, NearestLegalRequest, NearestLegalResponse};
use crate::proto::{MoveAlongRequest, MoveAlongResponse, RaycastRequest, RaycastResponse};
use crate::proto::{PutSceneRequest, PutSceneResponse, RebuildGridRequest, RebuildGridResponse};
use crate::proto::{RouteRequest, RouteResponse};
use crate::proto::{SteerRequest, SteerResponse};
use crate::watchdog::Watchdog;
use cache::GridCache;
use compile_budget::CompileBudget;
pub(crate) use journal::{Journal, NoJournal};
use registry::Registry;
#[cfg(feature = "server")]
pub(crate) use registry::{ChangeListener, SceneWriter};

/// Holds scenes and answers the API's requests in process, exactly as the server does.
///
/// Share one between threads. Queries run side by side and never wait for a write; each sees one
/// whole revision of its scene. The request and response messages document each call.
pub struct Navigator {
    pub(crate) limits: Limits,
    pub(crate) scenes: Registry,
    pub(crate) grids: GridCache,
    compile_budget: CompileBudget,
    readers: Readers,
}

impl Navigator {
    /// Creates a navigator with no scenes and the default limits.
    pub fn new() -> Self {
        Self::with_checked_limits(Limits::default(), Readers::ALL)
    }

    /// Creates a navigator like [`Self::new`]'s that refuses a request's level files. A program that makes no other links none of
    /// their readers, which matters to the size of a WebAssembly module.
    pub fn without_level_files() -> Self {
        Self::with_checked_limits(Limits::default(), Readers::NONE)
    }

    /// Creates a navigator with no scenes. It fails if a limit is outside the range that its documentation
    /// gives.
    pub fn with_limits(limits: Limits) -> Result<Self, Error> {
        limits.check()?;
        Ok(Self::with_checked_limits(limits, Readers::ALL))
    }

    fn with_checked_limits(limits: Limits, readers: Readers) -> Self {
        Self {
            scenes: Registry::new(),
            grids: GridCache::new(limits.cache_bytes),
            compile_budget: CompileBudget::new(&limits),
            readers,
            limits,
        }
    }

    /// Finds the cheapest route between two points.
    pub fn route(&self, request: &RouteRequest) -> Result<RouteResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Moves a point to the nearest legal one.
    pub fn nearest_legal(&self, request: &NearestLegalRequest) -> Result<NearestLegalResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Finds where a dropped thing lands.
    pub fn drop_target(&self, request: &DropTargetRequest) -> Result<DropTargetResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Tests a straight walk, and finds how far it gets.
    pub fn raycast(&self, request: &RaycastRequest) -> Result<RaycastResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Moves toward a point, sliding along whatever is in the way.
    pub fn move_along(&self, request: &MoveAlongRequest) -> Result<MoveAlongResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Tests whether a route can still be followed.
    pub fn check_path(&self, request: &CheckPathRequest) -> Result<CheckPathResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Finds the costs from or toward some sources, at many points or over all the cells.
    pub fn flood(&self, request: &FloodRequest) -> Result<FloodResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Picks points to wander to, to spawn on or to flee to.
    pub fn pick_points(&self, request: &PickPointsRequest) -> Result<PickPointsResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Moves a match's agents for one tick, round the walls and each other.
    pub fn steer(&self, request: &SteerRequest) -> Result<SteerResponse, Error> {
        self.answer_steer(request, &mut Watchdog::unlimited())
    }

    /// Answers many queries about one match, from one revision. A long batch also runs on threads of the
    /// current `rayon` pool, unless other batches are using them all.
    pub fn batch(&self, request: &BatchRequest) -> Result<BatchResponse, Error> {
        self.answer_batch(request, &mut Watchdog::unlimited())
    }

    /// Fetches a compiled grid.
    pub fn get_grid(&self, request: &GetGridRequest) -> Result<GetGridResponse, Error> {
        self.query(request, &mut Watchdog::unlimited())
    }

    /// Fetches a scene as it is stored.
    pub fn get_scene(&self, request: &GetSceneRequest) -> Result<GetSceneResponse, Error> {
        self.read_scene(request, &mut Watchdog::unlimited())
    }

    /// Lists the scenes by name.
    pub fn list_scenes(&self, request: &ListScenesRequest) -> Result<ListScenesResponse, Error> {
        self.list(request, &NoJournal, &mut Watchdog::unlimited())
    }

    /// Adds a scene, or replaces the one of that name.
    pub fn put_scene(&self, request: PutSceneRequest) -> Result<PutSceneResponse, Error> {
        self.put(request, &NoJournal, &mut Watchdog::unlimited())
    }

    /// Edits or replaces one variant, and swaps its new grid in.
    pub fn rebuild_grid(&self, request: RebuildGridRequest) -> Result<RebuildGridResponse, Error> {
        self.rebuild(request, &NoJournal, &mut Watchdog::unlimited())
    }

    /// Deletes a scene.
    pub fn delete_scene(&self, request: DeleteSceneRequest) -> Result<DeleteSceneResponse, Error> {
        self.delete(request, &NoJournal, &mut Watchdog::unlimited())
    }
}

impl Default for Navigator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Navigator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Navigator").field("limits", &self.limits).finish_non_exhaustive()
    }
}
