//! A job's page: where it stands, and then its results and what can be done next.

use maud::{Markup, html};

use super::analysis::is_step_of;
use super::data::in_brief;
use super::draft::{Draft, Step};
use super::form::Form;
use super::site::{Site, View};
use super::{layout, recipe};
use crate::error::{Code, Error, Result};
use crate::job::{Awaited, Ending, MATRIX, State};
use crate::options::label;
use crate::service::requests::JobId;
use crate::service::{Launched, Restored, ResultFolder};

/// A larger report is only linked, so that the job's page still loads.
const MAX_SHOWN_BYTES: u64 = 20 << 20;
/// Further files are only counted, so that the page stays light.
const MAX_LISTED_FILES: usize = 1000;

struct JobPage<'a> {
    site: &'a Site<'a>,
    id: &'a str,
    path: String,
    /// The job as it was asked for, unless its records are damaged.
    launched: Option<Launched>,
}

pub fn page(site: &Site, id: &str) -> Result<View> {
    let state = site.account.state(id)?;
    let path = format!("/jobs/{}", id.trim());
    let job = JobPage { site, id: id.trim(), path, launched: site.account.launched(id).ok() };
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
            html! { p.warnings { "The job was cancelled." } (job.actions(false)?) (job.options()) (job.afterwards()?) }
        }
        State::Ended(Ending::Failed(error)) => html! {
            p.error role="alert" { "The job failed: " (layout::sentence(&error.message)) }
            (job.actions(false)?) (job.options()) (job.afterwards()?)
        },
    };
    let name = job.launched.as_ref().and_then(|launched| launched.request.label.as_deref());
    let is_finished = matches!(state, State::Ended(Ending::Finished { .. }));
    // A report names its input itself.
    let input = job.launched.as_ref().filter(|_| !is_finished);
    let expires = site.account.expires(id).map(|time| humantime::format_rfc3339(time).to_string());
    let content = html! {
        div.narrow[!is_finished] {
            h1 { (job.launched.as_ref().map_or(title.to_owned(), |launched| launched.analysis.titled(name))) }
            p.lead {
                @if let Some(launched) = input { (in_brief(&launched.matrix, launched.analysis.nouns)) "." }
                @if let Some(time) = expires { " It will be deleted on " (&time[..10]) "." }
            }
            (body)
        }
    };
    let changes = !matches!(state, State::Ended(_));
    let standing = match &state {
        State::Running(progress) => format!("{:.0}% · ", (100.0 * progress.fraction).floor()),
        State::Queued { .. } | State::Held(_) => "Waiting · ".to_owned(),
        State::Ended(_) => String::new(),
    };
    let title = standing + name.unwrap_or(title);
    Ok(View::Page(layout::page(site.account.base_url, &title, changes, &content)))
}

pub fn act(site: &Site, id: &str, action: &str, form: &Form) -> Result<View> {
    let account = site.account;
    let request = JobId { job_id: id.to_owned() };
    match action {
        "cancel" => {
            account.cancel_job(request)?;
            Ok(site.go_to(&format!("/jobs/{}", id.trim())))
        }
        "rename" => {
            account.rename_job(id, form.get("label"))?;
            Ok(site.go_to(&format!("/jobs/{}", id.trim())))
        }
        "again" => run_again(site, id),
        "delete" => {
            if form.get("uploads").is_some() {
                account.delete_uploads_of(id)?;
            }
            account.delete_job(request)?;
            let content = html! { div.narrow {
                h1 { "The job is deleted" }
                a.button href=(site.link("/jobs")) { "See your jobs" }
            } };
            Ok(site.show("Deleted", &content, None))
        }
        _ => Err(Error::new(Code::NotFound, "a job has no such action")),
    }
}

/// Brings the job's form back, and asks for any input that another job never gave.
fn run_again(site: &Site, id: &str) -> Result<View> {
    let Launched { analysis, request, .. } = site.account.launched(id)?;
    let mut draft = Draft::new();
    let Restored { mut options, missing } = site.account.restore_inputs(id, &mut draft)?;
    options.extend(request.label.map(|label| ("label".to_owned(), label)));
    let (steps, form_options) =
        options.into_iter().partition(|(name, _)| is_step_of(analysis, name));
    draft.steps = steps;
    draft.forms.insert(analysis.name.to_owned(), form_options);
    draft.latest = Some(analysis.name.to_owned());
    if missing.is_empty() {
        return draft.go_to(site, Step::Form(analysis));
    }
    let name = |input: &Awaited| match input.input.as_str() {
        MATRIX => "the matrix".to_owned(),
        _ => format!("`{}`", input.option),
    };
    let message = format!(
        "This job never got what it was to take from another job: {}. Choose that again; all else \
         is kept",
        Vec::from_iter(missing.iter().map(name)).join(", ")
    );
    let step = if draft.matrix.is_empty() { Step::Data } else { Step::Form(analysis) };
    draft.refuse(site, step, Error::new(Code::BadRequest, message))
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
            p.error #unreachable role="alert" hidden {
                "The server is out of reach. The job is safe, and this page keeps trying."
            }
            p {
                "You can close this page. The job goes on, and you will find it under "
                a href=(self.site.link("/jobs")) { "Your jobs" } " and at this address:"
            }
            (recipe::copyable("address", &format!("{}{}", self.site.account.base_url, self.path)))
            (self.options())
            a.button #cancel href=(self.link("cancel")) { "Cancel the job…" }
        })
    }

    fn options(&self) -> Markup {
        let Some(launched) = &self.launched else { return html! {} };
        html! { div.table #options { table {
            thead { tr { th { "options that are not the default" } th { "value" } } }
            tbody { @for (name, value) in &launched.options { tr { td { (label(name)) } td { (value) } } } }
        } } }
    }

    fn finished(&self, answer: &str, results: &ResultFolder) -> Result<Markup> {
        self.site.account.make_room_for_reply()?;
        let is_shown = results.file("report.html").is_ok_and(|file| file.size <= MAX_SHOWN_BYTES);
        let report = if is_shown { results.report().unwrap_or_default() } else { None };
        Ok(html! {
            (self.actions(true)?)
            @if let Some(report) = report { (report.body(&self.link("files/"))) } @else {
                p.answer { (answer) }
                @if is_shown {
                    iframe.report title="Report" sandbox src=(self.link("files/report.html")) {}
                }
                (self.files(results))
            }
            (self.afterwards()?)
        })
    }

    /// Lists the result files, for a job whose report does not.
    fn files(&self, results: &ResultFolder) -> Markup {
        let files = results.files().unwrap_or_default();
        let unlisted = files.len().saturating_sub(MAX_LISTED_FILES);
        html! {
            h2 { "Files" }
            ul.names { @for file in files.iter().take(MAX_LISTED_FILES) {
                li { a href=(self.link(&format!("files/{}", file.name))) { (file.name) } }
            } }
            @if unlisted > 0 { p { "The zip has these, and " (unlisted) " more." } }
        }
    }

    fn actions(&self, has_results: bool) -> Result<Markup> {
        Ok(html! { form.actions method="post" action=(self.action("again")?) {
            @if has_results {
                a.button.primary #zip href=(self.link("results.zip")) download { "Download all as a zip" }
            }
            @if self.launched.is_some() { button #again { "Run again with changes" } }
            @if has_results { a href="#afterwards" { "Rename, copy or delete the job" } }
        } })
    }

    fn afterwards(&self) -> Result<Markup> {
        Ok(html! {
            h2 #afterwards { "Rename, copy or delete the job" }
            @if let Some(launched) = &self.launched {
                form.actions #rename method="post" action=(self.action("rename")?) {
                    label for="label" { "Name" }
                    input #label type="text" name="label" value=[&launched.request.label] maxlength="200";
                    button { "Rename" }
                }
                details.more #recipe {
                    summary { "The same job as a command, or a SOAP request" }
                    p { "Both use this job's own inputs, so they work for as long as it is kept." }
                    (recipe::copyable("command", &recipe::command(self.site, self.id, launched)))
                    p { "Post this to " code { (self.site.account.base_url) "/soap" } ":" }
                    (recipe::copyable("request", &recipe::request(self.id, launched)))
                }
            }
            details.more #delete {
                summary { "Delete this job" }
                form method="post" action=(self.action("delete")?) {
                    label.radio {
                        input type="checkbox" name="uploads" value="true";
                        "Delete its uploaded files too. A form that uses them will ask for them again."
                    }
                    div.actions { button.danger { "Delete for good" } }
                }
            }
        })
    }
}

/// The question has a page of its own, since a waiting page reloads itself where there is no
/// script.
pub fn ask_to_cancel(site: &Site, id: &str) -> Result<View> {
    site.account.state(id)?;
    let path = format!("/jobs/{}", id.trim());
    let content = html! { form.narrow method="post" action=(site.action(&format!("{path}/cancel"))?) {
        h1 { "Cancel the job?" }
        p.lead { "Its work so far will be lost. You can run it again afterwards, from its start." }
        div.actions {
            button.danger { "Yes, cancel it" }
            a.button href=(site.link(&path)) { "No, let it run" }
        }
    } };
    Ok(site.show("Cancel the job?", &content, None))
}
