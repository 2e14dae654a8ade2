//! The web page: a face of the service. It is plain forms and links, which a script only improves.

mod analysis;
mod data;
mod draft;
mod examples;
mod fields;
mod form;
mod guide;
mod job;
mod job_list;
mod layout;
mod preprocessing;
mod programs;
mod recipe;
mod site;

use std::io::Read;

pub use layout::error_page;
pub use site::{FORM_KEY, Site, View};

use crate::error::{Code, Error, Result};
use draft::{Draft, Step};
use form::Form;

pub const POLICY: &str = "default-src 'none'; img-src 'self' data:; style-src 'self'; \
    script-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";

/// Gives a static file's media type and content.
pub fn asset(path: &str) -> Option<(&'static str, &'static str)> {
    Some(match path {
        "/report.css" => ("text/css", crate::report::STYLE),
        "/report.js" => ("text/javascript", crate::report::SCRIPT),
        "/page.css" => ("text/css", include_str!("page.css")),
        "/page.js" => ("text/javascript", include_str!("page.js")),
        "/icon.svg" => ("image/svg+xml", include_str!("icon.svg")),
        _ if path.starts_with("/examples/") => {
            ("text/plain; charset=utf-8", examples::file(path.strip_prefix("/examples/")?)?)
        }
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
        content_type: &str,
        body: &mut (dyn Read + Send),
    ) -> Result<View> {
        let mut posted = || Form::read(body, content_type, self.account);
        match (method, path) {
            ("GET", [""]) => data::page(self, None, None),
            ("GET", ["upload" | "example"]) => Ok(self.go_to("/")),
            ("POST", ["upload"]) => match posted() {
                Ok(form) => Draft::new().post(self, Step::Data, Ok(form)),
                Err(error) => data::page(self, None, Some(error)),
            },
            ("POST", ["example"]) => examples::open(self, posted()?.get("analysis")),
            ("GET", ["drafts", id, step @ ..]) => {
                self.account.draft(id)?.show(self, Step::at(&step.join("/"))?)
            }
            ("POST", ["drafts", id, step @ ..]) => {
                // The form comes first, so that a slow upload does not hold the draft.
                let form = posted();
                self.account.draft(id)?.post(self, Step::at(&step.join("/"))?, form)
            }
            ("GET", ["guide"]) => guide::overview(self),
            ("GET", ["jobs"]) => job_list::page(self, None),
            ("GET", ["jobs", "before", time]) => job_list::page(self, Some(time)),
            ("GET", ["jobs", id]) => job::page(self, id),
            ("GET", ["jobs", id, "cancel"]) => job::ask_to_cancel(self, id),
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
