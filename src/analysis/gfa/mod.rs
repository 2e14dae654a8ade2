//! Group Factor Analysis: which patterns several views share, and what their missing values are.

mod batch;
mod cells;
mod chains;
mod checks;
mod components;
mod figures;
mod model;
mod options;
mod size;
mod views;

pub(super) use chains::ChainsOrder;

use super::{Analysis, Findings, Inputs, Needs, Work};
use crate::error::{Error, Result, counted};
use crate::method::gfa::{
    Component, Constants, Draw, Grid, Predictor, Priors, Settings, Side, has_uneven_noise,
    normalise,
};
use crate::options::Options;
use model::Model;
use views::Joined;

pub const ANALYSIS: Analysis = Analysis {
    name: "gfa",
    title: "Group Factor Analysis",
    about: "Which patterns do several data sources over the same samples share, which are private, and what are the missing values?",
    options: options::declarations,
    check,
    run: |work| if work.inputs.files.contains_key("basis") { batch::run(work) } else { fit(work) },
};

/// The share of the progress bar that sampling takes.
const SAMPLING: f64 = 0.9;

/// One mode of the chain that is reported.
struct Fitted<'a> {
    joined: &'a Joined,
    /// In the user's units.
    side: &'a Side,
    constants: &'a Constants,
    draws: &'a [Draw],
    components: &'a [Component],
    /// Of the components.
    names: Vec<String>,
    /// Where its files go, with the slash.
    folder: &'static str,
}

fn check(inputs: &Inputs, options: &Options) -> Result<Needs> {
    if inputs.files.contains_key("basis") {
        return batch::check(inputs, options);
    }
    let modes = views::join(inputs)?;
    size::of_fit(&modes, &options::settings(&mut options.clone(), &modes)?, options.value("chains"))
}

fn fit(work: &mut Work) -> Result<Findings> {
    let modes = views::join(work.inputs)?;
    work.control.report(0.0, "loading the views")?;
    let sides = views::load(&modes)?;
    modes.iter().try_for_each(|joined| joined.report(&mut work.output))?;
    let (normalised, constants) =
        normalise(&sides, options::normalisation(&mut work.options, &sides[0]));
    checks::warn_of_scales(&modes[0], &normalised[0], &mut work.output);
    // As wide as the data, so that it matters only for a feature that is hardly observed.
    let offset_precision = normalised[0].mean_square().max(1e-6).recip();
    let settle = |options: &mut Options| {
        let settings = options::settings(options, &modes)?;
        Ok::<_, Error>(Settings {
            priors: Priors { offset_precision, ..settings.priors },
            ..settings
        })
    };
    if work.options.get("tauPer") == Some("auto") {
        let pilot = || work.control.report(0.0, "measuring the noise");
        let is_uneven = modes.len() == 1
            && has_uneven_noise(&normalised[0], settle(&mut work.options.clone())?, pilot)?;
        work.options.set("tauPer", if is_uneven { "feature" } else { "view" });
    }
    let settings = settle(&mut work.options)?;

    let sampled = chains::sample_all(work, &normalised, &settings)?;
    let control = work.control.part(SAMPLING, 1.0);
    control.report(0.0, "comparing the chains")?;
    let survey = checks::Survey::of(&sampled.chains, &normalised, &work.options, &control)?;
    let chain = &sampled.chains[survey.chosen];
    let mut numbers = 1..;
    let fitted: Vec<Fitted> = (0..modes.len())
        .map(|mode| {
            let components = &survey.components[survey.chosen][mode];
            let names = components.iter().zip(&mut numbers).map(|(_, number)| format!("c{number}"));
            Fitted {
                joined: &modes[mode],
                side: &sides[mode],
                constants: &constants[mode],
                draws: &chain.draws[mode],
                components,
                names: names.collect(),
                folder: ["", "mode2/"][mode],
            }
        })
        .collect();

    let mut findings = Findings { answer: components::answer(&fitted), ..Findings::default() };
    for mode in &fitted {
        findings.groups.extend(mode.write_components(&settings, &mut work.output)?);
        control.report(0.05, "drawing the figures")?;
        mode.draw_factors(&work.options, &mut work.output)?;
    }
    work.output.report.heading("The data and its missing cells");
    let mut fits: Vec<Grid> = Vec::new();
    for (at, mode) in fitted.iter().enumerate() {
        let crossing = fitted.get(at + 1).map(|second| (second.draws, second.joined.samples.len()));
        let samples = mode.joined.samples.len();
        let cells = cells::Cells {
            joined: mode.joined,
            side: mode.side,
            constants: mode.constants,
            predictor: Predictor { draws: mode.draws, samples, crossing, spread: None },
        };
        fits.push(cells.write(work, &control.part(0.1, 0.8))?);
    }
    for (mode, fit) in fitted.iter().zip(&fits) {
        control.report(0.8, "drawing the figures")?;
        figures::data(mode.joined, &mode.side.values, fit, &mut work.output)?;
    }
    checks::write(&sampled, &survey, &fitted, &settings, work)?;
    work.output.json("model.json", &Model::of(&fitted, &settings, &work.options))?;

    findings.preprocessing.push(format!(
        "Joined {} by name, over {}.",
        counted(modes[0].views.len(), "view"),
        counted(modes[0].samples.len(), "sample")
    ));
    findings.preprocessing.push(format!(
        "Normalised by {}, which is undone in the results.",
        work.options.value::<&str>("normalisation")
    ));
    Ok(findings)
}
