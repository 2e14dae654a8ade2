//! Two-sided testing (after Fogel and Young 2008): the genes that go up or down between known
//! groups. NMF of X alone favours raised genes, so they are clustered by X and 1/X together.

mod anova;
mod logs;
mod ordering;
mod outcome;
mod procedure;
#[cfg(test)]
mod tests;

use super::consensus_fit;
use super::enrichment::{self, Enricher};
use super::factorise::Known;
use super::{Analysis, Findings, Inputs, Needs, Work};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::Names;
use crate::options::{Declaration, Kind, Options};
use anova::{Anova, Design};
use logs::{INPUTS, Input, LEAST_MEAN_COUNT, Logs};
use ordering::ORDERINGS;
use outcome::Outcome;
use procedure::{PROCEDURES, Procedure, Rule};

/// With fewer, the permutation test could hardly call a gene.
const LEAST_PARTITIONS: f64 = 1000.0;
/// Depths that rest on fewer genes get a warning.
const FEW_GENES: usize = 50;

pub const ANALYSIS: Analysis = Analysis {
    name: "two-sided-test",
    title: "Two-sided Test",
    about: "Which genes go up or down between known groups of samples?",
    options,
    check: |inputs, options| {
        let Plan { design, .. } = Plan::of(inputs, options, &inputs.matrix.names()?)?;
        let (genes, groups) = (inputs.matrix.rows() as u64, design.sizes.len() as u64);
        let per_gene = 40
            * (design.groups.len() as u64
                + options.get::<usize>("rank").map_or(groups, |rank| rank as u64));
        let bytes = enrichment::check(&inputs.files, options)? + genes * (per_gene + 300);
        Ok(Needs { bytes, divisible_bytes: 0, runs: 0, bytes_per_thread: 8 * genes * (groups + 4) })
    },
    run,
};

/// What is settled before the values are read.
struct Plan {
    input: Input,
    known: Known,
    design: Design,
    /// The group that the others are compared with.
    control: usize,
}

fn options() -> Vec<Declaration> {
    let [_, class_column] = super::factorise::class_options();
    let mut options = vec![
        Declaration::new("classes", Kind::File, "Each sample's group: two columns, a sample sheet, or CLS. It is required."),
        class_column,
        Declaration::new(
            "input",
            Kind::Choice(INPUTS.map(|(name, _)| name).to_vec()),
            "What the values are. Counts are corrected for depth. By default linear, but values that look like counts or logarithms are then refused.",
        ),
        Declaration::new("control", Kind::Text, "The group that up and down are measured from; by default the first in `classes`."),
        Declaration::number("alpha", 0.0, 1.0, "The error rate that the procedure holds to.").or(0.05),
        Declaration::choice(
            "procedure",
            &PROCEDURES.map(|(name, _)| name),
            "How genes are called significant. The first two bound the chance of any false gene, and bh their share. The rest test list by \
             list, and mostly bound neither.",
        ),
        Declaration::number("eta", 0.0, 8.0, "The first three procedures weigh a gene by its variance to this power; 0 weighs all alike.").or(1.0).rare(),
        Declaration::integer("permutations", 1, 10_000_000, "How often the labels are shuffled.").or(999).rare(),
        Declaration::choice(
            "ordering",
            &ORDERINGS.map(|(name, _)| name),
            "How genes are clustered and ordered, blind to the labels: by consensus NMF of X and 1/X, NMF of X, SVD, or in one list by variance.",
        )
        .rare(),
        Declaration::integer("rank", 1, 500, "The number of clusters; by default that of the groups.").rare(),
        Declaration::choice("scale", &["none", "unit"], "With unit, all genes vary alike in the NMF, which helps if their variances differ widely.").rare(),
    ];
    options.extend(consensus_fit::declarations());
    options.extend(enrichment::declarations());
    options
}

impl Plan {
    fn of(inputs: &Inputs, options: &Options, names: &Names) -> Result<Self> {
        let known = Known::read(inputs, options, &names.samples)?;
        let known = known.ok_or_else(|| {
            Error::bad_option("classes", "the test needs `classes`: each sample's group")
        })?;
        let groups = known.names();
        let design = Design::new(known.of_every(&names.samples)?, groups.len());
        let unsuitable =
            |message: String| Err(Error::new(Code::UnsuitableData, message).for_option("classes"));
        if let [only] = groups {
            return unsuitable(format!(
                "`classes` puts every sample in {}; the test needs at least two groups",
                quoted(only)
            ));
        }
        let small: Vec<&String> = groups
            .iter()
            .zip(&design.sizes)
            .filter(|(_, size)| **size < 2)
            .map(|(name, _)| name)
            .collect();
        if !small.is_empty() {
            return unsuitable(format!(
                "`classes` has fewer than two samples in {}; merge such a group with another, or remove its sample",
                some_of(small)
            ));
        }
        let control = options.get::<&str>("control").map_or(Ok(0), |name| {
            let exact = groups.iter().position(|group| group == name);
            exact
                .or_else(|| groups.iter().position(|group| group.eq_ignore_ascii_case(name)))
                .ok_or_else(|| {
                    Error::bad_option(
                        "control",
                        format!(
                            "`control` is {}; it must be one of {}",
                            quoted(name),
                            some_of(groups)
                        ),
                    )
                })
        })?;
        let (alpha, permutations): (f64, usize) =
            (options.value("alpha"), options.value("permutations"));
        if alpha == 0.0 {
            return Err(Error::bad_option(
                "alpha",
                "`alpha` is 0, which no gene could pass; raise it",
            ));
        }
        if options.choice("procedure", &PROCEDURES) == Procedure::Permutation
            && 1.0 / (permutations + 1) as f64 > alpha
        {
            let message = format!(
                "`permutations` is {permutations}, so no gene could reach an `alpha` of {alpha}; ask for at least {}",
                (1.0 / alpha).ceil() - 1.0
            );
            return Err(Error::bad_option("permutations", message));
        }
        let most = names.genes.len().min(names.samples.len());
        if let Some(rank) = options.get::<usize>("rank").filter(|&rank| rank > most) {
            return Err(Error::bad_option(
                "rank",
                format!("`rank` is {rank}; this matrix allows from 1 to {most}"),
            ));
        }
        Ok(Self { input: Input::checked(&inputs.matrix, options)?, known, design, control })
    }
}

fn run(work: &mut Work) -> Result<Findings> {
    let names = work.inputs.matrix.names()?;
    let plan = Plan::of(work.inputs, &work.options, &names)?;
    plan.known.report_unmatched(&names.samples, &mut work.output)?;
    let logs = Logs::of(&work.inputs.matrix.to_dense()?, plan.input)?;
    if let Some(factor) = logs.common_shift(&plan.design.groups) {
        let finding = format!(
            "most genes are about {factor:.1} times as high in one group as in another, as when samples differ in depth"
        );
        if work.options.get::<&str>("input").is_none() {
            let message = format!(
                "{finding}; set `input` to counts to correct for that, or to linear if the difference is real"
            );
            return Err(Error::new(Code::UnsuitableData, message).for_option("input"));
        }
        work.output
            .warnings
            .push(format!("Normalise the samples first, unless this is real: {finding}."));
    }
    let preprocessing = report_logs(&logs, plan.input, &names, work)?;
    let rule = settle(&plan, logs.tested.len(), work);
    let genes = logs.tested.iter().map(|&row| names.genes[row].clone()).collect();
    let tested = Names { genes, samples: names.samples.clone() };
    let enricher = Enricher::of(work, &tested.genes)?;

    let (z, options) = (logs.centred.select_rows(&logs.tested), &work.options);
    let ordering = options.choice("ordering", &ORDERINGS);
    let settings = consensus_fit::settings(options);
    let unit_scale = options.value::<&str>("scale") == "unit";
    let lists = ordering.lists(&z, &settings, unit_scale, &work.control.part(0.0, 0.4))?;
    let anova = Anova::of(&z, &plan.design);
    let verdict = rule.decide(&anova, &lists.genes, &work.control.part(0.4, 0.9))?;
    let (procedure, guarantee) = (options.value::<&str>("procedure"), rule.guarantee(ordering));
    if !guarantee.protects {
        work.output.warnings.push(format!(
            "With the {procedure} procedure, {}. Take its genes as leads, or set `procedure` to permutation.",
            guarantee.meaning
        ));
    }
    let mut table =
        work.output.table("procedure.tsv", ["procedure", "guarantee", "alpha", "meaning"])?;
    table.row(&[&procedure, &guarantee.name, &rule.alpha, &guarantee.meaning])?;
    table.finish()?;

    let means = plan.design.means(&logs.centred);
    let outcome = Outcome {
        plan: &plan,
        names: &names,
        tested: &tested,
        rows: &logs.tested,
        means,
        anova,
        lists,
        verdict,
    };
    let groups = outcome.write(enricher.as_ref(), &mut work.output)?;
    let answer = format!(
        "Of {} tested, {} go up and {} go down against {}. The {procedure} procedure's guarantee is {}: {}.",
        counted(tested.genes.len(), "gene"),
        groups[0].gene_count,
        groups[1].gene_count,
        quoted(&plan.known.names()[plan.control]),
        guarantee.name,
        guarantee.meaning,
    );
    Ok(Findings { answer, groups, preprocessing, ..Findings::default() })
}

/// Records what is chosen for the user.
fn settle(plan: &Plan, genes: usize, work: &mut Work) -> Rule {
    let (options, partitions) = (&mut work.options, plan.design.partitions());
    if options.choice("procedure", &PROCEDURES) == Procedure::Permutation
        && partitions < LEAST_PARTITIONS
    {
        options.set("procedure", "holm");
        work.output.warnings.push(format!(
            "The samples can be parted into such groups in only {partitions} ways, too few for permutation, so holm ran instead. It assumes normal noise."
        ));
    }
    options.set("input", options.get("input").unwrap_or("linear").to_owned().as_str());
    options.set("control", plan.known.names()[plan.control].as_str());
    options.set("rank", options.get("rank").unwrap_or(plan.design.sizes.len().min(genes).min(500)));
    Rule {
        procedure: options.choice("procedure", &PROCEDURES),
        alpha: options.value("alpha"),
        eta: options.value("eta"),
        permutations: options.value("permutations"),
        seed: options.value::<usize>("seed") as u64,
    }
}

/// Gives the steps that were taken.
fn report_logs(logs: &Logs, input: Input, names: &Names, work: &mut Work) -> Result<Vec<String>> {
    let scarce = format!("a mean count under {LEAST_MEAN_COUNT}");
    for (rows, reason) in
        [(&logs.constant, "the same value in every sample"), (&logs.scarce, &scarce)]
    {
        let genes: Vec<&str> = rows.iter().map(|&row| names.genes[row].as_str()).collect();
        work.output.set_aside("gene", &genes, reason, |count, names| {
            format!("Did not test {count} with {reason}: {names}")
        })?;
    }
    let Some((depths, genes)) = &logs.depths else {
        return Ok(Vec::from_iter((input == Input::Linear).then(|| "Took log2(x).".to_owned())));
    };
    if *genes < FEW_GENES {
        work.output.warnings.push(format!(
            "The samples' depths rest on only {} with no zero count, so they may be off.",
            counted(genes, "gene")
        ));
    }
    let mut table = work.output.table("size-factors.tsv", ["sample", "sizeFactor"])?;
    names.samples.iter().zip(depths).try_for_each(|(sample, depth)| table.row(&[sample, depth]))?;
    table.finish()?;
    Ok(vec![
        format!(
            "Divided each sample by its median-of-ratios size factor, from {}; see `size-factors.tsv`.",
            counted(genes, "gene")
        ),
        "Took log2(x + 1).".to_owned(),
    ])
}
