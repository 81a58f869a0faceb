//! Accepts TCP connections, and tells which one a request came on.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::server::TlsStream;
use tonic::codegen::tokio_stream::{Stream, StreamExt};
use tonic::transport::server::{Connected, TcpIncoming, TlsConnectInfo};

use super::tls::{Handshakes, Tls};
use crate::server::protocol::Request;

/// The client's address and port. The fair queue treats each connection as one caller.
pub type Caller = Option<SocketAddr>;

/// An idle connection is probed after this long, by TCP and by HTTP/2.
pub const KEEPALIVE: Duration = Duration::from_secs(60);

/// Accepting pauses for this long after a failure. With no file descriptors left, it would otherwise spin.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

pub fn accept(listener: TcpListener) -> impl Stream<Item = io::Result<TcpStream>> {
    // The TCP settings of tonic's builder do not apply to a listener that it is given.
    TcpIncoming::from(listener).with_nodelay(Some(true)).with_keepalive(Some(KEEPALIVE)).then(
        async |accepted| {
            if let Err(error) = &accepted
                && error.kind() != io::ErrorKind::ConnectionAborted
            {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
            accepted
        },
    )
}

/// A connection, with or without our own TLS. It is boxed so that hyper and h2 are compiled only once.
pub type Connection = Box<dyn Socket>;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {
    fn peer(&self) -> Peer;
}

/// What each request knows of its connection.
#[derive(Clone)]
pub struct Peer {
    caller: Caller,
    has_own_tls: bool,
}

impl Socket for TcpStream {
    fn peer(&self) -> Peer {
        Peer { caller: self.peer_addr().ok(), has_own_tls: false }
    }
}

impl Socket for TlsStream<TcpStream> {
    fn peer(&self) -> Peer {
        Peer { has_own_tls: true, ..self.get_ref().0.peer() }
    }
}

impl Connected for Connection {
    type ConnectInfo = Peer;

    fn connect_info(&self) -> Peer {
        self.peer()
    }
}

/// Yields a listener's connections. With `tls`, each comes once its handshake is done.
pub fn connections(
    listener: TcpListener,
    tls: Option<&Tls>,
    stall_timeout: Duration,
) -> Pin<Box<dyn Stream<Item = io::Result<Connection>> + Send>> {
    fn boxed(socket: io::Result<impl Socket + 'static>) -> io::Result<Connection> {
        Ok(Box::new(socket?))
    }
    let accepted = accept(listener)
        .map(move |stream| stream.inspect(|stream| close_when_stalled(stream, stall_timeout)));
    match tls {
        Some(Tls::Own(config)) => Box::pin(Handshakes::new(accepted, config).map(boxed)),
        Some(Tls::Tonic(_)) | None => Box::pin(accepted.map(boxed)),
    }
}

/// Has Linux close a connection whose client takes none of what is sent for so long. Elsewhere only the answer is dropped.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn close_when_stalled(stream: &TcpStream, patience: Duration) {
    #[cfg(target_os = "linux")]
    if let Err(error) =
        rustix::net::sockopt::set_tcp_user_timeout(stream, patience.as_millis().min(i32::MAX as u128) as u32)
    {
        tracing::debug!("cannot set a connection's timeout: {error}");
    }
}

pub fn caller_of(request: &Request) -> Caller {
    request.extensions().get::<Peer>()?.caller
}

/// Returns whether the request came over TLS, be it our own or tonic's.
pub fn has_tls(request: &Request) -> bool {
    let extensions = request.extensions();
    extensions.get::<Peer>().is_some_and(|peer| peer.has_own_tls)
        || extensions.get::<TlsConnectInfo<Peer>>().is_some()
}
