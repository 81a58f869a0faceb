//! Gives the bytes of buffer views. A buffer is fetched, and a view is decompressed, only when a triangle first needs it.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use optimesh::indexcodec::{decode_index_buffer, decode_index_sequence};
use optimesh::vertexcodec::decode_vertex_buffer;
use optimesh::vertexfilter::{decode_filter_exp, decode_filter_quat};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::document::{Document, MESHOPT, item};
use crate::error::quoted;
use crate::field::Field;
use crate::import::common::files::{FileLoader, beside};
use crate::import::common::level::ReadOptions;

/// All the views of a file may decompress to this many times `max_scene_bytes`.
const DECOMPRESSED_FACTOR: usize = 4;

/// This is a range of some bytes that several views may share.
pub type Bytes = (Rc<Vec<u8>>, Range<usize>);

/// These are the members of a meshopt extension on a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meshopt {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

pub struct Buffers<'a, 'l> {
    document: &'a Document,
    options: ReadOptions<'a>,
    loader: &'a mut FileLoader<'l>,
    /// A GLB's binary chunk is its first buffer.
    binary_chunk: Option<Vec<u8>>,
    buffers: HashMap<usize, Rc<Vec<u8>>>,
    views: HashMap<usize, Bytes>,
    decompressed_bytes: usize,
}

impl<'a, 'l> Buffers<'a, 'l> {
    pub fn new(
        document: &'a Document,
        binary_chunk: Option<Vec<u8>>,
        options: ReadOptions<'a>,
        loader: &'a mut FileLoader<'l>,
    ) -> Self {
        Self {
            document,
            options,
            loader,
            binary_chunk,
            buffers: HashMap::new(),
            views: HashMap::new(),
            decompressed_bytes: 0,
        }
    }

    pub fn view(&mut self, index: usize) -> Result<Bytes, String> {
        if let Some(known) = self.views.get(&index) {
            return Ok(known.clone());
        }
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let bytes = match MESHOPT.iter().find_map(|name| view.extensions.as_ref()?.others.get(*name)) {
            Some(members) => Meshopt::deserialize(members)
                .map_err(|error| error.to_string())
                .and_then(|meshopt| self.decompress(&meshopt)),
            None => {
                self.range(view.buffer.value(), view.byte_offset.unwrap_or_default().0, view.byte_length.0)
            }
        };
        let bytes = bytes.map_err(|problem| format!("bufferViews[{index}]: {problem}"))?;
        Ok(self.views.entry(index).or_insert(bytes).clone())
    }

    fn range(&mut self, buffer: usize, offset: u64, length: u64) -> Result<Bytes, String> {
        if !self.buffers.contains_key(&buffer) {
            let bytes = self.fetch(buffer).map_err(|problem| format!("buffers[{buffer}]: {problem}"))?;
            self.buffers.insert(buffer, Rc::new(bytes));
        }
        let (bytes, end) = (&self.buffers[&buffer], offset.saturating_add(length));
        if end > bytes.len() as u64 {
            return Err(format!("it ends at byte {end} of buffer {buffer}, which has only {}", bytes.len()));
        }
        Ok((Rc::clone(bytes), offset as usize..end as usize))
    }

    fn fetch(&mut self, buffer: usize) -> Result<Vec<u8>, String> {
        let Some(uri) = &item(&self.document.buffers, buffer, "buffer")?.uri else {
            return self
                .binary_chunk
                .take_if(|_| buffer == 0)
                .ok_or_else(|| "it has no `uri`, and is no binary chunk of a GLB file".to_owned());
        };
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, text) = data.split_once(";base64,").ok_or("its data URI is not in base64")?;
            return BASE64_STANDARD
                .decode(text)
                .map_err(|error| format!("its data URI is not valid base64: {error}"));
        }
        // A scheme has two letters at least, which tells it from the drive of a Windows path.
        if uri.starts_with("//")
            || uri
                .split_once(':')
                .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains(['/', '\\']))
        {
            return Err(format!(
                "{} is a URL, which footpath never opens; embed the buffer, or put it beside the file",
                quoted(uri)
            ));
        }
        self.loader.read(&beside(self.options.file, &percent_decode_str(uri).decode_utf8_lossy()))
    }

    fn decompress(&mut self, meshopt: &Meshopt) -> Result<Bytes, String> {
        let &Meshopt { byte_stride: stride, count, .. } = meshopt;
        self.decompressed_bytes = self.decompressed_bytes.saturating_add(count.saturating_mul(stride));
        let (most, setting) = (
            self.options.limits.max_scene_bytes.saturating_mul(DECOMPRESSED_FACTOR),
            format!("{DECOMPRESSED_FACTOR} times max_scene_bytes"),
        );
        Field::Root
            .at_most(self.decompressed_bytes, "decompressed bytes", most, &setting)
            .map_err(|fault| fault.problem)?;
        let (all, range) = self.range(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
        let (encoded, broken) = (&all[range], || "its meshopt data is broken".to_owned());
        let mut bytes = vec![0; count * stride];
        match (meshopt.mode.as_str(), stride) {
            ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => {
                decode_vertex_buffer(&mut bytes, count, stride, encoded).map_err(|_| broken())?;
                unfilter(&mut bytes, meshopt.filter.as_deref().unwrap_or("NONE"), stride)?;
            }
            (mode @ ("TRIANGLES" | "INDICES"), 2 | 4) if mode == "INDICES" || count.is_multiple_of(3) => {
                let mut indices = vec![0_u32; count];
                let decode =
                    if mode == "INDICES" { decode_index_sequence::<u32> } else { decode_index_buffer::<u32> };
                decode(&mut indices, encoded).map_err(|_| broken())?;
                bytes
                    .chunks_mut(stride)
                    .zip(indices)
                    .for_each(|(bytes, index)| bytes.copy_from_slice(&index.to_le_bytes()[..stride]));
            }
            (mode, _) => {
                return Err(format!(
                    "meshopt has no mode {} for {count} items of {stride} bytes",
                    quoted(mode)
                ));
            }
        }
        Ok((Rc::new(bytes), 0..count * stride))
    }
}

/// Undoes the filters that can apply to positions and to the transforms of instances.
fn unfilter(bytes: &mut [u8], filter: &str, stride: usize) -> Result<(), String> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("EXPONENTIAL", _) => {
            let mut words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
            decode_filter_exp(&mut words);
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(words)
                .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        }
        ("QUATERNION", 8) => {
            let mut words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| i16::from_le_bytes(word)));
            decode_filter_quat(&mut words);
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(words)
                .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        }
        _ => {
            return Err(format!(
                "the meshopt filter {} does not suit positions, indices or transforms",
                quoted(filter)
            ));
        }
    }
    Ok(())
}
