//! An operation's element, and the service's parameters that it stands for.

use std::io::BufReader;

use super::content::Decoded;
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Code, Error, Result, quoted};
use crate::job::ScratchFile;
use crate::options::{Given, unknown};
use crate::service::schema::Type;
use crate::service::{ChosenAnalysis, Content, Operation, Parameters};

pub struct Call {
    pub operation: &'static Operation,
    fields: Vec<Element>,
}

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub nil: bool,
    /// Whether its `xsi:type` says base64.
    pub base64: bool,
    pub text: String,
    pub children: Vec<Element>,
    /// An upload's content, in place of the text.
    pub content: Option<ScratchFile>,
}

impl Call {
    pub(super) fn new(operation: &'static Operation, fields: Vec<Element>) -> Result<Self> {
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
                Some((_, Type::Scalar(_))) => {
                    field.plain_text()?;
                }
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

    pub fn into_parameters(mut self) -> Result<Parameters> {
        let mut parameters = Parameters { operation: self.operation.name, ..Parameters::default() };
        for field in self.operation.takes {
            match field.kind {
                Type::ReadOptions => parameters.read_options = self.options(field.name)?,
                Type::Analysis => parameters.analysis = Some(self.analysis()?),
                Type::Scalar(_) | Type::Record(_) => {
                    let Some(element) =
                        self.fields.iter_mut().find(|element| element.name == field.name)
                    else {
                        continue;
                    };
                    if let Some(content) = element.take_content() {
                        parameters.contents.insert(field.name, content);
                    } else if let Some(text) = element.plain_text()? {
                        parameters.texts.insert(field.name, text.to_owned());
                    }
                }
            }
        }
        Ok(parameters)
    }

    /// The options inside an element.
    fn options(&self, name: &str) -> Result<Given> {
        let Some(element) = self.field(name) else { return Ok(Vec::new()) };
        if !element.text.trim().is_empty() {
            let message = format!("`{name}` holds text; it takes one element for each option");
            return Err(Error::new(Code::BadRequest, message).for_option(name));
        }
        let mut given = Vec::new();
        for option in &element.children {
            if let Some(text) = option.plain_text()? {
                given.push((option.name.clone(), text.to_owned()));
            }
        }
        Ok(given)
    }

    /// Some clients send the branches not taken as nil, and some an empty one.
    fn analysis(&self) -> Result<ChosenAnalysis> {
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
        Ok(ChosenAnalysis { analysis, options: self.options(&element.name)? })
    }

    fn field(&self, name: &str) -> Option<&Element> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Element {
    fn take_content(&mut self) -> Option<Content<'static>> {
        let file = self.content.take()?;
        Some(if self.base64 || self.name == "data" {
            Content::Bytes(Box::new(Decoded::new(BufReader::new(file))))
        } else {
            Content::Text(Box::new(file))
        })
    }

    fn plain_text(&self) -> Result<Option<&str>> {
        if !self.children.is_empty() {
            let message = format!("{} holds elements; it takes a plain value", quoted(&self.name));
            return Err(Error::new(Code::BadRequest, message).for_option(&self.name));
        }
        Ok(Some(self.text.trim()).filter(|text| !text.is_empty() && !self.nil))
    }
}
