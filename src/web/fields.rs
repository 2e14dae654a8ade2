//! Declared options as the fields of a form.

use maud::{Markup, html};

use super::form::Form;
use super::layout::{error_note, prose};
use super::site::Site;
use crate::error::Error;
use crate::options::{Declaration, Kind, Value, label};

/// One form's fields, with what was typed in them and what was wrong.
pub struct Fields<'a> {
    pub site: &'a Site<'a>,
    /// The jobs that can be picked as a model: their ids, and words for them.
    pub bases: &'a [(String, String)],
    pub form: &'a Form,
    pub error: Option<&'a Error>,
}

impl Fields<'_> {
    pub fn error_of(&self, name: &str) -> Option<&Error> {
        self.error.filter(|error| error.option.as_deref() == Some(name))
    }

    /// The error, unless one of these fields shows it.
    pub fn other_error(&self, options: &[Declaration]) -> Option<&Error> {
        self.error.filter(|_| options.iter().all(|option| self.error_of(option.name).is_none()))
    }

    /// Folds fields away. The fold is open if any of them is at fault, or changed.
    pub fn folded(&self, summary: &str, options: &[&Declaration]) -> Markup {
        let is_changed = |option: &Declaration| {
            self.form.get(option.name).is_some_and(|text| option.parse(text).ok() != option.default)
        };
        let open =
            options.iter().any(|option| self.error_of(option.name).is_some() || is_changed(option));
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
        let error = self.error_of(option.name);
        let id = format!("option-{name}");
        let help =
            if error.is_some() { format!("{id}-error {id}-help") } else { format!("{id}-help") };
        let bad = error.is_some();
        let invalid = error.map(|_| "true");
        let default = option.default.as_ref().map(Value::to_string);
        let value = self.form.get(name).or(default.as_deref());
        let select = |choices: &[(&str, &str)]| {
            html! {
                select id=(id) name=(name) aria-describedby=(help) aria-invalid=[invalid]
                    autofocus[bad] {
                    @if default.is_none() { option value="" { "automatic" } }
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
            div.field.tick[is_box] {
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
                    Kind::Text if name == "email" => (text("email", None)),
                    Kind::Integer { .. } | Kind::Number { .. } | Kind::Text => (text("text", None)),
                    Kind::File | Kind::Model | Kind::Matrices => {
                        (self.kept(option))
                        input type="file" id=(id) name=(name) multiple[is_several]
                            aria-describedby=(help) aria-invalid=[invalid] autofocus[bad];
                    }
                }
                (error_note(&id, error))
                p.help id={ (id) "-help" } { (prose(option.help)) }
            }
        }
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
