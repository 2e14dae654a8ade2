//! A job as a command and as a SOAP request, to be copied.

use maud::{Markup, html};
use quick_xml::escape::escape;

use super::data::SEVERAL_FILES;
use crate::options::Kind;
use crate::service::Launched;

pub fn copyable(id: &str, text: &str) -> Markup {
    html! { div.copyable { pre id=(id) tabindex="0" { (text) } } }
}

pub fn command(job: &Launched) -> String {
    // Pasted into a terminal, a control character would act even inside quotes.
    let quote = |word: &str| {
        shlex::try_quote(&word.replace(char::is_control, " ")).map(String::from).unwrap_or_default()
    };
    let file = job.matrix.name.as_deref().filter(|&name| name != SEVERAL_FILES).unwrap_or("MATRIX");
    let declarations = job.analysis.declarations();
    let is_model = |name: &str| {
        declarations.iter().any(|option| option.name == name && matches!(option.kind, Kind::Model))
    };
    let folder = if file.starts_with('-') { "./" } else { "" };
    let mut command =
        format!("bionmf run {} {folder}{} --out results", job.analysis.name, quote(file));
    for (name, value) in job.matrix.read_with.iter().chain(&job.options) {
        let joint = if value.starts_with('-') { "=" } else { " " };
        let value = quote(if is_model(name) { "EARLIER-RESULTS" } else { value });
        command += &format!(" --{}{joint}{value}", heck::AsKebabCase(name));
    }
    command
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
