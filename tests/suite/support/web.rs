//! Plain HTTP/1, with nothing between the test and the socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub const JSON: (&str, &str) = ("content-type", "application/json");

pub struct Reply<R = TcpStream> {
    pub status: u16,
    headers: Vec<(String, String)>,
    body: BufReader<R>,
}

/// `line` is a method and a path. HTTP/1.0 ends a body with its connection, so there are no chunks to read.
pub fn exchange<R: Read + Write>(
    mut stream: R,
    line: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Reply<R> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("{line} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut body = BufReader::new(stream);
    let mut lines = (&mut body).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let status = lines.next().unwrap()[9..12].parse().unwrap();
    let headers = lines
        .map(|line| line.split_once(": ").map(|(name, value)| (name.into(), value.into())).unwrap())
        .collect();
    Reply { status, headers, body }
}

pub fn send(address: &str, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
    let own_host = headers.iter().all(|(name, _)| *name != "host").then_some(("host", address));
    let headers: Vec<_> = headers.iter().copied().chain(own_host).collect();
    exchange(TcpStream::connect(address).unwrap(), line, &headers, body.as_ref())
}

pub fn post(address: &str, method: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
    send(address, &format!("POST /footpath.v1.{method}"), headers, body)
}

pub fn envelope(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

impl<R: Read> Reply<R> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let mut bytes = vec![0; self.header("content-length").unwrap().parse().unwrap()];
        self.body.read_exact(&mut bytes).unwrap();
        bytes
    }

    pub fn json(self) -> Value {
        assert_eq!(self.header("content-type"), Some("application/json"));
        serde_json::from_slice(&self.bytes()).unwrap()
    }

    /// The next one's flags and message.
    pub fn envelope(&mut self) -> (u8, Vec<u8>) {
        let mut head = [0; 5];
        self.body.read_exact(&mut head).unwrap();
        let mut message = vec![0; u32::from_be_bytes(head[1..].try_into().unwrap()) as usize];
        self.body.read_exact(&mut message).unwrap();
        (head[0], message)
    }

    /// The HTTP status, and the reason or else the code.
    pub fn failure(self) -> (u16, String) {
        let (status, body) = (self.status, self.json());
        (
            status,
            body["details"][0]["debug"]["reason"]
                .as_str()
                .or(body["code"].as_str())
                .unwrap_or_default()
                .to_owned(),
        )
    }
}
