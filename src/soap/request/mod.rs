//! A request, read as leniently as real clients need and no more.
//!
//! Order, namespaces below the Envelope, SOAPAction and guessed types do not matter, and a nil or
//! empty element is an absent one. A name that the operation does not know is refused.

mod call;
mod content;
mod parser;
mod source;
#[cfg(test)]
mod tests;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;
pub use source::MAX_MARKUP_BYTES;

use super::envelope::{Fault, Version};
use crate::error::Result;
use crate::job::ScratchFile;
use call::Call;

pub fn read(
    body: impl Read,
    version: &mut Version,
    max_depth: usize,
    scratch_file: &dyn Fn() -> Result<ScratchFile>,
) -> Result<Call, Fault> {
    parser::Parser::new(DecodeReaderBytes::new(body), max_depth, scratch_file).envelope(version)
}
