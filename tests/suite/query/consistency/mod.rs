//! One property test holds footpath to its own answers, on every kind of scene: what it returns is legal when it is sent
//! back, even as 32-bit floats, and a character that does as it is told arrives.
//!
//! `FOOTPATH_SEEDS=0..2000 cargo test --release --test suite consistency -- --nocapture` is the long run.

mod player;

use fastrand::Rng;
use footpath::proto::*;
use footpath::{Error, Navigator};
use serde_json::json;

use crate::support::generated::{Level, within};
use crate::support::site::{stops, xyz};
use crate::support::*;
use player::{Counts, Player, Verdict, point_at, rounded};

const JOURNEYS: usize = 8;

fn journey(
    navigator: &Navigator,
    level: &Level,
    kind: &str,
    random: &mut Rng,
    counts: &mut Counts,
) -> Verdict {
    let world: Option<World> = Some(message(level.world(kind != "walk_boxes", random)));
    let smoothings = [Smoothing::Unspecified, Smoothing::LineOfSight, Smoothing::Taut, Smoothing::None];
    let request = RouteRequest {
        scene: SCENE.into(),
        goal: point_at(rounded(level.anywhere(random))),
        smoothing: smoothings[random.usize(..if kind == "walk_boxes" { 3 } else { 4 })].into(),
        stop_within: if random.u8(..6) == 0 { level.cell_size * within(random, 0.5, 5.) } else { 0. },
        world: world.clone(),
        ..Default::default()
    };
    let click = point_at(rounded(level.anywhere(random)));
    let snap = if random.bool() { Snap::Cross } else { Snap::Unspecified }.into();
    let nearest = NearestLegalRequest {
        scene: SCENE.into(),
        world: world.clone(),
        point: click,
        snap,
        ..Default::default()
    };
    let nearest = match navigator.nearest_legal(&nearest) {
        Err(Error::NoGround) => return Ok(()),
        found => xyz(found.unwrap().point),
    };
    let drop = DropTargetRequest { scene: SCENE.into(), world, point: click, ..Default::default() };
    let landing = xyz(navigator.drop_target(&drop).unwrap().point);

    let mut player = Player {
        navigator,
        request,
        cell_size: level.cell_size,
        is_flat: level.is_flat,
        chased: None,
        counts,
    };
    let mut checks = || {
        player.check_point("a snap", nearest)?;
        player.check_point("a drop", landing)?;
        let route = player.route(rounded(level.anywhere(random)))?;
        player.check_from_each_waypoint(&route)?;
        player.follow(&route, within(random, 0.3, 3.))?;
        if route.outcome() == Outcome::Complete {
            let stride = within(random, 0.3, 2.);
            player.ask_on_every_tick(&route, stride)?;
            // A flood on every tick is slow, so only the longer strides have one.
            if stride > if matches!(kind, "towns" | "arenas") { 1.9 } else { 1.4 } {
                player.chase(&route, stride)?;
            }
        }
        // Running into walls must leave the character on legal ground too.
        let mut position = rounded(stops(&route)[0]);
        for _ in 0..12 {
            position = player.move_along(position, level.anywhere(random))?;
        }
        player.check_point("the end of a move", position)
    };
    checks().map_err(|complaint| format!("{complaint}\n    {}", json!(player.request)))
}

fn holds_to_itself<const N: usize>(kind: &str, quick_seeds: u64, once_failed: [u64; N]) {
    let (mut counts, mut complaints, mut levels) = (Counts::default(), Vec::new(), 0);
    for (seed, mut random) in seeds_and(quick_seeds, once_failed) {
        let mut level = match kind {
            "surfaces" => Level::surfaces(&mut random),
            "towns" => Level::town(&mut random),
            "arenas" => Level::arena(&mut random),
            _ => Level::flat(kind, &mut random),
        };
        if kind == "towns" {
            level.scene["profiles"]["default"]["search"] = json!("fast");
        }
        let navigator = navigator_with(level.scene.clone());
        for number in 0..JOURNEYS {
            if let Err(complaint) = journey(&navigator, &level, kind, &mut random.fork(), &mut counts) {
                complaints.push(format!("seed {seed}, journey {number}: {complaint}"));
            }
        }
        levels += 1;
    }
    println!("{kind}: {counts:?}");
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
    // Most journeys must have been real ones. One level alone, as when a seed is run again, may have few.
    let journeys = if levels < quick_seeds { 0 } else { levels * JOURNEYS as u64 };
    assert!(counts.arrivals_by_asking >= journeys / 3 && counts.routes >= 5 * journeys, "{counts:?}");
    assert!(counts.arrivals_by_moving >= journeys * 9 / 10 && counts.moves >= 20 * journeys, "{counts:?}");
    assert!(counts.legs >= counts.routes && counts.points >= 4 * journeys, "{counts:?}");
    assert!((counts.jumps_and_links > 0 && counts.chases > 0) || journeys == 0, "{counts:?}");
}

#[test]
fn a_grid_holds_to_its_own_answers() {
    holds_to_itself("grid", 40, []);
}

#[test]
fn walk_boxes_hold_to_their_own_answers() {
    holds_to_itself("walk_boxes", 20, []);
}

#[test]
fn surfaces_hold_to_their_own_answers() {
    holds_to_itself("surfaces", 30, [353, 728, 799, 885, 961, 1561, 1709, 1907, 2476]);
}

#[test]
fn the_fast_search_on_surfaces_holds_to_its_own_answers() {
    holds_to_itself("towns", 6, [386, 462, 962]);
}

#[test]
fn the_labels_of_surfaces_hold_to_their_own_answers() {
    holds_to_itself("arenas", 12, [424]);
}
