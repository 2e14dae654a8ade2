//! What a two-sided test did to the values, what it guarantees, and its answer.

use super::compute::{Tested, describe_shift};
use super::genes::GeneResults;
use super::options::PROCEDURES;
use super::plan::TestPlan;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::pick;
use crate::error::{Result, counted, quoted};
use crate::method::preparation::ValueScale;
use crate::method::two_sided::{Depths, Guarantee, LEAST_MEAN_COUNT};
use crate::options::spelling;

/// Depths that rest on fewer genes get a warning.
const FEW_GENES: usize = 50;

pub fn write(plan: &TestPlan, tested: &Tested, output: &mut Output) -> Result<Findings> {
    plan.known.report_unmatched(&plan.names.samples, output)?;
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
    if plan.procedure != plan.options.procedure {
        output.warn(format!(
            "The samples can be parted into such groups in only {} ways, too few for permutation, \
             so holm ran instead. It assumes normal noise.",
            plan.design.partitions()
        ));
    }
    if let Some(enricher) = &tested.enricher {
        enricher.report_unmatched(output)?;
    }
    let guarantee = write_guarantee(plan, output)?;
    let groups = GeneResults { plan, tested }.write(output)?;
    let answer = format!(
        "Of {} tested, {} go up and {} go down against {}. {guarantee}",
        counted(tested.names.genes.len(), "gene"),
        groups[0].gene_count,
        groups[1].gene_count,
        quoted(&plan.known.names()[plan.control]),
    );
    Ok(Findings { answer, groups, preprocessing, ..Findings::default() })
}

/// Gives the steps that were taken.
fn write_logs(plan: &TestPlan, tested: &Tested, output: &mut Output) -> Result<Vec<String>> {
    let logs = &tested.logs;
    let scarce = format!("a mean count under {LEAST_MEAN_COUNT}");
    for (rows, reason) in
        [(&logs.constant, "the same value in every sample"), (&logs.scarce, &scarce)]
    {
        output.set_aside("gene", &pick(&plan.names.genes, rows), reason, |count, names| {
            format!("Did not test {count} with {reason}: {names}")
        })?;
    }
    let Some(Depths { size_factors, genes }) = &logs.depths else {
        let took_logs = tested.input == ValueScale::Linear;
        return Ok(if took_logs { vec!["Took log2(x).".to_owned()] } else { Vec::new() });
    };
    let basis = counted(genes, "gene");
    if *genes < FEW_GENES {
        output.warn(format!(
            "The samples' depths rest on only {basis} with no zero count, so they may be off."
        ));
    }
    let labels = [&plan.names.samples[..], &["sizeFactor".to_owned()]];
    output.matrix("size-factors.tsv", "sample", labels, |j, _| size_factors[j])?;
    let divided = format!(
        "Divided each sample by its median-of-ratios size factor, from {basis}; see \
         `size-factors.tsv`."
    );
    Ok(vec![divided, "Took log2(x + 1).".to_owned()])
}

/// Gives it as a sentence.
fn write_guarantee(plan: &TestPlan, output: &mut Output) -> Result<String> {
    let alpha = plan.options.alpha;
    let procedure = spelling(&PROCEDURES, plan.procedure);
    let guarantee = plan.procedure.guarantee(plan.options.ordering);
    let any_false = format!("the chance of any false gene is at most {alpha}");
    let share = format!("the expected share of false genes is at most {alpha}");
    let unpaired = "if the samples are neither paired nor in batches";
    let normal = "if the noise is normal and alike in all groups";
    let (name, meaning) = match guarantee {
        Guarantee::StrongFwer => ("strong-fwer", format!("{any_false}, {unpaired}")),
        Guarantee::StrongFwerNormal => ("strong-fwer-normal", format!("{any_false}, {normal}")),
        Guarantee::WeakFwer => ("weak-fwer", format!("{any_false} only if no gene at all differs")),
        Guarantee::Fdr => ("fdr", format!("{share}, if genes are independent")),
        Guarantee::None => ("none", "nothing bounds the false genes".to_owned()),
    };
    if matches!(guarantee, Guarantee::WeakFwer | Guarantee::None) {
        output.warn(format!(
            "With the {procedure} procedure, {meaning}. Take its genes as leads, or set \
             `procedure` to permutation."
        ));
    }
    let mut table =
        output.table("procedure.tsv", ["procedure", "guarantee", "alpha", "meaning"])?;
    table.row(&[&procedure, &name, &alpha, &meaning])?;
    table.finish()?;
    Ok(format!("The {procedure} procedure's guarantee is {name}: {meaning}."))
}
