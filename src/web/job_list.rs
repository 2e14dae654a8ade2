//! The jobs of this browser, or of this token.

use std::time::SystemTime;

use maud::html;

use super::site::{Site, View};
use crate::analysis::Analysis;
use crate::error::Result;
use crate::service::replies::ListedJob;
use crate::service::requests::ListJobs;

pub fn page(site: &Site, after: Option<&str>) -> Result<View> {
    let list = site.account.list_jobs(ListJobs { limit: None, after: after.map(str::to_owned) })?;
    let whose = if site.needs_token { "with your token" } else { "from this browser" };
    let content = html! {
        h1 { "Your jobs" }
        p.lead { "These were started " (whose) ", the newest first." }
        @if list.jobs.is_empty() {
            p { "There are none yet." }
            a.button href=(site.link("/")) { "Start a new analysis" }
        } @else { div.sortable data-rows=(list.jobs.len()) {
            div.table #jobs tabindex="0" { table {
                thead { tr { th { "job" } th { "state" } th { "input" } th { "started (UTC)" } th { "answer" } } }
                tbody { @for job in &list.jobs { tr {
                    td { a href=(site.link(&format!("/jobs/{}", job.job_id))) { (name_of(job)) } }
                    td { (job.state) }
                    td { (job.input.as_deref().unwrap_or("")) }
                    td.date { (to_the_minute(job.submitted)) }
                    td.message { (job.message) }
                } } }
            } }
            p.count role="status" {}
        } }
        @if let Some(next) = list.next { a.button href=(site.link(&format!("/jobs/before/{next}"))) { "Older jobs" } }
    };
    Ok(site.show("Your jobs", &content, None))
}

/// The jobs that leave a model, or are about to: each one's id, and words to know it by.
pub fn bases(site: &Site, analyses: &[&str]) -> Vec<(String, String)> {
    let list = site.account.list_jobs(ListJobs { limit: None, after: None });
    let jobs = list.into_iter().flat_map(|list| list.jobs);
    let serves = |job: &ListedJob| {
        analyses.contains(&job.analysis.as_str()) && !["failed", "cancelled"].contains(&job.state)
    };
    let choice = |job: ListedJob| {
        let (input, time) = (job.input.as_deref().unwrap_or(""), to_the_minute(job.submitted));
        (job.job_id.clone(), format!("{}, {input}, {time}", name_of(&job)))
    };
    jobs.filter(serves).map(choice).collect()
}

fn name_of(job: &ListedJob) -> String {
    let title = Analysis::named(&job.analysis).map_or(&job.analysis[..], |analysis| analysis.title);
    job.label.as_ref().map_or(title.to_owned(), |label| format!("{label} ({title})"))
}

fn to_the_minute(time: SystemTime) -> String {
    humantime::format_rfc3339(time).to_string()[..16].replace('T', " ")
}
