//! Detour, through `detour.cpp`.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use anyhow::{Context, Result};
use footpath::proto::{Point, TriangleMesh};

use crate::map::{Cell, Map};

unsafe extern "C" {
    fn detour_build(
        factors: *const u8,
        columns: c_int,
        rows: c_int,
        erosion: c_int,
        bytes: *mut usize,
    ) -> *mut c_void;
    fn detour_build_level(level: Level, agent: Agent, tile_cells: c_int, bytes: *mut usize) -> *mut c_void;
    fn detour_covers(peer: *mut c_void, point: &[f32; 3], reach: &[f32; 3]) -> bool;
    fn detour_route(peer: *mut c_void, ends: &[[f32; 3]; 2], reach: &[f32; 3]) -> f64;
    fn detour_corners(peer: *mut c_void, count: &mut c_int) -> *const [f32; 3];
    fn detour_crowd_start(
        peer: *mut c_void,
        points: *const [f32; 3],
        count: c_int,
        radius: f32,
        speed: f32,
    ) -> bool;
    fn detour_crowd_send(peer: *mut c_void, agent: c_int, goal: &[f32; 3]);
    fn detour_crowd_tick(peer: *mut c_void, seconds: f32, points: *mut [f32; 3]);
    fn detour_free(peer: *mut c_void);
}

/// The triangles of a level, each with its cost factor.
#[repr(C)]
struct Level {
    vertices: *const f32,
    triangles: *const u32,
    factors: *const u8,
    vertex_count: c_int,
    triangle_count: c_int,
}

/// How far a point of a level is snapped.
const LEVEL_REACH: [f32; 3] = [0.5, 0.9, 0.5];

/// The settings that Recast and footpath share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Agent {
    /// In world units, like the next three.
    pub cell_size: f32,
    /// Kept from walls and edges.
    pub radius: f32,
    /// Of headroom.
    pub height: f32,
    /// Up or down.
    pub max_step: f32,
    /// In degrees.
    pub max_slope: f32,
}

/// A navigation mesh of a map or a level, and its query.
pub struct Detour {
    peer: NonNull<c_void>,
    /// Of its tiles.
    pub bytes: usize,
}

impl Detour {
    /// Builds the mesh with Recast, with an area for each terrain. The ground is eroded by `erosion` cells.
    pub fn new(map: &Map, erosion: u8) -> Result<Self> {
        let factors =
            Vec::from_iter(map.open.iter().zip(&map.factors).map(|(&open, &factor)| u8::from(open) * factor));
        assert_eq!(factors.len(), (map.columns * map.rows) as usize);
        let mut bytes = 0;
        // SAFETY: it reads one byte for each cell, and keeps no pointer.
        let peer =
            unsafe { detour_build(factors.as_ptr(), map.columns, map.rows, erosion.into(), &mut bytes) };
        Ok(Self { peer: NonNull::new(peer).context("Recast could not build the mesh")?, bytes })
    }

    /// The length of the route between two cell centres, after snapping both and pulling the string.
    pub fn route(&self, (start, goal): (Cell, Cell)) -> Option<f64> {
        self.length(&[start, goal].map(|(x, y)| [x as f32 + 0.5, 0.0, y as f32 + 0.5]), &[2.0, 4.0, 2.0])
    }

    /// The corners of that route, on the map.
    pub fn corners(&self, query: (Cell, Cell)) -> Option<Vec<Point>> {
        self.route(query)?;
        let mut count = 0;
        // SAFETY: the peer is alive, and its buffer holds `count` corners until the next route.
        let corners = unsafe {
            let first = detour_corners(self.peer.as_ptr(), &mut count);
            std::slice::from_raw_parts(first, count as usize)
        };
        Some(corners.iter().map(|&[x, _, y]| Point::new(x.into(), y.into())).collect())
    }

    /// Builds the mesh of a level that footpath has accepted, with y up. Each of its meshes comes with its cost factor. The tiles have
    /// `tile_cells` on a side, and with 0 the mesh is in one piece.
    pub fn of_meshes<'a>(
        meshes: impl Iterator<Item = (&'a TriangleMesh, u8)>,
        agent: Agent,
        tile_cells: u16,
    ) -> Result<Self> {
        let (mut vertices, mut triangles, mut factors, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (mesh, factor) in meshes {
            triangles.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32 / 3));
            vertices.extend(mesh.vertices.iter().map(|&value| value as f32));
            factors.resize(triangles.len() / 3, factor);
        }
        assert!(triangles.iter().all(|&index| (index as usize) < vertices.len() / 3));
        let [vertex_count, triangle_count] =
            [vertices.len(), triangles.len()].map(|count| count as c_int / 3);
        let level = Level {
            vertices: vertices.as_ptr(),
            triangles: triangles.as_ptr(),
            factors: factors.as_ptr(),
            vertex_count,
            triangle_count,
        };
        // SAFETY: the counts are those of the arrays, every index is of a vertex, and it keeps no pointer.
        let peer = unsafe { detour_build_level(level, agent, tile_cells.into(), &mut bytes) };
        Ok(Self { peer: NonNull::new(peer).context("Recast could not build the mesh")?, bytes })
    }

    /// Whether a point of a level is on the mesh.
    pub fn covers(&self, point: Point) -> bool {
        // SAFETY: the peer is alive, and `NonNull` keeps it to one thread.
        unsafe { detour_covers(self.peer.as_ptr(), &single(point), &LEVEL_REACH) }
    }

    /// As [`Self::route`], on a level. The length is as seen from above.
    pub fn route_on_level(&self, ends: [Point; 2]) -> Option<f64> {
        self.length(&ends.map(single), &LEVEL_REACH)
    }

    fn length(&self, ends: &[[f32; 3]; 2], reach: &[f32; 3]) -> Option<f64> {
        // SAFETY: the peer is alive, and `NonNull` keeps it to one thread.
        Some(unsafe { detour_route(self.peer.as_ptr(), ends, reach) }).filter(|&length| length >= 0.0)
    }
}

/// A dtCrowd on the mesh of a level, with y up.
pub struct DetourCrowd {
    mesh: Detour,
    points: Vec<[f32; 3]>,
}

impl DetourCrowd {
    /// Puts an agent at each point.
    pub fn new(mesh: Detour, points: impl Iterator<Item = Point>, radius: f32, speed: f32) -> Result<Self> {
        let points = Vec::from_iter(points.map(single));
        // SAFETY: the count is that of the array, and it keeps no pointer.
        let is_ready = unsafe {
            detour_crowd_start(mesh.peer.as_ptr(), points.as_ptr(), points.len() as c_int, radius, speed)
        };
        is_ready.then_some(Self { mesh, points }).context("dtCrowd could not take the agents")
    }

    /// Gives an agent a new goal.
    pub fn send(&mut self, agent: usize, goal: Point) {
        // SAFETY: the peer is alive, and dtCrowd checks the agent's number.
        unsafe { detour_crowd_send(self.mesh.peer.as_ptr(), agent as c_int, &single(goal)) }
    }

    /// Moves the agents on, and returns where they are.
    pub fn tick(&mut self, seconds: f32) -> &[[f32; 3]] {
        // SAFETY: the array has a point for each agent.
        unsafe { detour_crowd_tick(self.mesh.peer.as_ptr(), seconds, self.points.as_mut_ptr()) };
        &self.points
    }
}

fn single(Point { x, y, z }: Point) -> [f32; 3] {
    [x as f32, y as f32, z as f32]
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: it came from `detour_build`, and is freed once.
        unsafe { detour_free(self.peer.as_ptr()) }
    }
}
