//! How a study was fitted, as a paper says it.

use super::compute::Study;
use super::options::StartFrom;
use crate::analysis::methods::{NMF, ranks_phrase};
use crate::error::counted;
use crate::method::nmf::{Algorithm, StopRule};

impl Study {
    /// Describes the runs: their algorithm, starts and end.
    pub fn describe_runs(&self) -> String {
        let options = &self.options;
        let divergence = "by multiplicative updates of the Kullback-Leibler divergence";
        let algorithm = match options.algorithm() {
            Algorithm::Kl => format!("{divergence} (Lee and Seung 2001)"),
            Algorithm::Kl1999 => format!("{divergence} (Lee and Seung 1999)"),
            Algorithm::Nsnmf => format!(
                "in its non-smooth form with theta {} (Pascual-Montano et al. 2006)",
                options.smoothing
            ),
            Algorithm::Frobenius => {
                "by multiplicative updates of the squared error (Lee and Seung 2001)".to_owned()
            }
            Algorithm::Hals => {
                "by hierarchical alternating least squares (Cichocki et al. 2007)".to_owned()
            }
            Algorithm::Als => {
                "by alternating non-negative least squares (Kim and Park 2008)".to_owned()
            }
            Algorithm::ProjectedGradient => {
                "by projected gradients of the squared error (Lin 2007)".to_owned()
            }
        };
        let start = match options.start {
            StartFrom::Random => "from random starts",
            StartFrom::Nndsvd(_) => {
                "from a non-negative double singular value decomposition (Boutsidis and Gallopoulos 2008)"
            }
            StartFrom::Supplied => "from supplied factors",
        };
        let stop = options.stop();
        let rule = match stop.rule {
            StopRule::Objective { tolerance } => format!(
                "when ten iterations changed its objective by at most {tolerance} of its value, or "
            ),
            StopRule::Connectivity { checks } => {
                format!("when its clusters had stood for {checks} checks, or ")
            }
            StopRule::Never => String::new(),
        };
        let (lowest, highest) = self.range();
        format!(
            "We fitted {NMF} {algorithm}, with {} at {}, {start}. A run ended {rule}after {} iterations. {}",
            counted(options.runs.unwrap_or(1), "run"),
            ranks_phrase(lowest, highest),
            stop.max_iterations,
            self.describe_penalties(),
        )
    }

    /// Describes the whole of a study that is after factors, and not classes.
    pub fn describe_factors(&self) -> String {
        let best = if self.options.runs > Some(1) {
            "The run with the lowest objective was kept. "
        } else {
            ""
        };
        let (lowest, highest) = self.range();
        let trials = self.trials.as_ref().filter(|_| lowest < highest);
        let choice = match (self.recommended_rank, trials) {
            (Some(rank), Some(_)) => format!(
                "Rank {rank} was chosen by cross-validation, as the highest whose factors were stable and \
                 improved the prediction of held-out samples. "
            ),
            (None, Some(_)) => "Cross-validation supported none of the ranks. ".to_owned(),
            (_, None) => String::new(),
        };
        format!("{}{best}{choice}", self.describe_runs())
    }

    fn describe_penalties(&self) -> String {
        let penalties = self.options.penalties.penalties();
        if penalties.is_none() {
            return String::new();
        }
        let (w, h) = (penalties.w, penalties.h);
        format!(
            "The L1 and L2 penalties were {} and {} on W, and {} and {} on H. ",
            w.l1, w.l2, h.l1, h.l2
        )
    }
}
