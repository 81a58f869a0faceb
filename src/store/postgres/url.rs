//! Parses a `postgres://` URL, including the TLS parameters of libpq that the driver does not know.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Problem;
use super::connections::cause;
use super::tls::{Checks, TlsSettings};

pub struct ConnectOptions {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

/// Returns the URL without its user, password and parameters. A password that should have been escaped may
/// hold `@`, `/` or `?`, and a parameter may hold a password with `@`, so in doubt no part is shown.
pub fn name_of(url: &str) -> String {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let (before_parameters, parameters) = rest.split_once('?').unwrap_or((rest, ""));
    if parameters.contains('@') || before_parameters.contains("password=") {
        return "in PostgreSQL".to_owned();
    }
    format!("postgres://{}", before_parameters.rsplit('@').next().unwrap_or_default())
}

pub fn parse(url: &str) -> Result<ConnectOptions, Problem> {
    if url.split('?').next().is_some_and(|base| base.contains("password=")) {
        return Err("has a bad URL: its parameters must follow a ?".to_owned());
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut others = Vec::new();
    let mut mode = "prefer".to_owned();
    let mut tls = TlsSettings::default();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match key {
            "sslmode" => mode = value,
            "sslrootcert" if value == "system" => tls.checks = Checks::IssuerAndName,
            "sslrootcert" => tls.roots = Some(PathBuf::from(value)),
            "sslcert" => tls.certificate = Some(PathBuf::from(value)),
            "sslkey" => tls.key = Some(PathBuf::from(value)),
            _ => others.push(parameter),
        }
    }
    let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|error| {
        // The driver quotes an unknown parameter, which may be the rest of a password.
        let cause = if query.contains('@') || query.contains("password=") {
            String::new()
        } else {
            format!(": {}", cause(&error))
        };
        format!("has a bad URL{cause}; write @, /, ? and & in a password as %40, %2F, %3F and %26")
    })?;
    let (ssl_mode, checks) = match mode.as_str() {
        "disable" => (SslMode::Disable, Checks::None),
        "allow" | "prefer" => (SslMode::Prefer, Checks::None),
        "require" => (SslMode::Require, Checks::None),
        "verify-ca" => (SslMode::Require, Checks::Issuer),
        "verify-full" => (SslMode::Require, Checks::IssuerAndName),
        _ => {
            return Err("has a bad URL: sslmode must be disable, prefer, require, verify-ca or verify-full"
                .to_owned());
        }
    };
    // As in libpq, giving a root certificate turns on the check of the issuer, and the system's roots are
    // trusted only together with a check of the name.
    config.ssl_mode(if tls.checks == Checks::IssuerAndName { SslMode::Require } else { ssl_mode });
    tls.checks = tls.checks.max(checks).max(if tls.roots.is_some() { Checks::Issuer } else { Checks::None });
    if config.get_target_session_attrs() == TargetSessionAttrs::Any {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    if config.get_application_name().is_none() {
        config.application_name("footpath");
    }
    Ok(ConnectOptions { config, tls: MakeRustlsConnect::new(tls.client_config()?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_message_shows_any_part_of_a_password() {
        for password in ["sEcReT", "sEc@ReT", "sEc/ReT", "sEc?ReT", "sEc?ReT=x&y", "s@Ec?ReT"] {
            for url in [
                format!("postgres://me:{password}@db/game"),
                format!("postgres://db/game?password={password}"),
                format!("postgres://db/game&password={password}"),
            ] {
                let said = format!("{} {}", name_of(&url), parse(&url).err().unwrap_or_default());
                assert!(!said.contains("Ec") && !said.contains("ReT"), "{said}");
            }
        }
        assert_eq!(name_of("postgresql://me:secret@db:5432/game?sslmode=require"), "postgres://db:5432/game");
    }
}
