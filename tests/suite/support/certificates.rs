//! An issuer and its certificates, as PEM files.

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Writes `ca.pem`, and `server` for `localhost` and `client` for the user `footpath`, as `.pem` and `.key`.
pub fn write_certificates(folder: &Path) {
    let mut issuer = CertificateParams::default();
    issuer.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let issuer = CertifiedIssuer::self_signed(issuer, KeyPair::generate().unwrap()).unwrap();
    std::fs::write(folder.join("ca.pem"), issuer.pem()).unwrap();
    for (file, name) in [("server", "localhost"), ("client", "footpath")] {
        let (key, mut subject) =
            (KeyPair::generate().unwrap(), CertificateParams::new([name.to_owned()]).unwrap());
        subject.distinguished_name.push(DnType::CommonName, name);
        std::fs::write(folder.join(format!("{file}.pem")), subject.signed_by(&key, &issuer).unwrap().pem())
            .unwrap();
        std::fs::write(folder.join(format!("{file}.key")), key.serialize_pem()).unwrap();
    }
}
