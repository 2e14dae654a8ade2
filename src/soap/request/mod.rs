//! A request, read as leniently as real clients need and no more.
//!
//! Order, namespaces below the Envelope, SOAPAction and guessed types do not matter, and a nil or
//! empty element is an absent one. A name that the operation does not know is refused.

mod content;
mod parser;
mod source;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::envelope::Fault;
use super::schema::Type;
use super::{Operation, Version};
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Code, Error, Result};
use crate::options::{Declaration, Given, Value, unknown};

/// All of a request but an upload's content.
pub const MAX_MARKUP_BYTES: usize = 64 << 10;

pub struct Request {
    pub operation: &'static Operation,
    fields: Vec<Element>,
}

#[derive(Default)]
struct Element {
    name: String,
    nil: bool,
    /// Whether its `xsi:type` says base64.
    base64: bool,
    text: String,
    children: Vec<Element>,
    /// An upload's content, in place of the text.
    content: Option<File>,
}

pub fn read(
    body: impl Read,
    version: &mut Version,
    max_depth: usize,
    scratch_file: &dyn Fn() -> Result<File>,
) -> Result<Request, Fault> {
    parser::Parser::new(DecodeReaderBytes::new(body), max_depth, scratch_file).envelope(version)
}

impl Request {
    fn new(operation: &'static Operation, fields: Vec<Element>) -> Result<Self> {
        let mut known: Vec<(String, Type)> = Vec::new();
        for field in operation.takes {
            match field.kind {
                Type::Analysis => known
                    .extend(ANALYSES.iter().map(|analysis| (analysis.element_name(), field.kind))),
                kind => known.push((field.name.to_owned(), kind)),
            }
        }
        for field in &fields {
            match known.iter().find(|(name, _)| *name == field.name) {
                Some((_, Type::BuiltIn(_))) => drop(field.plain_text()?),
                Some(_) => {}
                None if field.nil => {}
                None => {
                    let names: Vec<&str> = known.iter().map(|(name, _)| name.as_str()).collect();
                    return Err(unknown("element", &field.name, &names).within(operation.name));
                }
            }
        }
        Ok(Self { operation, fields })
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.field(name)?.plain_text().ok().flatten()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        let message = || format!("{} needs `{name}`", self.operation.name);
        self.optional(name).ok_or_else(|| Error::new(Code::BadRequest, message()).for_option(name))
    }

    pub fn count(&self, name: &'static str, most: u64) -> Result<Option<u64>> {
        let parse = |text| Declaration::integer(name, 0, most as i64, "").parse(text);
        Ok(match self.optional(name).map(parse).transpose()? {
            Some(Value::Integer(count)) => Some(count as u64),
            _ => None,
        })
    }

    /// The options inside an element.
    pub fn options(&self, name: &str) -> Result<Given> {
        let Some(element) = self.field(name) else { return Ok(Vec::new()) };
        if !element.text.trim().is_empty() {
            let message = format!("`{name}` holds text; it takes one element for each option");
            return Err(Error::new(Code::BadRequest, message).for_option(name));
        }
        let mut given = Vec::new();
        for option in &element.children {
            given.extend(option.plain_text()?.map(|text| (option.name.clone(), text.to_owned())));
        }
        Ok(given)
    }

    /// Some clients send the branches not taken as nil, and some an empty one.
    pub fn analysis(&self) -> Result<(&'static Analysis, Given)> {
        let branch =
            |analysis: &'static Analysis| Some((analysis, self.field(&analysis.element_name())?));
        let mut branches: Vec<_> = ANALYSES.iter().filter_map(branch).collect();
        if branches.len() > 1 {
            branches.retain(|(_, element)| !element.nil);
        }
        let [(analysis, element)] = branches[..] else {
            let names: Vec<String> = ANALYSES.iter().map(Analysis::element_name).collect();
            let message =
                format!("launchAnalysis needs exactly one of the elements {}", names.join(", "));
            return Err(Error::new(Code::BadRequest, message));
        };
        Ok((analysis, self.options(&element.name)?))
    }

    /// Whether an upload came as XML's own text, which is decoded by now.
    pub fn content_is_text(&self) -> bool {
        self.field("text").is_some_and(|field| field.content.is_some() && !field.base64)
    }

    /// The bytes of an upload.
    pub fn take_content(&mut self) -> Result<Box<dyn Read>> {
        let take = |field: &mut Element| {
            Some((field.content.take()?, field.base64 || field.name == "data"))
        };
        match <[_; 1]>::try_from(self.fields.iter_mut().filter_map(take).collect::<Vec<_>>()) {
            Ok([(file, true)]) => Ok(Box::new(content::Decoded::new(BufReader::new(file)))),
            Ok([(file, false)]) => Ok(Box::new(file)),
            Err(_) => {
                let message = format!(
                    "{} needs the file's content in either `text` or `data`",
                    self.operation.name
                );
                Err(Error::new(Code::BadRequest, message))
            }
        }
    }

    fn field(&self, name: &str) -> Option<&Element> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Element {
    fn plain_text(&self) -> Result<Option<&str>> {
        if !self.children.is_empty() {
            let message = format!(
                "{} holds elements; it takes a plain value",
                crate::error::quoted(&self.name)
            );
            return Err(Error::new(Code::BadRequest, message).for_option(&self.name));
        }
        Ok(Some(self.text.trim()).filter(|text| !text.is_empty() && !self.nil))
    }
}

fn malformed(cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    Error::new(
        Code::BadRequest,
        format!("the request is not well-formed XML in UTF-8 or UTF-16: {cause}"),
    )
}
