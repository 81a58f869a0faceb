//! Proposes curves for a walk's turns, and takes those that pass.

use super::{Leg, Walking};
use crate::actor::asking::Asker;
use crate::actor::body::Body;
use crate::actor::steering::Turn;
use crate::geom::Vec2;
use crate::proto::{Answer, CheckPathRequest, Movement, Waypoint, answer, query};

/// In one question. With their points, these stay well within a server's default size for a query.
const MOST_CURVES: usize = 64;

/// A curve for the turn at the end of a leg.
#[derive(Clone, Debug)]
pub struct Proposal {
    leg: u64,
    points: Vec<Vec2>,
}

impl Walking {
    pub(super) fn propose_curves(&mut self, radius: f64, body: &Body, asker: &mut Asker) {
        let mut found = Vec::new();
        for index in 1..self.legs.len() {
            let (first, second) = (&self.legs[index - 1], &self.legs[index]);
            if first.is_settled || first.movement != Movement::Walk || second.movement != Movement::Walk {
                continue;
            }
            // A leg with a turn at each end gives half to each.
            let is_last = index + 1 == self.legs.len() && self.outcome.is_some();
            let room_before = if index == 1 {
                body.position.distance(first.to)
            } else {
                first.from.distance(first.to) / 2.0
            };
            let room = room_before.min(second.from.distance(second.to) / if is_last { 1.0 } else { 2.0 });
            let turn = Turn { before: first.from, corner: first.to, after: second.to, room };
            for points in turn.curves(radius) {
                // With what is left of both legs, since the curve's ends are rounded off them.
                let way = [turn.before].into_iter().chain(points.iter().copied()).chain([turn.after]);
                let waypoints =
                    way.map(|point| Waypoint { x: point.x, y: point.y, ..Default::default() }).collect();
                found.push((
                    Proposal { leg: first.number, points },
                    query::Query::CheckPath(CheckPathRequest { waypoints, ..asker.check() }),
                ));
            }
            self.legs[index - 1].is_settled = true;
        }
        for some in found.chunks(MOST_CURVES) {
            let (proposals, checks) = some.iter().cloned().unzip();
            self.proposals.push((asker.ask(checks), proposals));
        }
    }

    pub(super) fn take_curves(&mut self, proposals: Vec<Proposal>, answers: Vec<Answer>, body: &Body) {
        for (proposal, answer) in proposals.into_iter().zip(answers) {
            if matches!(answer.answer, Some(answer::Answer::CheckPath(check)) if check.valid) {
                self.round(proposal, body);
            }
        }
    }

    /// Unless the turn has been rounded already, or the actor is past the start of the curve.
    fn round(&mut self, Proposal { leg, points }: Proposal, body: &Body) {
        let Some(index) = self.legs.iter().position(|other| other.number == leg) else { return };
        let corner = self.legs[index].clone();
        if index == 0 && body.position.distance(corner.to) < points[0].distance(corner.to) {
            return;
        }
        self.legs.remove(index);
        for &to in points.iter().rev() {
            self.legs.insert(index, Leg { number: 0, to, ..corner.clone() });
        }
    }
}
