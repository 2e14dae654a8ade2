//! A job's page: where it stands, and then its results and what can be done next.

use maud::{Markup, html};

use super::data::in_brief;
use super::form::Form;
use super::site::{Site, View};
use super::{layout, recipe};
use crate::error::{Code, Error, Result};
use crate::job::{Ending, State};
use crate::report::render;
use crate::service::requests::JobId;
use crate::service::{Launched, ResultFolder};

/// A larger report is only linked.
const MAX_SHOWN_BYTES: u64 = 20 << 20;
const MAX_LISTED_FILES: usize = 1000;

struct JobPage<'a> {
    site: &'a Site<'a>,
    path: String,
    /// Unless its records are damaged.
    launched: Option<Launched>,
}

pub fn page(site: &Site, id: &str) -> Result<View> {
    let state = site.account.state(id)?;
    let path = format!("/jobs/{}", id.trim());
    let job = JobPage { site, path, launched: site.account.launched(id).ok() };
    let title = job.launched.as_ref().map_or("Job", |launched| launched.analysis.title);
    let body = match &state {
        State::Queued { position } => {
            job.waiting(None, &format!("Number {position} in the queue"))?
        }
        State::Held(reason) => job.waiting(None, reason)?,
        State::Running(progress) if progress.message.is_empty() => {
            job.waiting(Some(progress.fraction), "Starting")?
        }
        State::Running(progress) => job.waiting(Some(progress.fraction), &progress.message)?,
        State::Ended(Ending::Finished { answer }) => {
            job.finished(answer, &site.account.results(id)?)?
        }
        State::Ended(Ending::Cancelled) => {
            html! { p.warnings { "The job was cancelled." } (job.next_steps(false)?) }
        }
        State::Ended(Ending::Failed(error)) => html! {
            p.error role="alert" { "The job failed: " (layout::sentence(&error.message)) }
            (job.next_steps(false)?)
        },
    };
    let is_finished = matches!(state, State::Ended(Ending::Finished { .. }));
    // A report names its input itself.
    let input = job.launched.as_ref().filter(|_| !is_finished);
    let expires = site.account.expires(id).map(|time| humantime::format_rfc3339(time).to_string());
    let content = html! {
        div.narrow[!is_finished] {
            h1 { (title) }
            p.lead {
                @if let Some(launched) = input { (in_brief(&launched.matrix)) "." }
                @if let Some(time) = expires { " It will be deleted on " (&time[..10]) "." }
            }
            (body)
        }
    };
    let changes = !matches!(state, State::Ended(_));
    Ok(View::Page(layout::page(site.account.base_url, title, changes, &content)))
}

pub fn act(site: &Site, id: &str, action: &str, form: &Form) -> Result<View> {
    let account = site.account;
    let request = JobId { job_id: id.to_owned() };
    match action {
        "cancel" => {
            account.cancel_job(request)?;
            Ok(site.go_to(&format!("/jobs/{}", id.trim()), &[]))
        }
        "again" => {
            let analysis = account.launched(id)?.analysis;
            let (matrix, options) = account.restore_inputs(id)?;
            let mut query =
                vec![("matrix".into(), matrix), ("analysis".into(), analysis.name.into())];
            query.extend(options);
            Ok(site.go_to("/analysis", &query))
        }
        "delete" => {
            if form.get("uploads").is_some() {
                account.delete_uploads_of(id)?;
            }
            account.delete_job(request)?;
            let content = html! { div.narrow {
                h1 { "The job is deleted" }
                a.button href=(site.link("/")) { "Start a new analysis" }
            } };
            Ok(site.show("Deleted", &content, None))
        }
        _ => Err(Error::new(Code::NotFound, "a job has no such action")),
    }
}

impl JobPage<'_> {
    fn link(&self, rest: &str) -> String {
        self.site.link(&format!("{}/{rest}", self.path))
    }

    fn action(&self, name: &str) -> Result<String> {
        self.site.action(&format!("{}/{name}", self.path))
    }

    fn waiting(&self, fraction: Option<f64>, message: &str) -> Result<Markup> {
        let fraction = fraction.map(|fraction| format!("{fraction:.3}"));
        Ok(html! {
            div #status { progress value=[fraction] aria-label="Progress" {} p { (message) } }
            p {
                "You can close this page. The job goes on, and its results will be at this \
                 address, so keep it:"
            }
            (recipe::copyable("address", &format!("{}{}", self.site.account.base_url, self.path)))
            form.actions method="post" action=(self.action("cancel")?) {
                button #cancel { "Cancel the job" }
            }
        })
    }

    fn finished(&self, answer: &str, results: &ResultFolder) -> Result<Markup> {
        self.site.account.make_room_for_reply()?;
        let files = results.files().unwrap_or_default();
        let is_shown = results.file("report.html").is_ok_and(|file| file.size <= MAX_SHOWN_BYTES);
        let report = if is_shown { results.report().unwrap_or_default() } else { None };
        // A report opens with its answer.
        let parts = report.as_ref().and_then(|report| report.blocks().split_at_checked(1));
        let unlisted = files.len().saturating_sub(MAX_LISTED_FILES);
        Ok(html! {
            @if let Some((answer, rest)) = parts {
                (render(answer))
                (self.next_steps(true)?)
                (render(rest))
            } @else {
                p.answer { (answer) }
                (self.next_steps(true)?)
                @if is_shown {
                    iframe.report title="Report" sandbox src=(self.link("files/report.html")) {}
                }
            }
            h2 #files { "Files" }
            ul.files {
                @for file in files.iter().take(MAX_LISTED_FILES) {
                    @let link = self.link(&format!("files/{}", file.name));
                    li {
                        a href=(link) download[!file.name.ends_with(".html")] { (file.name) }
                        " " small { (size(file.size)) }
                    }
                }
            }
            @if unlisted > 0 { p { "The zip has these, and " (unlisted) " more." } }
        })
    }

    fn next_steps(&self, has_results: bool) -> Result<Markup> {
        let zip = self.link("results.zip");
        Ok(html! {
            form.actions method="post" action=(self.action("again")?) {
                @if has_results {
                    a.button.primary #zip href=(zip) download { "Download all as a zip" }
                    a.button href="#files" { "Single files" }
                }
                @if self.launched.is_some() { button #again { "Run again with changes" } }
            }
            @if let Some(launched) = &self.launched {
                details.more #recipe {
                    summary { "The same job as a command, or a SOAP request" }
                    (recipe::copyable("command", &recipe::command(launched)))
                    p.help { "On the command line, the flags for reading apply to every matrix." }
                    p.help {
                        "Post this to " code { (self.site.account.base_url) "/soap" }
                        ", with the ids that your uploads are given:"
                    }
                    (recipe::copyable("request", &recipe::request(launched)))
                }
            }
            details.more #delete {
                summary { "Delete this job" }
                form method="post" action=(self.action("delete")?) {
                    label.radio {
                        input type="checkbox" name="uploads" value="true" checked;
                        "Delete its uploaded files too"
                    }
                    div.actions { button.danger { "Delete for good" } }
                }
            }
        })
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
