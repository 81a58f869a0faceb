//! Writes the log on a thread of its own, so that a pipe which nobody reads holds up no call.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, bounded};

/// Lines past this many are dropped, and counted in a later line.
const MOST_WAITING: usize = 4096;
/// At the exit, the lines that are waiting get this long.
const LAST_WAIT: Duration = Duration::from_secs(1);

enum Job {
    Line(String),
    /// The thread drops this when it comes to it.
    Flush(Sender<()>),
}

#[derive(Clone)]
pub struct LogWriter {
    jobs: Sender<Job>,
    dropped: Arc<AtomicUsize>,
}

/// Escapes line breaks and other control characters, so that a file's name cannot pass for another line of the log. Colours
/// stay, and the log's formatter has already escaped those in a message.
pub fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + 1);
    for letter in text.chars() {
        if letter.is_control() && letter != '\x1b' {
            line.extend(letter.escape_default())
        } else {
            line.push(letter)
        }
    }
    line
}

impl LogWriter {
    pub fn start() -> io::Result<Self> {
        let ((jobs, waiting), dropped) = (bounded(MOST_WAITING), Arc::new(AtomicUsize::new(0)));
        let count = Arc::clone(&dropped);
        std::thread::Builder::new().name("log".to_owned()).spawn(move || {
            for job in &waiting {
                match job {
                    // A log that cannot be written is no reason to stop serving.
                    Job::Line(line) => drop(io::stderr().write_all(line.as_bytes())),
                    Job::Flush(done) => drop(done),
                }
                if waiting.is_empty() && count.load(Relaxed) > 0 {
                    tracing::warn!(
                        "{} lines of the log were dropped, because it was not read in time",
                        count.swap(0, Relaxed)
                    );
                }
            }
        })?;
        Ok(Self { jobs, dropped })
    }

    /// Waits a little for the lines so far to be written.
    pub fn finish(&self) {
        let ((done, is_done), until) = (bounded(0), Instant::now() + LAST_WAIT);
        if self.jobs.send_deadline(Job::Flush(done), until).is_ok() {
            let _ = is_done.recv_deadline(until);
        }
    }
}

/// The formatter writes each event in one call.
impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        // JSON has its line breaks escaped, and no other control character can break it.
        let line = if text.starts_with('{') {
            text.into_owned()
        } else {
            on_one_line(text.trim_end_matches('\n')) + "\n"
        };
        if self.jobs.try_send(Job::Line(line)).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
