//! Step 3: a form for each analysis, made from its declarations; and the launch.

use maud::{Markup, html};

use super::data::in_brief;
use super::fields::{Fields, hidden};
use super::form::{Attached, Form};
use super::layout::{error_note, steps, words};
use super::preprocessing::{self, is_option, plain_words};
use super::site::{Site, View};
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Code, Error, Result};
use crate::format::read_options;
use crate::options::{Declaration, Given, Kind, Options, Section};
use crate::service::ChosenAnalysis;
use crate::service::requests::{LaunchAnalysis, UploadFile, UploadMatrix};

pub fn page(site: &Site, form: &Form, error: Option<Error>) -> Result<View> {
    let matrix = site.account.matrix(form.get("matrix").unwrap_or(""), "matrix")?;
    let prepared = match Options::parse(&preprocessing::options(), &form.those(is_option)) {
        Ok(options) => options.without_defaults(&preprocessing::options()),
        Err(error) => return preprocessing::page(site, form, Some(error)),
    };
    let step = |(name, value): &(String, String)| match value.parse::<usize>() {
        Ok(count) => format!("{} ({count})", plain_words(name)),
        Err(_) => plain_words(if value == "true" { name } else { value }).to_owned(),
    };
    // What was typed for one analysis is not another's, but known classes serve all.
    let is_common = |name: &str| ["matrix", "classes", "email"].contains(&name) || is_option(name);
    let common = Form::from(form.those(is_common));
    let chosen = form.get("analysis").and_then(Analysis::named).unwrap_or(&ANALYSES[0]);
    let back = site.link_with("/preprocessing", &form.those(|name| name != "email"));
    let content = html! {
        div.narrow {
            (steps(&[site.link("/"), back]))
            h1 { "What do you want to know?" }
            p.lead {
                (in_brief(matrix.description())) "." @for one in &prepared { " " (step(one)) "." }
            }
            @for analysis in ANALYSES {
                @let is_chosen = analysis.name == chosen.name;
                @let is_open = is_chosen && form.get("analysis").is_some();
                @let form = if is_chosen { form } else { &common };
                @let error = error.as_ref().filter(|_| is_chosen);
                @let fields = Fields { site, prefix: analysis.name, form, error };
                details.analysis name="analysis" id=(analysis.name) open[is_open] {
                    summary { strong { (analysis.title) } span { (analysis.about) } }
                    (own_form(analysis, &fields, &prepared)?)
                }
            }
        }
    };
    Ok(site.show("Analysis", &content, error))
}

fn own_form(analysis: &Analysis, fields: &Fields, prepared: &Given) -> Result<Markup> {
    let mut options = analysis.declarations();
    let declared = |name: &str| options.iter().find(|option| option.name == name);
    let (mut used, unused): (Given, Given) =
        prepared.iter().cloned().partition(|(name, _)| declared(name).is_some());
    // The others have fields of their own here, which are filled in.
    used.retain(|(name, _)| {
        declared(name).is_some_and(|option| option.section == Section::Preprocessing)
    });
    if unused.iter().any(|(name, _)| name == "transpose") {
        return Ok(html! { form { p.warnings {
            "This analysis cannot transpose. Upload the file again, with " b { "Genes in" }
            " set to columns under “How to read the file”."
        } } });
    }
    let takes_matrices = options.iter().any(|option| matches!(option.kind, Kind::Matrices));
    let reading = if takes_matrices { read_options() } else { Vec::new() };
    if fields.site.account.sends_mail() {
        let help = "Optional. It gets one message with the link, when the job ends.";
        options.push(Declaration::new("email", Kind::Text, help));
    }
    let of = |section: Section| {
        options.iter().filter(|option| option.section == section).collect::<Vec<_>>()
    };
    let action = fields.site.action("/launch")?;
    let mut carried = fields.form.those(|name| name == "matrix");
    carried.push(("analysis".into(), analysis.name.into()));
    carried.extend(used);
    let unused: Vec<String> = unused.iter().map(|(name, _)| words(name)).collect();
    Ok(html! {
        form.upload method="post" enctype="multipart/form-data" action=(action) {
            (hidden(&carried))
            @if !unused.is_empty() {
                p.warnings {
                    "This analysis does not use these choices of step 2: " (unused.join(", ")) "."
                }
            }
            (error_note(analysis.name, fields.other_error(&options)))
            (fields.grid(&of(Section::Main)))
            (fields.folded("More options", &of(Section::Rare)))
            (fields.folded("How to read the further matrices", &reading.iter().collect::<Vec<_>>()))
            div.actions { button.primary { "Run " (analysis.title) } }
        }
    })
}

pub fn launch(site: &Site, mut form: Form) -> Result<View> {
    let analysis = form.get("analysis").and_then(Analysis::named);
    let analysis = analysis.ok_or_else(|| Error::new(Code::BadRequest, "choose an analysis"))?;
    let options = analysis.declarations();
    let kind =
        |name: &str| options.iter().find(|option| option.name == name).map(|option| &option.kind);
    // A job's address comes after the kept model, and replaces it.
    for option in options.iter().filter(|option| matches!(option.kind, Kind::Model)) {
        let last = form.get(option.name).map(str::to_owned);
        form.fields
            .retain(|(name, value)| name != option.name || Some(value.trim()) == last.as_deref());
    }
    let is_for_reading = |name: &str| read_options().iter().any(|option| option.name == name);
    let reading = form.those(is_for_reading);
    // All are tried, so that one bad file does not lose the others.
    let store = |file: Attached| keep(site, kind(&file.field), file, &reading, &mut form.fields);
    let stored: Vec<Result<()>> = std::mem::take(&mut form.files).into_iter().map(store).collect();
    let given = form
        .those(|name| !["matrix", "analysis", "email"].contains(&name) && !is_for_reading(name));
    let request = LaunchAnalysis {
        matrix_id: form.get("matrix").unwrap_or("").to_owned(),
        chosen: ChosenAnalysis { analysis, options: given },
        email: form.get("email").map(str::to_owned),
        label: None,
        request_key: None,
    };
    let stored: Result<()> = stored.into_iter().collect();
    let launched = stored.and_then(|()| site.account.launch_analysis(request));
    let is_of_step_2 = |error: &Error| {
        options.iter().any(|option| {
            option.section == Section::Preprocessing && error.option.as_deref() == Some(option.name)
        })
    };
    match launched {
        Ok(job) => Ok(site.go_to(&format!("/jobs/{}", job.job_id), &[])),
        Err(error) if is_of_step_2(&error) => preprocessing::page(site, &form, Some(error)),
        Err(error) => page(site, &form, Some(error)),
    }
}

/// Uploads a file, and puts its id among the fields.
fn keep(
    site: &Site,
    kind: Option<&Kind>,
    Attached { field, name, content }: Attached,
    reading: &Given,
    fields: &mut Given,
) -> Result<()> {
    let stored = match kind {
        Some(Kind::Matrices) => {
            let request = UploadMatrix::from_bytes(Some(&name), content, reading.clone());
            site.account.upload_matrix(request).map(|matrix| matrix.matrix_id)
        }
        Some(Kind::File | Kind::Model) => {
            fields.retain(|(other, _)| *other != field);
            let request = UploadFile::from_bytes(Some(&name), content);
            site.account.upload_file(request).map(|file| file.file_id)
        }
        _ => Err(Error::new(Code::BadRequest, "a file came for a field that takes none")),
    };
    let id = stored.map_err(|error| error.for_option(&field))?;
    fields.push((field, id));
    Ok(())
}
