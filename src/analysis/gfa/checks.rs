//! How far to trust a fit: convergence, the number of components, and agreement among chains.

use super::Fitted;
use super::chains::Sampled;
use super::views::Joined;
use crate::analysis::Work;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, listed, rounded};
use crate::control::Control;
use crate::error::{Result, counted, quoted};
use crate::matrix::largest;
use crate::method::gfa::{
    Chain, Component, Draw, LEAST_DRAWS, Robust, Settings, Side, drifting_share, effect,
    robust_components,
};
use crate::options::Options;
use crate::plot::{Axis, LineChart, Series, borrowed};

/// Three times what chance gives.
const MOST_DRIFTING: f64 = 0.15;
/// Of two views' standard deviations.
const MOST_UNEVEN: f64 = 10.0;
const TRACE_POINTS: usize = 100;
const TRACES_SHOWN: usize = 8;

pub struct Survey {
    /// For each chain and mode.
    pub components: Vec<Vec<Vec<Component>>>,
    /// For each mode, if there are several chains.
    robust: Vec<Vec<Robust>>,
    /// The chain that is reported: the one with the most robust components and the fewest others,
    /// and among those the likeliest.
    pub chosen: usize,
}

impl Survey {
    pub fn of(
        chains: &[Chain],
        sides: &[Side],
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let found = |chain: &Chain| {
            chain.draws.iter().zip(sides).map(|(draws, side)| Component::all(draws, side)).collect()
        };
        let components: Vec<Vec<Vec<Component>>> = chains.iter().map(found).collect();
        let compare = |mode: usize| {
            let indices =
                components.iter().map(|own| own[mode].iter().map(|one| one.index).collect());
            let all: Vec<_> =
                chains.iter().map(|chain| &chain.draws[mode][..]).zip(indices).collect();
            robust_components(
                &all,
                options.value("robustCorrelation"),
                options.value("robustShare"),
                control,
            )
        };
        let robust: Vec<_> =
            (0..sides.len()).filter(|_| chains.len() > 1).map(compare).collect::<Result<_>>()?;
        let merit = |chain: usize| {
            let matched =
                robust.iter().flatten().flat_map(Robust::matches).filter(|found| found.0 == chain);
            let all = components[chain].iter().map(Vec::len).sum::<usize>();
            let kept = &chains[chain].trace[options.value::<usize>("burnIn")..];
            (2 * matched.count() as i64 - all as i64, kept.iter().map(|sweep| sweep.0).sum::<f64>())
        };
        let chosen = largest((0..chains.len()).map(merit));
        Ok(Self { components, robust, chosen })
    }
}

/// The priors of the loadings expect values near 1.
pub fn warn_of_scales(joined: &Joined, normalised: &Side, output: &mut Output) {
    let sizes = normalised.variances().into_iter().zip(&joined.views);
    let sizes = sizes.map(|(sum, view)| ((sum / view.features.len() as f64).sqrt(), &view.name));
    for (size, name) in sizes.filter(|(size, _)| !(MOST_UNEVEN.recip()..MOST_UNEVEN).contains(size))
    {
        output.warnings.push(match size > 0.0 {
            true => format!("After normalising, {} has a standard deviation of {size:.1e}, where the priors expect about 1, so its components may be missed or split. Set `normalisation` to scaleSources.", quoted(name)),
            false => format!("No feature of {} varies, so it can share nothing.", quoted(name)),
        });
    }
}

pub fn write(
    sampled: &Sampled,
    survey: &Survey,
    modes: &[Fitted],
    settings: &Settings,
    work: &mut Work,
) -> Result<()> {
    let (output, schedule) = (&mut work.output, settings.schedule);
    output.report.heading("The sampler");
    let left: Vec<usize> = modes.iter().map(|mode| mode.draws[0].parts.len()).collect();
    let mut said = format!(
        "Burn-in took {} of {} sweeps, and left {} of the {} components that it began with. The results are from {}.",
        schedule.burn_in,
        schedule.sweeps,
        listed(&left),
        listed(&settings.components),
        counted(schedule.saved(), "draw"),
    );
    for (&first, &left) in settings.components.iter().zip(&left) {
        if left == first {
            output.warnings.push(format!("No component was pruned, so there may be more than {first}. Raise `components`, or use `informativeNoise`."));
        } else if first > 10 && left > 0 && 5 * left <= 2 * first {
            said += &format!(" `components` {} would do as well, and burn in sooner.", left + 5);
        }
    }
    output.report.paragraph(&said);
    let is_checked = work.options.value::<bool>("convergenceCheck");
    let drifting = if is_checked { check_convergence(modes, output) } else { None };
    write_trace(&sampled.chains, schedule.burn_in, output)?;
    for (at, robust) in survey.robust.iter().enumerate() {
        write_robust(&modes[at], at, robust, &sampled.chains, survey, output)?;
    }
    let diagnostics = serde_json::json!({
        "initialComponents": settings.components,
        "finalComponents": left,
        "robustComponents": survey.robust.iter().map(Vec::len).collect::<Vec<_>>(),
        "reportedChain": survey.chosen + 1,
        "draws": schedule.saved(),
        "gewekeShare": drifting,
        "samplingSeconds": rounded(sampled.seconds),
    });
    output.json("diagnostics.json", &diagnostics)
}

fn check_convergence(modes: &[Fitted], output: &mut Output) -> Option<f64> {
    if modes[0].draws.len() < LEAST_DRAWS {
        output.warnings.push(format!("Convergence was not checked, which takes {LEAST_DRAWS} draws. Raise `draws` or `sweeps`."));
        return None;
    }
    let shares = modes.iter().map(|mode| drifting_share(mode.draws, mode.joined.samples.len()));
    let share = shares.sum::<f64>() / modes.len() as f64;
    let found = format!(
        "In {:.1}% of the cells, the fit differs between the first and the last quarter of the draws; chance gives 5%.",
        100.0 * share
    );
    output.report.paragraph(&found);
    if share > MOST_DRIFTING {
        output.warnings.push(format!("The chain may not have converged. {found} Raise `sweeps`."));
    }
    Some(rounded(share))
}

fn write_trace(chains: &[Chain], burn_in: usize, output: &mut Output) -> Result<()> {
    let mut table = output.table("trace.tsv", ["chain", "sweep", "logLikelihood", "components"])?;
    for (number, chain) in (1usize..).zip(chains) {
        for (sweep, (likelihood, count)) in (1usize..).zip(&chain.trace) {
            table.row(&[&number, &sweep, &(*likelihood as f32), count])?;
        }
    }
    table.finish()?;
    let (sweeps, step) = (chains[0].trace.len(), chains[0].trace.len().div_ceil(TRACE_POINTS));
    let labels: Vec<String> =
        (step..=sweeps).step_by(step).map(|sweep| sweep.to_string()).collect();
    let thinned =
        |chain: &Chain| chain.trace[step - 1..].iter().step_by(step).map(|sweep| sweep.0).collect();
    let values: Vec<Vec<f64>> = chains.iter().take(TRACES_SHOWN).map(thinned).collect();
    let chart = LineChart {
        title: "Log-likelihood",
        x: Axis { title: "Sweep", labels: &borrowed(&labels) },
        y_title: "Log-likelihood",
        series: (1..)
            .zip(&values)
            .map(|(at, values)| Series { name: format!("chain {at}"), values })
            .collect(),
        y_include: &[],
        mark: Some(((burn_in / step).max(1) - 1, "end of burn-in")),
    };
    let caption = "It should be level after burn-in. A guided burn-in steps up halfway, when the noise is let go. `trace.tsv` has every sweep.";
    output.figure("figures/trace", &chart.draw(), caption)
}

fn write_robust(
    mode: &Fitted,
    at: usize,
    all: &[Robust],
    chains: &[Chain],
    survey: &Survey,
    output: &mut Output,
) -> Result<()> {
    let header = ["robust", "component", "chain", "index", "correlation", "matched"];
    let (mut table, mut rows) = (output.table(&mode.file("robust.tsv"), header)?, Vec::new());
    let mut unmatched: Vec<&String> = mode.names.iter().collect();
    for (number, robust) in (1..).zip(all) {
        let name = format!("r{number}");
        let own = robust
            .matches()
            .find(|found| found.0 == survey.chosen)
            .map(|found| mode.names[found.1].clone());
        unmatched.retain(|&other| Some(other) != own.as_ref());
        for (chain, best) in (1usize..).zip(&robust.0) {
            let matched = best.is_some_and(|best| best.is_matched).to_string();
            let (index, correlation) =
                best.map(|best| (best.component + 1, rounded(best.correlation))).unzip();
            table.row(&[&name, &own, &chain, &index, &correlation, &matched])?;
        }
        let file = mode.file(&format!("robust/{name}.tsv"));
        let draws = |(chain, component): (usize, usize)| {
            (&chains[chain].draws[at][..], survey.components[chain][at][component].index)
        };
        write_effect(&file, mode, &robust.matches().map(draws).collect::<Vec<_>>(), output)?;
        let count = format!("{} of {}", robust.matches().count(), chains.len());
        rows.push(vec![name, own.unwrap_or_else(|| "none".to_owned()), count, file]);
    }
    output.report.subheading(["Robust components", "Robust components of the second mode"][at]);
    output.report.paragraph(&format!(
        "The chains agree on {}; `{}` has the matches. The other results are from chain {}, which agrees best with the rest.",
        counted(all.len(), "component"), mode.file("robust.tsv"), survey.chosen + 1,
    ));
    if !rows.is_empty() {
        output.report.table(&["robust", "component", "chains", "mean effect"], &rows);
    }
    if !unmatched.is_empty() {
        output.warnings.push(format!("Too few chains agree on {}. Dense components in the same views can rotate into each other; any other is not to be trusted.", listed(unmatched)));
    }
    table.finish()
}

/// The mean of these components' effects, in the views' units.
fn write_effect(
    file: &str,
    mode: &Fitted,
    matches: &[(&[Draw], usize)],
    output: &Output,
) -> Result<()> {
    let header = ["view"].into_iter().chain(headed(mode.joined.nouns()[1], &mode.joined.samples));
    let mut table = output.table(file, header)?;
    for (d, (view, name)) in mode.joined.each_feature().enumerate() {
        let effects: Vec<Vec<f32>> =
            matches.iter().map(|&(draws, index)| effect(draws, index, d)).collect();
        let mean =
            |n: usize| effects.iter().map(|effect| effect[n]).sum::<f32>() / effects.len() as f32;
        table.cell(&view.name)?;
        table.labelled_row(
            name,
            (0..effects[0].len()).map(|n| mean(n) * mode.constants.of(n, d).1 as f32),
        )?;
    }
    table.finish()
}
