//! A bounded queue for a few threads, at which callers take turns.

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::Error;

/// The far end of a connection.
pub type Caller = Option<SocketAddr>;

pub struct Gate {
    threads: usize,
    /// The most threads that one caller may have, so that another finds one free.
    each_caller: usize,
    most_waiting: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: usize,
    waiting: usize,
    /// Only those with something running or waiting.
    callers: HashMap<Caller, Share>,
    /// Those with something waiting, in the order of their turns.
    turns: VecDeque<Caller>,
}

#[derive(Default)]
struct Share {
    running: usize,
    waiting: VecDeque<oneshot::Sender<Pass>>,
}

/// The right to one thread, until it is dropped.
pub struct Pass {
    gate: Arc<Gate>,
    caller: Caller,
}

/// Leaves the queue when it is dropped.
struct Waiting<'a> {
    gate: &'a Gate,
    caller: Caller,
    receiver: oneshot::Receiver<Pass>,
}

impl Gate {
    pub fn new(threads: usize, each_caller: usize, most_waiting: usize) -> Arc<Self> {
        Arc::new(Self { threads, each_caller, most_waiting, state: Mutex::default() })
    }

    /// The calls that are running or waiting.
    pub fn load(&self) -> usize {
        let state = self.state.lock();
        state.running + state.waiting
    }

    /// Whether the queue is over half full, and the caller has calls in it.
    pub fn is_crowded_by(&self, caller: Caller) -> bool {
        let state = self.state.lock();
        state.waiting > self.most_waiting / 2
            && state.callers.get(&caller).is_some_and(|share| !share.waiting.is_empty())
    }

    pub fn try_enter(self: &Arc<Self>, caller: Caller) -> Option<Pass> {
        self.pass_for(caller, &mut self.state.lock())
    }

    /// When the queue is full, the caller with the most in it loses its newest call.
    pub async fn enter(self: &Arc<Self>, caller: Caller) -> Result<Pass, Error> {
        let mut waiting = {
            let state = &mut *self.state.lock();
            if let Some(pass) = self.pass_for(caller, state) {
                return Ok(pass);
            }
            if state.waiting >= self.most_waiting {
                let length =
                    |caller: &Caller| state.callers.get(caller).map_or(0, |share| share.waiting.len());
                let longest = state.turns.iter().copied().max_by_key(length);
                let loser = longest
                    .filter(|longest| length(longest) > length(&caller) + 1)
                    .ok_or(Error::Overloaded)?;
                state.change(loser, |share| share.waiting.pop_back());
            }
            let (sender, receiver) = oneshot::channel();
            state.change(caller, |share| share.waiting.push_back(sender));
            Waiting { gate: self, caller, receiver }
        };
        (&mut waiting.receiver).await.map_err(|_| Error::Overloaded)
    }

    fn pass_for(self: &Arc<Self>, caller: Caller, state: &mut State) -> Option<Pass> {
        self.has_thread_for(caller, state).then(|| {
            state.change(caller, |share| share.running += 1);
            Pass { gate: Arc::clone(self), caller }
        })
    }

    fn has_thread_for(&self, caller: Caller, state: &State) -> bool {
        state.running < self.threads
            && state.callers.get(&caller).is_none_or(|share| share.running < self.each_caller)
    }
}

impl State {
    /// Changes a caller's share, and keeps the totals and the turns in step with it.
    fn change<T>(&mut self, caller: Caller, change: impl FnOnce(&mut Share) -> T) -> T {
        let share = self.callers.entry(caller).or_default();
        let (running, waiting) = (share.running, share.waiting.len());
        let result = change(share);
        self.running = self.running + share.running - running;
        self.waiting = self.waiting + share.waiting.len() - waiting;
        match (waiting, share.waiting.len()) {
            (0, 1..) => self.turns.push_back(caller),
            (1.., 0) => self.turns.retain(|other| *other != caller),
            _ => {}
        }
        if share.running == 0 && share.waiting.is_empty() {
            self.callers.remove(&caller);
        }
        result
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut state = self.gate.state.lock();
        state.change(self.caller, |share| share.running -= 1);
        let Some(turn) = state.turns.iter().position(|&caller| self.gate.has_thread_for(caller, &state))
        else {
            return;
        };
        let next = state.turns[turn];
        state.turns.rotate_left(turn + 1);
        let sender = state.change(next, |share| share.waiting.pop_front());
        let pass = self.gate.pass_for(next, &mut state);
        drop(state);
        if let Some((sender, pass)) = sender.zip(pass) {
            // If that call has just gone, the pass is dropped here and goes to the one after.
            let _ = sender.send(pass);
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if !self.receiver.is_terminated() {
            self.receiver.close();
            self.gate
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

    type Entering<'a> = Pin<Box<dyn Future<Output = Result<Pass, Error>> + 'a>>;

    fn caller(port: u16) -> Caller {
        Some(([127, 0, 0, 1], port).into())
    }

    fn poll(entering: &mut Entering) -> Poll<Result<Pass, Error>> {
        entering.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }

    fn queue(gate: &Arc<Gate>, port: u16) -> Entering<'_> {
        let mut entering: Entering = Box::pin(gate.enter(caller(port)));
        assert!(poll(&mut entering).is_pending());
        entering
    }

    #[test]
    fn a_light_caller_displaces_a_heavy_one_and_takes_the_next_turn_but_one() {
        let gate = Gate::new(1, 1, 4);
        let running = gate.try_enter(caller(1));
        let mut heavy: Vec<_> = (0..4).map(|_| queue(&gate, 1)).collect();
        assert!(matches!(
            poll(&mut (Box::pin(gate.enter(caller(1))) as Entering)),
            Poll::Ready(Err(Error::Overloaded))
        ));
        let mut light = queue(&gate, 2);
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
        let gate = Gate::new(2, 1, 4);
        let (first, waiting) = (gate.try_enter(caller(1)), [queue(&gate, 1), queue(&gate, 1)]);
        assert!(gate.try_enter(caller(2)).is_some());
        assert_eq!(gate.load(), 3);
        drop((first, waiting));
        let state = gate.state.lock();
        assert_eq!((state.running, state.waiting, state.callers.len(), state.turns.len()), (0, 0, 0, 0));
    }
}
