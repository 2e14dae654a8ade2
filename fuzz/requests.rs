//! Any bytes are read as a SOAP request, or refused.

#![no_main]

use std::io::Read;

use bionmf::internals::{Content, Version, read_request};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match read_request(bytes, &mut Version::Soap11, 32, &|| Ok(tempfile::tempfile()?.into())) {
        Ok(call) => {
            let Ok(parameters) = call.into_parameters() else { return };
            if let Some(chosen) = parameters.analysis {
                chosen.analysis.parse(&chosen.options).ok();
            }
            for content in parameters.contents.into_values() {
                let (Content::Text(mut content) | Content::Bytes(mut content)) = content;
                content.read_to_end(&mut Vec::new()).ok();
            }
        }
        Err(fault) => assert!(fault.error.is_refusal(), "{}", fault.error),
    }
});
