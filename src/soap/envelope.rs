//! Envelopes and faults, in the SOAP version that the client spoke.

use quick_xml::escape::escape;
use yaserde::YaSerialize;

use super::NAMESPACE;
use super::replies::ErrorDetail;
use crate::error::{Error, Result};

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

pub struct Reply {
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

impl Reply {
    pub fn success(version: Version, operation: &str, result: &str) -> Self {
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
        let fields = content(&ErrorDetail::from(&error)).expect("writing to memory");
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

/// The elements of a reply type, without one around them.
pub fn content(value: &impl YaSerialize) -> Result<String> {
    yaserde::ser::to_string_content(value).map_err(Error::internal)
}

/// A label may hold characters that XML cannot, and that yaserde writes as they are.
fn legal(xml: &str) -> String {
    let is_illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    xml.replace(is_illegal, "\u{fffd}").replace('\r', "&#13;")
}
