//! A pool of connections to PostgreSQL. It runs on a thread of its own, so that its callers can block.

use std::error::Error;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_postgres::{AsyncMessage, Client};

use super::Problem;
use super::url::ConnectOptions;

/// A statement may take this long, including the time to connect. A write must learn within five seconds that
/// the store is unreachable.
const ANSWER_TIME: Duration = Duration::from_secs(4);
/// A statement also gets the time that its scene takes to transfer at this rate.
const SLOWEST_BYTES_A_SECOND: f64 = 8e6;
/// The database gives up this much sooner than we do, so that its own reason is heard.
const DATABASE_HEAD_START: Duration = Duration::from_millis(500);
/// After a timeout, calls fail at once for this long. Otherwise each queued write would wait out a timeout in
/// turn.
const REST_AFTER_SILENCE: Duration = Duration::from_secs(1);

const RECONNECT_PAUSE: Duration = Duration::from_millis(250);
/// How often the listening connection shows that it is alive.
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// Notifications past this many are dropped. The next comparison of all stamps finds their changes.
const MOST_NOTIFICATIONS: usize = 4096;

const SILENT: &str = "did not answer in time";

pub struct Connections {
    runtime: Handle,
    /// Dropping it ends the runtime's thread.
    _stop: oneshot::Sender<()>,
    options: Arc<ConnectOptions>,
    idle: Arc<Mutex<Vec<Client>>>,
    silent_until: Mutex<Instant>,
    notifications: (Sender<Option<String>>, Receiver<Option<String>>),
}

impl Connections {
    pub fn new(options: ConnectOptions) -> Result<Self, Problem> {
        let failed = |error: std::io::Error| format!("cannot be opened: {error}");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        std::thread::Builder::new()
            .name("postgres".to_owned())
            .spawn(move || runtime.block_on(stopped))
            .map_err(failed)?;
        Ok(Self {
            runtime: handle,
            _stop: stop,
            options: Arc::new(options),
            idle: Arc::default(),
            silent_until: Mutex::new(Instant::now()),
            notifications: bounded(MOST_NOTIFICATIONS),
        })
    }

    /// Lends `work` a connection, which it gives back if all went well. `bytes` is the size of the scenes
    /// that it may transfer, and extends its timeout.
    pub fn run<T: Send + 'static, F>(
        &self,
        bytes: usize,
        work: impl FnOnce(Client) -> F + Send + 'static,
    ) -> Result<T, Problem>
    where
        F: Future<Output = Result<(T, Client), tokio_postgres::Error>> + Send,
    {
        if Instant::now() < *self.silent_until.lock() {
            return Err(SILENT.to_owned());
        }
        let options = Arc::clone(&self.options);
        let idle = Arc::clone(&self.idle);
        let (sender, receiver) = bounded(1);
        self.runtime.spawn(async move {
            let mut driver = None;
            let attempt = async {
                let reusable = std::iter::from_fn(|| idle.lock().pop()).find(|client| !client.is_closed());
                let client = match reusable {
                    Some(client) => client,
                    None => {
                        let (client, connection) = options.connect().await?;
                        driver = Some(tokio::spawn(connection));
                        client
                    }
                };
                let (value, client) = work(client).await?;
                idle.lock().push(client);
                Ok::<_, tokio_postgres::Error>(value)
            };
            let result = timeout(time_allowed(bytes), attempt).await;
            if result.is_err() {
                // The idle connections lead to the same silent server, and a new one may reach its successor.
                idle.lock().clear();
                driver.inspect(|driver| driver.abort());
            }
            // The caller waits for this for as long as it takes.
            let _ = sender.send(result.ok());
        });
        match receiver.recv().ok().flatten() {
            Some(Ok(value)) => Ok(value),
            Some(Err(error)) => {
                if error.code() == Some(&tokio_postgres::error::SqlState::QUERY_CANCELED) {
                    *self.silent_until.lock() = Instant::now() + REST_AFTER_SILENCE;
                }
                let how = if error.as_db_error().is_some() { "refused" } else { "cannot be reached" };
                Err(format!("{how}: {}", cause(&error)))
            }
            None => {
                *self.silent_until.lock() = Instant::now() + REST_AFTER_SILENCE;
                Err(SILENT.to_owned())
            }
        }
    }

    /// Keeps a connection listening on a channel from now on, and reconnects whenever it is lost.
    pub fn listen(&self, channel: &'static str) {
        let options = Arc::clone(&self.options);
        let notifications = self.notifications.0.clone();
        self.runtime.spawn(async move {
            loop {
                listen_until_lost(&options, channel, &notifications).await;
                sleep(RECONNECT_PAUSE).await;
            }
        });
    }

    /// Returns the next notification's scene, or `None` after `longest` or when notifications may have been
    /// missed.
    pub fn next_notification(&self, longest: Duration) -> Option<String> {
        self.notifications.1.recv_timeout(longest).ok().flatten()
    }
}

async fn listen_until_lost(options: &ConnectOptions, channel: &str, notifications: &Sender<Option<String>>) {
    let Ok(Ok((client, mut connection))) = timeout(ANSWER_TIME, options.connect()).await else {
        return;
    };
    let forward = async {
        while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message {
                let _ = notifications.try_send(Some(notification.payload().to_owned()));
            }
        }
    };
    let keep_alive = async {
        let listen = format!("LISTEN {channel}");
        let is_listening =
            async || matches!(timeout(ANSWER_TIME, client.batch_execute(&listen)).await, Ok(Ok(())));
        if is_listening().await {
            // Whatever was written before now went unheard.
            let _ = notifications.try_send(None);
            loop {
                sleep(PING_INTERVAL).await;
                if !is_listening().await {
                    break;
                }
            }
        }
    };
    tokio::select! {
        () = forward => {}
        () = keep_alive => {}
    }
}

fn time_allowed(bytes: usize) -> Duration {
    ANSWER_TIME + Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_A_SECOND)
}

/// Bounds a transaction in the database too, so that a replica that is cut off holds no lock for long, and
/// has the commit wait for the disk even where the database's default does not.
pub fn transaction_settings(bytes: usize) -> String {
    let milliseconds = (time_allowed(bytes) - DATABASE_HEAD_START).as_millis();
    format!(
        "SET LOCAL statement_timeout = {milliseconds};
        SET LOCAL idle_in_transaction_session_timeout = {milliseconds};
        SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
    )
}

/// Describes an error with its cause, because the driver's own text says only what kind it is.
pub fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
