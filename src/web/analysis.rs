//! Step 3: an analysis's form, made from its declarations; and the launch.

use maud::{Markup, html};

use super::data::in_brief;
use super::draft::{Draft, GO, Step};
use super::fields::{COVARIATES, Fields};
use super::form::{Attached, Form};
use super::job_list;
use super::layout::step_form;
use super::preprocessing::{self, plain_words};
use super::site::{Site, View};
use crate::analysis::Analysis;
use crate::error::{Code, Error, Part, Result, parts, some_of};
use crate::format::{ReadOptions, read_options};
use crate::options::{Declaration, Given, Kind, Section};
use crate::preprocess::transpose_option;
use crate::service::ChosenAnalysis;
use crate::service::requests::LaunchAnalysis;

pub const LAUNCH: &str = "launch";
const USE_OWN_SHEET: &str = "own-sheet";
const SHEET: &str = "classes";
const CLASS_COLUMN: &str = "classColumn";
/// These say what the sheet's columns are. A batch or a block changes what is done, so it is chosen anew.
const CARRIED_TEXTS: [&str; 5] = ["email", CLASS_COLUMN, "clsLabels", "timeColumn", "eventColumn"];
/// Consensus NMF and GFA take the same further matrices, each under its own name.
const FURTHER_DATA: [&str; 2] = ["sources", "view"];

pub fn page(site: &Site, draft: &Draft, analysis: &'static Analysis) -> Result<View> {
    let step = Step::Form(analysis);
    let form = Form::from(
        draft.forms.get(analysis.name).cloned().unwrap_or_else(|| carried_over(draft, analysis)),
    );
    let bases = job_list::bases(site, &analysis.builds_on());
    let takes_sheet = analysis.declarations().iter().any(|option| option.name == SHEET);
    // The lists are only a help, so the form does without them if the sheet cannot be read.
    let columns = takes_sheet
        .then(|| site.account.sheet_columns(&draft.matrix, form.get(SHEET)).ok())
        .flatten()
        .unwrap_or_default();
    let mut fields = Fields::new(site, Some(draft), step, &form, draft.error_at(step));
    (fields.bases, fields.headings) = (&bases, &columns.headings);

    let declared = analysis.declarations();
    let takes_matrices = declared.iter().any(|option| matches!(option.kind, Kind::Matrices));
    let reading = if takes_matrices { read_options() } else { Vec::new() };
    let mut of_job = vec![Declaration::new(
        "label",
        Kind::Text,
        "Optional. It names the job in your list, and its downloads.",
    )];
    if site.account.sends_mail() {
        let help = "Optional. It gets one message with the link, when the job ends.";
        of_job.push(Declaration::new("email", Kind::Text, help));
    }
    let section_of = |option: &Declaration| {
        if option.name == CLASS_COLUMN { Section::Main } else { option.section }
    };
    let of = |section: Section| declared.iter().filter(move |option| section_of(option) == section);
    let main = Vec::from_iter(of(Section::Main).chain(&of_job));
    let (rare, reading) = (Vec::from_iter(of(Section::Rare)), Vec::from_iter(&reading));
    let shown = Vec::from_iter([&main[..], &rare, &reading].concat().into_iter().cloned());
    let [used, unused] = steps_for(analysis, draft)?;
    let content = html! {
        h1 { (analysis.title) }
        p.lead {
            (analysis.about) " "
            button.link #others name=(GO) value=(Step::Guide.path()) { "Choose another analysis." }
        }
        p #input { (input(site, draft, analysis.nouns, &used)?) }
        @if !unused.is_empty() {
            p.warnings { "This analysis does not use these choices of step 2:" (in_words(&unused)) }
        }
        (fields.note("form", fields.other_error(&shown)))
        @if !columns.in_matrix_file.is_empty() {
            p #offer {
                "Your file also describes its samples, by " (some_of(&columns.in_matrix_file)) ". "
                button name=(GO) value=(USE_OWN_SHEET) { "Use that as the sample sheet" }
            }
        }
        (fields.grid(&main))
        @if takes_sheet { noscript { button #list-columns name=(GO) value=(step.path()) { "List the columns of the attached sheet" } } }
        (fields.folded("More options", &rare))
        (fields.folded("How to read the further matrices", &reading))
        div.actions { button.primary #run name=(GO) value=(LAUNCH) { "Run " (analysis.title) } }
    };
    Ok(site.show(analysis.title, &step_form(site, Some(draft), step, LAUNCH, &content)?, None))
}

/// A form that is opened for the first time takes the files of the other forms, the latest first.
fn carried_over(draft: &Draft, analysis: &Analysis) -> Given {
    let latest = draft.latest.as_ref().and_then(|latest| draft.forms.get(latest));
    let is_carried = |option: &Declaration| {
        matches!(option.kind, Kind::File | Kind::Matrices) || CARRIED_TEXTS.contains(&option.name)
    };
    let names = analysis.declarations().into_iter().filter(is_carried).map(|option| option.name);
    let carry = |name: &'static str| {
        let is_same = |other: &str| {
            other == name || [name, other].iter().all(|one| FURTHER_DATA.contains(one))
        };
        let values = |form: &Given| {
            Given::from_iter(
                form.iter()
                    .filter(|(other, _)| is_same(other))
                    .map(|(_, value)| (name.to_owned(), value.clone())),
            )
        };
        latest.into_iter().chain(draft.forms.values()).map(values).find(|values| !values.is_empty())
    };
    names.chain(["email"]).filter_map(carry).flatten().collect()
}

/// Shows the matrix, and these steps of preprocessing.
pub fn input(site: &Site, draft: &Draft, nouns: [&str; 2], steps: &Given) -> Result<Markup> {
    let matrix = site.account.matrix(&draft.matrix, "matrix")?;
    Ok(html! { (in_brief(matrix.description(), nouns)) "." (in_words(steps)) })
}

/// Every file is tried, so that a bad one does not lose the others.
pub fn take(
    site: &Site,
    draft: &mut Draft,
    analysis: &Analysis,
    form: Form,
    button: &str,
) -> Result<()> {
    let covariates = Vec::from_iter(form.all(COVARIATES)).join(",");
    let (options, Form { mut fields, files }) = (analysis.declarations(), form);
    fields.retain(|(name, _)| name != COVARIATES);
    fields.extend((!covariates.is_empty()).then(|| (COVARIATES.to_owned(), covariates)));
    if button == USE_OWN_SHEET {
        fields.retain(|(name, _)| name != SHEET);
        fields.push((SHEET.to_owned(), site.account.keep_original_as_file(draft)?));
    }
    let kept = Vec::from_iter(
        files.into_iter().map(|file| keep(site, draft, &options, file, &mut fields)),
    );
    draft.forms.insert(analysis.name.to_owned(), fields);
    draft.latest = Some(analysis.name.to_owned());
    kept.into_iter().collect()
}

pub fn launch(site: &Site, mut draft: Draft, analysis: &'static Analysis) -> Result<View> {
    if let Err(error) = draft.read_matrix(site) {
        return draft.refuse(site, Step::Data, error);
    }
    let request = request(site, &draft, analysis, draft.forms[analysis.name].clone());
    match request.and_then(|request| site.account.launch_rehearsed(request)) {
        Ok(job) => draft.save(site).map(|()| site.go_to(&format!("/jobs/{}", job.job_id))),
        Err(error) if error.option.as_deref().is_some_and(|name| is_step_of(analysis, name)) => {
            draft.refuse(site, Step::Preprocessing, error)
        }
        Err(error) => {
            draft.further_errors = further_errors(site, &draft, analysis, &error);
            draft.refuse(site, Step::Form(analysis), error)
        }
    }
}

/// A check ends at its first error, so the form is checked again without each field that has one.
/// An error that names such a field may only come of leaving it out, and is not given.
fn further_errors(
    site: &Site,
    draft: &Draft,
    analysis: &'static Analysis,
    first: &Error,
) -> Vec<Error> {
    let mut form = draft.forms[analysis.name].clone();
    let (mut faulty, mut left_out, mut errors) = (first.option.clone(), Vec::new(), Vec::new());
    while let Some(field) = faulty.filter(|field| form.iter().any(|(name, _)| name == field)) {
        form.retain(|(name, _)| *name != field);
        left_out.push(field);
        let request = request(site, draft, analysis, form.clone());
        let Err(error) = request.and_then(|request| site.account.check_launch(request)) else {
            break;
        };
        faulty = error.option.clone();
        if !left_out.iter().any(|field| concerns(&error, field)) {
            errors.push(error);
        }
    }
    errors
}

fn concerns(error: &Error, option: &str) -> bool {
    let is_it = |part: &Part| matches!(part, Part::OptionName(name) if *name == option);
    error.option.as_deref() == Some(option) || parts(&error.message).iter().any(is_it)
}

/// Whether step 2 sets this option for it.
pub fn is_step_of(analysis: &Analysis, name: &str) -> bool {
    let is_it =
        |option: &Declaration| option.name == name && option.section == Section::Preprocessing;
    analysis.declarations().iter().any(is_it)
}

fn request(
    site: &Site,
    draft: &Draft,
    analysis: &'static Analysis,
    form: Given,
) -> Result<LaunchAnalysis> {
    let form = Form::from(form);
    let [used, unused] = steps_for(analysis, draft)?;
    if transpose_option().is_in(&unused) {
        let message = "This analysis cannot transpose. Choose the file again in step 1, so that its genes and samples can be swapped as it is read";
        return Err(Error::new(Code::BadRequest, message));
    }
    let is_for_reading = |name: &str| read_options().iter().any(|option| option.name == name);
    let reading = form.those(is_for_reading);
    ReadOptions::declare().parse(&reading)?;
    for option in
        analysis.declarations().iter().filter(|option| matches!(option.kind, Kind::Matrices))
    {
        for id in form.all(option.name) {
            site.account.read_original(id, &reading).map_err(|mut error| {
                error.option.get_or_insert(option.name.to_owned());
                error
            })?;
        }
    }
    for option in analysis.declarations() {
        if matches!(option.kind, Kind::Model) && form.all(option.name).count() > 1 {
            let message = "Give only one of these: a job from the list, an address, or a file";
            return Err(Error::bad_option(option.name, message));
        }
    }
    let entered = form.those(|name| !["label", "email"].contains(&name) && !is_for_reading(name));
    Ok(LaunchAnalysis {
        matrix_id: draft.matrix.clone(),
        chosen: ChosenAnalysis { analysis, options: [used, entered].concat() },
        email: form.get("email").map(str::to_owned),
        label: form.get("label").map(str::to_owned),
        request_key: None,
    })
}

/// Splits the choices of step 2 into those that the analysis uses, and the others.
fn steps_for(analysis: &Analysis, draft: &Draft) -> Result<[Given; 2]> {
    let chosen = preprocessing::chosen(draft)?.into_iter();
    Ok(<(Given, Given)>::into(chosen.partition(|(name, _)| is_step_of(analysis, name))))
}

fn in_words(steps: &Given) -> Markup {
    let step = |(name, value): &(String, String)| match value.parse::<usize>() {
        Ok(count) => format!("{} ({count})", plain_words(name)),
        Err(_) => plain_words(if value == "true" { name } else { value }).to_owned(),
    };
    html! { @for one in steps { " " (step(one)) "." } }
}

/// Uploads a file, and puts its id among the fields. A matrix joins those that are there, and is
/// read only at the launch. Any other file replaces its field's.
fn keep(
    site: &Site,
    draft: &mut Draft,
    options: &[Declaration],
    file: Attached,
    fields: &mut Given,
) -> Result<()> {
    let (Attached { field, name, content }, account) = (file, site.account);
    let kind = options.iter().find(|option| option.name == field).map(|option| &option.kind);
    let stored = match kind {
        Some(Kind::Matrices) => account.keep_original(draft, &name, content),
        Some(Kind::File | Kind::Model) => account.keep_file(draft, &name, content),
        _ => Err(Error::new(Code::BadRequest, "a file came for a field that takes none")),
    };
    let id = stored.map_err(|error| error.for_option(&field))?;
    if !matches!(kind, Some(Kind::Matrices)) {
        fields.retain(|(other, _)| *other != field);
    }
    fields.push((field, id));
    Ok(())
}
