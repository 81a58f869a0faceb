//! Presents a surface to the searches with many ends, as the moves of the exact search with their true costs.

use super::reach::Reach;
use super::{Finder, FloorPath, Goal, PathNode};
use crate::backend::flood::NodeGraph;
use crate::backend::rules::Rules;
use crate::backend::{Path, Smoothing};
use crate::geom::{Cell, Frame, Vec2, Vec3};
use crate::scene::Terrain;
use crate::search::dijkstra::{Moves, NO_STEP};
use crate::search::{Ending, Node};
use crate::surface::ground::{Ground, Place, Step};
use crate::watchdog::{Interrupted, Watchdog};

pub struct FloorGraph<'a> {
    pub ground: &'a Ground<'a>,
    pub is_backward: bool,
}

impl Moves for FloorGraph<'_> {
    fn node_limit(&self) -> usize {
        self.ground.floors.id_limit()
    }

    #[inline(always)]
    fn for_each_move(&self, from: Node, _: u8, mut visit: impl FnMut(Node, f64, u8)) -> usize {
        let (ground, rules) = (self.ground, &self.ground.surface.rules);
        let factor = |floor: Node, terrain: Terrain| match ground.may_have_surcharge(floor) {
            true => ground.factor(floor),
            false => rules.terrains.of(terrain).factor,
        };
        // A step costs by the floor that it enters, which for a backward graph is this one.
        let own = self.is_backward.then(|| factor(from, ground.floors[from].terrain));
        ground.for_each_step(
            from,
            #[inline(always)]
            |Step { heading, to, terrain }| {
                let length = if heading >= 4 { rules.diagonal_cost } else { 1.0 };
                visit(to, length * own.unwrap_or_else(|| factor(to, terrain)), heading as u8 ^ 2);
            },
        );
        ground.for_each_link(from, self.is_backward, |link| visit(link.to, ground.true_cost(&link), NO_STEP));
        24
    }
}

impl NodeGraph for FloorGraph<'_> {
    type Place = Place;
    const HAS_FLOORS: bool = true;
    const HAS_UNKNOWN_GAPS: bool = true;

    fn frame(&self) -> &Frame {
        self.ground.floors.frame
    }

    fn rules(&self) -> &Rules {
        &self.ground.surface.rules
    }

    fn as_start(&self, place: Place) -> Place {
        self.ground.resumed_in_passage(place)
    }

    fn other_starts(
        &self,
        start: Place,
        is_wanted: impl Fn(Node) -> bool,
        watchdog: &mut Watchdog,
    ) -> Result<Vec<Place>, Interrupted> {
        let (ground, mut others) = (self.ground, Vec::new());
        let mut reach = Reach::new(ground, start, watchdog)?;
        for node in ground.nodes_for_another_start(start) {
            watchdog.spend(64)?;
            if is_wanted(node) && ground.can_walk_to(start.spot, node) && !reach.has(node, watchdog)? {
                others.push(Place { centre: node, ..start });
            }
        }
        Ok(others)
    }

    fn node_of(&self, place: Place) -> Node {
        place.centre
    }

    fn place_at(&self, node: Node) -> Place {
        self.ground.place_at_centre(node)
    }

    #[inline(always)]
    fn position(&self, node: Node) -> Vec2 {
        self.ground.centre(node).at
    }

    fn cell_of(&self, node: Node) -> Option<Cell> {
        self.ground.floors.is_floor(node).then(|| self.ground.floors.cell(node))
    }

    fn centres_of(&self, cell: Cell) -> impl Iterator<Item = Node> {
        self.ground.floors.in_cell(cell).filter(|&floor| self.ground.is_open(floor))
    }

    fn is_within(&self, node: Node, middle: Vec3, distance: f64) -> bool {
        self.ground.floors.is_floor(node) && self.ground.is_near(self.place_at(node).point, middle, distance)
    }

    fn links(&self) -> impl Iterator<Item = (Node, Node, f64)> {
        let enabled = self.ground.state.links.all.iter().filter(|link| self.ground.is_enabled(link, false));
        enabled.map(|link| (link.from, link.to, self.ground.true_cost(link)))
    }

    fn with_path<T>(
        &self,
        nodes: &[Node],
        ends: (Place, Place),
        smoothing: Smoothing,
        watchdog: &mut Watchdog,
        read: impl FnOnce(Path<Vec3>) -> T,
    ) -> Result<T, Interrupted> {
        let mut path = FloorPath::take();
        path.floors.clear();
        path.floors.push(PathNode::walked(nodes[0]));
        self.ground.push_steps(nodes, &mut path.floors);
        path.finder = Finder::Steps;
        let search = (Goal { floor: nodes[nodes.len() - 1], within: None }, u32::MAX, Ending::Reached);
        self.ground.with_waypoints((&mut path, search), ends, smoothing, watchdog, read)
    }
}
