//! Stores, for each portal of each tile, the first move of the cheapest way there from every node of the tile.

use std::collections::HashMap;

use super::solver::{IRREGULAR, TileGraph, TileNode, Ways};

/// This is stored at the portal itself, and at a node from which no way leads there.
const NO_MOVE: u8 = 15;
/// Fields can share blocks of this many bytes, each of which is half of a page of a surface.
const BLOCK_BYTES: usize = 16;

/// A flow field is the moves toward one portal.
#[derive(Clone, Copy, Debug)]
pub struct FlowField {
    first_byte: u32,
    length: u32,
}

impl FlowField {
    /// Returns the field that was added `count` after this one, for the same tile.
    #[inline(always)]
    pub fn later(self, count: u32) -> Self {
        Self { first_byte: self.first_byte + count * self.length, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// The move is a step on one of the back end's eight headings.
    Step(u8),
    /// The move is along an irregular edge, to this node.
    To(TileNode),
}

#[derive(Debug, Default)]
pub struct FlowFields {
    /// Each byte has the headings of two nodes, the earlier in its low half.
    headings: Vec<u8>,
    /// If this is not empty, `headings` has each different block once, and this has the number there of each block in turn.
    blocks: Vec<u16>,
    /// Each irregular move has its field's first byte, the node that it leaves and the one that it leads to, in order.
    irregular: Vec<(u32, TileNode, TileNode)>,
}

impl FlowFields {
    /// Returns the field that the next call of [`Self::add`] for a tile will begin with.
    pub fn next(&self, tile: &TileGraph) -> FlowField {
        FlowField { first_byte: self.headings.len() as u32, length: tile.node_count.div_ceil(2) as u32 }
    }

    /// Adds a field for each of the first `lanes` of a tile's ways.
    pub fn add(&mut self, tile: &TileGraph, ways: &[Ways], lanes: usize) {
        let heading = |first_edge: u32| {
            tile.edges
                .get(first_edge as usize / 2)
                .map_or(NO_MOVE, |edge| edge.headings[first_edge as usize % 2])
        };
        for lane in 0..lanes {
            let first_byte = self.headings.len() as u32;
            for (pair, first) in ways.chunks(2).zip((0..).step_by(2)) {
                let mut byte = 0;
                for (ways, number) in pair.iter().zip(0..) {
                    let first_edge = ways.first_edges[lane];
                    byte |= heading(first_edge) << (4 * number);
                    if heading(first_edge) == IRREGULAR {
                        let to = tile.edges[first_edge as usize / 2].ends[1 - first_edge as usize % 2];
                        self.irregular.push((first_byte, first + number, to));
                    }
                }
                self.headings.push(byte);
            }
        }
    }

    /// Returns the move from a node, or `None` at the field's portal and where no way leads there.
    #[inline(always)]
    pub fn move_from(&self, field: FlowField, node: TileNode) -> Option<Move> {
        let mut index = field.first_byte as usize + usize::from(node / 2);
        if let Some(&block) = self.blocks.get(index / BLOCK_BYTES) {
            index = usize::from(block) * BLOCK_BYTES + index % BLOCK_BYTES;
        }
        match self.headings[index] >> (4 * (node % 2)) & 15 {
            heading @ 0..IRREGULAR => Some(Move::Step(heading)),
            IRREGULAR => Some(Move::To(self.irregular_move(field, node))),
            _ => None,
        }
    }

    #[cold]
    fn irregular_move(&self, field: FlowField, node: TileNode) -> TileNode {
        let index =
            self.irregular.partition_point(|&(first, from, _)| (first, from) < (field.first_byte, node));
        self.irregular[index].2
    }

    /// Stores equal blocks once, which on mostly open ground saves two thirds. No field may be added after this.
    pub fn share_blocks(&mut self) {
        let all = std::mem::take(&mut self.headings);
        debug_assert!(all.len().is_multiple_of(BLOCK_BYTES) && all.len() / BLOCK_BYTES <= u16::MAX.into());
        let mut numbers = HashMap::new();
        self.blocks = Vec::from_iter(all.chunks(BLOCK_BYTES).map(|block| {
            *numbers.entry(block).or_insert_with(|| {
                self.headings.extend_from_slice(block);
                (self.headings.len() / BLOCK_BYTES - 1) as u16
            })
        }));
    }

    pub fn shrink_to_fit(&mut self) {
        self.headings.shrink_to_fit();
        self.irregular.shrink_to_fit();
    }

    pub fn size_in_bytes(&self) -> usize {
        self.headings.len() + size_of_val(&*self.blocks) + size_of_val(&*self.irregular)
    }
}
