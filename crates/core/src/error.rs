//! The one error type, which reaches users as an exit status, a SOAP fault or a failed job.
//!
//! A message gives place, value and remedy. It names an option between backticks, in its SOAP
//! spelling; the command line rewrites that to the flag.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The line of the user's file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    /// The field of that line, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u64>,
    /// Whether the same request may succeed later, as when a disk or the queue is full.
    #[serde(rename = "passing", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_passing: bool,
}

/// What went wrong, for programs. The names are public and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Code {
    BadRequest,
    UnknownOption,
    BadOption,
    BadFile,
    AmbiguousFile,
    UnsuitableData,
    LimitExceeded,
    NotFound,
    NotFinished,
    Cancelled,
    Unauthorized,
    Internal,
}

impl Code {
    pub const ALL: [Code; 12] = [
        Code::BadRequest,
        Code::UnknownOption,
        Code::BadOption,
        Code::BadFile,
        Code::AmbiguousFile,
        Code::UnsuitableData,
        Code::LimitExceeded,
        Code::NotFound,
        Code::NotFinished,
        Code::Cancelled,
        Code::Unauthorized,
        Code::Internal,
    ];

    pub fn name(self) -> String {
        let name = serde_json::to_value(self).expect("a unit variant");
        name.as_str().expect("a unit variant is a string").to_owned()
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Code::BadRequest => "The request is not one that the service understands.",
            Code::UnknownOption => "The request names an option or field that does not exist.",
            Code::BadOption => "An option's value is not allowed, or not with this matrix.",
            Code::BadFile => "A file cannot be read as it is.",
            Code::AmbiguousFile => "A file can be read in two ways; an option settles it.",
            Code::UnsuitableData => "The analysis cannot take these values.",
            Code::LimitExceeded => "The request is past one of the stated limits.",
            Code::NotFound => "No upload, job or result file has that id or name.",
            Code::NotFinished => "The job is still queued or running.",
            Code::Cancelled => "The job was cancelled.",
            Code::Unauthorized => {
                "The request needs a token, or came by a way that the server does not allow."
            }
            Code::Internal => "The fault is the server's, such as a full disk.",
        }
    }
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message, option: None, row: None, column: None, is_passing: false }
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string())
    }

    pub fn bad_file(message: impl Into<String>) -> Self {
        Self::new(Code::BadFile, message)
    }

    pub fn unsuitable(message: impl Into<String>) -> Self {
        Self::new(Code::UnsuitableData, message)
    }

    pub fn past_limit(message: impl Into<String>) -> Self {
        Self::new(Code::LimitExceeded, message)
    }

    pub fn bad_option(option: &str, message: impl Into<String>) -> Self {
        Self::new(Code::BadOption, message).for_option(option)
    }

    pub fn for_option(self, option: &str) -> Self {
        Self { option: Some(option.to_owned()), ..self }
    }

    pub fn passing(self) -> Self {
        Self { is_passing: true, ..self }
    }

    pub fn at_line(self, line: u64) -> Self {
        Self { row: Some(line), ..self }
    }

    pub fn at_cell(self, line: u64, field: u64) -> Self {
        Self { row: Some(line), column: Some(field), ..self }
    }

    /// Puts a file's name, or another place, before the message.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Whether the user can mend it, by changing the input or the options.
    pub fn is_refusal(&self) -> bool {
        self.code != Code::Internal
    }
}

/// A piece of a message or a help text.
pub enum Part<'a> {
    Text(&'a str),
    OptionName(&'a str),
}

/// Finds the options that a message names. A user's text, in quotes, names none.
pub fn parts(message: &str) -> Vec<Part<'_>> {
    if message.matches('`').count() % 2 == 1 {
        return vec![Part::Text(message)];
    }
    let mut parts = Vec::new();
    let mut in_quotes = false;
    for (at, piece) in message.split('`').enumerate() {
        if at % 2 == 0 {
            parts.push(Part::Text(piece));
        } else if !in_quotes && piece.chars().all(|c| c.is_ascii_alphanumeric()) {
            parts.push(Part::OptionName(piece));
        } else {
            parts.extend(["`", piece, "`"].map(Part::Text));
        }
        in_quotes ^= piece.matches('"').count() % 2 == 1;
    }
    parts
}

/// A user's text as a message shows it: in quotes, on one line, and not too long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(LONGEST).map(printable).collect();
    let cut = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("\"{shown}{cut}\"")
}

/// The first few of many names, for a message.
pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(10).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// A value of a matrix, for a message. Past seven digits, single precision has only the first ones.
pub fn cell_value(value: f32) -> String {
    if value.abs() < 1e7 { value.to_string() } else { format!("about {value:e}") }
}

/// "1 gene", "2 genes".
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if noun.ends_with("ss") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == "1" { "" } else { plural })
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A reader or writer hands a refusal up inside an `io::Error`; this takes it out again.
impl From<&io::Error> for Error {
    fn from(error: &io::Error) -> Self {
        use io::ErrorKind::{
            InvalidData, InvalidInput, Other, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        if let Some(ours) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            return ours.clone();
        }
        match error.kind() {
            StorageFull | QuotaExceeded => Self::internal("the disk is full").passing(),
            ReadOnlyFilesystem => Self::internal("the disk is read-only").passing(),
            Other | InvalidData | InvalidInput => Self::internal(error),
            // A library has added a path to the system's error, which is not for users to see.
            kind if error.get_ref().is_some() => Self::internal(kind),
            _ => Self::internal(error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::from(&error)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        io::Error::other(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { io::Error::from(error).into() } else { Self::internal(error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusal_survives_a_trip_through_io() {
        let refusal = Error::bad_file("no").at_cell(3, 4);
        assert_eq!(Error::from(io::Error::from(refusal.clone())), refusal);
    }

    #[test]
    fn failure_of_a_temporary_file_shows_no_path() {
        let error = Error::from(tempfile::tempdir_in("/no/such/folder").unwrap_err());
        assert!(!error.message.contains("folder") && !error.is_passing, "{error}");
        assert!(Error::from(io::Error::new(io::ErrorKind::StorageFull, "/data")).is_passing);
    }

    #[test]
    fn long_lists_and_texts_are_cut() {
        assert!(some_of((0..25).map(|i| i.to_string())).ends_with("\"9\" and 15 more"));
        assert_eq!(quoted(&"é".repeat(500)).chars().count(), 85);
    }
}
