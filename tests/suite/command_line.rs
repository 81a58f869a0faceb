//! The built `footpath` command.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::assert_mentions;

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_footpath"));
    command.args(arguments.split_whitespace());
    command
}

/// What the command printed: to standard output if it should succeed, and otherwise to standard error.
#[track_caller]
fn run(arguments: &str, exit_code: i32) -> String {
    let output = command(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(exit_code), "{arguments}: {output:?}");
    String::from_utf8(if exit_code == 0 { output.stdout } else { output.stderr }).unwrap()
}

struct Serving {
    child: Child,
    /// Up to the line with the address.
    printed: String,
    address: String,
}

impl Serving {
    fn start(arguments: &str) -> Self {
        let mut serve = command(&format!("serve --listen 127.0.0.1:0 {arguments}"));
        let mut child = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut serving = Self { child, printed: String::new(), address: String::new() };
        while serving.address.is_empty() {
            let line = lines.next().expect("the server stopped before it listened").unwrap();
            serving.address = line.strip_prefix("Listening on ").unwrap_or_default().to_owned();
            serving.printed += &line;
        }
        serving
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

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
fn json_has_its_zero_values() {
    let answer: Value =
        serde_json::from_str(&run("nearest scenes/playground.toml 150,400 --json", 0)).unwrap();
    assert_eq!(
        answer,
        json!({"point": {"x": 150.0, "y": 400.0}, "snapped": false, "distance": 0.0, "revision": 1})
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
}

#[test]
fn a_server_answers_as_the_file_does() {
    let serving = Serving::start("scenes");
    assert_mentions(&serving.printed, &["playground", "1374 walkable", "poolside"]);
    for (verb, rest) in
        [("route", "-1,-2.5 700,400"), ("nearest", "-5,-5 --reachable-from -1,9"), ("drop", "90,-3")]
    {
        let remote = run(&format!("{verb} --json --server {} playground {rest}", serving.address), 0);
        assert_eq!(remote, run(&format!("{verb} --json scenes/playground.toml {rest}"), 0));
    }
    assert_mentions(run(&format!("drop --server {} pool 0,0", serving.address), 1), &["shade", "NotFound"]);
    assert_mentions(run(&format!("serve --listen {}", serving.address), 1), &["cannot listen", "--listen"]);
    let address = serving.address.clone();
    drop(serving);
    assert_mentions(run(&format!("drop --server {address} pool 0,0"), 1), &["cannot reach", &address]);
}

#[test]
fn an_empty_server_says_how_to_add_a_scene() {
    assert_mentions(&Serving::start("").printed, &["No scenes", "PutScene"]);
}

#[test]
fn failures_and_bad_usage_have_their_exit_codes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("broken.toml"), "\ncell_size = -1\nvariants.default = {}").unwrap();
    let output = command("serve --listen 127.0.0.1:0").arg(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(String::from_utf8_lossy(&output.stderr), &["broken.toml:2: cell_size"]);

    assert_mentions(
        run("serve --listen 127.0.0.1:0 --max-cells 100 scenes", 1),
        &["entrance.toml:3", "max_cells"],
    );
    assert_mentions(run("drop playground 0,0", 1), &["--server"]);
    assert_mentions(run("drop scenes/pool.toml 0,0 --variant shade --profile boat", 1), &["boat"]);
    assert_mentions(run("drop scenes/pool.toml 0;0", 2), &["X,Y"]);
    assert_mentions(run("route scenes/pool.toml 0,0", 2), &["GOAL"]);
    for verb in ["", "serve", "route", "nearest", "drop"] {
        assert_mentions(run(&format!("{verb} --help"), 0), &["Examples:"]);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_it_cleanly_and_each_call_has_a_span() {
    for signal in ["INT", "TERM"] {
        let mut serving = Serving::start("--log-level debug scenes");
        run(&format!("drop --server {} playground 0,0", serving.address), 0);
        let kill = format!("kill -{signal} {}", serving.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let log = std::io::read_to_string(serving.child.stderr.take().unwrap()).unwrap();
        assert_eq!(serving.child.wait().unwrap().code(), Some(0));
        assert_mentions(
            log,
            &["call{method=\"/footpath.v1.NavigationService/DropTarget\"}: answered code=Ok", "stopping"],
        );
    }
}
