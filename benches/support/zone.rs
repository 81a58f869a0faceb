//! A generated outdoor zone, in metres with y up: hills, a road, trees, and a building of two storeys with doors.

use std::f64::consts::TAU;

use fastrand::Rng;
use footpath::proto::{Point, Profile, Scene, SceneKind, Search, TriangleMesh, WalkArea, Wall};

/// The hills are a grid of squares with this side, each cut into two triangles.
const SPACING: f64 = 2.0;
const ROAD_WIDTH: f64 = 6.0;
/// There is a tree for every so many square metres, which makes 600 in a zone of 500 m.
const AREA_PER_TREE: f64 = 416.0;
const STOREY: f64 = 3.0;
/// The building has this many doors, each shut by the flag [`zone_door`].
pub const ZONE_DOORS: usize = 5;
/// Ground costs this many times as much as the road.
pub const OFF_ROAD_COST: u8 = 2;

/// Returns the name of the flag that shuts a door.
pub fn zone_door(number: usize) -> String {
    format!("door {number}")
}

/// A square zone, from the origin.
#[derive(Clone, Copy)]
pub struct Zone {
    /// This is in metres.
    pub side: f64,
}

/// Adds a convex face that is anticlockwise from its front.
fn add_face(mesh: &mut TriangleMesh, corners: &[[f64; 3]]) {
    let first = mesh.vertices.len() as u32 / 3;
    mesh.vertices.extend(corners.as_flattened());
    mesh.indices
        .extend((2..corners.len() as u32).flat_map(|corner| [first, first + corner - 1, first + corner]));
}

/// Adds a closed upright prism. Its outline must be anticlockwise as seen from above.
fn add_prism(mesh: &mut TriangleMesh, outline: &[[f64; 2]], bottom: f64, top: f64) {
    let at = |[x, z]: [f64; 2], y: f64| [x, y, z];
    for (&a, &b) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        add_face(mesh, &[at(a, bottom), at(b, bottom), at(b, top), at(a, top)]);
    }
    add_face(mesh, &Vec::from_iter(outline.iter().map(|&corner| at(corner, top))));
    add_face(mesh, &Vec::from_iter(outline.iter().rev().map(|&corner| at(corner, bottom))));
}

impl Zone {
    /// Returns the building's first corner, as x and z.
    pub fn site(self) -> [f64; 2] {
        [0.4 * self.side, 0.22 * self.side]
    }

    fn distance_from_building(self, x: f64, z: f64) -> f64 {
        (x - self.site()[0] - 10.0).hypot(z - self.site()[1] - 7.0)
    }

    /// Returns the height of the hills, which level out round the building.
    pub fn height(self, x: f64, z: f64) -> f64 {
        let hills = 7.0 * (x / 47.0).sin() * (z / 61.0).cos() + 1.5 * (x / 13.0 + z / 17.0).sin();
        hills * ((self.distance_from_building(x, z) - 18.0) / 40.0).clamp(0.0, 1.0)
    }

    fn is_on_road(self, x: f64, z: f64) -> bool {
        (z - 0.3 * self.side - 0.4 * x - 25.0 * (x / 70.0).sin()).abs() < ROAD_WIDTH / 2.0
    }

    /// Returns the open ground, and the road.
    fn ground(self) -> [TriangleMesh; 2] {
        let count = (self.side / SPACING) as usize;
        let mut meshes = [None, Some("road".to_owned())]
            .map(|terrain| (TriangleMesh { terrain, ..Default::default() }, vec![None; (count + 1).pow(2)]));
        for (column, row) in (0..count).flat_map(|row| (0..count).map(move |column| (column, row))) {
            let (mesh, numbers) = &mut meshes
                [usize::from(self.is_on_road((column as f64 + 0.5) * SPACING, (row as f64 + 0.5) * SPACING))];
            let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(across, down)| {
                let [x, z] = [column + across, row + down].map(|line| line as f64 * SPACING);
                *numbers[(row + down) * (count + 1) + column + across].get_or_insert_with(|| {
                    mesh.vertices.extend([x, self.height(x, z), z]);
                    mesh.vertices.len() as u32 / 3 - 1
                })
            });
            mesh.indices.extend([a, b, c, a, c, d]);
        }
        meshes.map(|(mesh, _)| mesh)
    }

    fn trees(self) -> TriangleMesh {
        let (mut mesh, mut random) = (TriangleMesh::default(), Rng::with_seed(1));
        let places = std::iter::repeat_with(|| {
            [random.f64() * self.side, random.f64() * self.side, 0.25 + 0.25 * random.f64()]
        });
        let places =
            places.filter(|&[x, z, _]| !self.is_on_road(x, z) && self.distance_from_building(x, z) > 16.0);
        for [x, z, radius] in places.take((self.side.powi(2) / AREA_PER_TREE) as usize) {
            let outline: [_; 8] = std::array::from_fn(|corner| {
                let (sine, cosine) = (TAU * corner as f64 / 8.0).sin_cos();
                [(x + radius * sine).clamp(0.0, self.side), (z + radius * cosine).clamp(0.0, self.side)]
            });
            add_prism(&mut mesh, &outline, self.height(x, z) - 1.0, self.height(x, z) + 6.0);
        }
        mesh
    }

    /// Returns a house of 20 x 14 m with two rooms on each storey and a stair between those, and its doors.
    fn building(self) -> (TriangleMesh, Vec<Wall>) {
        let ([x, z], mut mesh, mut doors) = (self.site(), TriangleMesh::default(), Vec::new());
        let mut block = |[west, east]: [f64; 2], [bottom, top]: [f64; 2], [north, south]: [f64; 2]| {
            let outline = [[west, north], [west, south], [east, south], [east, north]]
                .map(|[across, down]| [x + across, z + down]);
            add_prism(&mut mesh, &outline, bottom, top);
        };
        for north in [0.0, 13.7] {
            block([0.0, 20.0], [-0.5, 2.0 * STOREY], [north, north + 0.3]);
        }
        for (west, floor, has_door) in [
            (0.0, 0.0, true),
            (9.9, 0.0, true),
            (19.7, 0.0, true),
            (0.0, STOREY, false),
            (9.9, STOREY, true),
            (19.7, STOREY, true),
        ] {
            let heights = [floor - 0.1, floor + STOREY - 0.1];
            block([west, west + 0.3], heights, [0.3, if has_door { 6.3 } else { 7.7 }]);
            block([west, west + 0.3], heights, [7.7, 13.7]);
            let (center, size) =
                (Point::new_3d(x + west + 0.15, floor + 1.2, z + 7.0), Point::new_3d(0.2, 2.4, 1.4));
            doors.extend(has_door.then(|| Wall {
                center: Some(center),
                size: Some(size),
                when: zone_door(doors.len()),
                ..Default::default()
            }));
        }
        block([0.3, 22.0], [STOREY - 0.2, STOREY], [2.3, 13.7]);
        for tread in (1..=15).map(f64::from) {
            block(
                [2.0 + 0.3 * tread, if tread < 15.0 { 2.3 + 0.3 * tread } else { 9.9 }],
                [-0.1, tread * STOREY / 15.0],
                [0.3, 2.3],
            );
        }
        (mesh, doors)
    }

    /// Returns the scene `zone`, whose default profile has a radius of 0.35, pays more off the road, and takes the fast search.
    pub fn scene(self) -> Scene {
        let (building, walls) = self.building();
        let area = WalkArea {
            meshes: self.ground().into_iter().chain([self.trees(), building]).collect(),
            walls,
            ..Default::default()
        };
        let mut profile = Profile {
            radius: 0.35,
            terrain_costs: [("ground".into(), OFF_ROAD_COST.into())].into(),
            ..Default::default()
        };
        profile.set_search(Search::Fast);
        Scene {
            name: "zone".into(),
            kind: SceneKind::Surfaces.into(),
            variants: [("default".into(), area)].into(),
            profiles: [("default".into(), profile)].into(),
            ..Default::default()
        }
    }

    /// Returns two points on the ground that are `length` apart as seen from above.
    pub fn random_ends(self, length: f64, random: &mut Rng) -> [Point; 2] {
        loop {
            let ([x, z], (sine, cosine)) =
                ([(); 2].map(|()| random.f64() * self.side), (TAU * random.f64()).sin_cos());
            let ends = [[x, z], [x + length * cosine, z + length * sine]];
            if ends.as_flattened().iter().all(|value| (1.0..self.side - 1.0).contains(value)) {
                return ends.map(|[x, z]| Point::new_3d(x, self.height(x, z), z));
            }
        }
    }
}
