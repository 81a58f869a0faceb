//! The inside of a closed mesh is not ground, unless its faces point inward.

use footpath::proto::*;
use footpath::{Limits, Navigator, read_scenes};
use serde_json::{Value, json};

use crate::support::site::*;
use crate::support::soup::{FloorGraph, rotated};
use crate::support::*;

type Faces = Vec<Vec<Xyz>>;

/// Returns the faces of a box, which point outward. The bottom is the third, and the top the fourth.
fn block(low: Xyz, high: Xyz) -> Faces {
    let face = |(axis, is_high): (usize, bool)| {
        let corner = |(u, v): (bool, bool)| {
            let mut ends = [is_high; 3];
            (ends[(axis + 1) % 3], ends[(axis + 2) % 3]) = if is_high { (u, v) } else { (v, u) };
            [0, 1, 2].map(|axis| if ends[axis] { high[axis] } else { low[axis] })
        };
        [(false, false), (true, false), (true, true), (false, true)].map(corner).to_vec()
    };
    (0..3).flat_map(|axis| [(axis, false), (axis, true)]).map(face).collect()
}

fn reversed(mut faces: Faces) -> Faces {
    faces.iter_mut().for_each(|face| face.reverse());
    faces
}

fn moved(faces: Faces, to: impl Fn(Xyz) -> Xyz) -> Faces {
    faces.into_iter().map(|face| face.into_iter().map(&to).collect()).collect()
}

/// Returns an open floor from -10 to 10, in tiles of 4.
fn tiles() -> Faces {
    let tile = |number: i32| {
        let [x, z] = [number % 5, number / 5].map(|index| f64::from(4 * index - 10));
        block([x, -1., z], [x + 4., 0., z + 4.]).swap_remove(3)
    };
    (0..25).map(tile).collect()
}

fn crate_on_a_tile() -> Faces {
    block([-2., 0., -2.], [2., 4., 2.])
}

fn site(parts: &[Faces]) -> Site {
    Site::new(json!({"meshes": [with(mesh(&parts.concat()), json!({"name": "level"}))]}), json!({}))
}

fn is_legal(site: &Site, point: Xyz) -> bool {
    !site.nearest(point).snapped
}

#[test]
fn a_snap_a_drop_and_a_start_from_inside_a_box_end_outside_it() {
    let floor = vec![block([-10., -1., -10.], [10., 0., 10.]).swap_remove(3)];
    let site = site(&[floor, crate_on_a_tile()]);
    let summary = site.summary();
    assert_eq!((summary.walkable_cells, summary.islands, summary.warnings), (80 * 80, 2, vec![]));
    assert_mentions(summary.notes.join("\n"), &["meshes[0] \"level\"", "16 square units", "-1.875,0,-1.875"]);
    let route = site.route([1., 0., 0.], [8., 0., 8.]);
    assert!(route.start_snapped && route.outcome() == Outcome::Complete);
    for end in [xyz(site.nearest([1., 0., 0.]).point), xyz(site.drop([1., 3., 0.]).point), stops(&route)[0]] {
        assert_at(end, [2.1, 0., 0.], 0.2);
    }
    assert_at(xyz(site.drop([1., 5., 0.]).point), [1., 4., 0.], 1e-9);
}

#[test]
fn closed_parts_are_found_however_they_touch() {
    let without = |mut faces: Faces, face: usize| (faces.remove(face), faces).1;
    let lower = || block([-2., -3., -2.], [2., 0., 2.]);
    let mut with_a_sliver = crate_on_a_tile();
    with_a_sliver[3].insert(1, [-2., 4., 0.]);
    let mut jitter = fastrand::Rng::with_seed(1);
    let mut jittered = crate_on_a_tile();
    jittered.iter_mut().flatten().flatten().for_each(|value| *value += 1e-7 * (jitter.f64() - 0.5));
    for (name, parts) in [
        ("on a tile", vec![tiles(), crate_on_a_tile()]),
        ("jittered", vec![tiles(), jittered]),
        ("closed by a triangle with no area", vec![tiles(), with_a_sliver]),
        ("twice", vec![crate_on_a_tile(), tiles(), crate_on_a_tile()]),
        ("with a face twice", vec![crate_on_a_tile(), tiles(), crate_on_a_tile()[3..4].to_vec()]),
        ("face to face", vec![tiles(), crate_on_a_tile(), block([2., 0., -2.], [6., 4., 2.])]),
        ("edge to edge", vec![tiles(), crate_on_a_tile(), block([2., 0., 2.], [6., 4., 6.])]),
        ("overlapping", vec![tiles(), crate_on_a_tile(), block([-2., 0., -2.], [1., 4., 6.])]),
        ("stacked", vec![block([-2., 4., -2.], [2., 8., 2.]), tiles(), crate_on_a_tile(), lower()]),
        ("half sunk", vec![tiles(), without(crate_on_a_tile(), 2), without(lower(), 3)]),
        ("a little off the floor", vec![tiles(), block([-2., 0.1, -2.], [2., 4., 2.])]),
        ("on a two-sided floor", vec![tiles(), reversed(tiles()), crate_on_a_tile()]),
        ("on a slab", vec![block([-10., -1., -10.], [10., 0., 10.]), crate_on_a_tile()]),
        ("in a room", vec![reversed(block([-10., 0., -10.], [10., 9., 10.])), crate_on_a_tile()]),
        ("in a room's corner", vec![reversed(block([-10., 0., -10.], [2., 4., 2.])), crate_on_a_tile()]),
    ] {
        let site = site(&parts);
        assert!(!is_legal(&site, [1.5, 0., 0.]) && is_legal(&site, [-2.01, 0., 0.]), "{name}");
        assert!(site.summary().warnings.iter().all(|warning| warning.contains("no area")), "{name}");
    }
    for face in 0..6 {
        assert!(is_legal(&site(&[tiles(), without(crate_on_a_tile(), face)]), [1., 0., 0.]), "face {face}");
    }
}

#[test]
fn a_room_is_ground_even_in_a_solid() {
    let room = || reversed(block([-6., 0., -6.], [6., 5., 6.]));
    let building = || block([-8., -1., -8.], [8., 6., 8.]);
    for parts in [vec![room()], vec![room(), reversed(room())], vec![building(), room()]] {
        let site = site(&parts);
        assert!(site.joins([-5.9, 0., -5.9], [5.9, 0., 5.9]));
        assert_eq!((site.summary().notes, site.summary().warnings), (vec![], vec![]));
    }
    let site = site(&[tiles(), building(), room(), crate_on_a_tile()]);
    assert_eq!([0., 4., 7., 9.].map(|x| is_legal(&site, [x, 0., 0.])), [false, true, false, true]);
}

#[test]
fn a_quad_is_not_ground_inside_a_mesh_whichever_way_is_up() {
    for (up, degrees) in [("y", [0.; 3]), ("z", [90., 0., 0.])] {
        let turn = |point: Xyz| rotated(point, degrees).map(|value| (value * 1e6).round() / 1e6);
        let slab = reversed(block([4., 1., 5.], [8., 1.5, 7.]));
        let meshes = [mesh(&moved(crate_on_a_tile(), turn)), mesh(&moved(slab, turn))];
        let area = json!({"surfaces": [quad([0.; 3], 20., 20.)], "meshes": meshes});
        let site = Site::of(json!({"up": up, "variants": {"default": area}}));
        assert_eq!([1.9, 2.1].map(|x| is_legal(&site, [x, 0., 0.])), [false, true], "{up}");
        let place = if up == "y" { "from 4,1,5 to 8,1.5,7" } else { "from 4,-7,1 to 8,-5,1.5" };
        assert_mentions(site.summary().warnings.join("\n"), &["meshes[1] is inside out", place]);
    }
}

#[test]
fn a_part_that_faces_inward_and_is_no_room_is_named() {
    let slab = || block([-5., -0.2, -5.], [5., 0., 5.]);
    let warnings = |parts: &[Faces]| site(parts).summary().warnings.join("\n");
    assert_mentions(
        warnings(&[reversed(slab())]),
        &["\"level\" is inside out from -5,-0.2,-5 to 5,0,5", "low"],
    );
    assert_mentions(warnings(&[reversed(moved(slab(), |at| rotated(at, [30., 0., 0.])))]), &["too low"]);
    assert_mentions(warnings(&[tiles(), reversed(block([0., 0., 0.], [0.2, 3., 6.]))]), &["too narrow"]);
    // Neither a two-sided slab, nor the hollow of a chest, nor a closet is a mistake.
    assert_eq!(warnings(&[slab(), reversed(slab())]), "");
    assert_eq!(warnings(&[block([0.; 3], [2., 1., 2.]), reversed(block([0.1; 3], [1.9, 0.9, 1.9]))]), "");
    assert_eq!(warnings(&[reversed(block([0.; 3], [1., 2., 1.]))]), "");
}

/// The oracle is each box's own axes. Half of the boxes are upright, and the others lean.
#[test]
fn no_point_in_a_turned_box_is_legal_and_the_ground_round_it_is_kept() {
    let mut counts = [0; 2];
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut within = |most: f64| most * (2.0 * random.f64() - 1.0);
        let lean = if seed % 2 == 0 { 0.0 } else { 25.0 };
        let boxes = [(); 3].map(|()| {
            let half = [1.2 + within(1.0), 4.0, 1.2 + within(1.0)];
            ([within(3.0), 1.5, within(3.0)], half, [within(lean), within(180.0), 0.0])
        });
        let in_world = |(centre, _, degrees): (Xyz, Xyz, Xyz), own: Xyz| {
            let turned = rotated(own, degrees);
            [0, 1, 2].map(|axis| centre[axis] + turned[axis])
        };
        let depth = |point: Xyz| {
            let depth = |&(centre, half, [x, y, _]): &(Xyz, Xyz, Xyz)| {
                let own = rotated([0, 1, 2].map(|axis| point[axis] - centre[axis]), [0., -y, 0.]);
                let own = rotated(own, [-x, 0., 0.]);
                (0..3).map(|axis| half[axis] - own[axis].abs()).fold(f64::MAX, f64::min)
            };
            boxes.iter().map(depth).fold(f64::MIN, f64::max)
        };
        let faces =
            boxes.map(|own| moved(block(own.1.map(|half| -half), own.1), |at| in_world(own, at))).concat();
        let (radius, slope) =
            ([0.0, 0.0, 0.1, 0.45][seed as usize / 2 % 4], if seed % 3 == 0 { 0.1 } else { 0.0 });
        let ground = moved(tiles(), |[x, _, z]| [x, slope * x, z]);
        let site = Site::new(json!({"meshes": [mesh(&[faces, ground].concat())]}), json!({"radius": radius}));
        for _ in 0..300 {
            // Each point is found by halving a line that may cross a wall, so many are within a hair of one.
            let mut ends = [(); 2].map(|()| [within(5.0), within(5.0)]).map(|[x, z]| [x, slope * x, z]);
            let depth_at = |[x, y, z]: Xyz, rise: f64| depth([x, y + rise, z]);
            for _ in 0..(9.0 + within(9.0)) as u32 {
                let middle = between(ends[0], ends[1], 0.5);
                ends[usize::from(depth_at(middle, 0.301) > 0.0)] = middle;
            }
            for point in ends {
                let nearest = site.nearest(point);
                assert!(
                    depth_at(xyz(nearest.point), 0.301) < 1e-6,
                    "seed {seed}: {point:?} gives {nearest:?}"
                );
                counts[0] += usize::from(depth_at(point, 0.301) > 0.0);
                let margin = if lean == 0.0 { radius + 0.004 } else { 1.2 * radius + 0.05 };
                if (0..=18).all(|tenths| depth_at(point, f64::from(tenths) / 10.0) < -margin) {
                    assert!(!nearest.snapped, "seed {seed}: {point:?} is outside");
                    counts[1] += 1;
                }
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 2000), "{counts:?}");
}

#[test]
fn the_work_of_many_solids_round_one_floor_is_limited() {
    let nested = (0..200).flat_map(|number| block([-9., -1., -9.], [9., 4. + f64::from(number), 9.]));
    let area: Value = json!({"meshes": [mesh(&Vec::from_iter(nested.chain(tiles())))]});
    let mut limits = Limits::default();
    limits.max_drawing_work = 1_000_000;
    let scene = put_request(json!({"kind": "surfaces", "variants": {"default": area}}));
    assert_mentions(
        Navigator::with_limits(limits).unwrap().put_scene(scene).unwrap_err(),
        &["max_drawing_work"],
    );
}

#[test]
#[ignore = "needs FOOTPATH_TEST_DATA"]
fn real_levels_get_no_false_warning_and_keep_their_reach() {
    // The counts are those of the level's largest islands when meshes were hollow, but for one centre of nav_test.obj. That
    // one, at x = -1.375 and z = 2.125, is 0.00002 from a wall, which is too near to stay legal as 32-bit floats.
    for (name, largest) in [("dungeon.obj", [28487, 2127, 1328]), ("nav_test.obj", [33581, 18419, 14992])] {
        let scene =
            read_scenes([test_data("levels/obj").join(name)], &Limits::default()).unwrap().remove(0).scene;
        let site = Site::of(json!({"variants": scene.variants}));
        assert_eq!(site.summary().warnings, [""; 0], "{name}");
        let floors = FloorGraph::of(site.grid());
        let mut is_seen = vec![false; floors.centres.len()];
        let mut sizes = Vec::new();
        while let Some(seed) = is_seen.iter().position(|&is_seen| !is_seen) {
            let costs = floors.costs_from(seed, |_| 1, &[]);
            is_seen.iter_mut().zip(&costs).for_each(|(is_seen, cost)| *is_seen |= cost.is_some());
            sizes.push(costs.iter().flatten().count());
        }
        sizes.sort_by(|a, b| b.cmp(a));
        assert_eq!(sizes[..3], largest, "{name}");
    }
}
