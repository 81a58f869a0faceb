//! The built `footpath` command.

use serde_json::{Value, json};

use crate::support::process::*;
use crate::support::{assert_mentions, rect};

#[test]
fn answers_are_readable_text() {
    let route = run("route scenes/entrance.toml 580,457 258,507 --exact-goal", 0);
    assert_mentions(
        route,
        &["complete: ", "cost 358\n  580,457\n", "258,507 (exempt hop)", "goal is not on legal ground"],
    );
    assert_eq!(run("nearest scenes/playground.toml -15,535", 0), "5,535 (moved by 20)\n");
    let landing = run("drop scenes/pool.toml --variant poolside 600,100", 0);
    assert_eq!(landing, "600,435 (straight below; falls 335 in 0.797619 s)\n");
}

#[test]
fn floods_and_picks_are_the_same_from_a_file_and_from_a_server() {
    let server = Serving::start("scenes");
    for (verb, arguments, text) in [
        ("flood", "155,405 --max-cost 10", "5 cells reached, at a cost of up to 10, in 3 x 3 cells"),
        ("flood", "155,405 --max-cost 10", "\n   .  10   .\n  10   0  10\n"),
        (
            "flood",
            "15,505 --also-from 155,505 --toward --probe 185,505 --max-waypoints 1",
            "cost 30, source 1\n  155,505\n",
        ),
        ("pick", "--from 155,505 --max-cost 5 --count 2", "155,505\nThere is room for 1 point."),
        ("pick", "--from 155,505 --max-cost 10 --away-from 105,505", "165,505\n"),
        ("route", "155,505 15,505 --or-to 185,505", "for goal 1"),
        ("route", "155,505 185,505 --max-cost 29", "unreachable"),
    ] {
        let printed = run(&format!("{verb} scenes/playground.toml {arguments}"), 0);
        assert_mentions(&printed, &[text]);
        assert_eq!(server.run(&format!("{verb} playground {arguments}"), 0), printed);
    }
    assert_eq!(run("pick scenes/courtyard.toml --count 3 --seed 5", 0).matches(',').count(), 6);
}

#[test]
fn surfaces_take_three_coordinates_and_flat_scenes_two() {
    assert_mentions(
        run("route scenes/courtyard.toml 0,0,-8 0,3,0", 0),
        &["complete", "\n  0,0,-8\n", "\n  0,3,0\n"],
    );
    assert_eq!(
        run("drop scenes/courtyard.toml -1,5,0.5", 0),
        "-1,3,0.5 (straight below; falls 2 in 0.4 s)\n"
    );
    assert_mentions(run("route scenes/courtyard.toml 0,0,-8 0,3", 1), &["every point"]);
    assert_mentions(run("nearest scenes/playground.toml 1,2,3", 1), &["flat", "X,Y"]);
    assert_mentions(Serving::start("scenes").run("nearest courtyard 1,2", 1), &["surfaces", "X,Y,Z"]);
}

#[test]
fn json_has_its_zero_values() {
    let answer: Value =
        serde_json::from_str(&run("nearest scenes/playground.toml 150,400 --json", 0)).unwrap();
    assert_eq!(
        answer,
        json!({"point": {"x": 150.0, "y": 400.0, "z": 0.0}, "snapped": false, "distance": 0.0, "revision": 1})
    );
}

#[test]
fn each_route_flag_is_honoured() {
    for (flags, expected) in [
        ("--smoothing none", "complete: 62 waypoints"),
        ("--max-waypoints 1", "truncated"),
        ("--max-expansions 1", "budget exhausted"),
        ("--max-snap 1", "partial"),
        ("--max-snap 1 --require-complete", "unreachable"),
    ] {
        assert_mentions(
            run(&format!("route scenes/playground.toml 150,400 700,300 {flags}"), 0),
            &[expected],
        );
    }
}

#[test]
fn a_profile_and_flags_can_be_given() {
    let route = "route scenes/island.toml 35,35 145,85 --profile jumper";
    assert_mentions(run(route, 0), &["partial"]);
    assert_mentions(run(&format!("{route} --flag gate_open"), 0), &["complete", ",75 (jump)"]);
    assert_mentions(run(&format!("{route} --flag gate_open --stop-within 30"), 0), &["complete", "145,55\n"]);
    assert_mentions(run(&format!("{route} --flag gate"), 1), &["gate_open"]);
    assert_mentions(run("nearest scenes/island.toml 115,35 --flag gate_open", 0), &["already legal"]);
    assert_mentions(run("drop scenes/island.toml 35,35 --profile boat", 0), &["35,95"]);
    assert_mentions(run("drop scenes/island.toml 145,20", 0), &["145,", "straight below"]);
    assert_mentions(run("drop scenes/island.toml 145,20 --reachable-from 35,35", 0), &["nearest ground"]);
}

#[test]
fn a_server_answers_as_the_file_does() {
    let serving = Serving::start("scenes");
    assert_mentions(serving.said(), &["playground", "1374 walkable", "poolside"]);
    for (verb, rest) in [
        ("route", "-1,-2.5 700,400"),
        ("nearest", "-5,-5 --reachable-from -1,9"),
        ("drop", "90,-3 --reachable-from -1,9"),
    ] {
        let remote = run(&format!("{verb} --json --server {} playground {rest}", serving.address), 0);
        assert_eq!(remote, run(&format!("{verb} --json scenes/playground.toml {rest}"), 0));
    }
    assert_mentions(run(&format!("drop --server {} pool 0,0", serving.address), 1), &["shade", "NotFound"]);
    assert_mentions(
        run(&format!("serve --store memory --listen {}", serving.address), 1),
        &["cannot listen", "--listen"],
    );
    let address = serving.address.clone();
    drop(serving);
    assert_mentions(run(&format!("drop --server {address} pool 0,0"), 1), &["cannot reach", &address]);
}

#[test]
fn an_empty_server_says_how_to_add_a_scene() {
    assert_mentions(Serving::start("").said(), &["No scenes", "PutScene"]);
}

#[test]
fn failures_and_bad_usage_have_their_exit_codes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("broken.toml"), "\ncell_size = -1\nvariants.default = {}").unwrap();
    let output = command("serve --store memory --listen 127.0.0.1:0").arg(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(String::from_utf8_lossy(&output.stderr), &["broken.toml:2: cell_size"]);

    assert_mentions(
        run("serve --store memory --listen 127.0.0.1:0 --max-cells 100 scenes", 1),
        &["courtyard.toml:4", "max_cells"],
    );
    assert_mentions(run("drop playground 0,0", 1), &["--server"]);
    assert_mentions(run("drop scenes/pool.toml 0,0 --variant shade --profile boat", 1), &["boat"]);
    assert_mentions(run("drop scenes/pool.toml 0;0", 2), &["X,Y"]);
    assert_mentions(run("route scenes/pool.toml 0,0", 2), &["GOAL"]);
    for verb in ["", "serve", "route", "nearest", "drop", "flood", "pick", "push", "pull", "list", "delete"] {
        assert_mentions(run(&format!("{verb} --help"), 0), &["Examples:"]);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_it_cleanly_and_each_call_has_a_span() {
    for signal in ["INT", "TERM"] {
        let serving = Serving::start("--log-level debug scenes");
        run(&format!("drop --server {} playground 0,0", serving.address), 0);
        serving.signal(signal);
        let log = serving.ended();
        assert_mentions(
            log,
            &["call{method=\"/footpath.v1.NavigationService/DropTarget\"}: answered code=Ok", "stopping"],
        );
    }
}

#[test]
fn a_route_and_a_check_say_what_is_in_the_way() {
    let shut = "route scenes/island.toml 35,35 145,35";
    assert_mentions(run(shut, 0), &["partial", "In the way: at 11", "the flag \"gate_open\" is not set"]);
    assert!(!run(&format!("{shut} --no-explain"), 0).contains("In the way"));
    let blocked = run(&format!("{shut} --flag gate_open --obstacle 115,35:4"), 0);
    assert_mentions(blocked, &["In the way: at 115,35, the obstacle \"115,35:4\""]);
    assert_mentions(run(&format!("{shut} --obstacle 1,2,3"), 1), &["X,Y"]);
    assert_mentions(run(&format!("{shut} --obstacle 1,2:wide"), 2), &["--obstacle", "a number"]);
    assert_mentions(run("check scenes/island.toml", 0), &["an island of ", "cut off: at 11", "gate_open"]);
    assert!(!run("check scenes/island.toml --no-explain", 0).contains("cut off"));
}

#[test]
fn the_main_island_of_walk_boxes_has_the_most_ground_and_not_the_most_boxes() {
    let folder = tempfile::tempdir().unwrap();
    let disc = |radius: f64| json!({"circle": {"x": 1100, "y": 500, "radius": radius}});
    let area = json!({"walkable": [disc(20.), rect(0., 0., 1000., 1000.)], "blocked": [disc(5.)]});
    let file = folder.path().join("hall.json");
    std::fs::write(&file, json!({"kind": "walk_boxes", "variants": {"default": area}}).to_string()).unwrap();
    let report: Value = serde_json::from_str(&run(&format!("check --json {}", file.display()), 0)).unwrap();
    assert_eq!(report["scenes"][0]["variants"]["default"]["largestIslands"][0]["at"]["x"], 500.0);
}

#[test]
fn a_case_is_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let replay = |case: Value, flags: &str, exit_code: i32| {
        std::fs::write(folder.path().join("a.case.json"), format!("\u{feff}{case:#}")).unwrap();
        output(command(&format!("replay a.case.json {flags}")).current_dir(&folder), exit_code)
    };
    let scene = footpath::read_scenes(["scenes/island.toml"], &Default::default()).unwrap().remove(0).scene;
    let request =
        json!({"scene": "island", "start": {"x": 35, "y": 35}, "goal": {"x": 145, "y": 35}, "explain": true});
    let case = |method: &str| json!({"scene": scene, "method": method, "request": request});
    assert_eq!(replay(case("Route"), "", 0), run("route scenes/island.toml 35,35 145,35", 0));
    assert_eq!(
        replay(case("Route"), "--json", 0).parse::<Value>().unwrap()["blockers"][0]["name"],
        "gate_open"
    );
    assert_mentions(replay(case("Raycast"), "", 1), &["a.case.json", "request", "unknown field"]);
    assert_mentions(replay(json!({"scene": scene}), "", 1), &["a.case.json", "method"]);
}
