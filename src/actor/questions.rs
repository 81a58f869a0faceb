//! Builds an actor's questions, and queues them until the game takes them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Question, Surroundings, Ticket, to_point};
use crate::geom::Vec3;
use crate::proto::{BatchRequest, CheckPathRequest, DropTargetRequest, Query, RouteRequest, answer, query};

#[derive(Clone, Debug)]
pub struct QuestionQueue {
    pub surroundings: Surroundings,
    /// Whether routes may carry `visited`. It is true until an answer says that the scene cannot use it.
    pub sends_visited: bool,
    pub pending: VecDeque<Question>,
}

impl QuestionQueue {
    pub fn new(surroundings: Surroundings) -> Self {
        Self { surroundings, sends_visited: true, pending: VecDeque::new() }
    }

    /// Queues one batch of queries, and returns the ticket that its answer will come with.
    pub fn ask(&mut self, queries: Vec<query::Query>) -> Ticket {
        let Surroundings { scene, variant, world, .. } = self.surroundings.clone();
        let queries = queries.into_iter().map(|query| Query { query: Some(query) }).collect();
        // Tickets are numbered across all actors, so that none takes another's late answer for its own.
        static ASKED: AtomicU64 = AtomicU64::new(0);
        let ticket = Ticket(ASKED.fetch_add(1, Relaxed));
        self.pending.push_back(Question {
            ticket,
            request: BatchRequest { scene, variant, world: Some(world), queries },
        });
        ticket
    }

    pub fn ask_for_drop(&mut self, from: Vec3, reachable_from: Option<Vec3>) -> Ticket {
        let RouteRequest { profile, ignore, .. } = self.route();
        let point = Some(to_point(from));
        self.ask(vec![query::Query::DropTarget(DropTargetRequest {
            profile,
            ignore,
            point,
            reachable_from: reachable_from.map(to_point),
            ..Default::default()
        })])
    }

    /// Returns a route request that has only the actor's profile and the obstacles that it ignores.
    pub fn route(&self) -> RouteRequest {
        RouteRequest {
            profile: self.surroundings.profile.clone(),
            ignore: self.surroundings.ignore.clone(),
            ..Default::default()
        }
    }

    /// Returns a `CheckPath` request with the same two fields.
    pub fn check(&self) -> CheckPathRequest {
        let RouteRequest { profile, ignore, .. } = self.route();
        CheckPathRequest { profile, ignore, ..Default::default() }
    }

    /// Returns the message for [`Event::Failed`](super::Event::Failed), given an answer that is not of the
    /// kind asked for.
    pub fn failure_message(answer: Option<answer::Answer>) -> String {
        match answer {
            Some(answer::Answer::Failure(failure)) => failure.message,
            _ => "the answer does not belong to the question".to_owned(),
        }
    }
}
