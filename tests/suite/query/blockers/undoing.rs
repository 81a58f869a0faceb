//! On seeded levels, undoing what is blamed opens a way, and undoing any less does not.

use fastrand::Rng;
use footpath::Navigator;

use super::*;
use crate::support::generated::Level;
use crate::support::site::at;

/// Does to a scene and a request what a blocker says, as a designer would. `legal` snaps a point.
fn undo(
    blocker: &Blocker,
    scene: &mut Scene,
    request: &mut RouteRequest,
    legal: impl Fn(Option<Point>) -> Option<Point>,
) {
    let (area, profile) =
        (scene.variants.get_mut("default").unwrap(), scene.profiles.get_mut("default").unwrap());
    let (world, name) = (request.world.as_mut().unwrap(), &blocker.name);
    match blocker.kind() {
        BlockerKind::Flag if world.flags.contains(name) => world.flags.retain(|flag| flag != name),
        BlockerKind::Flag => world.flags.push(name.clone()),
        BlockerKind::Obstacle => request.ignore.push(name.clone()),
        BlockerKind::Terrain => (profile.blocked_terrains, profile.jump) = (Vec::new(), None),
        BlockerKind::Link => {
            let link = area.links.iter_mut().find(|link| link.name == *name).unwrap();
            match &blocker.message {
                words if words.contains("its entry") => link.entry = legal(link.entry),
                words if words.contains("its exit") => link.exit = legal(link.exit),
                _ => link.two_way = true,
            }
        }
        BlockerKind::TooNarrow => profile.radius = blocker.limit(),
        BlockerKind::TooSteep => profile.max_slope = blocker.limit,
        BlockerKind::TooHigh => profile.max_step = blocker.limit,
        BlockerKind::TooLow => profile.height = blocker.limit,
        _ => {
            area.blocked.retain(|shape| shape.name != *name);
            area.walls.retain(|wall| wall.name != *name);
        }
    }
}

fn navigator_of(scene: &Scene) -> Navigator {
    navigator_with(json!(scene))
}

/// Returns how many routes had blockers that could be undone.
fn try_level(level: &Level, has_cells: bool, random: &mut Rng) -> usize {
    let mut scene: Scene = message(with(level.scene.clone(), json!({"name": SCENE})));
    let area = scene.variants.get_mut("default").unwrap();
    let names = area
        .blocked
        .iter_mut()
        .map(|shape| &mut shape.name)
        .chain(area.walls.iter_mut().map(|wall| &mut wall.name));
    names.enumerate().for_each(|(index, name)| *name = format!("wall {index}"));
    let (navigator, mut count) = (navigator_of(&scene), 0);
    for _ in 0..6 {
        let ends = json!({"start": at(level.anywhere(random)), "goal": at(level.anywhere(random))});
        let mut request: RouteRequest = message(with(
            ends,
            json!({"scene": SCENE, "world": level.world(has_cells, random), "explain": true}),
        ));
        let obstacles = &mut request.world.as_mut().unwrap().obstacles;
        obstacles.iter_mut().enumerate().for_each(|(index, obstacle)| obstacle.id = index.to_string());
        let Ok(RouteResponse { blockers, outcome, .. }) = navigator.route(&request) else { continue };
        assert_eq!(blockers.is_empty(), outcome == Outcome::Complete as i32);
        if blockers.is_empty() || summary(&blockers[0]) == (BlockerKind::Wall, "") {
            continue;
        }
        // A link's end is moved to the ground that there is once the flags are right.
        let mut flagged = request.clone();
        for flag in blockers.iter().filter(|blocker| blocker.kind() == BlockerKind::Flag) {
            undo(flag, &mut scene.clone(), &mut flagged, |point| point);
        }
        let legal = |point: Option<Point>| {
            let world = Some(World { obstacles: Vec::new(), ..flagged.world.clone().unwrap() });
            navigator
                .nearest_legal(&NearestLegalRequest {
                    scene: SCENE.into(),
                    world,
                    point,
                    ..Default::default()
                })
                .unwrap()
                .point
        };
        for left_out in 0..=blockers.len() {
            let (mut scene, mut request) =
                (scene.clone(), RouteRequest { explain: false, ..request.clone() });
            for (_, blocker) in blockers.iter().enumerate().filter(|&(index, _)| index != left_out) {
                undo(blocker, &mut scene, &mut request, legal);
            }
            let opens =
                navigator_of(&scene).route(&request).is_ok_and(|route| route.outcome() == Outcome::Complete);
            assert_eq!(opens, left_out == blockers.len(), "without number {left_out} of {blockers:?}");
        }
        count += 1;
    }
    count
}

#[test]
fn blockers_on_flat_levels_are_needed_and_enough() {
    for kind in ["grid", "walk_boxes"] {
        let counts = seeds_and(40, [155, 500, 648])
            .map(|(_, mut random)| try_level(&Level::flat(kind, &mut random), kind == "grid", &mut random));
        assert!(counts.sum::<usize>() >= 5);
    }
}

#[test]
fn blockers_on_surfaces_are_needed_and_enough() {
    assert!(
        seeds(8)
            .map(|(_, mut random)| try_level(&Level::surfaces(&mut random), true, &mut random))
            .sum::<usize>()
            >= 3
    );
}
