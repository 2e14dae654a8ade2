//! What a two-sided test did to the values, what it guarantees, and its answer.

use super::compute::{Tested, describe_shift};
use super::genes::{Comparison, GeneResults};
use super::options::PROCEDURES;
use super::overlooked::{overlooked_blocks, overlooked_subjects};
use super::plan::TestPlan;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{names_where, pick};
use crate::error::{Result, counted, quoted, some_of};
use crate::matrix::Column;
use crate::method::preparation::ValueScale;
use crate::method::two_sided::{Depths, Guarantee, LEAST_MEAN_COUNT, Procedure};
use crate::options::spelling;

/// Size factors that rest on fewer genes are unreliable, and get a warning.
const FEW_GENES: usize = 50;
/// Leaving out under one gene in this many is usual, and gets no warning.
const USUAL_ONE_IN: usize = 10;
/// Groups under such a heading are the result of a clustering, as in `clusters.tsv` or from scanpy.
const CLUSTERINGS: &str = "cluster clusters leiden louvain kmeans";
/// The answer names at most this many groups, so that it stays short.
const MOST_NAMED: usize = 5;

pub fn write(plan: &TestPlan, tested: &Tested, output: &mut Output) -> Result<Findings> {
    plan.sheet.report_unmatched(&plan.names.samples, output)?;
    let all_samples = plan.matrix.names()?.samples;
    let classless = names_where(&all_samples, |at| plan.samples.binary_search(&at).is_err());
    output.set_aside("sample", &classless, "no class", |count, names| {
        format!("The test leaves out {count} whose class is missing in `classes`: {names}")
    })?;
    if let Some(factor) = tested.shift {
        let finding = describe_shift(factor);
        output.warn(format!("Normalise the samples first, unless this is real: {finding}."));
    }
    let mut preprocessing = write_logs(plan, tested, output)?;
    if plan.options.input.is_none() {
        let kind = match tested.input {
            ValueScale::Linear => "intensities",
            ValueScale::Log2 => "logarithms",
            ValueScale::Counts => "counts",
        };
        preprocessing
            .insert(0, format!("The values look like {kind}; set `input` if they are not."));
    }
    output.warnings.extend(plan.replicates.iter().map(|found| found.describe(tested.input)));
    preprocessing.extend(write_model(plan, tested, output));
    if let Some(enricher) = &tested.enricher {
        enricher.report_unmatched(output)?;
    }
    let guarantee = write_guarantee(plan, output)?;
    let results = GeneResults { plan, tested };
    let comparisons = results.comparisons();
    let groups = results.write(&comparisons, output)?;
    let counts = [groups[0].gene_count, groups[1].gene_count];
    let answer = format!("{} {guarantee}", describe_counts(plan, tested, counts, &comparisons));
    output.facts.push(Fact::count("testedGenes", tested.names.genes.len()));
    output.facts.push(Fact::text("control", &plan.known.names()[plan.model.design.control]));
    for Comparison { group, up, down } in &comparisons {
        output.facts.push(Fact::count("up", up.len()).of(group));
        output.facts.push(Fact::count("down", down.len()).of(group));
    }
    Ok(Findings { answer, groups, preprocessing, ..Findings::default() })
}

fn describe_counts(
    plan: &TestPlan,
    tested: &Tested,
    [up, down]: [usize; 2],
    comparisons: &[Comparison],
) -> String {
    let (design, genes) = (&plan.model.design, counted(tested.names.genes.len(), "gene"));
    let name = |group: usize| quoted(&plan.known.names()[group]);
    let control = name(design.control);
    if let [group] = design.compared[..] {
        let group = name(group);
        return format!("Of {genes} tested, {} in {group} against {control}.", moves(up, down));
    }
    let verb = if up + down == 1 { "differs" } else { "differ" };
    let overall = format!("Of {genes} tested, {} {verb} between the groups.", up + down);
    if comparisons.len() > MOST_NAMED {
        return format!("{overall} The report compares each group with {control}.");
    }
    let each = comparisons.iter().map(|Comparison { group, up, down }| {
        format!("{} in {}", moves(up.len(), down.len()), quoted(group))
    });
    format!("{overall} Against {control}, {}.", Vec::from_iter(each).join("; "))
}

/// Gives a phrase such as "3 go up and 1 goes down".
fn moves(up: usize, down: usize) -> String {
    let verb = |count: usize| if count == 1 { "goes" } else { "go" };
    format!("{up} {} up and {down} {} down", verb(up), verb(down))
}

/// Gives what was corrected for, and how the noise was measured.
fn write_model(plan: &TestPlan, tested: &Tested, output: &mut Output) -> Vec<String> {
    let (model, mut steps) = (&plan.model, Vec::new());
    let blocks = &model.design.nuisance.blocks;
    if let Some(heading) = model.block_heading.as_deref().map(quoted) {
        let count = counted(blocks.len(), "block");
        steps.push(format!("Compared the samples within each of the {count} of {heading}."));
        let alone =
            pick(&plan.names.samples, blocks.iter().filter(|block| block.len() == 1).flatten());
        output.warn_of("sample", &alone, |count, names| {
            format!("The test leaves out {count} with no other of the same {heading}: {names}.")
        });
    }
    let subjects = overlooked_subjects(plan, &tested.anova);
    if let Some(heading) =
        overlooked_blocks(plan, &tested.anova).filter(|heading| Some(heading) != subjects.as_ref())
    {
        output.warn(format!(
            "The column {} of the sample sheet seems to hold pairs or batches, but the test took \
             the samples as unrelated. Name it in `blockColumn` to compare within them.",
            quoted(&heading)
        ));
    }
    if let Some(heading) = subjects {
        output.warn(format!(
            "Within each group, the samples that share a value of the column {} are more alike than \
             others, but the test took them as unrelated. If they are repeats of one subject, many of \
             the genes may be false; name the column in `replicateColumn`.",
            quoted(&heading)
        ));
    }
    if !model.covariate_headings.is_empty() {
        steps.push(format!("Corrected each gene for {}.", some_of(&model.covariate_headings)));
    }
    if tested.anova.prior_freedom > 0.0 {
        steps.push(format!(
            "Moderated each gene's variance by those of genes with a like mean, which count as \
             {:.1} more samples.",
            tested.anova.prior_freedom
        ));
    }
    if plan.procedure != plan.options.procedure {
        output.warn(format!(
            "The samples can be parted into such groups in only {} ways, too few for permutation, \
             so Holm's correction was used instead. It assumes normal noise.",
            model.design.partitions(&tested.anova.tests[0].hypothesis)
        ));
    } else if tested.calls.has_holm_comparisons {
        output.warn(
            "Some groups were compared with the control by Holm's correction, which assumes normal noise, since \
             permutation needs more samples or `permutations`, and no missing values.",
        );
    }
    steps
}

/// Gives the steps that were taken.
fn write_logs(plan: &TestPlan, tested: &Tested, output: &mut Output) -> Result<Vec<String>> {
    let logs = &tested.logs;
    let scarce = format!("a mean count under {LEAST_MEAN_COUNT}");
    let constant = match plan.model.design.nuisance.dimension() {
        1 => "the same value in every sample",
        _ => "nothing but the effects of the blocks and covariates",
    };
    let mut steps = Vec::new();
    let incomplete = "too few values to compare the groups, such as under two in one of them";
    if !tested.anova.gaps.is_empty() {
        let count = counted(tested.anova.gaps.len(), "gene");
        steps.push(format!("Tested {count} with missing values in the samples that have a value; nothing was filled in."));
    }
    for (rows, reason) in
        [(&logs.constant, constant), (&logs.scarce, &scarce), (&logs.incomplete, incomplete)]
    {
        let names = pick(&plan.names.genes, rows);
        let sentence = output.leave_out("gene", &names, reason, |count, names| {
            format!("Did not test {count} with {reason}: {names}")
        })?;
        // A few such genes are usual, and no cause for alarm.
        if USUAL_ONE_IN * rows.len() < plan.names.genes.len() {
            steps.extend(sentence);
        } else {
            output.warnings.extend(sentence);
        }
    }
    let Some(Depths { size_factors, genes }) = &logs.depths else {
        steps.extend(tested.offset.map(|offset| match offset {
            0.0 => "Took log2(x).".to_owned(),
            _ => format!("Took log2(x + {offset}), since some values are 0. If 0 means not measured, write NA in its place."),
        }));
        return Ok(steps);
    };
    let basis = counted(genes, "gene");
    if (1..FEW_GENES).contains(genes) {
        output.warn(format!(
            "The samples' depths rest on only {basis} with no zero count, so they may be off."
        ));
    }
    let labels = [&plan.names.samples[..], &["sizeFactor".to_owned()]];
    output.matrix("size-factors.tsv", "sample", labels, |j, _| size_factors[j])?;
    let rule = match genes {
        0 => "total, since every gene has a count of 0 in some sample".to_owned(),
        _ => format!("median ratio to the typical sample over {basis}"),
    };
    let divided =
        format!("Brought the samples to one depth, by each one's {rule}; see `size-factors.tsv`.");
    steps.extend([divided, "Took log2(x + 1).".to_owned()]);
    Ok(steps)
}

/// Writes what the test guarantees, and gives that as a sentence.
fn write_guarantee(plan: &TestPlan, output: &mut Output) -> Result<String> {
    let alpha = plan.options.alpha;
    let procedure = spelling(&PROCEDURES, plan.procedure);
    let title = match plan.procedure {
        Procedure::Permutation => "the permutation procedure",
        Procedure::Holm => "Holm's correction",
        Procedure::Bh => "Benjamini and Hochberg's correction",
        Procedure::Sequential => "the sequential procedure",
        Procedure::Fisher => "Fisher's pooling of neighbouring genes",
        Procedure::ClusterBh => "Benjamini and Hochberg's correction within each cluster",
    };
    let guarantee = plan.procedure.guarantee(plan.options.ordering);
    let any_false = format!("the chance of any false gene is at most {alpha}");
    let share = format!("the expected share of false genes is at most {alpha}");
    let unpaired = match plan.model.block_heading {
        Some(_) => "if the samples of a block are unrelated otherwise",
        None => "if the samples are neither paired nor in batches",
    };
    let normal = "if the noise is normal and alike in all groups";
    let is_clustered = |column: Column| column.is_headed_as(CLUSTERINGS);
    let are_found = plan.sheet.column(&plan.known.heading, "classColumn").is_ok_and(is_clustered);
    let (name, meaning) = match guarantee {
        _ if are_found => (
            "none",
            "nothing bounds the false genes if the groups were found in these same values"
                .to_owned(),
        ),
        Guarantee::StrongFwer => ("strong-fwer", format!("{any_false}, {unpaired}")),
        Guarantee::StrongFwerNormal => ("strong-fwer-normal", format!("{any_false}, {normal}")),
        Guarantee::WeakFwer => ("weak-fwer", format!("{any_false} only if no gene at all differs")),
        Guarantee::Fdr => ("fdr", format!("{share}, if genes are independent")),
        Guarantee::None => ("none", "nothing bounds the false genes".to_owned()),
    };
    if are_found {
        output.add_to_methods("The groups were clusters, so that error rate does not hold if they were found in the same values.".to_owned());
        output.warn(format!(
            "The groups are headed {}, so they seem to be clusters. Clusters differ in the values that \
             they were found in, even in one population, so take the genes as a description and not as \
             proof. If they were found in other data, head the column group.",
            quoted(&plan.known.heading)
        ));
    } else if matches!(guarantee, Guarantee::WeakFwer | Guarantee::None) {
        output.warn(format!(
            "With {title}, {meaning}. Take its genes as leads, or set \
             `procedure` to permutation."
        ));
    }
    let mut table =
        output.table("procedure.tsv", ["procedure", "guarantee", "alpha", "meaning"])?;
    table.row(&[&procedure, &name, &alpha, &meaning])?;
    table.finish()?;
    output.facts.extend([Fact::text("procedure", procedure), Fact::text("guarantee", name)]);
    Ok(format!("With {title}, {meaning}."))
}
