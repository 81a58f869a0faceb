//! Checks a database's certificate. Beyond what rustls takes, it takes what libpq does and PostgreSQL's manual has people make: a
//! certificate that is itself among the roots, a name that is only in the CN, and version 1 where no issuer has to be traced.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::CN;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, TbsCertificate, Version};

const VERSION_1: &str = "the database's certificate is of X.509 version 1; sign it again with an extension, as by giving \
    `openssl x509 -req` an -extfile that holds subjectAltName=DNS:HOST, or add that very certificate to sslrootcert and use TLS 1.3";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    /// The connection is encrypted, but the certificate is not checked.
    None,
    Issuer,
    IssuerAndName,
}

#[derive(Debug)]
pub struct Verifier {
    checks: Checks,
    /// These are the certificates of `sslrootcert`. There are none if the system's roots are used.
    own_roots: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

fn contents(certificate: &CertificateDer) -> Option<TbsCertificate> {
    Certificate::from_der(certificate).ok().map(|certificate| certificate.tbs_certificate)
}

fn of_version_1(certificate: &CertificateDer) -> Option<TbsCertificate> {
    contents(certificate).filter(|contents| contents.version == Version::V1)
}

/// Whether a certificate has no alternative names, and its CN is the host or a wildcard for its first label.
fn is_named_by_cn(certificate: &TbsCertificate, host: &str) -> bool {
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let mut attributes = certificate.subject.0.iter().flat_map(|name| name.0.iter());
    let common_name =
        attributes.find(|attribute| attribute.oid == CN).map(|attribute| attribute.value.value());
    matches!(certificate.get::<SubjectAltName>(), Ok(None))
        && common_name.is_some_and(|own| {
            [host]
                .into_iter()
                .chain(wildcard.as_deref())
                .any(|name| own.eq_ignore_ascii_case(name.as_bytes()))
        })
}

impl Verifier {
    pub fn new(
        checks: Checks,
        own_roots: Option<Vec<CertificateDer<'static>>>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &own_roots {
            Some(own) => own.clone(),
            None if checks == Checks::None => Vec::new(),
            None => rustls_native_certs::load_native_certs().certs,
        });
        // Anyone can get a certificate from a public issuer for some name.
        let checks =
            if own_roots.is_none() && checks == Checks::Issuer { Checks::IssuerAndName } else { checks };
        Self { checks, own_roots: own_roots.unwrap_or_default(), roots, algorithms }
    }

    fn check_issuer(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Error> {
        match contents(certificate) {
            Some(TbsCertificate { validity, .. })
                if self.own_roots.iter().any(|root| root == certificate) =>
            {
                let [first, last] =
                    [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
                match now.as_secs() {
                    now if now < first => Err(CertificateError::NotValidYet.into()),
                    now if now > last => Err(CertificateError::Expired.into()),
                    _ => Ok(()),
                }
            }
            Some(TbsCertificate { version: Version::V1, .. }) => Err(Error::General(VERSION_1.to_owned())),
            _ => {
                let parsed = ParsedCertificate::try_from(certificate)?;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &self.roots,
                    intermediates,
                    now,
                    self.algorithms.all,
                )
            }
        }
    }

    fn check_name(&self, certificate: &CertificateDer, name: &ServerName) -> Result<(), Error> {
        match contents(certificate) {
            // No public issuer vouches for a CN.
            Some(own) if !self.own_roots.is_empty() && is_named_by_cn(&own, &name.to_str()) => Ok(()),
            Some(TbsCertificate { version: Version::V1, .. }) => {
                Err(CertificateError::NotValidForName.into())
            }
            _ => verify_server_name(&ParsedCertificate::try_from(certificate)?, name),
        }
    }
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
            self.check_issuer(certificate, intermediates, now)?;
        }
        if self.checks == Checks::IssuerAndName {
            self.check_name(certificate, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match of_version_1(certificate) {
            Some(_) => Err(Error::General(VERSION_1.to_owned())),
            None => verify_tls12_signature(message, certificate, signature, &self.algorithms),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match of_version_1(certificate).and_then(|own| own.subject_public_key_info.to_der().ok()) {
            Some(key) => {
                verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
            }
            None => verify_tls13_signature(message, certificate, signature, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
