//! Declared options as the fields of a form.

use maud::{Markup, html};

use super::draft::{Draft, Step};
use super::form::Form;
use super::layout::{error_note, prose};
use super::site::Site;
use crate::error::{Error, Part, parts};
use crate::options::{Declaration, Kind, Value, label};
use crate::service::{check_address, check_text};

pub const COVARIATES: &str = "covariates";

/// One form's fields, with what was typed in them and what was wrong.
pub struct Fields<'a> {
    pub site: &'a Site<'a>,
    /// The jobs that can be picked as a model: their ids, and words for them.
    pub bases: &'a [(String, String)],
    /// The columns of the sample sheet, from which an option may pick.
    pub headings: &'a [String],
    pub form: &'a Form,
    pub error: Option<&'a Error>,
    draft: Option<&'a Draft>,
    step: Step,
}

impl<'a> Fields<'a> {
    pub fn new(
        site: &'a Site,
        draft: Option<&'a Draft>,
        step: Step,
        form: &'a Form,
        error: Option<&'a Error>,
    ) -> Self {
        Self { site, bases: &[], headings: &[], form, error, draft, step }
    }

    /// Once a form has been refused, every value that cannot be taken shows its own error.
    pub fn error_of(&self, option: &Declaration) -> Option<Error> {
        let further = self.draft.iter().flat_map(|draft| &draft.further_errors);
        let mut errors = [self.error?].into_iter().chain(further);
        if let Some(error) = errors.find(|error| error.option.as_deref() == Some(option.name)) {
            return Some(error.clone());
        }
        let text = self.form.get(option.name)?;
        match option.name {
            "email" => check_address(true, text).err(),
            "label" => check_text(option.name, Some(text)).err(),
            _ => option.parse(text).err(),
        }
    }

    /// The error, unless one of these fields shows it.
    pub fn other_error(&self, options: &[Declaration]) -> Option<&Error> {
        self.error.filter(|error| {
            options.iter().all(|option| error.option.as_deref() != Some(option.name))
        })
    }

    /// Shows an error, with a link to each field that it names and that is in another step.
    pub fn note(&self, id: &str, error: Option<&Error>) -> Markup {
        let (Some(draft), Some(named)) = (self.draft, error) else { return error_note(id, error) };
        let link = |part: Part| {
            let Part::OptionName(name) = part else { return None };
            let (number, step) =
                Step::setting(name).filter(|(_, step)| step.path() != self.step.path())?;
            let address = self.site.link(&format!("{}#option-{name}", draft.path(step)));
            Some(
                html! { a.elsewhere href=(address) { (label(name)) " is in step " (number) "." } " " },
            )
        };
        let links = Vec::from_iter(parts(&named.message).into_iter().filter_map(link));
        html! { (error_note(id, error)) @if !links.is_empty() { p.help { @for one in links { (one) } } } }
    }

    /// Folds fields away. The fold is open if any of them is at fault, or changed.
    pub fn folded(&self, summary: &str, options: &[&Declaration]) -> Markup {
        let is_changed = |option: &Declaration| {
            self.form.get(option.name).is_some_and(|text| option.parse(text).ok() != option.default)
        };
        let open =
            options.iter().any(|option| self.error_of(option).is_some() || is_changed(option));
        html! { @if !options.is_empty() {
            details.more open[open] { summary { (summary) } (self.grid(options)) }
        } }
    }

    pub fn grid(&self, options: &[&Declaration]) -> Markup {
        let field = |option: &Declaration| self.field(option, &label(option.name));
        html! { div.fields { @for option in options { (field(option)) } } }
    }

    pub fn field(&self, option: &Declaration, label: &str) -> Markup {
        let name = option.name;
        let error = self.error_of(option);
        let id = format!("option-{name}");
        let help =
            if error.is_some() { format!("{id}-error {id}-help") } else { format!("{id}-help") };
        let bad = error.is_some();
        let invalid = error.as_ref().map(|_| "true");
        let default = option.default.as_ref().map(Value::to_string);
        let value = self.form.get(name).or(default.as_deref());
        let select = |choices: &[(&str, &str)]| {
            html! {
                select id=(id) name=(name) aria-describedby=(help) aria-invalid=[invalid]
                    autofocus[bad] {
                    @if default.is_none() { option value="" { @if names_column(option) { "not set" } @else { "automatic" } } }
                    @for (choice, shown) in choices {
                        option value=(choice) selected[value == Some(choice)] { (shown) }
                    }
                }
            }
        };
        // Not type=number, which would drop what was typed and keep our message from showing.
        let text = |kind: &str, mode: Option<&str>| {
            html! {
                input type=(kind) id=(id) name=(name) value=[value] inputmode=[mode]
                    aria-describedby=(help) aria-invalid=[invalid] autofocus[bad];
            }
        };
        let is_box = option.default == Some(Value::Flag(false));
        let is_several = matches!(option.kind, Kind::Matrices);
        html! {
            div.field.tick[is_box].column[names_column(option)] {
                @if is_box {
                    input type="checkbox" id=(id) name=(name) value="true"
                        checked[value == Some("true")] aria-describedby=(help) autofocus[bad];
                }
                label for=(id) { (label) }
                @match &option.kind {
                    Kind::Flag if is_box => {}
                    Kind::Flag => (select(&[("true", "yes"), ("false", "no")])),
                    Kind::Choice(names) => (select(&Vec::from_iter(names.iter().map(|&n| (n, n))))),
                    Kind::Integer { min: 0.., .. } => (text("text", Some("numeric"))),
                    Kind::Text if name == COVARIATES && !self.headings.is_empty() => (self.ticks(&id, name)),
                    Kind::Text if names_column(option) && !self.headings.is_empty() => {
                        (select(&Vec::from_iter(self.columns_for(name, value).map(|heading| (heading, heading)))))
                    }
                    Kind::Text if name == "email" => (text("email", None)),
                    Kind::Integer { .. } | Kind::Number { .. } | Kind::Text => (text("text", None)),
                    Kind::File | Kind::Model | Kind::Matrices => {
                        (self.kept(option))
                        input type="file" id=(id) name=(name) multiple[is_several]
                            aria-describedby=(help) aria-invalid=[invalid] autofocus[bad];
                    }
                }
                (self.note(&id, error.as_ref()))
                p.help id={ (id) "-help" } { (prose(option.help)) }
            }
        }
    }

    /// A value that is no heading stays in the list, so that its error can be read beside it.
    fn columns_for<'v>(
        &'v self,
        name: &str,
        value: Option<&'v str>,
    ) -> impl Iterator<Item = &'v str> {
        let off = (name == "replicateColumn").then_some("none");
        let stray = value.filter(|&value| {
            Some(value) != off && !self.headings.iter().any(|heading| heading == value)
        });
        self.headings.iter().map(String::as_str).chain(off).chain(stray)
    }

    fn ticks(&self, id: &str, name: &str) -> Markup {
        let ticked =
            Vec::from_iter(self.form.all(name).flat_map(|list| list.split(',')).map(str::trim));
        html! { div.ticks id=(id) role="group" aria-label=(label(name)) { @for heading in self.headings {
            label.radio { input type="checkbox" name=(name) value=(heading) checked[ticked.contains(&heading.as_str())]; (heading) }
        } } }
    }

    /// A browser cannot fill a file's field again, so the files that came before are listed.
    fn kept(&self, option: &Declaration) -> Markup {
        let given = self.form.all(option.name).map(|id| (id, self.site.account.upload_name(id)));
        let is_model = matches!(option.kind, Kind::Model);
        let (files, jobs): (Vec<_>, Vec<_>) =
            given.partition(|(_, name)| name.is_some() || !is_model);
        let jobs = Vec::from_iter(jobs.into_iter().map(|(id, _)| id));
        let address = jobs.iter().find(|job| self.bases.iter().all(|(id, _)| id != *job));
        html! {
            @for (id, name) in &files {
                label.kept {
                    input type="checkbox" name=(option.name) value=(id) checked;
                    (name.as_deref().unwrap_or("A file that has been deleted; attach it again"))
                }
            }
            @if is_model {
                select name=(option.name) aria-label="One of your jobs" {
                    option value="" { "Pick one of your jobs" }
                    @for (id, words) in self.bases { option value=(id) selected[jobs.contains(&id.as_str())] { (words) } }
                }
                input type="text" name=(option.name) value=[address]
                    placeholder="or paste a job's address" aria-label="A job's address";
                p.help { "or attach its model.json:" }
            }
        }
    }
}

/// Says whether an option names columns of the sample sheet. That of the clusters is of another file.
pub fn names_column(option: &Declaration) -> bool {
    let is_named_so = option.name.ends_with("Column") || option.name == COVARIATES;
    matches!(option.kind, Kind::Text)
        && is_named_so
        && !["clusterColumn", "labelColumn"].contains(&option.name)
}
