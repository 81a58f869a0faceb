//! A tile together with its portals, which is what surfaces share and what a flag replaces.

use std::sync::Arc;

use super::search::portals::tile_portals::TilePortals;
use super::tiles::tile::Tile;

#[derive(Clone, Debug)]
pub struct Form {
    pub tile: Arc<Tile>,
    /// This is `None` if the profile has the exact search, or if the tile would need too many portals.
    pub portals: Option<Arc<TilePortals>>,
}

impl Form {
    pub fn size_in_bytes(&self) -> usize {
        self.tile.size_in_bytes() + self.portals.as_ref().map_or(0, |portals| portals.size_in_bytes())
    }
}
