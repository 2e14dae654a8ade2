//! A request's bytes on their way to quick-xml.
//!
//! quick-xml holds each piece of text or markup whole. So markup has a budget, and an upload's
//! content is copied out from under the parser, a buffer at a time.

use std::io::{self, BufRead, Read, Write};

use quick_xml::escape::unescape;

use crate::error::{Code, Error, Result};

/// All of a request but an upload's content must fit in this, since it is held in memory.
pub const MAX_MARKUP_BYTES: usize = 64 << 10;

pub struct Source<R> {
    input: R,
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
    markup_left: usize,
}

impl<R: Read> Source<R> {
    pub fn new(input: R) -> Self {
        let buffer = vec![0; 1 << 16].into();
        Self { input, buffer, start: 0, end: 0, markup_left: MAX_MARKUP_BYTES }
    }

    /// Copies text, references and CDATA sections, up to the next tag or comment.
    pub fn copy_text(&mut self, out: &mut impl Write) -> Result<()> {
        const CDATA: &[u8] = b"<![CDATA[";
        /// A reference's semicolon is sought this far ahead, which bounds what must be buffered.
        const LONGEST_REFERENCE: usize = 32;
        loop {
            let ahead = self.peek(LONGEST_REFERENCE)?;
            match ahead.first() {
                Some(b'<') if ahead.starts_with(CDATA) => {
                    self.start += CDATA.len();
                    self.copy_cdata(out)?;
                }
                Some(b'<') | None => return Ok(()),
                Some(b'&') => {
                    let end = ahead.iter().take(LONGEST_REFERENCE).position(|&byte| byte == b';');
                    let end =
                        end.ok_or_else(|| malformed("a lone & in the content; write &amp;"))?;
                    let reference = str::from_utf8(&ahead[..=end]).map_err(malformed)?;
                    out.write_all(unescape(reference).map_err(malformed)?.as_bytes())?;
                    self.start += end + 1;
                }
                Some(_) => {
                    let plain = memchr::memchr2(b'<', b'&', ahead).unwrap_or(ahead.len());
                    out.write_all(&ahead[..plain])?;
                    self.start += plain;
                }
            }
        }
    }

    fn copy_cdata(&mut self, out: &mut impl Write) -> Result<()> {
        const END: &[u8] = b"]]>";
        loop {
            let ahead = self.peek(END.len())?;
            if let Some(at) = memchr::memmem::find(ahead, END) {
                out.write_all(&ahead[..at])?;
                self.start += at + END.len();
                return Ok(());
            }
            if ahead.len() < END.len() {
                return Err(malformed("a CDATA section is not closed"));
            }
            // The last bytes may be the start of the end.
            let sure = ahead.len() + 1 - END.len();
            out.write_all(&ahead[..sure])?;
            self.start += sure;
        }
    }

    /// Gives at least `count` bytes, unless the input ends first.
    fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        while self.end - self.start < count {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
            match self.input.read(&mut self.buffer[self.end..])? {
                0 => break,
                read => self.end += read,
            }
        }
        Ok(&self.buffer[self.start..self.end])
    }
}

impl<R: Read> BufRead for Source<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let left = self.markup_left;
        let ahead = self.peek(1)?;
        if left == 0 && !ahead.is_empty() {
            let limit = MAX_MARKUP_BYTES >> 10;
            let message = format!(
                "apart from an upload's `text` or `data`, a request may take at most {limit} KiB"
            );
            return Err(Error::new(Code::LimitExceeded, message).into());
        }
        Ok(&ahead[..ahead.len().min(left)])
    }

    fn consume(&mut self, count: usize) {
        self.start += count;
        self.markup_left -= count;
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

pub fn malformed(cause: impl std::fmt::Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    let message = format!("the request is not well-formed XML in UTF-8 or UTF-16: {cause}");
    Error::new(Code::BadRequest, message)
}
