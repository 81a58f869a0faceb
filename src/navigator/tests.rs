//! What the public API hides by design: what is cached, what waits, and what a deadline stops.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use serde_json::{Value, from_value, json};

use super::*;
use crate::query::Compiled;

fn floor(side: u32) -> Value {
    json!({"walkable": [{"rect": {"width": side, "height": side}}]})
}

fn scene(variants: Value) -> PutSceneRequest {
    from_value(json!({"scene": {"name": "s", "cell_size": 1, "variants": variants}})).unwrap()
}

fn key(navigator: &Navigator, variant: &str) -> cache::Key {
    let scene = &navigator.scenes.get("s").unwrap().scene;
    cache::Key::new(scene, scene.variant(variant).unwrap(), scene.profile("").unwrap(), &[])
}

fn cached(navigator: &Navigator, variant: &str) -> Option<Arc<Compiled>> {
    navigator.grids.get(&key(navigator, variant)).map(Result::unwrap)
}

fn click(variant: &str) -> NearestLegalRequest {
    from_value(json!({"scene": "s", "variant": variant, "point": {}})).unwrap()
}

fn without_blocking() -> Watchdog<'static> {
    Watchdog { must_not_block: true, ..Watchdog::unlimited() }
}

#[test]
fn a_write_keeps_the_grids_that_it_does_not_change_and_frees_the_others() {
    let navigator = Navigator::new();
    navigator.put_scene(scene(json!({"a": floor(100), "b": floor(50)}))).unwrap();
    let (a, bytes) = (cached(&navigator, "a").unwrap(), navigator.grids.bytes());
    navigator
        .rebuild_grid(from_value(json!({"scene": "s", "variant": "b", "area": floor(60)})).unwrap())
        .unwrap();
    navigator.put_scene(scene(json!({"a": floor(100), "b": floor(50)}))).unwrap();
    assert!(Arc::ptr_eq(&a, &cached(&navigator, "a").unwrap()));
    assert_eq!(navigator.grids.bytes(), bytes);

    // This moves the bounds, and so changes both grids.
    navigator
        .rebuild_grid(from_value(json!({"scene": "s", "variant": "b", "area": floor(200)})).unwrap())
        .unwrap();
    assert!(matches!(&*cached(&navigator, "a").unwrap(), Compiled::Grid(grid) if grid.frame.columns == 200));
    navigator.delete_scene(from_value(json!({"scene": "s"})).unwrap()).unwrap();
    assert_eq!(navigator.grids.bytes(), 0);
}

#[test]
fn the_cache_keeps_to_its_bytes_and_evicts_the_least_recently_used() {
    let roomy = Navigator::new();
    roomy.put_scene(scene(json!({"a": floor(100)}))).unwrap();
    let cache_bytes = roomy.grids.bytes() * 5 / 2;
    let navigator = Navigator::with_limits(Limits { cache_bytes, ..Limits::default() }).unwrap();
    navigator.put_scene(scene(json!({"a": floor(100), "b": floor(100), "c": floor(100)}))).unwrap();
    for variant in ["a", "c"] {
        navigator.nearest_legal(&click(variant)).unwrap();
        assert!(navigator.grids.bytes() <= cache_bytes);
    }
    assert_eq!(["a", "b", "c"].map(|variant| cached(&navigator, variant).is_some()), [true, false, true]);
    assert_eq!(navigator.query(&click("b"), &mut without_blocking()), Err(Error::DeadlineExceeded));
}

#[test]
fn new_flags_neither_compile_nor_leave_anything_behind() {
    let navigator = Navigator::new();
    let doors: Vec<Value> = (0..16)
        .map(|door| json!({"rect": {"x": door, "width": 1, "height": 1}, "when": door.to_string()}))
        .collect();
    navigator.put_scene(scene(json!({"a": {"walkable": floor(100)["walkable"], "blocked": doors}}))).unwrap();
    let bytes = navigator.grids.bytes();
    for set in 0..5000_u32 {
        let flags = (0..16).filter(|door| set >> door & 1 == 1).map(|door| door.to_string()).collect();
        let request = NearestLegalRequest {
            world: Some(crate::proto::World { flags, ..Default::default() }),
            ..click("a")
        };
        assert_eq!(navigator.query(&request, &mut without_blocking()).unwrap().snapped, set % 2 == 1);
    }
    assert_eq!(navigator.grids.bytes(), bytes);
}

#[test]
fn a_write_compiles_the_profiles_that_are_in_use_and_no_others() {
    let navigator = Navigator::new();
    let put = |side| {
        let mut request = scene(json!({"a": floor(side)}));
        request.scene.as_mut().unwrap().profiles =
            from_value(json!({"used": {"radius": 1}, "idle": {}})).unwrap();
        navigator.put_scene(request).unwrap()
    };
    let click_as = |profile: &str| NearestLegalRequest { profile: profile.into(), ..click("a") };
    put(10);
    navigator.nearest_legal(&click_as("used")).unwrap();
    put(20);
    assert_eq!(navigator.query(&click_as("used"), &mut without_blocking()).unwrap().revision, 2);
    assert_eq!(navigator.query(&click_as("idle"), &mut without_blocking()), Err(Error::DeadlineExceeded));
}

#[test]
fn misses_at_the_same_time_compile_once() {
    let navigator = Navigator::new();
    navigator.put_scene(scene(json!({"a": floor(10)}))).unwrap();
    let (key, grid) = (key(&navigator, "a"), cached(&navigator, "a").unwrap());
    navigator.grids.remove(&key);
    let (compiles, together) = (AtomicUsize::new(0), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                together.wait();
                navigator.grids.get_or_insert(key.clone(), || {
                    compiles.fetch_add(1, Relaxed);
                    // This would deadlock if the map's guard were held.
                    assert!(navigator.grids.get(&key).is_none());
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    Ok(Arc::clone(&grid))
                })
            });
        }
    });
    assert_eq!(compiles.load(Relaxed), 1);
}

#[test]
fn a_query_never_waits_for_a_write() {
    let navigator = Navigator::new();
    navigator.put_scene(scene(json!({"a": floor(10)}))).unwrap();
    let held = navigator.scenes.writer("s", &mut Watchdog::unlimited()).unwrap();
    navigator.query(&click("a"), &mut without_blocking()).unwrap();
    drop(held);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for side in 0..2000 {
                navigator.put_scene(scene(json!({"a": floor(11 + side % 2)}))).unwrap();
            }
        });
        while !writer.is_finished() {
            navigator.query(&click("a"), &mut without_blocking()).unwrap();
        }
    });
}

#[test]
fn cancelling_stops_a_search_a_snap_and_a_write() {
    let navigator = Navigator::new();
    let rows = vec![["..".repeat(200), ".#".repeat(200)]; 200].concat();
    navigator.put_scene(scene(json!({"default": {"mask": {"rows": rows}}}))).unwrap();
    let flag = AtomicBool::new(true);
    let cancelled = || Watchdog { cancelled: Some(&flag), ..Watchdog::unlimited() };

    let route: RouteRequest =
        from_value(json!({"scene": "s", "start": {}, "goal": {"x": 398, "y": 398}})).unwrap();
    assert_eq!(navigator.query(&route, &mut cancelled()), Err(Error::Cancelled));
    let snapshot = navigator.scenes.get("s").unwrap();
    let (variant, profile) = (snapshot.scene.variant("").unwrap(), snapshot.scene.profile("").unwrap());
    assert!(
        Compiled::new((&snapshot.scene, variant, profile), &[], &[], &navigator.limits, &mut cancelled())
            .is_err()
    );
    assert_eq!(
        navigator.put(scene(json!({"a": floor(9)})), &NoJournal, &mut cancelled()),
        Err(Error::Cancelled)
    );
    assert_eq!(navigator.route(&route).unwrap().revision, 1);

    let ring = json!({"walkable": floor(2000)["walkable"], "blocked": [{"circle": {"x": 1000, "y": 1000, "radius": 990}}]});
    navigator.put_scene(scene(json!({"default": ring}))).unwrap();
    let middle: NearestLegalRequest =
        from_value(json!({"scene": "s", "point": {"x": 1000, "y": 1000}})).unwrap();
    assert_eq!(navigator.query(&middle, &mut cancelled()), Err(Error::Cancelled));
}

#[test]
fn walk_boxes_compile_once_for_each_set_of_flags_and_a_write_frees_them_all() {
    let navigator = Navigator::new();
    let put = |side: u32| {
        let door = json!({"rect": {"width": 1, "height": 1}, "when": "shut"});
        let link = json!({"entry": {}, "exit": {"x": 1}, "when": "lift"});
        let mut request =
            scene(json!({"a": {"walkable": floor(side)["walkable"], "blocked": [door], "links": [link]}}));
        request.scene.as_mut().unwrap().set_kind(crate::proto::SceneKind::WalkBoxes);
        navigator.put_scene(request).unwrap();
        navigator.grids.bytes()
    };
    let with_flags = |flags: Value| NearestLegalRequest {
        world: from_value(json!({"flags": flags})).unwrap(),
        ..click("a")
    };
    let bytes = put(10);
    assert!(!navigator.query(&with_flags(json!(["lift"])), &mut without_blocking()).unwrap().snapped);
    assert!(navigator.nearest_legal(&with_flags(json!(["shut"]))).unwrap().snapped);
    assert!(navigator.query(&with_flags(json!(["lift", "shut"])), &mut without_blocking()).unwrap().snapped);
    assert_eq!(put(20), bytes);
}

#[test]
fn a_query_that_is_stopped_at_any_point_leaves_nothing_for_the_next() {
    let posts: Vec<Value> = (0..49)
        .map(|post| json!({"rect": {"x": 2 + post % 7 * 4, "y": 2 + post / 7 * 4, "width": 2, "height": 2}}))
        .collect();
    let flag = AtomicBool::new(true);
    for (kind, cost) in [("grid", 1), ("grid", 2), ("walk_boxes", 1), ("walk_boxes", 2)] {
        let (navigator, mud) =
            (Navigator::new(), json!({"rect": {"width": 9, "height": 9}, "terrain": "mud"}));
        let variants = json!({"a": {"walkable": [floor(30)["walkable"][0], mud], "blocked": posts}});
        let profiles = json!({"default": {"terrain_costs": {"mud": cost}}});
        let scene =
            json!({"name": "s", "kind": kind, "cell_size": 1, "variants": variants, "profiles": profiles});
        navigator.put_scene(from_value(json!({"scene": scene})).unwrap()).unwrap();
        let route = |start: [u32; 2], goal: [u32; 2]| -> RouteRequest {
            let [start, goal] = [start, goal].map(|[x, y]| json!({"x": x, "y": y}));
            from_value(json!({"scene": "s", "variant": "a", "start": start, "goal": goal})).unwrap()
        };
        let (stopped, next) = (route([1, 1], [29, 25]), route([29, 3], [21, 3]));
        let (expected, mut stops) = (navigator.route(&next), 0);
        for unchecked_work in (0..4096).step_by(32) {
            stops += usize::from(
                navigator
                    .query(
                        &stopped,
                        &mut Watchdog { cancelled: Some(&flag), unchecked_work, ..Watchdog::unlimited() },
                    )
                    .is_err(),
            );
            assert_eq!(navigator.route(&next), expected, "{kind}");
        }
        assert!(stops > 0);
    }
}
