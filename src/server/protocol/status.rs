//! Converts an [`Error`] to a gRPC status.

use std::collections::HashMap;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::error::Error;

/// The domain of every `google.rpc.ErrorInfo` that the server sends.
const DOMAIN: &str = "footpath";

/// A message is cut at this many bytes. It goes into the headers twice, escaped, and stock clients allow the
/// headers 8 KiB in all.
const LONGEST_MESSAGE: usize = 1200;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = Code::from_i32(error.code());
        let mut message = error.to_string();
        if let Some(end) = (LONGEST_MESSAGE..message.len()).find(|&end| message.is_char_boundary(end)) {
            message.replace_range(end.., "...");
        }
        Self::with_error_details(
            code,
            message,
            ErrorDetails::with_error_info(error.reason(), DOMAIN, HashMap::new()),
        )
    }
}
