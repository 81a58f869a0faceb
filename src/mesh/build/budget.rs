//! Bounds the building of a mesh, whose size is known only as it goes.

use crate::error::Error;
use crate::field::Field;
use crate::limits::Limits;
use crate::watchdog::Watchdog;

/// Comparing one pair of edges costs this many units of `max_drawing_work`.
const PAIR_WORK: u64 = 4;

/// Counts the work and the points of one build against the limits.
pub struct Budget<'a, 'm> {
    pub watchdog: &'a mut Watchdog<'m>,
    limits: &'a Limits,
    /// An error for passing a limit names this field of the request.
    field: &'static str,
    /// This much has been charged so far, in units of `max_drawing_work`.
    pub work: u64,
}

impl<'a, 'm> Budget<'a, 'm> {
    pub fn new(field: &'static str, limits: &'a Limits, watchdog: &'a mut Watchdog<'m>) -> Self {
        Self { watchdog, limits, field, work: 0 }
    }

    /// Charges for comparing this many pairs of edges. It fails past `max_drawing_work`, or if the call is
    /// interrupted.
    pub fn compare_edges(&mut self, pairs: usize) -> Result<(), Error> {
        self.charge(pairs as u64 * PAIR_WORK)?;
        Ok(self.watchdog.spend(4 * pairs)?)
    }

    /// Charges work against `max_drawing_work`, and fails past it.
    pub fn charge(&mut self, work: u64) -> Result<(), Error> {
        self.work += work;
        if self.work > self.limits.max_drawing_work {
            let fault = Field::top(self.field).past_limit(
                "joining the shapes",
                self.limits.max_drawing_work,
                "max_drawing_work",
            );
            return Err(fault.advise("use fewer shapes that overlap").into());
        }
        Ok(())
    }

    /// Fails if `count` is more than `max_mesh_points`.
    pub fn check_points(&self, count: usize) -> Result<(), Error> {
        if count <= self.limits.max_mesh_points {
            return Ok(());
        }
        let amount = "the count of corners and crossings in its walk boxes";
        Err(Field::top(self.field).past_limit(amount, self.limits.max_mesh_points, "max_mesh_points").into())
    }
}
