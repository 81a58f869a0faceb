//! Chooses what finds the cheapest paths on ground of one cost.

use super::subgoal_graph::SubgoalGraph;
use super::visibility::SightLabels;
use crate::error::Error;
use crate::surface::Surface;
use crate::surface::build::context::BuildContext;
use crate::surface::tiles::tile::PAGE_FLOORS;

/// With the fast search, a surface gets an index only if it has at most this many floors. On a larger one the lines of sight are
/// long, and the portals are quicker.
const FLOORS_BESIDE_PORTALS: usize = 1 << 18;

#[derive(Debug)]
pub enum Index {
    Subgoals(SubgoalGraph),
    /// These are several times quicker than the subgoals, but slower to compile, so only the fast search has them.
    Labels(SightLabels),
}

impl Index {
    /// Returns `None` if neither kind suits the surface.
    pub fn build(surface: &Surface, is_fast: bool, context: &BuildContext) -> Result<Option<Self>, Error> {
        if is_fast && surface.tiling.table.pages.len() * PAGE_FLOORS as usize > FLOORS_BESIDE_PORTALS {
            return Ok(None);
        }
        if is_fast && let Some(labels) = SightLabels::build(surface, context)? {
            return Ok(Some(Self::Labels(labels)));
        }
        Ok(SubgoalGraph::build(surface, context)?.map(Self::Subgoals))
    }

    pub fn size_in_bytes(&self) -> usize {
        match self {
            Self::Subgoals(graph) => graph.size_in_bytes(),
            Self::Labels(labels) => labels.size_in_bytes(),
        }
    }
}
