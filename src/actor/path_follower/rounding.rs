//! Proposes curves for a walk's turns, and uses those that pass `CheckPath`.

use super::{Leg, PathFollower};
use crate::actor::body::Body;
use crate::actor::questions::QuestionQueue;
use crate::actor::steering::Turn;
use crate::actor::to_point;
use crate::geom::{Space, Vec2, Vec3};
use crate::proto::{Answer, CheckPathRequest, Movement, Waypoint, answer, query};

/// One question checks at most this many curves, which keeps it well within a server's default size limit.
const MOST_CURVES: usize = 64;

/// A curve for the turn at the end of a leg.
#[derive(Clone, Debug)]
pub struct Curve {
    leg: u64,
    points: Vec<Vec3>,
}

impl PathFollower {
    pub(super) fn propose_curves(
        &mut self,
        radius: f64,
        space: Space,
        body: &Body,
        questions: &mut QuestionQueue,
    ) {
        let mut found = Vec::new();
        for index in 1..self.legs.len() {
            let (first, second) = (&self.legs[index - 1], &self.legs[index]);
            if first.is_settled || first.movement != Movement::Walk || second.movement != Movement::Walk {
                continue;
            }
            // A leg with a turn at each end gives half to each.
            let is_last = index + 1 == self.legs.len() && self.outcome.is_some();
            let [here, before, corner, after] =
                [body.position, first.from, first.to, second.to].map(|point| space.exchange(point));
            let level = |point: Vec3| point.plan().distance(corner.plan());
            let room_before = if index == 1 { level(here) } else { level(before) / 2.0 };
            let room = room_before.min(level(after) / if is_last { 1.0 } else { 2.0 });
            let turn = Turn { before: before.plan(), corner: corner.plan(), after: after.plan(), room };
            for points in turn.curves(radius) {
                let height = heights(before, corner, after);
                let points: Vec<Vec3> = points
                    .into_iter()
                    .map(|point| space.exchange(Vec3::above(point, height(point))))
                    .collect();
                // The check includes the rest of both legs, because rounding errors put the curve's ends
                // slightly off them.
                let way = [first.from].into_iter().chain(points.iter().copied()).chain([second.to]);
                let waypoints = way.map(|point| Waypoint::from(to_point(point))).collect();
                found.push((
                    Curve { leg: first.number, points },
                    query::Query::CheckPath(CheckPathRequest { waypoints, ..questions.check() }),
                ));
            }
            self.legs[index - 1].is_settled = true;
        }
        for some in found.chunks(MOST_CURVES) {
            let (unchecked_curves, checks) = some.iter().cloned().unzip();
            self.unchecked_curves.push((questions.ask(checks), unchecked_curves));
        }
    }

    pub(super) fn take_curves(&mut self, unchecked_curves: Vec<Curve>, answers: Vec<Answer>, body: &Body) {
        for (curve, answer) in unchecked_curves.into_iter().zip(answers) {
            if matches!(answer.answer, Some(answer::Answer::CheckPath(check)) if check.valid) {
                self.round(curve, body);
            }
        }
    }

    /// Replaces a corner with its curve, unless the turn is already rounded or the actor is past the curve's
    /// start.
    fn round(&mut self, Curve { leg, points }: Curve, body: &Body) {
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

/// Returns a function that gives heights on the plane through two legs. That plane is the ground's, unless
/// the ground bends there.
fn heights(before: Vec3, corner: Vec3, after: Vec3) -> impl Fn(Vec2) -> f64 {
    let normal = corner.to(before).cross(corner.to(after));
    move |point| corner.z - corner.plan().to(point).dot(normal.plan()) / normal.z
}
