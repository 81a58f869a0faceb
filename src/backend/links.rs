//! Which links a query may use, and which islands they lead to.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use crate::geom::Vec3;
use crate::scene::{Area, Link, Profile};
use crate::sort::SharedSort;

/// Returns the links of an area that a profile may use, whatever the flags. A back end keeps this list, and
/// [`Movement::Link`](super::Movement::Link) counts in it.
pub fn links_for(area: &Area, profile: &Profile) -> Vec<Link> {
    area.links.iter().filter(|link| link.is_for(&profile.name)).cloned().collect()
}

/// Lists each way in which one of the wanted `links` can be taken, as the link's index, where it is entered and where it is
/// left. `place` returns `None` for an end that is not on legal ground, and that link is left out.
#[inline]
pub fn directions_where<Place: Copy>(
    links: &[Link],
    is_wanted: impl Fn(&Link) -> bool,
    place: impl Fn(Vec3) -> Option<Place>,
) -> impl Iterator<Item = (usize, Place, Place)> {
    let present = links.iter().enumerate().filter(move |(_, link)| is_wanted(link));
    let placed =
        present.filter_map(move |(index, link)| Some((index, place(link.entry)?, place(link.exit)?)));
    placed.flat_map(move |(index, entry, exit)| {
        std::iter::once((index, entry, exit)).chain(links[index].two_way.then_some((index, exit, entry)))
    })
}

/// The islands that can be reached from one by walking and by taking links.
pub struct LinkedIslands {
    start: u32,
    /// The start's island is kept apart, so that a query without links allocates nothing.
    others: BTreeSet<u32>,
}

impl LinkedIslands {
    /// Each of `links` leads from its first island to its second.
    #[inline]
    pub fn new(start: u32, links: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut links: Vec<(u32, u32)> = links.filter(|&(from, to)| from != to && to != start).collect();
        links.shared_sort();
        let (mut others, mut unexplored) = (BTreeSet::new(), SmallVec::from_buf([start]));
        while let Some(island) = unexplored.pop() {
            let first = links.partition_point(|&(from, _)| from < island);
            let leaving = links[first..].iter().take_while(|&&(from, _)| from == island);
            unexplored.extend(leaving.map(|&(_, to)| to).filter(|&to| others.insert(to)));
        }
        Self { start, others }
    }

    #[inline]
    pub fn contains(&self, island: u32) -> bool {
        island == self.start || self.others.contains(&island)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        std::iter::once(self.start).chain(self.others.iter().copied())
    }
}
