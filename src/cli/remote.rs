//! Connects to a running server, and explains the calls that fail.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use bytes::Bytes;
use http::uri::PathAndQuery;
use prost::Message;
use tokio::runtime::Runtime;
use tonic::client::Grpc;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use super::secrets;
use crate::proto;
use crate::server::BytesCodec;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A request that the commands send, with its method and the type of its answer.
pub trait Call: Message {
    const PATH: &str;
    type Response: Message + Default;
}

macro_rules! calls {
    ($($path:literal: $request:ident -> $response:ident,)+) => {$(
        impl Call for proto::$request {
            const PATH: &str = concat!("/footpath.v1.", $path);
            type Response = proto::$response;
        }
    )+};
}

calls! {
    "NavigationService/Route": RouteRequest -> RouteResponse,
    "NavigationService/NearestLegal": NearestLegalRequest -> NearestLegalResponse,
    "NavigationService/DropTarget": DropTargetRequest -> DropTargetResponse,
    "NavigationService/Flood": FloodRequest -> FloodResponse,
    "NavigationService/PickPoints": PickPointsRequest -> PickPointsResponse,
    "SceneService/GetGrid": GetGridRequest -> GetGridResponse,
    "SceneService/GetScene": GetSceneRequest -> GetSceneResponse,
    "SceneService/ListScenes": ListScenesRequest -> ListScenesResponse,
    "SceneService/PutScene": PutSceneRequest -> PutSceneResponse,
    "SceneService/DeleteScene": DeleteSceneRequest -> DeleteSceneResponse,
}

/// A blocking client. It sends bytes, because the generated clients compile tonic's call again for each method.
pub struct Connection {
    client: Grpc<InterceptedService<Channel, Headers>>,
    runtime: Runtime,
    timeout: Duration,
}

impl Connection {
    pub fn call<C: Call>(&mut self, request: &C) -> anyhow::Result<C::Response> {
        let answer = self.send(C::PATH, request.encode_to_vec()).map_err(explain)?;
        Message::decode(&*answer).context("the server's answer cannot be read")
    }

    fn send(&mut self, path: &'static str, request: Vec<u8>) -> Result<Bytes, Status> {
        let call = async {
            self.client.ready().await.map_err(|error| Status::from_error(error.into()))?;
            let path = PathAndQuery::from_static(path);
            Ok(self.client.unary(Request::new(request), path, BytesCodec).await?.into_inner())
        };
        // tonic's own timeout ends once the headers have come, so it would wait for ever for a body that stalls.
        let answer = self.runtime.block_on(async { tokio::time::timeout(self.timeout, call).await });
        answer.unwrap_or_else(|_| Err(Status::from_error(Box::new(tonic::TimeoutExpired(())))))
    }
}

#[derive(clap::Args)]
pub struct ConnectionFlags {
    /// A file with the token to send; or put the token itself in FOOTPATH_TOKEN
    #[arg(long, help_heading = "Connection", value_name = "FILE", env = "FOOTPATH_TOKEN_FILE")]
    token_file: Option<PathBuf>,

    /// Use TLS, and trust these PEM certificates instead of the system's
    #[arg(long, help_heading = "Connection", value_name = "FILE", env = "FOOTPATH_CA_CERT")]
    ca_cert: Option<PathBuf>,

    /// Use TLS, and show this PEM certificate
    #[arg(
        long,
        help_heading = "Connection",
        value_name = "FILE",
        env = "FOOTPATH_CLIENT_CERT",
        requires = "client_key"
    )]
    client_cert: Option<PathBuf>,

    /// The PEM key of --client-cert
    #[arg(
        long,
        help_heading = "Connection",
        value_name = "FILE",
        env = "FOOTPATH_CLIENT_KEY",
        requires = "client_cert"
    )]
    client_key: Option<PathBuf>,

    /// How long each call may take
    #[arg(
        long,
        help_heading = "Connection",
        value_name = "TIME",
        env = "FOOTPATH_TIMEOUT",
        default_value = "60s"
    )]
    timeout: humantime::Duration,
}

/// Adds the token and the timeout to every call.
#[derive(Clone)]
struct Headers {
    authorization: Option<AsciiMetadataValue>,
    timeout: Duration,
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.set_timeout(self.timeout);
        if let Some(value) = &self.authorization {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

impl ConnectionFlags {
    /// Connects to `address`, which is HOST:PORT or a URL.
    pub fn connect(&self, address: &str) -> anyhow::Result<Connection> {
        let token = secrets::tokens("FOOTPATH_TOKEN", self.token_file.as_deref())?.into_iter().next();
        let authorization = token.map(|token| format!("Bearer {token}").parse()).transpose()?;
        // The timeout is capped, because the `grpc-timeout` header holds at most eight digits.
        let timeout = Duration::from_secs(1 << 30).min(*self.timeout);
        let headers = Headers { authorization, timeout };
        let endpoint = self.endpoint(address)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let unreachable =
            |cause: &dyn std::fmt::Display| anyhow!("cannot reach a server at {address}: {cause}");
        let channel = runtime
            .block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await })
            .map_err(|_| unreachable(&"it does not answer"))?
            .map_err(|error| {
                let error = anyhow!(error);
                if error.chain().any(is_odd_certificate) {
                    unreachable(&format!("{ISSUER_ADVICE} ({})", error.root_cause()))
                } else {
                    unreachable(error.root_cause())
                }
            })?;
        // A large grid, or an unsmoothed route through a large maze, is longer than the usual limit of 4 MiB.
        let client =
            Grpc::new(InterceptedService::new(channel, headers)).max_decoding_message_size(usize::MAX);
        Ok(Connection { client, runtime, timeout })
    }

    fn endpoint(&self, address: &str) -> anyhow::Result<Endpoint> {
        let has_certificates = self.ca_cert.is_some() || self.client_cert.is_some();
        let (scheme, rest) =
            address.split_once("://").unwrap_or((if has_certificates { "https" } else { "http" }, address));
        let malformed =
            || format!("--server must be HOST:PORT, or an http:// or https:// URL, not {address:?}");
        let endpoint = Endpoint::from_shared(format!("{scheme}://{rest}")).with_context(malformed)?;
        match scheme {
            "http" if has_certificates => bail!("certificates need TLS, but --server is an http:// URL"),
            "http" => return Ok(endpoint),
            "https" => {}
            _ => bail!(malformed()),
        }
        let mut tls = match &self.ca_cert {
            Some(path) => ClientTlsConfig::new().ca_certificate(secrets::certificates(path)?),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((certificate, key)) = self.client_cert.as_ref().zip(self.client_key.as_ref()) {
            tls = tls.identity(secrets::identity(certificate, key)?);
        }
        endpoint
            .tls_config(tls)
            .map_err(|error| anyhow!("cannot set up TLS: {}", anyhow!(error).root_cause()))
    }
}

const ISSUER_ADVICE: &str = "its certificate is refused, perhaps because it is marked as an issuer's; \
    make one with basicConstraints=CA:FALSE and a subjectAltName";

/// Whether rustls refused a certificate for a reason that it has no name for. The usual one is that `openssl req -x509`
/// marks a self-signed certificate as an issuer's.
fn is_odd_certificate(cause: &(dyn std::error::Error + 'static)) -> bool {
    let tls = cause.downcast_ref::<std::io::Error>().and_then(|error| error.get_ref()?.downcast_ref());
    matches!(tls, Some(rustls::Error::InvalidCertificate(rustls::CertificateError::Other(_))))
}

/// Describes a call's failure, with advice on which flag to change.
fn explain(status: Status) -> anyhow::Error {
    match (status.code(), std::error::Error::source(&status)) {
        (Code::Unauthenticated, _) => {
            anyhow!("the server wants a valid token; set FOOTPATH_TOKEN or --token-file (Unauthenticated)")
        }
        (_, Some(source)) if anyhow::Chain::new(source).any(|cause| cause.is::<tonic::TimeoutExpired>()) => {
            anyhow!("no answer came within --timeout (DeadlineExceeded)")
        }
        (_, Some(_)) => anyhow!(
            "the connection failed: {}; the server must speak HTTP/2, and a server with TLS needs an https:// address or --ca-cert, and perhaps --client-cert",
            anyhow!(status).root_cause()
        ),
        // A fault in footpath comes with its reason in the details, so this one is from a proxy, or is tonic failing to
        // decode the answer.
        (Code::Internal, None) if status.details().is_empty() => {
            anyhow!(
                "{} (Internal); if the answer is not gRPC, a proxy may have no server to pass the call to",
                status.message()
            )
        }
        (code, None) => anyhow!("{} ({code:?})", status.message()),
    }
}
