//! Any bytes are read as a SOAP request, or refused.

#![no_main]

use std::io::Read;

use bionmf::soap::{Version, read_request};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match read_request(bytes, &mut Version::Soap11, 32, &|| Ok(tempfile::tempfile()?)) {
        Ok(mut request) => {
            request.analysis().and_then(|(analysis, given)| analysis.parse(&given)).ok();
            request.options("readOptions").ok();
            request.take_content().map(|mut content| content.read_to_end(&mut Vec::new())).ok();
        }
        Err(fault) => assert!(fault.error.is_refusal(), "{}", fault.error),
    }
});
