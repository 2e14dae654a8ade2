//! The options of the two-sided test.

use crate::analysis::common::consensus_fit::RoundOptions;
use crate::analysis::common::enrichment::EnrichmentOptions;
use crate::analysis::common::sheet::SheetOptions;
use crate::kernel::MAX_RANK;
use crate::method::preparation::ValueScale;
use crate::method::two_sided::{Ordering, Procedure};
use crate::options::{choice, flag, integer, number, options, text};
use crate::preprocess::VALUE_SCALES;

const CLASSES: &str = "Each sample's group: two columns, a sample sheet, or CLS. It is required, \
                       unless the matrix is an h5ad file whose obs has them.";

options! {
    pub struct TestOptions() {
        classes: SheetOptions = SheetOptions::declare(CLASSES),
        /// The heading of the column of the sample sheet that holds pairs or batches, such as the donor.
        /// Samples are then compared within their block.
        block_column: Option<String> = text("blockColumn"),
        /// The headings, with commas between them, of further columns of the sheet to correct for,
        /// such as age or sex.
        covariates: Option<String> = text("covariates"),
        /// The heading of the column that names each sample's subject, whose repeats are pooled; or
        /// none. By default it is one such as mouse or donor, if each lies within one group.
        replicate_column: Option<String> = text("replicateColumn"),
        /// What the values are. Counts are corrected for depth. By default that is told from the
        /// values.
        input: Option<ValueScale> = choice("input", &VALUE_SCALES),
        /// The group that up and down are measured from; by default the one that is named like a
        /// control, such as normal, WT or untreated, or else the first in `classes`.
        control: Option<String> = text("control"),
        /// The error rate that the procedure holds to.
        alpha: f64 = number("alpha", 0.0, 1.0).or(0.05),
        /// How genes are called significant. The first two bound the chance of any false gene, and
        /// bh their share. The rest test list by list, and mostly bound neither.
        procedure: Procedure = choice("procedure", &PROCEDURES).or(Procedure::Permutation),
        /// Whether a gene's variance borrows from the other genes', which finds far more in small
        /// groups. By default it does in the first three procedures, unless `eta` is above 0.
        moderate: Option<bool> = flag("moderate").rare(),
        /// Without moderation, the first three procedures weigh a gene by its variance to this
        /// power, by default 1. With it, this is 0, which weighs all alike.
        eta: Option<f64> = number("eta", 0.0, 8.0).rare().used_with("moderate", Some("false")),
        /// How often the labels are shuffled.
        permutations: usize = integer("permutations", 1, 10_000_000).or(999).rare().used_with("procedure", Some("permutation")),
        /// How genes are clustered and ordered, blind to the labels: by consensus NMF of X and 1/X,
        /// NMF of X, SVD, or in one list by variance.
        ordering: Ordering = choice("ordering", &ORDERINGS).or(Ordering::Consensus).rare(),
        /// The number of clusters; by default that of the groups.
        rank: Option<usize> = integer("rank", 1, MAX_RANK).rare(),
        /// With unit, all genes vary alike in the NMF, which helps if their variances differ
        /// widely.
        unit_scale: bool = choice("scale", &[("none", false), ("unit", true)]).or(false).rare(),
        rounds: RoundOptions = RoundOptions::declare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
    }
}

pub const PROCEDURES: [(&str, Procedure); 6] = [
    ("permutation", Procedure::Permutation),
    ("holm", Procedure::Holm),
    ("bh", Procedure::Bh),
    ("sequential", Procedure::Sequential),
    ("fisher", Procedure::Fisher),
    ("cluster-bh", Procedure::ClusterBh),
];
const ORDERINGS: [(&str, Ordering); 4] = [
    ("cnmf", Ordering::Consensus),
    ("nmf", Ordering::Nmf),
    ("svd", Ordering::Svd),
    ("ss", Ordering::Squares),
];
