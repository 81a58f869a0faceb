//! Seeded levels of all three kinds, with doors, terrain and links. Lengths are in cells until a level is placed.

use std::f64::consts::{SQRT_2, TAU};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::site::{Xyz, at, mesh, quad, turned, wall};
use crate::support::soup::rotated;
use crate::support::*;

pub struct Level {
    pub scene: Value,
    pub cell_size: f64,
    pub is_flat: bool,
    /// Whether its matches have boxes among their obstacles.
    has_boxes: bool,
    /// These world points are worth going to: they lie on the stairs, in the doorways and so on.
    spots: Vec<Xyz>,
}

pub fn within(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + random.f64() * (high - low)
}

fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}

fn plus(a: Xyz, b: Xyz) -> Xyz {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

/// Returns no condition, or one on the flag `a` or `b`.
fn condition(random: &mut Rng) -> Value {
    match random.u8(..6) {
        0 => json!({"when": "a"}),
        1 => json!({"unless": "b"}),
        _ => json!({}),
    }
}

fn profile(random: &mut Rng, radius: f64, has_cells: bool) -> Value {
    let mut profile = json!({"radius": radius, "blocked_terrains": ["water"]});
    if random.u8(..3) == 0 {
        profile["terrain_costs"] = json!({"mud": pick(random, [0.5, 2., 5.])});
    }
    if random.u8(..6) == 0 {
        profile["slides_on"] = json!(["ice"]);
    }
    if has_cells && random.u8(..5) == 0 {
        profile["four_way"] = json!(true);
    }
    if has_cells && random.u8(..5) == 0 {
        profile["jump"] = json!({"over": ["water"], "max_cells": 4});
    }
    profile
}

impl Level {
    /// Returns a world point near something of interest. It may well be illegal.
    pub fn anywhere(&self, random: &mut Rng) -> Xyz {
        let spread = self.cell_size * pick(random, [0., 1., 3., 10.]);
        let [a, b] = [(); 2].map(|()| within(random, -spread, spread));
        plus(self.spots[random.usize(..self.spots.len())], if self.is_flat { [a, b, 0.] } else { [a, 0., b] })
    }

    fn with_links(mut self, random: &mut Rng) -> Self {
        let links = (0..pick(random, if self.has_boxes { [0, 0, 1, 4, 8] } else { [0, 0, 0, 1, 4] })).map(|index| {
            let (entry, exit) = (self.anywhere(random), plus(self.anywhere(random), [self.cell_size / 7., 0., 0.]));
            let cost = self.cell_size * within(random, 1., 40.);
            let link = json!({"name": format!("link {index}"), "entry": at(entry), "exit": at(exit), "cost": cost, "two_way": random.bool()});
            with(link, condition(random))
        });
        self.scene["variants"]["default"]["links"] = links.collect();
        self
    }

    /// Makes rooms with slanted walls, doorways, corridors, pillars and patches of terrain. `kind` is a flat one.
    pub fn flat(kind: &str, random: &mut Rng) -> Self {
        let size = pick(random, [1., 16., 0.25, 0.3]);
        let radius = pick(random, [0., 0., 0.3, 0.5, 0.7, 0.9, 1.3, 1.5]);
        // Half the levels lie along the cells' own edges, where rounding matters most.
        let is_square = random.bool();
        let far = pick(random, [0., 0., 100., 9900.]);
        let origin = [(); 2].map(|()| within(random, -far, far).round());
        let world = |[x, y]: [f64; 2]| ((origin[0] + x) * size, (origin[1] + y) * size);
        let length = |random: &mut Rng, low: f64, high: f64| {
            if is_square { within(random, low, high).round().max(1.) } else { within(random, low, high) }
        };
        let (x, y) = world([0., 0.]);
        let (mut walkable, mut blocked) = (vec![rect(x, y, 48. * size, 48. * size)], Vec::new());
        let mut spots = Vec::from_iter((0..6).map(|_| [(); 2].map(|()| within(random, 0., 48.))));
        for _ in 0..random.usize(3..12) {
            let middle = [(); 2].map(|()| length(random, 2., 46.));
            let angle = if is_square { f64::from(random.u8(..4)) / 4. } else { random.f64() } * TAU;
            let (sine, cosine) = angle.sin_cos();
            let (sine, cosine) = if is_square { (sine.round(), cosine.round()) } else { (sine, cosine) };
            let slab = |from: f64, to: f64, depth: f64| {
                let corners = [(from, 0.), (to, 0.), (to, depth), (from, depth)].map(|(u, v)| {
                    world([middle[0] + u * cosine - v * sine, middle[1] + u * sine + v * cosine])
                });
                json!({"polygon": outline(&corners)})
            };
            spots.push(middle);
            match random.u8(..6) {
                0 => {
                    let (x, y) = world(middle);
                    let pillar =
                        json!({"circle": {"x": x, "y": y, "radius": length(random, 0.6, 5.) * size}});
                    blocked.push(with(pillar, condition(random)));
                }
                1 | 2 => {
                    let terrain = pick(random, ["mud", "ice", "water"]);
                    let patch = slab(0., length(random, 4., 30.), length(random, 1., 8.));
                    walkable.push(with(with(patch, json!({"terrain": terrain})), condition(random)));
                }
                _ => {
                    let (gap, depth) =
                        (length(random, 2. * radius + 0.1, 2. * radius + 2.), length(random, 1., 6.));
                    blocked.push(slab(-length(random, 3., 30.), 0., depth));
                    blocked.push(with(slab(gap, gap + length(random, 3., 30.), depth), condition(random)));
                }
            }
        }
        let scene = json!({
            "kind": kind,
            "cell_size": size,
            "variants": {"default": {"walkable": walkable, "blocked": blocked}},
            "profiles": {"default": profile(random, radius * size, kind == "grid")},
        });
        let spots = spots.into_iter().map(world).map(|(x, y)| [x, y, 0.]).collect();
        Self { scene, cell_size: size, is_flat: true, has_boxes: false, spots }.with_links(random)
    }

    /// Makes a yard, in metres, with some of: stairs, a spiral, an upper storey, doorways and rough ground.
    pub fn surfaces(random: &mut Rng) -> Self {
        let size = pick(random, [0.25, 0.25, 0.25, 0.3, 0.5]);
        let far = size * pick(random, [0., 0., 100., 9900.]);
        let mut yard = Yard {
            is_square: random.bool(),
            size,
            radius: pick(random, [0., 0., 0.1, 0.125, 0.3, 0.4, 0.55]),
            origin: [(); 3].map(|()| (within(random, -far, far) / size).round() * size),
            ..Yard::default()
        };
        if random.u8(..5) == 0 {
            yard.rough_ground(random);
        } else {
            yard.quads.push(quad(yard.origin, 14., 14.));
            yard.spots.extend(
                (0..3).map(|_| plus(yard.origin, [within(random, -7., 7.), 0., within(random, -7., 7.)])),
            );
        }
        let count = random.usize(1..5);
        Self::of_yard(yard, (count, 4.), random)
    }

    /// Makes a square of 40 m with many of the same things, and some wide patches of terrain. It is several tiles across.
    pub fn town(random: &mut Rng) -> Self {
        let (size, radius) = (pick(random, [0.25, 0.25, 0.3]), pick(random, [0., 0.125, 0.3, 0.4, 0.55]));
        let mut yard = Yard { is_square: random.u8(..4) == 0, size, radius, ..Yard::default() };
        yard.quads.push(quad(yard.origin, 40., 40.));
        for _ in 0..random.u8(2..6) {
            let [x, z] = [(); 2].map(|()| within(random, -9., 9.));
            let field = quad([x, 0., z], within(random, 1., 6.), within(random, 4., 20.));
            yard.quads.push(with(
                with(turned(field, [0., within(random, 0., 180.), 0.]), json!({"terrain": "mud"})),
                condition(random),
            ));
        }
        yard.spots.extend((0..30).map(|_| [within(random, -20., 20.), 0., within(random, -20., 20.)]));
        let count = random.usize(6..20);
        Self::of_yard(yard, (count, 12.), random)
    }

    /// Makes a town or a yard whose profile has the fast search and one cost, so that it gets labels. Only its links depend on flags.
    pub fn arena(random: &mut Rng) -> Self {
        let mut level = if random.u8(..3) == 0 { Self::town(random) } else { Self::surfaces(random) };
        let profile = level.scene["profiles"]["default"].as_object_mut().unwrap();
        profile.retain(|field, _| !["terrain_costs", "four_way", "jump"].contains(&field.as_str()));
        profile.insert("search".into(), json!("fast"));
        profile.insert("diagonal_cost".into(), json!(pick(random, [1.4, 1.4, SQRT_2, 1., 2.])));
        for list in ["surfaces", "walls", "meshes"] {
            for part in level.scene["variants"]["default"][list].as_array_mut().unwrap() {
                part.as_object_mut().unwrap().retain(|field, _| field != "when" && field != "unless");
            }
        }
        level
    }

    /// Returns a match: some flags, and maybe some obstacles. Those are soft or have no size only if the level has cells.
    pub fn world(&self, has_cells: bool, random: &mut Rng) -> Value {
        let flags: Vec<&str> = ["a", "b"].into_iter().filter(|_| random.bool()).collect();
        let obstacles = (0..random.choice([0, 0, 2, 12]).unwrap()).map(|_| {
            let mut obstacle = json!({"at": at(self.anywhere(random))});
            if !has_cells || random.u8(..4) > 0 {
                obstacle["radius"] = json!(self.cell_size * within(random, 0.4, 2.2));
            }
            if has_cells && random.u8(..4) == 0 {
                obstacle["cost"] = json!(3);
            }
            obstacle
        });
        let mut obstacles = Vec::from_iter(obstacles);
        for _ in 0..if self.has_boxes { obstacles.len() / 2 } else { 0 } {
            let (size, turn) = (
                [within(random, 0.1, 6.), within(random, 0.5, 4.), within(random, 0.1, 1.5)],
                within(random, 0., 180.),
            );
            obstacles.push(
                json!({"at": at(self.anywhere(random)), "size": at(size), "rotation": at([0., turn, 0.])}),
            );
        }
        json!({"flags": flags, "ignore_unknown_flags": true, "obstacles": obstacles})
    }

    /// Adds `count` things to a yard, each up to `spread` from its middle.
    fn of_yard(mut yard: Yard, (count, spread): (usize, f64), random: &mut Rng) -> Self {
        let size = yard.size;
        for _ in 0..count {
            yard.turn =
                if yard.is_square { 90. * f64::from(random.u8(..4)) } else { within(random, 0., 360.) };
            yard.middle = [yard.length(random, -spread, spread), 0., yard.length(random, -spread, spread)];
            match random.u8(..6) {
                0 | 1 => yard.stairs(random),
                2 => yard.spiral(random),
                3 => yard.storey(random),
                4 => yard.doorway(random),
                _ => yard.patch(random),
            }
        }
        let scene = json!({
            "kind": "surfaces",
            "cell_size": size,
            "variants": {"default": {"surfaces": yard.quads, "walls": yard.walls, "meshes": yard.meshes}},
            "profiles": {"default": profile(random, yard.radius, true)},
        });
        Self { scene, cell_size: size, is_flat: false, has_boxes: count > 5, spots: yard.spots }
            .with_links(random)
    }
}

#[derive(Default)]
struct Yard {
    is_square: bool,
    size: f64,
    radius: f64,
    origin: Xyz,
    /// The part that is being added stands here, turned by so many degrees.
    middle: Xyz,
    turn: f64,
    quads: Vec<Value>,
    walls: Vec<Value>,
    meshes: Vec<Value>,
    spots: Vec<Xyz>,
}

impl Yard {
    fn length(&self, random: &mut Rng, low: f64, high: f64) -> f64 {
        let (value, half) = (within(random, low, high), self.size / 2.);
        if self.is_square { (value / half).ceil() * half } else { value }
    }

    fn placed(&self, point: Xyz) -> Xyz {
        plus(self.origin, plus(self.middle, rotated(point, [0., self.turn, 0.])))
    }

    /// Returns the top of a tread, and with a thickness all its other faces too.
    fn tread(&mut self, top: [Xyz; 4], thickness: f64) -> Vec<Vec<Xyz>> {
        let top = top.map(|corner| self.placed(corner));
        self.spots.push([0, 1, 2].map(|axis| top.iter().map(|corner| corner[axis] / 4.).sum()));
        let bottom = top.map(|corner| plus(corner, [0., -thickness, 0.]));
        let sides =
            (0..4).map(|side| vec![bottom[side], bottom[(side + 1) % 4], top[(side + 1) % 4], top[side]]);
        let rest = sides.chain([bottom.into_iter().rev().collect()]).filter(|_| thickness > 0.);
        [top.to_vec()].into_iter().chain(rest).collect()
    }

    /// The treads are bare planes, slabs, or blocks that stand on the ground.
    fn stairs(&mut self, random: &mut Rng) {
        let (rise, depth) = (pick(random, [0.15, 0.18, 0.2, 0.28, 0.3]), self.length(random, 0.2, 0.45));
        let (width, style, count) = (self.length(random, 0.8, 2.5), random.u8(..3), random.u32(2..14));
        let mut faces = Vec::new();
        for tread in 0..count {
            let (y, near) = (rise * f64::from(tread + 1), depth * f64::from(tread));
            let far = near + if tread + 1 == count { 1.5 } else { depth };
            let thickness = [0., 0.1, y][usize::from(style)];
            faces.extend(
                self.tread([[0., y, near], [0., y, far], [width, y, far], [width, y, near]], thickness),
            );
        }
        self.meshes.push(mesh(&faces));
    }

    fn spiral(&mut self, random: &mut Rng) {
        let (inner, outer) = (pick(random, [0.05, 0.15, 0.2, 0.5]), within(random, 1.4, 2.2));
        let (rise, per_turn) = (pick(random, [0.15, 0.18, 0.19, 0.25]), pick(random, [14., 16., 20.]));
        let (thickness, mut faces) = (pick(random, [0., 0.05]), Vec::new());
        for tread in (0..random.u32(8..60)).map(f64::from) {
            let corner = |radius: f64, tread_edge: f64| {
                rotated([radius, rise * (tread + 1.), 0.], [0., 360. * tread_edge / per_turn, 0.])
            };
            let top = [
                corner(inner, tread),
                corner(outer, tread),
                corner(outer, tread + 1.),
                corner(inner, tread + 1.),
            ];
            faces.extend(self.tread(top, thickness));
        }
        self.meshes.push(mesh(&faces));
    }

    /// A ramp leads up to a deck, which may be too low to walk under, and has a wall on it.
    fn storey(&mut self, random: &mut Rng) {
        let (height, slope) = (pick(random, [1., 1.8, 2.2, 3.]), pick(random, [20_f64, 30., 44.]));
        let (width, run) = (self.length(random, 1., 3.), height / slope.to_radians().tan());
        let deck = turned(quad(self.placed([0., height, -2.5]), 5., 5.), [0., self.turn, 0.]);
        let ramp = quad(self.placed([0., height / 2., run / 2.]), width, run.hypot(height));
        self.quads.extend([deck, with(turned(ramp, [slope, self.turn, 0.]), condition(random))]);
        let screen = wall(self.placed([self.length(random, -2., 2.), height + 1., -2.]), [3., 2., 0.2]);
        self.walls.push(with(turned(screen, [0., self.turn, 0.]), condition(random)));
        let spots = [[0., height, -4.], [1.5, height, -1.], [0., height / 2., run / 2.], [0., 0., -2.5]];
        self.spots.extend(spots.map(|spot| self.placed(spot)));
    }

    fn doorway(&mut self, random: &mut Rng) {
        let gap = (2. * self.radius * pick(random, [0.9, 1., 1.1, 1.2, 1.6])).max(within(random, 0., 0.3));
        let depth = pick(random, [0.05, 0.2, 1., 3.]);
        for side in [-1., 1.] {
            let width = self.length(random, 1., 9.);
            let jamb = wall(self.placed([side * (gap + width) / 2., 1., 0.]), [width, 3., depth]);
            self.walls.push(with(turned(jamb, [0., self.turn, 0.]), condition(random)));
        }
        self.spots.extend([-2., 0., 2.].map(|z| self.placed([0., 0., z])));
    }

    fn patch(&mut self, random: &mut Rng) {
        let middle = self.placed([0., pick(random, [0., 0., 0.1]), 0.]);
        let patch = turned(
            quad(middle, self.length(random, 0.4, 2.), self.length(random, 2., 14.)),
            [0., self.turn, 0.],
        );
        self.quads.push(with(
            with(patch, json!({"terrain": pick(random, ["mud", "ice", "water"])})),
            condition(random),
        ));
        self.spots.push(middle);
    }

    /// Hills with noise on them, of which some triangles are too steep.
    fn rough_ground(&mut self, random: &mut Rng) {
        let (spacing, noise, hills) =
            (pick(random, [0.4, 0.7]), pick(random, [0.05, 0.15, 0.3, 0.45]), random.f64());
        let mut vertex = |x: f64, z: f64| {
            plus(self.origin, [x, hills * (x / 1.5).sin() * (z / 2.).cos() + noise * random.f64(), z])
        };
        let line = || (-10..=10).map(|index| f64::from(index) * spacing);
        let rows: Vec<Vec<Xyz>> = line().map(|x| line().map(|z| vertex(x, z)).collect()).collect();
        let squares = (0..20).flat_map(|x| (0..20).map(move |z| (x, z)));
        let faces: Vec<_> = squares
            .map(|(x, z)| vec![rows[x][z], rows[x][z + 1], rows[x + 1][z + 1], rows[x + 1][z]])
            .collect();
        self.meshes.push(mesh(&faces));
        self.spots.extend(rows.iter().flatten().step_by(13));
    }
}
