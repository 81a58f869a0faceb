//! Sets up TLS to PostgreSQL, with as much checking of its certificate as the URL asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::Problem;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    /// The connection is encrypted, but the certificate is not checked.
    #[default]
    None,
    Issuer,
    IssuerAndName,
}

#[derive(Default)]
pub struct TlsSettings {
    pub checks: Checks,
    /// The file of trusted root certificates. Without one, the system's are used.
    pub roots: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl TlsSettings {
    pub fn client_config(&self) -> Result<ClientConfig, Problem> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.roots {
            Some(path) => certificates(path, "sslrootcert")?,
            None if self.checks == Checks::None => Vec::new(),
            None => rustls_native_certs::load_native_certs().certs,
        });
        // Anyone can get a certificate from a public issuer for some name.
        let checks = if self.roots.is_none() && self.checks == Checks::Issuer {
            Checks::IssuerAndName
        } else {
            self.checks
        };
        #[allow(
            deprecated,
            reason = "for its lack of post-quantum key exchange; the other provider is slow to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier { checks, roots, algorithms: provider.signature_verification_algorithms };
        let unusable = |error: Error| format!("cannot use its TLS settings: {error}");
        let versions = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder =
            versions.map_err(unusable)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|error| format!("cannot read its sslkey {}: {error}", key.display()))?;
                builder.with_client_auth_cert(certificates(certificate, "sslcert")?, key).map_err(unusable)?
            }
            _ => return Err("has a bad URL: sslcert and sslkey go together".to_owned()),
        };
        // `sslnegotiation=direct` needs this.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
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

#[derive(Debug)]
struct Verifier {
    checks: Checks,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.checks >= Checks::Issuer {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks == Checks::IssuerAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
