//! Threads for work that is too long for the async ones, behind a bounded queue.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::error::Error;
use crate::meter::Meter;

pub struct Pool {
    threads: rayon::ThreadPool,
    /// One for each job that may be queued or running.
    places: Arc<Semaphore>,
}

/// Stops a job when the future that waits for it is dropped.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Pool {
    pub fn new(name: &'static str, threads: usize, places: usize) -> io::Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let threads =
            builder.thread_name(move |index| format!("{name}-{index}")).build().map_err(io::Error::other)?;
        Ok(Self { threads, places: Arc::new(Semaphore::new(places)) })
    }

    /// Fails at once if the queue is full.
    pub fn place(&self) -> Result<OwnedSemaphorePermit, Error> {
        Arc::clone(&self.places).try_acquire_owned().map_err(|_| Error::Overloaded)
    }

    pub async fn run<T: Send + 'static>(
        &self,
        place: OwnedSemaphorePermit,
        deadline: Option<Instant>,
        job: impl FnOnce(&mut Meter) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let _cancel = CancelOnDrop(Arc::clone(&cancelled));
        let (sender, receiver) = oneshot::channel();
        let span = tracing::Span::current();
        self.threads.spawn_fifo(move || {
            let _entered = span.enter();
            let mut meter = Meter { deadline, cancelled: Some(&cancelled), ..Meter::unlimited() };
            let result = meter.check().map_err(Error::from).and_then(|()| guarded(|| job(&mut meter)));
            drop(place);
            // Sending fails only if the caller has gone.
            let _ = sender.send(result);
        });
        receiver.await.unwrap_or(Err(Error::Cancelled))
    }
}

/// Makes a panic the error of its own call.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let problem = text.unwrap_or("a panic").to_owned();
        tracing::error!(problem, "a call panicked");
        Err(Error::Internal { problem })
    })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn spin(meter: &mut Meter) -> Result<(), Error> {
        loop {
            meter.spend(1)?;
        }
    }

    #[tokio::test]
    async fn a_full_queue_refuses_and_a_dropped_caller_frees_it() {
        let pool = Pool::new("test", 1, 1).unwrap();
        let (started, has_started) = oneshot::channel();
        let (ended, has_ended) = mpsc::channel();
        let mut endless = Box::pin(pool.run(pool.place().unwrap(), None, move |meter| {
            started.send(()).unwrap();
            ended.send(spin(meter)).unwrap();
            Ok(())
        }));
        tokio::select! {
            _ = &mut endless => panic!("the job ended by itself"),
            _ = has_started => {}
        }
        assert_eq!(pool.place().err(), Some(Error::Overloaded));
        drop(endless);
        assert_eq!(has_ended.recv().unwrap(), Err(Error::Cancelled));
        drop(pool.places.acquire().await);
        assert_eq!(pool.run(pool.place().unwrap(), None, |_| Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn a_deadline_stops_the_job_itself() {
        let deadline = Instant::now() + std::time::Duration::from_millis(5);
        let pool = Pool::new("test", 1, 1).unwrap();
        let result = pool.run(pool.place().unwrap(), Some(deadline), spin).await;
        assert_eq!(result, Err(Error::DeadlineExceeded));
    }

    #[tokio::test]
    async fn a_panic_is_one_internal_error() {
        let pool = Pool::new("test", 1, 1).unwrap();
        let error = pool.run::<()>(pool.place().unwrap(), None, |_| panic!("on purpose")).await.unwrap_err();
        assert!(error.to_string().contains("on purpose"));
        assert_eq!(tonic::Status::from(error).code(), tonic::Code::Internal);
        assert_eq!(pool.run(pool.place().unwrap(), None, |_| Ok(7)).await, Ok(7));
    }
}
