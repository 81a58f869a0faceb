//! The kinds of scene that this build serves. That is all of them, but for the small WebAssembly modules, which have one each.
//!
//! Code that enters a back end tests its constant here first, so that the compiler leaves out the back ends that are not wanted.

use crate::field::{Fault, Field};
use crate::proto::SceneKind;

/// `bindings/js/build.sh` sets this to a kind's name, as it is written in a scene file.
const ONLY: Option<&str> =
    if cfg!(target_family = "wasm") { option_env!("FOOTPATH_ONLY_KIND") } else { None };

pub const HAS_GRID: bool = has("grid");
pub const HAS_WALK_BOXES: bool = has("walk_boxes");
pub const HAS_SURFACES: bool = has("surfaces");

const _: () = assert!(HAS_GRID || HAS_WALK_BOXES || HAS_SURFACES, "FOOTPATH_ONLY_KIND names no kind");

const fn has(kind: &str) -> bool {
    match ONLY {
        Some(only) => only.eq_ignore_ascii_case(kind),
        None => true,
    }
}

/// Returns the fault of a scene whose kind this build has left out. `field` is the scene's.
pub fn not_served(kind: SceneKind, field: &Field) -> Fault {
    let name = match kind {
        SceneKind::Unspecified | SceneKind::Grid => "grid",
        SceneKind::WalkBoxes => "walk_boxes",
        SceneKind::Surfaces => "surfaces",
    };
    field.member("kind").invalid(format!(
        "is \"{name}\", but this module serves only \"{}\"; load the module for that kind, or the one for every kind",
        ONLY.unwrap_or_default()
    ))
}
