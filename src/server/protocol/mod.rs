//! The wire protocols that share the one port.
//!
//! `demux` tells them apart by content type. `grpc` then serves gRPC and gRPC-Web, with `codec` passing the
//! messages through as bytes. `connect` serves the Connect protocol, whose JSON is translated by `json`. Both
//! read a call's timeout with `deadline`, inflate a request with `gzip`, and turn an error into a status with `status`.
//! `health_reflection` holds the two standard gRPC services.

pub mod codec;
pub mod connect;
pub mod deadline;
pub mod demux;
pub mod grpc;
pub mod gzip;
pub mod health_reflection;
pub mod json;
mod status;

pub type Request = http::Request<tonic::body::Body>;
pub type Response = http::Response<tonic::body::Body>;
