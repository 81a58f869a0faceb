//! The warnings and notes of a surface's summary, for whichever flags are set.

use std::collections::BTreeMap;

use super::build::solids::report;
use super::geometry::csr::Csr;
use super::tiles::Floors;
use crate::geom::{Space, Vec3};
use crate::scene::{Area, Condition, MOST_WARNINGS};

/// A mesh gets a note if it takes away at least this many square cells of ground.
const LEAST_LOSS: f64 = 0.01;

#[derive(Debug)]
pub struct Remarks {
    warnings: Vec<(Condition, String)>,
    notes: Vec<String>,
    /// Each tile's position has here, for each shell that is near it, the index of that shell's sheet.
    solid_sheets: Csr<u32>,
    /// These are the labels and axes of those sheets, by index.
    labels: BTreeMap<u32, (String, Space)>,
}

impl Remarks {
    pub fn new(area: &Area, warnings: Vec<(Condition, String)>, solid_sheets: Csr<u32>) -> Self {
        let mut labels = BTreeMap::new();
        for &index in solid_sheets.items() {
            let sheet = &area.structure.sheets[index as usize];
            labels.entry(index).or_insert_with(|| (sheet.label.clone(), sheet.space));
        }
        Self { warnings, notes: area.structure.notes.clone(), solid_sheets, labels }
    }

    pub fn warnings(&self, flags: &[bool]) -> Vec<String> {
        let held = self.warnings.iter().filter(|(condition, _)| condition.holds(flags));
        held.take(MOST_WARNINGS).map(|(_, warning)| warning.clone()).collect()
    }

    /// Returns the notes of the scene's own, and one for each mesh that takes ground away.
    pub fn notes(&self, floors: &Floors) -> Vec<String> {
        let mut by_sheet = BTreeMap::<u32, (f64, Vec3)>::new();
        let order = |point: Vec3| (point.y as i32, point.x as i32);
        for (tile, position) in floors.all_tiles().zip(0..) {
            for loss in &floors.tile(tile).losses {
                let sheet = self.solid_sheets.get(position)[loss.shell as usize];
                let (area, first) = by_sheet.entry(sheet).or_insert((0.0, loss.point));
                (*area, *first) =
                    (*area + loss.area, std::cmp::min_by_key(*first, loss.point, |&point| order(point)));
            }
        }
        let losses = by_sheet.into_iter().filter(|(_, (area, _))| *area >= LEAST_LOSS).take(MOST_WARNINGS);
        let notes = losses.map(|(sheet, loss)| {
            report::note(&self.labels[&sheet].0, loss, self.labels[&sheet].1, floors.frame)
        });
        self.notes.iter().cloned().chain(notes).collect()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.solid_sheets.size_in_bytes()
            + self.labels.values().map(|(label, _)| label.len() + 64).sum::<usize>()
    }
}
