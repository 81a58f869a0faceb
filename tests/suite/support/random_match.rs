//! Random terrain, profiles, links, flags and obstacles. The numbers are exact in binary, so that the
//! model and the product break ties alike.

use fastrand::Rng;
use footpath::Navigator;
use footpath::proto::*;
use serde_json::{Value, json};

use super::*;

const TERRAINS: [&str; 4] = ["ground", "~", "*", "="];
const FLAGS: [&str; 3] = ["a", "b", "c"];
const PROFILES: [&str; 3] = ["default", "p", "q"];

pub struct RandomMatch {
    pub random: Rng,
    pub scene: Scene,
    pub navigator: Navigator,
    size: (i32, i32),
    cell_size: f64,
}

impl RandomMatch {
    pub fn new(seed: u64) -> Self {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let (long, short) = (random.choice([9, 20, 30, 63, 65]).unwrap(), random.i32(5..22));
        let size = if random.bool() { (long, short) } else { (short, long) };
        let cell_size = random.choice([1.0, 8.0, 0.25]).unwrap();
        let mut this = Self { random, scene: Scene::default(), navigator: Navigator::new(), size, cell_size };
        let area = json!({
            "mask": this.mask(size, '.'),
            "walkable": this.some(8, |this| this.shape(true)),
            "paint": with(this.mask((6, 5), ' '), json!({"column": 2, "row": -1})),
            "blocked": this.some(4, |this| this.shape(false)),
            "links": this.links(),
        });
        let request = put_request(json!({
            "cell_size": cell_size,
            "bounds": {"x": -16, "y": 4, "width": f64::from(size.0) * cell_size, "height": f64::from(size.1) * cell_size},
            "variants": {"default": area},
            "profiles": PROFILES.into_iter().map(|name| (name, this.profile())).collect::<Value>(),
        }));
        this.scene = request.scene.clone().unwrap();
        this.navigator.put_scene(request).unwrap();
        this
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn some(&mut self, most: u32, mut make: impl FnMut(&mut Self) -> Value) -> Vec<Value> {
        (0..self.random.u32(..=most)).map(|_| make(self)).collect()
    }

    fn mask(&mut self, (columns, rows): (i32, i32), usual: char) -> Value {
        let rarity = self.pick(&[4, 12, 60, 1000]);
        let mut row = || {
            (0..columns)
                .map(|_| if self.one_in(rarity) { self.pick(&['#', '~', '~', '*', '=']) } else { usual })
                .collect()
        };
        json!({"rows": (0..rows).map(|_| row()).collect::<Vec<String>>(), "legend": {"~": "~", "*": "*", "=": "="}})
    }

    pub fn point(&mut self) -> Xy {
        let mut along = |count: i32| f64::from(self.random.i32(-4..count * 4 + 4)) / 4.0 * self.cell_size;
        (along(self.size.0) - 16.0, along(self.size.1) + 4.0)
    }

    fn rect(&mut self) -> Value {
        let (x, y) = self.point();
        let (width, height) =
            self.pick(&[(0.25, 0.5), (1., 1.), (1., 30.), (30., 2.), (4., 3.), (9., 9.), (2., 30.)]);
        rect(
            x - (width / 2.0_f64).floor() * self.cell_size,
            y - (height / 2.0_f64).floor() * self.cell_size,
            width * self.cell_size,
            height * self.cell_size,
        )
    }

    fn condition(&mut self) -> Value {
        let (when, unless) = self.pick(&[("", ""), ("", ""), ("a", ""), ("", "a"), ("b", "c"), ("c", "")]);
        json!({"when": when, "unless": unless})
    }

    fn shape(&mut self, is_ground: bool) -> Value {
        let terrain = if is_ground { self.pick(&TERRAINS) } else { "" };
        with(with(self.rect(), self.condition()), json!({"terrain": terrain}))
    }

    fn links(&mut self) -> Vec<Value> {
        let most = self.pick(&[0, 0, 3, 25]);
        self.some(most, |this| {
            let (entry, far) = (this.point(), this.point());
            let exit = if far == entry || this.one_in(5) { (entry.0 + this.cell_size, entry.1) } else { far };
            let link = json!({
                "name": this.pick(&["", "rope", "ferry"]),
                "entry": point(entry),
                "exit": point(exit),
                "cost": this.pick(&[None, Some(0.0), Some(0.5), Some(20.0)]),
                "two_way": this.random.bool(),
                "profiles": if this.one_in(4) { vec![this.pick(&PROFILES)] } else { vec![] },
            });
            with(link, this.condition())
        })
    }

    fn profile(&mut self) -> Value {
        let mut profile = json!({
            "radius": self.pick(&[0., 0., 0., 0.25, 0.5, 0.625, 1., 1.75]) * self.cell_size,
            "four_way": self.one_in(6),
            "diagonal_cost": self.pick(&[1.4, 1.4, 1.4, 1.4, 1.0625, 1., 1.9375, 2.]),
            "slides_on": if self.one_in(4) { vec!["*"] } else { vec![] },
        });
        if self.random.bool() {
            profile["terrain_costs"] =
                TERRAINS.into_iter().map(|name| (name, self.pick(&[1., 1., 0.3, 0.01, 2.5, 40.]))).collect();
        }
        if self.random.bool() {
            profile["blocked_terrains"] = json!(self.pick(&[&["~"][..], &["~", "="]]));
            if self.random.bool() {
                profile["jump"] = json!({"over": ["~"], "max_cells": self.random.u32(1..4), "cost": self.pick(&[None, Some(0.5), Some(1.0)])});
            }
        }
        profile
    }

    pub fn world(&mut self) -> World {
        let (most, may_be_soft) = (self.pick(&[0, 3, 12, 30]), self.one_in(3));
        let obstacles = self.some(most, |this| {
            let radius = this.pick(&[0., 0., 0.25, 1., 2.5]) * this.cell_size;
            let geometry = if this.one_in(8) {
                this.rect()
            } else {
                json!({"at": point(this.point()), "radius": radius})
            };
            let cost = this.pick(&[None, Some(1.0), Some(1.5), Some(8.0)]).filter(|_| may_be_soft);
            with(geometry, json!({"id": this.id(), "cost": cost}))
        });
        let flags: Vec<&str> = FLAGS.into_iter().filter(|_| self.random.bool()).collect();
        message(json!({"flags": flags, "obstacles": obstacles, "ignore_unknown_flags": true}))
    }

    fn id(&mut self) -> String {
        self.pick(&["", "0", "1", "2", "3", "4", "5", "6", "7", "8"]).to_owned()
    }

    pub fn route_request(&mut self, world: &World) -> RouteRequest {
        let (ignored, visits) = (self.pick(&[0, 1, 1, 12]), self.pick(&[0, 0, 0, 50]));
        RouteRequest {
            profile: self.pick(&PROFILES).into(),
            world: Some(world.clone()),
            ignore: (0..ignored).map(|_| self.id()).collect(),
            visited: (0..visits).filter_map(|_| point(self.point())).collect(),
            ..route_request(SCENE, self.point(), self.point())
        }
    }

    pub fn stop_within(&mut self) -> f64 {
        self.pick(&[0., 0., 0., 0.25, 1., 2.5, 7.]) * self.cell_size
    }
}
