//! The web page: a face of the service. It is plain forms and links, which a script only improves.
//!
//! Nothing is kept between the steps but uploads: each page carries the choices so far.

mod analysis;
mod data;
mod fields;
mod form;
mod job;
mod layout;
mod preprocessing;
mod programs;
mod recipe;
mod site;

use std::io::Read;

pub use layout::error_page;
pub use site::{FORM_KEY, Site, View};

use crate::error::{Code, Error, Result};
use crate::options::Given;
use form::Form;

pub const POLICY: &str = "default-src 'none'; img-src 'self' data:; style-src 'self'; \
    script-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";

/// Its media type and content.
pub fn asset(path: &str) -> Option<(&'static str, &'static str)> {
    Some(match path {
        "/report.css" => ("text/css", crate::report::STYLE),
        "/page.css" => ("text/css", include_str!("page.css")),
        "/page.js" => ("text/javascript", include_str!("page.js")),
        "/icon.svg" => ("image/svg+xml", include_str!("icon.svg")),
        "/golub.tsv" => ("text/tab-separated-values", data::EXAMPLE),
        _ => {
            let client = programs::CLIENTS.iter().find(|client| client.path == path)?;
            ("text/plain; charset=utf-8", client.text)
        }
    })
}

impl Site<'_> {
    pub fn answer(
        &self,
        method: &str,
        path: &[&str],
        query: &Given,
        content_type: &str,
        body: &mut (dyn Read + Send),
    ) -> Result<View> {
        let mut posted = || Form::read(body, content_type, self.account);
        let asked = || Form::from(query.clone());
        match (method, path) {
            ("GET", [""]) => data::page(self, &Form::default(), None),
            ("GET", ["upload" | "launch"]) => Ok(self.go_to("/", &[])),
            ("POST", ["upload"]) => match posted() {
                Ok(form) => data::upload(self, form),
                Err(error) => data::page(self, &Form::default(), Some(error)),
            },
            ("POST", ["example"]) => data::example(self),
            ("GET", ["preprocessing"]) => preprocessing::page(self, &asked(), None),
            ("GET", ["analysis"]) => analysis::page(self, &asked(), None),
            ("POST", ["launch"]) => analysis::launch(self, posted()?),
            ("GET", ["jobs", id]) => job::page(self, id),
            ("POST", ["jobs", id, action]) => job::act(self, id, action, &posted()?),
            ("GET", ["service"]) => Ok(programs::page(self)),
            _ => {
                let base_url = self.account.base_url;
                let message =
                    format!("nothing answers {method} here; the WSDL is at {base_url}/soap?wsdl");
                Err(Error::new(Code::NotFound, message))
            }
        }
    }
}
