//! Text as numbered lines of bounded length, whatever its encoding and line endings.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Code, Error, Result, quoted};

/// A line is held whole, so the limit keeps a file with no line breaks from filling the memory.
pub const MAX_LINE_BYTES: usize = 32 << 20;

/// Decodes text to UTF-8 with line feeds. Invalid bytes pass through, so that a reader can say
/// where they are.
pub fn decoded<R: Read>(source: R, encoding: Option<&str>) -> Result<impl BufRead + use<R>> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let known = "it must be a name such as utf-8, utf-16le or windows-1252";
            Error::bad_option("encoding", format!("`encoding` is {}; {known}", quoted(label)))
        })
    };
    let encoding = encoding.map(find).transpose()?;
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(source);
    Ok(BufReader::with_capacity(1 << 16, LineFeeds::ending_all(text)))
}

/// Appends the next line, which has this number, and gives its length.
pub fn read_line(text: &mut impl BufRead, number: u64, line: &mut Vec<u8>) -> Result<usize> {
    let length = text.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if length > MAX_LINE_BYTES {
        let message =
            format!("line {number} is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
        return Err(Error::new(Code::LimitExceeded, message).at_line(number));
    }
    Ok(length)
}

/// The lines that are not blank, each with its number.
pub struct Lines<R> {
    text: R,
    line: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(text: R) -> Self {
        Self { text, line: Vec::new(), number: 0 }
    }

    pub fn next_bytes(&mut self) -> Result<Option<(u64, &[u8])>> {
        loop {
            self.line.clear();
            self.number += 1;
            if read_line(&mut self.text, self.number, &mut self.line)? == 0 {
                return Ok(None);
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((self.number, self.line.trim_ascii_end())));
            }
        }
    }

    /// Lets `take` have whole lines straight from the buffer, while it gives their lengths.
    #[inline]
    pub fn take_plain(
        &mut self,
        mut take: impl FnMut(&[u8]) -> Option<Result<usize>>,
    ) -> Result<()> {
        let buffer = self.text.fill_buf()?;
        let mut taken = 0;
        while let Some(length) = take(&buffer[taken..]) {
            taken += length?;
            self.number += 1;
        }
        self.text.consume(taken);
        Ok(())
    }

    pub fn next_text(&mut self) -> Result<Option<(u64, &str)>> {
        let Some((number, line)) = self.next_bytes()? else { return Ok(None) };
        Ok(Some((number, str::from_utf8(line).map_err(|_| not_text(number))?)))
    }
}

pub fn not_text(line: u64) -> Error {
    Error::bad_file(format!("line {line} is not UTF-8 text; save the file as UTF-8")).at_line(line)
}

/// Turns CRLF and CR into LF.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> LineFeeds<R> {
    /// Adds a last line feed, which at worst makes an empty line.
    fn ending_all(text: R) -> impl Read {
        Self { text, after_return: false }.chain(&b"\n"[..])
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(buffer)?;
            if count == 0 || !self.after_return && memchr::memchr(b'\r', &buffer[..count]).is_none()
            {
                return Ok(count);
            }
            let mut kept = 0;
            for at in 0..count {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(byte != b'\n' || !self.after_return);
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
