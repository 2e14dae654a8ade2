//! Envelopes and faults, in the SOAP version that the client spoke.

use quick_xml::escape::{escape, partial_escape};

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
        let result = element("result", reply);
        let body =
            format!(r#"<{operation}Response xmlns="{NAMESPACE}">{result}</{operation}Response>"#);
        Self::new(version, 200, &body)
    }

    pub fn fault(version: Version, Fault { error, protocol_code }: Fault) -> Self {
        if !error.is_refusal() {
            tracing::error!("{error}");
        }
        let text = escape(&error.message);
        let fields = content(&error.to_tree());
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
        Self::new(version, status, &format!("<soap:Fault>{fault}</soap:Fault>"))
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

/// Nothing for an absent value, and one for each item of a list.
fn element(name: &str, value: &Tree) -> String {
    match value {
        Tree::Absent => String::new(),
        Tree::List(items) => items.iter().map(|item| element(name, item)).collect(),
        single => format!("<{name}>{}</{name}>", content(single)),
    }
}

fn content(value: &Tree) -> String {
    match value {
        Tree::Text(text) => partial_escape(text).into_owned(),
        Tree::Integer(count) => count.to_string(),
        Tree::Number(number) => number.to_string(),
        Tree::Record(fields) => fields.iter().map(|(name, value)| element(name, value)).collect(),
        Tree::Absent | Tree::List(_) => unreachable!("only a field is absent or repeated"),
    }
}

/// A label may hold characters that XML cannot.
fn legal(xml: &str) -> String {
    let is_illegal = |c| c < ' ' && !"\t\n\r".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
    xml.replace(is_illegal, "\u{fffd}").replace('\r', "&#13;")
}
