//! Detour, through `detour.cpp`.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use anyhow::{Context, Result};

use crate::map::{Cell, Map};

unsafe extern "C" {
    fn detour_build(open: *const bool, columns: c_int, rows: c_int, bytes: *mut usize) -> *mut c_void;
    fn detour_route(peer: *mut c_void, ends: *const f32) -> f64;
    fn detour_free(peer: *mut c_void);
}

/// A tiled navigation mesh of a map, and its query.
pub struct Detour {
    peer: NonNull<c_void>,
    /// Of its tiles.
    pub bytes: usize,
}

impl Detour {
    /// Builds the mesh with Recast.
    pub fn new(map: &Map) -> Result<Self> {
        assert_eq!(map.open.len(), (map.columns * map.rows) as usize);
        let mut bytes = 0;
        // SAFETY: it reads one `bool` for each cell, and keeps no pointer.
        let peer = unsafe { detour_build(map.open.as_ptr(), map.columns, map.rows, &mut bytes) };
        Ok(Self { peer: NonNull::new(peer).context("Recast could not build the mesh")?, bytes })
    }

    /// The length of the route between two cell centres, after snapping both and pulling the string.
    pub fn route(&self, (start, goal): (Cell, Cell)) -> Option<f64> {
        let ends = [start.0, start.1, goal.0, goal.1].map(|index| index as f32 + 0.5);
        // SAFETY: the peer is alive, `NonNull` keeps it to one thread, and it reads four floats.
        Some(unsafe { detour_route(self.peer.as_ptr(), ends.as_ptr()) }).filter(|&length| length >= 0.0)
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: it came from `detour_build`, and is freed once.
        unsafe { detour_free(self.peer.as_ptr()) }
    }
}
