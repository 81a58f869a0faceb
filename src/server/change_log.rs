//! The latest change to each scene, which all `WatchScenes` streams share. A stream keeps only a cursor into it, so an idle one
//! costs the same however many scenes there are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use crate::proto::WatchScenesResponse;

/// Changes are numbered from 1, in the order in which they happen.
type Number = u64;

#[derive(Clone, Copy)]
struct Entry {
    number: Number,
    revision: u32,
    deleted: bool,
    /// Whether the scene has ever been served here. A replica also hears of scenes whose files only others have.
    was_served: bool,
}

#[derive(Default)]
pub struct ChangeLog {
    by_name: BTreeMap<String, Entry>,
    by_number: BTreeMap<Number, String>,
    last: Number,
}

/// A stream first lists the scenes by name, and then follows the changes.
pub struct Cursor {
    /// This is the last name that the list has come to, or `None` once it is done.
    listed: Option<String>,
    /// The changes up to this one have been sent, or are covered by the list.
    number: Number,
}

impl ChangeLog {
    /// Records a scene's state, and returns whether that is news.
    pub fn record(&mut self, name: &str, revision: u32, deleted: bool) -> bool {
        let old = self.by_name.get(name).copied();
        if revision == 0 || old.is_some_and(|old| (old.revision, old.deleted) == (revision, deleted)) {
            return false;
        }
        old.and_then(|old| self.by_number.remove(&old.number));
        self.last += 1;
        let was_served = !deleted || old.is_some_and(|old| old.was_served);
        self.by_name.insert(name.to_owned(), Entry { number: self.last, revision, deleted, was_served });
        self.by_number.insert(self.last, name.to_owned());
        true
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { listed: Some(String::new()), number: self.last }
    }

    /// Returns a stream's next message, if it has one yet. It follows the scenes of `names`, or all if that is empty.
    pub fn next(&self, cursor: &mut Cursor, names: &BTreeSet<String>) -> Option<WatchScenesResponse> {
        let entry_of = |name: &String| self.by_name.get_key_value(name);
        // The list leaves out the scenes that have changed since the stream opened, because those follow.
        let listed = cursor.listed.take().and_then(|last| {
            let later = (Excluded(last), Unbounded);
            let is_old = |(_, entry): &(&String, &Entry)| entry.number <= cursor.number;
            match names.is_empty() {
                true => self.by_name.range(later).filter(is_old).find(|(_, entry)| !entry.deleted),
                false => names.range(later).filter_map(entry_of).find(is_old),
            }
        });
        cursor.listed = listed.map(|(name, _)| name.clone());
        let (name, entry) = listed.or_else(|| {
            let changed = match names.is_empty() {
                true => {
                    let later = self.by_number.range(cursor.number + 1..);
                    later.filter_map(|(_, name)| entry_of(name)).find(|(_, entry)| entry.was_served)
                }
                false => {
                    let later =
                        names.iter().filter_map(entry_of).filter(|(_, entry)| entry.number > cursor.number);
                    later.min_by_key(|(_, entry)| entry.number)
                }
            };
            cursor.number = changed.map_or(self.last, |(_, entry)| entry.number);
            changed
        })?;
        Some(WatchScenesResponse { scene: name.clone(), revision: entry.revision, deleted: entry.deleted })
    }
}
