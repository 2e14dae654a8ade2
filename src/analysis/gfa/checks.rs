//! How far to trust a fit: convergence, the number of components, and agreement among chains.

use super::components::Fitted;
use super::fit::Sampled;
use super::options::GfaOptions;
use super::views::Joined;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, listed, rounded};
use crate::error::{Result, counted, quoted};
use crate::method::gfa::{Chain, Component, Draw, LEAST_DRAWS, MOST_DRIFTING};
use crate::plot::{Axis, LineChart, Series, borrowed};

/// A view gets a warning if its standard deviation is this many times above or below 1, since the
/// priors may then miss or split its components.
const MOST_SCALE_RATIO: f64 = 10.0;
/// A trace is thinned to this many points, so that the figure stays small.
const TRACE_POINTS: usize = 100;
/// The traces of more chains would hide each other.
const TRACES_SHOWN: usize = 8;

/// The priors of the loadings expect values near 1.
pub fn warn_of_scales(joined: &Joined, variances: &[f64], output: &mut Output) {
    for (view, variance) in joined.views.iter().zip(variances) {
        let (name, size) = (quoted(&view.name), variance.sqrt());
        if (MOST_SCALE_RATIO.recip()..MOST_SCALE_RATIO).contains(&size) {
            continue;
        }
        output.warn(if size > 0.0 {
            format!(
                "The values of {name} vary on a scale of {size:.1e} where the method expects about 1, \
                 so its components may be missed or split. Set `normalisation` to the choice that \
                 scales each source."
            )
        } else {
            format!("No feature of {name} varies, so it can share nothing.")
        });
    }
}

pub fn write(
    sampled: &Sampled,
    modes: &[Fitted],
    options: &GfaOptions,
    output: &mut Output,
) -> Result<()> {
    let Sampled { settings, comparison, .. } = sampled;
    let &Chain { schedule, drifting, .. } = sampled.chosen();
    output.report.folded_heading("Whether the fit has settled");
    let left: Vec<usize> = modes.iter().map(|mode| mode.draws[0].parts.len()).collect();
    let mut said = format!(
        "Burn-in took {} of {} sweeps, and left {} of the {} components that it began with. The \
         results are from {}.",
        schedule.burn_in,
        schedule.sweeps,
        listed(&left),
        listed(&settings.components),
        counted(schedule.saved(), "draw"),
    );
    for (&first, &left) in settings.components.iter().zip(&left) {
        if left == first {
            output.warn(format!(
                "The fit used every component that it was given, so there may be more than {first}. Raise `components`, \
                 or use `informativeNoise`."
            ));
        } else if first > 10 && left > 0 && 5 * left <= 2 * first {
            said += &format!(" `components` {} would do as well, and burn in sooner.", left + 5);
        }
    }
    output.report.paragraph(&said);
    if options.convergence_check {
        report_convergence(drifting, output);
    }
    write_trace(&sampled.chains, settings.schedule.burn_in, output)?;
    for (at, mode) in modes.iter().enumerate().take(comparison.robust.len()) {
        write_robust(mode, at, sampled, options.writes_robust_effects(), output)?;
    }
    let diagnostics = serde_json::json!({
        "initialComponents": settings.components,
        "finalComponents": left,
        "robustComponents": comparison.robust.iter().map(Vec::len).collect::<Vec<_>>(),
        "reportedChain": comparison.chosen + 1,
        "sweeps": sampled.chains.iter().map(|chain| chain.trace.len()).collect::<Vec<_>>(),
        "draws": schedule.saved(),
        "gewekeShare": drifting.map(rounded),
        "samplingSeconds": rounded(sampled.seconds),
    });
    output.json("diagnostics.json", &diagnostics)
}

fn report_convergence(drifting: Option<f64>, output: &mut Output) {
    let Some(share) = drifting else {
        output.warn(format!(
            "Whether the fit has settled was not checked, as that takes {LEAST_DRAWS} draws. Raise `draws` or \
             `sweeps`."
        ));
        return;
    };
    let found = format!(
        "In {:.1}% of the cells, the fit differs between the first and the last quarter of the \
         draws; chance gives 5%.",
        100.0 * share
    );
    output.report.paragraph(&found);
    if share > MOST_DRIFTING {
        output.warn(format!("The fit may not have settled yet. {found} Raise `sweeps`."));
    }
}

fn write_trace(chains: &[Chain], burn_in: usize, output: &mut Output) -> Result<()> {
    let mut table = output.table("trace.tsv", ["chain", "sweep", "logLikelihood", "components"])?;
    for (number, chain) in (1usize..).zip(chains) {
        for (sweep, (likelihood, count)) in (1usize..).zip(&chain.trace) {
            table.row(&[&number, &sweep, &(*likelihood as f32), count])?;
        }
    }
    table.finish()?;
    let sweeps = chains.iter().map(|chain| chain.trace.len()).max().unwrap_or(0);
    let step = sweeps.div_ceil(TRACE_POINTS);
    let labels: Vec<String> =
        (step..=sweeps).step_by(step).map(|sweep| sweep.to_string()).collect();
    let thinned = |chain: &Chain| {
        let likelihood =
            |sweep: usize| chain.trace.get(sweep - 1).map_or(f64::NAN, |point| point.0);
        (step..=sweeps).step_by(step).map(likelihood).collect()
    };
    let values: Vec<Vec<f64>> = chains.iter().take(TRACES_SHOWN).map(thinned).collect();
    let series =
        (1..).zip(&values).map(|(at, values)| Series { name: format!("chain {at}"), values });
    let chart = LineChart {
        title: "Log-likelihood",
        x: Axis { title: "Sweep", labels: &borrowed(&labels) },
        y_title: "Log-likelihood",
        series: series.collect(),
        y_include: &[],
        mark: Some(((burn_in / step).max(1) - 1, "end of burn-in")),
    };
    let caption = "The line should be level after the burn-in. A step in the middle of that is \
                   usual, as the noise is held fixed until then. `trace.tsv` has every sweep.";
    output.figure("figures/trace", &chart.draw(), caption)
}

fn write_robust(
    mode: &Fitted,
    at: usize,
    sampled: &Sampled,
    with_effects: bool,
    output: &mut Output,
) -> Result<()> {
    let Sampled { chains, comparison, .. } = sampled;
    let all = &comparison.robust[at];
    let header = ["robust", "component", "chain", "index", "correlation", "matched"];
    let mut table = output.table(&mode.file("robust.tsv"), header)?;
    let mut rows = Vec::new();
    for (number, robust) in (1..).zip(all) {
        let name = format!("r{number}");
        let reported =
            robust.in_chain(comparison.chosen).map(|reported| mode.names[reported].clone());
        for (chain, best) in (1usize..).zip(&robust.0) {
            let matched = best.is_some_and(|best| best.is_matched);
            let (index, correlation) =
                best.map(|best| (best.component + 1, rounded(best.correlation))).unzip();
            table.row(&[&name, &reported, &chain, &index, &correlation, &matched])?;
        }
        let file = mode.file(&format!("robust/{name}.tsv"));
        let draws = |(chain, component): (usize, usize)| {
            (&chains[chain].draws[at][..], &comparison.components[chain][at][component])
        };
        if with_effects {
            write_effect(&file, mode, &robust.matches().map(draws).collect::<Vec<_>>(), output)?;
        }
        let count = format!("{} of {}", robust.matches().count(), chains.len());
        rows.push(vec![name, reported.unwrap_or_else(|| "none".to_owned()), count]);
    }
    output.report.subheading(["Robust components", "Robust components of the second mode"][at]);
    output.report.paragraph(&format!(
        "The chains agree on {}; `{}` has the matches. The components are those of chain {}, which \
         agrees best with the rest.",
        counted(all.len(), "component"),
        mode.file("robust.tsv"),
        comparison.chosen + 1,
    ));
    if !rows.is_empty() {
        output.report.table(&["robust", "component", "chains"], &rows);
        if with_effects {
            let folder = mode.file("robust");
            output.report.paragraph(&format!("Their mean effects are in the folder `{folder}/`."));
        }
    }
    table.finish()
}

/// Writes the mean of these components' effects, in the views' units.
fn write_effect(
    file: &str,
    mode: &Fitted,
    matches: &[(&[Draw], &Component)],
    output: &Output,
) -> Result<()> {
    let header = ["view"].into_iter().chain(headed(mode.joined.nouns()[1], &mode.joined.samples));
    let mut table = output.table(file, header)?;
    for (d, (view, name)) in mode.joined.each_feature().enumerate() {
        let effects: Vec<Vec<f32>> =
            matches.iter().map(|(draws, component)| component.effect(mode.isa, draws, d)).collect();
        let mean =
            |n: usize| effects.iter().map(|effect| effect[n]).sum::<f32>() / effects.len() as f32;
        let in_units = |n: usize| mean(n) * mode.constants.of(n, d).1 as f32;
        table.cell(&view.name)?;
        table.labelled_row(name, (0..effects[0].len()).map(in_units))?;
    }
    table.finish()
}
