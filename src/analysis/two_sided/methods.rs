//! How the genes were tested, as a paper says it.

use super::compute::Tested;
use super::plan::TestPlan;
use crate::analysis::methods::NMF;
use crate::error::{counted, quoted};
use crate::method::two_sided::Procedure;

/// `steps` tell of the logarithms, the blocks and the covariates.
pub fn describe(plan: &TestPlan, tested: &Tested, steps: &str) -> String {
    let options = &plan.options;
    let pooled = plan.replicates.as_ref().map_or(String::new(), |repeats| {
        format!(
            "The samples of each {} were pooled, which left {}.",
            quoted(&repeats.heading),
            repeats.pools.len()
        )
    });
    let depths = if tested.logs.depths.as_ref().is_some_and(|depths| depths.genes > 0) {
        "The size factors were medians of ratios (Anders and Huber 2010)."
    } else {
        ""
    };
    let moderated = if tested.anova.prior_freedom > 0.0 {
        " with empirical Bayes variances (Smyth 2004)"
    } else {
        ""
    };
    let weights = if plan.eta > 0.0 && !plan.procedure.goes_by_list() {
        format!("Genes were weighted by their variance to the power {}.", plan.eta)
    } else {
        String::new()
    };
    let alpha = options.alpha;
    let in_lists = "within lists that were ordered without the groups' labels";
    let procedure = match plan.procedure {
        Procedure::Permutation => format!(
            "at a family-wise error rate of {alpha}, by a step-down test with {} permutations (Westfall and Young 1993)",
            options.permutations
        ),
        Procedure::Holm => format!("at a family-wise error rate of {alpha} (Holm 1979)"),
        Procedure::Bh => {
            format!("at a false discovery rate of {alpha} (Benjamini and Hochberg 1995)")
        }
        Procedure::Sequential => {
            format!("at a level of {alpha}, by sequential testing {in_lists} (Fogel et al. 2007)")
        }
        Procedure::Fisher => format!(
            "at a level of {alpha}, by sequential testing of pooled neighbours {in_lists} (Fogel et al. 2007)"
        ),
        Procedure::ClusterBh => {
            format!("at a false discovery rate of {alpha} {in_lists} (Benjamini and Hochberg 1995)")
        }
    };
    let clusters = if tested.lists.fit.is_some() {
        format!(
            "The genes were sorted into {} clusters by {NMF}, which did not see the groups.",
            tested.rank
        )
    } else {
        String::new()
    };
    let comparisons = if tested.calls.has_holm_comparisons {
        "Some comparisons with that group were corrected by Holm's method instead (Holm 1979)."
    } else {
        ""
    };
    format!(
        "{pooled} {steps}{depths} Each of {} was tested in {} for a difference between the {} groups by the F test \
         of a linear model{moderated}, and its changes were measured against {}. {weights} Genes were \
         called significant {procedure}. {comparisons} {clusters}",
        counted(tested.names.genes.len(), "gene"),
        counted(plan.names.samples.len(), "sample"),
        plan.known.names().len(),
        quoted(&plan.known.names()[plan.model.design.control]),
    )
}
