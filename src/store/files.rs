//! Decides between a scene's file and what was written through the API.

use std::collections::BTreeMap;

use super::keeper::Keeper;
use super::record::{Head, encode};
use crate::error::Error;
use crate::meter::Meter;
use crate::proto::GridSummary;
use crate::scene::Scene;

/// What came of a file's scene.
pub enum Offered {
    /// It is served, with these variants.
    Served(BTreeMap<String, GridSummary>),
    /// The file is as it was, and the scene has been edited or deleted through the API since.
    Superseded { is_deleted: bool },
    /// Both have changed. The API's stands.
    InConflict { is_deleted: bool },
}

impl Keeper {
    /// Call at the start, and whenever the file has changed.
    pub(super) fn offer(&self, scene: &Scene) -> Result<Offered, Error> {
        let (navigator, name, (bytes, file)) = (&self.navigator, &scene.header.name, encode(scene));
        navigator.write(name, self, &mut Meter::unlimited(), |writer, meter| {
            self.files.insert(name.clone(), file);
            let known = self.head(name);
            let (mut from_api, mut is_recorded, mut revision) = (false, false, None);
            if let Some(head) = known {
                let is_deleted = head.digest.is_none();
                if head.digest == Some(file) {
                    (is_recorded, revision) = (head.file_digest == Some(file), Some(head.revision));
                } else if head.file_digest == Some(file) {
                    return Ok(Some(Offered::Superseded { is_deleted }));
                } else if head.digest != head.file_digest {
                    return Ok(Some(Offered::InConflict { is_deleted }));
                }
                from_api = head.from_api && !is_deleted;
            }
            let revision = revision.map_or_else(|| writer.next_revision(), Ok)?;
            let mut staged = navigator.stage(writer, scene.clone());
            let variants = staged.compile_variants(meter)?;
            staged.compile_grids_in_use(meter)?;
            let head = Head { stamp: 0, revision, digest: Some(file), file_digest: Some(file), from_api };
            Ok((is_recorded || self.write(writer, head, Some(bytes.clone()))?).then(|| {
                staged.swap(writer, revision);
                Offered::Served(variants)
            }))
        })
    }

    /// Call when no file has the scene any more. Gives whether that ends its being served.
    pub(super) fn withdraw(&self, name: &str) -> Result<bool, Error> {
        let writer = self.navigator.scenes.writer(name, &mut Meter::unlimited())?;
        self.files.remove(name);
        let unedited = self.head(name).filter(|head| !head.from_api);
        Ok(unedited.inspect(|head| self.navigator.retire(&writer, head.revision)).is_some())
    }
}
