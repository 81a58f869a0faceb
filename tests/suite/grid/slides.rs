//! `MoveAlong` against walls that are slanted or round, and so are steps on a grid.

use std::f64::consts::TAU;

use footpath::Navigator;
use footpath::proto::*;
use serde_json::json;

use crate::support::shapes::{distance, rounded, toward};
use crate::support::*;

const RADII: [f64; 4] = [0., 0.3, 0.6, 2.2];
const STRIDES: [f64; 4] = [0.2, 0.9, 3., 11.];

/// A character in a scene, which a game holds as 32-bit floats.
struct Character {
    navigator: Navigator,
    world: Option<World>,
}

impl Character {
    /// The mask is a square with `side` cells of 1, and zero is its middle.
    fn on_mask(side: i32, radius: f64, is_open: impl Fn(Xy) -> bool) -> Self {
        let line = || (0..side).map(|cell| f64::from(cell - side / 2) + 0.5);
        let row = |y: f64| String::from_iter(line().map(|x| if is_open((x, y)) { '.' } else { '#' }));
        let navigator = navigator_with(json!({
            "cell_size": 1,
            "bounds": {"x": -side / 2, "y": -side / 2, "width": side, "height": side},
            "variants": {"default": {"mask": {"rows": Vec::from_iter(line().map(row))}}},
            "profiles": {"default": {"radius": radius}},
        }));
        Self { navigator, world: None }
    }

    /// Returns where the character is after each of some equal pushes. No move may be too long, or end on illegal ground.
    fn pushed(&self, mut at: Xy, heading: f64, stride: f64, ticks: usize) -> Vec<Xy> {
        let tick = |_| {
            let (start, target) = (point(at), point(rounded(toward(at, heading, stride))));
            let request = MoveAlongRequest {
                scene: SCENE.into(),
                world: self.world.clone(),
                start,
                target,
                ..Default::default()
            };
            let moved = self.navigator.move_along(&request).unwrap();
            let end = xy(moved.point);
            assert!(!moved.start_snapped && distance(at, end) <= stride + 1e-4, "{request:?} {moved:?}");
            at = rounded(end);
            at
        };
        (0..ticks).map(tick).collect()
    }

    /// Returns where the character is once it has been pushed for this distance.
    fn after(&self, start: Xy, heading: f64, stride: f64, length: f64) -> Xy {
        self.pushed(start, heading, stride, (length / stride).ceil() as usize).pop().unwrap()
    }
}

fn along((x, y): Xy, heading: f64) -> f64 {
    x * heading.cos() + y * heading.sin()
}

#[test]
fn a_move_slides_to_the_end_of_a_gently_slanted_wall() {
    let wall = json!({"polygon": outline(&[(0., 150.), (200., 125.), (200., 200.), (0., 200.)])});
    let area = json!({"walkable": [rect(0., 0., 200., 200.)], "blocked": [wall]});
    let navigator = navigator_with(json!({"cell_size": 10, "variants": {"default": area}}));
    let (x, y) = Character { navigator, world: None }.after((10., 140.), 0., 2., 300.);
    assert!((x - 199.9).abs() < 1e-3 && (125.0..130.0).contains(&y), "{x}, {y}");
}

#[test]
fn a_move_slides_along_a_slanted_wall_at_about_the_pace_of_the_true_wall() {
    let mut random = fastrand::Rng::with_seed(0);
    for (degrees, radius) in
        [7., 20., 30., 45., 70., 83.].into_iter().flat_map(|wall| RADII.map(|radius| (wall, radius)))
    {
        let wall = (degrees + 90. * f64::from(random.u8(..4))).to_radians();
        let inward = wall + TAU / 4.;
        let character = Character::on_mask(120, radius, |cell| along(cell, inward) < 0.01);
        // These are the eight ways of the arrow keys.
        for (heading, stride) in
            (0..8).flat_map(|key| STRIDES.map(|stride| (f64::from(key) * TAU / 8., stride)))
        {
            let (pace, pressure) = ((heading - wall).cos(), (heading - inward).cos());
            if pressure < 0.1 {
                continue;
            }
            let start = toward((0., 0.), inward, -radius - 1.);
            let end = character.after(start, heading, stride, 44.);
            let case = format!(
                "wall {}, heading {}, radius {radius}, stride {stride}: {end:?}",
                wall.to_degrees(),
                heading.to_degrees()
            );
            let (slid, expected) = (along(end, wall) * pace.signum(), 44. * pace.abs());
            assert!(
                (0.55 * expected - 1.0..=1.25 * expected + 1.).contains(&slid),
                "{case}: {slid} for {expected}"
            );
            assert!((-radius - 2.0..0.8).contains(&along(end, inward)), "{case}");
        }
    }
}

#[test]
fn a_move_slides_round_a_pillar_and_a_round_obstacle() {
    for (size, radius) in
        [2., 3.2, 5., 8.6, 20.].into_iter().flat_map(|size| RADII.map(|radius| (size, radius)))
    {
        let pillar = Character::on_mask(64, radius, |cell| distance(cell, (0., 0.)) > size);
        let world = Some(message(json!({"obstacles": [{"at": {}, "radius": size}]})));
        let crowd = Character { world, ..Character::on_mask(64, radius, |_| true) };
        for (index, (share, stride)) in [0.1, -0.3, 0.6, -0.9]
            .into_iter()
            .flat_map(|share| STRIDES.map(|stride| (share, stride)))
            .enumerate()
        {
            let heading = index as f64 * 1.25 * TAU;
            let start = toward(toward((0., 0.), heading, -size - 4.), heading + TAU / 4., share * size);
            for character in [&pillar, &crowd] {
                let end = character.after(start, heading, stride, 6. * size + 50.);
                assert!(
                    along(end, heading) > size,
                    "size {size}, radius {radius}, stride {stride}: {start:?} to {end:?}"
                );
            }
        }
    }
}

#[test]
fn a_move_slides_to_the_far_side_of_a_round_room_and_rests_there() {
    for (size, radius) in [6.3, 12., 25.].into_iter().flat_map(|size| RADII.map(|radius| (size, radius))) {
        let character = Character::on_mask(56, radius, |cell| distance(cell, (0., 0.)) < size);
        for (key, stride) in (0..8).zip(STRIDES.into_iter().cycle().skip(size as usize)) {
            let heading = f64::from(key) * TAU / 8.;
            let start = toward((0., 0.), heading + TAU / 4., size - radius - 1.);
            let trail = character.pushed(start, heading, stride, (9. * size / stride) as usize + 9);
            let [.., before, end] = trail[..] else { unreachable!() };
            let case =
                format!("size {size}, radius {radius}, key {key}, stride {stride}: {before:?}, {end:?}");
            assert!(
                along(end, heading) > 0.93 * (size - radius) - 1. && distance(before, end) < 1e-3,
                "{case}"
            );
        }
    }
}

#[test]
fn a_move_stops_at_a_wall_that_it_meets_square_on_and_in_a_true_corner() {
    let block = |(x, y): Xy, (left, right): Xy, (low, high): Xy| left < x && x < right && low < y && y < high;
    let walls: [(&str, &dyn Fn(Xy) -> bool); 7] = [
        ("one cell", &|cell| block(cell, (0., 1.), (0., 1.))),
        ("the end of a thin wall", &|cell| block(cell, (0., 1.), (0., 20.))),
        ("the end of a thick wall", &|cell| block(cell, (0., 5.), (0., 20.))),
        ("a wall with cut corners", &|(x, y)| {
            block((x, y), (0., 9.), (-1., 9.)) || block((x, y), (1., 9.), (-2., 10.))
        }),
        ("a pilaster", &|cell| cell.1 > 1. || block(cell, (0., 3.), (0., 1.))),
        ("one jog in a wall", &|(x, y)| y > 1. || (x > 0. && y > 0.)),
        ("stairs of large tiles", &|(x, y)| (x / 3.).floor() + ((y + 1.) / 3.).floor() >= 0.),
    ];
    for ((name, is_wall), radius) in walls.into_iter().flat_map(|wall| [0., 0.3].map(|radius| (wall, radius)))
    {
        let character = Character::on_mask(24, radius, |cell| !is_wall(cell));
        for stride in STRIDES {
            let end = character.after((-3., 0.4), 0., stride, 30.);
            assert!(
                distance(end, (-radius, 0.4)) < 0.011,
                "{name}, radius {radius}, stride {stride}: {end:?}"
            );
        }
    }
    for (wall, radius) in
        [20_f64, 33., 45.].into_iter().flat_map(|wall| RADII.map(|radius| (wall.to_radians(), radius)))
    {
        let character = Character::on_mask(60, radius, |cell| along(cell, wall) < 0.01);
        let end = character.after(toward((0., 0.), wall, -4.), wall, 0.5, 60.);
        assert!(along(end, wall + TAU / 4.).abs() < 1., "wall {wall}, radius {radius}: {end:?}");
    }
}

#[test]
fn a_steady_push_comes_to_rest_and_never_passes_a_wall() {
    let (mut complaints, mut pushes) = (Vec::new(), 0);
    for (seed, mut random) in seeds(40) {
        let radius = RADII[random.usize(..4)];
        let sides =
            Vec::from_iter((0..random.usize(2..7)).map(|_| (random.f64() * TAU, 4. + random.f64() * 8.)));
        let pillars = Vec::from_iter(
            (0..random.usize(..9))
                .map(|_| (toward((0., 0.), random.f64() * TAU, 7. + random.f64() * 6.), random.f64() * 3.)),
        );
        // Each wall is as thin as it can be, and has ground behind it.
        let is_open = |cell: Xy| {
            let is_in = |&(normal, offset): &(f64, f64)| {
                (0.0..normal.cos().abs().max(normal.sin().abs())).contains(&(along(cell, normal) - offset))
            };
            !sides.iter().any(is_in) && pillars.iter().all(|&(centre, size)| distance(cell, centre) > size)
        };
        let character = Character::on_mask(28, radius, is_open);
        for stride in STRIDES {
            let heading = if random.bool() { f64::from(random.u8(..8)) / 8. } else { random.f64() } * TAU;
            let trail = character.pushed((0., 0.), heading, stride, (200. / stride) as usize + 30);
            let is_inside = |&at: &Xy| sides.iter().all(|&(normal, offset)| along(at, normal) < offset + 0.8);
            assert!(trail.iter().all(is_inside), "seed {seed}, stride {stride}");
            // It may still be creeping along a wall that is nearly square on, but must not go back and forth.
            let last = &trail[trail.len() - 12..];
            let travelled: f64 = last.windows(2).map(|pair| distance(pair[0], pair[1])).sum();
            if travelled > 2. * distance(last[0], last[11]) + 0.02 {
                complaints.push(format!(
                    "seed {seed}, radius {radius}, stride {stride}, heading {heading}: {:.3?}",
                    &last[6..]
                ));
            }
            pushes += 1;
        }
    }
    assert!(complaints.is_empty(), "of {pushes}:\n{}", complaints.join("\n"));
}
