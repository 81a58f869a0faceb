//! Stairs, spirals and rough ground, on which routes were once illegal or cut off.

use std::f64::consts::TAU;

use footpath::proto::*;
use footpath::{Limits, Navigator, read_scenes};
use serde_json::{Value, json};

use crate::support::site::*;
use crate::support::*;

/// Opens a scene or level file, by its path from the package's root.
pub fn opened(path: &str) -> Site {
    let scene = read_scenes([path], &Limits::default()).unwrap().remove(0).scene;
    let (navigator, common) = (Navigator::new(), json!({"scene": scene.name}));
    navigator.put_scene(PutSceneRequest { scene: Some(scene), ..Default::default() }).unwrap();
    Site { navigator, common }
}

/// Returns the scene of a fixture under its world, and the answers to its batch.
fn replayed(name: &str) -> (Site, Vec<answer::Answer>) {
    let text = std::fs::read_to_string(format!("tests/fixtures/geometry/{name}.json")).unwrap();
    let case: Value = serde_json::from_str(&text).unwrap();
    let navigator = navigator_with(case["scene"].clone());
    let answers = navigator.batch(&message(case["batch"].clone())).unwrap().answers;
    let site = Site { navigator, common: json!({"scene": "case", "world": case["batch"]["world"]}) };
    (site, answers.into_iter().map(|answer| answer.answer.unwrap()).collect())
}

fn route_of(answer: &answer::Answer) -> &RouteResponse {
    let answer::Answer::Route(route) = answer else { panic!("{answer:?}") };
    route
}

/// On level treads, each leg is level or crosses one ledge.
#[track_caller]
fn assert_climbs_by_steps(route: &RouteResponse) {
    for leg in stops(route).windows(2) {
        assert!((leg[1][1] - leg[0][1]).abs() <= 0.3001, "{leg:?}");
    }
}

#[test]
fn no_route_climbs_a_ledge_that_is_higher_than_a_step() {
    for name in ["ledge-on-stairs", "ledge-on-spiral"] {
        let (site, answers) = replayed(name);
        assert!(site.holds(&stops(route_of(&answers[0]))), "{name}");
        assert_climbs_by_steps(route_of(&answers[0]));
    }
    let site = opened("tests/fixtures/geometry/stairs.obj");
    let route = site.route_with([1.6, 0., -0.6], [0.22, 1.12, -1.51], json!({"smoothing": "taut"}));
    assert_eq!(route.outcome(), Outcome::Complete);
    assert_climbs_by_steps(&route);
    assert!(stops(&route).iter().any(|stop| (stop[1] - 0.28).abs() < 1e-9));
}

#[test]
fn no_ray_crosses_the_side_of_a_stair_above_its_first_tread() {
    for (degrees, shift) in
        (0..24).flat_map(|turn| [0., 0.125, 0.07].map(|shift| (f64::from(turn) * 7.5, shift)))
    {
        let placed = |[x, y, z]: Xyz| soup::rotated([x + shift, y, z + shift], [0., degrees, 0.]);
        let tread = |number: f64| {
            turned(quad(placed([1., 0.2 * (number + 1.), 0.3 * number + 0.15]), 2., 0.3), [0., degrees, 0.])
        };
        let quads = [quad([0.; 3], 8., 8.), tread(0.), tread(1.), tread(2.)];
        let site = Site::new(json!({"surfaces": quads}), json!({}));
        for z in (0..45).map(|index| 0.01 + f64::from(index) * 0.02) {
            let ray = site.ray(placed([-0.5, 0., z]), placed([0.5, 0.2 * (z / 0.3).ceil(), z]));
            assert!(z > 0.2 || ray.clear, "{degrees} {shift} {z}");
            assert!(z < 0.3 || xyz(ray.stop)[1] < 0.3, "{degrees} {shift} {z}");
        }
    }
}

#[test]
fn every_point_that_is_returned_on_rough_ground_is_legal() {
    let (site, answers) = replayed("illegal-centre");
    let points = stops(route_of(&answers[0]));
    assert!(site.holds(&points) && points.iter().all(|&point| site.holds(&[point])));
    // The one centre that seemed legal here is beside a crack whose sides are more than a step apart.
    let (_, answers) = replayed("illegal-drop");
    assert!(
        matches!(&answers[0], answer::Answer::Failure(failure) if failure.reason == "NO_GROUND"),
        "{answers:?}"
    );
}

#[test]
fn a_leg_of_no_length_is_valid() {
    let point = [6.375, 0.18537343705522158, 6.375];
    assert!(opened("scenes/courtyard.toml").holds(&[point, point]));
}

#[test]
fn a_route_from_a_point_of_another_has_the_same_outcome() {
    let (_, answers) = replayed("lost-on-spiral");
    assert_eq!(route_of(&answers[0]).outcome(), route_of(&answers[1]).outcome());
}

#[test]
fn the_spiral_stair_of_a_file_is_climbed() {
    let route = opened("tests/fixtures/geometry/spiral.toml").route([4., 0., 4.], [2., 6.08, -2.]);
    assert_eq!(route.outcome(), Outcome::Complete);
    assert_climbs_by_steps(&route);
}

#[test]
fn a_floor_above_or_below_is_never_a_wall_on_a_spiral() {
    for (seed, mut random) in seeds(12) {
        let (inner, outer) = (random.choice([0.02, 0.1, 0.15, 0.3]).unwrap(), 1.6);
        let radius = random.choice([0., 0.1, 0.3, 0.45]).unwrap();
        let middle = if seed % 3 == 0 { [0.; 2] } else { [random.f64(), random.f64()] };
        let treads = if seed == 0 { 16 * 12 } else { 50 };
        let on_tread = |tread: f64, share: f64, from_axis: f64| {
            let (sine, cosine) = ((tread + share) * TAU / 16.).sin_cos();
            [middle[0] + from_axis * cosine, 0.19 * (tread + 1.), middle[1] - from_axis * sine]
        };
        let faces: Vec<Vec<Xyz>> = (0..treads)
            .map(f64::from)
            .map(|tread| {
                [(0., inner), (0., outer), (1., outer), (1., inner)]
                    .map(|(share, out)| on_tread(tread, share, out))
                    .into()
            })
            .collect();
        let area = json!({"surfaces": [quad([0.; 3], 8., 8.)], "meshes": [mesh(&faces)]});
        let site = Site::new(area, json!({"radius": radius}));
        let top = on_tread(f64::from(treads - 3), 0.5, 0.9);
        assert!(site.joins([3.5, 0., 3.5], top), "seed {seed}");
        // A unit on the post blocks the turn that it is on, and no other.
        let unit = json!({"obstacles": [{"at": at([middle[0], 0.19 * 45., middle[1]]), "radius": 1.5}]});
        let beside_unit = Site { navigator: site.navigator, common: site.common }.under(unit);
        for tread in (3..30).map(f64::from) {
            // The cell that holds the post is not ground.
            for from_axis in [inner.max(0.36) + radius + 0.01, 0.9, 1.55 - radius] {
                assert!(
                    beside_unit.holds(&[on_tread(tread, 0.5, from_axis)]),
                    "seed {seed}: {tread} {from_axis}"
                );
            }
        }
        assert!(!beside_unit.holds(&[on_tread(44., 0.5, 0.9)]), "seed {seed}");
    }
}
