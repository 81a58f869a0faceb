//! Validates the messages that describe a scene, so that the back ends need not. A grid that this layer accepts
//! compiles without error, in bounded time.
//!
//! [`Scene::new`] takes a message through the parts in this order:
//!
//! 1. `profile` checks each kind of character.
//! 2. `area` checks each variant's walk area, with `mask` for its cells, `structure` for its 3D geometry and `link`
//!    for its links. `names` numbers the terrains and flags as they are met.
//! 3. The [`Layout`] that all variants share is chosen: by `framing` for a grid, and by `walk_boxes` or `surfaces`
//!    for those kinds. The last two also refuse the fields that make no sense for a kind. `kinds` says which this build has.
//!
//! Later, `patch` applies an edit to a variant, and `world` checks the flags and obstacles of each query. `items`
//! finds what lies near a point. All the
//! parts check single numbers and names with `values`.

mod area;
mod framing;
mod items;
pub mod kinds;
mod link;
mod mask;
mod names;
mod patch;
mod profile;
mod structure;
mod surfaces;
pub mod values;
mod walk_boxes;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use prost::Message;

use crate::error::{Error, choices, quoted};
use crate::field::{Fault, Field};
use crate::geom::rtree::Tree;
use crate::geom::{Frame, Plan, Space};
use crate::limits::Limits;
use crate::proto;
use crate::sort::{SharedSort, inserted};
use area::AreaReader;
pub use area::{Area, Layer, Shape};
pub use items::Item;
pub use link::Link;
pub use mask::Mask;
pub use names::{Condition, GROUND, Terrain, WALL};
pub use patch::patched;
pub use profile::{Build, Jump, Profile, STEEPEST_SLOPE};
pub use structure::{Sheet, Structure};
pub use surfaces::needs_flat;
pub use walk_boxes::needs_cells;
pub use world::{Obstacle, World};

/// An empty name stands for the variant or profile of this name.
pub const DEFAULT_NAME: &str = "default";

/// A summary holds at most this many warnings of each kind, so that it stays small.
pub const MOST_WARNINGS: usize = 20;

const FLAT_FALL_SPEED: f64 = 420.0;
const SURFACES_FALL_SPEED: f64 = 5.0;
/// This bound, in world units a second, keeps the time of the longest fall finite.
const SLOWEST_FALL_SPEED: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fall {
    TowardHighY,
    TowardLowY,
    /// Things fall this way on surfaces, which are kept with z up whatever the scene's own axes.
    TowardLowZ,
}

/// The layout says what a scene's variants compile to, and where in the world that lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Cells(Frame),
    Boxes(Plan),
    /// Surfaces compile to cells that may each have several floors.
    Surfaces(Frame),
}

impl Layout {
    pub fn cell_size(&self) -> f64 {
        match self {
            Self::Cells(frame) | Self::Surfaces(frame) => frame.cell_size,
            Self::Boxes(plan) => plan.cell_size,
        }
    }

    /// Tells whether each set of flags is compiled on its own, rather than laid over one compiled grid.
    #[inline]
    pub fn compiles_flags(&self) -> bool {
        matches!(self, Self::Boxes(_))
    }

    /// Chooses the layout that holds all the variants. An error that comes from what they draw names `areas_field`.
    fn new(
        header: &proto::Scene,
        variants: &BTreeMap<String, Arc<Variant>>,
        field: &Field,
        areas_field: &Field,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        let areas = variants.values().map(|variant| &variant.area);
        match header.kind() {
            proto::SceneKind::Unspecified | proto::SceneKind::Grid if kinds::HAS_GRID => {
                framing::frame(header, areas, field, areas_field, limits).map(Self::Cells)
            }
            proto::SceneKind::WalkBoxes if kinds::HAS_WALK_BOXES => {
                walk_boxes::plan(header, areas, field, limits).map(Self::Boxes)
            }
            proto::SceneKind::Surfaces if kinds::HAS_SURFACES => {
                surfaces::frame(header, areas, field, areas_field, limits).map(Self::Surfaces)
            }
            kind => Err(kinds::not_served(kind, field)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Scene {
    /// This is the message as it was given, without its variants.
    pub header: proto::Scene,
    pub layout: Layout,
    pub space: Space,
    pub fall: Fall,
    /// The speed is in world units a second.
    pub fall_speed: f64,
    /// A variant is shared with the other revisions of the scene in which it is the same.
    pub variants: BTreeMap<String, Arc<Variant>>,
    pub profiles: BTreeMap<String, Arc<Profile>>,
    /// These are all the flags that any variant names.
    pub flags: BTreeSet<String>,
    /// These warnings are about the profiles. Each compiled grid has its own too.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Variant {
    /// The id is unique in the process, so that it can stand for the contents in a cache key.
    pub id: u64,
    pub name: String,
    pub area: Area,
    /// These are the numbers of the flags that its shapes depend on, in rising order.
    pub shape_flags: Vec<usize>,
    /// This is the message as it was given, but for its meshes' vertices. Those are large, and `area` has them already.
    pub message: proto::WalkArea,
    encoded_bytes: usize,
    item_tree: OnceLock<Tree>,
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Variant {
    fn new(
        name: &str,
        mut message: proto::WalkArea,
        field: &Field,
        reader: AreaReader,
    ) -> Result<Arc<Self>, Fault> {
        let area = reader.area(&message, field)?;
        let conditions = area.shapes().map(|shape| shape.condition).chain(area.structure.conditions());
        let mut shape_flags = Vec::from_iter(conditions.flat_map(Condition::flags));
        shape_flags.shared_sort();
        shape_flags.dedup();
        shape_flags.shrink_to_fit();
        let encoded_bytes = message.encoded_len();
        message.meshes.iter_mut().for_each(|mesh| mesh.vertices = Vec::new());
        Ok(Arc::new(Self {
            id: next_id(),
            name: name.to_owned(),
            area,
            shape_flags,
            encoded_bytes,
            item_tree: OnceLock::new(),
            message,
        }))
    }

    /// Returns the message just as it was given.
    pub fn whole_message(&self) -> proto::WalkArea {
        let mut message = self.message.clone();
        for (mesh, sheet) in message.meshes.iter_mut().zip(&self.area.structure.sheets) {
            let vertices = sheet.vertices.iter().map(|&vertex| sheet.space.exchange(vertex));
            mesh.vertices =
                vertices.map(|vertex| [vertex.x, vertex.y, vertex.z]).collect::<Vec<_>>().into_flattened();
        }
        message
    }

    /// Whether two variants of scenes with the same axes were given the same message.
    fn has_message_of(&self, other: &Self) -> bool {
        let mut sheets = self.area.structure.sheets.iter().zip(&other.area.structure.sheets);
        self.message == other.message && sheets.all(|(own, other)| own.vertices == other.vertices)
    }
}

impl Scene {
    /// Validates a scene. The sources of its walk areas must have been read in already.
    pub fn new(mut message: proto::Scene, field: &Field, limits: &Limits) -> Result<Self, Fault> {
        values::name(&message.name, &field.member("name"))?;
        let kind = values::enum_value(message.kind, &field.member("kind"), proto::SceneKind::as_str_name)?;
        let up = values::enum_value(message.up, &field.member("up"), proto::UpAxis::as_str_name)?;
        let space = surfaces::space(kind, up, &field.member("up"))?;
        let (fall, usual_speed) = match (space, up) {
            (Space::Flat, proto::UpAxis::Y) => (Fall::TowardLowY, FLAT_FALL_SPEED),
            (Space::Flat, _) => (Fall::TowardHighY, FLAT_FALL_SPEED),
            _ => (Fall::TowardLowZ, SURFACES_FALL_SPEED),
        };
        let fall_speed = message.fall_speed.unwrap_or(usual_speed);
        if !(fall_speed >= SLOWEST_FALL_SPEED && fall_speed.is_finite()) {
            let problem =
                format!("must be a finite number, {SLOWEST_FALL_SPEED:e} or more, not {fall_speed:?}");
            return Err(field.member("fall_speed").invalid(problem));
        }
        let profiles = read_profiles(&message.profiles, &field.member("profiles"), limits)?;

        let variants_field = field.member("variants");
        let variants = read_variants(std::mem::take(&mut message.variants), space, &variants_field, limits)?;
        let layout = Layout::new(&message, &variants, field, &variants_field, limits)?;
        let (flags, warnings) = Default::default();
        let mut scene =
            Self { header: message, layout, space, fall, fall_speed, variants, profiles, flags, warnings };
        for (name, variant) in &scene.variants {
            scene.check_area(&variant.message, &variant.area, &variants_field.member(name))?;
        }
        scene.survey(field, &variants_field, limits)?;
        Ok(scene)
    }

    /// Returns this scene with one variant replaced or added. `field` is the part of the request that holds it.
    pub fn with_variant(
        mut self,
        name: &str,
        message: proto::WalkArea,
        field: &Field,
        limits: &Limits,
    ) -> Result<Self, Fault> {
        values::name(name, &Field::top("variant"))?;
        let variant = Variant::new(name, message, field, AreaReader::new(self.space, limits))?;
        self.check_area(&variant.message, &variant.area, field)?;
        self.variants.insert(name.to_owned(), variant);
        Field::top("variant").at_most(
            self.variants.len(),
            "variants",
            limits.max_variants,
            "max_variants",
        )?;
        self.layout = Layout::new(&self.header, &self.variants, &Field::top("scene"), field, limits)?;
        self.survey(&Field::top("scene"), field, limits)?;
        Ok(self)
    }

    /// Takes over the variants and profiles of `earlier` that are unchanged, and so their compiled grids.
    /// Returns whether the two scenes are the same throughout.
    pub fn share_with(&mut self, earlier: &Self) -> bool {
        let mut same = self.header == earlier.header && self.variants.len() == earlier.variants.len();
        for (name, variant) in &mut self.variants {
            match earlier.variants.get(name) {
                Some(old)
                    if old.id == variant.id
                        || (self.space == earlier.space && old.has_message_of(variant)) =>
                {
                    *variant = Arc::clone(old)
                }
                _ => same = false,
            }
        }
        for (name, profile) in &mut self.profiles {
            if let Some(old) = earlier.profiles.get(name)
                && earlier.header.profiles.get(name) == self.header.profiles.get(name)
            {
                *profile = Arc::clone(old);
            }
        }
        same
    }

    pub fn to_message(&self) -> proto::Scene {
        let variants = self.variants.iter().map(|(name, variant)| (name.clone(), variant.whole_message()));
        proto::Scene { variants: inserted(variants), ..self.header.clone() }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.header.encoded_len() + self.variants.values().map(|variant| variant.encoded_bytes).sum::<usize>()
    }

    #[inline]
    pub fn variant(&self, name: &str) -> Result<&Variant, Error> {
        let name = or_default(name);
        let missing =
            || Error::VariantNotFound { name: name.to_owned(), choices: choices(self.variants.keys()) };
        self.variants.get(name).map(Arc::as_ref).ok_or_else(missing)
    }

    #[inline]
    pub fn profile(&self, name: &str) -> Result<&Profile, Error> {
        let name = or_default(name);
        let missing =
            || Error::ProfileNotFound { name: name.to_owned(), choices: choices(self.profiles.keys()) };
        self.profiles.get(name).map(Arc::as_ref).ok_or_else(missing)
    }

    /// Checks that an area suits the scene's kind, and that its links name only profiles that the scene has.
    fn check_area(&self, message: &proto::WalkArea, area: &Area, field: &Field) -> Result<(), Fault> {
        if let Layout::Boxes(_) = self.layout {
            walk_boxes::check_area(message, area, field)?;
        }
        for (index, link) in area.links.iter().enumerate() {
            if let Some(name) = link.profiles.iter().find(|name| !self.profiles.contains_key(*name)) {
                let problem =
                    format!("the scene has no profile {}; {}", quoted(name), choices(self.profiles.keys()));
                return Err(field.member("links").item(index).member("profiles").invalid(problem));
            }
        }
        Ok(())
    }

    /// Checks the limits that depend on all the variants together, and collects the scene's flags and warnings.
    /// `areas_field` is the field that the variants came from.
    fn survey(&mut self, scene_field: &Field, areas_field: &Field, limits: &Limits) -> Result<(), Fault> {
        // Patches and sources can grow a scene past what one message could have brought.
        areas_field.at_most(
            self.size_in_bytes(),
            "bytes in the scene",
            limits.max_scene_bytes,
            "max_scene_bytes",
        )?;
        for (name, profile) in &self.header.profiles {
            if self.space == Space::Flat {
                surfaces::check_flat_profile(profile, &scene_field.member("profiles").member(name))?;
            }
            let (Layout::Cells(frame) | Layout::Surfaces(frame)) = self.layout else {
                walk_boxes::check_profile(profile, &scene_field.member("profiles").member(name))?;
                continue;
            };
            let cells = profile.radius / frame.cell_size;
            if cells > limits.max_radius_cells as f64 {
                let (amount, limit) = (format!("{cells:?} cells"), limits.max_radius_cells);
                return Err(scene_field.member("profiles").member(name).member("radius").past_limit(
                    amount,
                    limit,
                    "max_radius_cells",
                ));
            }
        }
        let areas = || self.variants.values().map(|variant| &variant.area);
        let flags: BTreeSet<String> = inserted(areas().flat_map(|area| area.flags.0.keys().cloned()));
        areas_field.at_most(flags.len(), "flags", limits.max_flags, "max_flags")?;
        self.flags = flags;
        let terrains = inserted(areas().flat_map(|area| area.terrains.in_use()).map(|(_, name)| name));
        self.warnings = self
            .profiles
            .values()
            .flat_map(|profile| profile.warnings(&terrains))
            .take(MOST_WARNINGS)
            .collect();
        Ok(())
    }
}

#[inline]
pub fn or_default(name: &str) -> &str {
    if name.is_empty() { DEFAULT_NAME } else { name }
}

/// Returns the name by which a warning refers to an item of a walk area, such as `blocked[2] "door"`.
pub fn piece(list: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{list}[{index}]") } else { format!("{list}[{index}] {name:?}") }
}

fn read_profiles(
    messages: &BTreeMap<String, proto::Profile>,
    field: &Field,
    limits: &Limits,
) -> Result<BTreeMap<String, Arc<Profile>>, Fault> {
    field.at_most(messages.len(), "profiles", limits.max_profiles, "max_profiles")?;
    let (mut profiles, default) = (BTreeMap::new(), (DEFAULT_NAME.to_owned(), proto::Profile::default()));
    for (name, message) in [(&default.0, &default.1)].into_iter().chain(messages) {
        profiles.insert(name.clone(), Arc::new(Profile::new(name, message, &field.member(name))?));
    }
    Ok(profiles)
}

fn read_variants(
    messages: BTreeMap<String, proto::WalkArea>,
    space: Space,
    field: &Field,
    limits: &Limits,
) -> Result<BTreeMap<String, Arc<Variant>>, Fault> {
    if messages.is_empty() {
        return Err(field.invalid("a scene needs at least one, usually named \"default\""));
    }
    field.at_most(messages.len(), "variants", limits.max_variants, "max_variants")?;
    let mut variants = BTreeMap::new();
    for (name, message) in messages {
        values::name(&name, &field.member(&name))?;
        let variant = Variant::new(&name, message, &field.member(&name), AreaReader::new(space, limits))?;
        variants.insert(name, variant);
    }
    Ok(variants)
}
