//! Connects to a running server, and explains the calls that fail.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Response, Status};

use super::secrets;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub type Connection = InterceptedService<Channel, Headers>;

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
pub struct Headers {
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
    /// Connects to `address`, which is HOST:PORT or a URL, and blocks until `work` is done.
    pub fn with<T>(
        &self,
        address: &str,
        work: impl AsyncFnOnce(Connection) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let token = secrets::tokens("FOOTPATH_TOKEN", self.token_file.as_deref())?.into_iter().next();
        let authorization = token.map(|token| format!("Bearer {token}").parse()).transpose()?;
        // The timeout is capped, because the `grpc-timeout` header holds at most eight digits.
        let headers = Headers { authorization, timeout: Duration::from_secs(1 << 30).min(*self.timeout) };
        let endpoint = self.endpoint(address)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let unreachable =
                |cause: &dyn std::fmt::Display| anyhow!("cannot reach a server at {address}: {cause}");
            let channel = (tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await)
                .map_err(|_| unreachable(&"it does not answer"))?
                .map_err(|error| match anyhow!(error).root_cause().to_string() {
                    cause if cause.contains("CaUsedAsEndEntity") => unreachable(
                        &"its certificate is marked as an issuer's; make one with basicConstraints=CA:FALSE",
                    ),
                    cause => unreachable(&cause),
                })?;
            work(InterceptedService::new(channel, headers)).await
        })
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

/// Returns a call's answer, or its failure with advice on which flag to change.
pub fn answer<A>(result: Result<Response<A>, Status>) -> anyhow::Result<A> {
    result.map(Response::into_inner).map_err(|status| match (status.code(), std::error::Error::source(&status)) {
        (Code::Unauthenticated, _) => anyhow!("the server wants a valid token; set FOOTPATH_TOKEN or --token-file (Unauthenticated)"),
        (_, Some(source)) if source.is::<tonic::TimeoutExpired>() || status.message().contains("Timeout expired") => {
            anyhow!("no answer came within --timeout (DeadlineExceeded)")
        }
        (_, Some(_)) => anyhow!(
            "the connection failed: {}; a server with TLS needs an https:// address or --ca-cert, and perhaps --client-cert",
            anyhow!(status).root_cause()
        ),
        (_, None) if status.message().contains("invalid compression flag") => {
            anyhow!("the answer is not gRPC; a proxy may have no server to pass the call to: {}", status.message())
        }
        (code, None) => anyhow!("{} ({code:?})", status.message()),
    })
}
