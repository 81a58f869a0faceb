//! Finds the agents near a point, with a k-d tree that suits any mix of sizes.

use super::agent::Agent;
use super::crossing::is_aloft;
use crate::geom::{Extent, Vec2, Vec3};
use crate::sort::SharedSort;
use crate::watchdog::{Interrupted, Watchdog};

const LEAF_SIZE: usize = 8;
/// A search stops after this many agents, so that its work is bounded when all stand on one spot. Fewer than half as many discs
/// that are no smaller than an agent can be within its reach, unless they overlap.
const MOST_FOUND: usize = 64;
/// Agents count as contacts within this share of their radii's sum beyond where they could touch, for the sake of `rest`.
const CONTACT_MARGIN: f64 = 0.25;

#[derive(Clone, Copy)]
struct Item {
    at: Vec2,
    /// The agent stays within this distance of `at` in this substep, with its margin.
    reach: f64,
    bottom: f64,
    top: f64,
    agent: u32,
}

#[derive(Clone, Copy)]
struct Node {
    /// This box holds the centres under the node.
    extent: Extent,
    longest_reach: f64,
}

/// A balanced tree, in which node `n` has the children `2n` and `2n + 1`, each with half of its items.
pub struct Tree {
    items: Vec<Item>,
    nodes: Vec<Node>,
}

impl Tree {
    pub fn new(agents: &[Agent]) -> Self {
        let items = Vec::from_iter(agents.iter().zip(0..).map(|(agent, index)| {
            let (at, reach) =
                (agent.position(), agent.body.radius * (1.0 + CONTACT_MARGIN) + agent.motion.limit);
            Item { at: at.plan(), reach, bottom: at.z, top: at.z + agent.body.height, agent: index }
        }));
        let empty = Node { extent: Extent::around(&[Vec2::default()]), longest_reach: 0.0 };
        let mut tree =
            Self { nodes: vec![empty; 2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two()], items };
        if !agents.is_empty() {
            tree.split(1, 0, agents.len());
        }
        tree
    }

    fn split(&mut self, node: usize, first: usize, end: usize) {
        let items = &mut self.items[first..end];
        let (mut low, mut high, mut longest_reach) = (items[0].at, items[0].at, 0.0_f64);
        for Item { at, reach, .. } in &*items {
            (low, high) =
                (Vec2::new(low.x.min(at.x), low.y.min(at.y)), Vec2::new(high.x.max(at.x), high.y.max(at.y)));
            longest_reach = longest_reach.max(*reach);
        }
        self.nodes[node] = Node { extent: Extent { low, high }, longest_reach };
        if items.len() <= LEAF_SIZE {
            // The order within a leaf must not depend on how the standard library selects.
            return items.shared_sort_by_key(|item| item.agent);
        }
        let (is_wide, half) = (high.x - low.x >= high.y - low.y, items.len() / 2);
        let key = |item: &Item| if is_wide { item.at.x } else { item.at.y };
        items.select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)).then(a.agent.cmp(&b.agent)));
        self.split(2 * node, first, first + half);
        self.split(2 * node + 1, first + half, end);
    }

    /// Visits the agents on an agent's floor that can come within `range` of a point, roughly the nearest first.
    pub fn for_each_near(&self, agent: &Agent, at: Vec2, range: f64, mut visit: impl FnMut(usize)) {
        let probe = Item {
            at,
            reach: range,
            bottom: agent.at.z,
            top: agent.at.z + agent.body.height,
            agent: u32::MAX,
        };
        self.search(&probe, 0.0, |item| visit(item.agent as usize));
    }

    /// Visits the items that can touch a probe, and whose reach is at least `least_reach`.
    #[inline]
    fn search(&self, probe: &Item, least_reach: f64, mut visit: impl FnMut(&Item)) {
        let squared_distance = |node: usize| {
            let (Extent { low, high }, at) = (self.nodes[node].extent, probe.at);
            let gap = Vec2::new(
                (low.x - at.x).max(at.x - high.x).max(0.0),
                (low.y - at.y).max(at.y - high.y).max(0.0),
            );
            gap.dot(gap)
        };
        let (mut stack, mut depth, mut found) = ([(1_u32, 0, self.items.len() as u32); 32], 1, 0);
        while depth > 0 && found < MOST_FOUND {
            depth -= 1;
            let (node, first, end) = stack[depth];
            if (end - first) as usize <= LEAF_SIZE {
                for item in &self.items[first as usize..end as usize] {
                    let (way, range) = (probe.at.to(item.at), probe.reach + item.reach);
                    let is_level = (item.bottom < probe.top) & (probe.bottom < item.top);
                    if (way.dot(way) <= range * range) & is_level & (item.reach >= least_reach) {
                        found += 1;
                        visit(item);
                    }
                }
                continue;
            }
            let middle = first + (end - first) / 2;
            let mut children = [(2 * node, first, middle), (2 * node + 1, middle, end)]
                .map(|child| (squared_distance(child.0 as usize), child));
            if children[0].0 < children[1].0 {
                children.swap(0, 1);
            }
            for (distance, child) in children {
                let longest = self.nodes[child.0 as usize].longest_reach;
                stack[depth] = child;
                depth += usize::from(
                    (longest >= least_reach)
                        & (distance <= (probe.reach + longest) * (probe.reach + longest)),
                );
            }
        }
    }
}

/// For each agent, the others that it could touch in this substep. Each pair is in the lists of both.
pub struct Contacts {
    starts: Vec<u32>,
    others: Vec<u32>,
}

impl Contacts {
    pub fn new(tree: &Tree, agents: &[Agent], watchdog: &mut Watchdog) -> Result<Self, Interrupted> {
        let mut pairs = Vec::with_capacity(4 * agents.len());
        // The smaller of two agents finds the other, because a large one can touch any number of small ones.
        for item in &tree.items {
            watchdog.spend(MOST_FOUND)?;
            tree.search(item, item.reach, |other| {
                if (other.reach > item.reach || other.agent < item.agent)
                    && can_collide(&agents[item.agent as usize], &agents[other.agent as usize])
                {
                    pairs.push([item.agent, other.agent]);
                }
            });
        }
        let mut starts = vec![0; agents.len() + 1];
        pairs.iter().flatten().for_each(|&agent| starts[agent as usize] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut others = vec![0; 2 * pairs.len()];
        for (agent, other) in pairs.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]) {
            starts[agent as usize] -= 1;
            others[starts[agent as usize] as usize] = other;
        }
        Ok(Self { starts, others })
    }

    pub fn of(&self, agent: usize) -> impl Iterator<Item = usize> + use<'_> {
        self.others[self.starts[agent] as usize..self.starts[agent + 1] as usize]
            .iter()
            .map(|&other| other as usize)
    }
}

/// Lists the other agents that one could touch from within a range of a point. Unlike a search of the [`Tree`], it misses none.
pub fn within_range<'a>(
    index: usize,
    agents: &'a [Agent],
    (point, range): (Vec3, f64),
    watchdog: &mut Watchdog,
) -> Result<Vec<&'a Agent>, Interrupted> {
    watchdog.spend(agents.len())?;
    let is_near =
        |other: &Agent| point.plan().distance(other.at.plan()) < range + agents[index].touching(other);
    let others = agents[..index].iter().chain(&agents[index + 1..]);
    Ok(others.filter(|other| is_near(other)).collect())
}

fn can_collide(a: &Agent, b: &Agent) -> bool {
    let touching = a.touching(b);
    match (a.crossing, b.crossing) {
        _ if touching == 0.0 => false,
        (None, None) => true,
        (Some(first), Some(second)) => first.to.distance(second.to) < touching,
        _ => !is_aloft(a, touching) && !is_aloft(b, touching),
    }
}
