//! The jobs of this browser, or of this token.

use std::time::SystemTime;

use maud::html;

use super::layout;
use super::site::{Site, View};
use crate::analysis::Analysis;
use crate::error::Result;
use crate::options::label;
use crate::service::replies::ListedJob;
use crate::service::requests::ListJobs;

const SEARCH: &str = "search";
const PAGE_LENGTH: usize = 100;

/// A job, and the words on what was changed for it.
type Row = (ListedJob, String);

pub fn page(site: &Site, after: Option<&str>) -> Result<View> {
    let search =
        site.query.iter().find(|(name, _)| name == SEARCH).map_or("", |(_, text)| text.trim());
    let (rows, next) = matching(site, search, after.map(str::to_owned))?;
    let query =
        form_urlencoded::Serializer::new(String::new()).append_pair(SEARCH, search).finish();
    let whose = if site.needs_token { "with your token" } else { "from this browser" };
    let content = html! {
        h1 { "Your jobs" }
        p.lead { "These were started " (whose) ", the newest first." }
        @if !rows.is_empty() || !search.is_empty() {
            form.actions #search role="search" action=(site.link("/jobs")) {
                input type="search" name=(SEARCH) value=(search) aria-label="Search all your jobs" placeholder="Search all your jobs";
                button { "Search" }
            }
        }
        div #list { @if rows.is_empty() {
            p { @if search.is_empty() { "There are none yet." } @else { "No job has those words." } }
            a.button href=(site.link("/")) { "Start a new analysis" }
        } @else { div.sortable.searched-on-server data-rows=(rows.len()) {
            div.table #jobs tabindex="0" { table {
                thead { tr { th { "job" } th { "state" } th { "input" } th { "what was changed" } th { "started (UTC)" } th { "answer" } } }
                tbody { @for (job, changes) in &rows { tr data-job=(job.job_id) {
                    td { a href=(site.link(&format!("/jobs/{}", job.job_id))) { (name_of(job)) } }
                    td { (job.state) }
                    td { (job.input.as_deref().unwrap_or("")) }
                    td.changes { (changes) }
                    td.date { (to_the_minute(job.submitted)) }
                    td.message { (job.message) }
                } } }
            } }
            p.count role="status" {}
        } } }
        @if let Some(next) = next { a.button href=(site.link(&format!("/jobs/before/{next}?{query}"))) { "Older jobs" } }
    };
    let changes = rows.iter().any(|(job, _)| job.ended.is_none());
    Ok(View::Page(layout::page(site.account.base_url, "Your jobs", changes, &content)))
}

/// Gives a page of the jobs that have every word of the `search`, and where the next page starts.
fn matching(
    site: &Site,
    search: &str,
    mut after: Option<String>,
) -> Result<(Vec<Row>, Option<String>)> {
    let search = search.to_lowercase();
    let mut rows = Vec::new();
    loop {
        let list = site.account.list_jobs(ListJobs { limit: Some(PAGE_LENGTH as i64), after })?;
        for job in list.jobs {
            let changed = site.account.changed_options(&job.job_id).unwrap_or_default();
            let changes = Vec::from_iter(
                changed.iter().map(|(name, value)| format!("{}: {value}", label(name))),
            )
            .join("; ");
            let input = job.input.as_deref().unwrap_or("");
            let text = [
                &name_of(&job),
                job.state,
                input,
                &changes,
                &to_the_minute(job.submitted),
                &job.message,
            ]
            .join(" ")
            .to_lowercase();
            if search.split_whitespace().all(|word| text.contains(word)) {
                rows.push((job, changes));
            }
        }
        after = list.next;
        if after.is_none() || rows.len() >= PAGE_LENGTH {
            return Ok((rows, after));
        }
    }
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
