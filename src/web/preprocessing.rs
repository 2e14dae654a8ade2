//! Step 2: what is done to the values first, in plain words.

use maud::{Markup, html};

use super::data::understood;
use super::fields::{Fields, hidden};
use super::form::Form;
use super::layout::{error_note, steps};
use super::site::{Site, View};
use crate::error::{Error, Result, counted};
use crate::options::{Declaration, Kind};
use crate::preprocess::Steps;

/// Of options and of their choices.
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
const LEAVES_NEGATIVES: &str = "This comes last, and leaves negative values.";
const NEEDS_POSITIVES: &str = "NMF needs values of 0 or more, so choose one of these too.";

pub fn options() -> Vec<Declaration> {
    Steps::declare(true).in_section(crate::options::Section::Preprocessing).declarations
}

pub fn is_option(name: &str) -> bool {
    options().iter().any(|option| option.name == name)
}

pub fn plain_words(name: &str) -> &str {
    PLAIN_WORDS.iter().find(|(own, _)| *own == name).map_or(name, |(_, words)| words)
}

pub fn page(site: &Site, form: &Form, error: Option<Error>) -> Result<View> {
    let matrix = site.account.matrix(form.get("matrix").unwrap_or(""), "matrix")?;
    let fields = Fields { site, prefix: "step", form, error: error.as_ref() };
    site.account.make_room_for_reply()?;
    let negative = matrix.description().negative;
    let (mut choices, others): (Vec<_>, Vec<_>) =
        options().into_iter().partition(|option| matches!(option.kind, Kind::Choice(_)));
    let positive = choices.pop().expect("makePositive comes last");
    let open = choices.iter().chain([&positive]).any(|option| {
        fields.error_of(option.name).is_some()
            || negative == 0 && form.get(option.name).is_some_and(|value| value != "none")
    });
    let content = html! {
        div.narrow {
            (steps(&[site.link("/")]))
            h1 { "Is this your data?" }
            (understood(&matrix)?)
            form action=(site.link("/analysis")) {
                (hidden(&form.those(|name| !is_option(name))))
                @if negative > 0 {
                    h2 { "It has " (counted(negative, "negative value")) }
                    (radios(&fields, &positive, HAS_NEGATIVES))
                }
                h2 { "Prepare it" }
                p {
                    "To classify samples, just continue: the values are then prepared for you, \
                     unless you choose a step here. For Standard NMF or Biclustering of RNA-seq \
                     counts, a good start is CPM, the logarithm and the top 2000 genes."
                }
                div.fields {
                    @for option in &others { (fields.field(option, plain_words(option.name))) }
                }
                details.more open[open] {
                    summary { "Centre or standardise" }
                    @for option in &choices { (radios(&fields, option, LEAVES_NEGATIVES)) }
                    @if negative == 0 { (radios(&fields, &positive, NEEDS_POSITIVES)) }
                }
                div.actions { button.primary #continue { "Continue" } }
            }
        }
    };
    Ok(site.show("Preprocessing", &content, error))
}

fn radios(fields: &Fields, option: &Declaration, help: &str) -> Markup {
    let (Kind::Choice(choices), name) = (&option.kind, option.name) else { return html! {} };
    let chosen = fields.form.get(name).unwrap_or(choices[0]);
    let error = fields.error_of(name);
    html! {
        fieldset {
            legend { (plain_words(name)) }
            p.help { (help) }
            (error_note(name, error))
            @for &choice in choices {
                label.radio {
                    input type="radio" name=(name) value=(choice) checked[choice == chosen]
                        autofocus[error.is_some() && choice == chosen];
                    span { (plain_words(choice)) " " small.help { (choice) } }
                }
            }
        }
    }
}
