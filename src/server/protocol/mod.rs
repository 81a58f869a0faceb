//! The wire protocols that share the one port.

mod codec;
pub mod connect;
pub mod deadline;
pub mod demux;
pub mod grpc;
pub mod health_reflection;
pub mod json;
mod status;

pub type Request = http::Request<tonic::body::Body>;
pub type Response = http::Response<tonic::body::Body>;
