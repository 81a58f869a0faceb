//! Parses a database's address as libpq does: a `postgres://` URL, or `key=value` pairs. The driver knows only some of libpq's
//! parameters, so the others are translated, applied here, or refused by name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Connection, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Problem;
use super::certificate::Checks;
use super::connections::cause;
use super::tls::TlsSettings;

/// The driver takes these parameters as they are.
const PASSED_ON: &str = "user password dbname options application_name sslnegotiation host hostaddr port connect_timeout \
    tcp_user_timeout keepalives keepalives_idle keepalives_interval keepalives_retries channel_binding load_balance_hosts";
/// libpq has these parameters too. A message may name them, whereas an unknown name could be the rest of a password.
const OTHERS_OF_LIBPQ: &str = "client_encoding fallback_application_name gssdelegation gssencmode gsslib keepalives_count \
    krbsrvname passfile replication require_auth requirepeer requiressl service ssl_max_protocol_version \
    ssl_min_protocol_version sslcert sslcertmode sslcompression sslcrl sslcrldir sslkey sslmode sslpassword sslrootcert sslsni \
    target_session_attrs";
/// Each of these variables gives a parameter that the address leaves out.
const VARIABLES: [(&str, &str); 4] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
const ESCAPING_ADVICE: &str = "write @, /, ? and & in a password as %40, %2F, %3F and %26";

type Parameters = BTreeMap<String, String>;

pub struct ConnectOptions {
    config: Config,
    tls: MakeRustlsConnect,
}

impl ConnectOptions {
    pub async fn connect(
        &self,
    ) -> Result<
        (Client, Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>),
        tokio_postgres::Error,
    > {
        let is_turned_away = |error: &tokio_postgres::Error| {
            error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        };
        match self.config.connect(self.tls.clone()).await {
            // A database may offer TLS and still take this user only without it, by a `hostnossl` rule.
            Err(first) if is_turned_away(&first) && self.config.get_ssl_mode() == SslMode::Prefer => {
                let plain = self.config.clone().ssl_mode(SslMode::Disable).connect(self.tls.clone()).await;
                plain.map_err(|second| if is_turned_away(&second) { first } else { second })
            }
            result => result,
        }
    }
}

fn is_among(names: &str, key: &str) -> bool {
    names.split_whitespace().any(|name| name == key)
}

fn is_of_libpq(key: &str) -> bool {
    is_among(PASSED_ON, key) || is_among(OTHERS_OF_LIBPQ, key)
}

fn is_url(text: &str) -> bool {
    text.starts_with("postgres://") || text.starts_with("postgresql://")
}

/// Returns whether a text is a database's address, in either form.
pub fn is_address(text: &str) -> bool {
    is_url(text) || text.split_once('=').is_some_and(|(key, _)| is_of_libpq(key.trim()))
}

/// Returns the URL without its user, password and parameters. A password that should have been escaped may
/// hold `@`, `/` or `?`, and a parameter may hold a password with `@`, so in doubt no part is shown.
pub fn name_of(url: &str) -> String {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let (before_parameters, parameters) = rest.split_once('?').unwrap_or((rest, ""));
    if !is_url(url) || parameters.contains('@') || before_parameters.contains("password=") {
        return "in PostgreSQL".to_owned();
    }
    format!("postgres://{}", before_parameters.rsplit('@').next().unwrap_or_default())
}

/// Reads `key=value` pairs. A value may be in single quotes, and a backslash escapes the next character.
fn pairs(text: &str) -> Result<Parameters, Problem> {
    let (mut parameters, mut rest) = (Parameters::new(), text.trim_start());
    while !rest.is_empty() {
        let (key, after) =
            rest.split_once('=').ok_or("has a bad address: put a value that has spaces in single quotes")?;
        let (mut letters, mut value) = (after.trim_start().chars(), String::new());
        let is_quoted = letters.as_str().starts_with('\'') && letters.next().is_some();
        loop {
            match letters.next() {
                None if is_quoted => return Err("has a bad address: a quote is not closed".to_owned()),
                None => break,
                Some('\\') => value.extend(letters.next()),
                Some(letter) if (is_quoted && letter == '\'') || (!is_quoted && letter.is_whitespace()) => {
                    break;
                }
                Some(letter) => value.push(letter),
            }
        }
        parameters.insert(key.trim().to_owned(), value);
        rest = letters.as_str().trim_start();
    }
    Ok(parameters)
}

/// Splits a URL into what comes before its parameters, and those. A `host` or `port` parameter overrides the URL's own.
fn split_url(url: &str) -> Result<(String, Parameters), Problem> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    if base.contains("password=") {
        return Err("has a bad URL: its parameters must follow a ?".to_owned());
    }
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut parameters = Parameters::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let (key, value) = (decoded(key), decoded(value));
        match parameters.get_mut(&key).filter(|_| ["host", "port"].contains(&key.as_str())) {
            Some(earlier) => *earlier += &format!(",{value}"),
            None => drop(parameters.insert(key, value)),
        }
    }
    let first = base.find('@').map_or(base.find("://").unwrap_or(0) + 3, |at| at + 1);
    let (hosts, path) = base[first..].split_at(base[first..].find('/').unwrap_or(base.len() - first));
    if hosts.is_empty() || !(parameters.contains_key("host") || parameters.contains_key("port")) {
        return Ok((base.to_owned(), parameters));
    }
    let split = |host: &str| match host.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
        Some((name, port)) => (decoded(name.trim_matches(['[', ']'])), port.to_owned()),
        None => (decoded(host.trim_matches(['[', ']'])), "5432".to_owned()),
    };
    let (names, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(split).unzip();
    parameters.entry("host".to_owned()).or_insert(names.join(","));
    parameters.entry("port".to_owned()).or_insert(ports.join(","));
    Ok((format!("{}{path}", &base[..first]), parameters))
}

/// Returns a parameter as the driver takes it, or `None` if it asks only for what happens anyway.
fn for_the_driver<'a>(key: &'a str, value: &str) -> Result<Option<&'a str>, Problem> {
    let only = |values: &[&str], reason: &str| match values.iter().any(|own| own.eq_ignore_ascii_case(value))
    {
        true => Ok(None),
        false => Err(format!("has a bad address: {key} must be {}, since {reason}", values.join(" or "))),
    };
    match key {
        "keepalives_count" => Ok(Some("keepalives_retries")),
        "target_session_attrs" => only(&["primary", "read-write", "any"], "every replica writes"),
        "gssencmode" => only(&["disable", "prefer"], "footpath has no GSSAPI"),
        "client_encoding" => only(&["UTF8", "UTF-8", "unicode", "auto"], "names are sent in UTF-8"),
        "sslcompression" => only(&["0"], "TLS is never compressed"),
        _ if is_among(PASSED_ON, key) => Ok(Some(key)),
        _ if is_of_libpq(key) => {
            Err(format!("has a bad address: footpath does not take the parameter {key}"))
        }
        _ => Err(String::new()),
    }
}

/// `variable` gives the value of an environment variable.
pub fn parse(address: &str, variable: impl Fn(&str) -> Option<String>) -> Result<ConnectOptions, Problem> {
    let (mut url, mut parameters) =
        if is_url(address) { split_url(address)? } else { ("postgres://".to_owned(), pairs(address)?) };
    let may_show_names =
        is_url(address) && !address.contains("password=") && address.rfind('@') < address.find('?');
    for (key, name) in VARIABLES {
        if let Some(value) = variable(name).filter(|value| !value.is_empty()) {
            parameters.entry(key.to_owned()).or_insert(value);
        }
    }
    let (ssl_mode, tls) = take_tls(&mut parameters)?;
    let fallback_name = parameters.remove("fallback_application_name").unwrap_or("footpath".to_owned());
    parameters.entry("application_name".to_owned()).or_insert(fallback_name);
    url += "?target_session_attrs=read-write";
    for (key, value) in &parameters {
        let known = for_the_driver(key, value).map_err(|problem| match problem.is_empty() {
            true if may_show_names => format!("has a bad address: there is no parameter {key:?}"),
            true => format!("has a bad address: it has an unknown parameter; in a URL, {ESCAPING_ADVICE}"),
            false => problem,
        })?;
        for value in value.splitn(if key == "host" { usize::MAX } else { 1 }, ',') {
            url.extend(known.map(|key| format!("&{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))));
        }
    }
    let mut config: Config =
        url.parse().map_err(|error| format!("has a bad address: {}; {ESCAPING_ADVICE}", cause(&error)))?;
    config.ssl_mode(ssl_mode);
    if let Some(password) = variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
        config.password(password);
    }
    Ok(ConnectOptions { config, tls: MakeRustlsConnect::new(tls.client_config()?) })
}

/// Removes the parameters of TLS, and returns what they ask for.
fn take_tls(parameters: &mut Parameters) -> Result<(SslMode, TlsSettings), Problem> {
    let (ssl_mode, checks) = match parameters.remove("sslmode").as_deref().unwrap_or("prefer") {
        "disable" => (SslMode::Disable, Checks::None),
        "allow" | "prefer" => (SslMode::Prefer, Checks::None),
        "require" => (SslMode::Require, Checks::None),
        "verify-ca" => (SslMode::Require, Checks::Issuer),
        "verify-full" => (SslMode::Require, Checks::IssuerAndName),
        _ => {
            return Err(
                "has a bad address: sslmode must be disable, prefer, require, verify-ca or verify-full"
                    .to_owned(),
            );
        }
    };
    let sends_name = match parameters.remove("sslsni").as_deref().unwrap_or("1") {
        digit @ ("0" | "1") => digit == "1",
        _ => return Err("has a bad address: sslsni must be 0 or 1".to_owned()),
    };
    let [roots, certificate, key] =
        ["sslrootcert", "sslcert", "sslkey"].map(|key| parameters.remove(key).map(PathBuf::from));
    // As in libpq, giving a root certificate turns on the check of the issuer, and the system's roots are
    // trusted only together with a check of the name.
    let (ssl_mode, checks, roots) = match roots {
        Some(roots) if roots.as_os_str() == "system" => (SslMode::Require, Checks::IssuerAndName, None),
        Some(_) => (ssl_mode, checks.max(Checks::Issuer), roots),
        None => (ssl_mode, checks, None),
    };
    Ok((ssl_mode, TlsSettings { checks, roots, certificate, key, sends_name }))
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
                format!("host=db password=sEc {password}=ReT"),
            ] {
                let said = format!("{} {}", name_of(&url), parse(&url, |_| None).err().unwrap_or_default());
                assert!(!said.contains("Ec") && !said.contains("ReT"), "{said}");
            }
        }
        assert_eq!(name_of("postgresql://me:secret@db:5432/game?sslmode=require"), "postgres://db:5432/game");
    }

    #[test]
    fn both_forms_of_an_address_give_the_same_settings() {
        let settings = |address: &str| {
            let config = parse(address, |_| None).unwrap().config;
            format!("{config:?} {:?}", config.get_password())
        };
        let expected = settings("postgres://me:it's%20%40@a:7,[::1]:7/game?keepalives_retries=3");
        for address in [
            r"host=a,::1 port = 7,7 user=me password='it\'s @' dbname=game keepalives_count=3 gssencmode=disable",
            "postgres://me:it's%20%40@a,[::1]:9/game?port=7,7&keepalives_count=3&client_encoding=utf8&sslsni=0",
            "postgresql://me:it's%20%40@b:7,c:7/game?host=a&host=::1&keepalives_count=3&target_session_attrs=primary",
        ] {
            assert_eq!(settings(address), expected, "{address}");
        }
        for parameter in [
            "target_session_attrs=standby",
            "gssencmode=require",
            "client_encoding=LATIN1",
            "sslcrl=a",
            "port=x",
        ] {
            let problem = parse(&format!("postgres://db?password=a&{parameter}"), |_| None).err().unwrap();
            assert!(problem.contains(parameter.split('=').next().unwrap()), "{problem}");
        }
    }
}
