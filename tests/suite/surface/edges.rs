//! What is legal within a cell of the walls and edges of surfaces. Cells are 0.25.

use footpath::proto::*;
use serde_json::{Value, json};

use crate::support::site::*;

/// Between two corners, as x and z.
fn slab([x, z]: [f64; 2], [far_x, far_z]: [f64; 2], y: f64) -> Value {
    quad([x.midpoint(far_x), y, z.midpoint(far_z)], far_x - x, far_z - z)
}

fn partition([x, z]: [f64; 2], [far_x, far_z]: [f64; 2], y: f64) -> Vec<Xyz> {
    vec![[x, y, z], [far_x, y, far_z], [far_x, y + 3., far_z], [x, y + 3., z]]
}

#[track_caller]
fn assert_corridor_is_clear(quads: &[Value]) {
    for (half_width, radius) in [(0.7, 0.4), (0.6, 0.), (0.55, 0.2)] {
        let walls = [-1., 1.].map(|side| wall([side * (half_width + 3.), 1., 0.], [6., 2., 4.]));
        let site = Site::new(json!({"surfaces": quads, "walls": walls}), json!({"radius": radius}));
        let room = half_width - radius - 0.01;
        for x in [-room, 0., room] {
            assert!(site.ray([x, 0., -3.], [x, 0., 3.]).clear, "radius {radius} at {x} on {quads:?}");
        }
        assert!(site.joins([0., 0., -3.], [0., 0., 3.]), "radius {radius} on {quads:?}");
    }
}

#[test]
fn a_hairline_seam_puts_nothing_in_the_way_where_it_meets_a_wall() {
    for miss in [1e-7, 5e-7, 2e-6, 1e-5, 5e-4] {
        // The diagonal of a quad just misses the cells' corners.
        assert_corridor_is_clear(&[quad([miss, 0., 0.], 10., 10.)]);
        // A rug leaves slivers of the floor.
        assert_corridor_is_clear(&[slab([-5., -5.], [5., 5.], 0.), slab([-5., miss], [5., 1. - miss], 0.)]);
        for (z, gap) in [(miss, 0.), (-miss, 2. * miss), (0.1, 2. * miss)] {
            assert_corridor_is_clear(&[slab([-5., -5.], [5., z], 0.), slab([-5., z + gap], [5., 5.], 0.)]);
        }
    }
}

#[test]
fn a_point_deep_in_a_corner_keeps_its_storey_and_its_room() {
    let floors = [0., 4.].map(|y| slab([-9., -9.], [9., 9.], y));
    for (corner, radius) in [(0.06, 0.3), (0.06, 0.4), (0.12, 1.5)] {
        // Four rooms, of which one cell has a corner each.
        let ends = [[corner, -9.], [-9., corner], [corner, 9.], [9., corner]];
        for count in [2, 4] {
            let faces: Vec<_> = ends[..count].iter().map(|&end| partition([corner; 2], end, 4.)).collect();
            let site =
                Site::new(json!({"surfaces": floors, "meshes": [mesh(&faces)]}), json!({"radius": radius}));
            for side in [-1., 1.] {
                let (near, far) = (corner + side * 0.015, side * 4.);
                let [x, y, z] = xyz(site.drop([near, 5., near]).point);
                assert!(
                    y == 4. && (x - corner) * side > 0. && (z - corner) * side > 0.,
                    "{radius}: {x} {y} {z}"
                );
                assert_eq!(
                    site.route([near, 4., near], [far, 4., far]).outcome(),
                    Outcome::Complete,
                    "{radius}"
                );
            }
        }
    }
}

#[test]
fn a_pocket_that_is_too_small_is_not_legal_however_long_the_way_to_it() {
    for (neck, radius) in
        (1..7).flat_map(|cells| [0.37, 0.38, 0.45].map(|radius| (f64::from(cells) / 4., radius)))
    {
        let quads = [
            slab([-2., -1.], [0., 1.25], 0.),
            slab([0., 0.], [neck + 0.75, 0.25], 0.),
            slab([neck, -0.25], [neck + 0.5, 0.5], 0.),
        ];
        let site = Site::new(json!({"surfaces": quads}), json!({"radius": radius}));
        assert_eq!(site.summary().islands, 1, "{neck} {radius}");
        for start in (0..15).map(|step| at([neck + f64::from(step) / 20., 0., 0.125])) {
            let moved = site.navigator.move_along(&site.request(json!({"start": start, "target": start})));
            assert!(xyz(moved.unwrap().point)[0] < 0., "{neck} {radius}: {start}");
        }
    }
}
