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
    fn detour_build_level(
        vertices: *const f32,
        vertex_count: c_int,
        triangles: *const u32,
        triangle_count: c_int,
        agent: Agent,
        bytes: *mut usize,
    ) -> *mut c_void;
    fn detour_covers(peer: *mut c_void, point: &[f32; 3], reach: &[f32; 3]) -> bool;
    fn detour_route(peer: *mut c_void, ends: &[[f32; 3]; 2], reach: &[f32; 3]) -> f64;
    fn detour_corners(peer: *mut c_void, count: &mut c_int) -> *const [f32; 3];
    fn detour_free(peer: *mut c_void);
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

    /// Builds the mesh of a level that footpath has accepted, with y up.
    pub fn of_level(mesh: &TriangleMesh, agent: Agent) -> Result<Self> {
        let (vertices, mut bytes) = (Vec::from_iter(mesh.vertices.iter().map(|&value| value as f32)), 0);
        assert!(mesh.indices.iter().all(|&index| (index as usize) < vertices.len() / 3));
        let [vertex_count, triangle_count] =
            [vertices.len(), mesh.indices.len()].map(|count| count as c_int / 3);
        // SAFETY: the counts are those of the arrays, every index is of a vertex, and it keeps no pointer.
        let peer = unsafe {
            detour_build_level(
                vertices.as_ptr(),
                vertex_count,
                mesh.indices.as_ptr(),
                triangle_count,
                agent,
                &mut bytes,
            )
        };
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

fn single(Point { x, y, z }: Point) -> [f32; 3] {
    [x as f32, y as f32, z as f32]
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: it came from `detour_build`, and is freed once.
        unsafe { detour_free(self.peer.as_ptr()) }
    }
}
