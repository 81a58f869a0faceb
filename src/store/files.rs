//! Serves the scenes of files, where [`verdict`] lets them.

use std::collections::BTreeMap;

use super::keeper::Keeper;
use super::precedence::{Verdict, after_file, verdict};
use super::record::encode;
use crate::error::Error;
use crate::proto::GridSummary;
use crate::scene::Scene;
use crate::watchdog::Watchdog;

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
        let earlier = self.files.get(name).map(|earlier| *earlier);
        let offered = navigator.write(name, self, &mut Watchdog::unlimited(), |writer, watchdog| {
            let known = self.head(name);
            let is_deleted = known.is_some_and(|head| head.digest.is_none());
            let revision = match (verdict(known, file, earlier), known) {
                (Verdict::Superseded, _) => return Ok(Some(Offered::Superseded { is_deleted })),
                (Verdict::InConflict, _) => return Ok(Some(Offered::InConflict { is_deleted })),
                (Verdict::Agrees, Some(head)) => head.revision,
                _ => writer.next_revision()?,
            };
            let mut staged = navigator.stage(writer, scene.clone());
            let variants = staged.compile_variants(watchdog)?;
            staged.compile_grids_in_use(watchdog)?;
            let head = after_file(known, revision, file);
            Ok((known == Some(head) || self.write(writer, head, Some(bytes.clone()))?).then(|| {
                self.files.insert(name.clone(), file);
                staged.swap(writer, revision);
                Offered::Served(variants)
            }))
        })?;
        self.files.insert(name.clone(), file);
        Ok(offered)
    }

    /// Call when no file has the scene any more. Gives whether that ends its being served.
    pub(super) fn withdraw(&self, name: &str) -> Result<bool, Error> {
        let writer = self.navigator.scenes.writer(name, &mut Watchdog::unlimited())?;
        self.files.remove(name);
        let unedited = self.head(name).filter(|head| !head.from_api);
        Ok(unedited.inspect(|head| self.navigator.retire(&writer, head.revision)).is_some())
    }
}
