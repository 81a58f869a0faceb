//! The connected components of the open floors, when there are no obstacles.
//!
//! An island is a piece of ground that walking alone joins. A region is a set of islands that jumps join. Authored links
//! may depend on flags and work one way, so each query follows those for itself.

use super::passages::Passages;
use super::{FloorId, Floors, mark};
use crate::surface::search::links::{LinkKind, OffMeshLinks};

const UNLABELLED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Islands {
    /// The region of each open floor.
    regions: Vec<u32>,
    /// This counts the islands that have an open centre.
    pub count: u32,
    pub open_floors: u32,
}

/// The parent of each floor in a union-find forest. The root of a set is its first floor.
struct Forest(Vec<FloorId>);

impl Forest {
    fn root(&mut self, mut floor: FloorId) -> FloorId {
        while self.0[floor as usize] != floor {
            self.0[floor as usize] = self.0[self.0[floor as usize] as usize];
            floor = self.0[floor as usize];
        }
        floor
    }

    /// Joins the sets of two floors, and returns the root.
    fn join(&mut self, a: FloorId, b: FloorId) -> FloorId {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}

impl Islands {
    pub fn label(floors: &Floors, passages: &Passages, links: &OffMeshLinks) -> Self {
        let mut forest = Forest(Vec::with_capacity(floors.all.len()));
        for (own, floor) in floors.all.iter().zip(0..) {
            // Every step works both ways, and sides 2 and 3 lead to earlier floors.
            let parent = |side: usize| own.can_step(side).then(|| forest.0[own.next[side] as usize]);
            let (left, below) = (parent(2), parent(3));
            forest.0.push(left.or(below).unwrap_or(floor));
            if let Some((left, below)) = left.zip(below).filter(|(left, below)| left != below) {
                forest.0[floor as usize] = forest.join(left, below);
            }
        }
        let join_by = |forest: &mut Forest, kind: LinkKind| {
            for link in links.all().iter().filter(|link| link.kind == kind) {
                forest.join(link.from, link.to);
            }
        };
        join_by(&mut forest, LinkKind::Passage);
        // The centres come first, so an island whose root is in a passage has none.
        let (mut count, mut open_floors) = (0, 0);
        for floor in floors.ids().filter(|&floor| floors[floor].is(mark::OPEN) && !passages.contains(floor)) {
            open_floors += 1;
            count += u32::from(forest.0[floor as usize] == floor);
        }
        join_by(&mut forest, LinkKind::Jump);

        // A parent is never later than its child, so it has its region already.
        let Forest(mut regions) = forest;
        let mut last_region = 0;
        for (floor, own) in floors.all.iter().enumerate() {
            regions[floor] = match regions[floor] as usize {
                _ if !own.is(mark::OPEN) => UNLABELLED,
                parent if parent < floor => regions[parent],
                _ => {
                    last_region += 1;
                    last_region
                }
            };
        }
        Self { regions, count, open_floors }
    }

    /// Returns the region of a floor, which must be open.
    #[inline]
    pub fn region(&self, floor: FloorId) -> u32 {
        debug_assert!(self.regions[floor as usize] != UNLABELLED);
        self.regions[floor as usize]
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.regions)
    }
}
