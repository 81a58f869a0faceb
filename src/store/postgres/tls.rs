//! Sets up TLS to PostgreSQL, with as much checking of its certificate as the URL asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, Error};

use super::Problem;
use super::certificate::{Checks, Verifier};

pub struct TlsSettings {
    pub checks: Checks,
    /// The file of trusted root certificates. Without one, the system's are used.
    pub roots: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// Whether the handshake names the host, by SNI.
    pub sends_name: bool,
}

impl TlsSettings {
    pub fn client_config(&self) -> Result<ClientConfig, Problem> {
        let own_roots = self.roots.as_ref().map(|path| certificates(path, "sslrootcert")).transpose()?;
        #[allow(
            deprecated,
            reason = "for its lack of post-quantum key exchange; the other provider is slow to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier::new(self.checks, own_roots, provider.signature_verification_algorithms);
        let unusable = |error: Error| format!("cannot use its TLS settings: {error}");
        let versions =
            ClientConfig::builder_with_provider(Arc::clone(&provider)).with_safe_default_protocol_versions();
        let builder =
            versions.map_err(unusable)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|error| format!("cannot read its sslkey {}: {error}", key.display()))?;
                // The usual way parses the certificate, and so refuses one of version 1. It is for the database to judge.
                let key = provider.key_provider.load_private_key(key).map_err(unusable)?;
                let identity = CertifiedKey::new(certificates(certificate, "sslcert")?, key);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
            _ => return Err("has a bad address: sslcert and sslkey go together".to_owned()),
        };
        // `sslnegotiation=direct` needs this.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = self.sends_name;
        Ok(config)
    }
}

fn certificates(path: &Path, parameter: &str) -> Result<Vec<CertificateDer<'static>>, Problem> {
    let unreadable = |cause: String| format!("cannot read its {parameter} {}: {cause}", path.display());
    let found: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable(error.to_string()))?;
    if found.is_empty() { Err(unreadable("it holds no PEM certificate".to_owned())) } else { Ok(found) }
}
