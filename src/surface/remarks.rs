//! The warnings and notes of a surface's summary, for whichever flags are set.

use super::build::solids::report;
use super::geometry::csr::Csr;
use super::tiles::Floors;
use crate::geom::{Space, Vec3};
use crate::scene::{Area, Condition, MOST_WARNINGS};
use crate::sort::SharedSort;

/// A mesh gets a note if it takes away at least this many square cells of ground.
const LEAST_LOSS: f64 = 0.01;

#[derive(Debug)]
pub struct Remarks {
    warnings: Vec<(Condition, String)>,
    notes: Vec<String>,
    /// Each tile's position has here, for each shell that is near it, the index of that shell's sheet.
    solid_sheets: Csr<u32>,
    /// These are the indices of those sheets in order, each with its label and axes.
    labels: Vec<(u32, String, Space)>,
}

impl Remarks {
    pub fn new(area: &Area, warnings: Vec<(Condition, String)>, solid_sheets: Csr<u32>) -> Self {
        let mut indices = solid_sheets.items().to_vec();
        indices.sort_quickly();
        indices.dedup();
        let sheets = indices.into_iter().map(|index| (index, &area.structure.sheets[index as usize]));
        let labels = sheets.map(|(index, sheet)| (index, sheet.label.clone(), sheet.space)).collect();
        Self { warnings, notes: area.structure.notes.clone(), solid_sheets, labels }
    }

    pub fn warnings(&self, flags: &[bool]) -> Vec<String> {
        let held = self.warnings.iter().filter(|(condition, _)| condition.holds(flags));
        held.take(MOST_WARNINGS).map(|(_, warning)| warning.clone()).collect()
    }

    /// Returns the notes of the scene's own, and one for each mesh that takes ground away.
    pub fn notes(&self, floors: &Floors) -> Vec<String> {
        let mut by_sheet = vec![None::<(f64, Vec3)>; self.labels.len()];
        let order = |point: Vec3| (point.y as i32, point.x as i32);
        for (tile, position) in floors.all_tiles().zip(0..) {
            for loss in &floors.tile(tile).losses {
                let sheet = self.solid_sheets.get(position)[loss.shell as usize];
                let index = self.labels.partition_point(|&(other, ..)| other < sheet);
                let (area, first) = by_sheet[index].get_or_insert((0.0, loss.point));
                (*area, *first) =
                    (*area + loss.area, std::cmp::min_by_key(*first, loss.point, |&point| order(point)));
            }
        }
        let notes = by_sheet.into_iter().zip(&self.labels).filter_map(|(loss, (_, label, space))| {
            Some(report::note(label, loss.filter(|&(area, _)| area >= LEAST_LOSS)?, *space, floors.frame))
        });
        self.notes.iter().cloned().chain(notes.take(MOST_WARNINGS)).collect()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.solid_sheets.size_in_bytes()
            + self.labels.iter().map(|(_, label, _)| label.len() + 64).sum::<usize>()
    }
}
