//! Accepts TCP connections, and tells which one a request came on.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tonic::codegen::tokio_stream::{Stream, StreamExt};
use tonic::transport::server::{TcpConnectInfo, TcpIncoming, TlsConnectInfo};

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

pub fn caller_of(request: &Request) -> Caller {
    request
        .extensions()
        .get::<TcpConnectInfo>()
        .or_else(|| tls_of(request).map(TlsConnectInfo::get_ref))?
        .remote_addr()
}

pub fn tls_of(request: &Request) -> Option<&TlsConnectInfo<TcpConnectInfo>> {
    request.extensions().get()
}
