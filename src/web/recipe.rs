//! A job as a command and as a SOAP request, to be copied.

use maud::{Markup, html};
use quick_xml::escape::escape;

use crate::options::Kind;
use crate::service::Launched;

pub fn copyable(id: &str, text: &str) -> Markup {
    html! { div.copyable { pre id=(id) tabindex="0" { (text) } } }
}

pub fn command(job: &Launched) -> String {
    crate::analysis::command(job.analysis, &job.matrix, &job.request.options)
}

/// In the order of the WSDL.
pub fn request(job: &Launched) -> String {
    let element = job.analysis.element_name();
    let mut options = String::new();
    for option in job.analysis.declarations() {
        for (name, value) in job.options.iter().filter(|(name, _)| name == option.name) {
            let value = match option.kind {
                Kind::File | Kind::Model => "FILE-ID",
                Kind::Matrices => "MATRIX-ID",
                _ => value,
            };
            options += &format!("        <{name}>{}</{name}>\n", escape(value));
        }
    }
    format!(
        r#"<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body>
    <launchAnalysis xmlns="{}">
      <matrixId>MATRIX-ID</matrixId>
      <{element}>
{options}      </{element}>
    </launchAnalysis>
  </s:Body>
</s:Envelope>"#,
        crate::soap::NAMESPACE
    )
}
