//! Counts the items in an encoded message before it is decoded.
//!
//! An empty shape is two bytes on the wire and tens in memory, so a limit on a message's size alone
//! would let one call take gigabytes.

use std::collections::HashMap;

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost::{DecodeError, Message};
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorSet};

use crate::error::Error;
use crate::field::Field;
use crate::proto::DESCRIPTORS;

/// A message may hold one item for every 16 bytes of its size limit. An encoded point takes 20 bytes.
pub const BYTES_PER_ITEM: usize = 16;

/// Returns the error for a request with more than `most` items. `setting` names the size limit behind that.
pub fn too_many_items(most: usize, setting: &str) -> Error {
    let amount = "its count of shapes, points, rows and other items";
    let setting = format!("one for every {BYTES_PER_ITEM} of {setting}");
    Field::top("request").past_limit(amount, most, &setting).into()
}

/// Counts items without decoding them. It knows from the descriptors which fields hold other messages.
pub struct ItemCounter {
    /// The index in `children` of each message, by its full name.
    by_name: HashMap<String, usize>,
    /// For each message, the number of each field that holds a message, with that message's index.
    children: Vec<Vec<(u32, usize)>>,
}

impl ItemCounter {
    pub fn new() -> Result<Self, DecodeError> {
        let files = FileDescriptorSet::decode(DESCRIPTORS)?.file;
        let mut messages: Vec<(String, &DescriptorProto)> = Vec::new();
        for file in &files {
            for message in &file.message_type {
                let name = format!(".{}.{}", file.package(), message.name());
                messages.extend(
                    message.nested_type.iter().map(|entry| (format!("{name}.{}", entry.name()), entry)),
                );
                messages.push((name, message));
            }
        }
        let by_name: HashMap<String, usize> =
            messages.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        let children = (messages.iter())
            .map(|(_, message)| {
                (message.field.iter().filter(|field| field.r#type() == Type::Message))
                    .filter_map(|field| Some((field.number() as u32, *by_name.get(field.type_name())?)))
                    .collect()
            })
            .collect();
        Ok(Self { by_name, children })
    }

    /// Returns whether a request to the method at `path` holds more than `most` strings and messages, at any
    /// depth. A malformed request is left for the decoder to describe.
    pub fn exceeds(&self, path: &str, bytes: &[u8], most: usize) -> bool {
        // An item takes at least two bytes.
        if bytes.len() / 2 <= most {
            return false;
        }
        let mut count = 0;
        let method = path.rsplit('/').next().unwrap_or_default();
        if let Some(&message) = self.by_name.get(&format!(".footpath.v1.{method}Request")) {
            self.count(message, bytes, &mut count, most);
        }
        count > most
    }

    /// Adds a message's items to `count`, and returns `None` if it is malformed. No message type contains
    /// itself, so the recursion is bounded.
    fn count(&self, message: usize, mut bytes: &[u8], count: &mut usize, most: usize) -> Option<()> {
        while !bytes.is_empty() && *count <= most {
            let (number, wire_type) = decode_key(&mut bytes).ok()?;
            if wire_type != WireType::LengthDelimited {
                skip_field(wire_type, number, &mut bytes, DecodeContext::default()).ok()?;
                continue;
            }
            let length = decode_varint(&mut bytes).ok()?.try_into().ok()?;
            let contents = bytes.split_off(..length)?;
            *count += 1;
            if let Some(&(_, child)) = self.children[message].iter().find(|(field, _)| *field == number) {
                self.count(child, contents, count, most)?;
            }
        }
        Some(())
    }
}
