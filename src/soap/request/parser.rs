//! Reads an envelope into a small tree, by local names, since clients disagree on the rest.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek};

use base64::Engine;
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::call::{Call, Element};
use super::content::BASE64;
use super::source::{Source, malformed};
use crate::error::{Code, Error, Result, quoted};
use crate::job::ScratchFile;
use crate::service::schema::Type;
use crate::service::{OPERATIONS, Operation};
use crate::soap::envelope::{Fault, Version};

pub struct Parser<'a, R> {
    reader: quick_xml::Reader<Source<R>>,
    buffer: Vec<u8>,
    max_depth: usize,
    scratch_file: &'a dyn Fn() -> Result<ScratchFile>,
}

enum Piece {
    Open(BytesStart<'static>),
    Text(String),
    Close,
    End,
}

impl<'a, R: Read> Parser<'a, R> {
    pub fn new(
        text: R,
        max_depth: usize,
        scratch_file: &'a dyn Fn() -> Result<ScratchFile>,
    ) -> Self {
        let mut reader = quick_xml::Reader::from_reader(Source::new(text));
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), max_depth, scratch_file }
    }

    /// Sets `version` as soon as it is known, for the sake of a fault.
    pub fn envelope(mut self, version: &mut Version) -> Result<Call, Fault> {
        let root = loop {
            match self.next()? {
                Piece::Open(tag) if local_name(&tag) == "Envelope" => break tag,
                Piece::Text(text) if text.trim().is_empty() => {}
                _ => return Err(bad_request("the request is not a SOAP Envelope").into()),
            }
        };
        *version = version_of(&root)?;
        let mut request = None;
        while let Some(part) = self.next_child()? {
            match local_name(&part) {
                "Header" => self.headers()?,
                "Body" => {
                    while let Some(tag) = self.next_child()? {
                        if request.replace(self.operation(&tag)?).is_some() {
                            let message = "the Body holds more than one operation";
                            return Err(bad_request(message).into());
                        }
                    }
                }
                _ => {
                    self.element(&part, 2)?;
                }
            }
        }
        request
            .ok_or_else(|| bad_request("the Envelope has no Body with an operation in it").into())
    }

    /// The service knows no header, so it must refuse those addressed to it that it may not skip.
    fn headers(&mut self) -> Result<(), Fault> {
        while let Some(tag) = self.next_child()? {
            let role = attribute(&tag, "actor")?.or(attribute(&tag, "role")?);
            let is_ours = role
                .is_none_or(|role| role.ends_with("/next") || role.ends_with("/ultimateReceiver"));
            if is_ours && is_true(attribute(&tag, "mustUnderstand")?) {
                let name = quoted(local_name(&tag));
                let error =
                    bad_request(format!("the header {name} is not understood; leave it out"));
                return Err(Fault { error, protocol_code: Some("MustUnderstand") });
            }
            self.element(&tag, 3)?;
        }
        Ok(())
    }

    fn operation(&mut self, tag: &BytesStart) -> Result<Call> {
        let operation = find_operation(local_name(tag))?;
        let mut fields = Vec::new();
        while let Some(tag) = self.next_child()? {
            // SOAP::Lite makes up names for unnamed arguments.
            let is_unnamed = local_name(&tag).starts_with("c-gensym");
            let by_position = operation.takes.get(fields.len()).filter(|_| is_unnamed);
            if by_position.is_some_and(|field| matches!(field.kind, Type::Analysis)) {
                let message = "the second argument needs the analysis's name; in Perl, write \
                               SOAP::Data->name(sampleClassification => \\%options)";
                return Err(bad_request(message));
            }
            let name = by_position.map_or(local_name(&tag), |field| field.name);
            let is_content = matches!(name, "text" | "data")
                && operation.takes.iter().any(|field| field.name == name);
            // Each content costs a file, so repeats must not get that far.
            if fields.iter().any(|field: &Element| field.name == name) {
                let message = format!("{} is given twice", quoted(name));
                return Err(bad_request(message).for_option(name));
            }
            let field = if is_content { self.content(&tag)? } else { self.element(&tag, 4)? };
            fields.push(Element { name: name.to_owned(), ..field });
        }
        Call::new(operation, fields)
    }

    fn element(&mut self, tag: &BytesStart, depth: usize) -> Result<Element> {
        if depth > self.max_depth {
            let limit = self.max_depth;
            let message = format!("elements are nested past the limit of {limit} (max-xml-depth)");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let mut element = opened(tag)?;
        loop {
            match self.next()? {
                Piece::Open(child) => element.children.push(self.element(&child, depth + 1)?),
                Piece::Text(text) => element.text += &text,
                Piece::Close => break,
                Piece::End => return Err(cut_short()),
            }
        }
        // SOAP::Lite sends any text beyond ASCII that way.
        if element.base64 {
            element.text.retain(|c| !c.is_ascii_whitespace());
            let bytes = BASE64.decode(&element.text).map_err(malformed)?;
            element.text = String::from_utf8_lossy(&bytes).into_owned();
        }
        Ok(element)
    }

    /// An upload's content goes to a file, as the options for reading it may come after it.
    fn content(&mut self, tag: &BytesStart) -> Result<Element> {
        let mut file = BufWriter::with_capacity(1 << 16, (self.scratch_file)()?);
        loop {
            self.reader.get_mut().copy_text(&mut file)?;
            match self.event()? {
                Event::Comment(_) | Event::PI(_) => {}
                Event::End(_) => break,
                Event::Eof => return Err(cut_short()),
                _ => {
                    let why =
                        "an upload's content holds an element; write < as &lt;, and turn MTOM off";
                    return Err(malformed(why));
                }
            }
        }
        let mut file = file.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        let is_filled = !is_blank(file.file())?;
        file.rewind()?;
        Ok(Element { content: is_filled.then_some(file), ..opened(tag)? })
    }

    /// The next element inside the open one, if any is left.
    fn next_child(&mut self) -> Result<Option<BytesStart<'static>>> {
        loop {
            match self.next()? {
                Piece::Open(tag) => return Ok(Some(tag)),
                Piece::Text(text) if text.trim().is_empty() => {}
                Piece::Text(text) => {
                    let message = format!("{} stands where an element should", quoted(&text));
                    return Err(bad_request(message));
                }
                Piece::Close => return Ok(None),
                Piece::End => return Err(cut_short()),
            }
        }
    }

    fn next(&mut self) -> Result<Piece> {
        loop {
            return Ok(match self.event()? {
                Event::Start(tag) | Event::Empty(tag) => Piece::Open(tag.into_owned()),
                Event::End(_) => Piece::Close,
                Event::Text(text) => Piece::Text(text.xml10_content().into_owned()),
                Event::CData(text) => Piece::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", name.xml10_content());
                    Piece::Text(unescape(&reference).map_err(malformed)?.into_owned())
                }
                Event::DocType(_) => {
                    return Err(bad_request("a SOAP request may not have a DOCTYPE; remove it"));
                }
                Event::Decl(_) | Event::Comment(_) | Event::PI(_) => continue,
                Event::Eof => Piece::End,
            });
        }
    }

    fn event(&mut self) -> Result<Event<'_>> {
        self.buffer.clear();
        self.reader.read_event_into(&mut self.buffer).map_err(|error| match error {
            quick_xml::Error::Io(error) => Error::from(&*error),
            other => malformed(other),
        })
    }
}

/// Pretty-printers put line breaks into an empty element.
fn is_blank(file: &File) -> Result<bool> {
    let mut reader = BufReader::new(file);
    let is_short = file.metadata()?.len() <= reader.capacity() as u64;
    Ok(is_short && reader.fill_buf()?.trim_ascii().is_empty())
}

fn opened(tag: &BytesStart) -> Result<Element> {
    Ok(Element {
        name: local_name(tag).to_owned(),
        nil: is_true(attribute(tag, "nil")?),
        base64: attribute(tag, "type")?
            .is_some_and(|name| name.ends_with(":base64Binary") || name.ends_with(":base64")),
        ..Element::default()
    })
}

/// The root's namespace can only be declared on the root.
fn version_of(root: &BytesStart) -> Result<Version, Fault> {
    let prefix = root.name().prefix().map(|prefix| prefix.into_inner());
    let declaration = prefix.map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
    let find = |name: &str| root.try_get_attribute(name).map_err(malformed);
    // After a late `soapversion`, SOAP::Lite declares its prefix but leaves it off the Envelope.
    let unused = if declaration == "xmlns" { find("xmlns:soap")? } else { None };
    let declared = find(&declaration)?.or(unused).map(|found| found.value);
    let known = [Version::Soap11, Version::Soap12];
    let version =
        known.into_iter().find(|version| declared.as_deref() == Some(version.namespace()));
    version.ok_or_else(|| {
        let [old, new] = known.map(Version::namespace);
        let error = bad_request(format!("the Envelope's namespace must be {old} or {new}"));
        Fault { error, protocol_code: Some("VersionMismatch") }
    })
}

fn find_operation(name: &str) -> Result<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(|| {
        let known: Vec<&str> = OPERATIONS.iter().map(|operation| operation.name).collect();
        bad_request(crate::options::unknown("operation", name, &known).message)
    })
}

fn local_name<'a>(tag: &'a BytesStart) -> &'a str {
    tag.local_name().into_inner()
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>> {
    // The check for repeated attributes takes quadratic time.
    for found in tag.attributes().with_checks(false) {
        let found = found.map_err(malformed)?;
        let key = found.key;
        if key.local_name().into_inner() == name && key.as_namespace_binding().is_none() {
            let value = found.normalized_value(XmlVersion::default()).map_err(malformed)?;
            return Ok(Some(value.into_owned()));
        }
    }
    Ok(None)
}

fn is_true(value: Option<String>) -> bool {
    matches!(value.as_deref(), Some("true" | "1"))
}

fn bad_request(message: impl Into<String>) -> Error {
    Error::new(Code::BadRequest, message)
}

fn cut_short() -> Error {
    malformed("it ends before its elements are closed")
}
