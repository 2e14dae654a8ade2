//! The SOAP face of the service: document/literal wrapped, SOAP 1.1 and 1.2.
//!
//! It only translates. The request reader, the replies and the WSDL all follow from the service's
//! own description of its operations.

mod envelope;
mod request;
mod wsdl;

use std::io::Read;

pub use envelope::{Envelope, NAMESPACE, Version};
pub use request::{MAX_MARKUP_BYTES, read as read_request};
pub use wsdl::{wsdl, xsd_name};

use crate::service::Account;

/// Answers one request. `version` is the content type's, and counts only if there is no envelope
/// to go by.
pub fn answer(
    account: &Account,
    body: impl Read,
    mut version: Version,
    max_depth: usize,
) -> Envelope {
    let call = request::read(body, &mut version, max_depth, &|| account.scratch_file());
    let answered = call.and_then(|call| {
        let operation = call.operation;
        let reply = (operation.call)(account, call.into_parameters()?)?;
        Ok(Envelope::success(version, operation.name, &reply))
    });
    answered.unwrap_or_else(|fault| Envelope::fault(version, fault))
}
