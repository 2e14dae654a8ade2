//! The analyses and their registry: a matrix and options in, a result folder out.
//!
//! A new analysis is one folder and one line in [`ANALYSES`]. The command line, the WSDL, the guide,
//! the form and the reference page follow from that line. No analysis uses another; what several
//! need is in `common`.

mod biclustering;
mod common;
mod consensus_nmf;
mod enrichment;
mod entry;
mod fact;
mod file_notes;
mod finish;
mod gene_programs;
mod gfa;
mod listing;
mod lookup;
mod methods;
mod needs;
mod output;
mod plan;
mod projection;
mod prose;
mod provenance;
mod psmf;
mod repeatability;
mod sample_classification;
mod signature_assignment;
mod signatures;
mod standard_nmf;
mod summary;
mod two_sided;
mod xmotif;

pub use common::nmf_model::locate_model;
pub use common::sheet::sheet_options;
pub use common::study::MAX_TOTAL_RUNS;
pub use entry::Analysis;
pub use fact::Fact;
pub use listing::{Example, Question};
pub use plan::{GENES_BY_SAMPLES, Needs};
pub use repeatability::{instruction_set_option, seed_option};
pub use standard_nmf::MAX_KEPT_VALUES;
pub use summary::{Group, Input, RankSummary, Ranks, SampleClass, Summary};
pub use xmotif::{leave_one_out_option, motifs_without_matrix, predict_option};

use crate::error::Result;
use crate::executor::{Allowance, Team};

pub const ANALYSES: &[Analysis] = &[
    Analysis::of::<sample_classification::ClassificationPlan>(),
    Analysis::of::<standard_nmf::StandardPlan>(),
    Analysis::of::<biclustering::BiclusterPlan>(),
    Analysis::of::<projection::ProjectionPlan>(),
    Analysis::of::<consensus_nmf::ConsensusPlan>(),
    Analysis::of::<two_sided::TestPlan>(),
    Analysis::of::<psmf::PsmfPlan>(),
    Analysis::of::<xmotif::XmotifPlan>(),
    Analysis::of::<enrichment::ListsPlan>(),
    Analysis::of::<gfa::GfaPlan>(),
    Analysis::of::<gene_programs::ProgramsPlan>(),
    Analysis::of::<signatures::SignaturesPlan>(),
    Analysis::of::<signature_assignment::AssignmentPlan>(),
];

impl Analysis {
    pub fn named(name: &str) -> Option<&'static Analysis> {
        ANALYSES.iter().find(|analysis| analysis.name == name)
    }

    /// Names the analyses whose results this one can take as its basis.
    pub fn builds_on(&self) -> Vec<&'static str> {
        let Some(kind) = self.reads_model else { return Vec::new() };
        let writers = ANALYSES.iter().filter(|other| other.writes_model == Some(kind));
        writers.map(|writer| writer.name).collect()
    }
}

/// Does `work` in the first process, with a team that can assist in any analysis.
pub fn with_team(allowance: Allowance, work: impl FnOnce(&Team) -> Result<()>) -> Result<()> {
    let kinds: Vec<_> = ANALYSES.iter().flat_map(|analysis| analysis.units).copied().collect();
    Team::lead(crate::cluster::join()?, allowance, &kinds, work)
}
