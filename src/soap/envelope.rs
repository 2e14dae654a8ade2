//! Envelopes and faults, in the SOAP version that the client spoke.

use quick_xml::escape::partial_escape;

use crate::error::Error;
use crate::service::{Cell, Described, Tree};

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
        Self::new(version, 200, |xml| {
            *xml += &format!(r#"<{operation}Response xmlns="{NAMESPACE}">"#);
            write_element(xml, "result", reply);
            *xml += &format!("</{operation}Response>");
        })
    }

    pub fn fault(version: Version, Fault { error, protocol_code }: Fault) -> Self {
        if !error.is_refusal() {
            tracing::error!("{error}");
        }
        let mut text = String::new();
        write_text(&mut text, &error.message);
        let mut fields = String::new();
        write_content(&mut fields, &error.to_tree());
        let detail = format!(r#"<error xmlns="{NAMESPACE}">{fields}</error>"#);
        let [client, server] = match version {
            Version::Soap11 => ["Client", "Server"],
            Version::Soap12 => ["Sender", "Receiver"],
        };
        let code = protocol_code.unwrap_or(if error.is_refusal() { client } else { server });
        let brief = format!("<faultcode>soap:{code}</faultcode><faultstring>{text}</faultstring>");
        let fault = match version {
            // SOAP 1.1 keeps the detail for faults of the Body.
            Version::Soap11 if protocol_code.is_some() => brief,
            Version::Soap11 => format!("{brief}<detail>{detail}</detail>"),
            Version::Soap12 => format!(
                "<soap:Code><soap:Value>soap:{code}</soap:Value></soap:Code>\
                 <soap:Reason><soap:Text xml:lang=\"en\">{text}</soap:Text></soap:Reason>\
                 <soap:Detail>{detail}</soap:Detail>"
            ),
        };
        let status = if code == "Sender" { 400 } else { 500 };
        Self::new(version, status, |xml| *xml += &format!("<soap:Fault>{fault}</soap:Fault>"))
    }

    /// A reply may be megabytes, so it is written into one string.
    fn new(version: Version, status: u16, write_body: impl FnOnce(&mut String)) -> Self {
        let content_type = match version {
            Version::Soap11 => "text/xml; charset=utf-8",
            Version::Soap12 => "application/soap+xml; charset=utf-8",
        };
        let mut body = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <soap:Envelope xmlns:soap=\"{}\" xmlns:xsd=\"http://www.w3.org/2001/XMLSchema\" \
             xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\"><soap:Body>",
            version.namespace(),
        );
        write_body(&mut body);
        body += "</soap:Body></soap:Envelope>\n";
        Self { status, content_type, body }
    }
}

/// Writes nothing for an absent value, and an element for each item of a list.
fn write_element(xml: &mut String, name: &str, value: &Tree) {
    match value {
        Tree::Absent => {}
        Tree::List(items) => items.iter().for_each(|item| write_element(xml, name, item)),
        Tree::Cell(cell) => write_cell(xml, name, cell),
        single => {
            xml.extend(["<", name, ">"]);
            write_content(xml, single);
            xml.extend(["</", name, ">"]);
        }
    }
}

fn write_content(xml: &mut String, value: &Tree) {
    match value {
        Tree::Text(text) => write_text(xml, text),
        Tree::Integer(count) => *xml += &count.to_string(),
        Tree::Number(number) => *xml += &number.to_string(),
        Tree::Record(fields) => {
            fields.iter().for_each(|(name, child)| write_element(xml, name, child))
        }
        Tree::Absent | Tree::List(_) | Tree::Cell(_) => unreachable!("these are whole elements"),
    }
}

fn write_cell(xml: &mut String, name: &str, cell: &Cell) {
    let (kind, text) = match cell {
        Cell::Missing => return xml.extend(["<", name, r#" xsi:nil="true"/>"#]),
        Cell::Text(text) => ("string", text.clone()),
        Cell::Integer(count) => ("long", count.to_string()),
        Cell::Number(number) => ("double", format!("{number:?}")),
        Cell::Boolean(flag) => ("boolean", flag.to_string()),
    };
    xml.extend(["<", name, r#" xsi:type="xsd:"#, kind, "\">"]);
    write_text(xml, &text);
    xml.extend(["</", name, ">"]);
}

/// A label may hold characters that XML cannot.
fn write_text(xml: &mut String, text: &str) {
    for character in partial_escape(text).chars() {
        match character {
            '\r' => *xml += "&#13;",
            '\t' | '\n' => xml.push(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => xml.push('\u{fffd}'),
            _ => xml.push(character),
        }
    }
}
