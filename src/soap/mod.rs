//! The SOAP face of the service: document/literal wrapped, SOAP 1.1 and 1.2.
//!
//! [`OPERATIONS`] and the reply types are declared once. The request reader, the WSDL and the
//! reference page all follow from them.

mod envelope;
mod operations;
pub mod replies;
mod request;
pub mod schema;
mod wsdl;

use std::io::Read;

pub use envelope::{Reply, Version};
pub use operations::{MAX_FILE_CHUNK, MAX_LISTED_FILES, OPERATIONS, Operation};
pub use request::{MAX_MARKUP_BYTES, read as read_request};
pub use wsdl::wsdl;

use crate::service::Account;

pub const NAMESPACE: &str = "urn:bionmf:v1";

/// Answers one request. `base_url` is the server as the client sees it. `version` is the content
/// type's, and counts only if there is no envelope to go by.
pub fn answer(
    service: &Account,
    body: impl Read,
    base_url: &str,
    mut version: Version,
    max_depth: usize,
) -> Reply {
    let answered = request::read(body, &mut version, max_depth, &|| service.scratch_file())
        .and_then(|request| {
            let operation = request.operation;
            Ok((operation.name, (operation.call)(operations::Call { service, request, base_url })?))
        });
    match answered {
        Ok((operation, result)) => Reply::success(version, operation, &result),
        Err(fault) => Reply::fault(version, fault),
    }
}
