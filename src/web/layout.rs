//! What every page has, and small parts that several share.

use maud::{DOCTYPE, Markup, html};

use super::draft::{Draft, GO, SHOWN, Step};
use super::site::Site;
use crate::analysis::Analysis;
use crate::error::{Code, Error, Part, Result, parts};
use crate::options::label;

/// The path under which a proxy serves the site, if any.
pub fn root(base_url: &str) -> &str {
    base_url.match_indices('/').nth(2).map_or("", |(at, _)| &base_url[at..])
}

/// Makes a whole page. One that `changes` reloads itself, where no script keeps it current.
pub fn page(base_url: &str, title: &str, changes: bool, content: &Markup) -> String {
    let root = root(base_url);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · bioNMF" }
                link rel="icon" href={ (root) "/icon.svg" };
                link rel="stylesheet" href={ (root) "/report.css" };
                link rel="stylesheet" href={ (root) "/page.css" };
                script type="module" src={ (root) "/report.js" } {}
                script type="module" src={ (root) "/page.js" } {}
                @if changes { noscript { meta http-equiv="refresh" content="3"; } }
            }
            body {
                header {
                    a.brand href={ (root) "/" } { img src={ (root) "/icon.svg" } alt=""; "bioNMF" }
                    nav aria-label="Site" {
                        a href={ (root) "/" } { "New analysis" }
                        a href={ (root) "/jobs" } { "Your jobs" }
                        a href={ (root) "/guide" } { "Guide" }
                        a href={ (root) "/service" } { "Web service" }
                    }
                }
                main { (content) }
            }
        }
    };
    page.into_string()
}

pub fn error_page(base_url: &str, error: &Error) -> String {
    let (title, message) = match (error.code, error.option.as_deref()) {
        (Code::NotFound, Some("jobId")) => {
            ("No such job", "The address is mistyped, or the job was deleted.")
        }
        (Code::NotFound, Some("draft")) => {
            ("No such form", "The address is mistyped, or the form was old and has been deleted.")
        }
        (Code::NotFound, _) => ("No such page", "Nothing is at this address."),
        _ => ("That did not work", &*error.message),
    };
    let content = html! {
        h1 { (title) }
        p { (sentence(message)) }
        a.button href={ (root(base_url)) "/" } { "Start a new analysis" }
    };
    page(base_url, title, false, &content)
}

/// A step's form. Its `default` button is the one that Enter presses. The steps are buttons too,
/// so that they save the form. A first step has no draft yet.
pub fn step_form(
    site: &Site,
    draft: Option<&Draft>,
    step: Step,
    default: &str,
    content: &Markup,
) -> Result<Markup> {
    let action = site.action(&draft.map_or("/upload".to_owned(), |draft| draft.path(step)))?;
    let latest = draft.and_then(|draft| Analysis::named(draft.latest.as_deref()?));
    let third = match step {
        Step::Data | Step::Preprocessing => latest.map_or(Step::Guide, Step::Form),
        Step::Guide | Step::Form(_) => step,
    };
    let steps = [("Data", Step::Data), ("Preprocessing", Step::Preprocessing), ("Analysis", third)];
    Ok(html! {
        form.step.narrow.saved[draft.is_some()] method="post" action=(action)
            enctype="multipart/form-data" autocomplete="off" novalidate {
            button.unseen name=(GO) value=(default) tabindex="-1" aria-hidden="true" {}
            @if let Some(draft) = draft { input type="hidden" name=(SHOWN) value=(draft.stamp(step)?); }
            ol.steps aria-label="Steps" {
                @for (name, target) in steps {
                    @let is_current = target.path() == step.path();
                    li aria-current=[is_current.then_some("step")] {
                        @if is_current || draft.is_none() { (name) }
                        @else { button.link name=(GO) value=(target.path()) { (name) } }
                    }
                }
            }
            (content)
        }
    })
}

/// A message or a help text. An option between backticks is named as its field is.
pub fn prose(text: &str) -> Markup {
    html! {
        @for part in parts(text) {
            @match part {
                Part::Text(text) => (text),
                Part::OptionName(name) => b { (label(name)) },
            }
        }
    }
}

/// Shows a message as `prose` does, with a full stop. It keeps its first letter, which may be a
/// file name's.
pub fn sentence(message: &str) -> Markup {
    html! { (prose(message)) @if !message.ends_with(['.', '?']) { "." } }
}

pub fn error_note(id: &str, error: Option<&Error>) -> Markup {
    let Some(error) = error else { return html! {} };
    html! { p.error id={ (id) "-error" } role="alert" tabindex="-1" { (sentence(&error.message)) } }
}
