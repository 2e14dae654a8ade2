//! The terms that each trusted component's leading features are enriched for.

use super::components::Fitted;
use crate::analysis::common::enrichment::{Enricher, GeneList};
use crate::analysis::output::Output;
use crate::error::Result;

/// A list has one in this many features of each view in which its component is active.
const FEATURES_PER_LEADER: usize = 20;
/// A short list could be enriched for nothing, and a long one would hold mostly noise.
const LEADERS: [usize; 2] = [10, 200];

/// A component raises some features and lowers others, so each sign has its own list.
pub fn write(mode: &Fitted, enricher: &Enricher, output: &mut Output) -> Result<()> {
    let mut lists: Vec<GeneList> = Vec::new();
    for (name, component) in mode.names.iter().zip(mode.trusted()) {
        for (side, sign) in [("positive", 1.0), ("negative", -1.0)] {
            let leaders = |view: usize| {
                let span = mode.side.views[view].clone();
                let count = (span.len() / FEATURES_PER_LEADER).clamp(LEADERS[0], LEADERS[1]);
                let has_sign =
                    move |d: &usize| span.contains(d) && sign * component.loadings[*d] > 0.0;
                component.features().into_iter().filter(has_sign).take(count)
            };
            lists.push((format!("{name} {side}"), component.views().flat_map(leaders).collect()));
        }
    }
    enricher.report_unmatched(output)?;
    enricher.write("enrichment.tsv", &lists, output).map(drop)
}
