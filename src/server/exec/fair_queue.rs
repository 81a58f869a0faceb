//! A bounded fair queue in front of a pool of threads. It serves callers round robin, and when it is full it
//! drops from the longest caller's share.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::Error;
use crate::server::net::accept::Caller;

pub struct FairQueue {
    threads: usize,
    /// The most threads that one caller may have, so that another finds one free.
    threads_per_caller: usize,
    most_waiting: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: usize,
    waiting: usize,
    /// The share of each caller that has a call running or waiting.
    callers: HashMap<Caller, Share>,
    /// The callers that have a call waiting, in the order in which they will be served.
    round_robin: VecDeque<Caller>,
}

#[derive(Default)]
struct Share {
    running: usize,
    waiting: VecDeque<oneshot::Sender<Permit>>,
}

/// The right to one thread, until it is dropped.
pub struct Permit {
    queue: Arc<FairQueue>,
    caller: Caller,
}

/// A call's place in the queue, which it leaves when this is dropped.
struct Waiter<'a> {
    queue: &'a FairQueue,
    caller: Caller,
    receiver: oneshot::Receiver<Permit>,
}

impl FairQueue {
    pub fn new(threads: usize, threads_per_caller: usize, most_waiting: usize) -> Arc<Self> {
        Arc::new(Self { threads, threads_per_caller, most_waiting, state: Mutex::default() })
    }

    /// Returns the number of calls that are running or waiting.
    pub fn load(&self) -> usize {
        let state = self.state.lock();
        state.running + state.waiting
    }

    /// Returns whether the queue is over half full and the caller has calls in it.
    pub fn is_crowded_by(&self, caller: Caller) -> bool {
        let state = self.state.lock();
        state.waiting > self.most_waiting / 2
            && state.callers.get(&caller).is_some_and(|share| !share.waiting.is_empty())
    }

    /// Returns a permit if a thread is free for this caller now.
    pub fn try_acquire(self: &Arc<Self>, caller: Caller) -> Option<Permit> {
        self.permit_for(caller, &mut self.state.lock())
    }

    /// Waits for a permit. When the queue is full, the caller with the most in it loses its newest call,
    /// which fails with [`Error::Overloaded`].
    pub async fn acquire(self: &Arc<Self>, caller: Caller) -> Result<Permit, Error> {
        let mut waiting = {
            let state = &mut *self.state.lock();
            if let Some(permit) = self.permit_for(caller, state) {
                return Ok(permit);
            }
            if state.waiting >= self.most_waiting {
                let length =
                    |caller: &Caller| state.callers.get(caller).map_or(0, |share| share.waiting.len());
                let longest = state.round_robin.iter().copied().max_by_key(length);
                let loser = longest
                    .filter(|longest| length(longest) > length(&caller) + 1)
                    .ok_or(Error::Overloaded)?;
                state.change(loser, |share| share.waiting.pop_back());
            }
            let (sender, receiver) = oneshot::channel();
            state.change(caller, |share| share.waiting.push_back(sender));
            Waiter { queue: self, caller, receiver }
        };
        (&mut waiting.receiver).await.map_err(|_| Error::Overloaded)
    }

    fn permit_for(self: &Arc<Self>, caller: Caller, state: &mut State) -> Option<Permit> {
        self.has_thread_for(caller, state).then(|| {
            state.change(caller, |share| share.running += 1);
            Permit { queue: Arc::clone(self), caller }
        })
    }

    fn has_thread_for(&self, caller: Caller, state: &State) -> bool {
        state.running < self.threads
            && state.callers.get(&caller).is_none_or(|share| share.running < self.threads_per_caller)
    }
}

impl State {
    /// Changes a caller's share, and keeps the totals and the round robin in step with it.
    fn change<T>(&mut self, caller: Caller, change: impl FnOnce(&mut Share) -> T) -> T {
        let share = self.callers.entry(caller).or_default();
        let (running, waiting) = (share.running, share.waiting.len());
        let result = change(share);
        self.running = self.running + share.running - running;
        self.waiting = self.waiting + share.waiting.len() - waiting;
        match (waiting, share.waiting.len()) {
            (0, 1..) => self.round_robin.push_back(caller),
            (1.., 0) => self.round_robin.retain(|other| *other != caller),
            _ => {}
        }
        if share.running == 0 && share.waiting.is_empty() {
            self.callers.remove(&caller);
        }
        debug_assert!(
            self.round_robin.len() <= self.waiting,
            "only callers that wait are in the round robin"
        );
        debug_assert_eq!(self.round_robin.is_empty(), self.waiting == 0, "a waiting call must get a turn");
        result
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.change(self.caller, |share| share.running -= 1);
        let Some(turn) =
            state.round_robin.iter().position(|&caller| self.queue.has_thread_for(caller, &state))
        else {
            return;
        };
        let next = state.round_robin[turn];
        state.round_robin.rotate_left(turn + 1);
        let sender = state.change(next, |share| share.waiting.pop_front());
        let permit = self.queue.permit_for(next, &mut state);
        drop(state);
        if let Some((sender, permit)) = sender.zip(permit) {
            // If that call has just gone, the pass is dropped here and goes to the one after.
            let _ = sender.send(permit);
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        if !self.receiver.is_terminated() {
            self.receiver.close();
            self.queue
                .state
                .lock()
                .change(self.caller, |share| share.waiting.retain(|sender| !sender.is_closed()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    type Acquiring<'a> = Pin<Box<dyn Future<Output = Result<Permit, Error>> + 'a>>;

    fn caller(port: u16) -> Caller {
        Some(([127, 0, 0, 1], port).into())
    }

    fn poll(acquiring: &mut Acquiring) -> Poll<Result<Permit, Error>> {
        acquiring.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }

    fn enqueue(queue: &Arc<FairQueue>, port: u16) -> Acquiring<'_> {
        let mut acquiring: Acquiring = Box::pin(queue.acquire(caller(port)));
        assert!(poll(&mut acquiring).is_pending());
        acquiring
    }

    #[test]
    fn a_light_caller_displaces_a_heavy_one_and_takes_the_next_turn_but_one() {
        let queue = FairQueue::new(1, 1, 4);
        let running = queue.try_acquire(caller(1));
        let mut heavy: Vec<_> = (0..4).map(|_| enqueue(&queue, 1)).collect();
        assert!(matches!(
            poll(&mut (Box::pin(queue.acquire(caller(1))) as Acquiring)),
            Poll::Ready(Err(Error::Overloaded))
        ));
        let mut light = enqueue(&queue, 2);
        assert!(matches!(poll(&mut heavy[3]), Poll::Ready(Err(Error::Overloaded))));

        drop(running);
        assert!(poll(&mut light).is_pending());
        assert!(matches!(poll(&mut heavy[0]), Poll::Ready(Ok(_))));
        assert!(poll(&mut heavy[1]).is_pending());
        assert!(matches!(poll(&mut light), Poll::Ready(Ok(_))));
        assert!(matches!(poll(&mut heavy[1]), Poll::Ready(Ok(_))));
    }

    #[test]
    fn one_caller_leaves_threads_for_others_and_calls_that_go_leave_nothing() {
        let queue = FairQueue::new(2, 1, 4);
        let first = queue.try_acquire(caller(1));
        let waiting = [enqueue(&queue, 1), enqueue(&queue, 1)];
        assert!(queue.try_acquire(caller(2)).is_some());
        assert_eq!(queue.load(), 3);
        drop((first, waiting));
        let state = queue.state.lock();
        assert_eq!(
            (state.running, state.waiting, state.callers.len(), state.round_robin.len()),
            (0, 0, 0, 0)
        );
    }
}
