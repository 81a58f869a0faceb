//! Each rule of the actor.

use footpath::actor::*;
use footpath::proto::*;
use footpath::{Actor, Navigator};
use serde_json::json;

use crate::support::shapes::distance;
use crate::support::*;

struct Game {
    actor: Actor,
    navigator: Navigator,
}

fn at((x, y): Xy) -> Point {
    Point::new(x, y)
}

fn tagged(goal: Xy) -> Walk {
    Walk::to(at(goal)).tagged("tag")
}

fn arrived() -> Event {
    Event::Arrived(Some("tag".into()))
}

impl Game {
    fn new(scene: &str, start: Xy, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        settings.speed = 100.0;
        change(&mut settings);
        Self {
            actor: Actor::new(at(start), Surroundings::new(scene, ""), settings).unwrap(),
            navigator: examples(),
        }
    }

    fn playground() -> Self {
        Self::new("playground", (150.0, 400.0), |_| {})
    }

    fn with_map(drawn: Drawn, change: impl FnOnce(&mut Settings)) -> Self {
        let settings = |settings: &mut Settings| {
            (settings.speed, settings.cell_size) = (1.0, 1.0);
            change(settings);
        };
        Self { actor: Self::new(SCENE, xy(drawn.request.start), settings).actor, navigator: drawn.navigator }
    }

    fn step(&mut self, seconds: f64) -> Vec<Event> {
        self.actor.ask(&self.navigator);
        self.actor.update(seconds).unwrap()
    }

    /// Gives the events, and where it was after each step.
    fn finish(&mut self, seconds: f64) -> (Vec<Event>, Vec<Xy>) {
        let (mut events, mut trail) = (Vec::new(), vec![self.position()]);
        while self.actor.state() != State::Idle {
            events.extend(self.step(seconds));
            trail.push(self.position());
            assert!(trail.len() < 100_000);
        }
        (events, trail)
    }

    fn walk(&mut self, walk: Walk) -> Vec<Event> {
        self.actor.walk(walk).unwrap();
        self.finish(0.1).0
    }

    fn position(&self) -> Xy {
        xy(Some(self.actor.position()))
    }

    fn pointer(&mut self, event: fn(Point) -> Pointer, point: Xy) -> bool {
        self.actor.pointer(event(at(point))).unwrap()
    }

    fn carry_to(&mut self, point: Xy) {
        self.pointer(Pointer::Press, self.position());
        assert!(self.pointer(Pointer::Drag, point));
    }

    fn visited_of_next_route(&mut self) -> usize {
        let question = self.actor.clone().next_question().unwrap();
        json!(question.request)["queries"][0]["route"]["visited"].as_array().unwrap().len()
    }
}

#[test]
fn a_walk_takes_its_length_over_its_speed_whatever_the_frames() {
    let length =
        examples().route(&route_request("playground", (150.0, 400.0), (700.0, 400.0))).unwrap().length;
    for frames in [1, 7, 500] {
        let mut game = Game::playground();
        game.actor.walk(tagged((700.0, 400.0))).unwrap();
        assert!((0..frames).all(|_| game.step((length - 1.0) / 100.0 / f64::from(frames)).is_empty()));
        assert_close(distance(game.position(), (700.0, 400.0)), 1.0);
        assert_eq!(
            (game.actor.state(), game.step(0.011), game.position()),
            (State::Walking, vec![arrived()], (700.0, 400.0))
        );
        assert_eq!((game.actor.state(), game.step(1.0)), (State::Idle, vec![]));
    }
}

#[test]
fn a_truncated_route_asks_for_the_rest_and_loses_no_time() {
    for frame in [0.25, 3.0] {
        let (mut game, mut walk) = (Game::with_map(Drawn::new("S........G"), |_| {}), tagged((9.5, 0.5)));
        (walk.max_waypoints, walk.smoothing) = (4, Smoothing::None);
        game.actor.walk(walk).unwrap();
        assert_eq!(
            game.actor
                .clone()
                .next_question()
                .map(|question| json!(question.request)["queries"][0]["route"]["maxWaypoints"].clone()),
            Some(json!(4))
        );
        let (events, trail) = game.finish(frame);
        assert_eq!(events, [arrived()]);
        assert!((trail.len() - 1) as f64 * frame <= 9.0 + if frame > 1.0 { frame } else { 0.0 }, "{trail:?}");
    }
}

#[test]
fn jumps_slides_and_links_are_reported_and_a_new_walk_lets_a_jump_finish() {
    let links =
        json!({"links": [{"name": "lift", "entry": {"x": 8.5, "y": 0.5}, "exit": {"x": 10.5, "y": 0.5}}]});
    let profile =
        json!({"blocked_terrains": ["~"], "jump": {"over": ["~"], "max_cells": 2}, "slides_on": ["="]});
    let game = |link_seconds| {
        Game::with_map(Drawn::with("S.~~.==..#.G", links.clone(), profile.clone()), |settings| {
            settings.link_seconds = link_seconds
        })
    };
    let both =
        |movement, link: &str| [Event::Began(movement, link.into()), Event::Ended(movement, link.into())];
    for (link_seconds, seconds) in [(None, 11), (Some(0.0), 9), (Some(4.0), 13)] {
        let mut game = game(link_seconds);
        game.actor.walk(tagged((11.5, 0.5))).unwrap();
        let (events, trail) = game.finish(1.0);
        assert_eq!(
            events,
            [
                &both(Movement::Jump, "")[..],
                &both(Movement::Slide, ""),
                &both(Movement::Link, "lift"),
                &[arrived()]
            ]
            .concat()
        );
        assert_eq!(trail.len() - 1, seconds);
    }

    let mut game = game(None);
    game.actor.walk(tagged((11.5, 0.5))).unwrap();
    game.step(2.0);
    for (seconds, end) in [(0.0, 1.5), (1.0, 4.5)] {
        let mut stopped = game.actor.clone();
        stopped.update(seconds).unwrap();
        stopped.stop();
        assert_eq!(stopped.position(), at((end, 0.5)));
    }
    game.actor.walk(Walk::to(at((0.5, 0.5)))).unwrap();
    assert_eq!(
        (game.step(2.0), game.position()),
        (vec![Event::Cancelled, Event::Ended(Movement::Jump, String::new())], (4.5, 0.5))
    );
}

#[test]
fn a_tag_fires_only_at_the_point_asked_for_or_within_reach_of_it() {
    let slide = (400.0, 420.0);
    let with_change = |change: fn(&mut Walk)| {
        let mut walk = tagged(slide);
        change(&mut walk);
        Game::playground().walk(walk)
    };
    assert_eq!(with_change(|_| {}), [Event::StoppedShort(Outcome::Complete)]);
    assert_eq!(with_change(|walk| walk.stop_within = 20.0), [Event::StoppedShort(Outcome::Complete)]);
    assert_eq!(with_change(|walk| walk.stop_within = 30.0), [arrived()]);
    assert_eq!(with_change(|walk| walk.exact_goal = true), [arrived()]);
    assert_eq!(with_change(|walk| walk.max_snap = Some(1.0)), [Event::StoppedShort(Outcome::Partial)]);
    assert_eq!(
        with_change(|walk| (walk.max_snap, walk.require_complete) = (Some(1.0), true)),
        [Event::StoppedShort(Outcome::Unreachable)]
    );
    assert_eq!(Game::playground().walk(tagged((150.0, 400.0))), [arrived()]);
}

#[test]
fn an_interrupted_walk_never_fires_its_tag_and_its_late_answer_is_ignored() {
    let interruptions: [fn(&mut Game); 6] = [
        |game| game.actor.stop(),
        |game| game.actor.talk().unwrap(),
        |game| game.actor.walk(Walk::to(at((700.0, 400.0)))).unwrap(),
        |game| game.actor.place(at((700.0, 400.0))).unwrap(),
        |game| game.actor.let_fall(),
        |game| game.carry_to((700.0, 400.0)),
    ];
    for (interrupt, is_answered) in
        interruptions.into_iter().flat_map(|interrupt| [(interrupt, false), (interrupt, true)])
    {
        let mut game = Game::playground();
        game.actor.walk(tagged((700.0, 400.0))).unwrap();
        let late = game.actor.clone().next_question().unwrap();
        if is_answered {
            game.step(1.0);
        }
        interrupt(&mut game);
        let before = game.position();
        game.actor.answer(late.ticket, game.navigator.batch(&late.request));
        game.actor.answer(late.ticket, Err("too late"));
        assert_eq!(
            (game.actor.update(60.0).unwrap()[0].clone(), game.position()),
            (Event::Cancelled, before)
        );
        assert!(!game.step(60.0).contains(&arrived()));
    }
}

#[test]
fn from_an_illegal_position_it_walks_to_the_snapped_start() {
    let mut game = Game::new("playground", (400.0, 400.0), |_| {});
    game.actor.walk(tagged((150.0, 400.0))).unwrap();
    let (events, trail) = game.finish(0.01);
    assert_eq!(events, [arrived()]);
    assert!(
        trail.windows(2).all(|step| distance(step[0], step[1]) <= 1.0 + 1e-9)
            && trail.iter().any(|&point| distance(point, (395.0, 445.0)) < 1.0)
    );
}

#[test]
fn a_press_falls_through_and_a_drag_takes_the_actor_past_eight_units() {
    let mut game = Game::playground();
    assert!(!game.pointer(Pointer::Press, (155.0, 370.0)) && !game.pointer(Pointer::Drag, (163.0, 370.0)));
    game.actor.walk(tagged((700.0, 400.0))).unwrap();
    assert!(game.pointer(Pointer::Drag, (163.1, 370.0)));
    assert_eq!(
        (game.step(1.0), game.actor.state(), game.position()),
        (vec![Event::Cancelled, Event::Grabbed], State::Dragged, (158.1, 400.0))
    );
    assert!(game.pointer(Pointer::Hover, (9.0, 9.0)));
    assert_eq!((game.actor.state(), game.position()), (State::Falling, (158.1, 400.0)));

    for (first, second) in [
        (Pointer::Hover as fn(_) -> _, (150.0, 371.0)),
        (Pointer::Release, (150.0, 370.0)),
        (Pointer::Press, (171.0, 370.0)),
    ] {
        let mut game = Game::playground();
        assert!(
            !game.pointer(Pointer::Press, (150.0, 370.0))
                && !game.pointer(first, second)
                && !game.pointer(Pointer::Drag, (300.0, 9.0))
        );
        assert_eq!(game.actor.state(), State::Idle);
    }
}

#[test]
fn a_release_falls_at_the_scenes_speed_and_lands_or_is_placed() {
    let mut game = Game::playground();
    game.carry_to((100.0, -85.0));
    assert!(game.pointer(Pointer::Release, (100.0, -85.0)));
    assert_eq!((game.step(0.25), game.position()), (vec![Event::Grabbed, Event::Released], (100.0, 20.0)));
    game.step(0.5);
    assert_close(game.position().1, 230.0);
    assert_eq!(
        (game.step(0.4), game.actor.state(), game.position()),
        (vec![Event::Landed], State::Landing, (100.0, 335.0))
    );
    game.actor.walk(tagged((100.0, 400.0))).unwrap();
    assert_eq!(game.step(0.15), [Event::Recovered]);
    assert_close(game.position().1, 345.0);

    game.carry_to((105.0, 900.0));
    game.pointer(Pointer::Release, (105.0, 900.0));
    assert_eq!((game.step(0.0).last(), game.position()), (Some(&Event::Landed), (105.0, 585.0)));
}

#[test]
fn it_can_be_caught_in_mid_fall_and_goes_home_if_there_is_no_answer() {
    let mut game = Game::playground();
    game.carry_to((100.0, -85.0));
    game.pointer(Pointer::Release, (100.0, -85.0));
    game.step(0.25);
    assert!(!game.pointer(Pointer::Press, (300.0, 0.0)) && game.pointer(Pointer::Press, (100.0, 0.0)));
    assert_eq!(
        (game.step(9.0), game.actor.state(), game.position()),
        (vec![Event::Grabbed], State::Dragged, (100.0, 20.0))
    );

    game.pointer(Pointer::Release, (100.0, 0.0));
    let ticket = game.actor.next_question().unwrap().ticket;
    game.actor.answer(ticket, Err("the server is away"));
    assert_eq!(
        (game.step(0.0), game.position()),
        (vec![Event::Released, Event::Failed("the server is away".into())], (150.0, 400.0))
    );
    assert_mentions(
        format!("{:?}", Game::new("nowhere", (0.0, 0.0), |_| {}).walk(tagged((1.0, 1.0)))),
        &["[Failed(", "no scene"],
    );
}

#[test]
fn talk_refuses_grabs_and_walks_and_the_air_refuses_walks_and_talk() {
    let mut game = Game::playground();
    game.pointer(Pointer::Press, (150.0, 400.0));
    game.actor.talk().unwrap();
    assert!(
        !game.pointer(Pointer::Drag, (9.0, 9.0))
            && !game.pointer(Pointer::Press, (150.0, 400.0))
            && !game.pointer(Pointer::Drag, (9.0, 9.0))
    );
    assert_mentions(game.actor.walk(tagged((1.0, 1.0))).unwrap_err(), &["talking"]);
    assert_eq!((game.step(9.0), game.actor.state()), (vec![], State::Talking));
    game.actor.stop();

    game.carry_to((100.0, 0.0));
    for state in [State::Dragged, State::Falling, State::Falling] {
        assert_eq!(
            [game.actor.walk(tagged((1.0, 1.0))), game.actor.talk()]
                .map(|result| result.unwrap_err().reason()),
            ["ACTOR_BUSY"; 2]
        );
        assert_eq!(game.actor.state(), state);
        game.step(0.1);
        game.pointer(Pointer::Release, (100.0, 0.0));
    }
}

#[test]
fn a_change_of_flags_finds_a_new_route_for_the_same_walk() {
    let mut game = Game::new("room", (500.0, 400.0), |_| {});
    game.actor.walk(tagged((400.0, 250.0))).unwrap();
    game.step(0.1);
    let mut surroundings = game.actor.surroundings().clone();
    surroundings.world.flags.push("door_open".into());
    game.actor.set_surroundings(surroundings);
    assert_eq!(game.finish(0.1).0, [arrived()]);
}

#[test]
fn steering_keeps_to_its_turn_rate_and_to_legal_ground() {
    // A route through cell centres leaves room to cut its corners. One on walk boxes has to swing out.
    for (scene, start, goal, turn_rate) in
        [("playground", (150.0, 400.0), (700.0, 400.0), 6.0), ("room", (250.0, 470.0), (600.0, 400.0), 6.0)]
    {
        let walk_with = |answer: fn(&mut BatchResponse) -> bool| {
            let mut game = Game::new(scene, start, |settings| settings.turn_rate = Some(turn_rate));
            game.actor.walk(tagged(goal)).unwrap();
            while let Some(question) = game.actor.next_question() {
                let mut response = game.navigator.batch(&question.request).unwrap();
                if answer(&mut response) {
                    game.actor.answer(question.ticket, Ok::<_, String>(response));
                }
            }
            let (events, trail) = game.finish(0.02);
            assert_eq!(events, [arrived()]);
            assert!(trail.iter().all(|&point| {
                !game.navigator.nearest_legal(&nearest_request(scene, point)).unwrap().snapped
            }));
            let headings: Vec<f64> =
                trail.windows(2).map(|step| (step[1].1 - step[0].1).atan2(step[1].0 - step[0].0)).collect();
            let fastest =
                headings.windows(2).map(|pair| (pair[1] - pair[0]).abs() / 0.02).fold(0.0, f64::max);
            (fastest, trail)
        };
        let (fastest, _) = walk_with(|_| true);
        assert!(fastest <= turn_rate * 1.1, "{scene}: {fastest}");

        let (fastest, unanswered) = walk_with(|response| !json!(response).to_string().contains("checkPath"));
        let (_, refused) = walk_with(|response| {
            *response = message(
                json!(response).to_string().replace("\"valid\":true", "\"valid\":false").parse().unwrap(),
            );
            true
        });
        assert!(fastest > 1.5 * turn_rate && unanswered == refused, "{scene}: {fastest}");
    }
}

#[test]
fn no_curve_leaves_the_ground_however_late_its_check_comes() {
    let (mut random, mut steps_on_curves) = (fastrand::Rng::with_seed(9), 0);
    for _ in 0..60 {
        let shapes = shapes::Shapes::random(&mut random, &[1.0]);
        let Some((start, goal)) = shapes.random_point(&mut random).zip(shapes.random_point(&mut random))
        else {
            continue;
        };
        let actor = Game::new(SCENE, start, |settings| {
            (settings.speed, settings.turn_rate) = (1.0, Some(0.5 + random.f64() * 9.0))
        })
        .actor;
        let (mut game, mut walk) =
            (Game { actor, navigator: navigator_with(shapes.scene(json!({}))) }, tagged(goal));
        walk.max_waypoints = random.u32(0..3);
        game.actor.walk(walk).unwrap();
        while game.actor.state() == State::Walking {
            let (before, heading) = (game.position(), xy(Some(game.actor.heading())));
            if random.u8(0..20) == 0 {
                game.actor.ask(&game.navigator);
            }
            game.actor.update(0.05).unwrap();
            assert!(
                shapes.around(game.position(), 1e-7).any(|factor| factor.is_some())
                    && distance(before, game.position()) <= 0.1 + 1e-9
            );
            steps_on_curves +=
                usize::from((0.01..0.3).contains(&distance(heading, xy(Some(game.actor.heading())))));
        }
    }
    assert!(steps_on_curves > 100, "{steps_on_curves}");
}

#[test]
fn it_sends_its_last_fifty_cells_once_it_goes_round_in_circles() {
    let pace = |game: &mut Game, ends: [Xy; 2]| {
        let turns = (0..8).map(|turn| {
            game.actor.walk(Walk::to(at(ends[turn % 2]))).unwrap();
            let visited = game.visited_of_next_route();
            assert!(game.step(1.0).iter().all(|event| *event == Event::Cancelled));
            visited
        });
        turns.collect::<Vec<_>>()
    };
    let mut game = Game::new("playground", (305.0, 505.0), |_| {});
    let sent = pace(&mut game, [(605.0, 505.0), (105.0, 505.0)]);
    assert!(sent[..2] == [0, 0] && sent[3] > 20 && sent[7] == 50, "{sent:?}");
    assert_eq!(game.finish(0.1).0, [Event::Arrived(None)]);
    game.actor.walk(Walk::to(at((605.0, 505.0)))).unwrap();
    assert_eq!(game.visited_of_next_route(), 0);

    // Walk boxes answer that they cannot use them, so it sends them only once.
    let sent = pace(&mut Game::new("room", (305.0, 555.0), |_| {}), [(605.0, 555.0), (105.0, 555.0)]);
    assert_eq!(sent.iter().filter(|&&count| count > 0).count(), 1, "{sent:?}");
}

/// Paces left and right from `start`, and stops with a route question waiting that carries `visited`.
fn circling(scene: &str, start: Xy) -> Game {
    let mut game = Game::new(scene, start, |_| {});
    for x in [605.0, 105.0].repeat(4) {
        game.actor.walk(tagged((x, start.1))).unwrap();
        if game.visited_of_next_route() > 0 {
            game.actor.update(0.0).unwrap();
            return game;
        }
        game.step(1.0);
    }
    panic!("the actor never sent `visited` on {scene}");
}

impl Game {
    /// Answers one question, checks that it leads to no other, and lets `seconds` pass.
    fn answer_once(&mut self, seconds: f64) -> Vec<Event> {
        let question = self.actor.next_question().unwrap();
        self.actor.answer(question.ticket, self.navigator.batch(&question.request));
        assert_eq!(self.actor.next_question(), None);
        self.actor.update(seconds).unwrap()
    }
}

#[test]
fn circling_on_walk_boxes_costs_no_second_question() {
    assert_eq!(circling("room", (305.0, 555.0)).answer_once(60.0), [arrived()]);
}

#[test]
fn an_invalid_field_fails_a_circling_walk_at_once() {
    let mut unsmoothed = tagged((605.0, 555.0));
    unsmoothed.smoothing = Smoothing::None;
    for (scene, start, walk, field) in [
        ("playground", (305.0, 505.0), tagged((1e10, 0.0)), "goal.x"),
        ("room", (305.0, 555.0), unsmoothed, "smoothing"),
    ] {
        let mut game = circling(scene, start);
        game.actor.walk(walk).unwrap();
        assert_mentions(format!("{:?}", game.answer_once(0.0)), &["[Cancelled, Failed(", field]);

        // A failure says nothing about what the scene can use.
        game.actor.walk(tagged(start)).unwrap();
        assert!(game.visited_of_next_route() > 0, "{scene}");
    }
}

#[test]
fn bad_numbers_are_refused_by_name_and_change_nothing() {
    let mut game = Game::playground();
    game.actor.walk(tagged((700.0, 400.0))).unwrap();
    let (nowhere, mut settings) = (at((f64::NAN, 0.0)), Settings::default());
    settings.speed = 0.0;
    assert_mentions(Actor::new(at((0.0, 0.0)), Surroundings::default(), settings).unwrap_err(), &["speed"]);
    assert_mentions(game.actor.walk(Walk::to(nowhere)).unwrap_err(), &["goal.x"]);
    assert_mentions(game.actor.place(nowhere).unwrap_err(), &["position.x"]);
    assert_mentions(game.actor.pointer(Pointer::Press(nowhere)).unwrap_err(), &["pointer.x"]);
    assert_mentions(game.actor.update(-1.0).unwrap_err(), &["seconds"]);
    assert_eq!(game.step(1e300), [arrived()]);
}

#[test]
fn it_changes_speed_in_mid_walk_and_takes_no_other_actors_answer() {
    let (mut game, mut other) = (Game::playground(), Game::playground());
    game.actor.walk(tagged((150.0, 550.0))).unwrap();
    other.actor.walk(tagged((70.0, 400.0))).unwrap();
    let question = other.actor.next_question().unwrap();
    game.actor.answer(question.ticket, game.navigator.batch(&question.request));
    game.step(0.5);
    let mut running = game.actor.settings().clone();
    running.speed = 200.0;
    game.actor.set_settings(running).unwrap();
    assert_eq!(game.step(0.5), [arrived()]);
}

#[test]
fn a_carried_actor_can_be_kept_from_landing_behind_a_locked_door() {
    let area = json!({"walkable": [rect(0., 100., 400., 50.)], "blocked": [rect(200., 0., 20., 200.)]});
    for (is_set, x) in [(false, 305.0), (true, 195.0)] {
        let mut game = Game::new(SCENE, (55.0, 105.0), |settings| settings.lands_within_reach = is_set);
        game.navigator = navigator_with(json!({"variants": {"default": area}}));
        game.carry_to((305.0, 0.0));
        game.pointer(Pointer::Release, (305.0, 0.0));
        // Neither a catch in the fall nor asking again forgets where it was picked up.
        game.carry_to((305.0, 10.0));
        game.pointer(Pointer::Release, (305.0, 10.0));
        game.actor.ask_again();
        game.finish(0.1);
        assert_eq!(game.position(), (x, 105.0));

        // An actor that nobody picked up simply falls.
        game.actor.place(at((305.0, 0.0))).unwrap();
        game.actor.let_fall();
        assert!(
            json!(game.actor.next_question().unwrap().request)["queries"][0]["dropTarget"]["reachableFrom"]
                .is_null()
        );
    }
}
