//! A job as a command and as a SOAP request, which work as they are pasted: they name its own inputs.

use maud::{Markup, html};
use quick_xml::escape::escape;
use serde_json::{Map, json};

use super::site::Site;
use crate::job::MATRIX;
use crate::options::Kind;
use crate::service::Launched;

pub fn copyable(id: &str, text: &str) -> Markup {
    html! { div.copyable { pre id=(id) tabindex="0" { (text) } } }
}

pub fn command(site: &Site, id: &str, job: &Launched) -> String {
    let json_option = |(name, values): (&str, Vec<String>)| {
        (name.to_owned(), if let [value] = &values[..] { json!(value) } else { json!(values) })
    };
    let request = json!({
        "matrixId": input(id, MATRIX),
        "analysis": job.analysis.name,
        "options": Map::from_iter(options(id, job).into_iter().map(json_option)),
    });
    // JSON has escaped any control character.
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let token = if site.needs_token { r#" -H "Authorization: Bearer $BIONMF_TOKEN""# } else { "" };
    let address =
        site.account.base_url.replace('\\', r"\\").replace('|', r"\|").replace('&', r"\&");
    format!(
        "curl -sS {}{token} -H 'Content-Type: application/json' -d {} | sed {}",
        quote(&format!("{}{}/jobs", site.account.base_url, crate::json::ROOT)),
        quote(&request.to_string()),
        quote(&format!(r#"s|.*"jobId":"\([^"]*\)".*|Its result will be at {address}/jobs/\1|"#))
    )
}

pub fn request(id: &str, job: &Launched) -> String {
    let element = job.analysis.element_name();
    let mut lines = String::new();
    for (name, values) in options(id, job) {
        lines.extend(
            values.iter().map(|value| format!("        <{name}>{}</{name}>\n", escape(value))),
        );
    }
    format!(
        r#"<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body>
    <launchAnalysis xmlns="{}">
      <matrixId>{}</matrixId>
      <{element}>
{lines}      </{element}>
    </launchAnalysis>
  </s:Body>
</s:Envelope>"#,
        crate::soap::NAMESPACE,
        input(id, MATRIX)
    )
}

/// Lists a job's options in the order of the WSDL.
fn options(id: &str, job: &Launched) -> Vec<(&'static str, Vec<String>)> {
    let mut options = Vec::new();
    for option in job.analysis.declarations() {
        let numbered = (1..).zip(job.options.iter().filter(|(name, _)| name == option.name));
        let values = numbered.map(|(number, (name, value)): (usize, _)| match option.kind {
            Kind::File | Kind::Model => input(id, name),
            Kind::Matrices => input(id, &format!("{name}.{number:03}")),
            _ => value.clone(),
        });
        options.push((option.name, Vec::from_iter(values)));
    }
    options.retain(|(_, values)| !values.is_empty());
    options
}

fn input(job_id: &str, name: &str) -> String {
    format!("{job_id}/inputs/{name}")
}
