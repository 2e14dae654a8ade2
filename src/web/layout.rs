//! What every page has, and small parts that several share.

use maud::{DOCTYPE, Markup, html};

use crate::error::{Code, Error, Part, parts};

/// The path under which a proxy serves the site, if any.
pub fn root(base_url: &str) -> &str {
    base_url.match_indices('/').nth(2).map_or("", |(at, _)| &base_url[at..])
}

/// One that `changes` reloads itself, where no script keeps it current.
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
                script defer src={ (root) "/page.js" } {}
                @if changes { noscript { meta http-equiv="refresh" content="3"; } }
            }
            body {
                header {
                    a.brand href={ (root) "/" } { img src={ (root) "/icon.svg" } alt=""; "bioNMF" }
                    nav aria-label="Site" {
                        a href={ (root) "/" } { "New analysis" }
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
        (Code::NotFound, Some("matrix")) => {
            ("No such upload", "The address is mistyped, or the upload was deleted.")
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

/// `links` lead back to the steps that are done.
pub fn steps(links: &[String]) -> Markup {
    html! {
        ol.steps aria-label="Steps" {
            @for (at, name) in ["Data", "Preprocessing", "Analysis"].iter().enumerate() {
                @match links.get(at) {
                    Some(link) => li.done { a href=(link) { (name) } },
                    None => li aria-current=[(at == links.len()).then_some("step")] { (name) },
                }
            }
        }
    }
}

/// "Rank max" for `rankMax`.
pub fn words(name: &str) -> String {
    let word = |(at, word): (usize, &str)| match word {
        "cpm" | "gct" | "w" | "h" => word.to_uppercase(),
        _ if at == 0 => heck::AsTitleCase(word).to_string(),
        _ => word.to_owned(),
    };
    let name = heck::AsKebabCase(name).to_string();
    name.split('-').enumerate().map(word).collect::<Vec<_>>().join(" ")
}

/// A message or a help text. An option between backticks is named as its field is.
pub fn prose(text: &str) -> Markup {
    html! {
        @for part in parts(text) {
            @match part {
                Part::Text(text) => (text),
                Part::OptionName(name) => b { (words(name)) },
            }
        }
    }
}

/// The same, with a full stop. It keeps its first letter, which may be a file name's.
pub fn sentence(message: &str) -> Markup {
    html! { (prose(message)) @if !message.ends_with(['.', '?']) { "." } }
}

pub fn error_note(id: &str, error: Option<&Error>) -> Markup {
    let Some(error) = error else { return html! {} };
    html! { p.error id={ (id) "-error" } role="alert" { (sentence(&error.message)) } }
}
