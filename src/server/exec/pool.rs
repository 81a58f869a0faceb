//! A pool of threads for work that is too long for the async ones. Its queue is unbounded, so its users must
//! bound it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crossbeam_channel::Sender;
use tokio::sync::oneshot;

use crate::error::Error;
use crate::panics::catch_panic;
use crate::watchdog::Watchdog;

/// A fixed set of threads. It is not a rayon pool, because a batch that waited for its helpers there could
/// steal another whole call meanwhile.
pub struct Pool(Sender<Box<dyn FnOnce() + Send>>);

/// Whether a pool's threads give way to the others when the cores are busy.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Usual,
    Low,
}

/// Lowers the calling thread's priority on Linux. On other systems it does nothing, because the same call
/// would apply to the whole process.
fn lower_own_priority() {
    #[cfg(target_os = "linux")]
    {
        /// This niceness leaves a thread about a tenth of the usual share of a busy core.
        const NICENESS: i32 = 10;
        if let Err(error) = rustix::process::nice(NICENESS) {
            tracing::debug!("cannot lower a thread's priority: {error}");
        }
    }
}

/// Stops a job when the future that waits for it is dropped.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Pool {
    pub fn new(name: &str, threads: usize, priority: Priority) -> io::Result<Self> {
        let (sender, receiver) = crossbeam_channel::unbounded::<Box<dyn FnOnce() + Send>>();
        for index in 0..threads {
            let jobs = receiver.clone();
            std::thread::Builder::new().name(format!("{name}-{index}")).spawn(move || {
                if priority == Priority::Low {
                    lower_own_priority();
                }
                jobs.iter().for_each(|job| job());
            })?;
        }
        Ok(Self(sender))
    }

    /// Runs a job on the pool, and cancels it if the future is dropped. `permit` is held until the job has
    /// really ended, which may be after its caller has gone.
    pub async fn run<T: Send + 'static>(
        &self,
        permit: impl Send + 'static,
        deadline: Option<Instant>,
        job: impl FnOnce(&mut Watchdog) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let _cancel = CancelOnDrop(Arc::clone(&cancelled));
        let (sender, receiver) = oneshot::channel();
        let span = tracing::Span::current();
        let queued = self.0.send(Box::new(move || {
            let _entered = span.enter();
            let mut watchdog = Watchdog { deadline, cancelled: Some(&cancelled), ..Watchdog::unlimited() };
            let result =
                watchdog.check().map_err(Error::from).and_then(|()| catch_panic(|| job(&mut watchdog)));
            drop(permit);
            // Sending fails only if the caller has gone.
            let _ = sender.send(result);
        }));
        queued.map_err(|_| Error::Stopping)?;
        receiver.await.unwrap_or(Err(Error::Cancelled))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn spin(watchdog: &mut Watchdog) -> Result<(), Error> {
        loop {
            watchdog.spend(1)?;
        }
    }

    #[tokio::test]
    async fn a_dropped_caller_frees_its_thread() {
        let pool = Pool::new("test", 1, Priority::Usual).unwrap();
        let (started, has_started) = oneshot::channel();
        let (ended, has_ended) = mpsc::channel();
        let mut endless = Box::pin(pool.run((), None, move |watchdog| {
            started.send(()).unwrap();
            ended.send(spin(watchdog)).unwrap();
            Ok(())
        }));
        tokio::select! {
            _ = &mut endless => panic!("the job ended by itself"),
            _ = has_started => {}
        }
        drop(endless);
        assert_eq!(has_ended.recv().unwrap(), Err(Error::Cancelled));
        assert_eq!(pool.run((), None, |_| Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn a_deadline_stops_the_job_itself() {
        let deadline = Instant::now() + std::time::Duration::from_millis(5);
        let result = Pool::new("test", 1, Priority::Usual).unwrap().run((), Some(deadline), spin).await;
        assert_eq!(result, Err(Error::DeadlineExceeded));
    }
}
