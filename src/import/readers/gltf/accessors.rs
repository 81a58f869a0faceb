//! Reads the numbers of an accessor, whether they are interleaved, quantised or sparse. The crate's own reader takes only floats
//! for positions, and panics on a broken file.

use std::collections::HashMap;
use std::rc::Rc;

use gltf::json::Accessor;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::Checked::Valid;

use super::buffers::Buffers;
use super::document::{Document, item};
use crate::field::Field;
use crate::limits::Limits;

/// A file's accessors may hold this many numbers for each of `max_triangles`: three indices, three vertices, and some to spare.
const NUMBERS_PER_TRIANGLE: usize = 16;

pub struct Accessors<'a, 'l> {
    document: &'a Document,
    buffers: Buffers<'a, 'l>,
    limits: &'a Limits,
    known: HashMap<(usize, usize), Rc<[f64]>>,
    numbers: usize,
}

/// Where some items of one or more numbers are in a buffer view.
struct Layout {
    view: usize,
    offset: u64,
    count: usize,
    /// An item has this many numbers.
    width: usize,
    kind: ComponentType,
    is_normalized: bool,
}

impl<'a, 'l> Accessors<'a, 'l> {
    pub fn new(document: &'a Document, buffers: Buffers<'a, 'l>, limits: &'a Limits) -> Self {
        Self { document, buffers, limits, known: HashMap::new(), numbers: 0 }
    }

    /// Counts numbers that are read or copied, and fails if they are too many for `max_triangles`.
    pub fn spend(&mut self, numbers: usize) -> Result<(), String> {
        self.numbers = self.numbers.saturating_add(numbers);
        let (most, setting) = (
            self.limits.max_triangles.saturating_mul(NUMBERS_PER_TRIANGLE),
            format!("{NUMBERS_PER_TRIANGLE} for each of max_triangles"),
        );
        Field::Root.at_most(self.numbers, "numbers in meshes", most, &setting).map_err(|fault| fault.problem)
    }

    /// Returns all the numbers of an accessor, whose items must have `width` each.
    pub fn read(&mut self, index: usize, width: usize) -> Result<Rc<[f64]>, String> {
        if !self.known.contains_key(&(index, width)) {
            let accessor = item(&self.document.accessors, index, "accessor")?;
            let numbers =
                self.decode(accessor, width).map_err(|problem| format!("accessors[{index}]: {problem}"))?;
            self.known.insert((index, width), numbers.into());
        }
        Ok(Rc::clone(&self.known[&(index, width)]))
    }

    fn decode(&mut self, accessor: &Accessor, width: usize) -> Result<Vec<f64>, String> {
        let (Valid(GenericComponentType(kind)), Valid(shape)) = (accessor.component_type, accessor.type_)
        else {
            return Err("its `componentType` or `type` is not one of glTF's".to_owned());
        };
        if shape.multiplicity() != width {
            return Err(format!("its items have {} numbers, where {width} are needed", shape.multiplicity()));
        }
        let count = usize::try_from(accessor.count.0).unwrap_or(usize::MAX);
        self.spend(count.saturating_mul(width))?;
        let layout = |view: usize, offset: u64, count: usize| Layout {
            view,
            offset,
            count,
            width,
            kind,
            is_normalized: accessor.normalized,
        };
        let mut numbers = match accessor.buffer_view {
            Some(view) => {
                self.numbers_at(&layout(view.value(), accessor.byte_offset.unwrap_or_default().0, count))?
            }
            None => vec![0.0; count * width],
        };
        let Some(sparse) = &accessor.sparse else { return Ok(numbers) };
        let (Valid(IndexComponentType(kind)), true) =
            (sparse.indices.component_type, sparse.count.0 <= accessor.count.0)
        else {
            return Err("its sparse indices are of a wrong type, or outnumber its items".to_owned());
        };
        let indices =
            layout(sparse.indices.buffer_view.value(), sparse.indices.byte_offset.0, sparse.count.0 as usize);
        let values = self.numbers_at(&layout(
            sparse.values.buffer_view.value(),
            sparse.values.byte_offset.0,
            indices.count,
        ))?;
        for (index, values) in self
            .numbers_at(&Layout { width: 1, kind, is_normalized: false, ..indices })?
            .into_iter()
            .zip(values.chunks(width))
        {
            let own = numbers.chunks_mut(width).nth(index as usize);
            own.ok_or_else(|| format!("its sparse index {index} is past its {count} items"))?
                .copy_from_slice(values);
        }
        Ok(numbers)
    }

    fn numbers_at(
        &mut self,
        &Layout { view, offset, count, width, kind, is_normalized }: &Layout,
    ) -> Result<Vec<f64>, String> {
        let (all, range) = self.buffers.view(view)?;
        let (bytes, size) = (&all[range], kind.size());
        let stride = self.document.buffer_views[view].byte_stride.map_or(size * width, |stride| stride.0);
        let end = (count.saturating_sub(1) as u64)
            .saturating_mul(stride as u64)
            .saturating_add(offset)
            .saturating_add((size * width) as u64);
        if stride < size * width || end > bytes.len() as u64 {
            return Err(format!(
                "{count} items of {} bytes, {stride} apart from byte {offset}, do not fit buffer view {view}",
                size * width
            ));
        }
        let items =
            (0..count).flat_map(|item| bytes[offset as usize + item * stride..][..size * width].chunks(size));
        Ok(items.map(|bytes| number(bytes, kind, is_normalized)).collect())
    }
}

/// Reads one little-endian number. A normalised integer stands for a share of the greatest that its type holds.
fn number(bytes: &[u8], kind: ComponentType, is_normalized: bool) -> f64 {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let (value, greatest): (f64, f64) = match kind {
        ComponentType::I8 => ((bits as i8).into(), i8::MAX.into()),
        ComponentType::U8 => (bits.into(), u8::MAX.into()),
        ComponentType::I16 => ((bits as i16).into(), i16::MAX.into()),
        ComponentType::U16 => (bits.into(), u16::MAX.into()),
        ComponentType::U32 => (bits.into(), u32::MAX.into()),
        ComponentType::F32 => return f32::from_bits(bits).into(),
    };
    if is_normalized { (value / greatest).max(-1.0) } else { value }
}
