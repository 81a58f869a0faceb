//! What an agent remembers from tick to tick, and how that is written into its memo.
//!
//! A memo is a protobuf message behind a checksum. The checksum only catches damage and mix-ups. Nothing that is read from
//! a memo can make a move illegal, because every move is swept and every crossing is looked up in the scene.

use flate2::Crc;
use prost::Message;

use super::ground::{Ending, Stop};
use super::rest::Rest;
use super::route::{MOST_STOPS, Route};
use crate::geom::{Vec2, Vec3};

/// The checksum covers this number, so a memo of any other layout is refused.
const VERSION: u8 = 2;
const LONGEST_MEMO: usize = 256;
/// Waypoints are 32-bit offsets from the nearest multiple of this many cells, so that they are as fine in any part of the world.
const ANCHOR_SPACING: f64 = 16_384.0;
/// A timer that is read from a memo is cut to this many seconds.
const LONGEST_TIMER: f64 = 5.0;
/// These are the bits of a memo's flags. The lowest two count in [`ENDINGS`].
const ENDING: u32 = 3;
const IS_WHOLE: u32 = 1 << 2;
const IS_DETOUR: u32 = 1 << 3;
const HAS_ARRIVED: u32 = 1 << 4;
const IS_BLOCKED: u32 = 1 << 5;
const SEEKS_PLACE: u32 = 1 << 6;
const IS_LEADING: u32 = 1 << 7;
/// From this bit on, each waypoint has one, which is set if a jump or a link leads to it.
const IS_CROSSED_TO: u32 = 1 << 8;
const ENDINGS: [Ending; 3] = [Ending::AtGoal, Ending::NearGoal, Ending::CutOff];

/// Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// Whether there was no memo that could be used.
    pub is_new: bool,
    pub route: Option<Route>,
    pub rest: Option<Rest>,
    /// It has been on its way for this long.
    pub age: f64,
    /// This is the share of the wanted headway that it has lately made, from 0 to 1.
    pub pace: f64,
    /// This is its mean velocity of late.
    pub drift: Vec2,
    /// It has been stalled for this long.
    pub stalled: f64,
    /// Whether it was last stalled against an agent that cannot be pushed.
    pub is_blocked: bool,
    /// Whether it wants a place within `stop_within`, and not just in the pack, since there may be one for all.
    pub seeks_place: bool,
    /// It has lately walked about near its goal for this long.
    pub sought: f64,
    /// It stands back for this much longer, since an oncoming agent has pushed it.
    pub yielding: f64,
    /// It pushes others back for this much longer.
    pub insisting: f64,
    /// It has right of way for this much longer, since it could not back away.
    pub cornered: f64,
    /// It has lately pushed others for this long without getting on. It is zero while the agent rests.
    pub jammed: f64,
}

#[derive(Clone, PartialEq, Message)]
struct Memo {
    #[prost(double, repeated, tag = "1")]
    goal: Vec<f64>,
    /// These are the coordinates of the waypoints, as offsets from the anchor.
    #[prost(float, repeated, tag = "2")]
    stops: Vec<f32>,
    #[prost(sint64, tag = "3")]
    anchor_column: i64,
    #[prost(sint64, tag = "4")]
    anchor_row: i64,
    #[prost(uint32, tag = "6")]
    flags: u32,
    #[prost(fixed32, tag = "7")]
    world: u32,
    #[prost(fixed32, tag = "8")]
    revision: u32,
    #[prost(float, tag = "9")]
    route_age: f32,
    #[prost(float, optional, tag = "10")]
    rest_radius: Option<f32>,
    /// These are its age, pace, the two parts of its drift, and its five timers. One list takes fewer bytes than nine fields.
    #[prost(float, repeated, tag = "11")]
    progress: Vec<f32>,
    /// A memo has no room for both this and `rest_radius`.
    #[prost(float, tag = "12")]
    jammed: f32,
}

pub fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut crc = Crc::new();
    parts.into_iter().for_each(|part| crc.update(part));
    crc.sum()
}

fn seal(owner: u32, message: &[u8]) -> [u8; 4] {
    checksum([&[VERSION][..], &owner.to_le_bytes(), message]).to_le_bytes()
}

impl Memory {
    /// Reads a memo that was written for `owner`, which is a checksum of what must stay the same. The route is dropped if the
    /// scene has another revision now.
    pub fn read(bytes: &[u8], owner: u32, revision: u32, cell_size: f64) -> Self {
        let memo = (bytes.split_first_chunk())
            .filter(|&(&sum, message)| bytes.len() <= LONGEST_MEMO && sum == seal(owner, message))
            .and_then(|(_, message)| Memo::decode(message).ok());
        let Some(memo) = memo else { return Self { is_new: true, ..Self::default() } };
        // Unlike `clamp`, these turn a NaN into a number.
        let up_to = |value: f32, most: f64| f64::min(f64::from(value).max(0.0), most);
        let [age, pace, drift_x, drift_y, stalled, yielding, insisting, cornered, sought] =
            memo.progress[..].try_into().unwrap_or([0.0; 9]);
        let has_arrived = memo.has(HAS_ARRIVED);
        Self {
            is_new: false,
            insisting: up_to(insisting, LONGEST_TIMER),
            drift: Some(Vec2::new(drift_x.into(), drift_y.into()))
                .filter(|drift| drift.length().is_finite())
                .unwrap_or_default(),
            is_blocked: memo.has(IS_BLOCKED),
            seeks_place: memo.has(SEEKS_PLACE),
            route: memo.route(cell_size).map(|route| Route { is_stale: memo.revision != revision, ..route }),
            rest: memo.rest_radius.map(|radius| Rest { has_arrived, radius: up_to(radius, f32::MAX.into()) }),
            age: up_to(age, f32::MAX.into()),
            sought: up_to(sought, f32::MAX.into()),
            pace: up_to(pace, 1.0),
            stalled: up_to(stalled, LONGEST_TIMER),
            yielding: up_to(yielding, LONGEST_TIMER),
            cornered: up_to(cornered, LONGEST_TIMER),
            jammed: up_to(memo.jammed, f32::MAX.into()),
        }
    }

    pub fn write(&self, owner: u32, revision: u32, cell_size: f64) -> Vec<u8> {
        let mut memo = Memo {
            flags: flag(HAS_ARRIVED, self.rest.is_some_and(|rest| rest.has_arrived))
                | flag(IS_BLOCKED, self.is_blocked)
                | flag(SEEKS_PLACE, self.seeks_place),
            rest_radius: self.rest.map(|rest| rest.radius as f32),
            jammed: if self.rest.is_none() { self.jammed as f32 } else { 0.0 },
            progress: [
                self.age,
                self.pace,
                self.drift.x,
                self.drift.y,
                self.stalled,
                self.yielding,
                self.insisting,
                self.cornered,
                self.sought,
            ]
            .map(|value| value as f32)
            .into(),
            ..Memo::default()
        };
        if let Some(route) = &self.route {
            memo.set_route(route, cell_size);
            memo.revision = if route.is_stale { 0 } else { revision };
        }
        let mut bytes = Vec::with_capacity(4 + memo.encoded_len());
        bytes.extend([0; 4]);
        memo.encode(&mut bytes).expect("a vector grows as it must");
        let sum = seal(owner, &bytes[4..]);
        bytes[..4].copy_from_slice(&sum);
        debug_assert!(bytes.len() <= LONGEST_MEMO);
        bytes
    }
}

fn flag(bit: u32, is_set: bool) -> u32 {
    if is_set { bit } else { 0 }
}

impl Memo {
    fn has(&self, bit: u32) -> bool {
        self.flags & bit != 0
    }

    fn anchor(&self, cell_size: f64) -> Vec3 {
        let [x, y] =
            [self.anchor_column, self.anchor_row].map(|count| count as f64 * ANCHOR_SPACING * cell_size);
        Vec3::new(x, y, 0.0)
    }

    fn set_route(&mut self, route: &Route, cell_size: f64) {
        let (first, Vec3 { x, y, z }) = (route.stops[0].at, route.goal);
        [self.anchor_column, self.anchor_row] =
            [first.x, first.y].map(|value| (value / (ANCHOR_SPACING * cell_size)).round() as i64);
        let anchor = self.anchor(cell_size);
        self.stops.reserve_exact(3 * route.stops.len());
        for (index, stop) in route.stops.iter().enumerate() {
            let Vec3 { x, y, z } = anchor.to(stop.at);
            self.stops.extend([x as f32, y as f32, z as f32]);
            self.flags |= flag(IS_CROSSED_TO << index, stop.is_crossed_to);
        }
        self.flags |= route.ending as u32
            | flag(IS_WHOLE, route.is_whole)
            | flag(IS_DETOUR, route.is_detour)
            | flag(IS_LEADING, route.is_leading);
        (self.goal, self.world, self.route_age) = (vec![x, y, z], route.world, route.age as f32);
    }

    fn route(&self, cell_size: f64) -> Option<Route> {
        let (&[x, y, z], anchor) = (&self.goal[..].try_into().ok()?, self.anchor(cell_size));
        let (offsets, _) = self.stops.as_chunks::<3>();
        let stops =
            Vec::from_iter(offsets.iter().enumerate().take(MOST_STOPS).map(|(index, &[x, y, z])| Stop {
                at: anchor.along(Vec3::new(x.into(), y.into(), z.into()), 1.0),
                is_crossed_to: self.has(IS_CROSSED_TO << index),
            }));
        let goal = Vec3::new(x, y, z);
        let is_sound = |point: Vec3| point.length() < 2.0 * crate::limits::FARTHEST_COORDINATE;
        (stops.len() > 1 && is_sound(goal) && stops.iter().all(|stop| is_sound(stop.at))).then_some(Route {
            stops,
            goal,
            ending: *ENDINGS.get((self.flags & ENDING) as usize)?,
            is_whole: self.has(IS_WHOLE),
            is_detour: self.has(IS_DETOUR),
            is_leading: self.has(IS_LEADING),
            is_stale: false,
            is_snapped: false,
            world: self.world,
            age: f64::from(self.route_age).max(0.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fullest_memo_fits() {
        let far = Vec3::new(9e11, -9e11, 9e11);
        let mut route =
            Route::new(vec![Stop { at: far, is_crossed_to: true }; MOST_STOPS], far, Ending::CutOff);
        (route.world, route.age, route.is_leading) = (u32::MAX, 1.0, true);
        let rest = Some(Rest { has_arrived: true, radius: 1.0 });
        let memory = Memory {
            route: Some(route),
            rest,
            age: 1.0,
            pace: 1.0,
            stalled: 1.0,
            yielding: 1.0,
            cornered: 1.0,
            sought: 1.0,
            jammed: 1.0,
            is_new: false,
            is_blocked: true,
            seeks_place: true,
            insisting: 1.0,
            drift: Vec2::new(1.0, 1.0),
        };
        let bytes = memory.write(7, u32::MAX, 1e-6);
        assert_eq!(Memory::read(&bytes, 7, u32::MAX, 1e-6).route.unwrap().stops.len(), MOST_STOPS);
        assert!(Memory::read(&bytes, 8, u32::MAX, 1e-6).is_new);
    }
}
