//! A fit's results, in the order of its report.

use super::cells::Cells;
use super::components::{self, Fitted};
use super::fit::{SAMPLING, Sampled};
use super::model::Model;
use super::options::{GfaOptions, NORMALISATIONS};
use super::views::Joined;
use super::{checks, figures};
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::error::{Result, counted};
use crate::method::gfa::Predictor;
use crate::options::spelling;

pub fn write(
    modes: &[Joined],
    sampled: &Sampled,
    options: &GfaOptions,
    output: &mut Output,
) -> Result<Findings> {
    let control = output.control.part(SAMPLING, 1.0);
    checks::warn_of_scales(&modes[0], &sampled.view_variances, output);
    let fitted = Fitted::all(modes, sampled);
    let mut groups = Vec::new();
    for mode in &fitted {
        control.report(0.05, "drawing the figures")?;
        groups.extend(mode.write_components(&sampled.settings, output)?);
        mode.draw_components(&options.figures, output)?;
    }

    output.report.heading("The data and its missing cells");
    let mut fits = Vec::new();
    for (at, mode) in fitted.iter().enumerate() {
        let crossing = fitted.get(at + 1).map(|second| (second.draws, second.joined.samples.len()));
        let samples = mode.joined.samples.len();
        let predictor = Predictor { draws: mode.draws, samples, crossing, spread: None };
        let cells =
            Cells { joined: mode.joined, side: mode.side, constants: mode.constants, predictor };
        fits.push(cells.write(options.interval, &control.part(0.1, 0.8), output)?);
    }
    for (mode, fit) in fitted.iter().zip(&fits) {
        control.report(0.8, "drawing the figures")?;
        figures::data(mode.joined, &mode.side.values, fit, output)?;
    }
    checks::write(sampled, &fitted, options.convergence_check, output)?;
    output.json("model.json", &Model::of(&fitted, sampled))?;

    let views = counted(modes[0].views.len(), "view");
    let samples = counted(modes[0].samples.len(), "sample");
    let normalisation = spelling(&NORMALISATIONS, Some(sampled.normalisation));
    Ok(Findings {
        answer: components::answer(&fitted),
        sharing: Some(sharing(sampled)),
        preprocessing: vec![
            format!("Joined {views} by name, over {samples}."),
            format!("Normalised by {normalisation}, which is undone in the results."),
        ],
        groups,
        ..Findings::default()
    })
}

fn sharing(sampled: &Sampled) -> String {
    let among = match sampled.processes {
        1 => String::new(),
        processes => format!(" in {processes} processes"),
    };
    let chains = counted(sampled.chains.len(), "chain");
    format!("{chains} had {}{among}; a chain uses one.", counted(sampled.threads, "thread"))
}
