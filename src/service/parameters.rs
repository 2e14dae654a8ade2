//! What a face found in a call, by the fields' names, and how a typed request is read from it.

use std::collections::HashMap;
use std::io::Read;

use super::schema::{Occurs, Scalar, Type};
use crate::analysis::Analysis;
use crate::error::{Code, Error, Result, quoted};
use crate::options::Given;

#[derive(Default)]
pub struct Parameters {
    pub operation: &'static str,
    /// Each field's text as it was written, even for a number.
    pub texts: HashMap<&'static str, String>,
    pub contents: HashMap<&'static str, Content<'static>>,
    pub read_options: Given,
    pub analysis: Option<ChosenAnalysis>,
}

/// An upload, as a stream.
pub enum Content<'a> {
    /// The text was decoded to UTF-8 on its way here, whatever the file's own encoding was.
    Text(Box<dyn Read + 'a>),
    Bytes(Box<dyn Read + 'a>),
}

pub struct ChosenAnalysis {
    pub analysis: &'static Analysis,
    pub options: Given,
}

/// The type of a request's field.
pub trait Parameter: Sized {
    const TYPE: Type = Type::Scalar(Scalar::Text);
    const OCCURS: Occurs = Occurs::Optional;

    fn take(parameters: &mut Parameters, name: &str) -> Result<Self>;
}

impl Parameter for String {
    const OCCURS: Occurs = Occurs::Once;

    fn take(parameters: &mut Parameters, name: &str) -> Result<Self> {
        parameters.texts.remove(name).ok_or_else(|| missing(parameters.operation, name))
    }
}

impl Parameter for Option<String> {
    fn take(parameters: &mut Parameters, name: &str) -> Result<Self> {
        Ok(parameters.texts.remove(name))
    }
}

/// The number is signed, so that the operation can refuse a negative one with the range that it
/// takes.
impl Parameter for Option<i64> {
    const TYPE: Type = Type::Scalar(Scalar::Int64);

    fn take(parameters: &mut Parameters, name: &str) -> Result<Self> {
        let parse = |text: String| text.parse().map_err(|_| bad_count(name, &text, i64::MAX));
        parameters.texts.remove(name).map(parse).transpose()
    }
}

impl Parameter for Option<Content<'_>> {
    fn take(parameters: &mut Parameters, name: &str) -> Result<Self> {
        Ok(parameters.contents.remove(name))
    }
}

impl Parameter for Given {
    const TYPE: Type = Type::ReadOptions;

    fn take(parameters: &mut Parameters, _name: &str) -> Result<Self> {
        Ok(std::mem::take(&mut parameters.read_options))
    }
}

impl Parameter for ChosenAnalysis {
    const TYPE: Type = Type::Analysis;
    const OCCURS: Occurs = Occurs::Once;

    fn take(parameters: &mut Parameters, name: &str) -> Result<Self> {
        parameters.analysis.take().ok_or_else(|| missing(parameters.operation, name))
    }
}

pub fn bad_count(name: &str, text: &str, most: i64) -> Error {
    let message =
        format!("`{name}` is {}; it must be a whole number from 0 to {most}", quoted(text));
    Error::bad_option(name, message)
}

fn missing(operation: &str, name: &str) -> Error {
    Error::new(Code::BadRequest, format!("{operation} needs `{name}`")).for_option(name)
}

pub fn count_up_to(name: &str, given: Option<i64>, most: i64) -> Result<Option<u64>> {
    match given {
        Some(count) if !(0..=most).contains(&count) => {
            Err(bad_count(name, &count.to_string(), most))
        }
        given => Ok(given.map(|count| count as u64)),
    }
}
