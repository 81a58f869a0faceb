//! The server's connections. `accept` yields TCP streams from a listener, and `tls` may wrap them in TLS.

pub mod accept;
pub mod tls;
