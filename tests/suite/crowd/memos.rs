//! A memo saves work, and can do no harm.

use fastrand::Rng;
use flate2::Crc;
use footpath::proto::*;
use serde_json::json;

use super::crossings::ferry;
use super::game::Game;
use super::scenes::{KINDS, Setup, TICK, squad, walker};
use crate::support::{message, seeds};

#[test]
fn a_crowd_arrives_without_memos() {
    for kind in KINDS {
        let mut setup = Setup::corridor(kind, (3.0, 4.0), 1);
        setup.request.agents = setup.request.agents.into_iter().step_by(4).collect();
        let mut game = Game::new(setup);
        assert!(game.until(25.0, |game| {
            game.request.agents.iter_mut().for_each(|agent| agent.memo.clear());
            game.steps.iter().all(|step| step.state() == AgentState::Arrived)
        }));
        assert!(game.tally.overlap < 0.1);
    }
}

#[test]
fn a_damaged_or_borrowed_memo_is_the_same_as_none() {
    let mut game = Game::new(Setup::corridor("grid", (3.0, 4.0), 1));
    game.request.agents.truncate(2);
    game.play(1.0);
    let with_memo = |memo: Vec<u8>| {
        let mut request = game.request.clone();
        request.agents[0].memo = memo;
        game.navigator.steer(&request).unwrap()
    };
    let (own, fresh) = (&game.request.agents[0].memo, with_memo(Vec::new()));
    assert!(fresh.steps[0].routed && !with_memo(own.clone()).steps[0].routed);
    for index in 0..own.len() {
        let mut flipped = own.clone();
        flipped[index] ^= 1 << (index % 8);
        assert_eq!([with_memo(flipped), with_memo(own[..index].to_vec())], [fresh.clone(), fresh.clone()]);
    }
    assert_eq!(
        [with_memo(game.request.agents[1].memo.clone()), with_memo(vec![7; 100_000])],
        [fresh.clone(), fresh]
    );
}

fn checksum(parts: &[&[u8]]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(&parts.concat());
    crc.sum().to_le_bytes()
}

/// Gives a memo the checksum that makes it pass for an agent's own.
fn reseal(memo: &mut [u8], agent: &Agent) {
    let owner = checksum(&[b"crowddefaultdefault", agent.id.as_bytes(), &0_f64.to_le_bytes()]);
    let seal = checksum(&[&[2], &owner, &memo[4..]]);
    memo[..4].copy_from_slice(&seal);
}

#[test]
fn a_forged_memo_takes_nobody_over_the_water() {
    for (kind, (_, mut random)) in KINDS.into_iter().cycle().zip(seeds(3)) {
        let agents = [
            squad(5, (7.0, 6.0), (26.0, 6.0), &mut Rng::with_seed(1)),
            vec![walker((11.0, 6.0), (28.0, 2.0))],
        ]
        .concat();
        let (mut open, mut memos) = (ferry(kind, 8.0, agents.clone()), Vec::new());
        open.until(5.0, |game| {
            memos.extend(game.steps.iter().map(|step| step.memo.clone()));
            false
        });
        let mut own = open.request.agents[0].memo.clone();
        reseal(&mut own, &open.request.agents[0]);
        assert_eq!(own, open.request.agents[0].memo, "the forger must know the format");

        let mut shut = ferry(kind, 8.0, agents);
        shut.request.world = Some(message(json!({"flags": ["ebb"]})));
        for _ in 0..400 {
            for agent in &mut shut.request.agents {
                let mut memo = random.choice(&memos).unwrap().clone();
                for _ in 0..random.u8(..4) {
                    let index = random.usize(..memo.len());
                    memo[index] = random.choice([0, 0x7f, 0xff, 0x80, memo[index] ^ 1]).unwrap();
                }
                reseal(&mut memo, agent);
                agent.memo = memo;
            }
            shut.tick();
            assert!(shut.steps.iter().all(|step| step.crossing.is_none() && step.at.unwrap().x < 12.0));
        }
    }
}

#[test]
fn an_old_memo_at_any_point_of_a_crossing_costs_no_ground() {
    for (kind, lag) in KINDS.into_iter().zip([1, 2, 20]).chain([("grid", 40)]) {
        for late_tick in lag..90 {
            let mut game = ferry(kind, 8.0, vec![walker((2.0, 6.0), (28.0, 6.0))]);
            game.play(f64::from(late_tick + 1 - lag) * TICK);
            let old = game.request.agents[0].memo.clone();
            game.play(f64::from(lag) * TICK);
            game.request.agents[0].memo = old;
            game.finish_within(5.5 - game.tally.seconds);
        }
    }
}

#[test]
fn a_group_comes_to_rest_without_memos() {
    for (kind, count) in KINDS.into_iter().zip([3, 3, 3]).chain([("grid", 10)]) {
        let mut game = ferry(kind, 8.0, squad(count, (3.0, 3.0), (7.0, 8.0), &mut Rng::with_seed(1)));
        let mut still = 0;
        let rests = game.until(20.0, |game| {
            game.request.agents.iter_mut().for_each(|agent| agent.memo.clear());
            still = if game.is_still() { still + 1 } else { 0 };
            still > 20
        });
        assert!(rests, "{kind}, {count}");
    }
}
