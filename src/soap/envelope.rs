//! Envelopes and faults, in the SOAP version that the client spoke.

use quick_xml::escape::escape;
use xml::writer::XmlEvent;
use yaserde::ser::Serializer;

use crate::error::Error;
use crate::service::{Described, Tree};

pub const NAMESPACE: &str = "urn:bionmf:v1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Soap11,
    Soap12,
}

/// An error, and SOAP's own code for it where that is neither Client nor Server.
#[derive(Debug)]
pub struct Fault {
    pub error: Error,
    pub protocol_code: Option<&'static str>,
}

pub struct Envelope {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Version {
    pub fn namespace(self) -> &'static str {
        match self {
            Version::Soap11 => "http://schemas.xmlsoap.org/soap/envelope/",
            Version::Soap12 => "http://www.w3.org/2003/05/soap-envelope",
        }
    }
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self { error: error.into(), protocol_code: None }
    }
}

impl Envelope {
    pub fn success(version: Version, operation: &str, reply: &Tree) -> Self {
        let result = content(reply);
        let body = format!(
            r#"<{operation}Response xmlns="{NAMESPACE}"><result>{result}</result></{operation}Response>"#
        );
        Self::new(version, 200, &body)
    }

    pub fn fault(version: Version, Fault { error, protocol_code }: Fault) -> Self {
        if !error.is_refusal() {
            tracing::error!("{error}");
        }
        let text = escape(&error.message);
        let fields = content(&error.to_tree());
        let detail = format!(r#"<error xmlns="{NAMESPACE}">{fields}</error>"#);
        match version {
            Version::Soap11 => {
                let code =
                    protocol_code.unwrap_or(if error.is_refusal() { "Client" } else { "Server" });
                // SOAP 1.1 keeps the detail for faults of the Body.
                let detail = if protocol_code.is_none() {
                    format!("<detail>{detail}</detail>")
                } else {
                    String::new()
                };
                let fault = format!(
                    "<faultcode>soap:{code}</faultcode><faultstring>{text}</faultstring>{detail}"
                );
                Self::new(version, 500, &format!("<soap:Fault>{fault}</soap:Fault>"))
            }
            Version::Soap12 => {
                let code =
                    protocol_code.unwrap_or(if error.is_refusal() { "Sender" } else { "Receiver" });
                let fault = format!(
                    "<soap:Fault><soap:Code><soap:Value>soap:{code}</soap:Value></soap:Code>\
                     <soap:Reason><soap:Text xml:lang=\"en\">{text}</soap:Text></soap:Reason>\
                     <soap:Detail>{detail}</soap:Detail></soap:Fault>"
                );
                Self::new(version, if code == "Sender" { 400 } else { 500 }, &fault)
            }
        }
    }

    fn new(version: Version, status: u16, content: &str) -> Self {
        let content_type = match version {
            Version::Soap11 => "text/xml; charset=utf-8",
            Version::Soap12 => "application/soap+xml; charset=utf-8",
        };
        let body = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <soap:Envelope xmlns:soap=\"{}\"><soap:Body>{}</soap:Body></soap:Envelope>\n",
            version.namespace(),
            legal(content),
        );
        Self { status, content_type, body }
    }
}

/// A record's elements, without one around them.
fn content(record: &Tree) -> String {
    let mut writer = Serializer::new_for_inner(Vec::new());
    write_content(record, &mut writer).expect("writing to memory");
    String::from_utf8(writer.into_inner()).expect("made of text")
}

fn write_content(tree: &Tree, writer: &mut Serializer<Vec<u8>>) -> xml::writer::Result<()> {
    match tree {
        Tree::Text(text) => writer.write(text.as_str()),
        Tree::Integer(count) => writer.write(count.to_string().as_str()),
        Tree::Number(number) => writer.write(number.to_string().as_str()),
        Tree::Record(fields) => {
            fields.iter().try_for_each(|(name, value)| write_field(name, value, writer))
        }
        Tree::Absent | Tree::List(_) => unreachable!("only a field is absent or repeated"),
    }
}

fn write_field(
    name: &str,
    value: &Tree,
    writer: &mut Serializer<Vec<u8>>,
) -> xml::writer::Result<()> {
    match value {
        Tree::Absent => Ok(()),
        Tree::List(items) => items.iter().try_for_each(|item| write_field(name, item, writer)),
        single => {
            writer.write(XmlEvent::start_element(name))?;
            write_content(single, writer)?;
            writer.write(XmlEvent::end_element())
        }
    }
}

/// A label may hold characters that XML cannot, and that yaserde writes as they are.
fn legal(xml: &str) -> String {
    let is_illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    xml.replace(is_illegal, "\u{fffd}").replace('\r', "&#13;")
}
