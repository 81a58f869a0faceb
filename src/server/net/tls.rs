//! Serves TLS for HTTP/2 and HTTP/1.1 alike. tonic's own TLS offers only HTTP/2, which turns away many JSON
//! clients.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tonic::codegen::tokio_stream::Stream;
use tonic::transport::ServerTlsConfig;

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub enum Tls {
    /// The configuration that was given to `Server::tls`. Its fields are private, so tonic does the
    /// handshakes.
    Tonic(ServerTlsConfig),
    /// The configuration from the command line's flags, for which [`Handshakes`] does them.
    Own(Arc<ServerConfig>),
}

impl Tls {
    /// Builds a configuration. With `client_issuers`, every client needs a certificate from one of them.
    pub fn new(
        chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
        client_issuers: Option<Vec<CertificateDer>>,
    ) -> anyhow::Result<Self> {
        #[allow(
            deprecated,
            reason = "for its lack of post-quantum key exchange; the other provider is slow to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()?;
        let verifier = match client_issuers {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(issuers) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(issuers);
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build()?
            }
        };
        let mut config = builder.with_client_cert_verifier(verifier).with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Self::Own(config.into()))
    }
}

/// Yields connections as their handshakes end, in any order, so that a silent client holds up no other.
pub struct Handshakes {
    accepted: Pin<Box<dyn Stream<Item = io::Result<TcpStream>> + Send>>,
    acceptor: TlsAcceptor,
    under_way: JoinSet<io::Result<TlsStream<TcpStream>>>,
}

impl Handshakes {
    pub fn new(
        accepted: impl Stream<Item = io::Result<TcpStream>> + Send + 'static,
        config: &Arc<ServerConfig>,
    ) -> Self {
        Self { accepted: Box::pin(accepted), acceptor: Arc::clone(config).into(), under_way: JoinSet::new() }
    }
}

impl Stream for Handshakes {
    type Item = io::Result<TlsStream<TcpStream>>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        while let Poll::Ready(Some(accepted)) = self.accepted.as_mut().poll_next(context) {
            let Ok(handshake) = accepted.map(|stream| self.acceptor.accept(stream)) else { continue };
            self.under_way.spawn(async { tokio::time::timeout(HANDSHAKE_TIME, handshake).await? });
        }
        while let Poll::Ready(Some(ended)) = self.under_way.poll_join_next(context) {
            match ended.map_err(io::Error::other).and_then(|handshake| handshake) {
                Ok(stream) => return Poll::Ready(Some(Ok(stream))),
                Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
            }
        }
        Poll::Pending
    }
}
