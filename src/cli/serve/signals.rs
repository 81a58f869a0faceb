//! The signals that stop the server.

use std::io;

/// Returns a function whose future completes at the next SIGINT or SIGTERM.
#[cfg(unix)]
pub fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};

    /// This is SIGXFSZ. Once it has a handler, a write past the limit on a file's size fails, and does not kill the process.
    const FILE_TOO_LARGE: i32 = 25;

    drop(signal(SignalKind::from_raw(FILE_TOO_LARGE))?);
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
