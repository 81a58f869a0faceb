//! What a store holds of one scene.

use std::hash::{BuildHasher, RandomState};

use prost::Message;
use ring::digest::{SHA256, digest};

use super::Problem;
use crate::error::{Error, quoted};
use crate::field::Field;
use crate::limits::Limits;
use crate::proto;
use crate::scene::Scene;

/// Identifies one state of a record, as an ETag does. It is random and not a count, so that a database
/// restored from a backup cannot reach the same stamp with other contents.
pub type Stamp = i64;

/// The SHA-256 of an encoded `Scene` message.
pub type Digest = [u8; 32];

/// Everything in a record but the scene's name and contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metadata {
    pub stamp: Stamp,
    pub revision: u32,
    /// The digest of the stored scene, or `None` if the scene is deleted.
    pub digest: Option<Digest>,
    /// The digest of the file's scene that a write through the API has replaced, if there was one.
    pub overruled: Option<Digest>,
    /// Whether a file has held these very contents.
    pub is_in_a_file: bool,
    /// Whether the scene was ever written through the API, and so is served without its file.
    pub from_api: bool,
}

#[derive(Clone)]
pub struct Record {
    pub name: String,
    pub metadata: Metadata,
    /// The encoded `Scene` message, or `None` if the scene is deleted.
    pub scene: Option<Vec<u8>>,
}

/// The columns of a record, in the order in which both databases have them.
pub type Columns = (Stamp, i64, Option<Vec<u8>>, Option<Vec<u8>>, bool, bool, Option<Vec<u8>>);

pub fn new_stamp() -> Stamp {
    // The standard library keys this hasher from the system's random source.
    RandomState::new().hash_one(()) as Stamp
}

pub fn encode(scene: &Scene) -> (Vec<u8>, Digest) {
    let bytes = scene.to_message().encode_to_vec();
    let digest = digest_of(&bytes);
    (bytes, digest)
}

fn digest_of(bytes: &[u8]) -> Digest {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

impl Record {
    pub fn from_columns(name: &str, columns: Columns) -> Result<Self, Problem> {
        let (stamp, revision, digest, overruled, is_in_a_file, from_api, scene) = columns;
        let damaged = |part: &str| format!("is damaged: the scene {} has a wrong {part}", quoted(name));
        let actual = scene.as_deref().map(digest_of);
        if digest.as_deref() != actual.as_ref().map(Digest::as_slice) {
            return Err(damaged("checksum"));
        }
        let metadata = Metadata {
            stamp,
            revision: revision
                .try_into()
                .ok()
                .filter(|&revision| revision > 0)
                .ok_or_else(|| damaged("revision"))?,
            digest: actual,
            is_in_a_file,
            overruled: overruled.map(Digest::try_from).transpose().map_err(|_| damaged("file checksum"))?,
            from_api,
        };
        Ok(Self { name: name.to_owned(), metadata, scene })
    }

    /// Decodes and validates the scene. Returns `None` if it is deleted.
    pub fn decode(&self, limits: &Limits) -> Result<Option<Scene>, Problem> {
        let Some(bytes) = &self.scene else { return Ok(None) };
        let refused = |cause: String| {
            format!("has a scene {} that this server cannot serve: {cause}", quoted(&self.name))
        };
        let message = proto::Scene::decode(bytes.as_slice()).map_err(|error| refused(error.to_string()))?;
        // The decoder drops fields that it does not know, and answers without them would be wrong.
        if message.encoded_len() != bytes.len() {
            return Err(refused("a newer footpath wrote it".to_owned()));
        }
        if message.name != self.name {
            return Err(refused(format!("it calls itself {}", quoted(&message.name))));
        }
        Scene::new(message, &Field::Root, limits)
            .map(Some)
            .map_err(|fault| refused(Error::from(fault).to_string()))
    }
}
