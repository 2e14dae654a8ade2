//! The analyses, grouped by the question that a user has.

use maud::{Markup, html};

use super::analysis::input;
use super::draft::{Draft, Step};
use super::layout::step_form;
use super::preprocessing;
use super::site::{Site, View};
use crate::analysis::{ANALYSES, Analysis, GENES_BY_SAMPLES, Question};
use crate::error::Result;

pub fn page(site: &Site, draft: &Draft) -> Result<View> {
    let content = html! {
        h1 { "What do you want to know?" }
        p.lead { (input(site, draft, GENES_BY_SAMPLES, &preprocessing::chosen(draft)?)?) }
        (questions(site, Some(draft))?)
    };
    let form = step_form(site, Some(draft), Step::Guide, &Step::Guide.path(), &content)?;
    Ok(site.show("Analysis", &form, None))
}

/// Shows the guide to someone who has no data yet.
pub fn overview(site: &Site) -> Result<View> {
    let content = html! { form.narrow method="post" {
        h1 { "Which analysis answers my question?" }
        p.lead {
            "Each has an example that runs as it is. For your own data, "
            a href=(site.link("/")) { "start a new analysis" } "."
        }
        (questions(site, None)?)
    } };
    Ok(site.show("Guide", &content, None))
}

fn questions(site: &Site, draft: Option<&Draft>) -> Result<Markup> {
    let example = site.action("/example")?;
    let entry = |analysis: &'static Analysis| {
        let link = draft.map(|draft| site.link(&draft.path(Step::Form(analysis))));
        html! { div.analysis id=(analysis.name) {
            a href=[link] { strong { (analysis.title) } span { (analysis.about) } }
            button.link formaction=(example) name="analysis" value=(analysis.name) { "Try an example" }
        } }
    };
    Ok(html! { @for (question, wording) in Question::ALL {
        h2.question { (wording) }
        @for analysis in ANALYSES.iter().filter(|one| one.question == question) { (entry(analysis)) }
    } })
}
