//! What the public API hides: what a deadline stops, and what the queries of a batch share.

use std::time::Instant;

use serde_json::{Value, from_value, json};

use super::{Cuts, Mesh, Overlay};
use crate::backend::{Backend, PathRequest, Reachable, Smoothing};
use crate::error::Error;
use crate::field::Field;
use crate::geom::Vec2;
use crate::limits::Limits;
use crate::scene::{Layout, Scene, World};
use crate::watchdog::{Interrupted, Watchdog};

/// Hands `test` an overlay of a room with some links, under a square block of units.
fn with_overlay(links: Vec<Value>, units_a_side: u32, test: impl FnOnce(&Overlay)) {
    let limits = Limits::default();
    let area = json!({"walkable": [{"rect": {"width": 100, "height": 100}}], "links": links});
    let scene = json!({"name": "s", "kind": "walk_boxes", "variants": {"default": area}});
    let scene = Scene::new(from_value(scene).unwrap(), &Field::Root, &limits).unwrap();
    let (variant, profile) = (scene.variant("").unwrap(), scene.profile("").unwrap());
    let Layout::Boxes(plan) = &scene.layout else { panic!("it has no walk boxes") };
    let mesh = Mesh::compile(&variant.area, plan, profile, &[], &limits, &mut Watchdog::unlimited()).unwrap();
    let unit = |index: u32| {
        let (column, row) = (index % units_a_side, index / units_a_side);
        json!({"at": {"x": 20 + 2 * column, "y": 20 + 2 * row}, "radius": 0.9})
    };
    let world =
        from_value(json!({"obstacles": (0..units_a_side.pow(2)).map(unit).collect::<Value>()})).unwrap();
    let world = World::new(Some(&world), &scene, variant, &limits).unwrap();
    test(&Overlay::new(&mesh, &world, &limits));
}

/// Returns a watchdog whose deadline has come, but which only finds that out once it has been told of some work.
fn expired() -> Watchdog<'static> {
    Watchdog { deadline: Some(Instant::now()), ..Watchdog::unlimited() }
}

#[test]
fn a_search_among_many_links_stops_at_its_deadline() {
    let at = |index: u32| json!({"x": 1 + index % 64, "y": 1 + index / 64});
    let links = (0..4096).map(|index| json!({"entry": at(index), "exit": at(index + 1), "cost": 0.5}));
    with_overlay(links.collect(), 0, |overlay| {
        let searched = overlay.answer(&[], &mut Watchdog::unlimited(), |ground, watchdog| {
            let [start, end] = [1.0, 99.0].map(|at| ground.place(Vec2::new(at, at)).unwrap());
            let request =
                PathRequest { end, within: None, max_expansions: u32::MAX, smoothing: Smoothing::Taut };
            Ok(ground.reach(start, watchdog)?.with_path(&request, &mut expired(), |path| path.cost))
        });
        assert_eq!(searched, Ok(Err(Interrupted::OutOfTime)));
    });
}

#[test]
fn a_cut_stops_at_its_deadline_and_one_that_is_finished_is_shared() {
    with_overlay(Vec::new(), 6, |overlay| {
        let cuts = Cuts::default();
        // This gives the address of the last side, which was made round the obstacles.
        let cut = |watchdog: &mut Watchdog| {
            let mut overlay = overlay.clone();
            overlay.share(&cuts);
            overlay.answer(&[], watchdog, |ground, _| {
                ground.depend_on_everything();
                Ok(std::ptr::from_ref(ground.boxes.side(ground.boxes.sides.count() - 1)))
            })
        };
        assert_eq!(cut(&mut expired()), Err(Error::DeadlineExceeded));
        assert_eq!(cut(&mut Watchdog::unlimited()).unwrap(), cut(&mut Watchdog::unlimited()).unwrap());
    });
}
