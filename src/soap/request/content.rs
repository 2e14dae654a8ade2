//! Decodes an upload's base64 as it is read.

use std::io::{self, Read};

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::read::DecoderReader;

use crate::error::{Code, Error};

pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub struct Decoded<R: Read>(DecoderReader<'static, GeneralPurpose, WithoutSpace<R>>);

impl<R: Read> Decoded<R> {
    pub fn new(encoded: R) -> Self {
        Self(DecoderReader::new(WithoutSpace(encoded), &BASE64))
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => {
                let message = "`data` is not base64; encode it, or send plain text in `text`";
                Error::new(Code::BadRequest, message).for_option("data").into()
            }
            _ => error,
        })
    }
}

/// XML Schema lets base64 be broken into lines; the base64 crate does not.
struct WithoutSpace<R>(R);

impl<R: Read> Read for WithoutSpace<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            let mut kept = 0;
            for at in 0..count {
                buffer[kept] = buffer[at];
                kept += usize::from(!buffer[at].is_ascii_whitespace());
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}
