//! A fit's results, in the order of its report.

use super::answer::{answer, warn_of_artefacts, warn_of_unrelated};
use super::cells::Cells;
use super::components::Fitted;
use super::fit::{SAMPLING, Sampled, Views};
use super::model::Model;
use super::options::GfaOptions;
use super::views::Joined;
use super::{checks, figures, links, terms};
use crate::analysis::common::sheet::Sheet;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::error::{Result, counted};
use crate::method::gfa::{Normalisation, Predictor};

pub fn write(
    sampled: &Sampled,
    options: &GfaOptions,
    sheet: &Sheet,
    output: &mut Output,
) -> Result<Findings> {
    let Views { modes, given, scales, .. } = &sampled.views;
    let control = output.control.part(SAMPLING, 1.0);
    checks::warn_of_scales(&modes[0], &sampled.view_variances, output);
    let fitted = Fitted::all(sampled);
    let mut groups = Vec::new();
    super::lookup::write(&fitted[0], output);
    warn_of_artefacts(&fitted[0], output);
    warn_of_unrelated(&modes[0], &sampled.unrelated, output);
    let mut answer = answer(&fitted, sampled.chains.len());
    for mode in &fitted {
        output.facts.push(
            Fact::count("trustedComponents", mode.trusted().len()).of(if mode.joined.is_second {
                "second mode"
            } else {
                "first mode"
            }),
        );
        for (views, members) in mode.sets_of_views() {
            for (&component, &view) in
                members.iter().flat_map(|at| views.iter().map(move |view| (at, view)))
            {
                output.facts.push(
                    Fact::text("activeIn", &mode.joined.views[view].name)
                        .of(&mode.names[component]),
                );
            }
        }
        control.report(0.05, "drawing the figures")?;
        groups.extend(mode.write_components(&sampled.settings, output)?);
        if !mode.joined.is_second {
            let scores = Vec::from_iter(mode.named().map(|(name, one)| (&**name, &*one.scores)));
            answer += &links::write(&scores, mode.trusted().len(), sheet, output)?;
            sampled
                .enricher
                .iter()
                .try_for_each(|enricher| terms::write(mode, enricher, output))?;
        }
        mode.draw_components(&options.figures, output)?;
    }

    output.report.folded_heading("The data and its missing cells");
    let mut fits = Vec::new();
    let pooled = Vec::from_iter((0..modes.len()).map(|mode| sampled.pooled_draws(mode)));
    for (at, mode) in fitted.iter().enumerate() {
        let crossing =
            fitted.get(at + 1).map(|second| (&pooled[1][..], second.joined.samples.len()));
        let samples = mode.joined.samples.len();
        let predictor =
            Predictor { isa: mode.isa, draws: &pooled[at], samples, crossing, spread: None };
        let cells = Cells {
            joined: mode.joined,
            given: &given[at],
            scales,
            constants: mode.constants,
            predictor,
        };
        fits.push(cells.write(options.interval, &control.part(0.1, 0.8), output)?);
    }
    for (mode, fit) in fitted.iter().zip(&fits) {
        control.report(0.8, "drawing the figures")?;
        figures::data(mode.joined, scales, &mode.side.values, fit, output)?;
    }
    checks::write(sampled, &fitted, options, output)?;
    output.json("model.json", &Model::of(&fitted, sampled))?;

    let views = counted(modes[0].views.len(), "view");
    let samples = counted(modes[0].samples.len(), "sample");
    let scaling = match sampled.normalisation {
        Normalisation::Overall => "and scaled all views alike",
        Normalisation::Views => "and gave every view the same variance",
        Normalisation::Features => "and gave each the same variance",
        Normalisation::CentreOnly => "but did not scale it",
    };
    let mut preprocessing = vec![format!("Joined {views} by name, over {samples}.")];
    preprocessing.extend(describe_choice(&modes[0], options));
    preprocessing.push(format!("Centred each feature {scaling}. This is undone in the results."));
    Ok(Findings {
        answer,
        sharing: Some(sharing(sampled)),
        preprocessing,
        groups,
        ..Findings::default()
    })
}

fn describe_choice(joined: &Joined, options: &GfaOptions) -> Option<String> {
    let most = options.most_fitted();
    if options.top_genes.is_some() {
        return Some(format!(
            "Kept at most {} of each view, the most variable.",
            counted(most, "feature")
        ));
    }
    (joined.features_up_to(most) < joined.features()).then(|| format!(
        "Found the components from the {most} most variable features of each view, and then the \
         loadings of all {} features.",
        joined.features()
    ))
}

fn sharing(sampled: &Sampled) -> String {
    let among = match sampled.processes {
        1 => String::new(),
        processes => format!(" in {processes} processes"),
    };
    let chains = counted(sampled.chains.len(), "chain");
    format!("{chains} had {}{among}; a chain uses one.", counted(sampled.threads, "thread"))
}
