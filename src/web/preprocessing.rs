//! Step 2: what is done to the values first, in plain words.

use maud::{Markup, html};

use super::analysis::is_step_of;
use super::data::{how_it_was_read, understood};
use super::draft::{Draft, GO, Step};
use super::fields::Fields;
use super::form::Form;
use super::layout::{prose, step_form};
use super::site::{Site, View};
use crate::analysis::{ANALYSES, Analysis};
use crate::error::{Result, counted};
use crate::format::{ReadOptions, Subject};
use crate::options::{Declaration, Given, Kind, Options, Section};
use crate::preprocess::{Overview, Steps, make_positive_option, transpose_option};

const TURN: &str = "turn";

/// The page shows these words in place of the names of options and of their choices.
const PLAIN_WORDS: [(&str, &str); 19] = [
    ("transpose", "Transpose: my genes are columns"),
    ("cpm", "Counts per million (CPM)"),
    ("log2", "Logarithm (log2)"),
    ("topGenes", "Top genes"),
    ("overdispersedGenes", "Overdispersed genes"),
    ("none", "Leave the values as they are"),
    ("centre", "Subtract the mean of all values"),
    ("centre-rows", "Subtract each gene's mean"),
    ("centre-columns", "Subtract each sample's mean"),
    ("centre-rows-columns", "Subtract each gene's mean, then each sample's"),
    ("standardise-rows", "Bring each gene to mean 0 and deviation 1"),
    ("standardise-columns", "Bring each sample to mean 0 and deviation 1"),
    (
        "scale-columns-normalise-rows",
        "Divide each sample by its mean, then bring each gene to mean 0 and length 1",
    ),
    ("subtract-min", "Shift all values up, so that the least is 0"),
    ("exponentiate", "Undo logarithms: replace x by e to the x"),
    ("fold-rows", "Split each gene into an up and a down part (Standard NMF only)"),
    ("fold-columns", "Split each sample likewise (Standard NMF only)"),
    ("normalise", "Normalise"),
    ("makePositive", "Make positive"),
];

const HAS_NEGATIVES: &str = "Sample Classification takes them as they are. For Standard NMF or \
                             Biclustering, which need values of 0 or more, choose a way to get \
                             there.";
const LEAVES_NEGATIVES: &str = "This comes after the steps above, and leaves negative values.";
const NEEDS_POSITIVES: &str = "NMF needs values of 0 or more, so choose one of these too.";

pub fn options() -> Vec<Declaration> {
    Steps::declare(true).in_section(Section::Preprocessing).declarations
}

/// Names the field that lists the samples to leave out.
pub fn dropped_field() -> &'static str {
    ReadOptions::drop_samples_option().name()
}

pub fn is_option(name: &str) -> bool {
    options().iter().any(|option| option.name == name)
}

pub fn plain_words(name: &str) -> &str {
    PLAIN_WORDS.iter().find(|(known, _)| *known == name).map_or(name, |(_, words)| words)
}

/// The steps that are chosen.
pub fn chosen(draft: &Draft) -> Result<Given> {
    Ok(Options::parse(&options(), &draft.steps)?.without_defaults(&options()))
}

pub fn page(site: &Site, draft: &Draft) -> Result<View> {
    let matrix = site.account.matrix(&draft.matrix, "matrix")?;
    let form = Form::from([&draft.steps[..], &draft.reading].concat());
    let fields = Fields::new(
        site,
        Some(draft),
        Step::Preprocessing,
        &form,
        draft.error_at(Step::Preprocessing),
    );
    site.account.make_room_for_reply()?;
    let negative = matrix.description().negative;
    let can_reread = site.account.has_original(&draft.matrix);
    let (mut choices, mut others): (Vec<_>, Vec<_>) =
        options().into_iter().partition(|option| matches!(option.kind, Kind::Choice(_)));
    others.retain(|option| !transpose_option().declares(option.name) || !can_reread);
    let is_positive = |option: &Declaration| make_positive_option(true).declares(option.name);
    let positive = choices.remove(choices.iter().position(is_positive).expect("one of the steps"));
    let open = choices.iter().chain([&positive]).any(|option| {
        fields.error_of(option).is_some()
            || negative == 0 && form.get(option.name).is_some_and(|value| value != "none")
    });
    let next =
        draft.latest.as_deref().and_then(Analysis::named).map_or(Step::Guide, Step::Form).path();
    let subject = Subject::of(matrix.description(), &matrix.description().first_labels);
    let are_offered = subject == Subject::Samples;
    let content = html! {
        h1 { "Is this your data?" }
        (fields.note("form", fields.error.filter(|error| error.option.is_none())))
        (understood(&matrix, subject)?)
        (how_it_was_read(matrix.description()))
        @if let Some(overview) = &draft.overview { p #overview { (overview.values) } }
        @if can_reread {
            div.actions {
                button #turn name=(GO) value=(TURN) { "Swap genes and samples" }
                button name=(GO) value=(Step::Data.path()) { "Read it another way" }
            }
            @if let Some(overview) = &draft.overview { (samples(&fields, overview)) }
        }
        h2 { "Prepare it" }
        p #advice { (prose(&advice(subject, draft))) }
        details.more #steps open[are_offered || !draft.steps.iter().all(|(_, value)| value == "none") || fields.error.is_some()] {
            summary { "Steps of your own" }
            p #users { "Only these analyses take the steps below: " (users()) "." }
            @if negative > 0 {
                h3 { "It has " (counted(negative, "negative value")) }
                (radios(&fields, &positive, HAS_NEGATIVES))
            }
            div.fields { @for option in &others { (fields.field(option, plain_words(option.name))) } }
            details.more open[open] {
                summary { "Centre or standardise" }
                @for option in &choices { (radios(&fields, option, LEAVES_NEGATIVES)) }
                @if negative == 0 { (radios(&fields, &positive, NEEDS_POSITIVES)) }
            }
        }
        div.actions { button.primary #continue name=(GO) value=(next) { "Continue" } }
    };
    let page = step_form(site, Some(draft), Step::Preprocessing, &next, &content)?;
    Ok(site.show("Preprocessing", &page, None))
}

/// Says what this kind of data needs, or what the analysis that was last chosen does.
fn advice(subject: Subject, draft: &Draft) -> String {
    let chosen = draft.latest.as_deref().and_then(Analysis::named);
    match (subject, chosen.filter(|analysis| !takes_steps(analysis)), &draft.overview) {
        (_, Some(analysis), _) => format!("{} prepares the values as it needs them, so choose nothing here.", analysis.title),
        (Subject::Cells, ..) => "These look like single cells. Gene Programs takes their raw counts, and filters and scales them itself, so choose nothing here.".to_owned(),
        (Subject::Mutations, ..) => "These look like counts of mutations. Mutational Signatures and Signature Assignment need them as they are, so choose nothing here.".to_owned(),
        (Subject::Samples, _, overview) => overview.as_ref().map_or(String::new(), |overview| overview.preparation.clone()),
    }
}

fn takes_steps(analysis: &Analysis) -> bool {
    analysis.declarations().iter().any(|option| option.section == Section::Preprocessing)
}

/// Names the analyses that take steps, and those of any that takes only a few.
fn users() -> String {
    let user = |analysis: &Analysis| {
        let steps = Vec::from_iter(
            options()
                .into_iter()
                .filter(|step| is_step_of(analysis, step.name))
                .map(|step| plain_words(step.name)),
        );
        match steps.len() {
            0 => None,
            count if 2 * count < options().len() => {
                Some(format!("{} (only {})", analysis.title, steps.join(" and ")))
            }
            _ => Some(analysis.title.to_owned()),
        }
    };
    Vec::from_iter(ANALYSES.iter().filter_map(user)).join(", ")
}

/// Turning the matrix and dropping samples are ways to read the file.
pub fn take(draft: &mut Draft, form: &Form, button: &str) {
    draft.steps = form.those(is_option);
    draft.reading.retain(|(name, _)| name != dropped_field());
    if button == TURN {
        ReadOptions::turn(&mut draft.reading);
    } else if form.get(dropped_field()).is_some() {
        draft.reading.push((
            dropped_field().to_owned(),
            Vec::from_iter(form.all(dropped_field())).join(", "),
        ));
    }
}

fn samples(fields: &Fields, overview: &Overview) -> Markup {
    let dropped = ReadOptions::drop_samples_option().declarations;
    html! { details.more #samples open[fields.form.get(dropped_field()).is_some()] {
        summary { "Leave samples out" }
        div.fields { @for option in dropped {
            @let help = "Their names, between commas; * stands for anything. To get one back, take its name out.";
            (fields.field(&Declaration { help, ..option }, "Samples that are left out"))
        } }
        div.table tabindex="0" { table {
            thead { tr { th { "tick to leave out" } th.number { "total" } } }
            tbody { @for (name, total) in &overview.samples { tr {
                td { label.radio { input type="checkbox" name=(dropped_field()) value=(name); (name) } }
                td.number { (total) }
            } } }
        } }
        button #drop name=(GO) value=(Step::Preprocessing.path()) { "Leave them out" }
    } }
}

fn radios(fields: &Fields, option: &Declaration, help: &str) -> Markup {
    let (Kind::Choice(choices), name) = (&option.kind, option.name) else { return html! {} };
    let chosen = fields.form.get(name).unwrap_or(choices[0]);
    let error = fields.error_of(option);
    html! {
        fieldset {
            legend { (plain_words(name)) }
            p.help { (help) }
            (fields.note(name, error.as_ref()))
            @for &choice in choices {
                label.radio {
                    input type="radio" name=(name) value=(choice) checked[choice == chosen]
                        id=[(choice == choices[0]).then(|| format!("option-{name}"))]
                        autofocus[error.is_some() && choice == chosen];
                    span { (plain_words(choice)) " " small.help { (choice) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_are_those_of_the_declared_steps_and_their_choices() {
        let mut declared = std::collections::BTreeSet::new();
        for option in options() {
            declared.insert(option.name);
            if let Kind::Choice(choices) = option.kind {
                declared.extend(choices);
            }
        }
        assert_eq!(declared, PLAIN_WORDS.iter().map(|(name, _)| *name).collect());
    }
}
