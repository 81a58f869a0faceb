//! Reads tokens, certificates and keys. No flag takes a secret itself, because other users can see a
//! command's arguments.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tonic::transport::{Certificate, Identity};

use crate::import::decode;

/// Returns the tokens in a file and in an environment variable, one to a line. Lines that start with `#` are
/// skipped. It fails if either is given but holds no token.
pub fn tokens(variable: &str, file: Option<&Path>) -> anyhow::Result<Vec<String>> {
    let mut texts = Vec::new();
    if let Some(path) = file {
        let text = decode(&read(path)?).map_err(|error| error.in_file(path))?.into_owned();
        texts.push((path.display().to_string(), text));
    }
    if let Some(value) = std::env::var_os(variable) {
        texts.push((variable.to_owned(), value.to_string_lossy().into_owned()));
    }
    let mut tokens = Vec::new();
    for (origin, text) in texts {
        let found: Vec<&str> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        if found.is_empty() {
            bail!("{origin} holds no token");
        }
        if !found.iter().all(|token| token.bytes().all(|byte| byte.is_ascii_graphic())) {
            bail!("{origin}: a token must be printable ASCII without spaces, and on a line of its own");
        }
        tokens.extend(found.into_iter().map(str::to_owned));
    }
    Ok(tokens)
}

pub fn chain(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let chain =
        CertificateDer::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "{} holds no PEM certificate", path.display());
    Ok(chain)
}

pub fn private_key(path: &Path) -> anyhow::Result<PrivateKeyDer<'static>> {
    let key = PrivateKeyDer::from_pem_slice(&read(path)?);
    key.ok().with_context(|| format!("{} holds no unencrypted PEM private key", path.display()))
}

pub fn certificates(path: &Path) -> anyhow::Result<Certificate> {
    chain(path).and_then(|_| read(path)).map(Certificate::from_pem)
}

pub fn identity(certificate: &Path, key: &Path) -> anyhow::Result<Identity> {
    private_key(key)?;
    Ok(Identity::from_pem(certificates(certificate)?, read(key)?))
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
