//! Decides which web pages may call the server, and guards against DNS rebinding.
//!
//! A browser lets any page post to any address, and a page's owner can point its host name at loopback. So a page
//! counts as the server's own only under a name that nobody else can own: an IP address, `localhost`, or one that TLS
//! has proved.

use std::net::IpAddr;

use http::HeaderValue;
use http::header::{HOST, ORIGIN};
use http::uri::Authority;

use crate::error::{Error, quoted};
use crate::server::net::accept::has_tls;
use crate::server::protocol::Request;

const ANY: &str = "*";
/// A longer header is no origin, and is cut short in messages.
const LONGEST_ORIGIN: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// The allowed origins, spelt as a browser spells them in its `origin` header.
    listed: Vec<String>,
    /// Whether the server listens on loopback. If so, an unknown host name is refused even when the request
    /// names no page, because it may be DNS rebinding.
    pub is_on_loopback: bool,
}

impl Origins {
    /// Parses the allowed origins. `*` is refused if `has_open_writes`, which says that writes need no token.
    pub fn new(given: &[String], has_open_writes: bool) -> Result<Self, String> {
        let listed = given.iter().map(|origin| as_browsers_write(origin)).collect::<Result<Vec<_>, _>>()?;
        if has_open_writes && listed.iter().any(|origin| origin == ANY) {
            return Err(
                "allowing every origin would let any web page write; set a write token, or list the origins"
                    .into(),
            );
        }
        Ok(Self { listed, is_on_loopback: false })
    }

    /// Returns the request's origin if it is listed, in which case the answer needs CORS headers.
    pub fn listed_origin<'a>(&self, request: &'a Request) -> Option<&'a HeaderValue> {
        request
            .headers()
            .get(ORIGIN)
            .filter(|&origin| self.listed.iter().any(|listed| listed == ANY || origin == listed))
    }

    pub fn check(&self, request: &Request) -> Result<(), Error> {
        if self.listed_origin(request).is_some() {
            return Ok(());
        }
        let text = |name| request.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let origin = text(ORIGIN);
        let host = request.uri().authority().map(|host| host.as_str().into()).or(text(HOST));
        let host = host.unwrap_or_default();
        let is_ours = has_tls(request) || host_name(&host).is_some_and(|name| cannot_be_forged(&name));
        let refusal = |whence: String, origin: &str| {
            Err(Error::OriginNotAllowed { whence, origin: origin.chars().take(LONGEST_ORIGIN).collect() })
        };
        match origin {
            Some(origin) if is_ours && authority_of(&origin).eq_ignore_ascii_case(&host) => Ok(()),
            Some(origin) if origin == "null" => refusal("from a file or a sandboxed page".into(), "'*'"),
            Some(origin) => refusal(format!("from pages of {}", quoted(&origin)), &origin),
            None if is_ours || !self.is_on_loopback || host.is_empty() || self.lists_host(&host) => Ok(()),
            None => refusal(format!("under the name {}", quoted(&host)), &format!("http://{host}")),
        }
    }

    fn lists_host(&self, host: &str) -> bool {
        self.listed.iter().any(|origin| origin == ANY || host_name(authority_of(origin)) == host_name(host))
    }
}

fn authority_of(origin: &str) -> &str {
    origin.split_once("://").map_or(origin, |(_, authority)| authority)
}

fn host_name(authority: &str) -> Option<String> {
    let parsed = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?;
    Some(parsed.host().to_ascii_lowercase())
}

fn cannot_be_forged(name: &str) -> bool {
    name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

/// Normalises an origin to lower case, without a final slash or a default port.
fn as_browsers_write(given: &str) -> Result<String, String> {
    let origin = given.trim().trim_end_matches('/').to_ascii_lowercase();
    let is_sound = |authority: &str| {
        let port = authority.rsplit_once(':').map(|(_, port)| port).filter(|port| !port.ends_with(']'));
        host_name(authority).is_some_and(|name| !name.is_empty() && !name.contains('*'))
            && port.is_none_or(|port| port.parse::<u16>().is_ok())
    };
    match origin.split_once("://") {
        None if origin == ANY => Ok(origin),
        Some((scheme, authority)) if !scheme.is_empty() && is_sound(authority) => {
            let usual_port = if scheme == "https" { ":443" } else { ":80" };
            Ok(origin.strip_suffix(usual_port).unwrap_or(&origin).to_owned())
        }
        _ => Err(format!(
            "{} is no origin; give a scheme, a host and any port, as in https://game.example:8443, or * for all",
            quoted(given)
        )),
    }
}
