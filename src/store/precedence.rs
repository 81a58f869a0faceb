//! Decides between a scene's file and what was written through the API.

use super::record::{Digest, Metadata};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The file holds what is stored.
    Agrees,
    /// The file becomes the next revision.
    Replaces,
    /// The file is as it was when the API wrote over it.
    Superseded,
    /// The file and the stored scene have both changed, or may have.
    InConflict,
}

/// Returns a record's metadata after a write through the API. `digest` is that of the new scene, or `None`
/// for a deletion. `file` is the digest of this server's file of the scene, if it has one.
pub fn after_write(
    known: Option<Metadata>,
    revision: u32,
    digest: Option<Digest>,
    file: Option<Digest>,
) -> Metadata {
    let overruled = match known {
        // A deletion must outlast the file as it is, in conflict or not.
        _ if digest.is_none() && file.is_some() => file,
        Some(metadata) if metadata.is_in_a_file && metadata.digest != digest => metadata.digest,
        _ => known.and_then(|metadata| metadata.overruled),
    };
    let is_in_a_file = digest.is_some()
        && (digest == file
            || known.is_some_and(|metadata| metadata.is_in_a_file && metadata.digest == digest));
    Metadata {
        stamp: known.map_or(0, |metadata| metadata.stamp),
        revision,
        digest,
        overruled,
        is_in_a_file,
        from_api: true,
    }
}

/// Decides whether a file with the digest `file` may replace the stored scene. `earlier` is what the same
/// file held before, if this server has seen it change.
pub fn verdict(known: Option<Metadata>, file: Digest, earlier: Option<Digest>) -> Verdict {
    let Some(metadata) = known else { return Verdict::Replaces };
    match (metadata.overruled == Some(file), metadata.is_in_a_file) {
        _ if metadata.digest == Some(file) => Verdict::Agrees,
        (true, false) => Verdict::Superseded,
        // The edit has been saved to a file since, but this may be another copy, as on a replica that is not yet updated.
        (true, true) if earlier != metadata.digest => Verdict::InConflict,
        (_, true) => Verdict::Replaces,
        _ if metadata.digest.is_none() && metadata.overruled.is_none() => Verdict::Replaces,
        _ => Verdict::InConflict,
    }
}

/// Returns a record's metadata after a file has been found to agree with it, or has replaced it at a new
/// revision.
pub fn after_file(known: Option<Metadata>, revision: u32, file: Digest) -> Metadata {
    Metadata {
        stamp: known.map_or(0, |metadata| metadata.stamp),
        revision,
        digest: Some(file),
        overruled: known
            .filter(|metadata| metadata.digest == Some(file))
            .and_then(|metadata| metadata.overruled),
        is_in_a_file: true,
        from_api: known.is_some_and(|metadata| metadata.from_api && metadata.digest.is_some()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `f1` saves the contents 1 in the file, `s1` starts a server with that file, `p1` puts them, `d` deletes, and
    /// `x` stops naming the file. Gives the last verdict.
    fn play(story: &str) -> Option<Verdict> {
        let (mut metadata, mut file, mut last) = (None, None, None);
        for step in story.split(' ').map(str::as_bytes) {
            let contents = step.get(1).map(|&byte| [byte; 32]);
            match (step[0], contents) {
                (b'x', _) => file = None,
                (b'p' | b'd', _) => metadata = Some(after_write(metadata, 1, contents, file)),
                (kind, contents) => {
                    last = Some(verdict(metadata, contents?, file.filter(|_| kind == b'f')));
                    if matches!(last, Some(Verdict::Agrees | Verdict::Replaces)) {
                        metadata = Some(after_file(metadata, 1, contents?));
                    }
                    file = contents;
                }
            }
        }
        last
    }

    #[test]
    fn no_file_writes_over_an_edit_that_it_has_not_seen() {
        for (expected, stories) in [
            (
                Verdict::Replaces,
                &[
                    "s1 f2",
                    "s1 s2 s1",
                    "s1 p1 f2",
                    "s1 x p1 s2",
                    "s1 p2 f2 s3",
                    "s1 p2 f2 f1",
                    "s1 p2 f3 p3 f4",
                    "p1 d s1",
                ][..],
            ),
            (Verdict::Agrees, &["s1 s1", "p1 s1", "s1 p2 f2", "s1 p2 p1 s1"]),
            (
                Verdict::Superseded,
                &[
                    "s1 p2 s1",
                    "s1 p2 p3 s1",
                    "s1 x p2 s1",
                    "s1 d s1",
                    "s1 x p1 d s1",
                    "s1 p2 f3 d s3",
                    "s1 p2 f3 f1",
                ],
            ),
            (
                Verdict::InConflict,
                &["s1 p2 f3", "s1 d f2", "p1 s2", "s1 p2 f2 s1", "s1 p2 f3 p3 s1", "s1 p2 f3 p1 s3"],
            ),
        ] {
            stories.iter().for_each(|story| assert_eq!(play(story), Some(expected), "{story}"));
        }
    }
}
